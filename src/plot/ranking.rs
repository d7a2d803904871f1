//! `plot roc` and `plot pr`: what every threshold would give.

use super::axis::Axis;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::judged::{Judged, Judging, judging_chart};
use super::theme::{GREY, Marker, Shape, Stroke};
use super::{Plot, Series, titled};
use crate::base::{Control, Result};
use crate::evaluate::metrics::{Ranking, Tally};

/// Points of a curve that are nearer than this, under half a pixel, look like one.
const MIN_GAP: f64 = 5e-4;

/// The true-positive rate against the false-positive rate. With more than two classes, each against
/// the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roc;

/// Precision against recall. With more than two classes, each against the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrecisionRecall;

judging_chart!(Roc, |judging, control| draw(judging, control, true));
judging_chart!(PrecisionRecall, |judging, control| draw(
    judging, control, false
));

/// A threshold's point on the curve, from its false and true positives and the totals of negatives
/// and positives.
fn place(roc: bool, (false_weight, true_weight): Point, (others, own): Point) -> Point {
    if roc {
        (false_weight / others, true_weight / own)
    } else {
        (
            true_weight / own,
            true_weight / (true_weight + false_weight),
        )
    }
}

/// A class's curve, without points nearer together than `gap`, and its AUC or its average
/// precision.
fn curve(judged: &Judged, class: usize, roc: bool, gap: f64) -> (Vec<Point>, f64) {
    let own = judged.rows.class_totals()[class];
    let totals = (judged.rows.total() - own, own);
    let mut points = if roc { vec![(0.0, 0.0)] } else { Vec::new() };
    let mut last = (0.0, 0.0);
    let mut area = 0.0;
    Ranking::of(&judged.scores, &judged.rows, class).sweep(|false_weight, true_weight| {
        let point = place(roc, (false_weight, true_weight), totals);
        area += (point.0 - last.0)
            * if roc {
                (point.1 + last.1) / 2.0
            } else {
                point.1
            };
        if points
            .last()
            .is_none_or(|kept| (point.0 - kept.0).abs() + (point.1 - kept.1).abs() >= gap)
        {
            points.push(point);
        }
        last = point;
    });
    if points.last() != Some(&last) {
        points.push(last);
    }
    (points, area)
}

fn draw(
    Judging {
        models,
        judged,
        source,
        ..
    }: Judging,
    control: &Control,
    roc: bool,
) -> Result<Plot> {
    let classes = models[0].classes();
    let measure = if roc { "AUC" } else { "AP" };
    let binary = classes.len() == 2;
    let (x, y) = if roc {
        ("false-positive rate", "true-positive rate")
    } else {
        ("recall", "precision")
    };
    let chance = judged[0].rows.class_totals()[1] / judged[0].rows.total();
    let guide = if roc {
        vec![(0.0, 0.0), (1.0, 1.0)]
    } else if binary {
        vec![(0.0, chance), (1.0, chance)]
    } else {
        Vec::new()
    };
    let empty = Panel::new(
        Axis::between(x, -0.02, 1.02),
        Axis::between(y, -0.02, 1.02),
        vec![Mark::Line(guide, Stroke::thin(GREY))],
    );
    let mut panels = vec![empty; if binary { 1 } else { models.len() }];
    let mut legend = Vec::new();
    let mut series = Vec::new();
    // Points are thinned more as the curves multiply, which keeps the file small.
    let gap = MIN_GAP * (classes.len() * models.len()).div_ceil(10) as f64;
    for (number, judged) in judged.iter().enumerate() {
        let name = judged.model.name();
        let panel = &mut panels[if binary { 0 } else { number }];
        let mut areas = Vec::new();
        let present = |&class: &usize| {
            (1e-300..judged.rows.total()).contains(&judged.rows.class_totals()[class])
        };
        for class in (usize::from(binary)..classes.len()).filter(present) {
            control.check()?;
            let (points, area) = curve(judged, class, roc, gap);
            let stroke = if binary {
                Stroke::of_model(number)
            } else {
                Stroke::of_class(class)
            };
            let (x, y) = points.iter().copied().unzip();
            series.push(Series {
                name: if binary {
                    name.to_owned()
                } else {
                    format!("{name}: {}", classes[class])
                },
                x,
                y,
            });
            panel.marks.push(Mark::Line(points, stroke));
            areas.push(area);
            if binary {
                let confusion = Tally::of(
                    &judged.scores,
                    &judged.rows,
                    judged.model.recipe().threshold,
                )
                .confusion;
                let totals = judged.rows.class_totals();
                panel.marks.push(Mark::Points(
                    vec![place(
                        roc,
                        (confusion[0][1], confusion[1][1]),
                        (totals[0], totals[1]),
                    )],
                    Marker::solid(stroke.colour, Shape::Circle, 5.0),
                ));
                legend.push((format!("{name}: {measure} {area:.3}"), Key::Line(stroke)));
            } else if number == 0 {
                legend.push((classes[class].clone(), Key::Line(stroke)));
            }
        }
        crate::base::ensure!(
            !areas.is_empty(),
            "these rows hold only one class, and the curve needs two; give a frame with both"
        );
        if !binary {
            panel.title = format!(
                "{name}: mean {measure} {:.3}",
                areas.iter().sum::<f64>() / areas.len() as f64
            );
        }
    }
    let reading = if binary {
        format!(
            "The positive class is {}. A dot marks each model's threshold, and the thin line is \
             chance.",
            classes[1]
        )
    } else {
        "Each class against the rest.".into()
    };
    let caption = format!(
        "{source} {reading}{}",
        if roc {
            ""
        } else {
            " AP is the average precision."
        }
    );
    Ok(Plot {
        series,
        ..Plot::new(Figure {
            title: titled(
                if roc {
                    "ROC curves"
                } else {
                    "precision and recall"
                },
                models,
            ),
            caption,
            panels,
            legend,
        })
    })
}
