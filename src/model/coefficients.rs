//! The coefficients of a linear model, with their names, standard errors and tests.

use super::{Affine, EstimatorKind, Model};
use crate::base::words::suggestion;
use crate::base::{Error, Result, bail, ensure};
use crate::numeric::special::{Z_95, normal_cdf};

/// One weight of a linear model, in its term's own units.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Coefficient {
    /// Its term, as [`Model::terms`] names it.
    pub term: String,
    /// The class whose score it adds to. With two classes, that is the positive one.
    pub class: String,
    /// Nothing if the term was left out.
    pub estimate: Option<f64>,
    /// Its standard error, if the fit has them.
    pub std_err: Option<f64>,
    /// Wald's two-sided p-value. A penalised fit has none.
    pub p_value: Option<f64>,
}

impl Coefficient {
    /// Wald's 95% interval. In a logistic model, its exponential is the interval of the odds ratio.
    pub fn interval(&self) -> Option<(f64, f64)> {
        let (estimate, std_err) = self.estimate.zip(self.std_err)?;
        Some((estimate - Z_95 * std_err, estimate + Z_95 * std_err))
    }
}

impl Model {
    /// b and w in the order of [`Self::terms`], if the model is linear. Two classes give one row, the score of
    /// the positive class. More give a row for each: the first is zero, or under a penalty the rows sum to zero.
    pub fn coefficients(&self) -> Option<Vec<Vec<Coefficient>>> {
        let affine = self.parameters().rule().linear()?;
        let raw = affine.raw();
        let summary = self.summary();
        let terms = self.terms();
        let classes = self.classes();
        // The outputs belong to the last classes. A class before them scores zero.
        let first_scored = classes.len() - raw.ncols();

        let coefficient = |class: usize, column: usize| {
            let mut coefficient = Coefficient {
                term: terms[column].clone(),
                class: classes[class].clone(),
                ..Coefficient::default()
            };
            if summary.left_out.binary_search(&column).is_ok() {
                return coefficient;
            }
            let Some(output) = class.checked_sub(first_scored) else {
                coefficient.estimate = Some(0.0);
                return coefficient;
            };
            let estimate = raw[(column, output)];
            let std_err = summary.std_err.as_ref().map(|all| all[output][column]);
            // An offset's weight is given, not estimated.
            let std_err = std_err.filter(|&std_err| std_err != 0.0);
            coefficient.estimate = Some(estimate);
            coefficient.std_err = std_err;
            if summary.estimator != EstimatorKind::Ridge {
                coefficient.p_value =
                    std_err.map(|std_err| 2.0 * normal_cdf(-(estimate / std_err).abs()));
            }
            coefficient
        };
        let row = |class| {
            (0..terms.len())
                .map(|column| coefficient(class, column))
                .collect()
        };
        let first_shown = first_scored - usize::from(self.has_reference_class(affine));
        Some((first_shown..classes.len()).map(row).collect())
    }

    /// The coefficient of a term, such as `age` or `sex[male]`, in a linear model of two classes.
    ///
    /// ```
    /// use logitlab::prelude::*;
    /// let model = Logistic::default().fit(&load("penguins")?, "sex ~ bill_depth_mm + body_mass_g")?;
    /// let depth = model.coefficient("bill_depth_mm")?;
    /// assert!(depth.class == "male" && depth.estimate > Some(0.0));
    /// # Ok::<(), logitlab::Error>(())
    /// ```
    pub fn coefficient(&self, term: &str) -> Result<Coefficient> {
        let coefficient = self.coefficient_for(term, &self.classes()[1])?;
        ensure!(
            self.classes().len() == 2,
            "`{}` has a coefficient of `{term}` for each class; name one, as in `coefficient_for({term:?}, {:?})`",
            self.name(),
            coefficient.class
        );
        Ok(coefficient)
    }

    /// The coefficient of a term in the score of a class.
    pub fn coefficient_for(&self, term: &str, class: &str) -> Result<Coefficient> {
        let name = self.name();
        let Some(rows) = self.coefficients() else {
            bail!(
                "`{name}` is not linear, so it has no coefficients; `explain` shows its parameters"
            );
        };
        let Some(row) = rows.iter().find(|row| row[0].class == class) else {
            let classes = rows.iter().map(|row| row[0].class.as_str());
            bail!(
                "`{name}` has no coefficients for the class \"{class}\"; {}",
                suggestion(class, classes)
            );
        };
        let found = row.iter().find(|coefficient| coefficient.term == term);
        found.cloned().ok_or_else(|| {
            let terms = row.iter().map(|coefficient| coefficient.term.as_str());
            Error::new(format!(
                "`{name}` has no term `{term}`; {}",
                suggestion(term, terms)
            ))
        })
    }

    /// Whether the coefficients start with a row of zeros, for a class that the others are measured against.
    pub(super) fn has_reference_class(&self, affine: &Affine) -> bool {
        let classes = self.classes().len();
        classes > 2 && affine.weights.len() < classes
    }
}
