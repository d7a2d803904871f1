//! Linear discriminant analysis: x | k ~ N(μₖ, Σ), with one Σ for all classes. Against the first class,
//!
//! ```text
//! wₖ = Σ⁻¹(μₖ − μ₀)        bₖ = −½ (μₖ + μ₀)·wₖ + ln(πₖ / π₀)
//! ```

use super::gaussian::{Moments, fit_with_fallback, gaussian_settings};
use super::{
    Affine, Covariance, Estimate, Estimator, FitView, Gaussians, Rule, Section, Shrinkage, Task,
};
use crate::base::{Result, ensure, limits};
use crate::numeric::{Cholesky, Matrix, Scatter, Vector, product};

gaussian_settings! {
    /// Linear discriminant analysis: Gaussian classes that share one covariance, reduced to w and b.
    Lda
}

#[derive(Clone)]
pub(crate) struct Parameters {
    pub(super) scores: Affine,
    pub(super) gaussians: Gaussians,
}

/// Σ (or its diagonal), Σ⁻¹ applied to the differences of the means, and each class's shrinkage.
type Solved = (Matrix, Vec<Vector>, Vec<f64>);

/// From this many terms on, when they outnumber the rows, Σ is never formed.
const MANY_TERMS: usize = 200;

impl Estimator for Lda {
    type Parameters = Parameters;

    fn estimate(&self, task: Task) -> Result<Estimate<Parameters>> {
        fit_with_fallback(task, self.tuned, |task, strength| {
            self.estimate_at(task, strength)
        })
    }
}

impl Lda {
    /// Fits with the fallbacks at this strength, or at their defaults.
    fn estimate_at(&self, task: Task, strength: Option<f64>) -> Result<Estimate<Parameters>> {
        let (rows, terms) = (task.data.rows, task.data.design.width() - 1);
        let (priors, shrinks) = (
            self.priors.resolve(task)?,
            self.shrinkage.checked(self.covariance)?,
        );
        let freedom = task.size() - rows.classes() as f64;
        ensure!(
            freedom > 0.0 || self.covariance != Covariance::Unbiased,
            "`covariance=unbiased` needs more rows than classes; leave it out"
        );
        let divisor = rows.total()
            * if self.covariance == Covariance::Unbiased {
                freedom / task.size()
            } else {
                1.0
            };
        let wide = terms >= MANY_TERMS && terms as f64 >= task.size();
        let wanted = match self.covariance {
            Covariance::Diagonal => Scatter::Diagonal,
            _ if wide => Scatter::Diagonal,
            _ if self.shrinkage == Shrinkage::Auto || terms as f64 > freedom => Scatter::PerClass,
            _ => Scatter::Pooled,
        };
        let mut moments = Moments::gather(task, wanted, !shrinks)?;
        moments.strength = strength;
        let differences: Vec<Vector> = (1..rows.classes())
            .map(|k| moments.means.column(k) - moments.means.column(0))
            .collect();
        let too_few_rows = vec![moments.columns.len() as f64 > freedom; rows.classes()];

        let (covariance, slopes, amounts) = if self.covariance == Covariance::Diagonal {
            let mut variances = moments.scatters.iter().sum::<Matrix>() / divisor;
            moments.floor_variances(variances.as_mut_slice());
            let slopes = differences
                .iter()
                .map(|difference| difference.component_div(&variances.column(0)))
                .collect();
            (variances, slopes, Vec::new())
        } else if wide {
            solve_through_rows(&mut moments, self.shrinkage, divisor, &differences)?
        } else {
            let (scatters, amounts) = moments.shrunk_scatters(self.shrinkage, &too_few_rows)?;
            let mut covariance = scatters.iter().sum::<Matrix>() / divisor;
            let factor = moments.factor(&mut covariance)?;
            (
                covariance,
                differences
                    .iter()
                    .map(|difference| factor.solve(difference))
                    .collect(),
                amounts,
            )
        };
        if !shrinks && amounts.iter().any(|&amount| amount > 0.0) {
            moments.note_too_few_rows();
        }
        moments.describe(
            "Gaussian classes with a shared covariance",
            self.covariance,
            &amounts,
        );
        moments.count_parameters(&self.priors, self.covariance, 1);

        let output = |(k, slope): (usize, &Vector)| {
            let midpoint = (moments.means.column(k) - &moments.grand_mean
                + (moments.means.column(0) - &moments.grand_mean))
                / 2.0;
            moments.weights((priors[k] / priors[0]).ln() - midpoint.dot(slope), slope)
        };
        let scores = moments.affine((1..).zip(&slopes).map(output).collect());
        let gaussians = moments.gaussians(priors, &[covariance]);
        Ok(Estimate {
            parameters: Parameters { scores, gaussians },
            summary: moments.summary,
            history: None,
            solved: moments.solved,
        })
    }
}

/// The shrunk Σ is D + ZᵀZ with D diagonal and a row of Z for each row of data, so by Woodbury's identity
/// Σ⁻¹v = D⁻¹v − D⁻¹Zᵀ(I + Z D⁻¹ Zᵀ)⁻¹ Z D⁻¹v, which factors only a rows × rows matrix.
fn solve_through_rows(
    moments: &mut Moments,
    shrinkage: Shrinkage,
    divisor: f64,
    differences: &[Vector],
) -> Result<Solved> {
    let (data, terms) = (moments.task.data, moments.columns.len());
    let (rows, class_of) = (data.rows, |position: usize| {
        data.rows.labels()[position] as usize
    });
    limits::fits_in_memory(
        4.0 * (rows.len() * terms) as f64,
        "a covariance of so many terms",
        "use `covariance=diagonal`, with no `shrinkage=`",
    )?;
    let mut z = data.to_matrix().select_columns(&moments.columns);
    z = z
        .map_with_location(|i, j, x| (x - moments.means[(j, class_of(i))]) * rows.weight(i).sqrt());

    let correlation_norm = |k: usize| {
        let (sd, members) = (
            moments.class_sd(k),
            (0..rows.len())
                .filter(|&i| class_of(i) == k)
                .collect::<Vec<_>>(),
        );
        let standard = z
            .select_rows(&members)
            .map_with_location(|_, j, x| if sd[j] > 0.0 { x / sd[j] } else { 0.0 });
        // If this is stopped, so is the next product, before the value is used for a result.
        product(&standard, &standard.transpose(), data.control).map_or(0.0, |products| {
            (products / rows.class_totals()[k]).norm_squared()
        })
    };
    let amounts = moments.shrinkages(shrinkage, &vec![true; rows.classes()], &correlation_norm)?;
    let shrunk = moments
        .scatters
        .iter()
        .zip(&amounts)
        .map(|(scatter, &amount)| scatter.column(0) * (amount / divisor));
    let mut diagonal: Vector = shrunk.sum();
    moments.floor_variances(diagonal.as_mut_slice());
    let root = diagonal.map(f64::sqrt);
    z = z
        .map_with_location(|i, j, x| x * ((1.0 - amounts[class_of(i)]) / divisor).sqrt() / root[j]);
    let row_products = product(&z, &z.transpose(), data.control)?;
    let factor = Cholesky::new(
        row_products + Matrix::identity(rows.len(), rows.len()),
        0.0,
        data.control,
    )?;
    let solve = |difference: &Vector| {
        let scaled = difference.component_div(&root);
        (&scaled - z.tr_mul(&factor.solve(&(&z * &scaled)))).component_div(&root)
    };
    Ok((
        moments.scatters.iter().sum::<Matrix>() / divisor,
        differences.iter().map(solve).collect(),
        amounts,
    ))
}

impl Rule for Parameters {
    fn linear(&self) -> Option<&Affine> {
        Some(&self.scores)
    }

    fn gaussians(&self) -> Option<&Gaussians> {
        Some(&self.gaussians)
    }

    fn explain(&self, fit: &FitView) -> Result<Vec<Section>> {
        let caption = format!(
            "Bayes' rule then gives log-odds w·x + b against {} (class 0), with w = Σ⁻¹(μ − μ₀) and b = −½(μ + μ₀)·w + ln(π/π₀)",
            fit.classes()[0]
        );
        Ok(self
            .gaussians
            .explain(fit)
            .into_iter()
            .chain([Section::weights(caption, &self.scores, fit)])
            .collect())
    }
}
