//! The coordinates in which a logistic fit is solved, and the way back to the terms' own units.

use super::Criterion;
use super::objective::Likelihood;
use crate::base::words::counted;
use crate::base::{Result, ensure, limits};
use crate::model::{Affine, Task};
use crate::numeric::{Design, Rows, Standardizer, Subset, Vector};

/// The kept columns, standardised, and the penalty on them.
#[derive(Clone)]
pub(super) struct Terms<'a> {
    pub task: Task<'a>,
    /// The kept columns of the task's design, the intercept first.
    pub columns: Vec<usize>,
    pub design: Design,
    /// The weight vectors that are solved for: one fewer than the classes, or one for each.
    pub vectors: usize,
    pub loss: Criterion,
    pub l1: f64,
    pub l2: f64,
    /// By which the columns are standardised. Only the penalty needs exact moments, and has them in `units`.
    pub spread: Standardizer,
    /// For each of the task's columns, the unit in which its weight is penalised.
    units: Vec<f64>,
}

impl<'a> Terms<'a> {
    pub fn new(
        task: Task<'a>,
        spread: &Standardizer,
        columns: &[usize],
        l2: f64,
        units: &[f64],
    ) -> Self {
        let (design, vectors) = (task.data.design.clone(), task.data.rows.classes() - 1);
        let mut terms = Self {
            task,
            columns: Vec::new(),
            design,
            vectors,
            loss: Criterion::CrossEntropy,
            l1: 0.0,
            l2,
            spread: spread.clone(),
            units: units.to_vec(),
        };
        terms.keep(columns.to_vec());
        terms
    }

    pub fn keep(&mut self, columns: Vec<usize>) {
        self.columns = columns;
        self.design = self.standardised(self.task.data.design);
    }

    /// The kept columns of a design with the task's terms.
    pub fn standardised(&self, design: &Design) -> Design {
        design
            .clone()
            .centred(&self.spread.mean)
            .in_units(&self.spread.sd)
            .select(&self.columns)
    }

    fn of_kept(&self, values: &[f64]) -> Vec<f64> {
        self.columns.iter().map(|&column| values[column]).collect()
    }

    /// Moves to the textbook's coordinates: a vector for every class when there are more than two, and terms that are
    /// either all standardised or all as they come.
    pub fn use_textbook_coordinates(&mut self, standardised: bool) {
        let raw = self.task.data.design.select(&self.columns);
        self.design = match standardised {
            true => raw
                .without_lookups()
                .centred(&self.of_kept(&self.spread.mean))
                .in_units(&self.of_kept(&self.spread.sd)),
            false => raw,
        };
        self.vectors += usize::from(self.vectors > 1);
    }

    /// The number of parameters.
    pub fn dimension(&self) -> usize {
        self.columns.len() * self.vectors
    }

    /// Fails if Newton's method would need too much memory.
    pub fn hessian_fits(&self) -> Result<()> {
        let what = format!(
            "the Hessian of {} parameters",
            crate::base::words::count(self.dimension())
        );
        limits::fits_in_memory(
            8.0 * (self.dimension() as f64).powi(2),
            &what,
            "use fewer terms, or a penalty such as `l2=1` and no other option",
        )
    }

    /// The objective over all the training rows.
    pub fn objective(&self) -> Likelihood<'_> {
        self.objective_on(self.task.data.rows)
    }

    /// The objective as a sample or a batch of the rows estimates it.
    pub fn objective_on<'b>(&'b self, rows: &'b Rows) -> Likelihood<'b> {
        let (total, scale) = (self.task.data.rows.total(), self.design.scale());
        let ridge = |(place, &column): (usize, &usize)| {
            if place == 0 {
                0.0
            } else {
                self.l2 * (scale[place] * self.units[column]).powi(2) / total
            }
        };
        Likelihood {
            loss: self.loss,
            ridge: self.columns.iter().enumerate().map(ridge).collect(),
            spread: Some(Standardizer {
                mean: self.of_kept(&self.spread.mean),
                sd: self.of_kept(&self.spread.sd),
            }),
            ..Likelihood::new(
                self.task.data.with_design(&self.design).with_rows(rows),
                self.vectors,
            )
        }
    }

    /// As [`Self::objective_on`], for rows that have their own copy of the design.
    pub fn objective_of<'b>(&'b self, subset: &'b Subset) -> Likelihood<'b> {
        Likelihood {
            data: subset.data(self.task.data.control),
            ..self.objective()
        }
    }

    /// θ for b and w in the terms' own units: one row of them, or with more than two classes one for each class.
    pub fn theta_of(&self, start: Option<&[f64]>) -> Result<Vector> {
        let Some(start) = start else {
            return Ok(Vector::zeros(self.dimension()));
        };
        let (width, classes) = (self.task.data.design.width(), self.task.data.rows.classes());
        let rows = if classes == 2 { 1 } else { classes };
        ensure!(
            start.len() == rows * width,
            "`start=` needs {} for {}{}, not {}",
            counted(width, "number"),
            self.task.encoding.names(0..width),
            if rows == 1 {
                ""
            } else {
                ", for each class in turn"
            },
            start.len()
        );
        let kept = Affine {
            centre: vec![0.0; self.columns.len()],
            weights: start.chunks(width).map(|row| self.of_kept(row)).collect(),
        };
        let weights = kept.per_class(self.design.centre(), classes);
        let shifted = |j: usize, k: usize| {
            if self.vectors == classes {
                weights[(j, k)]
            } else {
                weights[(j, k + 1)] - weights[(j, 0)]
            }
        };
        Ok(Vector::from_fn(self.dimension(), |i, _| {
            shifted(i % weights.nrows(), i / weights.nrows())
                / self.design.scale()[i % weights.nrows()]
        }))
    }

    /// θ as the model reports it. With more than two classes, adding one vector to all changes nothing, so a penalised
    /// fit is shifted to sum to zero and any other to have a first class of zero. It is linear in θ.
    pub fn affine(&self, theta: &[f64]) -> Affine {
        let (width, classes) = (self.task.data.design.width(), self.task.data.rows.classes());
        let mut affine = Affine::from_design(&self.design, &self.columns, width, theta);
        if classes > 2 && self.l1 > 0.0 {
            // Shifting the weights would spoil their zeros, so only the intercepts are.
            let mean = affine.raw().row(0).mean();
            affine
                .weights
                .iter_mut()
                .for_each(|weights| weights[0] -= mean);
            return affine;
        }
        let weights = &mut affine.weights;
        if classes > 2 && self.l2 > 0.0 {
            weights.splice(0..0, vec![vec![0.0; width]; classes - self.vectors]);
            for j in 0..width {
                let mean = weights.iter().map(|w| w[j]).sum::<f64>() / classes as f64;
                weights.iter_mut().for_each(|w| w[j] -= mean);
            }
        } else if self.vectors == classes {
            let first = weights.remove(0);
            weights
                .iter_mut()
                .for_each(|w| w.iter_mut().zip(&first).for_each(|(w, first)| *w -= first));
        }
        affine
    }
}
