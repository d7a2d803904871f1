//! `solver=auto`: the fewest passes to the optimum, deciding on the way whether there is one.
//!
//! Newton's method runs on a sample of the rows, or on all of a small table, until it is near. Quasi-Newton steps on all
//! the rows then start from that Hessian, and each gains several digits for the price of one pass.

use super::objective::Likelihood;
use super::separation::{Verdict, judge};
use super::terms::Terms;
use crate::base::Result;
use crate::numeric::{Cholesky, Rows, Vector};
use crate::solver::{NewtonStep, Objective, Point, QuasiNewton, Run, Step, Trace, newton};

/// Gains, as shares of the loss, at which a solver stops. Each stop is followed by one more step that costs no pass.
pub(super) const NEWTON_TOLERANCE: f64 = 1e-14;
pub(super) const QUASI_NEWTON_TOLERANCE: f64 = 1e-18;
/// For tables large enough to sample. The Hessian for the standard errors squares what error is left.
const LARGE_TABLE_TOLERANCE: f64 = 2e-11;
/// Newton hands over once its step promises less than this.
const NEAR: f64 = 2e-3;
const MOST_NEWTON_STEPS: usize = 100;

pub(super) struct Solution {
    pub run: Run,
    /// The Hessian at the end, if the solver had it.
    pub factor: Option<Cholesky>,
}

impl From<Run> for Solution {
    fn from(run: Run) -> Self {
        Self { run, factor: None }
    }
}

impl Solution {
    /// Ends a Newton run by taking its last, tiny step.
    pub fn of_newton(mut run: Run, last: NewtonStep) -> Self {
        if run.converged {
            run.end.polish(&last.direction);
        }
        Self { run, factor: Some(last.factor) }
    }
}

pub(super) enum Outcome {
    Found(Box<Solution>),
    /// With a direction along which the likelihood rises for ever, if one was found.
    Separated(Option<Vector>),
}

/// How many plain passes one with the Hessian costs, its factoring included.
fn hessian_price(objective: &Likelihood) -> usize {
    let data = objective.data;
    let factoring = objective.dimension().pow(3) / 2 / data.rows.len();
    (data.row_cost(objective.products(true)) + factoring).div_ceil(data.row_cost(objective.products(false)))
}

/// A sample whose Hessian is close to the table's, weighted back to the table's class totals. Small tables get none.
pub(super) fn sample(objective: &Likelihood) -> Option<Rows> {
    let (rows, width) = (objective.data.rows, objective.data.design.width());
    let size = (rows.len() / (12 * hessian_price(objective))).max(12 * objective.dimension()).max(2000);
    if 3 * size > rows.len() || rows.len() * objective.dimension() < 300_000 {
        return None;
    }
    let (per_class, run) = ((size / (4 * rows.classes())).max(4 * width), if size > 20_000 { 128 } else { 32 });
    Some(rows.representative_sample(size, per_class, run))
}

/// Newton from zero until its gain is under `tolerance` and, if `may_be_separated`, an optimum is known to exist.
/// Gives the direction of separation if there is none.
fn approach(
    objective: &Likelihood,
    tolerance: f64,
    may_be_separated: bool,
) -> Result<Result<(Run, NewtonStep), Vector>> {
    let mut verdict = if may_be_separated { Verdict::Unknown } else { Verdict::Exists };
    let mut stop = |point: &Point, step: &NewtonStep| {
        let near = step.gain <= tolerance * point.loss;
        // The test costs a pass, and ordinary tables are near before it could say anything else.
        if verdict == Verdict::Unknown && (near || step.number >= 7) {
            verdict = judge(objective, point, step)?;
        }
        Ok(if verdict == Verdict::Exists { near } else { verdict == Verdict::Separated || step.gain < 1e-24 })
    };
    let (run, last) =
        newton(objective, Vector::zeros(objective.dimension()), MOST_NEWTON_STEPS, NEWTON_TOLERANCE, &mut stop)?;
    if verdict == Verdict::Unknown {
        verdict = judge(objective, &run.end, &last)?;
    }
    Ok(match verdict {
        Verdict::Exists => Ok((run, last)),
        Verdict::Separated => Err(last.direction),
        // The Hessian has vanished in some direction, so the rows that bear on it are fitted perfectly.
        Verdict::Unknown => Err(run.end.theta),
    })
}

fn solve(terms: &Terms, sample: Option<&Rows>) -> Result<Outcome> {
    let (objective, may_be_separated) = (terms.objective(), terms.l2 == 0.0);
    let price = hessian_price(&objective);
    let finish = |metric, tolerance| QuasiNewton {
        metric: Some(metric),
        refresh_after: 10 + price,
        most_steps: 2000,
        tolerance,
    };
    // If a full-rank sample has an optimum, so has the table. If it has none, that says nothing.
    if let Some(sample) = sample
        && let Ok((run, last)) = approach(&terms.objective_on(sample), NEAR, may_be_separated)?
    {
        let mut trace = Trace::default();
        let at_zero = Step { loss: (sample.classes() as f64).ln(), ..run.trace.steps[0] };
        trace.push(at_zero, &Vector::zeros(terms.dimension()));
        let start = objective.evaluate(run.end.theta + last.direction, false)?;
        trace.record(&objective, &start);
        return Ok(Outcome::Found(Box::new(
            finish(last.factor, LARGE_TABLE_TOLERANCE).run(&objective, start, trace)?.into(),
        )));
    }
    Ok(match approach(&objective, if price <= 3 { NEWTON_TOLERANCE } else { NEAR }, may_be_separated)? {
        Err(direction) => Outcome::Separated(Some(direction)),
        Ok((run, last)) if run.converged => Outcome::Found(Box::new(Solution::of_newton(run, last))),
        Ok((run, last)) => Outcome::Found(Box::new(
            finish(last.factor, QUASI_NEWTON_TOLERANCE).run(&objective, run.end, run.trace)?.into(),
        )),
    })
}

/// Leaves out of `terms` those that earlier ones determine, and looks for the maximum-likelihood fit.
pub(super) fn unpenalised(terms: &mut Terms) -> Result<Outcome> {
    terms.hessian_fits()?;
    let sample = sample(&terms.objective());
    let factor = |rows: &Rows, tolerance: f64| {
        let data = terms.task.data.with_design(&terms.design).with_rows(rows);
        Cholesky::new(data.gram()?, tolerance, data.control)
    };
    // Columns that are clearly independent in a sample are so in the table.
    if !sample.as_ref().map_or(Ok(false), |sample| factor(sample, 1e-8).map(|factor| factor.is_full_rank()))? {
        let independent = factor(terms.task.data.rows, Cholesky::ALIASED)?.independent();
        if independent.len() < terms.columns.len() {
            terms.keep(independent.into_iter().map(|place| terms.columns[place]).collect());
        }
    }
    solve(terms, sample.as_ref())
}

/// Whether a Hessian is worth forming. With very many parameters, one costs more than all the steps that it would save.
fn affords_hessian(terms: &Terms, sampled: bool) -> bool {
    let tall = 2 * terms.columns.len() <= terms.task.data.rows.len();
    terms.hessian_fits().is_ok() && (sampled || terms.dimension() <= if tall { 2500 } else { 400 })
}

fn quasi_newton_from(objective: &Likelihood, start: Vector, metric: Option<Cholesky>, tolerance: f64) -> Result<Run> {
    let (start, mut trace) = (objective.evaluate(start, false)?, Trace::default());
    trace.record(objective, &start);
    let refresh_after = if metric.is_some() { 3 + hessian_price(objective) } else { usize::MAX };
    QuasiNewton { metric, refresh_after, most_steps: 20_000, tolerance }.run(objective, start, trace)
}

/// Minimises a penalised objective, which always has an optimum.
pub(super) fn penalised(terms: &Terms) -> Result<Solution> {
    let sample = sample(&terms.objective());
    if affords_hessian(terms, sample.is_some())
        && let Outcome::Found(solution) = solve(terms, sample.as_ref())?
    {
        return Ok(*solution);
    }
    Ok(quasi_newton_from(&terms.objective(), Vector::zeros(terms.dimension()), None, QUASI_NEWTON_TOLERANCE)?.into())
}

/// Goes from the optimum of a nearby penalty to near enough this one's for comparing held-out losses.
pub(super) fn roughly_from(terms: &Terms, start: Vector) -> Result<Vector> {
    let (objective, mut metric) = (terms.objective(), None);
    let sample = sample(&objective);
    if affords_hessian(terms, sample.is_some()) {
        let mut point =
            terms.objective_on(sample.as_ref().unwrap_or(objective.data.rows)).evaluate(start.clone(), true)?;
        metric = Some(NewtonStep::at(&mut point, 0, &objective)?.factor);
    }
    Ok(quasi_newton_from(&objective, start, metric, 1e-8)?.end.theta)
}
