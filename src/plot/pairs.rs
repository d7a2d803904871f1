//! `plot data`: the rows themselves, by class, before any model.

use super::axis::Axis;
use super::figure::{Figure, Panel};
use super::scores::histograms;
use super::view::{MAX_POINTS, class_keys, discrimination, jittered, scatter, thinned};
use super::{Chart, Plot, frame_for, leader};
use crate::base::{Control, Result, bail, ensure, setters};
use crate::data::Frame;
use crate::data::dimension::Dimension;
use crate::data::input::read_target;
use crate::data::row_mask::RowMask;
use crate::model::Model;
use crate::numeric::Rows;
use crate::syntax::Expr;

/// Four inputs make six pairs, which fill a plot.
const MAX_INPUTS: usize = 4;
/// A column with more values is no likely class, and makes a poor axis of categories.
const MAX_LEVELS: usize = 30;
/// The rows that are read to guess which column holds the classes.
const GUESSING_ROWS: usize = 10_000;
/// The points in each panel when there are several panels.
const MAX_POINTS_PER_PAIR: usize = 1000;

/// Scatter plots of the inputs that best tell the classes apart, pair by pair; a histogram for one
/// input.
#[derive(Clone, Debug, Default)]
pub struct Pairs {
    x: Option<String>,
    y: Option<String>,
    by: Option<String>,
}

impl Pairs {
    setters! {
        /// The column along the horizontal axis. Alone, it gives a histogram.
        x: Some(&str),
        /// The column along the vertical axis.
        y: Some(&str),
        /// The column of classes. The default is the models' target, or else a frame's last column
        /// of few values.
        by: Some(&str),
    }

    /// Draws a frame without any model.
    pub fn draw_frame(&self, frame: &Frame) -> Result<Plot> {
        let few_values = |name: &&str| {
            read_target(&frame.head(GUESSING_ROWS), &Expr::name(name))
                .is_ok_and(|coded| (2..=MAX_LEVELS).contains(&coded.levels.len()))
        };
        let names = frame.columns();
        let types = frame.types();
        // Text is a likelier class than a year is.
        let words = names
            .iter()
            .zip(&types)
            .filter(|(_, kind)| matches!(kind.as_str(), "text" | "boolean"))
            .map(|(name, _)| *name);
        let Some(by) = self.by.as_deref().or_else(|| {
            words
                .rev()
                .chain(names.iter().copied().rev())
                .find(few_values)
        }) else {
            bail!(
                "no column of `{}` looks like a class; name one with `by=`",
                frame.name()
            );
        };
        let target = Expr::name(frame.column(by)?.name());
        let numeric = names.iter().zip(&types).filter(|(name, kind)| {
            matches!(kind.as_str(), "number" | "integer") && target.as_word() != Some(name)
        });
        self.draw_columns(
            frame,
            &target,
            numeric.map(|(name, _)| (*name).to_owned()).collect(),
        )
    }

    fn draw_columns(&self, frame: &Frame, target: &Expr, candidates: Vec<String>) -> Result<Plot> {
        let coded = read_target(frame, target)?;
        let mut mask = RowMask::new(frame.rows());
        mask.drop_missing(
            || target.label(),
            &crate::data::input::Input::Categories(coded.clone()),
        );
        let all = mask.into_rows(
            &coded.codes,
            &coded.places_in(&coded.levels),
            coded.levels.len(),
            None,
        );
        self.draw_rows(frame, target, &coded.levels, &all, candidates)
    }

    fn draw_rows(
        &self,
        frame: &Frame,
        target: &Expr,
        classes: &[String],
        all: &Rows,
        candidates: Vec<String>,
    ) -> Result<Plot> {
        ensure!(
            all.len() > 0,
            "`{}` has no rows with a class to draw",
            frame.name()
        );
        let chosen: Vec<String> = self.x.iter().chain(&self.y).cloned().collect();
        let names = if chosen.is_empty() {
            candidates
        } else {
            chosen
        };
        let (rows, source) = thinned(
            all,
            frame,
            if names.len() > 2 {
                MAX_POINTS_PER_PAIR
            } else {
                MAX_POINTS
            },
        );
        let mut inputs = names
            .iter()
            .map(|name| Dimension::read(frame, name, &rows, false))
            .collect::<Result<Vec<_>>>()?;
        let mut remark = String::new();
        if inputs.len() > MAX_INPUTS {
            remark = format!(
                " These are the {MAX_INPUTS} of {} inputs that best tell the classes apart, each \
                 on its own.",
                inputs.len()
            );
            inputs.sort_by_cached_key(|input| (-1e9 * discrimination(input, &rows)) as i64);
            inputs.truncate(MAX_INPUTS);
        }
        let pair = |across: &Dimension, up: &Dimension| {
            let points: Vec<_> = jittered(across, 0)
                .into_iter()
                .zip(jittered(up, 1))
                .collect();
            Panel::new(
                Axis::of(across),
                Axis::of(up),
                scatter(
                    &points,
                    rows.labels(),
                    rows.classes(),
                    if inputs.len() > 2 { 2 } else { 1 },
                ),
            )
        };
        let panels = match &inputs[..] {
            [] => bail!(
                "`{}` has no numeric column to draw; name columns with `x=` and `y=`",
                frame.name()
            ),
            [only] if only.levels.is_none() => vec![histograms(&only.name, &only.values, &rows)],
            [only] => vec![pair(
                only,
                &Dimension::of_classes(&target.label(), classes, &rows),
            )],
            _ => (1..inputs.len())
                .flat_map(|up| (0..up).map(move |across| (across, up)))
                .map(|(across, up)| pair(&inputs[across], &inputs[up]))
                .collect(),
        };
        Ok(Plot::new(Figure {
            title: format!("{}: the data", target.label()),
            caption: format!("{source}.{remark}"),
            panels,
            legend: class_keys(classes),
        }))
    }
}

impl Chart for Pairs {
    fn draw_with(&self, models: &[&Model], frame: Option<&Frame>, _: &Control) -> Result<Plot> {
        let model = leader(models)?;
        let mut seen = std::collections::HashSet::new();
        let variables = models.iter().flat_map(|model| &model.encoding().variables);
        let names = variables
            .flat_map(|variable| variable.expression.names())
            .filter(|name| seen.insert(name.clone()))
            .collect();
        let frame = frame_for(model, frame)?;
        let encoding = model.encoding();
        if encoding.trials.is_some() && self.by.is_none() {
            // The target counts successes, so the classes are the trials' outcomes.
            let (_, rows, _) = encoding.apply_labelled(frame, None)?;
            let split = encoding.by_outcome(frame)?;
            return self.draw_rows(&split, &encoding.target, model.classes(), &rows, names);
        }
        self.draw_columns(
            frame,
            &self
                .by
                .as_deref()
                .map_or_else(|| encoding.target.clone(), Expr::name),
            names,
        )
    }
}
