//! The covariance of a linear model's weights, as a fit keeps it.

use super::affine::Affine;
use crate::numeric::Matrix;

/// The covariance Σ of an [`Affine`]'s weights, about its centre.
///
/// It is kept as a square root R, with Σ = R·Rᵀ. The variance of a combination aᵀw is then the sum of squares ‖Rᵀa‖²,
/// which stays accurate where nearly dependent terms make aᵀΣa cancel.
#[derive(Clone)]
pub(crate) struct CoefficientCovariance {
    /// A row for each weight, output after output.
    pub root: Matrix,
}

impl CoefficientCovariance {
    /// The root for the weights in the terms' own units. Only the intercepts differ: b = w₀ − Σⱼ wⱼ·centreⱼ.
    pub fn raw_root(&self, affine: &Affine) -> Matrix {
        let mut root = self.root.clone();
        for weights in root.as_mut_slice().chunks_exact_mut(affine.centre.len()) {
            let slopes = weights.iter().zip(&affine.centre).skip(1);
            weights[0] -= slopes.map(|(slope, centre)| slope * centre).sum::<f64>();
        }
        root
    }
}
