//! The settings of a logistic or probit fit. `spec` says which of them go together.

use crate::base::setters;

/// How the optimum is reached.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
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
#[non_exhaustive]
pub enum Ridge {
    /// This one.
    Amount(f64),
    /// The one with the least log loss over five folds of the training rows.
    CrossValidated,
}

/// The strength of a lasso penalty, which is given or chosen as a ridge's is.
pub type Lasso = Ridge;

impl Ridge {
    /// The strength, if it is given.
    pub(crate) fn amount(self) -> Option<f64> {
        if let Self::Amount(amount) = self {
            Some(amount)
        } else {
            None
        }
    }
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
#[non_exhaustive]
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
    pub(in crate::model) l1: Lasso,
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
        l1: (impl Into<Lasso>),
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
        let unpenalised = self.l2 == Ridge::default()
            && self.l1 == Lasso::default()
            && self.estimator == Estimation::Auto;
        let tunable = unpenalised && self.solver != Solver::Gd && self.loss != Criterion::Squared;
        tunable.then(|| self.clone().l2(Ridge::CrossValidated))
    }
}

/// Probit regression, P(y = 1 | x) = Φ(w·x + b), for two classes. By default it is unpenalised.
#[derive(Clone, Debug, Default)]
pub struct Probit(pub(in crate::model) Logistic);

/// Gives [`Probit`] some of [`Logistic`]'s setters.
macro_rules! shared_setters {
    ($($name:ident: $kind:ty),* $(,)?) => {$(
        #[doc = concat!("As [`Logistic::", stringify!($name), "`].")]
        #[must_use]
        pub fn $name(self, $name: $kind) -> Self {
            Self(self.0.$name($name))
        }
    )*};
}

impl Probit {
    shared_setters! {
        solver: Solver,
        estimator: Estimation,
        se: StandardErrors,
        l2: impl Into<Ridge>,
        l1: impl Into<Lasso>,
        steps: usize,
        start: &[f64],
        rate: f64,
        scale: bool,
        batch: usize,
        seed: u64,
    }
}

impl From<Logistic> for Probit {
    /// The same settings with the other link.
    fn from(settings: Logistic) -> Self {
        Self(settings)
    }
}
