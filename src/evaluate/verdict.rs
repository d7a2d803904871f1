//! Says in one sentence which model suits the rows, and names no winner that chance could have made.

use super::cross_validation::Contest;
use crate::base::words::significant;
use crate::model::Model;

/// Two fits of one model by different solvers differ by up to this much, steadily enough to pass for a finding.
const SOLVER_NOISE: f64 = 1e-7;

/// One model's mean loss minus another's, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Difference {
    /// The mean over the folds, or over the test rows.
    pub estimate: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

pub(super) struct Verdict {
    pub difference: Difference,
    pub winner: Option<usize>,
    pub sentence: String,
}

pub(super) fn judge(models: &[Model], contest: &Contest) -> Verdict {
    let score = |model: usize, which: usize| contest.records[model].scores[which].map(|score| score.value);
    // Log loss decides, among the models that have one. If fewer than two do, the error rate must.
    let mut ranked: Vec<usize> = (0..models.len()).filter(|&model| score(model, 1).is_some()).collect();
    let by_log_loss = ranked.len() >= 2;
    if !by_log_loss {
        ranked = (0..models.len()).collect();
    }
    let loss = |model: usize| {
        if by_log_loss { score(model, 1) } else { score(model, 0).map(|accuracy| -accuracy) }.unwrap_or(f64::NAN)
    };
    ranked.sort_by(|&a, &b| loss(a).total_cmp(&loss(b)));
    let (best, second, measure) = (ranked[0], ranked[1], if by_log_loss { "log loss" } else { "error rate" });
    let (best_name, second_name) = (models[best].name(), models[second].name());

    let difference = contest.difference(best, second, by_log_loss);
    let interval = format!("95% interval {} to {}", significant(-difference.high, 2), significant(-difference.low, 2));
    let gap = significant(-difference.estimate, 2);
    let beats_baseline = contest.difference(best, models.len(), by_log_loss).high < 0.0;
    let winner = (beats_baseline && difference.high < -SOLVER_NOISE).then_some(best);
    let sentence = match winner {
        Some(_) => {
            format!("{best_name} suits these data better: its {measure} is {gap} below {second_name}'s ({interval}).")
        }
        None if beats_baseline => {
            format!(
                "There is no detectable difference: {best_name}'s {measure} is {gap} below {second_name}'s, which chance could explain ({interval})."
            )
        }
        None => {
            let subject = if models.len() == 2 { "Neither" } else { "None" };
            format!(
                "{subject} beats the baseline: the {measure} is not detectably below that of guessing the class frequencies."
            )
        }
    };
    Verdict { difference, winner, sentence }
}
