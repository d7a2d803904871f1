//! How a model's weights and held-out loss change as its penalty falls.

use super::fitted::Model;
use super::glm::path::Path;
use super::glm::{Probit, Ridge};
use super::method::Method;
use super::task::{Origin, Purpose};
use crate::base::{Control, DEFAULT_SEED, Result, bail};

/// A model fitted again at many strengths of its penalty.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PenaltyPath {
    /// The penalty that varies: `l1` if the model has one, and otherwise `l2`.
    pub option: &'static str,
    /// Its strengths, the strongest first.
    pub strengths: Vec<f64>,
    /// The terms but for the intercept. With more than two classes, each is `class: term`.
    pub terms: Vec<String>,
    /// At each strength, each term's weight for one standard deviation of it.
    pub weights: Vec<Vec<f64>>,
    /// The cross-validated log loss at each strength.
    pub held_out: Vec<f64>,
    /// The model's own strength, if it asked for a penalty.
    pub chosen: Option<f64>,
}

impl Model {
    /// The penalty that `l1=cv` chose.
    pub fn chosen_l1(&self) -> Option<f64> {
        self.summary().chosen_l1
    }

    /// Fits a logistic or probit model again at each strength that `l1=cv` or `l2=cv` tries.
    pub fn penalty_path(&self, control: &Control) -> Result<PenaltyPath> {
        let recipe = self.recipe();
        let (Method::Logistic(settings) | Method::Probit(Probit(settings)), Some(link)) =
            (&recipe.method, self.parameters().uncalibrated().link())
        else {
            bail!(
                "`{}` has no penalty to vary; fit `logistic` with `l1=cv` or `l2=cv`",
                self.name()
            );
        };
        let own = |setting: Ridge, chosen: Option<f64>| {
            chosen
                .or(setting.amount())
                .filter(|&strength| strength > 0.0)
        };
        let l1 = own(settings.l1, self.chosen_l1());
        let l2 = own(settings.l2, self.chosen_l2());
        let names = self.terms();
        let terms = match self.classes() {
            [_, _] => names[1..].to_vec(),
            classes => classes
                .iter()
                .flat_map(|class| {
                    names[1..]
                        .iter()
                        .map(move |term| format!("{class}: {term}"))
                })
                .collect(),
        };
        let problem = &self.training()?.problem;
        let origin = Origin {
            problem,
            handling: &recipe.handling,
            rows: &problem.rows,
        };
        let trained = origin.train(Purpose::Trial, control, |task, _| {
            let path = match l1 {
                Some(_) => Path::lasso(task, link.loss(), l2.unwrap_or(0.0))?,
                None => Path::ridge(task, link.loss()),
            };
            Ok(PenaltyPath {
                option: path.option(),
                terms,
                weights: path.weights(task)?,
                held_out: path.held_out_losses(task, settings.seed.unwrap_or(DEFAULT_SEED))?,
                chosen: l1.or(l2),
                strengths: path.strengths,
            })
        })?;
        Ok(trained.estimate)
    }
}
