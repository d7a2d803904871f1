//! The `covariance=` setting.

/// How a covariance is estimated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Covariance {
    /// Divided by the number of rows, as scikit-learn does.
    #[default]
    Mle,
    /// Divided by the degrees of freedom, as R does.
    Unbiased,
    /// Variances only: the inputs are taken as independent within a class.
    Diagonal,
}
