//! The setters of every kind of model, repeated on [`Recipe`] so that settings can be given in any order.
//!
//! A setter of [`Fit`](super::Fit) turns a kind's settings into a recipe, whose type no longer says the kind. A setter
//! that the kind lacks therefore compiles, and is reported when the recipe is fitted.

use super::{
    Covariance, Criterion, Estimation, Method, Priors, Recipe, Ridge, Shrinkage, Solver,
    StandardErrors,
};
use crate::base::words::alternatives;
use crate::base::{Result, bail};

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
        solver(Solver) for Logistic;
        estimator(Estimation) for Logistic;
        se(StandardErrors) for Logistic;
        loss(Criterion) for Logistic;
        l1(f64) for Logistic;
        steps(usize) for Logistic, Cascade;
        start(&[f64]) for Logistic;
        rate(f64) for Logistic;
        scale(bool) for Logistic;
        batch(usize) for Logistic;
        seed(u64) for Logistic, Cascade;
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
            (Method::Cascade(settings), Ridge::Amount(l2)) => Method::Cascade(settings.l2(l2)),
            (_, Ridge::Amount(_)) => return self.lacks("l2", &["Logistic", "Cascade"]),
            (_, Ridge::CrossValidated) => {
                return self.lacks("l2(Ridge::CrossValidated)", &["Logistic"]);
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

    /// Fails if a setter was called that this kind lacks.
    pub(super) fn check_setters(&self) -> Result<()> {
        if let Some(mistake) = &self.mistake {
            bail!("{mistake}");
        }
        Ok(())
    }
}
