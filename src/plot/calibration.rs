//! `plot calibration`: whether a stated probability comes true that often.

use super::axis::Axis;
use super::figure::{Figure, Key, Mark, Panel};
use super::judged::{Judged, Judging, judging_chart};
use super::smoother::{Bin, Forecast, bins, extent, smoothed};
use super::theme::{GREY, Marker, PAPER, Stroke};
use super::{Plot, Series, Statistic, titled};
use crate::base::{Control, Result, ensure};
use crate::data::Frame;
use crate::model::{Fit, Logistic, Scores};
use crate::numeric::special::{Z_95, exp_negative};

const BINS: usize = 10;
/// The bars are paler than the curves, which would otherwise be lost among them.
const BAR_STRENGTH: f64 = 0.55;

/// The observed frequency against the predicted probability, in ten bins and as a smooth curve,
/// with the calibration slope. With more than two classes, how often the predicted class is right
/// against how sure the model was.
#[derive(Clone, Copy, Debug, Default)]
pub struct Calibration;

/// Wilson's 95% interval for a bin's frequency.
fn interval(bin: &Bin) -> (f64, f64) {
    let frequency = bin.hits / bin.weight;
    let z2 = Z_95 * Z_95;
    let middle = (bin.hits + z2 / 2.0) / (bin.weight + z2);
    let margin = Z_95 * (bin.hits * (1.0 - frequency) + z2 / 4.0).sqrt() / (bin.weight + z2);
    (middle - margin, middle + margin)
}

/// The observations that a weight of 1 is worth. Weights that are not counts have no scale of their
/// own, and are brought to Kish's effective size, (Σw)² / Σw².
fn observations_per_weight(Judged { model, rows, .. }: &Judged, repeats: usize) -> f64 {
    // Repeated predictions share their row's weight, so only the fit knows whether it was a count.
    let are_counts = match model.training() {
        Ok(training) if repeats > 1 => training.problem.rows.are_counts(),
        _ => rows.are_counts(),
    };
    if are_counts {
        return 1.0;
    }
    let squares: f64 = (0..rows.len())
        .map(|position| rows.weight(position).powi(2))
        .sum();
    rows.total() / squares / repeats as f64
}

/// Each row's forecast of the positive class, or with more classes of the predicted one.
fn forecasts(judged: &Judged, repeats: usize) -> Vec<Forecast> {
    /// A model may be certain, but a regression needs finite log-odds. Beyond these, the smaller
    /// probability is about the least that a float can hold.
    const MAX_LOG_ODDS: f64 = 700.0;
    let Judged { scores, rows, .. } = judged;
    let scale = observations_per_weight(judged, repeats);
    let forecast = |(position, (row, &label)): (usize, (&[f64], &u32))| {
        let class = if scores.classes == 2 {
            1
        } else {
            Scores::decide(row, 0.0)
        };
        Forecast {
            probability: exp_negative(row[class]),
            log_odds: scores
                .evidence(row, class)
                .clamp(-MAX_LOG_ODDS, MAX_LOG_ODDS),
            hit: label as usize == class,
            weight: scale * rows.weight(position),
        }
    };
    scores
        .rows()
        .zip(rows.labels())
        .enumerate()
        .map(forecast)
        .collect()
}

/// The calibration slope: b in logit P(hit) = a + b · log-odds. It has no finite estimate unless
/// the log-odds of the hits and of the misses overlap.
fn slope(forecasts: &[Forecast], control: &Control) -> Result<Option<f64>> {
    let [hits, misses] = [true, false].map(|hit| {
        let side = forecasts.iter().filter(|forecast| forecast.hit == hit);
        extent(side.map(|forecast| forecast.log_odds))
    });
    if hits.0 >= misses.1 || misses.0 >= hits.1 {
        return Ok(None);
    }
    let column = |value: fn(&Forecast) -> f64| forecasts.iter().map(value).collect::<Vec<_>>();
    let table = polars::df!(
        "hit" => forecasts.iter().map(|forecast| forecast.hit).collect::<Vec<_>>(),
        "log_odds" => column(|forecast| forecast.log_odds),
        "weight" => column(|forecast| forecast.weight),
    )?;
    let model = Logistic::default().weights("weight").fit_with(
        &Frame::new(table)?,
        "hit ~ log_odds",
        control,
    )?;
    Ok(model
        .coefficients()
        .and_then(|rows| rows[0].get(1)?.estimate))
}

judging_chart!(Calibration, draw);

fn draw(
    Judging {
        models,
        judged,
        source,
        repeats,
        ..
    }: Judging,
    control: &Control,
) -> Result<Plot> {
    let mut marks = vec![Mark::Line(vec![(0.0, 0.0), (1.0, 1.0)], Stroke::thin(GREY))];
    // These go on top of every model's bars.
    let mut estimates = Vec::new();
    let mut legend = Vec::new();
    let mut series = Vec::new();
    let mut curves = Vec::new();
    let mut statistics = Vec::new();
    for (number, judged) in judged.iter().enumerate() {
        let name = judged.model.name();
        let stroke = Stroke::of_model(number);
        ensure!(
            judged.scores.probabilistic,
            "{name} has no probabilities to check; leave it out"
        );
        let forecasts = forecasts(judged, repeats);
        let bins = bins(&forecasts, BINS, 0.0, 1.0);
        let curve = smoothed(&forecasts);
        let points: Vec<_> = bins.iter().map(Bin::point).collect();
        marks.extend(bins.iter().map(|bin| {
            let (x, _) = bin.point();
            let (low, high) = interval(bin);
            Mark::Line(
                vec![(x, low), (x, high)],
                Stroke::thin(PAPER.washed(stroke.colour, BAR_STRENGTH)),
            )
        }));
        series.push(Series::of(name, &points));
        curves.push(Series::of(format!("{name}: smoothed"), &curve));
        estimates.extend([
            Mark::Line(curve, stroke),
            Mark::Points(points, Marker::nth(number, 4.0)),
        ]);
        let label = match slope(&forecasts, control)? {
            Some(value) => {
                statistics.push(Statistic {
                    name: name.to_owned(),
                    measure: "slope",
                    value,
                    interval: None,
                });
                format!("{name}: slope {value:.2}").replace("slope -", "slope −")
            }
            None => format!("{name}: no finite slope"),
        };
        legend.push((label, Key::Line(stroke)));
    }
    marks.extend(estimates);
    series.extend(curves);
    let (x, y) = match models[0].classes() {
        [_, positive] => (
            format!("predicted probability of {positive}"),
            format!("share that are {positive}"),
        ),
        _ => (
            "probability of the predicted class".into(),
            "share predicted rightly".into(),
        ),
    };
    let panel = Panel::new(
        Axis::between(x, -0.02, 1.02),
        Axis::between(y, -0.02, 1.02),
        marks,
    );
    let caption = format!(
        "{source} Points are bins of rows, with 95% intervals, and the curve smooths the rows. A \
         calibrated model lies on the diagonal, with a slope of 1 in log-odds. Below 1 it is too \
         sure, and above 1 too cautious."
    );
    Ok(Plot {
        series,
        statistics,
        ..Plot::new(Figure {
            title: titled("calibration", models),
            caption,
            panels: vec![panel],
            legend,
        })
    })
}
