//! How strongly a singular covariance is mended: by the defaults, or as cross-validation of the
//! training rows chooses.

use crate::base::{DEFAULT_SEED, Result};
use crate::model::estimate::Estimate;
use crate::model::rule::Rule;
use crate::model::task::Task;
use crate::numeric::Data;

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

/// Fits with the default strengths. If that took a fallback and the model is `tuned`, it fits again
/// with the strength whose held-out likelihood is greatest.
pub(in crate::model) fn fit_with_fallback<P: Rule>(
    task: Task,
    tuned: bool,
    fit: impl Fn(Task, Option<f64>) -> Result<Estimate<P>> + Sync,
) -> Result<Estimate<P>> {
    let plain = fit(task, None)?;
    if !tuned || !plain.summary.fallback {
        return Ok(plain);
    }
    let log_likelihoods = |task: Task, test: Data| {
        // A class needs two rows to have any spread.
        if (0..test.rows.classes()).any(|class| task.class_size(class) <= 1.0) {
            return Ok(vec![0.0; STRENGTHS.len()]);
        }
        let held_out = |strength| {
            let rule: &dyn Rule = &fit(task, strength)?.parameters;
            Ok(rule.log_likelihood(test)?.unwrap_or(0.0))
        };
        STRENGTHS.into_iter().map(held_out).collect()
    };
    let folds = task.map_inner_folds("choosing a shrinkage", DEFAULT_SEED, log_likelihoods)?;
    let total = |place: usize| folds.iter().map(|fold| fold[place]).sum::<f64>();
    let better = |best, place| {
        if total(place) > total(best) {
            place
        } else {
            best
        }
    };
    match (1..STRENGTHS.len()).fold(0, better) {
        0 => Ok(plain),
        best => fit(task, STRENGTHS[best]),
    }
}
