//! The l1 penalty, by proximal Newton steps on the terms that are in play. The others stay exactly zero.

use super::optimum::Solution;
use super::sampling::sample;
use super::terms::Terms;
use crate::base::Result;
use crate::numeric::Vector;
use crate::solver::{Objective, Point, Run, Step, Trace, minimise_with_l1, violation};

/// Converged once no gradient entry is further than this from its penalty.
const TOLERANCE: f64 = 1e-9;
const MAX_STEPS: usize = 300;

/// The intercept, the terms that have a weight, and those that most want one: as places among the kept columns.
fn in_play(point: &Point, violations: &[f64], width: usize) -> Vec<usize> {
    let largest = |values: &[f64], place: usize| {
        values
            .iter()
            .skip(place)
            .step_by(width)
            .fold(0.0, |most: f64, value| most.max(value.abs()))
    };
    let (mut playing, mut waiting): (Vec<usize>, Vec<usize>) =
        (0..width).partition(|&place| place == 0 || largest(point.theta.as_slice(), place) > 0.0);
    waiting.retain(|&place| largest(violations, place) > 0.0);
    waiting.sort_by(|&a, &b| largest(violations, b).total_cmp(&largest(violations, a)));
    playing.extend(waiting.into_iter().take(playing.len().max(100)));
    playing.sort_unstable();
    playing
}

pub(super) fn fit(terms: &mut Terms, max_steps: Option<usize>) -> Result<Solution> {
    // The penalty tells apart what the likelihood cannot, so every one of several classes has its own vector.
    terms.vectors += usize::from(terms.vectors > 1);
    let (objective, width, rows) = (terms.objective(), terms.columns.len(), terms.task.data.rows);
    let penalties: Vec<f64> = (0..terms.dimension())
        .map(|i| {
            if i % width == 0 {
                0.0
            } else {
                terms.l1 / rows.total()
            }
        })
        .collect();
    let penalised = |point: &Point| {
        point.value
            + point
                .theta
                .iter()
                .zip(&penalties)
                .map(|(weight, penalty)| penalty * weight.abs())
                .sum::<f64>()
    };
    let (mut point, mut trace, mut sample) = (
        objective.evaluate(Vector::zeros(terms.dimension()), false)?,
        Trace::default(),
        sample(&objective),
    );
    loop {
        let violations: Vec<f64> = (0..penalties.len())
            .map(|i| violation(point.theta[i], point.gradient[i], penalties[i]))
            .collect();
        let worst = violations.iter().copied().fold(0.0, f64::max);
        trace.push(
            Step {
                loss: point.loss,
                gradient: worst,
            },
            &point.theta,
        );
        if worst <= TOLERANCE || trace.iterations() >= max_steps.unwrap_or(MAX_STEPS) {
            return Ok(Run {
                end: point,
                converged: worst <= TOLERANCE,
                trace,
            }
            .into());
        }
        objective
            .control()
            .report("proximal Newton steps", trace.iterations(), 0);
        // A sample's Hessian that has not led home by now misses something, such as a rare level.
        sample.take_if(|_| trace.iterations() > 15);

        let (playing, mut part) = (in_play(&point, &violations, width), terms.clone());
        part.keep(playing.iter().map(|&place| terms.columns[place]).collect());
        part.hessian_fits()?;
        let places: Vec<usize> = (0..terms.vectors)
            .flat_map(|k| playing.iter().map(move |place| k * width + place))
            .collect();
        let theta = point.theta.select_rows(&places);
        let hessian = part
            .objective_on(sample.as_ref().unwrap_or(rows))
            .evaluate(theta.clone(), true)?
            .hessian
            .expect("it was asked for");
        let own: Vec<f64> = places.iter().map(|&i| penalties[i]).collect();
        let goal = minimise_with_l1(
            &hessian,
            point.gradient.select_rows(&places),
            theta.clone(),
            &own,
            0.01 * worst,
            objective.control(),
        )?;

        let mut accepted = None;
        for length in (0..50).map(|halvings| 0.5f64.powi(halvings)) {
            let mut next = point.theta.clone();
            places
                .iter()
                .enumerate()
                .for_each(|(j, &i)| next[i] = theta[j] + length * (goal[j] - theta[j]));
            accepted = Some(objective.evaluate(next, false)?)
                .filter(|next| penalised(next) <= penalised(&point) * (1.0 + 1e-14));
            if accepted.is_some() {
                break;
            }
        }
        let Some(next) = accepted else {
            return Ok(Run {
                end: point,
                converged: false,
                trace,
            }
            .into());
        };
        point = next;
    }
}
