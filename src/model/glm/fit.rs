//! The steps of a fit: decide what is estimated, solve for it, and infer its uncertainty.

use super::culprits::Ranges;
use super::descent::Schedule;
use super::newton::{self, Goal, Search};
use super::optimum::{self, Maximum, Separation};
use super::outcome::{Estimand, NoErrors, Outcome, Status};
use super::path::Path;
use super::regression::{Penalty, Regression, Solution};
use super::settings::{Ridge, StandardErrors};
use super::spec::{IfSeparated, Spec, Strategy};
use super::standardize::Coordinates;
use super::subsample::intercept_loss;
use super::tuning::{
    FALLBACK_L2, LASSO_TOLERANCE, MIN_ROWS_FOR_ROUGH_SCALES, MIN_ROWS_NEAR_FIRTH, ROUGH_SCALE_ROWS,
};
use super::{firth, inference, irls, lasso, report};
use crate::base::words::counted;
use crate::base::{Result, ensure};
use crate::model::task::Task;
use crate::model::warm_start::Optimum;
use crate::numeric::{Standardizer, Vector};
use std::sync::Arc;

pub(super) fn fit<'a>(spec: &Spec, task: Task<'a>) -> Result<Outcome<'a>> {
    let l2 = match spec.l2 {
        Ridge::Amount(l2) => l2,
        Ridge::CrossValidated => Path::ridge(task, spec.likelihood).choose(task, spec.seed)?,
    };
    let l1 = match spec.l1 {
        Ridge::Amount(l1) => l1,
        Ridge::CrossValidated => Path::lasso(task, spec.likelihood, l2)?.choose(task, spec.seed)?,
    };
    let (estimand, maximum) = if l2 > 0.0 || l1 > 0.0 {
        (with_penalty(spec, task, l1, l2)?, None)
    } else {
        without_penalty(spec, task)?
    };
    let mut outcome = solve(spec, task, estimand, maximum)?;
    infer(spec, task, &mut outcome)?;
    if task.reported && matches!(outcome.estimand.status, Status::Exists) {
        outcome.null_loss = null_loss(&outcome.estimand.regression)?;
    }
    Ok(outcome)
}

/// The moments of the task's columns.
fn standardizer(task: Task) -> Result<Standardizer> {
    match task.warm_start {
        Some(fold) => Ok(fold.standardizer.clone()),
        None => Standardizer::of(task.data),
    }
}

/// Moments from a sample, if they will do. A maximum is the same in any coordinates, as long as every
/// column is seen to vary.
fn rough_standardizer(spec: &Spec, task: Task) -> Result<Option<Standardizer>> {
    let rows = task.data.rows;
    if !matches!(spec.strategy, Strategy::Fastest)
        || rows.len() < MIN_ROWS_FOR_ROUGH_SCALES
        || task.warm_start.is_some()
    {
        return Ok(None);
    }
    let sample = rows.representative_sample(ROUGH_SCALE_ROWS, 1, 32);
    let rough = Standardizer::of(task.data.with_rows(&sample))?;
    Ok((rough.varying().len() == rough.sd.len()).then_some(rough))
}

/// In the whole table's coordinates a fold can use the whole's optimum and Hessian. A penalised fit
/// keeps other terms than an unpenalised one, so both must be of one kind.
fn inherited_coordinates(spec: &Spec, task: Task, is_penalised: bool) -> Option<Arc<Coordinates>> {
    let optimum = task.warm_start?.optimum()?;
    let applies =
        matches!(spec.strategy, Strategy::Fastest) && optimum.is_penalised == is_penalised;
    applies.then(|| optimum.coordinates.clone())
}

fn penalised_regression<'a>(
    spec: &Spec,
    task: Task<'a>,
    moments: &Standardizer,
    penalty: Penalty,
) -> Regression<'a> {
    let coordinates = inherited_coordinates(spec, task, true).unwrap_or_else(|| {
        Arc::new(Coordinates::new(
            moments,
            task.data.rows.classes(),
            task.encoding.offsets(),
        ))
    });
    Regression::new(task.data, coordinates, spec.likelihood, penalty)
}

/// Under a penalty an optimum always exists, and every term that varies is kept.
fn with_penalty<'a>(spec: &Spec, task: Task<'a>, l1: f64, l2: f64) -> Result<Estimand<'a>> {
    let moments = standardizer(task)?;
    let penalty = Penalty {
        l1,
        l2,
        units: moments.sd.clone(),
    };
    Ok(Estimand {
        regression: penalised_regression(spec, task, &moments, penalty),
        varying: moments.varying(),
        status: Status::Untested,
        fallback: false,
    })
}

/// Finds out whether the likelihood has a maximum, and returns that too if it came on the way.
fn without_penalty<'a>(spec: &Spec, task: Task<'a>) -> Result<(Estimand<'a>, Option<Solution>)> {
    let rough = rough_standardizer(spec, task)?;
    let is_rough = rough.is_some();
    let moments = rough.map_or_else(|| standardizer(task), Ok)?;
    let classes = task.data.rows.classes();
    let coordinates = inherited_coordinates(spec, task, false).unwrap_or_else(|| {
        Arc::new(
            Coordinates::new(&moments, classes, task.encoding.offsets())
                .robustly_centred(task.data),
        )
    });
    let regression = Regression::new(task.data, coordinates, spec.likelihood, Penalty::default());
    let (regression, maximum) = look_for_maximum(spec, task, regression)?;

    let (status, solution) = match maximum {
        Maximum::Exists(solution) => (Status::Exists, solution.map(|solution| *solution)),
        Maximum::Separated(separation) => (Status::Separated(separation), None),
        Maximum::Unknown => (Status::Unknown, None),
    };
    let estimand = Estimand {
        regression,
        varying: moments.varying(),
        status,
        fallback: false,
    };
    match (&estimand.status, spec.if_separated) {
        (Status::Exists, _) | (_, IfSeparated::Proceed) => Ok((estimand, solution)),
        (_, IfSeparated::Refuse) => Err(report::refusal(spec, task, &estimand)?),
        (_, IfSeparated::Penalise) => {
            let exact = if is_rough {
                standardizer(task)?
            } else {
                moments
            };
            Ok((with_fallback(spec, task, &exact, estimand.status)?, None))
        }
    }
}

fn look_for_maximum<'a>(
    spec: &Spec,
    task: Task,
    regression: Regression<'a>,
) -> Result<(Regression<'a>, Maximum)> {
    let is_firth = matches!(spec.strategy, Strategy::Firth);
    match optimum::evident_separation(task, &regression)? {
        Some(Separation::Outnumbered) => {
            ensure!(
                !is_firth,
                "`estimator=firth` needs more rows than terms; use a penalty such as `l2=1` instead"
            );
            Ok((regression, Maximum::Separated(Separation::Outnumbered)))
        }
        // With no penalty to come, the terms must still be independent.
        Some(separation) if spec.if_separated == IfSeparated::Proceed => {
            let independent = optimum::with_independent_terms(&regression)?;
            Ok((
                independent.unwrap_or(regression),
                Maximum::Separated(separation),
            ))
        }
        Some(separation) => Ok((regression, Maximum::Separated(separation))),
        None => {
            let starts_firth = is_firth
                && task.data.rows.len() > MIN_ROWS_NEAR_FIRTH * regression.coordinates.vectors;
            let is_wanted = starts_firth || matches!(spec.strategy, Strategy::Fastest);
            optimum::unpenalised(
                task,
                regression,
                if is_wanted {
                    Goal::Optimum
                } else {
                    Goal::Existence
                },
            )
        }
    }
}

/// A weak ridge penalty, for want of a maximum.
fn with_fallback<'a>(
    spec: &Spec,
    task: Task<'a>,
    moments: &Standardizer,
    status: Status,
) -> Result<Estimand<'a>> {
    /// The sd of an even flag. With its own sd, a rare one would be almost free of the penalty.
    const FLAG_UNIT: f64 = 0.5;
    let binary = Ranges::of(task.data)?.binary;
    let units = moments
        .sd
        .iter()
        .zip(binary)
        .map(|(&sd, is_binary)| if is_binary { FLAG_UNIT } else { sd });
    let l2 = FALLBACK_L2 * task.data.rows.total() / task.size();
    let penalty = Penalty {
        l1: 0.0,
        l2,
        units: units.collect(),
    };
    Ok(Estimand {
        regression: penalised_regression(spec, task, moments, penalty),
        varying: moments.varying(),
        status,
        fallback: true,
    })
}

/// θ for `start=`, or zero.
fn starting_point(spec: &Spec, task: Task, regression: &Regression) -> Result<Vector> {
    let Some(start) = spec.start else {
        return Ok(regression.zero());
    };
    let width = task.data.design.width();
    let classes = task.data.rows.classes();
    let outputs = if classes == 2 { 1 } else { classes };
    ensure!(
        start.len() == outputs * width,
        "`start=` needs {} for {}{}, not {}",
        counted(width, "number"),
        task.encoding.names(0..width),
        if outputs == 1 {
            ""
        } else {
            ", for each class in turn"
        },
        start.len()
    );
    Ok(regression
        .coordinates
        .theta(task.data.design, classes, start))
}

/// Runs the strategy, in the coordinates that it needs. `maximum` is the likelihood's, if it is known.
fn solve<'a>(
    spec: &Spec,
    task: Task<'a>,
    mut estimand: Estimand<'a>,
    maximum: Option<Solution>,
) -> Result<Outcome<'a>> {
    let regression = &mut estimand.regression;
    regression.loss = spec.loss();
    let mut schedule = None;
    let solution = match (spec.strategy, maximum) {
        (Strategy::Fastest, Some(maximum)) => maximum,
        (Strategy::Fastest, None) => optimum::penalised(task, regression)?,
        (Strategy::Irls { max_steps }, _) => irls::solve(
            regression,
            starting_point(spec, task, regression)?,
            max_steps,
        )?,
        (Strategy::Firth, near) => firth::solve(
            regression,
            near.map_or_else(|| regression.zero(), |near| near.run.end.theta),
        )?,
        (Strategy::Lasso { max_steps }, _) => {
            *regression = regression.moved_to(regression.coordinates.for_every_class());
            lasso::solve(regression, regression.zero(), max_steps, LASSO_TOLERANCE)?
        }
        (Strategy::Descent(descent), _) => {
            *regression =
                regression.moved_to(regression.coordinates.for_descent(descent.standardised));
            let start = starting_point(spec, task, regression)?;
            schedule.insert(Schedule::new(regression, descent)?).solve(
                regression,
                start,
                descent.max_steps,
                spec.seed,
            )?
        }
    };
    let is_robust = spec.errors == StandardErrors::Robust || !task.data.rows.are_counts();
    Ok(Outcome {
        estimand,
        solution,
        schedule,
        uncertainty: None,
        null_loss: None,
        is_robust,
    })
}

/// Adds the standard errors, if someone will read them and they exist.
fn infer(spec: &Spec, task: Task, outcome: &mut Outcome) -> Result<()> {
    let Outcome {
        estimand,
        solution,
        is_robust,
        ..
    } = outcome;
    let is_wanted = task.reported && spec.errors != StandardErrors::None;
    let is_at_optimum =
        solution.run.converged && !estimand.is_endless(matches!(spec.strategy, Strategy::Firth));
    if !is_wanted || !is_at_optimum || spec.is_squared || spec.is_lasso() {
        return Ok(());
    }
    let regression = &estimand.regression;
    // With more terms than rows, the intervals would show the penalty and not the data.
    let is_outnumbered = (regression.coordinates.columns.len() - 1) as f64 > task.size();
    outcome.uncertainty = Some(match regression.check_hessian_fits() {
        _ if is_outnumbered => Err(NoErrors::TooManyTerms),
        Err(error) if error.is_out_of_memory() => Err(NoErrors::ShortMemory),
        Err(_) => Err(NoErrors::TooManyTerms),
        Ok(()) => Ok(inference::uncertainty(regression, solution, *is_robust)?),
    });
    Ok(())
}

/// The mean loss of the intercepts and any offset alone. Without an offset it is −Σ π ln π.
fn null_loss(regression: &Regression) -> Result<Option<f64>> {
    if regression.coordinates.offsets.is_empty() {
        return Ok(Some(intercept_loss(regression.raw.rows)));
    }
    let null = regression.moved_to(regression.coordinates.keeping(&[0]));
    Ok(
        match newton::search(&null.risk(), null.zero(), Goal::Optimum)? {
            Search::Exists(solution) => solution.map(|solution| solution.run.end.loss),
            _ => None,
        },
    )
}

/// Where the fit ended, for its folds to start from.
pub(super) fn handover(spec: &Spec, outcome: &Outcome) -> Option<Optimum> {
    let Outcome {
        estimand, solution, ..
    } = outcome;
    let Regression {
        coordinates,
        penalty,
        ..
    } = &estimand.regression;
    if !matches!(spec.strategy, Strategy::Fastest) || !coordinates.has_plain_terms() {
        return None;
    }
    Some(Optimum {
        coordinates: coordinates.clone(),
        theta: solution.run.end.theta.clone(),
        hessian: solution
            .hessian
            .clone()
            .or_else(|| solution.preconditioner.clone())?,
        is_penalised: penalty.l2 > 0.0,
        separating: match &estimand.status {
            Status::Separated(Separation::Along(direction)) => Some(direction.clone()),
            _ => None,
        },
    })
}
