//! Every threshold of a fit, with its reason, and the cost model that chooses between solvers.
//!
//! A *decrement* is Newton's gᵀH⁻¹g / 2, the fall in the loss that a step promises. Tolerances on
//! it are shares of the loss.

use crate::numeric::Data;

// When a solver stops.

/// Newton's method stops here, and then takes one more step, which squares the error.
pub const NEWTON_TOLERANCE: f64 = 1e-14;
/// A last quasi-Newton step does not square the error, so that solver goes further.
pub const QUASI_NEWTON_TOLERANCE: f64 = 1e-18;
/// From here on the Hessian hardly changes, so quasi-Newton steps can go on from it.
pub const NEAR_TOLERANCE: f64 = 2e-3;
/// Enough to compare the held-out losses of neighbouring penalties.
pub const PATH_TOLERANCE: f64 = 1e-8;
/// The lasso has converged once no entry of the gradient is further than this from its penalty.
pub const LASSO_TOLERANCE: f64 = 1e-9;
/// Enough to compare the held-out losses of neighbouring lassos.
pub const LASSO_PATH_TOLERANCE: f64 = 1e-5;
/// Firth's objective holds a log-determinant, whose rounding error hides any smaller decrement.
pub const FIRTH_TOLERANCE: f64 = 1e-15;

/// A step moves a wild row's score by about 1, and a value of 10ᵏ takes 5k steps to absorb.
pub const MAX_NEWTON_STEPS: usize = 400;
/// With a Hessian to steer by, tens of steps are usual. The limit only guards against a stall.
pub const MAX_PRECONDITIONED_STEPS: usize = 2000;
/// Without one, an ill-conditioned table can take thousands.
pub const MAX_PLAIN_STEPS: usize = 20_000;
/// The default for `steps=` with `solver=newton`, which converges in about ten.
pub const IRLS_STEPS: usize = 100;
/// The default for `steps=` with `solver=gd`.
pub const DESCENT_STEPS: usize = 10_000;
/// The default for `steps=` with `batch=`, where a step sweeps all the rows.
pub const BATCH_SWEEPS: usize = 100;
/// The default for `steps=` with `l1=`, whose proximal Newton steps converge in tens.
pub const LASSO_STEPS: usize = 300;

// Separation.

/// The penalty when no maximum exists: a normal prior with sd 2.5 on standardised terms (Gelman
/// and others, 2008, with a normal in place of their Cauchy).
pub const FALLBACK_L2: f64 = 0.16;
/// An ordinary table is near its optimum by this step. Only after it is every step tested.
pub const FIRST_TESTED_STEP: usize = 7;
/// A step shows that an optimum exists if it would leave every residual this share of itself.
pub const MAX_RESIDUAL_CHANGE: f64 = 0.5;
/// Under this pivot the Hessian's smallest direction is rounding error, and so is its step.
pub const MIN_TRUSTED_PIVOT: f64 = 1e-13;
/// A separating direction must raise some row's score by this much, which rounding cannot.
pub const MIN_RISE: f64 = 1e-3;
/// A fall under this share of the largest rise may be rounding error, and is worth a closer look.
pub const NEGLIGIBLE_FALL: f64 = 1e-9;
/// A row is on the boundary if its fall is under this share of the terms that make up its score.
pub const ON_BOUNDARY: f64 = 1e-7;
/// Entries of a step under this share of its largest are probably still converging, while the
/// largest run away.
pub const CONVERGING_SHARE: f64 = 1e-2;

// Coordinates.

/// From this many rows on, an unpenalised fit standardises by a sample and saves a pass.
pub const MIN_ROWS_FOR_ROUGH_SCALES: usize = 40_000;
/// The size of that sample.
pub const ROUGH_SCALE_ROWS: usize = 4000;
/// A mean this many quartile ranges from the median is a wild row's doing. Centring on it would
/// make the other rows all but constant.
pub const MAX_MEAN_SHIFT: f64 = 1e3;

// Samples of a large table.

/// A sample with this many rows for each parameter is likely to have an optimum.
const SAMPLE_ROWS_PER_PARAMETER: usize = 12;
/// A smaller sample saves no time, and often misses a rare level.
pub const MIN_SAMPLE_ROWS: usize = 2000;
/// A table must be this many samples long for one to pay.
const MIN_SAMPLES_PER_TABLE: usize = 3;
/// Under this many rows × parameters, the whole fit takes about a millisecond.
const MIN_SAMPLED_CELLS: usize = 300_000;
/// The passes over a sample that come before its Hessian.
const WARM_UP_PASSES: f64 = 8.0;
/// `Data::compact` copies a sixth of a table at most, and a sample comes out a little over its size.
const MAX_SAMPLE_SHARE: f64 = 1.0 / 6.3;
/// Columns that leave this share of their variance in a few rows are independent in the table.
pub const CLEAR_PIVOT: f64 = 1e-8;
/// Under this share of the intercepts' loss, the rows near the boundary are too few for a fair
/// sample.
pub const NEARLY_SEPARATED: f64 = 0.1;
/// Following a separating step this many times sets the rows that refute it far behind the rest.
pub const RUNAWAY_STEPS: f64 = 20.0;
/// A sample's Hessian that has not led to the optimum in this many steps misses something.
pub const MAX_SAMPLE_STEPS: usize = 60;
/// The same for the lasso, whose steps are Newton's.
pub const MAX_SAMPLE_LASSO_STEPS: usize = 15;
/// The tightest tolerance of a fit from a sample. The step for the standard errors squares it.
const MIN_SAMPLE_TOLERANCE: f64 = 2e-11;
/// The loosest, which a fold takes: its scores feel the error far less than the digits shown.
pub const FOLD_TOLERANCE: f64 = 1e-9;
/// A lower bound on the decrement may pass the tolerance by this much before the end is doubted.
pub const DOUBT_FACTOR: f64 = 1e4;

// The choice of solver.

/// Newton's method goes all the way while a Hessian costs no more than this many plain passes.
pub const CHEAP_HESSIAN: usize = 3;
/// Past this many parameters, factoring a Hessian costs more than the steps that it saves.
const MAX_TALL_HESSIAN: usize = 2500;
/// With few rows for each term, the penalty makes plain steps converge fast, and so sooner.
const MAX_WIDE_HESSIAN: usize = 400;
/// From this many rows for each weight vector, Firth's estimate is close to the plain one.
pub const MIN_ROWS_NEAR_FIRTH: usize = 1000;
/// A step of Firth's fit may move a standardised weight by this much, plus the largest weight.
pub const MAX_FIRTH_STEP: f64 = 5.0;
/// The terms that a lasso step may bring in, unless more are active already.
pub const MIN_ENTERING_TERMS: usize = 100;

/// What passes over some rows cost, for `vectors` weight vectors.
#[derive(Clone, Copy)]
pub struct Costs<'a> {
    pub data: Data<'a>,
    pub vectors: usize,
}

impl Costs<'_> {
    fn dimension(self) -> usize {
        self.data.design.width() * self.vectors
    }

    /// The multiply-adds for each number read, in a pass with or without the Hessian.
    pub fn products(self, hessian: bool) -> usize {
        let blocks = self.vectors * (self.vectors + 1) / 2;
        let gram = blocks * (self.data.design.dense_width() / 2 + 4);
        2 * self.vectors + if hessian { gram } else { 0 }
    }

    /// How many plain passes one with the Hessian costs, its factoring included.
    pub fn hessian_price(self) -> usize {
        let factoring = self.dimension().pow(3) / 2 / self.data.rows.len();
        let with_hessian = self.data.row_cost(self.products(true)) + factoring;
        with_hessian.div_ceil(self.data.row_cost(self.products(false)))
    }

    /// Whether a Hessian is worth forming for a penalised fit, which can do without.
    pub fn affords_hessian(self) -> bool {
        let is_tall = 2 * self.data.design.width() <= self.data.rows.len();
        let limit = if is_tall {
            MAX_TALL_HESSIAN
        } else {
            MAX_WIDE_HESSIAN
        };
        self.min_sample_size().is_some() || self.dimension() <= limit
    }

    /// The fewest rows that are likely to have an optimum, if the table is large enough for a
    /// sample to pay.
    pub fn min_sample_size(self) -> Option<usize> {
        let rows = self.data.rows.len();
        let size = (SAMPLE_ROWS_PER_PARAMETER * self.dimension()).max(MIN_SAMPLE_ROWS);
        let pays =
            MIN_SAMPLES_PER_TABLE * size <= rows && rows * self.dimension() >= MIN_SAMPLED_CELLS;
        pays.then_some(size)
    }

    /// The sample that makes the whole fit cheapest. With d parameters, the optimum of m rows is
    /// about d/2m above the table's, and each step that their Hessian steers leaves about 2d/m of
    /// what it found.
    pub fn best_sample_size(self) -> Option<usize> {
        const GOAL: f64 = 1e-11;
        const GROWTH: f64 = 1.25;
        let rows = self.data.rows.len() as f64;
        let dimension = self.dimension() as f64;
        let passes = |size: f64| {
            let steps = (dimension / (2.0 * size) / GOAL).ln() / (size / (2.0 * dimension)).ln();
            (self.hessian_price() as f64 + WARM_UP_PASSES) * size / rows + steps
        };
        let smallest = self.min_sample_size()? as f64;
        let larger =
            |size: &f64| Some(size * GROWTH).filter(|next| *next <= MAX_SAMPLE_SHARE * rows);
        let sizes = std::iter::successors(Some(smallest), larger);
        Some(sizes.min_by(|&a, &b| passes(a).total_cmp(&passes(b)))? as usize)
    }

    /// Weights that are each ε standard errors out leave a loss of ε²·d/2n. This allows an ε of
    /// about 0.0003.
    pub fn sample_tolerance(self) -> f64 {
        let tolerance = 1e-7 * self.dimension() as f64 / self.data.rows.len() as f64;
        tolerance.clamp(MIN_SAMPLE_TOLERANCE, FOLD_TOLERANCE)
    }

    /// The quasi-Newton steps after which a fresh Hessian is worth its price.
    pub fn refresh_steps(self) -> usize {
        10 + self.hessian_price()
    }

    /// The same along a path of penalties, where each start is close and few steps are expected.
    pub fn path_refresh_steps(self) -> usize {
        3 + self.hessian_price()
    }

    /// The cheap steps on a sample before its first Hessian. The dearer that is, the more pay.
    pub fn warm_up_steps(self) -> usize {
        5 + 2 * self.hessian_price().min(20)
    }
}
