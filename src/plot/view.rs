//! What a plot of some models shows: the rows, thinned to what can be seen, and the scores at
//! made-up points.

use super::figure::{Key, Mark, Point};
use super::theme::Marker;
use super::{frame_for, leader, rows_of};
use crate::base::words::{count, listed, suggestion};
use crate::base::{Control, Result, bail};
use crate::data::Frame;
use crate::data::dimension::Dimension;
use crate::evaluate::common_rows;

use crate::model::{Model, Parameters, Scores};
use crate::numeric::special::log_sum_exp;
use crate::numeric::{Data, Design, Matrix, Rows};
use crate::syntax::Node;
use rand::RngExt;

/// More points than this only hide each other, and swell the file.
pub(super) const MAX_POINTS: usize = 2500;
/// How widely a category's points are spread, as a share of the distance between categories.
const JITTER: f64 = 0.6;

/// The rows that a plot of some models shows, and the columns that those models read.
pub(super) struct Scene<'a> {
    pub models: &'a [&'a Model],
    pub rows: Rows,
    pub inputs: Vec<Dimension>,
    /// `333 rows of df`.
    pub source: String,
    pub control: &'a Control,
    /// Each model's terms over the frame.
    pub designs: Vec<Design>,
    pub frame: Frame,
}

/// Rows thinned to as many as can be seen, and how to say which they are.
pub(super) fn thinned(rows: &Rows, frame: &Frame, most: usize) -> (Rows, String) {
    if rows.len() <= most {
        return (rows.clone(), rows_of(rows.len(), frame));
    }
    // A fifth of the points is shared among the classes, so that a rare class still shows.
    let sample = rows.spread_sample(most * 4 / 5, most / (5 * rows.classes()), 1);
    let source = format!(
        "{} of the {}",
        count(sample.len()),
        rows_of(rows.len(), frame)
    );
    (sample, source)
}

/// A dimension's values, with categories spread out a little so that their points can be counted.
pub(super) fn jittered(dimension: &Dimension, stream: u64) -> Vec<f64> {
    let mut generator = crate::base::random(0, stream);
    let reach = if dimension.levels.is_some() {
        JITTER
    } else {
        0.0
    };
    dimension
        .values
        .iter()
        .map(|value| value + reach * (generator.random::<f64>() - 0.5))
        .collect()
}

/// The points in their classes' markers. They are drawn in several rounds, so that no class lies on
/// top of all others. `crowding` shrinks the markers for a panel that is one of so many.
pub(super) fn scatter(
    points: &[Point],
    labels: &[u32],
    classes: usize,
    crowding: usize,
) -> Vec<Mark> {
    const ROUNDS: usize = 6;
    let mut groups = vec![Vec::new(); ROUNDS * classes];
    points
        .iter()
        .zip(labels)
        .enumerate()
        .for_each(|(i, (&point, &label))| {
            groups[i % ROUNDS * classes + label as usize].push(point)
        });
    let groups = groups
        .into_iter()
        .enumerate()
        .filter(|(_, group)| !group.is_empty());
    groups
        .map(|(number, group)| {
            Mark::Points(
                group,
                Marker::of_class(number % classes, points.len() * crowding),
            )
        })
        .collect()
}

pub(super) fn class_keys(classes: &[String]) -> Vec<(String, Key)> {
    classes
        .iter()
        .enumerate()
        .map(|(class, name)| (name.clone(), Key::Marker(Marker::of_class(class, 100))))
        .collect()
}

/// The share of a numeric dimension's variance that lies between the classes. Categories get −1, so
/// that they rank last.
pub(super) fn discrimination(dimension: &Dimension, rows: &Rows) -> f64 {
    if dimension.levels.is_some() {
        return -1.0;
    }
    let known = || {
        dimension
            .values
            .iter()
            .zip(rows.labels())
            .filter(|(value, _)| value.is_finite())
    };
    let mean = known().map(|(value, _)| value).sum::<f64>() / known().count() as f64;
    // The tiny terms keep an empty class and a constant dimension from dividing by zero.
    let mut sums = vec![0.0; rows.classes()];
    let mut sizes = vec![1e-300; rows.classes()];
    for (value, &label) in known() {
        sums[label as usize] += value - mean;
        sizes[label as usize] += 1.0;
    }
    let between: f64 = sums
        .iter()
        .zip(sizes)
        .map(|(sum, size)| sum * sum / size)
        .sum();
    let total: f64 = known().map(|(value, _)| (value - mean).powi(2)).sum();
    between / (total + 1e-300)
}

/// Where made-up rows lie.
pub(super) enum Probe {
    /// As a frame, with each model's terms and usable rows in it.
    Inputs {
        frame: Frame,
        applied: Vec<(Design, Rows)>,
    },
    /// On the discriminant plane: a matrix that takes the scene's scores to their least-squares
    /// plane, and the points.
    Plane { fit: Matrix, points: Matrix },
}

impl<'a> Scene<'a> {
    pub fn new(
        models: &'a [&'a Model],
        frame: Option<&Frame>,
        control: &'a Control,
    ) -> Result<Self> {
        let first = leader(models)?;
        let frame = &first.encoding().by_outcome(frame_for(first, frame)?)?;
        let read = |model: &&Model| match model.training() {
            Ok(training) if model.was_fitted_to(frame) => {
                Ok((training.design.clone(), training.problem.rows.clone()))
            }
            _ => model
                .encoding()
                .apply_labelled(frame, None)
                .map(|(design, rows, _)| (design, rows)),
        };
        let (designs, lists): (Vec<Design>, Vec<Rows>) =
            models.iter().map(read).collect::<Result<_>>()?;
        let (rows, source) = thinned(
            &common_rows(&lists.iter().collect::<Vec<_>>(), frame.rows())[0],
            frame,
            MAX_POINTS,
        );
        let mut columns: Vec<(String, bool)> = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for variable in models.iter().flat_map(|model| &model.encoding().variables) {
            // Between the values of `factor(x)` the model says nothing, so such an x is drawn as
            // categories.
            let wrapped = match &variable.expression.node {
                Node::Call { arguments, .. } => arguments
                    .iter()
                    .all(|argument| matches!(argument.node, Node::Name(_))),
                _ => false,
            };
            let categorical = wrapped && variable.levels().is_some();
            columns.extend(
                variable
                    .expression
                    .names()
                    .into_iter()
                    .filter(|name| seen.insert(name.clone()))
                    .map(|name| (name, categorical)),
            );
        }
        let inputs = columns
            .iter()
            .map(|(name, categorical)| Dimension::read(frame, name, &rows, *categorical))
            .collect::<Result<_>>()?;
        Ok(Self {
            models,
            rows,
            inputs,
            source,
            control,
            designs,
            frame: frame.clone(),
        })
    }

    /// The number of the input with this name.
    pub fn input(&self, name: &str) -> Result<usize> {
        let names = || self.inputs.iter().map(|input| input.name.as_str());
        match names()
            .position(|known| known == name)
            .or_else(|| names().position(|known| known.to_lowercase() == name.to_lowercase()))
        {
            Some(number) => Ok(number),
            None => bail!(
                "`{name}` is not an input of {}; {}",
                self.models[0].name(),
                suggestion(name, names())
            ),
        }
    }

    /// The inputs' numbers, from the one that tells the classes apart best.
    pub fn ranked_inputs(&self) -> Vec<usize> {
        let merit: Vec<f64> = self
            .inputs
            .iter()
            .map(|input| discrimination(input, &self.rows))
            .collect();
        let mut order: Vec<usize> = (0..merit.len()).collect();
        order.sort_by(|&a, &b| merit[b].total_cmp(&merit[a]));
        order
    }

    /// Rows in which some inputs run through the given values and the others are held, and a
    /// sentence on those.
    pub fn slice(&self, moving: &[(usize, Vec<f64>)]) -> Result<(Probe, String)> {
        let points = moving[0].1.len();
        let mut held = Vec::new();
        let mut columns = Vec::new();
        crate::base::limits::fits_in_memory(
            (points * self.inputs.len()) as f64,
            "a slice through so many inputs",
            "leave out `x=` and `y=`, or use fewer inputs",
        )?;
        for (number, input) in self.inputs.iter().enumerate() {
            let values = moving
                .iter()
                .find(|(which, _)| *which == number)
                .map(|(_, values)| values.clone())
                .unwrap_or_else(|| {
                    let (value, spelt) = input.typical();
                    held.push(format!("{} = {spelt}", input.name));
                    vec![value; points]
                });
            columns.push(input.column(values)?);
        }
        let frame = Frame::from_columns(columns)?;
        let apply = |model: &&Model| {
            model.encoding().apply(&frame).map(|applied| {
                (
                    applied.design,
                    Rows::unlabelled(applied.mask.index(), points),
                )
            })
        };
        let sentence = match held.is_empty() {
            true => String::new(),
            false => format!(
                " A slice at the typical values {}; the points keep their own, so they may seem \
                 misplaced.",
                listed(held, 3)
            ),
        };
        Ok((
            Probe::Inputs {
                applied: self.models.iter().map(apply).collect::<Result<_>>()?,
                frame,
            },
            sentence,
        ))
    }

    /// The shown rows' scores under a model's parameters, less each row's mean: rows × classes.
    pub fn contrasts(&self, model: usize, parameters: &Parameters) -> Result<Matrix> {
        let scores = parameters.scores(Data {
            design: &self.designs[model],
            rows: &self.rows,
            control: self.control,
        })?;
        let matrix = Matrix::from_row_slice(self.rows.len(), scores.classes, &scores.values);
        let means = matrix.column_mean();
        Ok(matrix.map_with_location(|i, _, score| score - means[i]))
    }

    /// The true log-probabilities of a probe's points, if the frame was simulated and the probe
    /// gives all its inputs.
    pub fn true_scores(&self, probe: &Probe) -> Option<Scores> {
        let truth = self.frame.truth_of(&self.models[0].encoding().target)?;
        let classes = self.models[0].classes();
        let at = |frame: &Frame, rows: &Rows| truth.log_posteriors(frame, rows, classes);
        let values = match probe {
            Probe::Inputs { frame, .. } => at(frame, &Rows::unlabelled(None, frame.rows()))?,
            Probe::Plane { fit, points } => ((fit
                * Matrix::from_row_slice(
                    self.rows.len(),
                    classes.len(),
                    &at(&self.frame, &self.rows)?,
                ))
            .transpose()
                * points)
                .data
                .into(),
        };
        Some(Scores {
            classes: classes.len(),
            probabilistic: true,
            values,
        })
    }

    /// The scores of a probe's points, NaN where a point cannot be scored.
    pub fn scores(&self, probe: &Probe, model: usize, parameters: &Parameters) -> Result<Scores> {
        let classes = self.rows.classes();
        let probabilistic = parameters.rule().is_probabilistic();
        let values = match probe {
            Probe::Inputs { frame, applied } => {
                let (design, rows) = &applied[model];
                let scores = parameters.scores_of(
                    Data {
                        design,
                        rows,
                        control: self.control,
                    },
                    classes,
                )?;
                let mut values = vec![f64::NAN; frame.rows() * classes];
                scores.rows().enumerate().for_each(|(position, row)| {
                    values[rows.row(position) * classes..][..classes].copy_from_slice(row)
                });
                values
            }
            Probe::Plane { fit, points } => {
                let mut values: Vec<f64> = ((fit * self.contrasts(model, parameters)?).transpose()
                    * points)
                    .data
                    .into();
                if probabilistic {
                    for row in values.chunks_exact_mut(classes) {
                        let total = log_sum_exp(row.iter().copied());
                        row.iter_mut().for_each(|score| *score -= total);
                    }
                }
                values
            }
        };
        Ok(Scores {
            classes,
            probabilistic,
            values,
        })
    }
}
