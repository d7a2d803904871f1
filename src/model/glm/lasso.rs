//! The l1 penalty, by proximal Newton steps on an active set of terms, as in glmnet (Friedman, Hastie
//! and Tibshirani, 2010). The other terms stay exactly zero.

use super::objective::Risk;
use super::regression::{Regression, Solution};
use super::sampling::best_sample;
use super::tuning::{MAX_SAMPLE_LASSO_STEPS, MIN_ENTERING_TERMS};
use crate::base::Result;
use crate::model::summary::Route;
use crate::numeric::{Rows, Vector};
use crate::solver::{Objective, Point, Run, Step, Trace, minimise_with_l1, violation};

/// A step's quadratic model is solved to this share of the worst violation. It is only a model.
const INNER_TOLERANCE: f64 = 0.01;
/// After this many halvings a step is under the rounding error of θ.
const MAX_HALVINGS: i32 = 50;

struct Lasso<'a> {
    regression: &'a Regression<'a>,
    risk: Risk<'a>,
    /// For each entry of θ, its l1 penalty in the mean loss.
    penalties: Vec<f64>,
}

impl Lasso<'_> {
    fn value(&self, point: &Point) -> f64 {
        let weighted = point.theta.iter().zip(&self.penalties);
        point.value
            + weighted
                .map(|(weight, penalty)| penalty * weight.abs())
                .sum::<f64>()
    }

    /// The intercept, the terms that have a weight, and those that most want one, as places among
    /// the kept columns.
    fn active_set(&self, point: &Point, violations: &[f64]) -> Vec<usize> {
        let width = self.risk.data.design.width();
        let largest = |values: &[f64], place: usize| {
            let over_classes = values.iter().skip(place).step_by(width);
            over_classes.fold(0.0, |largest: f64, value| largest.max(value.abs()))
        };
        let (mut active, mut entering): (Vec<usize>, Vec<usize>) = (0..width)
            .partition(|&place| place == 0 || largest(point.theta.as_slice(), place) > 0.0);
        entering.retain(|&place| largest(violations, place) > 0.0);
        entering.sort_by(|&a, &b| largest(violations, b).total_cmp(&largest(violations, a)));
        entering.truncate(active.len().max(MIN_ENTERING_TERMS));
        active.extend(entering);
        active.sort_unstable();
        active
    }

    /// The step to the minimum of the quadratic model on the active set, whose Hessian comes from `rows`.
    fn step(&self, point: &Point, active: &[usize], rows: &Rows, tolerance: f64) -> Result<Vector> {
        let width = self.risk.data.design.width();
        let part = self
            .regression
            .moved_to(self.regression.coordinates.keeping(active));
        part.check_hessian_fits()?;
        let entries: Vec<usize> = (0..self.risk.vectors)
            .flat_map(|k| active.iter().map(move |place| k * width + place))
            .collect();
        let theta = point.theta.select_rows(&entries);
        let hessian = part
            .risk_on(rows)
            .evaluate(theta.clone(), true)?
            .hessian
            .expect("it was asked for");
        let penalties: Vec<f64> = entries.iter().map(|&entry| self.penalties[entry]).collect();
        let gradient = point.gradient.select_rows(&entries);
        let goal = minimise_with_l1(
            &hessian,
            gradient,
            theta,
            &penalties,
            tolerance,
            self.risk.control(),
        )?;
        let mut step = self.regression.zero();
        for (&entry, goal) in entries.iter().zip(&goal) {
            step[entry] = goal - point.theta[entry];
        }
        Ok(step)
    }

    /// Halves a step until it does no harm.
    fn line_search(&self, point: &Point, step: &Vector) -> Result<Option<Point>> {
        const ROUNDING: f64 = 1e-14;
        for halvings in 0..MAX_HALVINGS {
            let next = self
                .risk
                .evaluate(&point.theta + step * 0.5f64.powi(halvings), false)?;
            if self.value(&next) <= self.value(point) * (1.0 + ROUNDING) {
                return Ok(Some(next));
            }
        }
        Ok(None)
    }
}

/// The regression must have a weight vector for every one of several classes, since the penalty
/// tells apart what the likelihood cannot.
pub(super) fn solve(
    regression: &Regression,
    start: Vector,
    max_steps: usize,
    tolerance: f64,
) -> Result<Solution> {
    let rows = regression.raw.rows;
    let width = regression.coordinates.columns.len();
    let penalty = |entry: usize| {
        if entry.is_multiple_of(width) {
            0.0
        } else {
            regression.penalty.l1 / rows.total()
        }
    };
    let lasso = Lasso {
        regression,
        risk: regression.risk(),
        penalties: (0..start.len()).map(penalty).collect(),
    };
    let sample = best_sample(&lasso.risk);
    let mut point = lasso.risk.evaluate(start, false)?;
    let mut trace = Trace::default();
    let converged = loop {
        let violation_at = |(entry, &penalty): (usize, &f64)| {
            violation(point.theta[entry], point.gradient[entry], penalty)
        };
        let violations: Vec<f64> = lasso
            .penalties
            .iter()
            .enumerate()
            .map(violation_at)
            .collect();
        let worst = violations.iter().copied().fold(0.0, f64::max);
        trace.push(
            Step {
                loss: point.loss,
                gradient: worst,
            },
            &point.theta,
        );
        if worst <= tolerance || trace.iterations() >= max_steps {
            break worst <= tolerance;
        }
        lasso
            .risk
            .control()
            .report("proximal Newton steps", trace.iterations(), 0);
        let hessian_rows = match &sample {
            Some(sample) if trace.iterations() <= MAX_SAMPLE_LASSO_STEPS => sample,
            _ => rows,
        };
        let active = lasso.active_set(&point, &violations);
        let step = lasso.step(&point, &active, hessian_rows, INNER_TOLERANCE * worst)?;
        match lasso.line_search(&point, &step)? {
            Some(next) => point = next,
            None => break false,
        }
    };
    Ok(Solution::new(
        Run {
            end: point,
            converged,
            trace,
        },
        Route::ProximalNewton,
    ))
}
