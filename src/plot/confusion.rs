//! `plot confusion`: which classes are taken for which.

use super::axis::Axis;
use super::figure::{Figure, Mark, Panel};
use super::judged::{Judged, Judging, judging_chart};
use super::theme::{Colour, INK, PAPER};
use super::{Plot, titled};
use crate::base::words::{brief, count};
use crate::base::{Control, Result, limits};
use crate::evaluate::metrics::Tally;

/// More cells than this, over all the panels, are too small to see.
const MAX_CELLS: usize = 4000;
/// About this many digits fit across a plot.
const MAX_DIGITS_ACROSS: usize = 84;
/// With more classes, the zeros would hide the counts that matter.
const MAX_CLASSES_WITH_ZEROS: usize = 6;
/// On a deeper cell, white text is easier to read than dark.
const MAX_DEPTH_FOR_INK: f64 = 0.7;

/// Each model's confusion matrix, shaded by the share of each true class.
#[derive(Clone, Copy, Debug, Default)]
pub struct Confusion;

fn panel(
    Judged {
        model,
        scores,
        rows,
    }: &Judged,
    panels: usize,
    repeats: usize,
) -> Panel {
    let tally = Tally::of(scores, rows, model.recipe().threshold);
    let classes = model.classes();
    let mut marks = Vec::new();
    let spelt = |amount: f64| match amount {
        _ if repeats > 1 && amount < 9.95 => brief((10.0 * amount).round() / 10.0, 2),
        _ if repeats > 1 || amount.fract() == 0.0 => count(amount.round() as usize),
        _ => brief(amount, 3),
    };
    let longest = tally
        .confusion
        .iter()
        .flatten()
        .map(|&amount| spelt(amount).len())
        .max()
        .unwrap_or(1);
    let has_room =
        (longest + 1) * classes.len() * (panels as f64).sqrt().ceil() as usize <= MAX_DIGITS_ACROSS;
    for (truth, row) in tally.confusion.iter().enumerate() {
        // The first class is at the top, as in a table.
        let y = (classes.len() - 1 - truth) as f64;
        for (x, &amount) in (0..)
            .map(f64::from)
            .zip(row)
            .filter(|(_, amount)| **amount > 0.0 || classes.len() <= MAX_CLASSES_WITH_ZEROS)
        {
            let depth = (amount / rows.class_totals()[truth].max(1e-300)).sqrt();
            marks.push(Mark::rectangle(
                (x - 0.5, y - 0.5),
                (x + 0.5, y + 0.5),
                PAPER.washed(Colour::nth(0), depth),
                1.0,
            ));
            if has_room {
                marks.push(Mark::Label {
                    at: (x, y),
                    text: spelt(amount),
                    colour: if depth > MAX_DEPTH_FOR_INK {
                        PAPER
                    } else {
                        INK
                    },
                });
            }
        }
    }
    let axes = (
        Axis::of_levels("predicted", classes.to_vec()),
        Axis::of_levels("true", classes.iter().rev().cloned().collect()),
    );
    Panel {
        title: format!("{}: accuracy {:.3}", model.name(), tally.accuracy()),
        ..Panel::new(axes.0, axes.1, marks)
    }
}

judging_chart!(Confusion, draw);

fn draw(
    Judging {
        models,
        judged,
        source,
        repeats,
    }: Judging,
    _: &Control,
) -> Result<Plot> {
    limits::at_most(
        models
            .iter()
            .map(|model| model.classes().len().pow(2))
            .sum(),
        MAX_CELLS,
        "cells",
        "draw fewer models, or use `evaluate`",
    )?;
    let panels = judged
        .iter()
        .map(|judged| panel(judged, models.len(), repeats))
        .collect();
    let means = if repeats > 1 {
        " Counts are means over the repeats."
    } else {
        ""
    };
    let caption = format!("{source}{means} A deeper cell holds more of its true class.");
    Ok(Plot::new(Figure {
        title: titled("confusion", models),
        caption,
        panels,
        legend: Vec::new(),
    }))
}
