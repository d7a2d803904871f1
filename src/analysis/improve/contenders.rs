//! The models that `improve` chooses among, and how each is learnt from some rows.

use super::search::{Found, search};
use crate::base::{Control, Result};
use crate::data::problem::Problem;
use crate::model::{Bayes, Lda, Model, Purpose, Qda, Recipe, Shrinkage};
use crate::numeric::{Data, Rows};
use std::sync::Arc;

/// The search reads about this many rows at most. A change that so many cannot show gains little.
const SEARCHED_ROWS: f64 = 50_000.0;
/// The sample grows until it holds this many rows of the rarest class,
const RAREST_CLASS_ROWS: f64 = 1000.0;
/// or this many in all.
const MAX_SEARCHED_ROWS: f64 = 200_000.0;
/// Past this many terms, a covariance for each class is slow to fit and seldom pays.
const MAX_QUADRATIC_TERMS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Contender {
    /// Logistic regression on the formula as it was given.
    Plain,
    /// Logistic regression with the changes that the search keeps.
    Searched,
    Lda,
    Qda,
    Bayes,
}

/// The search on these rows, or on a sample if they are many.
pub(super) fn searched(problem: &Problem, rows: &Rows, control: &Control) -> Result<Found> {
    let rarest = rows.class_rows().into_iter().fold(f64::INFINITY, f64::min);
    let wanted = RAREST_CLASS_ROWS * rows.len() as f64 / rarest;
    let size = wanted.clamp(SEARCHED_ROWS, MAX_SEARCHED_ROWS) as usize;
    if rows.len() <= size {
        return search(problem, &problem.handling, rows, control);
    }
    // A class that is rarer still must not drop out of the sample.
    let sample = rows.spread_sample(size, RAREST_CLASS_ROWS as usize / 10, 1);
    search(problem, &problem.handling, &sample, control)
}

/// A penalty to three digits, which is as well as it is known and short enough to type.
pub(super) fn rounded_penalty(l2: f64) -> f64 {
    format!("{l2:.2e}").parse().unwrap_or(l2)
}

impl Contender {
    /// The other kinds of model that are worth trying on the plain model's terms.
    pub fn other_kinds(plain: &Model) -> Vec<Self> {
        let mut kinds = vec![Self::Lda, Self::Bayes];
        if plain.encoding().terms.len() <= MAX_QUADRATIC_TERMS {
            kinds.push(Self::Qda);
        }
        kinds
    }

    /// Its settings, before any search.
    pub fn recipe(self, plain: &Recipe) -> Recipe {
        let mut recipe = plain.clone();
        recipe.method = match self {
            Self::Plain | Self::Searched => return recipe,
            Self::Lda => Lda::default().shrinkage(Shrinkage::Auto).into(),
            Self::Qda => Qda::default().shrinkage(Shrinkage::Auto).into(),
            Self::Bayes => Bayes::default().into(),
        };
        recipe
    }

    /// The settings and the terms that a search found.
    pub fn of_found(
        found: &Found,
        plain: &Recipe,
        problem: &Arc<Problem>,
    ) -> Result<(Recipe, Arc<Problem>)> {
        let recipe = match found.l2 {
            Some(l2) => plain.clone().l2(rounded_penalty(l2)),
            None => plain.clone(),
        };
        if found.formula.to_string() == problem.formula.source.to_string() {
            return Ok((recipe, problem.clone()));
        }
        let changed = Problem::new(&problem.frame, &found.formula, &plain.handling, &[])?;
        Ok((recipe, Arc::new(changed)))
    }

    /// Learns from `train` alone, searching afresh, and gives the log loss of each row of `test`.
    pub fn losses(
        self,
        plain: &Model,
        train: &Rows,
        test: &Rows,
        control: &Control,
    ) -> Result<Vec<f64>> {
        let problem = &plain.training()?.problem;
        let (recipe, problem) = if self == Self::Searched {
            let found = searched(problem, train, control)?;
            Self::of_found(&found, &plain.recipe(), problem)?
        } else {
            (self.recipe(&plain.recipe()), problem.clone())
        };
        let trained = recipe.train(&problem, train, Purpose::Trial, control)?;
        let scores = trained.estimate.parameters.scores(Data {
            design: &trained.design,
            rows: test,
            control,
        })?;
        let rows = scores.rows().zip(test.labels());
        Ok(rows.map(|(row, &label)| -row[label as usize]).collect())
    }
}
