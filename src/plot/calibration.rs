//! `plot calibration`: whether a stated probability comes true that often.

use super::axis::Axis;
use super::figure::{Figure, Key, Mark, Panel};
use super::judged::{Judged, Judging, judging_chart};
use super::theme::{GREY, Marker, Stroke};
use super::{Plot, Series, titled};
use crate::base::{Control, Result, ensure};
use crate::model::Scores;
use crate::numeric::special::{Z_95, exp_negative};

const BINS: usize = 10;

/// The observed frequency against the predicted probability, in ten bins. With more than two classes, how often the
/// predicted class is right against how sure the model was.
#[derive(Clone, Copy, Debug, Default)]
pub struct Calibration;

/// For each bin that has rows: the mean probability, the frequency, and Wilson's interval for that.
fn bins(Judged { scores, rows, .. }: &Judged) -> Vec<[f64; 4]> {
    let mut sums = [[0.0; 3]; BINS];
    for (position, (row, &label)) in scores.rows().zip(rows.labels()).enumerate() {
        let class = if scores.classes == 2 {
            1
        } else {
            Scores::decide(row, 0.0)
        };
        let probability = exp_negative(row[class]);
        let bin = &mut sums[((probability * BINS as f64) as usize).min(BINS - 1)];
        bin.iter_mut()
            .zip([1.0, probability, f64::from(label as usize == class)])
            .for_each(|(sum, value)| *sum += rows.weight(position) * value);
    }
    let summary = |[size, stated, hits]: [f64; 3]| {
        let (share, z2) = (hits / size, Z_95 * Z_95);
        let (middle, reach) = (
            (hits + z2 / 2.0) / (size + z2),
            Z_95 * (hits * (1.0 - share) + z2 / 4.0).sqrt() / (size + z2),
        );
        [stated / size, share, middle - reach, middle + reach]
    };
    sums.into_iter()
        .filter(|bin| bin[0] > 0.0)
        .map(summary)
        .collect()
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
    let (mut marks, mut legend, mut series) = (
        vec![Mark::Line(vec![(0.0, 0.0), (1.0, 1.0)], Stroke::thin(GREY))],
        Vec::new(),
        Vec::new(),
    );
    for (number, judged) in judged.iter().enumerate() {
        let (name, stroke, bins) = (judged.model.name(), Stroke::of_model(number), bins(judged));
        ensure!(
            judged.scores.probabilistic,
            "{name} has no probabilities to check; leave it out"
        );
        let points: Vec<_> = bins.iter().map(|bin| (bin[0], bin[1])).collect();
        marks.extend(bins.iter().map(|&[x, _, low, high]| {
            Mark::Line(vec![(x, low), (x, high)], Stroke::thin(stroke.colour))
        }));
        let (x, y) = points.iter().copied().unzip();
        marks.extend([
            Mark::Line(points.clone(), stroke),
            Mark::Points(
                points,
                Marker {
                    radius: 4.0,
                    opacity: 1.0,
                    ..Marker::of_class(number, 0)
                },
            ),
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
