//! Format version 1, which is released and never changes. It is read by upgrading it to version 2.

use super::shared::{
    Affine, Bayes, Cascade, CascadeParameters, Coding, Expression, Lda, LevelTable, Linear,
    LinearParameters, Logistic, LogisticParameters, Missing, Qda, Summary, Weights,
};
use super::v2;
use serde::Deserialize;

/// Version 1 took whole weights as counts. Its only record of other weights is a note that starts like this.
const NOT_COUNTS_NOTE: &str = "The weights are not counts";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Body {
    recipe: Recipe,
    encoding: Encoding,
    parameters: Parameters,
    summary: Summary,
    frame: String,
    rows: usize,
}

impl Body {
    pub fn upgrade(self) -> v2::Body {
        let notes = &self.summary.notes;
        let has_whole_weights = !notes.iter().any(|note| note.starts_with(NOT_COUNTS_NOTE));
        v2::Body {
            recipe: v2::Recipe {
                method: self.recipe.method.upgrade(),
                handling: self.recipe.handling.upgrade(has_whole_weights),
                threshold: self.recipe.threshold,
                calibrate: false,
            },
            encoding: self.encoding.upgrade(),
            parameters: self.parameters.upgrade(),
            summary: self.summary,
            covariance_root: None,
            frame: self.frame,
            rows: self.rows,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    method: Method,
    handling: Handling,
    threshold: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Method {
    Logistic(Logistic),
    Lda(Lda),
    Qda(Qda),
    Bayes(Bayes),
    Linear(Linear),
    Cascade(Cascade),
}

impl Method {
    fn upgrade(self) -> v2::Method {
        match self {
            Self::Logistic(settings) => v2::Method::Logistic(settings),
            Self::Lda(settings) => v2::Method::Lda(settings),
            Self::Qda(settings) => v2::Method::Qda(settings),
            Self::Bayes(settings) => v2::Method::Bayes(settings),
            Self::Linear(settings) => v2::Method::Linear(settings),
            Self::Cascade(settings) => v2::Method::Cascade(settings),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Handling {
    weights: Option<Weights>,
    missing: Option<Missing>,
    positive: Option<String>,
}

impl Handling {
    fn upgrade(self, has_whole_weights: bool) -> v2::Handling {
        let has_counts = has_whole_weights && matches!(self.weights, Some(Weights::Column(_)));
        v2::Handling {
            weights: self.weights,
            counts: has_counts.then_some(true),
            missing: self.missing,
            positive: self.positive,
            groups: None,
            order: None,
            trials: None,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Encoding {
    formula: Expression,
    target: Expression,
    classes: Vec<String>,
    variables: Vec<Variable>,
    terms: Vec<Vec<Part>>,
}

#[derive(Deserialize)]
struct Variable {
    expression: Expression,
    #[serde(flatten)]
    coding: Coding,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Part {
    variable: usize,
    level: Option<u32>,
}

impl Encoding {
    fn upgrade(self) -> v2::Encoding {
        let variable = |Variable { expression, coding }| v2::Variable {
            expression,
            coding,
            transform: None,
        };
        let part = |Part { variable, level }| v2::Part {
            variable,
            level,
            basis: None,
        };
        let term = |parts: Vec<Part>| parts.into_iter().map(part).collect();
        v2::Encoding {
            formula: self.formula,
            target: self.target,
            classes: self.classes,
            trials: None,
            variables: self.variables.into_iter().map(variable).collect(),
            terms: self.terms.into_iter().map(term).collect(),
            verbatim: Vec::new(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Parameters {
    Logistic(LogisticParameters),
    Lda {
        scores: Affine,
        gaussians: Gaussians,
    },
    Qda(Quadratic),
    Bayes(Quadratic),
    Linear(LinearParameters),
    Cascade(CascadeParameters),
}

impl Parameters {
    fn upgrade(self) -> v2::Parameters {
        match self {
            Self::Logistic(parameters) => v2::Parameters::Logistic(parameters),
            Self::Lda { scores, gaussians } => v2::Parameters::Lda(v2::LdaParameters {
                scores,
                gaussians: gaussians.upgrade(),
            }),
            Self::Qda(parameters) => v2::Parameters::Qda(parameters.upgrade()),
            Self::Bayes(parameters) => v2::Parameters::Bayes(parameters.upgrade()),
            Self::Linear(parameters) => v2::Parameters::Linear(parameters),
            Self::Cascade(parameters) => v2::Parameters::Cascade(parameters),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Quadratic {
    offsets: Affine,
    gaussians: Gaussians,
    #[serde(default)]
    levels: Vec<LevelTable>,
}

impl Quadratic {
    fn upgrade(self) -> v2::Quadratic {
        v2::Quadratic {
            offsets: self.offsets,
            gaussians: self.gaussians.upgrade(),
            levels: self.levels,
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Gaussians {
    priors: Vec<f64>,
    columns: Vec<usize>,
    means: Vec<Vec<f64>>,
    covariances: Vec<Vec<Vec<f64>>>,
}

impl Gaussians {
    fn upgrade(self) -> v2::Gaussians {
        v2::Gaussians {
            priors: self.priors,
            columns: self.columns,
            means: self.means,
            covariances: self.covariances,
            basis: Vec::new(),
        }
    }
}
