//! The models that `improve` chooses among, and how each is learnt from some rows.

use super::search::{Found, search};
use crate::base::{Control, Result};
use crate::data::problem::Problem;
use crate::model::{Bayes, Lda, Model, Purpose, Qda, Recipe, Shrinkage};
use crate::numeric::{Data, Rows};
use std::sync::Arc;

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
        // These two are often right about the order of the rows, but far too sure of it.
        recipe.calibrate |= matches!(self, Self::Qda | Self::Bayes);
        recipe
    }

    /// The settings and the terms that a search found.
    pub fn of_found(
        found: &Found,
        plain: &Recipe,
        problem: &Arc<Problem>,
    ) -> Result<(Recipe, Arc<Problem>)> {
        let recipe = match found.l2 {
            Some(l2) => plain.clone().l2(l2),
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
            let found = search(problem, &problem.handling, train, control)?;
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
