//! Scores of Gaussian classes that each have a covariance of their own, which `qda` and `bayes` share:
//!
//! ```text
//! zₖ = ln πₖ − ½ ln|Σₖ| − ½ (x − μₖ)ᵀ Σₖ⁻¹ (x − μₖ) + (terms that are linear in x)
//! ```

use super::{Affine, FitView, Gaussians, Rule, Scorer, Section};
use crate::base::{Control, Result, memory};
use crate::numeric::{Cholesky, Design, Matrix, vectorised};

#[derive(Clone)]
pub(crate) struct Quadratic {
    /// Everything but the squared distance, an output for each class.
    pub(super) offsets: Affine,
    pub(super) gaussians: Gaussians,
    /// The levels' probabilities that went into the offsets, kept only to be shown.
    pub(super) levels: Vec<LevelTable>,
}

/// P(level | class) of one categorical variable, a list for each class.
#[derive(Clone)]
pub(super) struct LevelTable {
    pub variable: usize,
    pub probabilities: Vec<Vec<f64>>,
}

impl Quadratic {
    fn diagonal_scorer(&self, design: &Design, mut offsets: Matrix) -> Scorer<'_> {
        let (gaussians, centre) = (&self.gaussians, design.centre().to_vec());
        for (j, &column) in gaussians
            .columns
            .iter()
            .enumerate()
            .filter(|(_, column)| !design.is_dense(**column))
        {
            // An indicator is its own square, so its distance is linear: (x − μ)² = μ² + (1 − 2μ)x.
            for (k, means) in gaussians.means.iter().enumerate() {
                offsets[(0, k)] -= 0.5 * means[j] * means[j] / gaussians.covariance(k, j, j);
                offsets[(column, k)] -=
                    0.5 * (1.0 - 2.0 * means[j]) / gaussians.covariance(k, j, j);
            }
        }
        Box::new(move |tile, out, _| {
            tile.multiply(offsets.as_slice(), 0, out);
            vectorised!(for (j, &column) in gaussians.columns.iter().enumerate() {
                let Some(x) = tile.column(column) else {
                    continue;
                };
                for (k, means) in gaussians.means.iter().enumerate() {
                    let (mean, factor) = (
                        means[j] - centre[column],
                        0.5 / gaussians.covariance(k, j, j),
                    );
                    out.column_mut(k)
                        .iter_mut()
                        .zip(x)
                        .for_each(|(score, x)| *score -= factor * (x - mean) * (x - mean));
                }
            });
        })
    }

    /// The triangular map of the design's columns to a class's independent standard normals.
    fn whitener(&self, class: usize, design: &Design, control: &Control) -> Result<Matrix> {
        let gaussians = &self.gaussians;
        let size = gaussians.columns.len();
        let covariance = Matrix::from_fn(size, size, |i, j| gaussians.covariance(class, i, j));
        let root = Cholesky::new(covariance, 0.0, control)?.whitener(control)?;
        let spread = |values: &mut dyn Iterator<Item = f64>| {
            let mut all = vec![0.0; design.width()];
            gaussians
                .columns
                .iter()
                .zip(values)
                .for_each(|(&column, value)| all[column] = value);
            all
        };
        let mut normals = Affine {
            centre: spread(&mut gaussians.means[class].iter().copied()),
            weights: root
                .column_iter()
                .map(|weights| spread(&mut weights.iter().copied()))
                .collect(),
        };
        if !gaussians.basis.is_empty() {
            normals = normals.expanded(&gaussians.basis, self.centre());
        }
        Ok(normals.about(design.centre()))
    }
}

impl Rule for Quadratic {
    fn centre(&self) -> &[f64] {
        &self.offsets.centre
    }

    fn scorer(
        &self,
        design: &Design,
        classes: usize,
        control: &Control,
    ) -> Result<(Scorer<'_>, usize)> {
        let offsets = self.offsets.about(design.centre());
        if self
            .gaussians
            .covariances
            .iter()
            .all(|rows| rows.len() <= 1)
        {
            return Ok((self.diagonal_scorer(design, offsets), 4 * classes));
        }
        // A whitener for each class, and two more matrices while one is made.
        let bytes = (8 * (classes + 2) * design.width().pow(2)) as f64;
        memory::claim(
            bytes,
            "scoring with these covariances",
            "use fewer terms, or close other programs",
        )?;
        let whiteners = (0..classes)
            .map(|class| self.whitener(class, design, control))
            .collect::<Result<Vec<_>>>()?;
        let scorer: Scorer = Box::new(move |tile, out, distances| {
            tile.multiply(offsets.as_slice(), 0, out);
            for (k, whitener) in whiteners.iter().enumerate() {
                tile.squared_norms(whitener.as_slice(), distances);
                for (score, distance) in out.column_mut(k).iter_mut().zip(distances.column(0)) {
                    *score -= 0.5 * distance;
                }
            }
        });
        Ok((scorer, classes * design.dense_width() / 2))
    }

    fn is_sound(&self, width: usize, classes: usize) -> bool {
        self.offsets.is_sound(width, classes)
            && self
                .levels
                .iter()
                .all(|table| table.probabilities.len() == classes)
    }

    fn gaussians(&self) -> Option<&Gaussians> {
        Some(&self.gaussians)
    }

    fn explain(&self, fit: &FitView) -> Result<Vec<Section>> {
        let mut sections = self.gaussians.explain(fit);
        sections.retain(|section| !section.values.is_empty());
        for LevelTable {
            variable,
            probabilities,
        } in &self.levels
        {
            let Some((name, Some(levels))) = fit
                .encoding
                .variables
                .get(*variable)
                .map(|v| (v.expression.label(), v.levels()))
            else {
                continue;
            };
            let values = Matrix::from_fn(levels.len(), probabilities.len(), |level, k| {
                probabilities[k].get(level).copied().unwrap_or(f64::NAN)
            });
            sections.push(Section::new(
                format!("P({name} | class): each level's smoothed share of a class"),
                levels,
                fit.classes(),
                values,
            ));
        }
        sections.push(Section::text(match fit.kind {
            "bayes" => "Bayes' rule multiplies a class's prior by its probability of each input in turn, as if they were independent",
            _ => "Bayes' rule gives each class the score ln π − ½ ln|Σ| − ½ (x − μ)ᵀΣ⁻¹(x − μ), and P(class | x) is their softmax",
        }));
        Ok(sections)
    }
}
