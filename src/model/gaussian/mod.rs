//! What the Gaussian models share: their settings, priors, class moments, shrinkage, pooling and the fitted distributions.

mod distributions;
mod moments;
mod pooling;
mod priors;
mod shrinkage;
mod strength;

pub(crate) use distributions::Gaussians;
pub(super) use moments::Moments;
pub use priors::Priors;
pub use shrinkage::Shrinkage;
pub(super) use strength::fit_with_fallback;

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

/// Declares the settings of a Gaussian model.
macro_rules! gaussian_settings {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default)]
        pub struct $name {
            pub(in crate::model) priors: $crate::model::Priors,
            pub(in crate::model) covariance: $crate::model::Covariance,
            pub(in crate::model) shrinkage: $crate::model::Shrinkage,
            /// Whether cross-validation chooses how strongly a singular covariance is mended.
            pub(in crate::model) tuned: bool,
        }

        impl $name {
            pub(in crate::model) fn tuned(&self) -> Self {
                Self { tuned: true, ..self.clone() }
            }

            $crate::base::setters! {
                /// The classes' prior probabilities. The default is their shares of the rows.
                priors: ($crate::model::Priors),
                /// How a covariance is estimated.
                covariance: ($crate::model::Covariance),
                /// A number from 0 to 1, or [`Shrinkage::Auto`](crate::Shrinkage::Auto).
                shrinkage: (impl Into<$crate::model::Shrinkage>),
            }
        }
    };
}
pub(super) use gaussian_settings;
