//! How strongly a singular covariance is mended: by the defaults, or as cross-validation of the training rows chooses.

use crate::base::{Control, DEFAULT_SEED, Result};
use crate::model::{Estimate, Kinship, Task};
use crate::numeric::{Data, map_tasks};

/// The defaults come first, so that they win a tie.
const STRENGTHS: [Option<f64>; 7] = [
    None,
    Some(0.01),
    Some(0.03),
    Some(0.1),
    Some(0.3),
    Some(0.7),
    Some(1.0),
];

/// Fits with the default strengths. If that took a fallback and the model is `tuned`, it fits again with the strength
/// whose held-out likelihood is greatest.
pub(in crate::model) fn fit_with_fallback(
    task: Task,
    tuned: bool,
    fit: impl Fn(Task, Option<f64>) -> Result<Estimate> + Sync,
) -> Result<Estimate> {
    let plain = fit(task, None)?;
    if !tuned || !plain.summary.fallback {
        return Ok(plain);
    }
    let rows = task.data.rows;
    let partition = task.inner_partition(DEFAULT_SEED)?;
    let log_likelihoods = |fold: usize, control: &Control| {
        let (train, test) = partition.fold(fold, rows);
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
        // A class needs two rows to have any spread.
        if test.len() == 0 || (0..rows.classes()).any(|class| task.class_size(class) <= 1.0) {
            return Ok(vec![0.0; STRENGTHS.len()]);
        }
        let held_out = |strength| {
            Ok(fit(task, strength)?
                .parameters
                .log_likelihood(data.with_rows(&test))?
                .unwrap_or(0.0))
        };
        STRENGTHS
            .into_iter()
            .map(held_out)
            .collect::<Result<Vec<f64>>>()
    };
    let cells = rows.len() * task.data.design.width();
    let folds = map_tasks(
        "choosing a shrinkage",
        partition.len(),
        cells,
        task.data.control,
        log_likelihoods,
    )?;
    let total = |place: usize| folds.iter().map(|fold| fold[place]).sum::<f64>();
    let best = (1..STRENGTHS.len()).fold(0, |best, place| {
        if total(place) > total(best) {
            place
        } else {
            best
        }
    });
    if best == 0 {
        Ok(plain)
    } else {
        fit(task, STRENGTHS[best])
    }
}
