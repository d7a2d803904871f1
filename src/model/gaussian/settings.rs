//! The settings that the Gaussian models share.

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
pub(in crate::model) use gaussian_settings;
