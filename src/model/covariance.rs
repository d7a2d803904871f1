//! The covariance of a linear model's coefficients, which its standard errors, tests and intervals come from.

use super::saved::MAX_SAVED_COVARIANCE;
use super::{EstimatorKind, Model};
use crate::base::{Control, Error, Result, memory};
use crate::numeric::{Matrix, product};

impl Model {
    /// The covariance of the [coefficients](Self::coefficients) in the terms' own units, as R's `vcov` gives it.
    ///
    /// It has a row and a column for each coefficient, class after class. Those that are not estimated, such as a
    /// left-out term's and the reference class's, have zeros. The diagonal holds the squared standard errors.
    ///
    /// ```
    /// use logitlab::prelude::*;
    /// let model = Logistic::default().fit(&load("penguins")?, "sex ~ bill_depth_mm + body_mass_g")?;
    /// assert_eq!(model.covariance()?.shape(), (3, 3));
    /// # Ok::<(), logitlab::Error>(())
    /// ```
    pub fn covariance(&self) -> Result<Matrix> {
        let affine = self.parameters().rule().linear();
        let Some((covariance, affine)) = self.summary().covariance.as_ref().zip(affine) else {
            return Err(self.lacks_covariance());
        };
        let reference_rows = if self.has_reference_class(affine) {
            affine.centre.len()
        } else {
            0
        };
        let size = reference_rows + covariance.root.nrows();
        memory::claim(
            (size * (size + 2 * covariance.root.ncols()) * size_of::<f64>()) as f64,
            "this covariance",
            "fit fewer terms",
        )?;
        let root = covariance
            .raw_root(affine)
            .insert_rows(0, reference_rows, 0.0);
        product(&root, &root.transpose(), &Control::default())
    }

    /// Says why there is no covariance, and how to get one.
    pub(crate) fn lacks_covariance(&self) -> Error {
        let summary = self.summary();
        let weights = summary.std_err.iter().flatten().flatten().count();
        let reason = if let Some(reason) = self.why_calibration_prevents() {
            reason.to_owned()
        } else if weights > MAX_SAVED_COVARIANCE {
            format!(
                "it was loaded from a file, which holds one for at most {MAX_SAVED_COVARIANCE} coefficients; fit it again"
            )
        } else if weights > 0 {
            "it was loaded from a file that was saved without one; fit it again".to_owned()
        } else if !["logistic", "probit"].contains(&self.kind()) {
            format!(
                "{} gives no standard errors; fit a logistic model",
                self.kind()
            )
        } else if summary.estimator == EstimatorKind::Lasso {
            "a lasso fit has no standard errors; fit it again without `l1=`".to_owned()
        } else if self.has_squared_loss() {
            "a fit by squared error has no standard errors; fit it again without `loss=`".to_owned()
        } else if !summary.converged {
            "its fit stopped short of the optimum; fit it again with the default solver and steps"
                .to_owned()
        } else {
            "it was fitted without standard errors; fit it again without `se=none`, or with fewer terms"
                .to_owned()
        };
        Error::new(format!(
            "`{}` has no covariance of its coefficients, because {reason}",
            self.name()
        ))
    }
}
