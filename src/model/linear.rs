//! Least squares on the class indicators. With T the total scatter and m the grand mean, class k's fitted indicator is
//!
//! ```text
//! fₖ(x) = nₖ/n + wₖ·(x − m)        wₖ = T⁻¹ nₖ (μₖ − m)
//! ```

use super::gaussian::Moments;
use super::{Affine, Estimate, Estimator, EstimatorKind, FitView, Rule, Scorer, Section, Task};
use crate::base::{Control, Result, limits};
use crate::numeric::{Cholesky, Design, Matrix, Scatter, Vector, product};

/// Linear regression on class indicators; the largest fitted value wins. It has no probabilities.
#[derive(Clone, Debug, Default)]
pub struct Linear {}

/// With two classes, only the positive one's indicator is kept: the other is one minus it.
#[derive(Clone)]
pub(crate) struct Parameters {
    pub(super) scores: Affine,
}

/// When terms outnumber rows, the smallest standardised w that fits: w = Zᵀ(ZZᵀ)⁺y.
fn shortest_solutions(moments: &Moments, classes: std::ops::Range<usize>) -> Result<Vec<Vector>> {
    let (data, sd) = (moments.task.data, moments.total_variance.map(f64::sqrt));
    let rows = data.rows;
    limits::fits_in_memory(
        5.0 * (rows.len() * sd.len()) as f64,
        "least squares on so many terms",
        "use fewer terms",
    )?;
    let z = data
        .to_matrix()
        .select_columns(&moments.columns)
        .map_with_location(|i, j, x| (x - moments.grand_mean[j]) / sd[j] * rows.weight(i).sqrt());
    let ridge = Matrix::identity(rows.len(), rows.len()) * (1e-9 * sd.len() as f64);
    let factor = Cholesky::new(
        product(&z, &z.transpose(), data.control)? + ridge,
        0.0,
        data.control,
    )?;
    let solve = |k: usize| {
        let centred = |i: usize| {
            f64::from(u8::from(rows.labels()[i] as usize == k))
                - rows.class_totals()[k] / rows.total()
        };
        z.tr_mul(&factor.solve(&Vector::from_fn(rows.len(), |i, _| {
            centred(i) * rows.weight(i).sqrt()
        })))
        .component_div(&sd)
    };
    Ok(classes.map(solve).collect())
}

impl Estimator for Linear {
    type Parameters = Parameters;

    fn estimate(&self, task: Task) -> Result<Estimate<Parameters>> {
        let (totals, width) = (task.data.rows.class_totals(), task.data.design.width());
        let (wide, classes) = (
            (width - 1) as f64 >= task.size(),
            usize::from(totals.len() == 2)..totals.len(),
        );
        let mut moments = Moments::gather(
            task,
            if wide {
                Scatter::Diagonal
            } else {
                Scatter::Pooled
            },
            true,
        )?;
        let slopes = if wide {
            shortest_solutions(&moments, classes.clone())?
        } else {
            let offsets = moments
                .means
                .map_with_location(|j, _, mean| mean - moments.grand_mean[j]);
            let sums = offsets.map_with_location(|_, k, offset| offset * totals[k]);
            let factor = Cholesky::new(
                &moments.scatters[0] + &sums * offsets.transpose(),
                Cholesky::SINGULAR,
                task.data.control,
            )?;
            classes
                .clone()
                .map(|k| factor.solve(&sums.column(k).into_owned()))
                .collect()
        };
        let output = |(k, slope): (usize, &Vector)| {
            moments.weights(totals[k] / task.data.rows.total(), slope)
        };
        let scores = moments.affine(classes.zip(&slopes).map(output).collect());
        moments.summary.estimator = EstimatorKind::LeastSquares;
        moments.summary.description = "least squares on the class indicators".into();
        moments.summary.parameter_count = (moments.columns.len() + 1) * (totals.len() - 1);
        Ok(Estimate {
            parameters: Parameters { scores },
            summary: moments.summary,
            history: None,
            solved: moments.solved,
        })
    }
}

impl Rule for Parameters {
    fn scorer(&self, design: &Design, classes: usize, _: &Control) -> Result<(Scorer<'_>, usize)> {
        let mut weights = self.scores.per_class(design.centre(), classes);
        if self.scores.weights.len() < classes {
            weights.set_column(0, &-weights.column(1));
            weights[(0, 0)] += 1.0;
        }
        Ok((
            Box::new(move |tile, out, _| tile.multiply(weights.as_slice(), 0, out)),
            classes,
        ))
    }

    fn is_probabilistic(&self) -> bool {
        false
    }

    fn linear(&self) -> Option<&Affine> {
        Some(&self.scores)
    }

    fn explain(&self, fit: &FitView) -> Result<Vec<Section>> {
        let caption = "Each class's indicator y (1 in its rows, else 0) is regressed on the terms: (b, w) = (XᵀX)⁻¹Xᵀy";
        let moral = "The largest w·x + b wins. It can leave 0 to 1, so it is no probability, and a row far on the right side still pulls the line";
        Ok(vec![
            Section::weights(caption, &self.scores, fit),
            Section::text(moral),
        ])
    }
}
