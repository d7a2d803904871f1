//! The way to a large table's optimum in three or four passes.
//!
//! Cheap steps on a sample come near its optimum, and one Newton step there shows that it has one: then so has the table.
//! That step's Hessian steers quasi-Newton steps on all the rows. A fold starts from the whole table's answer instead.

use super::objective::Likelihood;
use super::optimum::{NEAR, Outcome, Solution, approach, finisher};
use super::sampling::{hessian_price, min_size, sample, sample_of, sharpened};
use super::separation::Movement;
use super::terms::Terms;
use crate::base::Result;
use crate::model::Kinship;
use crate::numeric::{Cholesky, Matrix, Rows, Standardizer, Subset, Vector};
use crate::solver::{Objective, Preconditioner, QuasiNewton, Trace};
use std::sync::Arc;

/// The share of the loss that a fit may leave, at least and at most. The Hessian for the standard errors then squares
/// the error. A fold takes the most, since its scores feel the error far less than the few digits that are shown.
const MIN_TOLERANCE: f64 = 2e-11;
const MAX_TOLERANCE: f64 = 1e-9;
/// Under this share of the intercepts' loss, the rows near the boundary are too few for a fair sample.
const NEARLY_SEPARATED: f64 = 0.1;

/// Where the fit to a whole table ended, for its folds to start from.
pub(crate) struct Landmark {
    /// The coordinates: how the columns were standardised, and which were kept.
    pub(super) spread: Standardizer,
    pub(super) columns: Vec<usize>,
    pub(super) theta: Vector,
    pub(super) hessian: Arc<Cholesky>,
    /// If the table has no unpenalised optimum, a direction that shows it.
    pub(super) separating: Option<Vector>,
}

pub(super) struct Shortcut {
    sample: Rows,
    /// The mean of xxᵀ over a few rows.
    gram: Matrix,
    gram_factor: Cholesky,
}

/// The whole's landmark and the held-out rows, if these are a fold's terms in the whole's coordinates.
fn landmark_for<'a>(terms: &Terms<'a>) -> Option<(&'a Landmark, &'a Subset)> {
    let Kinship::Fold { whole, held_out } = terms.task.kinship else {
        return None;
    };
    let landmark = whole.landmark.get()?;
    (landmark.columns == terms.columns && landmark.spread == terms.spread)
        .then_some((landmark, held_out))
}

impl Shortcut {
    /// Nothing if the table is too small to gain by one.
    pub fn new(terms: &Terms) -> Result<Option<Self>> {
        let objective = terms.objective();
        let Some(least) = min_size(&objective) else {
            return Ok(None);
        };
        let few = sample_of(&objective, (8 * terms.columns.len()).max(2000));
        let gram = objective.data.with_rows(&few).gram()? / few.total();
        // A fold has its Hessian already, and needs a sample only to show that it has an optimum.
        let sample = if landmark_for(terms).is_some() {
            Some(sample_of(&objective, least))
        } else {
            sample(&objective)
        };
        let gram_factor = Cholesky::new(gram.clone(), 1e-8, objective.control())?;
        Ok(sample.map(|sample| Self {
            sample,
            gram,
            gram_factor,
        }))
    }

    /// Columns that are clearly independent in a few rows are so in the table.
    pub fn shows_full_rank(&self) -> bool {
        self.gram_factor.is_full_rank()
    }

    /// Near the sample's optimum, without a Hessian. With only intercepts the Hessian is (diag(π) − ππᵀ) ⊗ gram, for the
    /// class shares π, and it keeps enough of that shape to steer by.
    fn warm_up(&self, terms: &Terms, sample: &Subset) -> Result<Vector> {
        let (objective, width) = (terms.objective_of(sample), terms.columns.len());
        let shares = Vector::from_column_slice(self.sample.class_totals()) / self.sample.total();
        let mut start = Vector::zeros(terms.dimension());
        (0..terms.vectors).for_each(|k| start[k * width] = (shares[k + 1] / shares[0]).ln());
        let classes = (Matrix::from_diagonal(&shares) - &shares * shares.transpose())
            .remove_row(0)
            .remove_column(0);
        // A trace on the diagonal stands in for a rare term that the few rows lack.
        let hessian =
            Some(classes.kronecker(&(&self.gram + Matrix::identity(width, width) * 1e-6)));
        let point = objective.penalty_at(start, hessian);
        let shape = Cholesky::new(
            point.hessian.expect("it was given"),
            Cholesky::SINGULAR,
            objective.control(),
        )?;
        let solver = QuasiNewton::new(
            Preconditioner::Shape(shape),
            5 + 2 * hessian_price(&objective).min(20),
            NEAR / 10.0,
        );
        Ok(solver
            .run_from(&objective, point.theta, Trace::default())?
            .end
            .theta)
    }

    /// The outcome, unless the samples could not settle it.
    pub fn take(self, terms: &Terms) -> Result<Option<Outcome>> {
        let (objective, landmark) = (terms.objective(), landmark_for(terms));
        let compact = |rows: &Rows| {
            objective
                .data
                .with_rows(rows)
                .compact(objective.data.rows.len())
        };
        let mut rows = compact(&self.sample);
        let mut start = match landmark {
            Some((
                Landmark {
                    separating: Some(direction),
                    ..
                },
                _,
            )) if terms.l2 == 0.0 => {
                let holds = Movement::along(&objective, direction)?.separates();
                return Ok(holds.then(|| Outcome::Separated(Some(direction.clone()))));
            }
            Some((landmark, held_out)) if terms.l2 > 0.0 => {
                return self.finish_fold(terms, landmark, held_out);
            }
            Some((landmark, _)) => landmark.theta.clone(),
            None => self.warm_up(terms, &rows)?,
        };
        let (first, mut sample, mut spent) = (start.clone(), self.sample.clone(), 0);
        // Past half a table's worth of samples, the table itself is the cheaper way.
        while 2 * (spent + sample.len()) <= objective.data.rows.len() {
            let theta = match approach(&terms.objective_of(&rows), start, NEAR)? {
                Ok(_) if let Some((landmark, held_out)) = landmark => {
                    return self.finish_fold(terms, landmark, held_out);
                }
                Ok((run, last))
                    if spent > 0
                        || run.end.loss > NEARLY_SEPARATED * intercept_loss(&rows.rows) =>
                {
                    return self.finish(
                        &objective,
                        run.end.theta + last.direction,
                        last.factor,
                        tolerance(&objective),
                        trace_from_zero(terms, &rows)?,
                    );
                }
                Ok((run, _)) => {
                    start = run.end.theta.clone();
                    run.end.theta
                }
                Err(runaway) if Movement::along(&objective, &runaway.direction)?.separates() => {
                    return Ok(Some(Outcome::Separated(Some(runaway.direction))));
                }
                // The rows that refute this direction are among those that it fits worst.
                Err(runaway) => {
                    start = first.clone();
                    runaway.theta
                }
            };
            spent += sample.len();
            sample = sharpened(&objective, &sample, self.sample.len(), &theta)?;
            rows = compact(&sample);
        }
        Ok(None)
    }

    /// Quasi-Newton steps on all the rows. A wild row that the Hessian's rows lack, or have when these do not, can put
    /// it too far out to steer by. So the end is checked against the gram: no Hessian exceeds half of that (Böhning),
    /// which makes gᵀ·gram⁻¹·g a floor under the gain that is left.
    fn finish(
        &self,
        objective: &Likelihood,
        start: Vector,
        hessian: Arc<Cholesky>,
        tolerance: f64,
        trace: Trace,
    ) -> Result<Option<Outcome>> {
        let solver = QuasiNewton {
            forecasts: true,
            max_steps: 60,
            ..finisher(objective, hessian.clone(), tolerance)
        };
        let (run, width) = (solver.run_from(objective, start, trace)?, self.gram.nrows());
        let slopes = run
            .end
            .gradient
            .as_slice()
            .chunks(width)
            .map(Vector::from_column_slice);
        let floor: f64 = slopes
            .map(|slope| slope.dot(&self.gram_factor.solve(&slope)))
            .sum();
        let arrived = run.converged && floor <= 1e4 * tolerance * run.end.loss;
        Ok(arrived.then(|| {
            Outcome::Found(Box::new(Solution {
                preconditioner: Some(hessian),
                ..run.into()
            }))
        }))
    }

    /// The whole's gradient is zero at its optimum, so the fold's is minus that of the held-out rows, which are quicker to
    /// read. That gives the first Newton step.
    fn finish_fold(
        &self,
        terms: &Terms,
        landmark: &Landmark,
        held_out: &Subset,
    ) -> Result<Option<Outcome>> {
        let objective = terms.objective();
        let design = terms.standardised(&held_out.design);
        let pull = Likelihood::new(
            objective
                .data
                .with_design(&design)
                .with_rows(&held_out.rows),
            terms.vectors,
        )
        .evaluate(landmark.theta.clone(), false)?
        .gradient;
        let start = &landmark.theta
            + landmark.hessian.solve(&pull) * (held_out.rows.total() / objective.data.rows.total());
        self.finish(
            &objective,
            start,
            landmark.hessian.clone(),
            MAX_TOLERANCE,
            Trace::default(),
        )
    }
}

/// A trace that starts at zero, as every solver's does. The loss there is known, and a sample gives the gradient.
fn trace_from_zero(terms: &Terms, sample: &Subset) -> Result<Trace> {
    let (objective, mut trace) = (terms.objective_of(sample), Trace::default());
    if terms.task.reported {
        trace.record(
            &objective,
            &objective.evaluate(Vector::zeros(terms.dimension()), false)?,
        );
    }
    Ok(trace)
}

/// Weights that are each ε standard errors out leave a loss of ε²·d/2n. This allows an ε of about 0.0003.
fn tolerance(objective: &Likelihood) -> f64 {
    (1e-7 * objective.dimension() as f64 / objective.data.rows.len() as f64)
        .clamp(MIN_TOLERANCE, MAX_TOLERANCE)
}

/// −Σ π ln π.
fn intercept_loss(rows: &Rows) -> f64 {
    rows.class_totals()
        .iter()
        .map(|total| total / rows.total())
        .map(|share| -share * share.ln())
        .sum()
}
