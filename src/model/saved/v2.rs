//! Format version 2, which is the one that is written.
//!
//! To add an optional field, add it to its type here with `#[serde(default, skip_serializing_if = …)]`, so that the
//! files without it still load. The compiler then asks `v1` for the value that an older model has.

use super::mirror::{Mirror, mirror_enums, mirror_structs};
use super::shared::{
    Affine, Bayes, Cascade, CascadeParameters, Coding, Expression, Lda, LevelTable, Linear,
    LinearParameters, Logistic, LogisticParameters, Missing, Qda, Summary, Weights,
};
use crate::data::{self, encoding};
use crate::model::fitted::Fitted;
use crate::model::{self, CoefficientCovariance, Model, calibrated, calibration, lda, quadratic};
use crate::numeric::Matrix;
use serde::{Deserialize, Serialize};

/// The covariance grows with the square of the parameters, and with this many it takes about 8 MB of the file.
pub(in crate::model) const MAX_SAVED_COVARIANCE: usize = 500;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Body {
    pub recipe: Recipe,
    pub encoding: Encoding,
    pub parameters: Parameters,
    pub summary: Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub covariance_root: Option<MatrixRows>,
    pub frame: String,
    pub rows: usize,
}

impl Body {
    pub fn of(model: &Model) -> Self {
        let covariance = model.summary().covariance.as_ref();
        Self {
            recipe: Mirror::save(&model.recipe()),
            encoding: Mirror::save(model.encoding()),
            parameters: Mirror::save(model.parameters()),
            summary: Mirror::save(model.summary()),
            covariance_root: covariance
                .filter(|covariance| covariance.root.nrows() <= MAX_SAVED_COVARIANCE)
                .map(|covariance| MatrixRows(covariance.root.clone())),
            frame: model.frame_name().to_owned(),
            rows: model.rows(),
        }
    }

    /// The model that the file describes. Its shapes are yet to be checked.
    pub fn into_fitted(self) -> Fitted {
        let mut summary = self.summary.load();
        summary.covariance = self
            .covariance_root
            .map(|MatrixRows(root)| CoefficientCovariance { root });
        Fitted {
            recipe: self.recipe.load(),
            encoding: self.encoding.load(),
            parameters: self.parameters.load(),
            summary,
            frame_name: self.frame,
            rows: self.rows,
            training: None,
        }
    }
}

mirror_enums! {
    enum Method for model::Method {
        Logistic(settings: Logistic),
        Probit(settings: Probit),
        Lda(settings: Lda),
        Qda(settings: Qda),
        Bayes(settings: Bayes),
        Linear(settings: Linear),
        Cascade(settings: Cascade),
    }

    enum Transform for encoding::Transform {
        Scale { mean: f64, sd: f64 },
        Spline { knots: Vec<f64> },
        Cut { breaks: Vec<f64> },
    }

    enum Parameters for model::Parameters {
        Logistic(parameters: LogisticParameters),
        Probit(parameters: ProbitParameters),
        Lda(parameters: LdaParameters),
        Qda(parameters: Quadratic),
        Bayes(parameters: Quadratic),
        Linear(parameters: LinearParameters),
        Cascade(parameters: CascadeParameters),
        Calibrated(parameters: Calibrated),
    }
}

/// It has the settings of a logistic model.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Probit(Logistic);

impl Mirror for Probit {
    type Internal = model::Probit;

    fn save(internal: &model::Probit) -> Self {
        Self(Logistic::save(&internal.0))
    }

    fn load(self) -> model::Probit {
        self.0.load().into()
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Calibrated {
    base: Box<Parameters>,
    calibration: Calibration,
}

impl Mirror for Calibrated {
    type Internal = Box<calibrated::Calibrated<model::Parameters>>;

    fn save(internal: &Self::Internal) -> Self {
        Self {
            base: Box::new(Mirror::save(&internal.base)),
            calibration: Mirror::save(&internal.calibration),
        }
    }

    fn load(self) -> Self::Internal {
        Box::new(calibrated::Calibrated::new(
            self.base.load(),
            self.calibration.load(),
        ))
    }
}

mirror_structs! {
    struct Calibration for calibration::Calibration {
        slope: f64,
        intercepts: Vec<f64>,
        reach: f64,
    }

    struct ProbitParameters for model::glm::ProbitParameters {
        scores: Affine,
    }

    struct Recipe for model::Recipe {
        method: Method,
        handling: Handling,
        threshold: f64,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        calibrate: bool,
    } unsaved { mistake }

    struct Handling for data::Handling {
        weights: Option<Weights>,
        #[serde(skip_serializing_if = "Option::is_none")]
        counts: Option<bool>,
        missing: Option<Missing>,
        positive: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        groups: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        order: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        trials: Option<String>,
    }

    struct Encoding for encoding::Encoding {
        formula: Expression,
        target: Expression,
        #[serde(skip_serializing_if = "Option::is_none")]
        trials: Option<String>,
        classes: Vec<String>,
        variables: Vec<Variable>,
        terms: Vec<Vec<Part>>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        verbatim: Vec<String>,
    } unsaved { lump_minimums }

    struct Part for encoding::Part {
        variable: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        level: Option<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        basis: Option<u32>,
    }

    struct LdaParameters for lda::Parameters {
        scores: Affine,
        gaussians: Gaussians,
    }

    struct Quadratic for quadratic::Quadratic {
        offsets: Affine,
        gaussians: Gaussians,
        levels: Vec<LevelTable>,
    }

    struct Gaussians for model::Gaussians {
        priors: Vec<f64>,
        columns: Vec<usize>,
        means: Vec<Vec<f64>>,
        covariances: Vec<Vec<Vec<f64>>>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        basis: Vec<(usize, Vec<f64>)>,
    }
}

/// It is declared by hand because serde cannot both flatten a field and refuse unknown ones. [`Coding`] refuses them.
#[derive(Serialize, Deserialize)]
pub(super) struct Variable {
    pub expression: Expression,
    #[serde(flatten)]
    pub coding: Coding,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transform: Option<Transform>,
}

impl Mirror for Variable {
    type Internal = encoding::Variable;

    fn save(variable: &encoding::Variable) -> Self {
        Self {
            expression: Mirror::save(&variable.expression),
            coding: Mirror::save(&variable.coding),
            transform: Mirror::save(&variable.transform),
        }
    }

    fn load(self) -> encoding::Variable {
        encoding::Variable {
            expression: self.expression.load(),
            coding: self.coding.load(),
            transform: self.transform.load(),
        }
    }
}

/// A matrix, saved as a list of its rows.
#[derive(Clone, Serialize, Deserialize)]
#[serde(into = "Vec<Vec<f64>>", try_from = "Vec<Vec<f64>>")]
pub(super) struct MatrixRows(Matrix);

impl From<MatrixRows> for Vec<Vec<f64>> {
    fn from(MatrixRows(matrix): MatrixRows) -> Self {
        matrix
            .row_iter()
            .map(|row| row.iter().copied().collect())
            .collect()
    }
}

impl TryFrom<Vec<Vec<f64>>> for MatrixRows {
    type Error = &'static str;

    fn try_from(rows: Vec<Vec<f64>>) -> Result<Self, Self::Error> {
        let columns = rows.first().map_or(0, Vec::len);
        if !super::has_shape(&rows, rows.len(), columns) {
            return Err("the rows of a matrix differ in length");
        }
        Ok(Self(Matrix::from_fn(rows.len(), columns, |i, j| {
            rows[i][j]
        })))
    }
}
