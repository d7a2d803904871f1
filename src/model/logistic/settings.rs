//! The settings of a logistic fit, and which of them go together.

use crate::base::{Result, ensure, limits, setters};

/// How the optimum is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Solver {
    /// The fastest way.
    #[default]
    Auto,
    /// Iteratively reweighted least squares from zero, with step halving.
    Newton,
    /// w ← w − rate · (mean gradient), from zero.
    Gd,
}

/// What is estimated when the classes may be separated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Estimation {
    /// Maximum likelihood where it exists, and otherwise a weak ridge penalty.
    #[default]
    Auto,
    /// Maximum likelihood, or an error.
    Mle,
    /// Firth's bias-reduced estimate, which always exists.
    Firth,
}

/// Which standard errors a fit computes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum StandardErrors {
    /// From the Hessian; robust ones if the weights are not counts.
    #[default]
    Model,
    /// The sandwich estimate (HC0), which does not assume that the model is right.
    Robust,
    /// None, which saves the Hessian of all the rows.
    None,
}

/// The strength of a ridge penalty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ridge {
    /// This one.
    Amount(f64),
    /// The one with the least log loss over five folds of the training rows.
    CrossValidated,
}

impl Default for Ridge {
    fn default() -> Self {
        Self::Amount(0.0)
    }
}

impl From<f64> for Ridge {
    fn from(amount: f64) -> Self {
        Self::Amount(amount)
    }
}

/// What a logistic fit minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Criterion {
    /// −ln P(y | x).
    #[default]
    CrossEntropy,
    /// (y − μ)², for two classes. Its gradient vanishes far from the answer, which is the lesson.
    Squared,
}

/// Logistic regression, and softmax regression for more than two classes. By default it is unpenalised.
#[derive(Clone, Debug, Default)]
pub struct Logistic {
    pub(in crate::model) solver: Solver,
    pub(in crate::model) estimator: Estimation,
    pub(in crate::model) se: StandardErrors,
    pub(crate) loss: Criterion,
    pub(in crate::model) l2: Ridge,
    pub(in crate::model) l1: f64,
    pub(in crate::model) steps: Option<usize>,
    pub(in crate::model) start: Option<Vec<f64>>,
    pub(in crate::model) rate: Option<f64>,
    pub(in crate::model) scale: Option<bool>,
    pub(in crate::model) batch: Option<usize>,
    pub(in crate::model) seed: Option<u64>,
}

impl Logistic {
    setters! {
        /// How the optimum is reached.
        solver: (Solver),
        /// What is estimated when the classes may be separated.
        estimator: (Estimation),
        /// Which standard errors to compute.
        se: (StandardErrors),
        /// What to minimise.
        loss: (Criterion),
        /// Adds l2/2·Σw² over standardised terms: scikit-learn's `C = 1/l2` after `StandardScaler`.
        l2: (impl Into<Ridge>),
        /// Adds l1·Σ|w| over standardised terms, which sets some weights to exactly zero.
        l1: (f64),
        /// The most steps to take. With batches, a step is one sweep of the rows.
        steps: Some(usize),
        /// Starts from b and w in the terms' own units; with more than two classes, from a row of them for each class.
        start: Some(&[f64]),
        /// Gradient descent's rate. The default is one at which the loss cannot rise.
        rate: Some(f64),
        /// Whether gradient descent runs on standardised terms, as it does by default.
        scale: Some(bool),
        /// Gradient descent takes this many shuffled rows at a time.
        batch: Some(usize),
        /// Another seed gives other batches, and other folds for choosing l2.
        seed: Some(u64),
    }

    /// These settings with `l2=cv` in place of the fixed penalty for separated classes, unless they rule that out.
    pub(in crate::model) fn tuned(&self) -> Option<Self> {
        let unpenalised =
            self.l2 == Ridge::default() && self.l1 == 0.0 && self.estimator == Estimation::Auto;
        let tunable = unpenalised && self.solver != Solver::Gd && self.loss != Criterion::Squared;
        tunable.then(|| self.clone().l2(Ridge::CrossValidated))
    }

    pub(super) fn check(&self, classes: usize) -> Result<()> {
        for (option, amount) in [
            (
                "l2",
                if let Ridge::Amount(amount) = self.l2 {
                    amount
                } else {
                    0.0
                },
            ),
            ("l1", self.l1),
        ] {
            ensure!(
                amount >= 0.0 && amount.is_finite(),
                "`{option}=` must be 0 or more, not {amount}"
            );
        }
        ensure!(
            self.rate.is_none_or(|rate| rate > 0.0 && rate.is_finite()),
            "`rate=` must be above 0"
        );
        ensure!(self.batch != Some(0), "`batch=` must be 1 or more");
        limits::at_most(
            self.steps.unwrap_or(0),
            limits::STEPS,
            "steps",
            "take fewer",
        )?;
        for (option, given) in [
            ("rate", self.rate.is_some()),
            ("scale", self.scale.is_some()),
            ("batch", self.batch.is_some()),
        ] {
            ensure!(
                !given || self.solver == Solver::Gd,
                "`{option}=` belongs to gradient descent; add `solver=gd`"
            );
        }
        let (firth, lasso, squared) = (
            self.estimator == Estimation::Firth,
            self.l1 > 0.0,
            self.loss == Criterion::Squared,
        );
        let (steered, chosen) = (
            self.solver != Solver::Auto || self.start.is_some(),
            self.l2 == Ridge::CrossValidated,
        );
        let conflicts = [
            (
                self.estimator != Estimation::Auto && (lasso || self.l2 != Ridge::default()),
                "`estimator=` and a penalty",
            ),
            (
                firth && (steered || squared || self.steps.is_some()),
                "`estimator=firth`, which has its own solver, and `solver=`, `steps=`, `start=` or `loss=`",
            ),
            (
                lasso && (steered || squared),
                "`l1=`, which has its own solver, and `solver=`, `start=` or `loss=`",
            ),
            (chosen && (lasso || squared), "`l2=cv` and `l1=` or `loss=`"),
            (
                self.se == StandardErrors::Robust && (lasso || squared),
                "`se=robust` and `l1=` or `loss=`",
            ),
        ];
        for (conflict, options) in conflicts {
            ensure!(!conflict, "{options} exclude each other; leave one out");
        }
        ensure!(
            !squared || classes == 2,
            "`loss=squared` needs two classes; predict one against the rest, as in `y == \"a\" ~ .`"
        );
        Ok(())
    }
}
