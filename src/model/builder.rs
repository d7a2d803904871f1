//! Builds a [`Recipe`] from settings that are given in any order, and fits it.
//!
//! A setter of [`Fit`] turns a kind's settings into a recipe, whose type no longer says the kind. A recipe therefore
//! has the setters of every kind, and one that its own kind lacks is reported when it is fitted.

use super::{
    Covariance, Criterion, Estimation, Method, Model, Priors, Recipe, Ridge, Shrinkage, Solver,
    StandardErrors,
};
use crate::base::words::alternatives;
use crate::base::{Control, Result};
use crate::data::problem::Problem;
use crate::data::{Frame, Missing, Weights};
use crate::syntax::parse_expression;

/// Fits a model, with the settings that all models share.
///
/// ```
/// use logitlab::prelude::*;
/// let penguins = load("penguins")?;
/// let model = Logistic::default().positive("female").l2(1.0).fit(&penguins, "sex ~ bill_depth_mm + body_mass_g")?;
/// assert_eq!(model.classes(), ["male", "female"]);
/// # Ok::<(), logitlab::Error>(())
/// ```
pub trait Fit: Into<Recipe> {
    /// Weighs the rows by a column, or [`Weights::Balanced`].
    fn weights(self, weights: impl Into<Weights>) -> Recipe {
        let mut recipe = self.into();
        recipe.handling.weights = Some(weights.into());
        recipe
    }

    /// Says whether the weights are numbers of repeats. Whole weights above 1 need it, as survey weights are often whole.
    fn counts(self, counts: bool) -> Recipe {
        let mut recipe = self.into();
        recipe.handling.counts = Some(counts);
        recipe
    }

    /// Takes the target as the number of successes among as many trials as this column has.
    fn trials(self, column: &str) -> Recipe {
        let mut recipe = self.into();
        recipe.handling.trials = Some(column.to_owned());
        recipe
    }

    /// Says what to do with missing inputs.
    fn missing(self, missing: Missing) -> Recipe {
        let mut recipe = self.into();
        recipe.handling.missing = Some(missing);
        recipe
    }

    /// Makes this class the positive one.
    fn positive(self, class: &str) -> Recipe {
        let mut recipe = self.into();
        recipe.handling.positive = Some(class.to_owned());
        recipe
    }

    /// Keeps the rows that share a value of this column together, wherever rows are held out.
    fn groups(self, column: &str) -> Recipe {
        let mut recipe = self.into();
        recipe.handling.groups = Some(column.to_owned());
        recipe
    }

    /// Tests on rows that come later in this column than the training rows, wherever rows are held out.
    fn order(self, column: &str) -> Recipe {
        let mut recipe = self.into();
        recipe.handling.order = Some(column.to_owned());
        recipe
    }

    /// Predicts the positive class from this probability on.
    fn threshold(self, threshold: f64) -> Recipe {
        Recipe {
            threshold,
            ..self.into()
        }
    }

    /// Fits the slope and the intercepts of the model's scores again, on rows that were held out of
    /// the fit, so that it is as sure as it should be.
    fn calibrate(self, calibrate: bool) -> Recipe {
        Recipe {
            calibrate,
            ..self.into()
        }
    }

    /// Fits a formula such as `y ~ a + b` to a frame.
    fn fit(self, frame: &Frame, formula: &str) -> Result<Model> {
        self.fit_with(frame, formula, &Control::default())
    }

    /// As [`Self::fit`], under a control that can watch and stop it.
    fn fit_with(self, frame: &Frame, formula: &str, control: &Control) -> Result<Model> {
        let recipe = self.into();
        let problem = Problem::new(frame, &parse_expression(formula)?, &recipe.handling, &[])?;
        Model::fit(recipe, problem.into(), control)
    }
}

impl<T: Into<Recipe>> Fit for T {}

/// Declares each `setter(Type) for Kind, …;` as a method that passes its value on to the settings of those kinds.
macro_rules! forward_setters {
    ($($setter:ident($value:ty) for $($kind:ident),+;)*) => {$(
        #[doc = concat!("Sets `", stringify!($setter), "`, as these do:")]
        $(#[doc = concat!("- [`", stringify!($kind), "::", stringify!($setter), "`](super::", stringify!($kind), "::", stringify!($setter), ")")])+
        #[must_use]
        pub fn $setter(mut self, $setter: $value) -> Self {
            self.method = match self.method {
                $(Method::$kind(settings) => Method::$kind(settings.$setter($setter)),)+
                _ => return self.lacks(stringify!($setter), &[$(stringify!($kind)),+]),
            };
            self
        }
    )*};
}

impl Recipe {
    forward_setters! {
        solver(Solver) for Logistic, Probit;
        estimator(Estimation) for Logistic, Probit;
        se(StandardErrors) for Logistic, Probit;
        loss(Criterion) for Logistic;
        l1(impl Into<super::Lasso>) for Logistic, Probit;
        steps(usize) for Logistic, Probit, Cascade;
        start(&[f64]) for Logistic, Probit;
        rate(f64) for Logistic, Probit;
        scale(bool) for Logistic, Probit;
        batch(usize) for Logistic, Probit;
        seed(u64) for Logistic, Probit, Cascade;
        priors(Priors) for Lda, Qda, Bayes;
        covariance(Covariance) for Lda, Qda;
        shrinkage(impl Into<Shrinkage>) for Lda, Qda;
        smoothing(f64) for Bayes;
        hidden(usize) for Cascade;
    }

    /// Sets `l2`, as [`Logistic::l2`](super::Logistic::l2) and [`Cascade::l2`](super::Cascade::l2) do.
    #[must_use]
    pub fn l2(mut self, l2: impl Into<Ridge>) -> Self {
        self.method = match (self.method.clone(), l2.into()) {
            (Method::Logistic(settings), l2) => Method::Logistic(settings.l2(l2)),
            (Method::Probit(settings), l2) => Method::Probit(settings.l2(l2)),
            (Method::Cascade(settings), Ridge::Amount(l2)) => Method::Cascade(settings.l2(l2)),
            (_, Ridge::Amount(_)) => return self.lacks("l2", &["Logistic", "Probit", "Cascade"]),
            (_, Ridge::CrossValidated) => {
                return self.lacks("l2(Ridge::CrossValidated)", &["Logistic", "Probit"]);
            }
        };
        self
    }

    /// Records that this kind has no such `setting`, which the `owners` have. Only the first mistake is kept.
    fn lacks(mut self, setting: &str, owners: &[&str]) -> Self {
        self.mistake.get_or_insert_with(|| {
            format!(
                "the {} model has no setting `{setting}`; leave it out, or fit {}",
                self.method.kind(),
                alternatives(owners.iter().map(|owner| format!("`{owner}`")))
            )
        });
        self
    }
}
