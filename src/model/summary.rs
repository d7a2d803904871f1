//! What is known about a fit beyond its parameters.

use super::coefficient_covariance::CoefficientCovariance;

/// The principle by which a model's parameters were chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EstimatorKind {
    /// Maximum likelihood.
    #[default]
    Mle,
    /// Maximum likelihood with an l2 penalty.
    Ridge,
    /// Maximum likelihood with an l1 penalty, and perhaps an l2 one too.
    Lasso,
    /// Maximum likelihood with Jeffreys' prior as a penalty.
    Firth,
    /// The least squared error.
    LeastSquares,
    /// Class moments, with the covariance divided by its degrees of freedom.
    Unbiased,
    /// Class moments, with the covariance shrunk towards its diagonal or towards the shared one.
    Shrunk,
}

/// The way that a fit took to its answer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Route {
    /// It has a closed form, or was loaded from a file.
    #[default]
    Direct,
    /// Newton's method on all the rows, perhaps finished by quasi-Newton steps.
    Newton,
    /// Quasi-Newton steps, steered by the Hessian of a sample.
    Subsample,
    /// From the fit to the whole table, of which this is a fold.
    WarmStart,
    QuasiNewton,
    ProximalNewton,
    Descent,
}

/// What is known about a fit beyond its parameters.
#[derive(Clone, Default)]
pub(crate) struct Summary {
    pub estimator: EstimatorKind,
    /// How it was fitted, as the heading says it.
    pub description: String,
    /// The columns that have no coefficient.
    pub left_out: Vec<usize>,
    /// For each output of the linear rule, each column's standard error.
    pub std_err: Option<Vec<Vec<f64>>>,
    /// The covariance behind those standard errors. A loaded model may have them without it.
    pub covariance: Option<CoefficientCovariance>,
    pub log_lik: Option<f64>,
    /// How many numbers were estimated.
    pub parameter_count: usize,
    pub converged: bool,
    pub iterations: usize,
    pub route: Route,
    /// Unknown unless the fit had to find out.
    pub separated: Option<bool>,
    pub inference: Option<Inference>,
    /// The ridge penalty, if cross-validation chose it.
    pub chosen_l2: Option<f64>,
    /// The same for the lasso penalty.
    pub chosen_l1: Option<f64>,
    /// Whether a penalty or shrinkage that nobody asked for was used, because the textbook fit does not exist.
    pub fallback: bool,
    pub notes: Vec<String>,
}

/// A maximum-likelihood regression as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Inference {
    /// Twice the log-likelihood gained over the intercepts alone.
    pub lr_statistic: f64,
    /// Its degrees of freedom.
    pub lr_df: usize,
    /// Its p-value, from χ².
    pub lr_p: f64,
    /// −2 ln L + 2k.
    pub aic: f64,
    /// −2 ln L + k ln n.
    pub bic: f64,
}
