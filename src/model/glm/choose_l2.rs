//! `l2=cv`: the penalty with the least cross-validated log loss. It sees only the rows that its fit
//! is given, so inside a comparison it never sees a test fold.

use super::loss::Loss;
use super::objective::Risk;
use super::optimum::along_path;
use super::regression::{Penalty, Regression};
use super::standardize::Coordinates;
use crate::base::{Result, bail};
use crate::model::task::Task;
use crate::numeric::{Data, Standardizer};
use crate::solver::Objective;
use std::sync::Arc;

/// Half decades from 10,000 down to 0.001. Each fit starts from the one before.
fn candidates() -> impl Iterator<Item = f64> {
    (-6..=8)
        .rev()
        .map(|half_decades| 10f64.powf(f64::from(half_decades) / 2.0))
}

/// The summed loss of the test rows under each candidate.
fn held_out_losses(task: Task, test: Data, loss: &dyn Loss) -> Result<Vec<f64>> {
    let standardizer = Standardizer::of(task.data)?;
    let coordinates = Arc::new(Coordinates::new(&standardizer, task.data.rows.classes()));
    let test_design = coordinates.design(test.design);
    let test_risk = Risk::new(test.with_design(&test_design), coordinates.vectors, loss);
    let penalty = Penalty {
        units: standardizer.sd,
        ..Penalty::default()
    };
    let mut regression = Regression::new(task.data, coordinates, loss, penalty);
    let mut theta = regression.zero();
    let mut losses = Vec::new();
    for l2 in candidates() {
        regression.penalty.l2 = l2;
        theta = along_path(&regression, theta)?;
        losses.push(test_risk.evaluate(theta.clone(), false)?.loss * test.rows.total());
    }
    Ok(losses)
}

pub(super) fn choose(task: Task, loss: &dyn Loss, seed: u64) -> Result<f64> {
    let folds = task.map_inner_folds("choosing l2", seed, |task, test| {
        held_out_losses(task, test, loss)
    })?;
    let total = |place: usize| folds.iter().map(|losses| losses[place]).sum::<f64>();
    match candidates()
        .enumerate()
        .min_by(|a, b| total(a.0).total_cmp(&total(b.0)))
    {
        Some((_, l2)) if !folds.is_empty() => Ok(l2),
        _ => {
            bail!("there are too few rows of each class for `l2=cv`; give a number, such as `l2=1`")
        }
    }
}
