//! Confidence intervals of predicted probabilities.
//!
//! With the weights' covariance R·Rᵀ, a row's score z = w·x has the variance ‖Rᵀx‖². The interval
//! is z ± q·sd, mapped through the link, so it stays between 0 and 1.
//!
//! With more classes, class k's log-odds against the rest are zₖ − ln Σⱼ exp zⱼ, over j ≠ k. Their
//! variance is that of the tangent zₖ − Σⱼ sⱼ·zⱼ, where sⱼ is class j's share of the rest.

use crate::base::{Result, bail, memory};
use crate::model::{Affine, CoefficientCovariance, EstimatorKind, Link, Model};
use crate::numeric::special::{log_sum_exp, normal_cdf, sigmoid};
use crate::numeric::{Block, Data, Matrix, Tile};

/// What a model's intervals are made from.
pub(super) struct Intervals<'a> {
    affine: &'a Affine,
    covariance: &'a CoefficientCovariance,
    link: Link,
    classes: usize,
    /// How many standard errors each end lies from the estimate.
    reach: f64,
}

/// Why a model has no covariance, and how to get one.
fn why_none(model: &Model) -> String {
    let summary = model.summary();
    if !matches!(model.kind(), "logistic" | "probit") {
        return format!(
            "they need standard errors, which `fit {}` does not give; use `fit logistic`",
            model.kind()
        );
    }
    let reason = if let Some(reason) = model.why_calibration_prevents() {
        reason
    } else if summary.std_err.is_some() {
        "its file does not hold the covariance of its weights; fit it again"
    } else if summary.estimator == EstimatorKind::Lasso {
        "the lasso gives no standard errors; fit it without `l1=`"
    } else if model.has_squared_loss() {
        "squared error gives no standard errors; fit it without `loss=squared`"
    } else if !summary.converged {
        "its fit did not converge; fit it without `solver=` and `steps=`"
    } else {
        "it has no standard errors; fit it with `se=true`"
    };
    reason.to_owned()
}

impl<'a> Intervals<'a> {
    pub fn of(model: &'a Model, reach: f64) -> Result<Self> {
        let rule = model.parameters().rule();
        let (Some(affine), Some(link), Some(covariance)) =
            (rule.linear(), rule.link(), &model.summary().covariance)
        else {
            bail!("`{}` has no intervals: {}", model.name(), why_none(model));
        };
        Ok(Self {
            affine,
            covariance,
            link,
            classes: model.classes().len(),
            reach,
        })
    }

    /// The low and the high end for each row: of the positive class, or of each if there are more
    /// than two.
    pub fn ends(&self, data: Data) -> Result<Vec<f64>> {
        let width = if self.classes == 2 {
            2
        } else {
            2 * self.classes
        };
        // The ends are held twice: row by row, and then as columns.
        let bytes = 2 * size_of::<f64>() * width * data.rows.len();
        memory::claim(bytes as f64, "the intervals", memory::FEWER_ROWS)?;
        let design = data.design.clone().centred(&self.affine.centre);
        let weights = self.affine.about(design.centre());
        let root = self.root_about(design.centre());
        let data = data.with_design(&design);
        let products = root.len() / design.width();
        data.map(products, width, |out, scratch: &mut [Block; 2], tile| {
            let [scores, work] = scratch;
            tile.multiply(weights.as_slice(), self.classes - weights.ncols(), scores);
            if self.classes == 2 {
                self.write_positive(tile, &root, scores, work, out);
            } else {
                self.write_each_class(tile, &root, scores, work, out);
            }
        })
    }

    /// The covariance's root for terms centred at `centre`. Only the intercepts' rows change.
    fn root_about(&self, centre: &[f64]) -> Matrix {
        let shifted = Affine {
            centre: std::iter::zip(&self.affine.centre, centre)
                .map(|(own, new)| own - new)
                .collect(),
            weights: Vec::new(),
        };
        self.covariance.raw_root(&shifted)
    }

    fn write_ends(&self, score: f64, variance: f64, ends: &mut [f64]) {
        let probability = match self.link {
            Link::Logit => sigmoid,
            Link::Probit => normal_cdf,
        };
        let margin = self.reach * variance.sqrt();
        ends[0] = probability(score - margin);
        ends[1] = probability(score + margin);
    }

    fn write_positive(
        &self,
        tile: &Tile,
        root: &Matrix,
        scores: &Block,
        variances: &mut Block,
        out: &mut [f64],
    ) {
        tile.squared_norms(root.as_slice(), variances);
        for (row, ends) in out.chunks_exact_mut(2).enumerate() {
            self.write_ends(scores.column(1)[row], variances.column(0)[row], ends);
        }
    }

    fn write_each_class(
        &self,
        tile: &Tile,
        root: &Matrix,
        scores: &Block,
        changes: &mut Block,
        out: &mut [f64],
    ) {
        let classes = self.classes;
        let zeros = classes - self.affine.weights.len();
        // Each row's covariance of its scores, a classes × classes matrix.
        let mut covariances = vec![0.0; tile.rows() * classes * classes];
        for direction in root.as_slice().chunks_exact(root.nrows()) {
            tile.multiply(direction, zeros, changes);
            for (cell, sums) in covariances.chunks_exact_mut(tile.rows()).enumerate() {
                let pairs = changes
                    .column(cell / classes)
                    .iter()
                    .zip(changes.column(cell % classes));
                for (sum, (a, b)) in sums.iter_mut().zip(pairs) {
                    *sum += a * b;
                }
            }
        }
        let mut gradient = vec![0.0; classes];
        for (place, ends) in out.chunks_exact_mut(2).enumerate() {
            let row = place / classes;
            let class = place % classes;
            let score = |k: usize| scores.column(k)[row];
            let rest = log_sum_exp((0..classes).filter(|&k| k != class).map(score));
            for (k, slope) in gradient.iter_mut().enumerate() {
                *slope = -(score(k) - rest).exp();
            }
            gradient[class] = 1.0;
            let variance: f64 = (0..classes * classes)
                .map(|cell| {
                    let covariance = covariances[cell * tile.rows() + row];
                    gradient[cell / classes] * gradient[cell % classes] * covariance
                })
                .sum();
            self.write_ends(score(class) - rest, variance.max(0.0), ends);
        }
    }
}
