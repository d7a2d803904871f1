//! The parts that versions 1 and 2 spell alike. Version 1 is released, so their spelling is fixed: to extend one, give
//! `v2` a type of its own, and convert to it in `v1`.

use super::mirror::{Mirror, mirror_enums, mirror_structs};
use crate::data::{self, encoding};
use crate::model::{self, cascade, glm, linear, quadratic};
use crate::syntax::{Expr, parse_expression};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

// The settings of a fit.

mirror_enums! {
    enum Weights for data::Weights { Column(name: String), Balanced, }
    enum Missing for data::Missing { Drop, Impute, }
    enum Solver for model::Solver { Auto, Newton, Gd, }
    enum Estimation for model::Estimation { Auto, Mle, Firth, }
    enum StandardErrors for model::StandardErrors { Model, Robust, None, }
    enum Criterion for model::Criterion { CrossEntropy, Squared, }
    enum Ridge for model::Ridge { Amount(amount: f64), CrossValidated, }
    enum Covariance for model::Covariance { Mle, Unbiased, Diagonal, }
    enum Shrinkage for model::Shrinkage { Amount(amount: f64), Auto, }
    enum Priors for model::Priors {
        Observed,
        Equal,
        Given(priors: Vec<f64>),
        Counts(counts: Vec<(String, f64)>),
    }
}

mirror_structs! {
    #[serde(default)]
    struct Logistic for model::Logistic {
        solver: Solver,
        estimator: Estimation,
        se: StandardErrors,
        loss: Criterion,
        l2: Ridge,
        l1: Lasso,
        steps: Option<usize>,
        start: Option<Vec<f64>>,
        rate: Option<f64>,
        scale: Option<bool>,
        batch: Option<usize>,
        seed: Option<u64>,
    }

    struct Lda for model::Lda {
        priors: Priors,
        covariance: Covariance,
        shrinkage: Shrinkage,
    } unsaved { tuned }

    struct Qda for model::Qda {
        priors: Priors,
        covariance: Covariance,
        shrinkage: Shrinkage,
    } unsaved { tuned }

    struct Bayes for model::Bayes {
        priors: Priors,
        smoothing: f64,
    }

    struct Linear for model::Linear {}

    struct Cascade for model::Cascade {
        hidden: usize,
        l2: Option<f64>,
        steps: usize,
        seed: u64,
    }
}

/// A number, or null for one that cross-validation chooses.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Lasso(Option<f64>);

impl Mirror for Lasso {
    type Internal = model::Lasso;

    fn save(internal: &model::Lasso) -> Self {
        Self(internal.amount())
    }

    fn load(self) -> model::Lasso {
        self.0
            .map_or(model::Lasso::CrossValidated, model::Lasso::Amount)
    }
}

impl Default for Logistic {
    fn default() -> Self {
        Self::save(&model::Logistic::default())
    }
}

// The encoding of a table's columns as terms.

/// An expression, saved as its source text.
pub(super) struct Expression(Expr);

impl Serialize for Expression {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Expression {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parse_expression(&String::deserialize(deserializer)?)
            .map(Self)
            .map_err(serde::de::Error::custom)
    }
}

impl Mirror for Expression {
    type Internal = Expr;

    fn save(expression: &Expr) -> Self {
        Self(expression.clone())
    }

    fn load(self) -> Expr {
        self.0
    }
}

mirror_enums! {
    #[serde(tag = "type")]
    enum Coding for encoding::Coding {
        Number { fill: Option<f64> },
        Category { levels: Vec<String>, pooled: bool, fill: Option<u32> },
    }
}

// The parameters.

mirror_structs! {
    struct Affine for model::Affine {
        centre: Vec<f64>,
        weights: Vec<Vec<f64>>,
    }

    struct LogisticParameters for glm::LogisticParameters {
        scores: Affine,
    }

    struct LinearParameters for linear::Parameters {
        scores: Affine,
    }

    struct CascadeParameters for cascade::Parameters {
        hidden: Affine,
        output: Vec<Vec<f64>>,
    }

    struct LevelTable for quadratic::LevelTable {
        variable: usize,
        probabilities: Vec<Vec<f64>>,
    }
}

// What is known about the fit.

mirror_enums! {
    enum EstimatorKind for model::EstimatorKind { Mle, Ridge, Lasso, Firth, LeastSquares, Unbiased, Shrunk, }
}

mirror_structs! {
    struct Inference for model::Inference {
        lr_statistic: f64,
        lr_df: usize,
        lr_p: f64,
        aic: f64,
        bic: f64,
    }

    /// Version 2 saves the covariance beside the summary.
    struct Summary for model::Summary {
        estimator: EstimatorKind,
        description: String,
        left_out: Vec<usize>,
        std_err: Option<Vec<Vec<f64>>>,
        log_lik: Option<f64>,
        parameter_count: usize,
        converged: bool,
        iterations: usize,
        separated: Option<bool>,
        inference: Option<Inference>,
        chosen_l2: Option<f64>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        chosen_l1: Option<f64>,
        notes: Vec<String>,
    } unsaved { covariance, fallback, route }
}
