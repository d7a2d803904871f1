//! Each model's options, and how they become its settings.

use super::call::{Call, With, items};
use super::verbs::{Kind, Opt, opt};
use crate::base::{Result, bail};
use crate::data::groups::Dependence;
use crate::data::{Frame, Missing, Weights};
use crate::model::{
    Bayes, Cascade, Covariance, Criterion, Estimation, Fit, Logistic, Method, Priors, Probit,
    Recipe, Ridge, Shrinkage, Solver, StandardErrors,
};
use crate::syntax::{Expr, Node};

pub(super) const THRESHOLD: Opt = opt(
    "threshold",
    "0.5",
    "the probability from which the positive class is predicted",
);

/// The options of every model.
pub(super) const SHARED: &[Opt] = &[
    opt(
        "positive",
        "\"CLASS\"",
        "the class to move last, which makes it the positive one",
    ),
    THRESHOLD,
    opt(
        "calibrate",
        "true|false",
        "rescale the scores on held-out rows, so that the model is as sure as it should be",
    ),
    opt("weights", "COLUMN|balanced", "how much each row counts"),
    opt(
        "counts",
        "true|false",
        "whether whole weights are numbers of repeats, or only relative, as in a survey",
    ),
    opt(
        "trials",
        "COLUMN",
        "each row's number of trials; the target then counts the successes",
    ),
    opt(
        "missing",
        "drop|impute",
        "leave out incomplete rows, or fill in the training median or commonest level",
    ),
    opt(
        "groups",
        "COLUMN|none",
        "keep rows that share a value together, wherever rows are held out",
    ),
    opt(
        "order",
        "COLUMN",
        "test on later rows than the training rows, wherever rows are held out",
    ),
];

const PRIORS: Opt = opt(
    "priors",
    "[0.9, 0.1]|equal|FRAME",
    "the classes' probabilities: in class order, equal, or counted in a frame",
);

const GAUSSIAN: &[Opt] = &[
    PRIORS,
    opt(
        "covariance",
        "mle|unbiased|diagonal",
        "divide by n, divide by the degrees of freedom as R does, or keep only variances",
    ),
    opt(
        "shrinkage",
        "0.1|auto",
        "move the covariance this far towards its diagonal; auto is Ledoit-Wolf",
    ),
];

const LOGISTIC: &[Opt] = &[
    opt(
        "solver",
        "auto|newton|gd",
        "the fastest way, reweighted least squares, or gradient descent",
    ),
    opt(
        "steps",
        "N",
        "the most steps to take (newton: 100, gd: 10,000)",
    ),
    opt(
        "rate",
        "0.5",
        "gradient descent's rate; the default is a safe one",
    ),
    opt(
        "scale",
        "true|false",
        "whether gradient descent runs on standardised terms",
    ),
    opt(
        "batch",
        "N",
        "descend on this many shuffled rows at a time; a step is then one sweep (100)",
    ),
    opt(
        "start",
        "[-1, 0.5]",
        "the b and w to start from, in the terms' own units",
    ),
    opt(
        "l2",
        "1|cv",
        "a ridge penalty, l2/2 times the squared weights of standardised terms; cv chooses it",
    ),
    opt(
        "l1",
        "1|cv",
        "a lasso penalty, which sets some weights to exactly zero; cv chooses it",
    ),
    opt(
        "estimator",
        "mle|firth",
        "make separated classes an error, or use Firth's bias-reduced estimate",
    ),
    opt(
        "loss",
        "cross_entropy|squared",
        "what to minimise; squared is for seeing why not to",
    ),
    opt(
        "seed",
        "N",
        "another seed gives other batches, and other folds for cv",
    ),
    opt(
        "se",
        "true|false|robust",
        "standard errors: from the Hessian, none, or the sandwich",
    ),
];

const BAYES: &[Opt] = &[
    PRIORS,
    opt(
        "smoothing",
        "1",
        "what is added to each level's count in each class",
    ),
];

const CASCADE: &[Opt] = &[
    opt("hidden", "N", "the number of hidden units (4)"),
    opt(
        "l2",
        "0.1",
        "the ridge penalty on both layers (rows / 4,000, at most 0.1)",
    ),
    opt(
        "steps",
        "N",
        "the most steps of the start that is kept (5,000)",
    ),
    opt("seed", "N", "another seed gives other starts"),
];

pub(super) const MODELS: &[Kind] = &[
    Kind::new(
        "logistic",
        "P(y | x) = σ(w·x + b), fitted directly; softmax for more classes.",
        "fit logistic sex ~ bill_depth_mm + body_mass_g",
        LOGISTIC,
    ),
    Kind::new(
        "probit",
        "P(y | x) = Φ(w·x + b), with the normal curve in place of the sigmoid. For two classes.",
        "fit probit sex ~ bill_depth_mm + body_mass_g",
        LOGISTIC,
    ),
    Kind::new(
        "lda",
        "Gaussian classes that share one covariance, reduced to the same w and b.",
        "fit lda species ~ bill_length_mm + flipper_length_mm",
        GAUSSIAN,
    ),
    Kind::new(
        "qda",
        "Gaussian classes, each with its own covariance.",
        "fit qda species ~ bill_length_mm + flipper_length_mm",
        GAUSSIAN,
    ),
    Kind::new(
        "bayes",
        "Naive Bayes: a Gaussian for each number, counts for each category.",
        "fit bayes species ~ island + body_mass_g",
        BAYES,
    ),
    Kind::new(
        "linear",
        "Least squares on class indicators. It has no probabilities.",
        "fit linear sex ~ bill_depth_mm + body_mass_g",
        &[],
    ),
    Kind::new(
        "cascade",
        "Logistic units feeding a logistic output: a small neural network.",
        "fit cascade sex ~ bill_depth_mm + body_mass_g hidden=2",
        CASCADE,
    ),
];

fn logistic(call: &Call) -> Result<Logistic> {
    let errors = [
        ("true", StandardErrors::Model),
        ("false", StandardErrors::None),
        ("robust", StandardErrors::Robust),
    ];
    let ridge = |value: &Expr| {
        if value.as_word() == Some("cv") {
            Some(Ridge::CrossValidated)
        } else {
            value.as_number().map(Ridge::Amount)
        }
    };
    Ok(Logistic::default()
        .with(
            call.choice(
                "solver",
                &[
                    ("auto", Solver::Auto),
                    ("newton", Solver::Newton),
                    ("gd", Solver::Gd),
                ],
            )?,
            Logistic::solver,
        )
        .with(
            call.choice(
                "estimator",
                &[("mle", Estimation::Mle), ("firth", Estimation::Firth)],
            )?,
            Logistic::estimator,
        )
        .with(call.choice("se", &errors)?, Logistic::se)
        .with(
            call.converted("l2", "a number or `cv`", ridge)?,
            Logistic::l2,
        )
        .with(
            call.converted("l1", "a number or `cv`", ridge)?,
            Logistic::l1,
        )
        .with(
            call.choice(
                "loss",
                &[
                    ("cross_entropy", Criterion::CrossEntropy),
                    ("squared", Criterion::Squared),
                ],
            )?,
            Logistic::loss,
        )
        .with(call.numbers("start")?.as_deref(), Logistic::start)
        .with(call.whole("batch")?, Logistic::batch)
        .with(call.seed()?, Logistic::seed)
        .with(call.whole("steps")?, Logistic::steps)
        .with(call.number("rate")?, Logistic::rate)
        .with(call.flag("scale")?, Logistic::scale))
}

fn priors(call: &Call, formula: &Expr) -> Result<Priors> {
    let Some(value) = call.option("priors") else {
        return Ok(Priors::default());
    };
    match (
        &value.node,
        items(value).iter().map(Expr::as_number).collect(),
        formula.as_formula(),
    ) {
        (Node::List(_), Some(numbers), _) => Ok(Priors::Given(numbers)),
        _ if value.as_word() == Some("equal") => Ok(Priors::Equal),
        (Node::Name(_), _, Some((target, _))) => {
            Priors::counted(&call.session.variables.frame(value)?, &target.to_string())
                .map_err(|error| error.at(&value.span))
        }
        _ => {
            bail!(
                at value.span,
                "`priors=` takes a list such as [0.9, 0.1], `equal`, or a frame to count the \
                 classes in"
            )
        }
    }
}

fn covariance(call: &Call) -> Result<Covariance> {
    let choices = [
        ("mle", Covariance::Mle),
        ("unbiased", Covariance::Unbiased),
        ("diagonal", Covariance::Diagonal),
    ];
    Ok(call.choice("covariance", &choices)?.unwrap_or_default())
}

fn shrinkage(call: &Call) -> Result<Shrinkage> {
    let convert = |value: &Expr| {
        if value.as_word() == Some("auto") {
            Some(Shrinkage::Auto)
        } else {
            value.as_number().map(Shrinkage::Amount)
        }
    };
    Ok(call
        .converted("shrinkage", "`auto` or a number from 0 to 1", convert)?
        .unwrap_or_default())
}

/// The recipe of a kind of model, from those of the call's options that it takes.
pub(super) fn recipe(call: &Call, kind: &Kind, frame: &Frame, formula: &Expr) -> Result<Recipe> {
    let recipe: Recipe = match Method::named(kind.name)? {
        Method::Logistic(_) => logistic(call)?.into(),
        Method::Probit(_) => Probit::from(logistic(call)?).into(),
        Method::Qda(qda) => qda
            .priors(priors(call, formula)?)
            .covariance(covariance(call)?)
            .shrinkage(shrinkage(call)?)
            .into(),
        Method::Bayes(bayes) => bayes
            .priors(priors(call, formula)?)
            .with(call.number("smoothing")?, Bayes::smoothing)
            .into(),
        Method::Linear(linear) => linear.into(),
        Method::Cascade(cascade) => cascade
            .with(call.whole("hidden")?, Cascade::hidden)
            .with(call.number("l2")?, Cascade::l2)
            .with(call.whole("steps")?, Cascade::steps)
            .with(call.seed()?, Cascade::seed)
            .into(),
        Method::Lda(lda) => lda
            .priors(priors(call, formula)?)
            .covariance(covariance(call)?)
            .shrinkage(shrinkage(call)?)
            .into(),
    };
    let weights = match call.word("weights")? {
        Some("balanced") if frame.column("balanced").is_err() => Some(Weights::Balanced),
        _ => call.column("weights", frame)?.map(Weights::Column),
    };
    let groups = match call.word("groups")? {
        Some(word) if !Dependence::names_a_column(frame, word) => Some(word.to_owned()),
        _ => call.column("groups", frame)?,
    };
    let positive = call.option("positive").map(|class| {
        class
            .as_word()
            .map_or_else(|| class.to_string(), str::to_owned)
    });
    Ok(recipe
        .with(weights, Fit::weights)
        .with(call.flag("counts")?, Fit::counts)
        .with(call.column("trials", frame)?.as_deref(), Fit::trials)
        .with(groups.as_deref(), Fit::groups)
        .with(call.column("order", frame)?.as_deref(), Fit::order)
        .with(
            call.choice(
                "missing",
                &[("drop", Missing::Drop), ("impute", Missing::Impute)],
            )?,
            Fit::missing,
        )
        .with(positive.as_deref(), Fit::positive)
        .with(call.flag("calibrate")?, Fit::calibrate)
        .with(call.number("threshold")?, Fit::threshold))
}
