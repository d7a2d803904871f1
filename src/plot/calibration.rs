//! `plot calibration`: whether a stated probability comes true that often.

use super::axis::Axis;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::judged::{Judged, Judging, judging_chart};
use super::theme::{GREY, Marker, Stroke};
use super::{Plot, Series, titled};
use crate::base::{Control, Result, ensure};
use crate::model::Scores;
use crate::numeric::special::{Z_95, exp_negative};

const BINS: usize = 10;

/// The observed frequency against the predicted probability, in ten bins. With more than two
/// classes, how often the predicted class is right against how sure the model was.
#[derive(Clone, Copy, Debug, Default)]
pub struct Calibration;

/// Weighted sums over the rows whose probabilities fall in one bin.
#[derive(Clone, Copy, Default)]
struct Bin {
    weight: f64,
    probabilities: f64,
    hits: f64,
}

impl Bin {
    /// The mean probability and the observed frequency.
    fn point(&self) -> Point {
        (self.probabilities / self.weight, self.hits / self.weight)
    }

    /// Wilson's 95% interval for the frequency.
    fn interval(&self) -> (f64, f64) {
        let frequency = self.hits / self.weight;
        let z2 = Z_95 * Z_95;
        let middle = (self.hits + z2 / 2.0) / (self.weight + z2);
        let margin = Z_95 * (self.hits * (1.0 - frequency) + z2 / 4.0).sqrt() / (self.weight + z2);
        (middle - margin, middle + margin)
    }
}

/// The bins that have rows.
fn bins(Judged { scores, rows, .. }: &Judged) -> Vec<Bin> {
    let mut bins = [Bin::default(); BINS];
    for (position, (row, &label)) in scores.rows().zip(rows.labels()).enumerate() {
        let class = if scores.classes == 2 {
            1
        } else {
            Scores::decide(row, 0.0)
        };
        let probability = exp_negative(row[class]);
        let bin = &mut bins[((probability * BINS as f64) as usize).min(BINS - 1)];
        let weight = rows.weight(position);
        bin.weight += weight;
        bin.probabilities += weight * probability;
        bin.hits += weight * f64::from(label as usize == class);
    }
    bins.into_iter().filter(|bin| bin.weight > 0.0).collect()
}

judging_chart!(Calibration, draw);

fn draw(
    Judging {
        models,
        judged,
        source,
        ..
    }: Judging,
    _: &Control,
) -> Result<Plot> {
    let mut marks = vec![Mark::Line(vec![(0.0, 0.0), (1.0, 1.0)], Stroke::thin(GREY))];
    let mut legend = Vec::new();
    let mut series = Vec::new();
    for (number, judged) in judged.iter().enumerate() {
        let name = judged.model.name();
        let stroke = Stroke::of_model(number);
        let bins = bins(judged);
        ensure!(
            judged.scores.probabilistic,
            "{name} has no probabilities to check; leave it out"
        );
        let points: Vec<_> = bins.iter().map(Bin::point).collect();
        marks.extend(bins.iter().map(|bin| {
            let (x, _) = bin.point();
            let (low, high) = bin.interval();
            Mark::Line(vec![(x, low), (x, high)], Stroke::thin(stroke.colour))
        }));
        let (x, y) = points.iter().copied().unzip();
        marks.extend([
            Mark::Line(points.clone(), stroke),
            Mark::Points(points, Marker::nth(number, 4.0)),
        ]);
        legend.push((name.to_owned(), Key::Line(stroke)));
        series.push(Series {
            name: name.to_owned(),
            x,
            y,
        });
    }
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
    let caption =
        format!("{source} A calibrated model lies on the diagonal. Bars are 95% intervals.");
    Ok(Plot {
        series,
        ..Plot::new(Figure {
            title: titled("calibration", models),
            caption,
            panels: vec![panel],
            legend,
        })
    })
}
