//! Linear scores zₖ = wₖ·x + bₖ, the form that logistic regression and LDA share.

use crate::numeric::{Block, Combination, Design, Matrix, Tile};

/// Writes a tile's scores, a column for each class, into the first block. The second is scratch space.
pub(crate) type Scorer<'a> = Box<dyn Fn(&Tile, &mut Block, &mut Block) + Sync + 'a>;

/// Whether `lists` is `count` lists of `length` numbers.
pub(super) fn has_shape(lists: &[Vec<f64>], count: usize, length: usize) -> bool {
    lists.len() == count && lists.iter().all(|list| list.len() == length)
}

/// zₖ = weights[k][0] + Σⱼ weights[k][j]·(xⱼ − centre[j]). Keeping the centre apart saves the digits that a large
/// offset would cancel. If there is one output fewer than classes, the first class scores zero.
#[derive(Clone)]
pub(crate) struct Affine {
    pub centre: Vec<f64>,
    pub weights: Vec<Vec<f64>>,
}

impl Affine {
    /// From weights `theta` (output after output) on `design`, which holds these `columns` of `width` in all.
    pub fn from_design(design: &Design, columns: &[usize], width: usize, theta: &[f64]) -> Self {
        let spread = |values: &mut dyn Iterator<Item = f64>| {
            let mut all = vec![0.0; width];
            columns
                .iter()
                .zip(values)
                .for_each(|(&column, value)| all[column] = value);
            all
        };
        let unscaled = |theta: &[f64]| {
            spread(
                &mut theta
                    .iter()
                    .zip(design.scale())
                    .map(|(weight, scale)| weight * scale),
            )
        };
        Self {
            centre: spread(&mut design.centre().iter().copied()),
            weights: theta.chunks_exact(columns.len()).map(unscaled).collect(),
        }
    }

    /// The same function's weights for terms centred at `centre`, a column for each output.
    pub fn about(&self, centre: &[f64]) -> Matrix {
        let mut weights = Matrix::from_fn(self.centre.len(), self.weights.len(), |j, k| {
            self.weights[k][j]
        });
        for (k, output) in self.weights.iter().enumerate() {
            weights[(0, k)] += (1..output.len())
                .map(|j| output[j] * (centre[j] - self.centre[j]))
                .sum::<f64>();
        }
        weights
    }

    /// The same function of the terms themselves, when some of its columns stand for combinations of
    /// the terms about `centre`.
    pub fn expanded(&self, combinations: &[Combination], centre: &[f64]) -> Self {
        let mut own_centre = centre.to_vec();
        combinations
            .iter()
            .for_each(|(column, _)| own_centre[*column] = 0.0);
        let about = self.about(&own_centre);
        let expand = |output: usize| {
            let mut weights: Vec<f64> = about.column(output).iter().copied().collect();
            combinations
                .iter()
                .for_each(|(column, _)| weights[*column] = 0.0);
            for (column, combination) in combinations {
                for (weight, share) in weights.iter_mut().zip(combination) {
                    *weight += about[(*column, output)] * share;
                }
            }
            weights
        };
        Self {
            centre: centre.to_vec(),
            weights: (0..about.ncols()).map(expand).collect(),
        }
    }

    /// b and w in the terms' own units, a column for each output.
    pub fn raw(&self) -> Matrix {
        self.about(&vec![0.0; self.centre.len()])
    }

    /// As [`Self::about`], with a column for every class.
    pub fn per_class(&self, centre: &[f64], classes: usize) -> Matrix {
        self.about(centre)
            .insert_columns(0, classes - self.weights.len(), 0.0)
    }

    pub fn is_sound(&self, width: usize, outputs: usize) -> bool {
        self.centre.len() == width && has_shape(&self.weights, outputs, width)
    }

    pub fn scorer(&self, design: &Design, classes: usize) -> (Scorer<'_>, usize) {
        let weights = self.about(design.centre());
        let zeros = classes - weights.ncols();
        (
            Box::new(move |tile, out, _| tile.multiply(weights.as_slice(), zeros, out)),
            classes,
        )
    }
}
