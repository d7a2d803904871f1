//! Why two models score alike.

use crate::evaluate::Holds;
use crate::model::Model;

/// Below this many degrees between their weights, two boundaries are hard to tell apart in a plot.
const SMALL_ANGLE: f64 = 10.0;

/// `angle` is between the two models' weights, if both are linear.
pub(in crate::evaluate) fn agreement(
    pair: [&Model; 2],
    angle: Option<f64>,
    holds: Holds,
) -> String {
    let has = |kind: &str| pair.iter().any(|model| model.kind() == kind);
    let is_gaussian = holds == Holds::Well;
    match angle {
        Some(angle) if angle < SMALL_ANGLE && is_gaussian && has("lda") => {
            "They agree because the classes look Gaussian with one spread, as lda assumes.".into()
        }
        Some(angle) if angle < SMALL_ANGLE => format!(
            "They agree because they find nearly the same weights, under {}° apart.",
            angle.floor() + 1.0
        ),
        Some(_) => "Their weights differ, but in ways that hardly change the scores.".into(),
        None if is_gaussian && has("qda") && !has("bayes") && !has("cascade") => {
            "They agree because the classes have one spread, so a curve adds nothing.".into()
        }
        None => "What one model can fit and the other cannot hardly changes the scores.".into(),
    }
}
