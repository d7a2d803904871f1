//! A model's settings, checked and resolved once into what is minimised and how.

use super::loss::{CrossEntropy, Loss, ProbitLoss, SquaredError};
use super::settings::{Criterion, Estimation, Lasso, Logistic, Ridge, Solver, StandardErrors};
use super::tuning::{IRLS_STEPS, LASSO_STEPS};
use crate::base::{DEFAULT_SEED, Result, bail, ensure, limits};
use crate::model::rule::Link;

/// Gradient descent's settings.
#[derive(Clone, Copy)]
pub(super) struct DescentSpec {
    pub rate: Option<f64>,
    pub standardised: bool,
    pub batch: Option<usize>,
    pub max_steps: Option<usize>,
}

#[derive(Clone, Copy)]
pub(super) enum Strategy {
    /// Only the optimum is asked for, and no particular way to it.
    Fastest,
    /// Iteratively reweighted least squares, as a course presents it.
    Irls {
        max_steps: usize,
    },
    Descent(DescentSpec),
    Lasso {
        max_steps: usize,
    },
    Firth,
}

/// What to do when the likelihood has no maximum.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum IfSeparated {
    Penalise,
    Refuse,
    /// Firth's estimate exists anyway, and gradient descent is there to be watched.
    Proceed,
}

#[derive(Clone, Copy)]
pub(super) struct Spec<'a> {
    /// The negative log-likelihood, by which separation is judged.
    pub likelihood: &'static dyn Loss,
    /// Whether squared error is minimised in its place.
    pub is_squared: bool,
    pub l1: Lasso,
    pub l2: Ridge,
    pub strategy: Strategy,
    pub if_separated: IfSeparated,
    pub errors: StandardErrors,
    /// b and w in the terms' own units.
    pub start: Option<&'a [f64]>,
    pub seed: u64,
    /// Whether `estimator=firth` could be added to the settings.
    pub allows_firth: bool,
}

impl Link {
    /// The negative log-likelihood of a model with this link.
    pub(crate) fn loss(self) -> &'static dyn Loss {
        match self {
            Self::Logit => &CrossEntropy,
            Self::Probit => &ProbitLoss,
        }
    }
}

fn check_values(settings: &Logistic) -> Result<()> {
    for (option, strength) in [("l2", settings.l2), ("l1", settings.l1)] {
        let amount = strength.amount().unwrap_or(0.0);
        ensure!(
            amount >= 0.0 && amount.is_finite(),
            "`{option}=` must be 0 or more, not {amount}"
        );
    }
    ensure!(
        settings
            .rate
            .is_none_or(|rate| rate > 0.0 && rate.is_finite()),
        "`rate=` must be above 0"
    );
    ensure!(settings.batch != Some(0), "`batch=` must be 1 or more");
    limits::at_most(
        settings.steps.unwrap_or(0),
        limits::STEPS,
        "steps",
        "take fewer",
    )
}

fn check_combination(settings: &Logistic) -> Result<()> {
    let descent_options = [
        ("rate", settings.rate.is_some()),
        ("scale", settings.scale.is_some()),
        ("batch", settings.batch.is_some()),
    ];
    for (option, given) in descent_options {
        ensure!(
            !given || settings.solver == Solver::Gd,
            "`{option}=` belongs to gradient descent; add `solver=gd`"
        );
    }
    let firth = settings.estimator == Estimation::Firth;
    let lasso = settings.l1 != Lasso::default();
    let squared = settings.loss == Criterion::Squared;
    let steered = settings.solver != Solver::Auto || settings.start.is_some();
    let conflicts = [
        (
            settings.estimator != Estimation::Auto && (lasso || settings.l2 != Ridge::default()),
            "`estimator=` and a penalty",
        ),
        (
            firth && (steered || squared || settings.steps.is_some()),
            "`estimator=firth`, which has its own solver, and `solver=`, `steps=`, `start=` or `loss=`",
        ),
        (
            lasso && (steered || squared),
            "`l1=`, which has its own solver, and `solver=`, `start=` or `loss=`",
        ),
        (
            settings.l2 == Ridge::CrossValidated && (lasso || squared),
            "`l2=cv` and `l1=` or `loss=`",
        ),
        (
            settings.se == StandardErrors::Robust && (lasso || squared),
            "`se=robust` and `l1=` or `loss=`",
        ),
    ];
    for (conflict, options) in conflicts {
        ensure!(!conflict, "{options} exclude each other; leave one out");
    }
    Ok(())
}

fn check_link(settings: &Logistic, link: Link, classes: usize) -> Result<()> {
    const ONE_AGAINST_REST: &str = "predict one against the rest, as in `y == \"a\" ~ .`";
    let is_squared = settings.loss == Criterion::Squared;
    ensure!(
        !is_squared || classes == 2,
        "`loss=squared` needs two classes; {ONE_AGAINST_REST}"
    );
    if link == Link::Probit {
        ensure!(
            classes == 2,
            "probit needs two classes; fit `logistic`, or {ONE_AGAINST_REST}"
        );
        if is_squared || settings.estimator == Estimation::Firth {
            bail!("`estimator=firth` and `loss=` belong to logistic; fit that, or leave them out");
        }
    }
    Ok(())
}

fn strategy(settings: &Logistic) -> Strategy {
    let is_steered =
        settings.steps.is_some() || settings.start.is_some() || settings.loss == Criterion::Squared;
    match settings.solver {
        _ if settings.estimator == Estimation::Firth => Strategy::Firth,
        _ if settings.l1 != Lasso::default() => Strategy::Lasso {
            max_steps: settings.steps.unwrap_or(LASSO_STEPS),
        },
        Solver::Gd => Strategy::Descent(DescentSpec {
            rate: settings.rate,
            standardised: settings.scale.unwrap_or(true),
            batch: settings.batch,
            max_steps: settings.steps,
        }),
        Solver::Auto if !is_steered => Strategy::Fastest,
        _ => Strategy::Irls {
            max_steps: settings.steps.unwrap_or(IRLS_STEPS),
        },
    }
}

impl<'a> Spec<'a> {
    pub fn resolve(settings: &'a Logistic, link: Link, classes: usize) -> Result<Self> {
        check_values(settings)?;
        check_combination(settings)?;
        check_link(settings, link, classes)?;
        let strategy = strategy(settings);
        Ok(Self {
            likelihood: link.loss(),
            is_squared: settings.loss == Criterion::Squared,
            l1: settings.l1,
            l2: settings.l2,
            strategy,
            if_separated: match strategy {
                _ if settings.estimator == Estimation::Mle => IfSeparated::Refuse,
                Strategy::Firth | Strategy::Descent(_) => IfSeparated::Proceed,
                _ => IfSeparated::Penalise,
            },
            errors: settings.se,
            start: settings.start.as_deref(),
            seed: settings.seed.unwrap_or(DEFAULT_SEED),
            allows_firth: link == Link::Logit && matches!(strategy, Strategy::Fastest),
        })
    }

    pub fn is_lasso(&self) -> bool {
        matches!(self.strategy, Strategy::Lasso { .. })
    }

    /// What is minimised.
    pub fn loss(&self) -> &'static dyn Loss {
        if self.is_squared {
            &SquaredError
        } else {
            self.likelihood
        }
    }
}
