//! The discriminant plane, on which a model of many inputs is drawn.

use super::axis::Axis;
use super::figure::Point;
use super::view::{Probe, Scene};
use crate::base::Result;
use crate::data::dimension::Dimension;
use crate::evaluate::metrics::mean_and_sd;
use crate::numeric::{Matrix, Vector};

/// The search for the largest remaining variation looks at no more columns, since its cost is cubic
/// in them.
pub(super) const MAX_SPREAD_COLUMNS: usize = 100;
/// An eigenvalue below this share of the largest is rounding error.
const RANK_TOLERANCE: f64 = 1e-11;
/// A floor on the share of variance within classes, which keeps an axis finite when there is none.
const MIN_WITHIN_SHARE: f64 = 1e-4;
/// A class mean nearer zero than this cannot orient an axis, so the skewness does.
const MIN_ORIENTING_MEAN: f64 = 1e-6;

/// An orthonormal basis of the centred columns' span, the direction of most variance first.
pub(super) fn basis(mut matrix: Matrix) -> Matrix {
    for mut column in matrix.column_iter_mut() {
        column.add_scalar_mut(-column.mean());
    }
    let eigen = matrix.tr_mul(&matrix).symmetric_eigen();
    let mut kept: Vec<usize> = (0..matrix.ncols())
        .filter(|&k| eigen.eigenvalues[k] > RANK_TOLERANCE * eigen.eigenvalues.max())
        .collect();
    kept.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    (matrix * eigen.eigenvectors.select_columns(&kept))
        .map_with_location(|_, k, value| value / eigen.eigenvalues[kept[k]].sqrt())
}

/// The plane in which linear models' scores best part the classes (Fisher's, within the span of
/// those scores).
pub(super) struct Plane {
    pub points: Vec<Point>,
    pub axes: (Axis, Axis),
    /// Whether every score is a function of the two coordinates, so that each point lies on its
    /// true side of each line.
    pub exact: bool,
}

impl Plane {
    /// Nothing if the scores do not vary.
    pub fn of(scene: &Scene) -> Result<Option<Self>> {
        let size = scene.rows.len();
        let labels = scene.rows.labels();
        let contrasts = scene
            .models
            .iter()
            .enumerate()
            .map(|(number, model)| scene.contrasts(number, model.parameters()))
            .collect::<Result<Vec<_>>>()?;
        let span = basis(Matrix::from_columns(
            &contrasts
                .iter()
                .flat_map(Matrix::column_iter)
                .collect::<Vec<_>>(),
        ));
        if span.ncols() == 0 {
            return Ok(None);
        }
        let mut members = Matrix::from_fn(size, scene.rows.classes(), |i, k| {
            f64::from(u8::from(labels[i] as usize == k))
        });
        members
            .column_iter_mut()
            .for_each(|mut column| column.unscale_mut(column.norm().max(1.0)));
        let between = members.tr_mul(&span);
        let eigen = between.tr_mul(&between).symmetric_eigen();
        let mut order: Vec<usize> = (0..span.ncols()).collect();
        order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
        let mut directions: Vec<Vector> = order
            .iter()
            .take(2)
            .map(|&k| &span * eigen.eigenvectors.column(k))
            .collect();

        let second = match (scene.rows.classes(), directions.len()) {
            (2, 2) => "direction in which the models differ",
            (_, 2) => "second discriminant",
            _ => {
                // The scores vary along one direction only, so the other axis shows what else
                // varies most.
                let standard = |input: &Dimension| {
                    let typical = input.typical().0;
                    let values = Vector::from_iterator(
                        size,
                        input
                            .values
                            .iter()
                            .map(|&value| if value.is_finite() { value } else { typical }),
                    );
                    let values = values.add_scalar(-values.mean()).try_normalize(0.0)?;
                    Some(&values - &directions[0] * directions[0].dot(&values))
                };
                let rest: Vec<Vector> = scene
                    .inputs
                    .iter()
                    .filter_map(standard)
                    .take(MAX_SPREAD_COLUMNS)
                    .collect();
                if rest.is_empty() {
                    return Ok(None);
                }
                let rest = basis(Matrix::from_columns(&rest));
                if rest.ncols() == 0 {
                    return Ok(None);
                }
                directions.push(rest.column(0).into_owned());
                "largest remaining variation"
            }
        };
        // Each axis is in standard deviations within a class, and points towards the last class.
        for direction in &mut directions {
            let means = members.tr_mul(direction);
            let within = ((1.0 - means.norm_squared()).max(MIN_WITHIN_SHARE) / size as f64).sqrt();
            let lean = if means[means.len() - 1].abs() > MIN_ORIENTING_MEAN {
                means[means.len() - 1]
            } else {
                direction.map(|value| value.powi(3)).sum()
            };
            *direction /= within.copysign(lean);
        }
        let axes = (
            Axis::around("first discriminant", directions[0].iter().copied()),
            Axis::around(second, directions[1].iter().copied()),
        );
        Ok(Some(Self {
            points: directions[0]
                .iter()
                .copied()
                .zip(directions[1].iter().copied())
                .collect(),
            axes,
            exact: span.ncols() <= 2,
        }))
    }
}

/// A probe of `at`, on the plane that best fits a model's scores at the shown rows, which lie at
/// `shown`.
pub(super) fn least_squares_plane(shown: &[Point], at: impl Iterator<Item = Point>) -> Probe {
    // The coordinates are standardised, so that the fit is well conditioned in any units.
    let (xs, ys): (Vec<f64>, Vec<f64>) = shown.iter().copied().unzip();
    let [(x0, x_unit), (y0, y_unit)] = [xs, ys]
        .map(|values| mean_and_sd(&values))
        .map(|(mean, sd)| (mean, if sd > 0.0 { sd } else { 1.0 }));
    let lifted = |points: &mut dyn Iterator<Item = Point>| {
        let cells: Vec<f64> = points
            .flat_map(|(x, y)| [1.0, (x - x0) / x_unit, (y - y0) / y_unit])
            .collect();
        Matrix::from_vec(3, cells.len() / 3, cells)
    };
    let known = lifted(&mut shown.iter().copied());
    let inverse = (&known * known.transpose())
        .pseudo_inverse(1e-9)
        .unwrap_or_else(|_| Matrix::zeros(3, 3));
    Probe::Plane {
        fit: inverse * known,
        points: lifted(&mut { at }),
    }
}
