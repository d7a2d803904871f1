//! The statements that are worth running after a comparison.

use super::entrant::Entrant;
use super::{Comparison, Finding};
use crate::data::formula::Formula;
use crate::model::{Logistic, Recipe};
use crate::syntax::{Expr, quote_name};

/// The name of a frame that the user did not name, which statements read without `data=`.
const UNNAMED_FRAME: &str = "df";

/// A statement that can be run as it stands.
pub(crate) struct NextStep {
    pub statement: String,
    pub purpose: &'static str,
}

impl NextStep {
    fn new(statement: impl Into<String>, purpose: &'static str) -> Self {
        Self {
            statement: statement.into(),
            purpose,
        }
    }
}

/// The options that give another statement the entrant's frame and its treatment of the rows.
fn same_rows(entrant: &Entrant) -> String {
    let mut plain = Recipe::from(Logistic::default());
    plain.handling = entrant.recipe.handling.clone();
    let mut options = plain.options();
    let frame = entrant.problem.frame.name();
    if frame != UNNAMED_FRAME {
        options.push(("data", quote_name(frame)));
    }
    let spelt = options.iter().map(|(key, value)| format!(" {key}={value}"));
    spelt.collect()
}

/// A formula that reads none of these columns. If no input would remain, it takes the frame's
/// other columns.
fn without(formula: &Formula, columns: &[String]) -> String {
    let reads_one = |expr: &Expr| expr.names().iter().any(|name| columns.contains(name));
    let minus = |column: &String| format!(" - {}", quote_name(column));
    let subtracted: String = columns.iter().map(minus).collect();
    if !reads_one(&formula.source) {
        return format!("{}{subtracted}", formula.source);
    }
    let others = formula.inputs.iter().filter(|input| !reads_one(input));
    let others: Vec<String> = others.map(Expr::to_string).collect();
    if others.is_empty() {
        format!("{} ~ .{subtracted}", formula.target)
    } else {
        format!("{} ~ {}", formula.target, others.join(" + "))
    }
}

impl Comparison {
    /// The entrant with the least log loss, or the first if none has one.
    fn leader(&self) -> &Entrant {
        let losses = self.contenders.iter().map(|contender| contender.log_loss);
        let losses = losses.map(|loss| loss.map_or(f64::INFINITY, |loss| loss.value));
        let best = losses
            .zip(&self.entrants)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(&self.entrants[0], |(_, entrant)| entrant)
    }

    /// The step that suits the finding. A perfect model leaves nothing to improve.
    fn remedy(&self) -> Option<NextStep> {
        let leader = self.leader();
        let formula = &leader.problem.formula;
        let options = same_rows(leader);
        if !self.giveaway.is_empty() {
            let statement = format!("compare {}{options}", without(formula, &self.giveaway));
            return Some(NextStep::new(statement, "leaves out the giveaway"));
        }
        let purpose = match self.finding {
            Finding::Perfect => return None,
            Finding::NoSignal => "looks for curves and interactions",
            _ => "seeks a better model",
        };
        let statement = format!("improve {}{options}", formula.source);
        Some(NextStep::new(statement, purpose))
    }

    /// What to run next, in the order in which to run it.
    pub(crate) fn next_steps(&self) -> Vec<NextStep> {
        let mut steps = Vec::new();
        if !self.reasons.is_empty() {
            steps.push(NextStep::new("plot why", "draws the first reason"));
        }
        steps.push(NextStep::new("explain", "shows the working"));
        steps.extend(self.remedy());
        steps
    }
}
