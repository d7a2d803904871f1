//! The means and covariances that a Gaussian model keeps, saves and explains.

use crate::model::affine::has_shape;
use crate::model::{FitView, Section};
use crate::numeric::{Combination, Matrix};

/// The fitted class distributions, over the design's `columns`.
#[derive(Clone)]
pub(crate) struct Gaussians {
    pub priors: Vec<f64>,
    pub columns: Vec<usize>,
    /// For each class, its mean of each column.
    pub means: Vec<Vec<f64>>,
    /// One for all classes or one for each, row after row. One of a single row holds just the variances.
    pub covariances: Vec<Vec<Vec<f64>>>,
    /// Each column that was replaced by a linear combination of the design's columns, with a weight for each of those.
    pub basis: Vec<Combination>,
}

impl Gaussians {
    pub(in crate::model) fn new(
        priors: Vec<f64>,
        columns: &[usize],
        means: &Matrix,
        covariances: &[Matrix],
    ) -> Self {
        let lists = |matrix: &Matrix| {
            matrix
                .column_iter()
                .map(|column| column.iter().copied().collect())
                .collect()
        };
        Self {
            priors,
            columns: columns.to_vec(),
            means: lists(means),
            covariances: covariances.iter().map(lists).collect(),
            basis: Vec::new(),
        }
    }

    pub(in crate::model) fn is_sound(&self, width: usize, classes: usize) -> bool {
        let size = self.columns.len();
        self.priors.len() == classes
            && self
                .columns
                .iter()
                .all(|column| (1..width).contains(column))
            && has_shape(&self.means, classes, size)
            && [1, classes].contains(&self.covariances.len())
            && self
                .covariances
                .iter()
                .all(|rows| has_shape(rows, 1, size) || has_shape(rows, size, size))
            && self
                .basis
                .iter()
                .all(|(column, weights)| self.columns.contains(column) && weights.len() == width)
    }

    /// Entry (i, j) of a class's covariance.
    pub fn covariance(&self, class: usize, i: usize, j: usize) -> f64 {
        match &self.covariances[class.min(self.covariances.len() - 1)][..] {
            [variances] => {
                if i == j {
                    variances[i]
                } else {
                    0.0
                }
            }
            rows => rows[i][j],
        }
    }

    /// The priors, the means and the covariances.
    pub(in crate::model) fn explain(&self, fit: &FitView) -> Vec<Section> {
        let (classes, size) = (fit.classes(), self.columns.len());
        let terms: Vec<String> = self
            .columns
            .iter()
            .map(
                |&column| match self.basis.iter().any(|(replaced, _)| *replaced == column) {
                    true => format!(
                        "{}, less what earlier terms give",
                        fit.encoding.name(column)
                    ),
                    false => fit.encoding.name(column),
                },
            )
            .collect();
        let mut sections = vec![
            Section::new(
                "The priors π: how likely each class is before any input is seen",
                &["prior".into()],
                classes,
                Matrix::from_row_slice(1, classes.len(), &self.priors),
            ),
            Section::new(
                "The class means μ",
                &terms,
                classes,
                Matrix::from_fn(size, classes.len(), |j, k| self.means[k][j]),
            ),
        ];
        let whose = |k: usize| {
            if self.covariances.len() == 1 {
                "shared by the classes".to_owned()
            } else {
                classes[k].clone()
            }
        };
        if self
            .covariances
            .iter()
            .all(|covariance| covariance.len() == 1)
        {
            let variances = Matrix::from_fn(size, self.covariances.len(), |j, k| {
                self.covariance(k, j, j)
            });
            sections.push(Section::new(
                "The variances σ²: the diagonal of Σ",
                &terms,
                &(0..variances.ncols()).map(whose).collect::<Vec<_>>(),
                variances,
            ));
        } else {
            sections.extend((0..self.covariances.len()).map(|k| {
                let caption = format!(
                    "The covariance Σ ({}): the mean of (x − μ)(x − μ)ᵀ within a class",
                    whose(k)
                );
                Section::new(
                    caption,
                    &terms,
                    &terms,
                    Matrix::from_fn(size, size, |i, j| self.covariance(k, i, j)),
                )
            }));
        }
        sections
    }
}
