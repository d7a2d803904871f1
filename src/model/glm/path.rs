//! Fits along a falling penalty, each started from the one before, and the choice among them by
//! cross-validation. The choice sees only the rows that its fit is given, so inside a comparison it
//! never sees a test fold.

use super::lasso;
use super::loss::Loss;
use super::objective::Risk;
use super::optimum::along_path;
use super::regression::{Penalty, Regression};
use super::standardize::Coordinates;
use super::tuning::{LASSO_PATH_TOLERANCE, LASSO_STEPS};
use crate::base::{Result, bail};
use crate::model::task::Task;
use crate::numeric::{Data, Standardizer, Vector};
use crate::solver::Objective;
use std::sync::Arc;

/// The lasso's strengths for each tenfold fall.
const LASSO_STEPS_PER_DECADE: i32 = 8;
/// How many tenfold falls it makes, for a tall table and for one with more terms than rows. A wide
/// table is fitted perfectly soon after the second.
const LASSO_DECADES: (i32, i32) = (3, 2);

/// Some strengths of one penalty, the strongest first.
pub(in crate::model) struct Path<'a> {
    pub strengths: Vec<f64>,
    /// The fixed `l2` beside a falling `l1`. Nothing if it is `l2` that falls.
    lasso_l2: Option<f64>,
    loss: &'a dyn Loss,
    /// The summed weight of the rows that the strengths are meant for.
    total: f64,
}

/// The task's terms, standardised and not yet penalised.
fn regression<'a>(task: Task<'a>, loss: &'a dyn Loss, is_lasso: bool) -> Result<Regression<'a>> {
    let standardizer = Standardizer::of(task.data)?;
    let mut coordinates = Coordinates::new(
        &standardizer,
        task.data.rows.classes(),
        task.encoding.offsets(),
    );
    if is_lasso {
        coordinates = coordinates.for_every_class();
    }
    let penalty = Penalty {
        units: standardizer.sd,
        ..Penalty::default()
    };
    Ok(Regression::new(
        task.data,
        Arc::new(coordinates),
        loss,
        penalty,
    ))
}

impl<'a> Path<'a> {
    /// Half decades from 10,000 down to 0.001.
    pub fn ridge(task: Task, loss: &'a dyn Loss) -> Self {
        let strength = |half_decades: i32| 10f64.powf(f64::from(half_decades) / 2.0);
        Self {
            strengths: (-6..=8).rev().map(strength).collect(),
            lasso_l2: None,
            loss,
            total: task.data.rows.total(),
        }
    }

    /// From the least `l1` that holds every weight at zero, which is the largest entry of the summed
    /// gradient when only the intercepts are fitted.
    pub fn lasso(task: Task, loss: &'a dyn Loss, l2: f64) -> Result<Self> {
        let total = task.data.rows.total();
        let mut regression = regression(task, loss, true)?;
        regression.penalty.l1 = f64::MAX;
        let null = lasso::solve(
            &regression,
            regression.zero(),
            LASSO_STEPS,
            LASSO_PATH_TOLERANCE,
        )?;
        let largest = (null.run.end.gradient.amax() * total).max(f64::EPSILON);
        let is_wide = regression.coordinates.columns.len() as f64 > task.size();
        let steps = LASSO_STEPS_PER_DECADE
            * if is_wide {
                LASSO_DECADES.1
            } else {
                LASSO_DECADES.0
            };
        let strength =
            |step: i32| largest * 0.1f64.powf(f64::from(step) / f64::from(LASSO_STEPS_PER_DECADE));
        Ok(Self {
            strengths: (0..=steps).map(strength).collect(),
            lasso_l2: Some(l2),
            loss,
            total,
        })
    }

    /// The optimum at each strength, and the regression whose coordinates they are in.
    fn follow<'b>(&'b self, task: Task<'b>) -> Result<(Regression<'b>, Vec<Vector>)> {
        let mut regression = regression(task, self.loss, self.lasso_l2.is_some())?;
        let mut optima: Vec<Vector> = Vec::new();
        for &strength in &self.strengths {
            let start = optima.last().cloned().unwrap_or_else(|| regression.zero());
            optima.push(if let Some(l2) = self.lasso_l2 {
                // A fold has fewer rows, and the same penalty for each row picks the same terms.
                regression.penalty.l1 = strength * task.data.rows.total() / self.total;
                regression.penalty.l2 = l2;
                lasso::solve(&regression, start, LASSO_STEPS, LASSO_PATH_TOLERANCE)?
                    .run
                    .end
                    .theta
            } else {
                regression.penalty.l2 = strength;
                along_path(&regression, start)?
            });
        }
        Ok((regression, optima))
    }

    /// At each strength, each output's weight of each term, for one standard deviation of the term.
    pub fn weights(&self, task: Task) -> Result<Vec<Vec<f64>>> {
        let (regression, optima) = self.follow(task)?;
        let standardised = |theta: &Vector| {
            let outputs = regression.affine(theta.as_slice()).weights.into_iter();
            let units = &regression.penalty.units;
            outputs
                .flat_map(|weights| (1..weights.len()).map(move |j| weights[j] * units[j]))
                .collect()
        };
        Ok(optima.iter().map(standardised).collect())
    }

    /// The test rows' weight, and their summed loss at each strength.
    fn fold_losses(&self, task: Task, test: Data) -> Result<(f64, Vec<f64>)> {
        let (regression, optima) = self.follow(task)?;
        let design = regression.coordinates.design(test.design);
        let test = test.with_design(&design).compact(task.data.rows.len());
        let risk = Risk::new(
            test.data(task.data.control),
            regression.coordinates.vectors,
            self.loss,
        );
        let summed = |theta: Vector| Ok(risk.evaluate(theta, false)?.loss * test.rows.total());
        Ok((
            test.rows.total(),
            optima.into_iter().map(summed).collect::<Result<_>>()?,
        ))
    }

    /// The mean cross-validated loss at each strength.
    pub fn held_out_losses(&self, task: Task, seed: u64) -> Result<Vec<f64>> {
        let option = self.option();
        let folds = task.map_inner_folds(&format!("choosing {option}"), seed, |task, test| {
            self.fold_losses(task, test)
        })?;
        if folds.is_empty() {
            bail!(
                "there are too few rows of each class for `{option}=cv`; give a number, such as `{option}=1`"
            );
        }
        let tested: f64 = folds.iter().map(|(weight, _)| weight).sum();
        let mean =
            |place: usize| folds.iter().map(|(_, losses)| losses[place]).sum::<f64>() / tested;
        Ok((0..self.strengths.len()).map(mean).collect())
    }

    /// The strength with the least cross-validated loss.
    pub fn choose(&self, task: Task, seed: u64) -> Result<f64> {
        let losses = self.held_out_losses(task, seed)?;
        let best = (0..losses.len()).min_by(|&a, &b| losses[a].total_cmp(&losses[b]));
        Ok(self.strengths[best.expect("a path has strengths")])
    }

    /// The option whose value falls.
    pub fn option(&self) -> &'static str {
        if self.lasso_l2.is_some() { "l1" } else { "l2" }
    }
}
