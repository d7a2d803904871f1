//! The way to a large table's optimum in three or four passes. `docs/large-tables.md` explains it.
//!
//! Cheap steps on a sample come near its optimum, and one Newton step there shows that it has one.
//! Then so has the table. That step's Hessian steers quasi-Newton steps on all the rows. A fold takes
//! its start and its Hessian from the whole table's fit instead.

use super::newton::{Approach, Goal, Search, approach, finisher};
use super::objective::Risk;
use super::regression::{Regression, Solution};
use super::sampling::{best_sample, sample_of, with_worst_rows};
use super::separation::{Existence, separates};
use super::tuning::{
    CLEAR_PIVOT, DOUBT_FACTOR, FOLD_TOLERANCE, MAX_SAMPLE_STEPS, MIN_SAMPLE_ROWS, NEAR_TOLERANCE,
    NEARLY_SEPARATED, RUNAWAY_STEPS,
};
use crate::base::Result;
use crate::model::summary::Route;
use crate::model::warm_start::Optimum;
use crate::numeric::{Cholesky, Matrix, Rows, Subset, Vector};
use crate::solver::{Objective, Preconditioner, QuasiNewton, Trace};
use std::sync::Arc;

/// The optimum of a whole table in a fold's own coordinates, and the rows that the fold lacks.
pub(super) type Whole<'a> = (&'a Optimum, &'a Subset);

pub(super) struct Subsample<'a> {
    regression: &'a Regression<'a>,
    /// The mean of xxᵀ over a few rows.
    gram: Matrix,
    gram_factor: Cholesky,
}

/// What samples showed.
enum Evidence {
    /// A sample has an optimum near here.
    Near(Box<Approach>, Subset),
    Separated(Vector),
    Inconclusive,
}

/// −Σ π ln π.
pub(super) fn intercept_loss(rows: &Rows) -> f64 {
    let shares = rows.class_totals().iter().map(|total| total / rows.total());
    shares.map(|share| -share * share.ln()).sum()
}

impl<'a> Subsample<'a> {
    /// Nothing if the table is too small to gain by a sample.
    pub fn new(regression: &'a Regression<'a>) -> Result<Option<Self>> {
        let risk = regression.risk();
        if risk.costs().min_sample_size().is_none() {
            return Ok(None);
        }
        let few = sample_of(&risk, (8 * risk.data.design.width()).max(MIN_SAMPLE_ROWS));
        let gram = risk.data.with_rows(&few).gram()? / few.total();
        let gram_factor = Cholesky::new(gram.clone(), CLEAR_PIVOT, risk.control())?;
        Ok(Some(Self {
            regression,
            gram,
            gram_factor,
        }))
    }

    /// Columns that are clearly independent in a few rows are so in the table.
    pub fn shows_full_rank(&self) -> bool {
        self.gram_factor.is_full_rank()
    }

    /// `Unknown` means that samples did not settle it, and all the rows must.
    pub fn search(&self, whole: Option<Whole>, goal: Goal) -> Result<Search> {
        let risk = self.regression.risk();
        if let Some(whole) = whole
            && risk.is_penalised()
        {
            return self.finish_fold(whole);
        }
        // A fold has its Hessian already, and needs a sample only to show that it has an optimum.
        let sample = match whole {
            Some(_) => risk
                .costs()
                .min_sample_size()
                .map(|size| sample_of(&risk, size)),
            None => best_sample(&risk),
        };
        let Some(sample) = sample else {
            return Ok(Search::Unknown);
        };
        let wants_hessian = whole.is_none() && goal == Goal::Optimum;
        let start = whole.map(|(optimum, _)| optimum.theta.clone());
        match (self.sample_evidence(sample, start, wants_hessian)?, whole) {
            (Evidence::Inconclusive, _) => Ok(Search::Unknown),
            (Evidence::Separated(direction), _) => Ok(Search::Separated(direction)),
            (Evidence::Near(..), _) if goal == Goal::Existence => Ok(Search::Exists(None)),
            (Evidence::Near(..), Some(whole)) => self.finish_fold(whole),
            (Evidence::Near(near, rows), None) => {
                let Approach { run, next, .. } = *near;
                let start = run.end.theta + next.direction;
                let tolerance = risk.costs().sample_tolerance();
                self.finish(
                    start,
                    next.factor,
                    tolerance,
                    self.trace_from_zero(&rows)?,
                    Route::Subsample,
                )
            }
        }
    }

    /// Runs Newton's method on a sample. While that misleads, the rows that it fits worst join it.
    fn sample_evidence(
        &self,
        mut sample: Rows,
        start: Option<Vector>,
        wants_hessian: bool,
    ) -> Result<Evidence> {
        let risk = self.regression.risk();
        let table_rows = risk.data.rows.len();
        let compact = |rows: &Rows| risk.data.with_rows(rows).compact(table_rows);
        let mut rows = compact(&sample);
        let first_start = start.map_or_else(|| self.warm_up(&rows), Ok)?;
        let first_size = sample.len();
        let mut start = first_start.clone();
        let mut spent = 0;
        // Past half a table's worth of samples, the table itself is the cheaper way.
        while 2 * (spent + sample.len()) <= table_rows {
            let found = approach(&self.regression.risk_of(&rows), start, NEAR_TOLERANCE)?;
            let is_nearly_separated =
                found.run.end.loss <= NEARLY_SEPARATED * intercept_loss(&rows.rows);
            start = match &found.existence {
                Existence::Exists if wants_hessian && spent == 0 && is_nearly_separated => {
                    found.run.end.theta.clone()
                }
                Existence::Exists => return Ok(Evidence::Near(Box::new(found), rows)),
                Existence::Separated(direction) if separates(&risk, direction)? => {
                    return Ok(Evidence::Separated(direction.clone()));
                }
                // The sample ran away, so the next one starts afresh.
                _ => first_start.clone(),
            };
            // The rows that refute a separating direction are those that it leaves furthest behind.
            let guide = match found.existence {
                Existence::Separated(direction) => &found.run.end.theta + direction * RUNAWAY_STEPS,
                _ => found.run.end.theta,
            };
            spent += sample.len();
            sample = with_worst_rows(&risk, &sample, first_size, &guide)?;
            rows = compact(&sample);
        }
        Ok(Evidence::Inconclusive)
    }

    /// Comes near a sample's optimum without a Hessian. With only intercepts the Hessian is
    /// (diag(π) − ππᵀ) ⊗ gram, for the class shares π, and it keeps enough of that shape to steer by.
    fn warm_up(&self, sample: &Subset) -> Result<Vector> {
        /// Stands in for the variance of a rare term that the few rows lack.
        const TRACE: f64 = 1e-6;
        let risk = self.regression.risk_of(sample);
        let width = self.gram.nrows();
        let shares = Vector::from_column_slice(sample.rows.class_totals()) / sample.rows.total();
        let mut start = self.regression.zero();
        for k in 0..risk.vectors {
            start[k * width] = (shares[k + 1] / shares[0]).ln();
        }
        let classes = (Matrix::from_diagonal(&shares) - &shares * shares.transpose())
            .remove_row(0)
            .remove_column(0);
        let hessian = classes.kronecker(&(&self.gram + Matrix::identity(width, width) * TRACE));
        let point = risk.penalty_at(start, Some(hessian));
        let shape = Cholesky::new(
            point.hessian.expect("it was given"),
            Cholesky::SINGULAR,
            risk.control(),
        )?;
        let solver = QuasiNewton::new(
            Preconditioner::Shape(shape),
            risk.costs().warm_up_steps(),
            NEAR_TOLERANCE / 10.0,
        );
        Ok(solver
            .run_from(&risk, point.theta, Trace::default())?
            .end
            .theta)
    }

    /// Quasi-Newton steps on all the rows.
    ///
    /// A wild row that the Hessian's rows lack, or have when these do not, can make it too wrong to
    /// steer by. So the end is checked against the gram. No Hessian exceeds c times that (Böhning,
    /// 1992), which makes gᵀ·gram⁻¹·g / 2c a floor under the decrement.
    fn finish(
        &self,
        start: Vector,
        hessian: Arc<Cholesky>,
        tolerance: f64,
        trace: Trace,
        route: Route,
    ) -> Result<Search> {
        let risk = self.regression.risk();
        let solver = QuasiNewton {
            forecasts: true,
            max_steps: MAX_SAMPLE_STEPS,
            ..finisher(&risk, hessian.clone(), tolerance)
        };
        let run = solver.run_from(&risk, start, trace)?;
        let slopes = run
            .end
            .gradient
            .as_slice()
            .chunks(self.gram.nrows())
            .map(Vector::from_column_slice);
        let squared: f64 = slopes
            .map(|slope| slope.dot(&self.gram_factor.solve(&slope)))
            .sum();
        let floor = squared / (2.0 * risk.loss.max_curvature(risk.data.rows.classes()).max(0.5));
        if !run.converged || floor > DOUBT_FACTOR * tolerance * run.end.loss {
            return Ok(Search::Unknown);
        }
        let solution = Solution {
            preconditioner: Some(hessian),
            ..Solution::new(run, route)
        };
        Ok(Search::Exists(Some(Box::new(solution))))
    }

    /// The whole's gradient is zero at its optimum, so the fold's is minus that of the held-out rows,
    /// which are quicker to read. That gives the first Newton step.
    fn finish_fold(&self, (whole, held_out): Whole) -> Result<Search> {
        let Regression {
            raw,
            coordinates,
            loss,
            ..
        } = self.regression;
        let design = coordinates.design(&held_out.design);
        let risk = Risk::new(
            raw.with_design(&design).with_rows(&held_out.rows),
            coordinates.vectors,
            *loss,
        );
        let pull = risk.evaluate(whole.theta.clone(), false)?.gradient
            * (held_out.rows.total() / raw.rows.total());
        let start = &whole.theta + whole.hessian.solve(&pull);
        self.finish(
            start,
            whole.hessian.clone(),
            FOLD_TOLERANCE,
            Trace::default(),
            Route::WarmStart,
        )
    }

    /// A trace that starts at zero, as every solver's does. The loss there is known, and a sample
    /// gives the gradient.
    fn trace_from_zero(&self, sample: &Subset) -> Result<Trace> {
        let risk = self.regression.risk_of(sample);
        let mut trace = Trace::default();
        trace.record(&risk, &risk.evaluate(self.regression.zero(), false)?);
        Ok(trace)
    }
}
