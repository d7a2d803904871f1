//! `solver=auto`: the cheapest way to an optimum, and to knowing whether there is one.

use super::culprits::ClassSums;
use super::newton::{self, Goal, Search};
use super::regression::{Regression, Solution};
use super::sampling::best_sample;
use super::separation::separates;
use super::standardize::Coordinates;
use super::subsample::{Subsample, Whole};
use super::tuning::{MAX_PLAIN_STEPS, PATH_TOLERANCE, QUASI_NEWTON_TOLERANCE};
use crate::base::Result;
use crate::model::summary::Route;
use crate::model::task::Task;
use crate::model::warm_start::Direction;
use crate::numeric::{Basis, Vector};
use crate::solver::{NewtonStep, Objective, Preconditioner, QuasiNewton, Trace};
use std::sync::Arc;

/// Why a likelihood has no maximum.
#[derive(Clone)]
pub(super) enum Separation {
    /// There are as many terms as rows.
    Outnumbered,
    /// Some level lacks a class.
    Level,
    Along(Direction),
}

/// Whether a likelihood has a maximum.
pub(super) enum Maximum {
    /// It has. Here it is, if that was the goal.
    Exists(Option<Box<Solution>>),
    Separated(Separation),
    Unknown,
}

impl Maximum {
    fn of(search: Search, coordinates: &Arc<Coordinates>) -> Self {
        match search {
            Search::Exists(solution) => Self::Exists(solution),
            Search::Separated(theta) => Self::Separated(Separation::Along(Direction {
                coordinates: coordinates.clone(),
                theta,
            })),
            Search::Unknown => Self::Unknown,
        }
    }
}

/// The whole table's optimum, if the task is a fold and the regression is in that optimum's coordinates.
fn whole<'a>(task: Task<'a>, regression: &Regression) -> Option<Whole<'a>> {
    let fold = task.warm_start?;
    let optimum = fold.optimum()?;
    Arc::ptr_eq(&optimum.coordinates, &regression.coordinates).then_some((optimum, fold.held_out))
}

/// The way through samples, if the table is large enough for it.
fn search_samples(task: Task, regression: &Regression, goal: Goal) -> Result<Search> {
    match Subsample::new(regression)? {
        Some(samples) => samples.search(whole(task, regression), goal),
        None => Ok(Search::Unknown),
    }
}

/// Newton's method on all the rows, from the whole table's optimum if there is one.
fn search_all_rows(task: Task, regression: &Regression, goal: Goal) -> Result<Search> {
    let risk = regression.risk();
    // On a large table, a start that has failed once already is no better than none.
    if let Some((optimum, _)) = whole(task, regression)
        && risk.costs().min_sample_size().is_none()
        && let found @ (Search::Exists(_) | Search::Separated(_)) =
            newton::search(&risk, optimum.theta.clone(), goal)?
    {
        return Ok(found);
    }
    newton::search(&risk, regression.zero(), goal)
}

/// Separation that shows without a solver. It fails if Newton's method could not look further.
pub(super) fn evident_separation(
    task: Task,
    regression: &Regression,
) -> Result<Option<Separation>> {
    if (regression.coordinates.columns.len() - 1) as f64 >= task.size() {
        return Ok(Some(Separation::Outnumbered));
    }
    regression.check_hessian_fits()?;
    // What separates a table nearly always separates its folds.
    if let Some(direction) = task
        .warm_start
        .and_then(|fold| fold.optimum()?.separating.as_ref())
    {
        let along = Regression::new(
            regression.raw,
            direction.coordinates.clone(),
            regression.loss,
            Default::default(),
        );
        if separates(&along.risk(), &direction.theta)? {
            return Ok(Some(Separation::Along(direction.clone())));
        }
    }
    // A large table would spend a pass on these counts, and its sample shows the same.
    let has_levels =
        (1..task.data.design.width()).any(|column| task.encoding.indicator(column).is_some());
    let is_small = regression.risk().costs().min_sample_size().is_none();
    if has_levels && is_small && ClassSums::of(task.data)?.some_level_lacks_a_class(task.encoding) {
        return Ok(Some(Separation::Level));
    }
    Ok(None)
}

/// The regression without the terms that earlier ones determine, or nothing if there are none and
/// none is close.
pub(super) fn with_independent_terms<'a>(
    regression: &Regression<'a>,
) -> Result<Option<Regression<'a>>> {
    let Regression {
        raw, coordinates, ..
    } = regression;
    let standardised = coordinates.standardised(raw.design);
    let gram = regression.risk().data.gram()?;
    let basis = Basis::of(raw.with_design(&standardised), &coordinates.columns, gram)?;
    let is_unchanged = basis.columns == coordinates.columns && basis.combinations.is_empty();
    Ok((!is_unchanged).then(|| regression.moved_to(coordinates.in_basis(basis))))
}

/// Looks for the maximum-likelihood fit. Returns the regression of the terms that it kept, too.
pub(super) fn unpenalised<'a>(
    task: Task,
    regression: Regression<'a>,
    goal: Goal,
) -> Result<(Regression<'a>, Maximum)> {
    let sample_showed_rank = Subsample::new(&regression)?.filter(Subsample::shows_full_rank);
    let tried_samples = sample_showed_rank.is_some();
    let mut search = match sample_showed_rank {
        Some(samples) => samples.search(whole(task, &regression), goal)?,
        None => Search::Unknown,
    };
    let mut regression = regression;
    if matches!(search, Search::Unknown) {
        if let Some(independent) = with_independent_terms(&regression)? {
            regression = independent;
        }
        if !tried_samples {
            search = search_samples(task, &regression, goal)?;
        }
    }
    if matches!(search, Search::Unknown) {
        search = search_all_rows(task, &regression, goal)?;
    }
    let maximum = Maximum::of(search, &regression.coordinates);
    Ok((regression, maximum))
}

fn affords_hessian(regression: &Regression) -> bool {
    regression.risk().costs().affords_hessian() && regression.check_hessian_fits().is_ok()
}

/// Minimises a penalised objective, which always has an optimum.
pub(super) fn penalised(task: Task, regression: &Regression) -> Result<Solution> {
    if affords_hessian(regression) {
        if let Search::Exists(Some(solution)) = search_samples(task, regression, Goal::Optimum)? {
            return Ok(*solution);
        }
        if let Search::Exists(Some(solution)) = search_all_rows(task, regression, Goal::Optimum)? {
            return Ok(*solution);
        }
    }
    let solver = QuasiNewton::new(
        Preconditioner::Plain,
        MAX_PLAIN_STEPS,
        QUASI_NEWTON_TOLERANCE,
    );
    let run = solver.run_from(&regression.risk(), regression.zero(), Trace::default())?;
    Ok(Solution::new(run, Route::QuasiNewton))
}

/// Goes from the optimum of a nearby penalty to near enough this one's for comparing held-out losses.
pub(super) fn along_path(regression: &Regression, start: Vector) -> Result<Vector> {
    let risk = regression.risk();
    let mut solver = QuasiNewton::new(Preconditioner::Plain, MAX_PLAIN_STEPS, PATH_TOLERANCE);
    if affords_hessian(regression) {
        let sample = best_sample(&risk);
        let sampled = regression.risk_on(sample.as_ref().unwrap_or(risk.data.rows));
        let mut point = sampled.evaluate(start.clone(), true)?;
        solver.preconditioner =
            Preconditioner::Hessian(NewtonStep::at(&mut point, 0, &risk)?.factor);
        solver.refresh_after = risk.costs().path_refresh_steps();
        solver.forecasts = sample.is_some();
    }
    Ok(solver.run_from(&risk, start, Trace::default())?.end.theta)
}
