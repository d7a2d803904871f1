//! `l2=cv`: the penalty with the least cross-validated log loss. It sees only the rows that its fit is given, so inside
//! a comparison it never sees a test fold.

use super::objective::Likelihood;
use super::optimum;
use super::terms::Terms;
use crate::base::{Control, Result, ensure};
use crate::model::{Kinship, Task};
use crate::numeric::{Data, Standardizer, Vector, map_tasks};
use crate::solver::Objective;

/// Half decades from 10,000 down to 0.001. Each fit starts from the one before.
fn candidates() -> impl Iterator<Item = f64> {
    (-6..=8)
        .rev()
        .map(|half_decades| 10f64.powf(f64::from(half_decades) / 2.0))
}

pub(super) fn choose(task: Task, seed: u64) -> Result<f64> {
    let rows = task.data.rows;
    let partition = task.inner_partition(seed)?;
    let losses = |fold: usize, control: &Control| {
        let (train, test) = partition.fold(fold, rows);
        if train.class_totals().contains(&0.0) || test.len() == 0 {
            return Ok(None);
        }
        let data = Data {
            design: task.data.design,
            rows: &train,
            control,
        };
        let task = Task {
            data,
            reported: false,
            kinship: Kinship::Alone,
            ..task
        };
        let spread = Standardizer::of(task.data)?;
        let mut terms = Terms::new(task, &spread, &spread.varying(), 0.0, &spread.sd);
        let mut theta = Vector::zeros(terms.dimension());
        let loss = |l2: f64| {
            terms.l2 = l2;
            theta = optimum::roughly_from(&terms, theta.clone())?;
            Ok(Likelihood::new(
                task.data.with_design(&terms.design).with_rows(&test),
                terms.vectors,
            )
            .evaluate(theta.clone(), false)?
            .loss
                * test.total())
        };
        candidates()
            .map(loss)
            .collect::<Result<Vec<f64>>>()
            .map(Some)
    };
    let folds = map_tasks(
        "choosing l2",
        partition.len(),
        rows.len() * task.data.design.width(),
        task.data.control,
        losses,
    )?;
    ensure!(
        folds.iter().any(Option::is_some),
        "there are too few rows of each class for `l2=cv`; give a number, such as `l2=1`"
    );
    let totals = candidates().enumerate().map(|(place, l2)| {
        (
            folds
                .iter()
                .flatten()
                .map(|losses| losses[place])
                .sum::<f64>(),
            l2,
        )
    });
    Ok(totals
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map_or(1.0, |(_, l2)| l2))
}
