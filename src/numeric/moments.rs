//! Means, variances and scatter matrices in one pass.
//!
//! Sums are taken about one of the rows, so a large offset costs no digits and a constant column
//! gives exactly zero:
//! Σw(x − m)(x − m)ᵀ = Σw·ddᵀ − (Σw·d)(Σw·d)ᵀ / Σw, with d = x − x₀.

use super::pass::{TILE_ROWS, add_to, ensure_finite, zeros};
use super::{Block, Data, Matrix, Rows, Tile, Vector, symmetrise};
use crate::base::Result;

/// A centred sum of squares under this share of the uncentred one is rounding error.
const ROUNDING_SHARE: f64 = 1e-13;
/// Removing a fold by subtraction must leave this share of each variance, so that it loses two
/// digits at most.
const MIN_DOWNDATED_SHARE: f64 = 1e-2;
/// Total minus between-class scatter must leave this share of each sum of squares, so that it loses
/// five digits at most.
const MIN_WITHIN_SHARE: f64 = 1e-5;

/// Σw·d² − (Σw·d)²/Σw, or zero when that is no more than rounding error in the sums or in the
/// values themselves.
fn centred_square(sum: f64, square: f64, total: f64, origin: f64) -> f64 {
    let scatter = square - sum * sum / total;
    if scatter <= ROUNDING_SHARE * square
        || (scatter / total).sqrt() <= 2.0 * f64::EPSILON * origin.abs()
    {
        0.0
    } else {
        scatter
    }
}

/// Each column's mean and population standard deviation.
#[derive(Clone, PartialEq)]
pub(crate) struct Standardizer {
    pub mean: Vec<f64>,
    pub sd: Vec<f64>,
}

impl Standardizer {
    pub fn of(data: Data) -> Result<Self> {
        let design = data
            .design
            .clone()
            .centred(&data.design.raw_row(data.rows.row(0)));
        let width = design.width();
        let total = data.rows.total();
        let origin = design.centre();
        let sums = data
            .with_design(&design)
            .sum(2, 2 * width, |sums, (), tile| {
                let (sums, squares) = sums.split_at_mut(width);
                tile.add_sums_and_squares(tile.weights, sums, squares);
            })?;
        ensure_finite(&sums)?;
        let sd =
            |j: usize| (centred_square(sums[j], sums[width + j], total, origin[j]) / total).sqrt();
        Ok(Self {
            mean: (0..width).map(|j| origin[j] + sums[j] / total).collect(),
            sd: (0..width).map(sd).collect(),
        })
    }

    /// The moments of the rest of the rows, which weigh `rest`, given that these are of them and
    /// `part` together. The sums of squares are S = S_rest + S_part + (w_rest·w_part / w)·d², where d
    /// is the difference of the two means. Gives nothing if a column's spread rests on the part.
    pub fn without(&self, part: Data, rest: f64) -> Result<Option<Self>> {
        /// With less of a sum of squares left, the subtraction loses two digits or more.
        const MIN_SHARE_LEFT: f64 = 1e-2;
        let removed = Self::of(part)?;
        let part = part.rows.total();
        let total = rest + part;
        let mut left = self.clone();
        for j in self.varying().into_iter().skip(1) {
            let d = (self.mean[j] - removed.mean[j]) * total / rest;
            let all = total * self.sd[j].powi(2);
            let squares = all - part * removed.sd[j].powi(2) - rest * part / total * d * d;
            if squares < MIN_SHARE_LEFT * all {
                return Ok(None);
            }
            left.mean[j] = removed.mean[j] + d;
            left.sd[j] = (squares / rest).sqrt();
        }
        Ok(Some(left))
    }

    /// The intercept and the columns that vary.
    pub fn varying(&self) -> Vec<usize> {
        (0..self.sd.len())
            .filter(|&column| column == 0 || self.sd[column] > 0.0)
            .collect()
    }
}

/// Diagonal entry `j` of a scatter, which may be stored as its diagonal alone.
pub(crate) fn variance_in(scatter: &Matrix, j: usize) -> f64 {
    scatter[(j, if scatter.ncols() == 1 { 0 } else { j })]
}

/// Which second moments are wanted.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scatter {
    /// One matrix, summed over the classes.
    Pooled,
    /// A matrix for each class.
    PerClass,
    /// Only each class's diagonal, as a column.
    Diagonal,
}

/// Each class's mean and scatter Σw(x − mₖ)(x − mₖ)ᵀ, over all of a design's columns. Every class
/// must have a row.
#[derive(Clone)]
pub(crate) struct ClassMoments {
    /// A column for each class.
    pub means: Matrix,
    pub scatters: Vec<Matrix>,
}

impl ClassMoments {
    pub fn of(data: Data, wanted: Scatter) -> Result<Self> {
        if wanted != Scatter::Pooled {
            return Self::class_by_class(data, wanted == Scatter::Diagonal);
        }
        if let Some(moments) = Self::from_total(data)? {
            return Ok(moments);
        }
        let Self { means, scatters } = Self::class_by_class(data, false)?;
        Ok(Self {
            means,
            scatters: scatters
                .into_iter()
                .reduce(|sum, next| sum + next)
                .into_iter()
                .collect(),
        })
    }

    /// The moments of `rest`, given that these are of `rest` and `part` together. For each class,
    /// S = S_rest + S_part + (w_rest·w_part / w)·ddᵀ, where d is the difference of the two means.
    /// Gives nothing if the subtraction would lose digits, as it does when a term varies only in
    /// the part.
    pub fn without(&self, part: Data, rest: &Rows, wanted: Scatter) -> Result<Option<Self>> {
        if part.rows.class_totals().contains(&0.0) {
            return Ok(None);
        }
        let removed = Self::of(part, wanted)?;
        let mut left = self.clone();
        for (scatter, removed) in left.scatters.iter_mut().zip(&removed.scatters) {
            *scatter -= removed;
        }
        for (k, (w_rest, w_part)) in rest
            .class_totals()
            .iter()
            .zip(part.rows.class_totals())
            .enumerate()
        {
            let d = (self.means.column(k) - removed.means.column(k)) * ((w_rest + w_part) / w_rest);
            left.means.set_column(k, &(removed.means.column(k) + &d));
            let share = w_rest * w_part / (w_rest + w_part);
            match wanted {
                Scatter::Pooled => left.scatters[0].ger(-share, &d, &d, 1.0),
                Scatter::PerClass => left.scatters[k].ger(-share, &d, &d, 1.0),
                Scatter::Diagonal => left.scatters[k] -= d.component_mul(&d) * share,
            }
        }
        let is_accurate = |(left, whole): (&Matrix, &Matrix)| {
            (1..whole.nrows())
                .all(|j| variance_in(left, j) >= MIN_DOWNDATED_SHARE * variance_in(whole, j))
        };
        Ok(left
            .scatters
            .iter()
            .zip(&self.scatters)
            .all(is_accurate)
            .then_some(left))
    }

    /// The pooled scatter as total − between, which needs no sorting of rows. Gives nothing if the
    /// subtraction loses too many digits.
    fn from_total(data: Data) -> Result<Option<Self>> {
        let design = data
            .design
            .clone()
            .centred(&data.design.raw_row(data.rows.row(0)));
        let width = design.width();
        let classes = data.rows.classes();
        let totals = data.rows.class_totals();
        let add = |sums: &mut [f64], members: &mut Block, tile: &Tile| {
            let (gram, class_sums) = sums.split_at_mut(width * width);
            tile.add_gram(tile.weights, gram, width);
            tile.memberships(classes, members);
            tile.add_products(members, 0..classes, class_sums);
        };
        let mut sums =
            data.with_design(&design)
                .sum(width / 2 + classes, width * (width + classes), add)?;
        ensure_finite(&sums)?;
        let class_sums = Matrix::from_vec(width, classes, sums.split_off(width * width));
        let mut scatter = Matrix::from_vec(width, width, sums);
        symmetrise(&mut scatter);
        let about_origin = scatter.diagonal();
        let offsets = Matrix::from_fn(width, classes, |j, k| class_sums[(j, k)] / totals[k]);
        scatter.gemm(-1.0, &offsets, &class_sums.transpose(), 1.0);
        let means = Matrix::from_fn(width, classes, |j, k| design.centre()[j] + offsets[(j, k)]);
        let noise =
            |j: usize| data.rows.total() * (4.0 * f64::EPSILON * design.centre()[j]).powi(2);
        let accurate = (1..width).all(|j| {
            about_origin[j] == 0.0
                || scatter[(j, j)] > MIN_WITHIN_SHARE * about_origin[j] + noise(j)
        });
        Ok(accurate.then(|| Self {
            means,
            scatters: vec![scatter],
        }))
    }

    /// Fills each tile with rows of one class, centred on that class's first row.
    fn class_by_class(data: Data, diagonal: bool) -> Result<Self> {
        let design = data.design;
        let rows = data.rows;
        let width = design.width();
        let classes = rows.classes();
        let origins: Vec<Vec<f64>> = (0..classes as u32)
            .map(|class| {
                rows.labels()
                    .iter()
                    .position(|&label| label == class)
                    .unwrap_or(0)
            })
            .map(|first| {
                design
                    .clone()
                    .centred(&design.raw_row(rows.row(first)))
                    .centre()
                    .to_vec()
            })
            .collect();
        let size = width * if diagonal { 2 } else { width };
        let piece = |positions: std::ops::Range<usize>| {
            data.control.check()?;
            let mut sums = zeros(size * classes);
            let mut tile = Tile::new(design, data.control);
            let mut flush = |class: usize, (members, weights): &mut (Vec<u32>, Vec<f64>)| {
                tile.load(Some(members), 0..members.len(), &origins[class]);
                let s = rows.weights().map(|_| weights.as_slice());
                let sums = &mut sums[class * size..][..size];
                if diagonal {
                    let (sums, squares) = sums.split_at_mut(width);
                    tile.add_sums_and_squares(s, sums, squares);
                } else {
                    tile.add_gram(s, sums, width);
                }
                members.clear();
                weights.clear();
                data.control.check()
            };
            let mut waiting = vec![(Vec::new(), Vec::new()); classes];
            for position in positions {
                let class = rows.labels()[position] as usize;
                let (members, weights) = &mut waiting[class];
                members.push(rows.row(position) as u32);
                if let Some(all) = rows.weights() {
                    weights.push(all[position]);
                }
                if members.len() == TILE_ROWS {
                    flush(class, &mut waiting[class])?;
                }
            }
            for (class, waiting) in waiting
                .iter_mut()
                .enumerate()
                .filter(|(_, waiting)| !waiting.0.is_empty())
            {
                flush(class, waiting)?;
            }
            Ok(sums)
        };
        let sums = data.reduce(
            if diagonal { 2 } else { width / 2 },
            &piece,
            &|sums, more| add_to(sums, &more),
        )?;
        ensure_finite(&sums)?;

        let mut means = Matrix::zeros(width, classes);
        let mut scatters = Vec::new();
        for (class, sums) in sums.chunks_exact(size).enumerate() {
            let total = rows.class_totals()[class];
            let origin = &origins[class];
            let mut raw = Matrix::from_column_slice(width, size / width, sums);
            if !diagonal {
                symmetrise(&mut raw);
            }
            // The intercept's column of a Gram matrix holds the plain sums.
            let first = raw.column(0).into_owned();
            let square = |j: usize| raw[(j, if diagonal { 1 } else { j })];
            let variances = Vector::from_fn(width, |j, _| {
                centred_square(first[j], square(j), total, origin[j])
            });
            means.set_column(class, &(Vector::from_column_slice(origin) + &first / total));
            scatters.push(if diagonal {
                Matrix::from_column_slice(width, 1, variances.as_slice())
            } else {
                let covariance = |i: usize, j: usize| raw[(i, j)] - first[i] * first[j] / total;
                Matrix::from_fn(width, width, |i, j| {
                    if variances[i] > 0.0 && variances[j] > 0.0 {
                        covariance(i, j)
                    } else {
                        0.0
                    }
                })
            });
        }
        Ok(Self { means, scatters })
    }
}
