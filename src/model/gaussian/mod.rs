//! What the Gaussian models share: their settings, priors, class moments, shrinkage, pooling and the fitted distributions.

mod covariance;
mod distributions;
mod moments;
mod pooling;
mod priors;
mod settings;
mod shrinkage;
mod strength;

pub use covariance::Covariance;
pub(crate) use distributions::Gaussians;
pub(super) use moments::Moments;
pub use priors::Priors;
pub(super) use settings::gaussian_settings;
pub use shrinkage::Shrinkage;
pub(super) use strength::fit_with_fallback;
