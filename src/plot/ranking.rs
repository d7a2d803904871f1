//! `plot roc` and `plot pr`: what every threshold would give.

use super::axis::Axis;
use super::delong::Placements;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::judged::{Judged, Judging, judging_chart};
use super::theme::{GREY, Marker, Shape, Stroke};
use super::{Chart, Plot, Series, Statistic, titled};
use crate::base::{Control, Result};
use crate::data::Frame;
use crate::evaluate::metrics::{Ranking, Tally};
use crate::evaluate::{Comparison, Score};
use crate::model::Model;

/// Points of a curve that are nearer than this, under half a pixel, look like one.
const MIN_GAP: f64 = 5e-4;

/// The true-positive rate against the false-positive rate. With more than two classes, each against
/// the rest. The AUC has DeLong's interval, or after a comparison the one in its table.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roc;

/// Precision against recall. With more than two classes, each against the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct PrecisionRecall;

impl Chart for Roc {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        draw(
            Judging::on_frame(models, frame, control)?,
            control,
            true,
            None,
        )
    }

    fn draw_compared(
        &self,
        models: &[&Model],
        comparison: &Comparison,
        control: &Control,
    ) -> Result<Plot> {
        let judging = Judging::held_out(models, comparison, control)?;
        draw(judging, control, true, Some(comparison))
    }
}

judging_chart!(PrecisionRecall, |judging, control| draw(
    judging, control, false, None
));

/// A model's AUC in a comparison's table. DeLong's interval would be too narrow for predictions
/// that share their training rows, and the pooled curve's area is not the mean over the folds.
fn compared_auc(comparison: &Comparison, model: &Model) -> Option<Score> {
    let is_model = |other: &Model| std::ptr::eq(other.summary(), model.summary());
    comparison.contenders[comparison.models.iter().position(is_model)?].auc
}

/// The area under a curve: an AUC or an average precision.
#[derive(Clone, Copy)]
enum Area {
    /// Of the rows that are drawn, with its interval if it has one.
    Drawn(f64, Option<(f64, f64)>),
    /// From a comparison's table, and written as it is there.
    Compared(Score),
}

impl Area {
    fn statistic(self, name: &str, measure: &'static str) -> Statistic {
        let (value, interval) = match self {
            Self::Drawn(value, interval) => (value, interval),
            Self::Compared(Score { value, margin }) => {
                let ends = |margin: f64| ((value - margin).max(0.0), (value + margin).min(1.0));
                (value, margin.map(ends))
            }
        };
        Statistic {
            name: name.to_owned(),
            measure,
            value,
            interval,
        }
    }
}

impl std::fmt::Display for Area {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Drawn(value, Some((low, high))) => write!(f, "{value:.3} ({low:.3}–{high:.3})"),
            Self::Compared(Score {
                value,
                margin: Some(margin),
            }) => write!(f, "{value:.3} ± {margin:.3}"),
            Self::Drawn(value, None) | Self::Compared(Score { value, .. }) => {
                write!(f, "{value:.3}")
            }
        }
    }
}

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

/// A class's curve, without points nearer together than `gap`, its AUC or its average
/// precision, and the sums for the AUC's interval.
fn curve(judged: &Judged, class: usize, roc: bool, gap: f64) -> (Vec<Point>, f64, Placements) {
    let own = judged.rows.class_totals()[class];
    let totals = (judged.rows.total() - own, own);
    let mut points = if roc { vec![(0.0, 0.0)] } else { Vec::new() };
    let mut last = (0.0, 0.0);
    let mut area = 0.0;
    let mut placements = Placements::default();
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
        placements.add(last, point);
        last = point;
    });
    if points.last() != Some(&last) {
        points.push(last);
    }
    (points, area, placements)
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
    comparison: Option<&Comparison>,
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
    let mut statistics = Vec::new();
    // Points are thinned more as the curves multiply, which keeps the file small.
    let gap = MIN_GAP * (classes.len() * models.len()).div_ceil(10) as f64;
    for (number, judged) in judged.iter().enumerate() {
        let name = judged.model.name();
        let panel = &mut panels[if binary { 0 } else { number }];
        let compared = comparison
            .and_then(|comparison| compared_auc(comparison, judged.model))
            .map(Area::Compared);
        let mut areas = Vec::new();
        let present = |&class: &usize| {
            (1e-300..judged.rows.total()).contains(&judged.rows.class_totals()[class])
        };
        for class in (usize::from(binary)..classes.len()).filter(present) {
            control.check()?;
            let (points, value, placements) = curve(judged, class, roc, gap);
            let interval = if roc && comparison.is_none() {
                placements.interval(value, &judged.rows, class)
            } else {
                None
            };
            let area = Area::Drawn(value, interval);
            let stroke = if binary {
                Stroke::of_model(number)
            } else {
                Stroke::of_class(class)
            };
            let curve_name = if binary {
                name.to_owned()
            } else {
                format!("{name}: {}", classes[class])
            };
            series.push(Series::of(&curve_name, &points));
            panel.marks.push(Mark::Line(points, stroke));
            areas.push(value);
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
                let area = compared.unwrap_or(area);
                statistics.push(area.statistic(name, measure));
                legend.push((format!("{name}: {measure} {area}"), Key::Line(stroke)));
            } else if models.len() == 1 && comparison.is_none() {
                statistics.push(area.statistic(&curve_name, measure));
                let label = format!("{}: {measure} {area}", classes[class]);
                legend.push((label, Key::Line(stroke)));
            } else if number == 0 {
                legend.push((classes[class].clone(), Key::Line(stroke)));
            }
        }
        crate::base::ensure!(
            !areas.is_empty(),
            "these rows hold only one class, and the curve needs two; give a frame with both"
        );
        if !binary {
            let mean = areas.iter().sum::<f64>() / areas.len() as f64;
            let area = compared.unwrap_or(Area::Drawn(mean, None));
            statistics.push(area.statistic(name, measure));
            panel.title = format!("{name}: mean {measure} {area}");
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
    let has_intervals = statistics.iter().any(|area| area.interval.is_some());
    let areas = match comparison {
        _ if !roc => " AP is the average precision.",
        Some(_) => " Each AUC and its 95% margin are those of the comparison's table.",
        None if has_intervals => " In brackets is the AUC's 95% interval, by DeLong's method.",
        None => "",
    };
    let caption = format!("{source} {reading}{areas}");
    Ok(Plot {
        series,
        statistics,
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
