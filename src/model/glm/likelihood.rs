//! The likelihood around a finished fit: its maximum with some weights held fixed, and each row's
//! pull on the estimates.

use super::loss::{CrossEntropy, Loss, ProbitLoss, RowTerms};
use super::newton::finisher;
use super::objective::{Curvature, Risk};
use super::tuning::NEWTON_TOLERANCE;
use crate::base::{Control, Result, ensure};
use crate::model::affine::Affine;
use crate::model::rule::Link;
use crate::numeric::{Block, Cholesky, Data, Matrix, Subset, Tile, Vector};
use crate::solver::{Objective, Point, Trace};
use std::sync::Arc;

/// From this many rows on, passes are dear, and a refit stops once the digits that are shown hold.
const MIN_LARGE_ROWS: usize = 100_000;
/// Such a refit's last step gains under this share of the deviance. Most of that gain is then
/// added without a pass.
const LARGE_TOLERANCE: f64 = 1e-5;
/// A profile's end is found when the root of its deviance is this near the normal quantile.
const PROFILE_TOLERANCE: f64 = 1e-7;
/// The secant method needs about four steps; this many allow for bisection.
const MAX_PROFILE_STEPS: usize = 60;
/// A row with a leverage this near 1 decides some weight alone, so no fit exists without it.
pub(crate) const FULL_LEVERAGE: f64 = 1.0 - 1e-10;

/// θ holds, for each class but the first, a weight for each of `columns`.
pub(crate) struct Likelihood<'a> {
    /// The columns of the model's design that have an estimate, ascending.
    columns: Vec<usize>,
    table: Subset,
    loss: &'static dyn Loss,
    control: &'a Control,
    fit: Point,
    /// Fisher's information at the fit, as a mean over the rows.
    information: Matrix,
}

/// The risk as a function of only the `free` entries of `theta`.
struct Restricted<'a> {
    risk: Risk<'a>,
    theta: Vector,
    free: &'a [usize],
}

impl Objective for Restricted<'_> {
    fn evaluate(&self, theta: Vector, hessian: bool) -> Result<Point> {
        let mut whole = self.theta.clone();
        for (&place, &weight) in self.free.iter().zip(&theta) {
            whole[place] = weight;
        }
        let point = self.risk.evaluate(whole, hessian)?;
        Ok(Point {
            theta,
            gradient: point.gradient.select_rows(self.free),
            hessian: (point.hessian)
                .map(|all| all.select_rows(self.free).select_columns(self.free)),
            ..point
        })
    }

    fn control(&self) -> &Control {
        self.risk.control()
    }
}

impl<'a> Likelihood<'a> {
    /// The weights are those for terms centred as the design of `data` is.
    pub fn new(
        data: Data,
        columns: Vec<usize>,
        offsets: &[usize],
        affine: &Affine,
        link: Link,
        control: &'a Control,
    ) -> Result<Self> {
        let loss: &dyn Loss = match link {
            Link::Logit => &CrossEntropy,
            Link::Probit => &ProbitLoss,
        };
        let vectors = data.rows.classes() - 1;
        let weights = affine
            .per_class(data.design.centre(), data.rows.classes())
            .select_rows(&columns);
        let theta = Vector::from_fn(columns.len() * vectors, |place, _| {
            let row = weights.row(place % columns.len());
            row[place / columns.len() + 1] - row[0]
        });
        let table = Subset {
            design: data
                .design
                .select(&columns)
                .with_offsets(data.design, offsets),
            rows: data.rows.clone(),
        };
        let mut fit = Risk::new(table.data(control), vectors, loss)
            .unpenalised(theta, Some(Curvature::Information))?;
        Ok(Self {
            columns,
            table,
            loss,
            control,
            information: fit.hessian.take().expect("it was asked for"),
            fit,
        })
    }

    fn vectors(&self) -> usize {
        self.table.rows.classes() - 1
    }

    fn risk(&self) -> Risk<'_> {
        Risk::new(self.table.data(self.control), self.vectors(), self.loss)
    }

    fn place(&self, output: usize, column: usize) -> usize {
        output * self.columns.len() + self.columns.partition_point(|&other| other < column)
    }

    /// The deviance that is added by moving each weight at `held` by its entry of `moves`, and
    /// fitting the others again.
    fn deviance_holding(&self, held: &[usize], moves: &Vector) -> Result<f64> {
        let free: Vec<usize> = (0..self.fit.theta.len())
            .filter(|place| !held.contains(place))
            .collect();
        let free_rows = self.information.select_rows(&free);
        let hessian = free_rows.select_columns(&free);
        let hessian = Arc::new(Cholesky::new(hessian, Cholesky::SINGULAR, self.control)?);

        // The start is where a quadratic likelihood would peak: Δfree = −H_ff⁻¹·H_fh·Δheld.
        let mut step = Vector::zeros(self.fit.theta.len());
        let followed = -hessian.solve(&(free_rows.select_columns(held) * moves));
        for (&place, &length) in held.iter().zip(moves).chain(free.iter().zip(&followed)) {
            step[place] = length;
        }
        let theta = &self.fit.theta + &step;
        let start = theta.select_rows(&free);
        let restricted = Restricted {
            risk: self.risk(),
            theta,
            free: &free,
        };
        let start = restricted.evaluate(start, false)?;
        let mut tolerance = NEWTON_TOLERANCE;
        if self.table.rows.len() >= MIN_LARGE_ROWS {
            // No term can be worth more than the intercepts alone lose, which is under ln K a row.
            let most = (self.table.rows.classes() as f64).ln();
            let rise = start.loss.min(most) - self.fit.loss;
            tolerance = tolerance.max(LARGE_TOLERANCE * rise / most);
        }
        let mut trace = Trace::default();
        trace.record(&restricted, &start);
        let run = finisher(&restricted.risk, hessian, tolerance).run(&restricted, start, trace)?;
        ensure!(
            run.converged,
            "a fit with some weights held fixed did not converge, since the classes are almost \
             separated; fit the model again with fewer terms"
        );
        Ok((2.0 * self.table.rows.total() * (run.end.loss - self.fit.loss)).max(0.0))
    }

    /// The deviance that is added by leaving these columns out.
    pub fn deviance_without(&self, columns: &[usize]) -> Result<f64> {
        if columns.is_empty() {
            return Ok(0.0);
        }
        let held: Vec<usize> = (0..self.vectors())
            .flat_map(|output| {
                columns
                    .iter()
                    .map(move |&column| self.place(output, column))
            })
            .collect();
        self.deviance_holding(&held, &-self.fit.theta.select_rows(&held))
    }

    /// How far one weight can move before the deviance has risen by z². The search starts at
    /// `guess`, whose sign gives the side. It is NaN if the deviance never rises so far.
    pub fn profile(&self, output: usize, column: usize, z: f64, guess: f64) -> Result<f64> {
        let held = [self.place(output, column)];
        // The root of the deviance is nearly linear in the multiple of `guess`, which suits secants.
        let mut bracket = 0.0..f64::INFINITY;
        let mut last_multiple = 0.0;
        let mut last_root = 0.0;
        let mut multiple = 1.0;
        for _ in 0..MAX_PROFILE_STEPS {
            let moves = Vector::from_element(1, multiple * guess);
            let root = self.deviance_holding(&held, &moves)?.sqrt();
            let secant = multiple + (z - root) * (multiple - last_multiple) / (root - last_root);
            if (root - z).abs() < PROFILE_TOLERANCE
                || bracket.end - bracket.start < PROFILE_TOLERANCE
            {
                return Ok(multiple * guess);
            }
            if root < z {
                bracket.start = multiple;
            } else {
                bracket.end = multiple;
            }
            last_multiple = multiple;
            last_root = root;
            multiple = if bracket.contains(&secant) {
                secant.min(2.0 * multiple)
            } else {
                bracket.start.midpoint(bracket.end).min(2.0 * multiple)
            };
        }
        Ok(f64::NAN)
    }

    /// Each row's leverage and Cook's distance, in turn. With M the row's information about its
    /// scores, V their covariance, g its gradient by them and p the number of weights,
    ///
    /// ```text
    /// leverage = tr(MV)        u = (I − MV)⁻¹g        distance = uᵀVu / p
    /// ```
    ///
    /// which for two classes are R's `hatvalues` and `cooks.distance`.
    pub fn influence(&self) -> Result<Vec<f64>> {
        let summed = &self.information * self.table.rows.total();
        let root =
            Cholesky::new(summed, Cholesky::SINGULAR, self.control)?.whitener(self.control)?;
        let width = self.columns.len();
        let roots: Vec<Matrix> = (0..self.vectors())
            .map(|output| root.rows(output * width, width).into_owned())
            .collect();
        let write = |out: &mut [f64], (rows, scratch): &mut (RowTerms, Vec<Block>), tile: &Tile| {
            tile.multiply(self.fit.theta.as_slice(), 1, &mut rows.scores);
            tile.add_offsets(&mut rows.scores);
            self.loss.evaluate(tile, rows);
            scratch.resize_with(roots.len(), Block::default);
            match &roots[..] {
                [root] => self.binary_influence(root, tile, rows, &mut scratch[0], out),
                _ => self.softmax_influence(&roots, tile, rows, scratch, out),
            }
        };
        let data = self.table.data(self.control);
        data.map(root.ncols() * self.vectors(), 2, write)
    }

    fn binary_influence(
        &self,
        root: &Matrix,
        tile: &Tile,
        rows: &RowTerms,
        variances: &mut Block,
        out: &mut [f64],
    ) {
        let mut information = vec![0.0; tile.rows()];
        self.loss.information(tile, rows, (1, 1), &mut information);
        tile.squared_norms(root.as_slice(), variances);
        let gradients = rows.residuals.column(1);
        for (row, (out, variance)) in out.chunks_mut(2).zip(variances.column(0)).enumerate() {
            let leverage = information[row] * variance;
            out[0] = leverage;
            out[1] = if leverage < FULL_LEVERAGE {
                (gradients[row] / (1.0 - leverage)).powi(2) * variance / root.ncols() as f64
            } else {
                f64::NAN
            };
        }
    }

    fn softmax_influence(
        &self,
        roots: &[Matrix],
        tile: &Tile,
        rows: &RowTerms,
        whitened: &mut [Block],
        out: &mut [f64],
    ) {
        let size = roots.len();
        let weights = roots[0].ncols();
        for (root, block) in roots.iter().zip(whitened.iter_mut()) {
            tile.multiply(root.as_slice(), 0, block);
        }
        // These have a column for each cell of M or V, and a row for each of the tile's.
        let mut informations = Matrix::zeros(tile.rows(), size * size);
        let mut covariances = informations.clone();
        let cells = (informations.as_mut_slice().chunks_mut(tile.rows()))
            .zip(covariances.as_mut_slice().chunks_mut(tile.rows()));
        for (cell, (information, covariance)) in cells.enumerate() {
            let k = cell % size;
            let l = cell / size;
            self.loss
                .information(tile, rows, (k + 1, l + 1), information);
            for j in 0..weights {
                let pairs = whitened[k].column(j).iter().zip(whitened[l].column(j));
                for (sum, (a, b)) in covariance.iter_mut().zip(pairs) {
                    *sum += a * b;
                }
            }
        }
        for (row, out) in out.chunks_mut(2).enumerate() {
            let square =
                |all: &Matrix| Matrix::from_iterator(size, size, all.row(row).iter().copied());
            let covariance = square(&covariances);
            let hat = square(&informations) * &covariance;
            let gradient = Vector::from_fn(size, |k, _| rows.residuals.column(k + 1)[row]);
            out[0] = hat.trace();
            let pull = (Matrix::identity(size, size) - hat).lu().solve(&gradient);
            out[1] = pull.map_or(f64::NAN, |u| u.dot(&(covariance * &u)) / weights as f64);
        }
    }
}
