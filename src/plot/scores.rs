//! `plot scores`: how far apart a model's scores set the classes.

use super::axis::Axis;
use super::figure::{Figure, Key, Mark, Panel};
use super::judged::{Judged, Judging, judging_chart};
use super::theme::{Colour, INK, Marker, Shape, Stroke};
use super::view::class_keys;
use super::{Plot, titled};
use crate::base::{Control, Result};
use crate::data::numbers::quantile;
use crate::numeric::Rows;

/// Among more values than this, a few extreme ones would squeeze the rest together, so the axis
/// leaves out a share at each end.
const MAX_UNTRIMMED: usize = 5000;
const TAIL_SHARE: f64 = 5e-4;

/// With two classes, a histogram of the log-odds for each. With more, the spread of each class's
/// log-odds of itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct ScoreSpread;

/// Overlaid histograms of `values`, one for each class. The outermost thousandth joins the end
/// bins.
pub(super) fn histograms(label: &str, values: &[f64], rows: &Rows) -> Panel {
    let mut known: Vec<f64> = values
        .iter()
        .copied()
        .filter(|value| value.is_finite())
        .collect();
    let tail = if known.len() > MAX_UNTRIMMED {
        TAIL_SHARE
    } else {
        0.0
    };
    let x = Axis::around(
        label,
        [tail, 1.0 - tail]
            .into_iter()
            .filter_map(|share| quantile(&mut known, share)),
    );
    let bins = (2.0 * (known.len() as f64).sqrt()).clamp(8.0, 50.0) as usize;
    let edges = x.steps(bins + 1);
    let mut heights = vec![vec![0.0; bins]; rows.classes()];
    for (position, &value) in values
        .iter()
        .enumerate()
        .filter(|(_, value)| value.is_finite())
    {
        let class = rows.labels()[position] as usize;
        let bin = ((x.share(value) * bins as f64) as usize).min(bins - 1);
        heights[class][bin] += rows.weight(position);
    }
    let mut marks = Vec::new();
    for (class, heights) in heights.iter().enumerate() {
        let steps = heights
            .iter()
            .zip(edges.windows(2))
            .flat_map(|(&height, edge)| [(edge[0], height), (edge[1], height)]);
        let outline: Vec<_> = [(x.low, 0.0)]
            .into_iter()
            .chain(steps)
            .chain([(x.high, 0.0)])
            .collect();
        marks.insert(
            0,
            Mark::Area {
                rings: vec![outline.clone()],
                colour: Colour::nth(class),
                opacity: 0.25,
            },
        );
        marks.push(Mark::Line(outline, Stroke::of_class(class).with_width(1.6)));
    }
    Panel::new(
        x,
        Axis::between(
            "rows",
            0.0,
            1.06 * heights.iter().flatten().copied().fold(0.0, f64::max),
        ),
        marks,
    )
}

/// For each class, the middle 95% and the middle half of its rows' values, and their median.
fn ranges(label: &str, values: &[f64], rows: &Rows, classes: &[String]) -> Panel {
    let mut groups = vec![Vec::new(); classes.len()];
    let mut marks = Vec::new();
    let mut extent = vec![0.0];
    values
        .iter()
        .zip(rows.labels())
        .for_each(|(&value, &label)| groups[label as usize].push(value));
    for (class, group) in groups.iter_mut().enumerate() {
        let [low, lower, median, upper, high] =
            [0.025, 0.25, 0.5, 0.75, 0.975].map(|share| quantile(group, share).unwrap_or(f64::NAN));
        let y = (classes.len() - 1 - class) as f64;
        marks.push(Mark::Line(
            vec![(low, y), (high, y)],
            Stroke::solid(Colour::nth(class), 1.6),
        ));
        marks.push(Mark::rectangle(
            (lower, y - 0.3),
            (upper, y + 0.3),
            Colour::nth(class),
            0.28,
        ));
        marks.push(Mark::Points(
            vec![(median, y)],
            Marker::solid(Colour::nth(class), Shape::Circle, 3.5),
        ));
        extent.extend([low, high]);
    }
    Panel::new(
        Axis::around(label, extent),
        Axis::of_levels("true class", classes.iter().rev().cloned().collect()),
        marks,
    )
}

fn panel(
    Judged {
        model,
        scores,
        rows,
    }: &Judged,
    threshold: Stroke,
) -> Panel {
    let classes = model.classes();
    let measure = if scores.probabilistic {
        "log-odds"
    } else {
        "score"
    };
    let values: Vec<f64> = scores
        .rows()
        .zip(rows.labels())
        .map(|(row, &label)| {
            scores.evidence(
                row,
                if classes.len() == 2 {
                    1
                } else {
                    label as usize
                },
            )
        })
        .collect();
    let mut panel = match classes {
        [_, positive] => histograms(&format!("{measure} of {positive}"), &values, rows),
        _ => ranges(
            &format!("{measure} of the true class"),
            &values,
            rows,
            classes,
        ),
    };
    let cut = if classes.len() == 2 || scores.probabilistic {
        scores.cut(model.recipe().threshold)
    } else {
        0.5
    };
    panel.marks.push(Mark::Line(
        vec![(cut, panel.y.low), (cut, panel.y.high)],
        threshold,
    ));
    Panel {
        title: model.name().to_owned(),
        ..panel
    }
}

judging_chart!(ScoreSpread, draw);

fn draw(
    Judging {
        models,
        judged,
        source,
        ..
    }: Judging,
    _: &Control,
) -> Result<Plot> {
    let classes = models[0].classes();
    let threshold = Stroke::of_model(1).coloured(INK).with_width(1.6);
    let (legend, reading) = match classes.len() {
        2 => (
            class_keys(classes)
                .into_iter()
                .chain([("threshold".into(), Key::Line(threshold))])
                .collect(),
            "Rows on the far side of the threshold are errors.",
        ),
        _ => (
            Vec::new(),
            "A line spans 95% of a class, a box half of it, and a dot is its median. Right of the \
             dashes, the true class is likelier than not.",
        ),
    };
    let panels = judged
        .iter()
        .map(|judged| panel(judged, threshold))
        .collect();
    Ok(Plot::new(Figure {
        title: titled("scores", models),
        caption: format!("{source} {reading}"),
        panels,
        legend,
    }))
}
