//! What a model's settings must do, and what they give back.

use super::summary::Summary;
use super::task::Task;
use super::warm_start::Solved;
use crate::base::Result;
use crate::solver::{Step, Trace};

/// A model's settings.
pub(crate) trait Estimator {
    type Parameters;

    fn estimate(&self, task: Task) -> Result<Estimate<Self::Parameters>>;
}

pub(crate) struct Estimate<P> {
    pub parameters: P,
    pub summary: Summary,
    pub history: Option<History<P>>,
    /// What the fits to folds of these rows could start from.
    pub solved: Option<Solved>,
}

/// A solver's way to its answer.
#[derive(Clone)]
pub(crate) struct History<P> {
    pub steps: Vec<Step>,
    /// The parameters at some of the steps, the first and the last among them.
    pub path: Vec<(usize, P)>,
}

impl<P> History<P> {
    pub fn of(trace: Trace, parameters: impl Fn(&[f64]) -> P) -> Self {
        let path = trace
            .path
            .iter()
            .map(|(step, theta)| (*step, parameters(theta.as_slice())));
        Self {
            path: path.collect(),
            steps: trace.steps,
        }
    }
}

impl<P> Estimate<P> {
    /// The same estimate, with its parameters in another type.
    pub fn map<Q>(self, convert: impl Fn(P) -> Q) -> Estimate<Q> {
        let history = self.history.map(|History { steps, path }| History {
            steps,
            path: path
                .into_iter()
                .map(|(step, parameters)| (step, convert(parameters)))
                .collect(),
        });
        Estimate {
            parameters: convert(self.parameters),
            summary: self.summary,
            history,
            solved: self.solved,
        }
    }
}
