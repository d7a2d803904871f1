//! What a model must do (`Estimator`, `Rule`), what it is given (`Task`) and what it gives back (`Estimate`).

use super::recipe::Origin;
use super::{Affine, CoefficientCovariance, Gaussians, Kinship, Model, Parameters, Section};
use crate::base::{Control, Result};
use crate::data::encoding::Encoding;
use crate::data::folds::Partition;
use crate::numeric::{Block, Data, Design, Tile};
use crate::solver::{Step, Trace};

/// The training rows of one fit.
#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    /// The terms in their own units. Every class has a row.
    pub data: Data<'a>,
    pub encoding: &'a Encoding,

    /// Whether anyone will read the fit. A fold needs no standard errors, history or notes.
    pub reported: bool,
    pub kinship: Kinship<'a>,
    pub origin: Origin<'a>,
}

impl Task<'_> {
    /// Folds of this task's rows in which to choose a setting. They keep to the groups or the order of the rows.
    pub fn inner_partition(&self, seed: u64) -> Result<Partition> {
        Partition::inner(self.origin.rows, &self.origin.dependence()?, seed)
    }

    /// The number of observations.
    pub fn size(&self) -> f64 {
        self.data.rows.observations()
    }

    /// The number of observations in a class.
    pub fn class_size(&self, class: usize) -> f64 {
        self.data.rows.weighted_class_size(class)
    }

    /// Notes that name the columns missing from `varying`, and those of it missing from `kept`. All are ascending.
    pub fn left_out(&self, varying: &[usize], kept: &[usize]) -> Summary {
        let lacks = |columns: &[usize], column: &usize| columns.binary_search(column).is_err();
        let left_out: Vec<usize> = (1..self.data.design.width())
            .filter(|column| lacks(kept, column))
            .collect();
        let (constant, aliased): (Vec<usize>, Vec<usize>) =
            left_out.iter().partition(|column| lacks(varying, column));
        let causes = [
            (constant, "constant"),
            (aliased, "determined by earlier terms"),
        ];
        let told = causes
            .into_iter()
            .filter(|(columns, _)| self.reported && !columns.is_empty());
        let notes = told
            .map(|(columns, cause)| {
                format!("Left out as {cause}: {}.", self.encoding.names(columns))
            })
            .collect();
        Summary {
            left_out,
            notes,
            converged: true,
            ..Summary::default()
        }
    }
}

/// A model's settings.
pub(crate) trait Estimator {
    fn estimate(&self, task: Task) -> Result<Estimate>;
}

/// Writes a tile's scores, a column for each class, into the first block. The second is scratch space.
pub(crate) type Scorer<'a> = Box<dyn Fn(&Tile, &mut Block, &mut Block) + Sync + 'a>;

/// A model's parameters: a rule that scores the classes of any row.
pub(crate) trait Rule {
    /// The point about which the terms are best read.
    fn centre(&self) -> &[f64] {
        &self
            .linear()
            .expect("a rule that is not linear has its own centre")
            .centre
    }

    /// A scorer for the tiles of `design`, and its multiply-adds for each number read.
    fn scorer(&self, design: &Design, classes: usize, _: &Control) -> Result<(Scorer<'_>, usize)> {
        Ok(self
            .linear()
            .expect("a rule that is not linear has its own scorer")
            .scorer(design, classes))
    }

    /// Whether the parameters have the shapes for a design of this width, as a loaded file's might not.
    fn is_sound(&self, width: usize, classes: usize) -> bool {
        self.linear().is_some_and(|affine| {
            affine.is_sound(width, classes - 1) || affine.is_sound(width, classes)
        })
    }

    /// Whether the softmax of the scores is a probability.
    fn is_probabilistic(&self) -> bool {
        true
    }

    /// The w and b, if the scores are linear in the terms.
    fn linear(&self) -> Option<&Affine> {
        None
    }

    /// The class distributions, if the model is generative.
    fn gaussians(&self) -> Option<&Gaussians> {
        None
    }

    /// The working behind the parameters.
    fn explain(&self, model: &Model) -> Result<Vec<Section>>;
}

/// The principle by which a model's parameters were chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EstimatorKind {
    /// Maximum likelihood.
    #[default]
    Mle,
    /// Maximum likelihood with an l2 penalty.
    Ridge,
    /// Maximum likelihood with an l1 penalty, and perhaps an l2 one too.
    Lasso,
    /// Maximum likelihood with Jeffreys' prior as a penalty.
    Firth,
    /// The least squared error.
    LeastSquares,
    /// Class moments, with the covariance divided by its degrees of freedom.
    Unbiased,
    /// Class moments, with the covariance shrunk towards its diagonal or towards the shared one.
    Shrunk,
}

/// What is known about a fit beyond its parameters.
#[derive(Clone, Default)]
pub(crate) struct Summary {
    pub estimator: EstimatorKind,
    /// How it was fitted, as the heading says it.
    pub description: String,
    /// The columns that have no coefficient.
    pub left_out: Vec<usize>,
    /// For each output of the linear rule, each column's standard error.
    pub std_err: Option<Vec<Vec<f64>>>,
    /// The covariance behind those standard errors. A loaded model may have them without it.
    pub covariance: Option<CoefficientCovariance>,
    pub log_lik: Option<f64>,
    /// How many numbers were estimated.
    pub parameter_count: usize,
    pub converged: bool,
    pub iterations: usize,
    /// Unknown unless the fit had to find out.
    pub separated: Option<bool>,
    pub inference: Option<Inference>,
    /// The ridge penalty, if cross-validation chose it.
    pub chosen_l2: Option<f64>,
    /// Whether a penalty or shrinkage that nobody asked for was used, because the textbook fit does not exist.
    pub fallback: bool,
    pub notes: Vec<String>,
}

/// A maximum-likelihood logistic fit as a whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Inference {
    /// Twice the log-likelihood gained over the intercepts alone.
    pub lr_statistic: f64,
    /// Its degrees of freedom.
    pub lr_df: usize,
    /// Its p-value, from χ².
    pub lr_p: f64,
    /// −2 ln L + 2k.
    pub aic: f64,
    /// −2 ln L + k ln n.
    pub bic: f64,
}

/// A solver's way to its answer.
#[derive(Clone)]
pub(crate) struct History {
    pub steps: Vec<Step>,
    /// The parameters at some of the steps, the first and the last among them.
    pub path: Vec<(usize, Parameters)>,
}

impl History {
    pub fn of(trace: Trace, parameters: impl Fn(&[f64]) -> Parameters) -> Self {
        Self {
            path: trace
                .path
                .iter()
                .map(|(step, theta)| (*step, parameters(theta.as_slice())))
                .collect(),
            steps: trace.steps,
        }
    }
}

pub(crate) struct Estimate {
    pub parameters: Parameters,
    pub summary: Summary,
    pub history: Option<History>,
}
