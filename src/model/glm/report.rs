//! A fit's outcome as a summary: its heading, its statistics and its notes. All the prose is here.

use super::culprits::{self, Cell, Culprit};
use super::firth;
use super::optimum::Separation;
use super::outcome::{Estimand, NoErrors, Outcome, Status};
use super::settings::Ridge;
use super::spec::{DescentSpec, Spec, Strategy};
use super::tuning::FALLBACK_L2;
use crate::base::words::{brief, count, counted, listed};
use crate::base::{Error, Result};
use crate::model::summary::{EstimatorKind, Inference, Summary};
use crate::model::task::Task;
use crate::model::warm_start::Direction;
use crate::numeric::special::chi_squared_tail;

/// A term with less than this share of a separating direction is not named as part of it.
const MIN_NAMED_SHARE: f64 = 1e-4;
/// A loss that grows by this factor in one step has risen by more than rounding.
const RISE: f64 = 1.001;

/// `name (12 rows, all yes)`, `name (12 rows, no setosa)` or `name`.
fn describe_culprit(task: Task, culprit: &Culprit) -> String {
    let encoding = task.encoding;
    let classes = &encoding.classes;
    let (cell, weights) = match culprit {
        Culprit::Threshold { column, .. } if classes.len() == 2 => return encoding.name(*column),
        Culprit::Threshold { column, class } => {
            return format!(
                "{} (sets {} apart)",
                encoding.name(*column),
                classes[*class]
            );
        }
        Culprit::Cell(cell, weights) => (cell, weights),
    };
    let name = match *cell {
        Cell::Baseline { variable } => {
            let variable = &encoding.variables[variable];
            format!(
                "{}[{}]",
                variable.expression.label(),
                variable.levels().unwrap_or_default()[0]
            )
        }
        Cell::Level { column } => encoding.name(column),
        Cell::Flag { column, value } => format!("{} = {value}", encoding.name(column)),
    };
    let (present, absent): (Vec<usize>, Vec<usize>) =
        (0..weights.len()).partition(|&k| weights[k] > 0.0);
    let which = match present[..] {
        [only] => format!("all {}", classes[only]),
        _ => format!("no {}", listed(absent.iter().map(|&k| &classes[k]), 3)),
    };
    let rows = weights.iter().sum::<f64>().round().max(1.0) as usize;
    format!("{name} ({}, {which})", counted(rows, "row"))
}

/// The terms that make up a direction, the chief ones first.
fn chief_terms(task: Task, Direction { coordinates, theta }: &Direction) -> Vec<String> {
    let width = coordinates.columns.len();
    let size = |place: usize| {
        theta
            .iter()
            .skip(place)
            .step_by(width)
            .fold(0.0, |size: f64, entry| size.max(entry.abs()))
    };
    let mut places: Vec<usize> = (1..width).collect();
    places.sort_by(|&a, &b| size(b).total_cmp(&size(a)));
    let largest = places.first().map_or(0.0, |&place| size(place));
    places.retain(|&place| size(place) > MIN_NAMED_SHARE * largest);
    places
        .into_iter()
        .map(|place| task.encoding.name(coordinates.columns[place]))
        .collect()
}

/// Says what separates the classes: single terms and levels where they do, or else a combination.
fn cause(task: Task, estimand: &Estimand, separation: &Separation) -> Result<String> {
    let columns = match separation {
        Separation::Outnumbered => {
            let terms = count(estimand.varying.len() - 1);
            let rows = count(task.size() as usize);
            return Ok(format!(
                "{terms} terms are enough to separate the classes of {rows} rows"
            ));
        }
        Separation::Level => &estimand.varying,
        Separation::Along(direction) => &direction.coordinates.columns,
    };
    let culprits = culprits::find(task.data, task.encoding, columns)?;
    Ok(match separation {
        Separation::Along(direction) if culprits.is_empty() => {
            format!(
                "the classes are separated by a combination of {}",
                listed(chief_terms(task, direction), 3)
            )
        }
        _ => {
            let culprits = culprits
                .iter()
                .map(|culprit| describe_culprit(task, culprit));
            format!("the classes are separated by {}", listed(culprits, 2))
        }
    })
}

/// Why there is no maximum-likelihood fit, as the rest of a sentence that starts with "no".
fn no_maximum(task: Task, estimand: &Estimand) -> Result<String> {
    Ok(match &estimand.status {
        Status::Separated(separation) => format!("maximum-likelihood fit exists: {}", cause(task, estimand, separation)?),
        _ => "maximum-likelihood fit was found, since some weights were still growing at the limit of the arithmetic".into(),
    })
}

fn allows_firth(spec: &Spec, estimand: &Estimand) -> bool {
    spec.allows_firth
        && !matches!(estimand.status, Status::Separated(Separation::Outnumbered))
        && firth::check_fits(&estimand.regression).is_ok()
}

/// The error for `estimator=mle` when there is no maximum.
pub(super) fn refusal(spec: &Spec, task: Task, estimand: &Estimand) -> Result<Error> {
    let or_firth = if allows_firth(spec, estimand) {
        ", or use `estimator=firth`"
    } else {
        ""
    };
    let cause = no_maximum(task, estimand)?;
    Ok(Error::new(format!(
        "no {cause}. To fit anyway, leave out `estimator=mle`{or_firth}"
    )))
}

fn estimator(spec: &Spec, estimand: &Estimand) -> EstimatorKind {
    match spec.strategy {
        Strategy::Lasso { .. } => EstimatorKind::Lasso,
        Strategy::Firth => EstimatorKind::Firth,
        _ if estimand.regression.penalty.l2 > 0.0 => EstimatorKind::Ridge,
        _ if spec.is_squared => EstimatorKind::LeastSquares,
        _ => EstimatorKind::Mle,
    }
}

fn heading(spec: &Spec, outcome: &Outcome) -> String {
    let estimator = estimator(spec, &outcome.estimand);
    let penalty = &outcome.estimand.regression.penalty;
    let mut parts: Vec<String> = Vec::new();
    let mut add = |applies: bool, part: &str| parts.extend(applies.then(|| part.to_owned()));
    add(spec.is_squared, "squared error");
    add(estimator == EstimatorKind::Mle, "maximum likelihood");
    add(
        estimator == EstimatorKind::Firth,
        "Firth's bias-reduced estimate",
    );
    add(estimator == EstimatorKind::Ridge, "ridge");
    add(
        estimator == EstimatorKind::Lasso,
        &format!("lasso, l1={}", brief(penalty.l1, 4)),
    );
    if outcome.estimand.fallback {
        let is_separated = matches!(outcome.estimand.status, Status::Separated(_));
        let reason = if is_separated {
            "the classes are separated"
        } else {
            "no maximum was found"
        };
        add(true, &format!("l2={FALLBACK_L2}, as {reason}"));
    } else {
        add(penalty.l2 > 0.0, &format!("l2={}", brief(penalty.l2, 4)));
    }
    add(
        [spec.l1, spec.l2].contains(&Ridge::CrossValidated),
        "chosen by cross-validation",
    );
    add(
        matches!(spec.strategy, Strategy::Irls { .. }),
        "by Newton's method",
    );
    if let Some(schedule) = outcome.schedule {
        add(
            true,
            &format!("by gradient descent at rate {}", brief(schedule.rate, 3)),
        );
        add(
            schedule.batch.is_some(),
            &format!("in batches of {}", schedule.batch.unwrap_or(0)),
        );
    }
    add(
        outcome.is_robust && matches!(outcome.uncertainty, Some(Ok(_))),
        "with robust standard errors",
    );
    parts.join(", ")
}

/// What to change in a fit that had not converged after `taken` steps. Each remedy goes with the
/// other settings.
fn way_to_converge(spec: &Spec, taken: usize) -> &'static str {
    match spec.strategy {
        Strategy::Descent(DescentSpec { batch: Some(_), .. }) => {
            "use larger batches or a lower rate, since the noise of batches never dies down"
        }
        Strategy::Descent(_) => {
            "raise `steps=`, change `rate=`, or leave out `solver=gd` and its options"
        }
        Strategy::Firth => {
            "use fewer terms, or a penalty such as `l2=1` in place of `estimator=firth`"
        }
        Strategy::Irls { max_steps } | Strategy::Lasso { max_steps } if taken >= max_steps => {
            "raise `steps=`"
        }
        _ => "use fewer terms, or a stronger penalty",
    }
}

fn notes(spec: &Spec, task: Task, outcome: &Outcome, is_endless: bool) -> Result<Vec<String>> {
    let Outcome {
        estimand, solution, ..
    } = outcome;
    let trace = &solution.run.trace;
    let mut notes = Vec::new();
    if estimand.fallback {
        let or_firth = if allows_firth(spec, estimand) {
            ", as `fit logistic` with `estimator=firth` would"
        } else {
            ""
        };
        let cause = no_maximum(task, estimand)?;
        notes.push(format!(
            "No {cause}. A weak penalty keeps the weights finite{or_firth}."
        ));
    } else if is_endless {
        let cause = no_maximum(task, estimand)?;
        notes.push(format!(
            "No {cause}. The weights grow for as long as descent runs."
        ));
    }
    if outcome
        .schedule
        .is_some_and(|schedule| schedule.batch.is_none())
        && estimand.regression.penalty.l2 == 0.0
        && let Some(step) = trace
            .steps
            .windows(2)
            .position(|pair| pair[1].loss > pair[0].loss * RISE)
    {
        notes.push(format!(
            "The loss rose at step {}: the rate is too large for these rows.",
            step + 1
        ));
    }
    if !solution.run.converged && !is_endless {
        let gradient = trace.steps.last().map_or(f64::NAN, |step| step.gradient);
        notes.push(format!(
            "Not converged after {}: the gradient is still {}. To go on, {}.",
            counted(trace.iterations(), "step"),
            brief(gradient, 2),
            way_to_converge(spec, trace.iterations())
        ));
    }
    match outcome.uncertainty {
        Some(Err(NoErrors::TooManyTerms)) => {
            notes.push("There are too many terms for standard errors.".into())
        }
        Some(Err(NoErrors::ShortMemory)) => {
            notes.push(
                "There is too little free memory for the standard errors of so many terms.".into(),
            );
        }
        _ => {}
    }
    Ok(notes)
}

/// The test against the intercepts alone, AIC and BIC. They hold only at the maximum of a true
/// likelihood.
fn overall(task: Task, summary: &Summary, null_loss: f64) -> Option<Inference> {
    if summary.estimator != EstimatorKind::Mle || !summary.converged || !task.data.rows.are_counts()
    {
        return None;
    }
    let log_lik = summary.log_lik?;
    let totals = task.data.rows.class_totals();
    let size = task.size();
    let null = -null_loss * size;
    let lr_statistic = (2.0 * (log_lik - null)).max(0.0);
    let lr_df = summary.parameter_count + 1 - totals.len();
    let parameters = summary.parameter_count as f64;
    Some(Inference {
        lr_statistic,
        lr_df,
        lr_p: if lr_df == 0 {
            1.0
        } else {
            chi_squared_tail(lr_statistic, lr_df as f64)
        },
        aic: 2.0 * (parameters - log_lik),
        bic: parameters * size.ln() - 2.0 * log_lik,
    })
}

fn parameter_count(spec: &Spec, outcome: &Outcome) -> usize {
    let regression = &outcome.estimand.regression;
    let coordinates = &regression.coordinates;
    if spec.is_lasso() {
        // Of several classes' intercepts, one is redundant.
        let weights = outcome
            .solution
            .run
            .end
            .theta
            .iter()
            .filter(|&&weight| weight != 0.0);
        return weights
            .count()
            .saturating_sub(usize::from(coordinates.vectors > 1));
    }
    coordinates.columns.len() * (regression.raw.rows.classes() - 1)
}

/// It takes the uncertainty out of the outcome, since that may be large.
pub(super) fn summary(spec: &Spec, task: Task, outcome: &mut Outcome) -> Result<Summary> {
    let Outcome {
        estimand, solution, ..
    } = &*outcome;
    let is_endless = estimand.is_endless(matches!(spec.strategy, Strategy::Firth));
    let coordinates = &estimand.regression.coordinates;
    let mut kept = [&coordinates.columns[..], &coordinates.offsets].concat();
    kept.sort_unstable();
    let mut summary = Summary {
        estimator: estimator(spec, estimand),
        log_lik: (!spec.is_squared).then(|| -solution.run.end.loss * task.data.rows.total()),
        parameter_count: parameter_count(spec, outcome),
        converged: solution.run.converged && !is_endless,
        iterations: solution.run.trace.iterations(),
        route: solution.route,
        separated: match estimand.status {
            Status::Exists => Some(false),
            Status::Separated(_) => Some(true),
            Status::Untested | Status::Unknown => None,
        },
        chosen_l2: (spec.l2 == Ridge::CrossValidated).then_some(estimand.regression.penalty.l2),
        chosen_l1: (spec.l1 == Ridge::CrossValidated).then_some(estimand.regression.penalty.l1),
        fallback: estimand.fallback,
        ..task.left_out(&estimand.varying, &kept)
    };
    if task.reported {
        summary.description = heading(spec, outcome);
        summary
            .notes
            .extend(notes(spec, task, outcome, is_endless)?);
        summary.inference = outcome
            .null_loss
            .and_then(|null| overall(task, &summary, null));
    }
    if let Some(Ok(uncertainty)) = outcome.uncertainty.take() {
        summary.std_err = Some(uncertainty.std_err);
        summary.covariance = Some(uncertainty.covariance);
    }
    Ok(summary)
}
