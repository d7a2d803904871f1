//! `plot learning` and `plot noise`: held-out error rates over many seeded draws, with bands and
//! the crossover.

use super::axis::{Axis, Scale};
use super::figure::{Figure, Key, Mark, Panel};
use super::theme::{GREY, Marker, Shape, Stroke};
use super::{Chart, Plot, Series, leader, rows_of, titled};
use crate::base::words::{brief, count, counted, listed, significant};
use crate::base::{Control, DEFAULT_SEED, Result, setters};
use crate::data::Frame;
use crate::evaluate::experiment::{Experiment, Results, Setting, mean_and_margin};
use crate::model::Model;

const USUAL_REPEATS: usize = 100;

/// The held-out error rate against the number of training rows.
#[derive(Clone, Debug, Default)]
pub struct Learning {
    sizes: Option<Vec<usize>>,
    repeats: Option<usize>,
    groups: Option<String>,
    order: Option<String>,
    seed: Option<u64>,
}

impl Learning {
    setters! {
        /// The training sizes. The default is ten, up to three quarters of the rows.
        sizes: Some(&[usize]),
        /// The number of draws at each size. The default is 100.
        repeats: Some(usize),
        /// Tests on other values of this column than it trains on. `"none"` turns the default
        /// groups off.
        groups: Some(&str),
        /// Tests on the rows that come last in this column.
        order: Some(&str),
        /// Another seed gives other draws.
        seed: Some(u64),
    }
}

/// The held-out error rate against the share of training labels that are flipped to another class.
#[derive(Clone, Debug, Default)]
pub struct Noise {
    shares: Option<Vec<f64>>,
    size: Option<usize>,
    repeats: Option<usize>,
    groups: Option<String>,
    order: Option<String>,
    seed: Option<u64>,
}

impl Noise {
    setters! {
        /// The shares of flipped labels. The default runs from 0 to 0.4.
        shares: Some(&[f64]),
        /// The number of training rows. The default is three quarters of the rows.
        size: Some(usize),
        /// The number of draws at each share. The default is 100.
        repeats: Some(usize),
        /// Tests on other values of this column than it trains on. `"none"` turns the default
        /// groups off.
        groups: Some(&str),
        /// Tests on the rows that come last in this column.
        order: Some(&str),
        /// Another seed gives other draws.
        seed: Some(u64),
    }
}

/// What differs between the two charts.
struct Sweep<'a> {
    title: &'a str,
    axis: Axis,
    xs: Vec<f64>,
    /// Puts a value of the axis into words, such as `40 rows`.
    spell: fn(f64) -> String,
    /// Where the draws came from, as the caption says it.
    drawn: String,
}

impl Chart for Learning {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        leader(models)?;
        let experiment =
            Experiment::new(models, frame, self.groups.as_deref(), self.order.as_deref())?;
        let mut sizes = self
            .sizes
            .clone()
            .unwrap_or_else(|| experiment.usual_sizes());
        sizes.sort_unstable();
        sizes.dedup();
        let settings: Vec<Setting> = sizes
            .iter()
            .map(|&size| Setting { size, flipped: 0.0 })
            .collect();
        let results = experiment.run(
            &settings,
            self.repeats.unwrap_or(USUAL_REPEATS),
            self.seed.unwrap_or(DEFAULT_SEED),
            control,
        )?;
        let xs: Vec<f64> = sizes.iter().map(|&size| size as f64).collect();
        let axis = Axis::between(
            "training rows (logarithmic scale)",
            xs[0] / 1.15,
            xs[xs.len() - 1] * 1.15,
        )
        .scaled(Scale::Logarithmic);
        let drawn = format!("from {}", rows_of(experiment.size(), experiment.frame()));
        Ok(curves(
            models,
            &results,
            Sweep {
                title: "learning curves",
                axis,
                xs,
                spell: |x| counted(x.round() as usize, "row"),
                drawn,
            },
        ))
    }
}

impl Chart for Noise {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        leader(models)?;
        let experiment =
            Experiment::new(models, frame, self.groups.as_deref(), self.order.as_deref())?;
        let mut xs = self
            .shares
            .clone()
            .unwrap_or_else(|| (0..9).map(|step| f64::from(step) / 20.0).collect());
        xs.sort_by(f64::total_cmp);
        xs.dedup();
        let size = self.size.unwrap_or_else(|| experiment.usual_size());
        let settings: Vec<Setting> = xs
            .iter()
            .map(|&flipped| Setting { size, flipped })
            .collect();
        let results = experiment.run(
            &settings,
            self.repeats.unwrap_or(USUAL_REPEATS),
            self.seed.unwrap_or(DEFAULT_SEED),
            control,
        )?;
        let axis = Axis::around("share of training labels flipped", xs.iter().copied());
        let drawn = format!(
            "of {} from {}",
            count(size),
            rows_of(experiment.size(), experiment.frame())
        );
        Ok(curves(
            models,
            &results,
            Sweep {
                title: "error under label noise",
                axis,
                xs,
                spell: |x| format!("{}% flipped", brief(100.0 * x, 2)),
                drawn,
            },
        ))
    }
}

fn curves(
    models: &[&Model],
    results: &Results,
    Sweep {
        title,
        axis,
        xs,
        spell,
        drawn,
    }: Sweep,
) -> Plot {
    let mut marks = Vec::new();
    let mut legend = Vec::new();
    let mut series = Vec::new();
    let mut notes = Vec::new();
    let repeats = results.errors[0][0].len();
    let last = xs.len() - 1;
    let mut extent = Vec::from_iter(results.bayes_error);
    for (number, model) in models.iter().enumerate() {
        let (means, margins): (Vec<f64>, Vec<f64>) = results.errors[number]
            .iter()
            .map(|errors| mean_and_margin(errors))
            .unzip();
        let edge = |side: f64| {
            (0..xs.len())
                .map(|i| (xs[i], means[i] + side * margins[i]))
                .collect::<Vec<_>>()
        };
        let stroke = Stroke::of_model(number);
        let mut band = edge(1.0);
        band.extend(edge(-1.0).into_iter().rev());
        extent.extend(band.iter().map(|point| point.1));
        marks.insert(
            0,
            Mark::Area {
                rings: vec![band],
                colour: stroke.colour,
                opacity: 0.18,
            },
        );
        marks.extend([
            Mark::Line(edge(0.0), stroke),
            Mark::Points(edge(0.0), Marker::nth(number, 3.2)),
        ]);
        legend.push((model.name().to_owned(), Key::Line(stroke)));
        series.push(Series {
            name: model.name().to_owned(),
            x: xs.clone(),
            y: means,
        });

        let separated = &results.separated[number];
        if separated.iter().any(|&draws| draws > 0) {
            let places = xs
                .iter()
                .zip(separated)
                .filter(|(_, draws)| **draws > 0)
                .map(|(x, draws)| format!("{draws} at {}", spell(*x)));
            let places = if separated.iter().all(|&draws| draws == repeats) {
                "all of them".to_owned()
            } else {
                listed(places, 12)
            };
            notes.push(format!(
                "{}: the classes were separated in {} of {} draws, where no maximum-likelihood \
                 fit exists and its fallback shapes the curve: {places}.",
                model.name(),
                count(separated.iter().sum()),
                count(repeats * xs.len())
            ));
        }
    }
    let y = Axis::around("held-out error rate", extent);
    for end in if last == 0 { vec![0] } else { vec![0, last] } {
        notes.push(format!(
            "At {} the error rate is {}.",
            spell(xs[end]),
            listed(
                series
                    .iter()
                    .map(|line| format!("{:.3} for {}", line.y[end], line.name)),
                8
            )
        ));
    }
    if let Some(floor) = results.bayes_error {
        let stroke = Stroke::of_model(1).coloured(GREY).with_width(1.6);
        marks.push(Mark::Line(
            vec![(axis.low, floor), (axis.high, floor)],
            stroke,
        ));
        legend.push(("Bayes error".into(), Key::Line(stroke)));
        let excess = listed(
            series
                .iter()
                .map(|line| format!("{} for {}", significant(line.y[last] - floor, 2), line.name)),
            8,
        );
        let ratio = if let [a, b] = &series[..] {
            format!(
                ", a ratio of {:.2}",
                (a.y[last] - floor) / (b.y[last] - floor)
            )
        } else {
            String::new()
        };
        notes.push(format!(
            "At {} the excess over the Bayes error of {floor:.4} is {excess}{ratio}.",
            spell(xs[last])
        ));
    }
    if let Some((before, along, leader)) = results.crossover() {
        let x = axis.between_values(xs[before], xs[before + 1], along);
        let height = series[0].y[before] + along * (series[0].y[before + 1] - series[0].y[before]);
        marks.push(Mark::Line(
            vec![(x, height), (x, y.low + 0.9 * (y.high - y.low))],
            Stroke::thin(GREY),
        ));
        marks.push(Mark::Points(
            vec![(x, height)],
            Marker::solid(GREY, Shape::Diamond, 4.5),
        ));
        marks.push(Mark::label(
            (x, y.low + 0.94 * (y.high - y.low)),
            format!("crossover: {}", spell(x)),
        ));
        notes.push(format!(
            "{} overtakes {} at about {}.",
            models[leader].name(),
            models[1 - leader].name(),
            spell(x)
        ));
    }
    let separated: usize = results
        .separated
        .iter()
        .map(|by_setting| by_setting.iter().sum())
        .max()
        .unwrap_or(0);
    let caption = format!(
        "The mean of {} paired draws {drawn}, each tested on {}{} with {}. Bands are 95% intervals \
         of the mean.{}",
        count(repeats),
        counted(results.test_rows, "other row"),
        results
            .held_out
            .as_ref()
            .map_or(String::new(), |how| format!(" ({how})")),
        if results.bayes_error.is_some() {
            "their true probabilities"
        } else {
            "their own labels"
        },
        if separated > 0 {
            format!(
                " The classes were separated in {} of {} draws.",
                count(separated),
                count(repeats * xs.len())
            )
        } else {
            String::new()
        }
    );
    notes.extend_from_slice(&results.notes);
    let title = titled(title, models);
    Plot {
        series,
        notes,
        ..Plot::new(Figure {
            title,
            caption,
            panels: vec![Panel::new(axis, y, marks)],
            legend,
        })
    }
}
