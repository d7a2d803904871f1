//! The register of models, and a recipe: everything needed to fit one again on other rows.

use super::quadratic::Quadratic;
use super::{
    Bayes, Cascade, Estimate, Estimator, Kinship, Lda, Linear, Logistic, Purpose, Qda, Rule, Task,
    cascade, lda, linear, logistic,
};
use crate::base::words::suggestion;
use crate::base::{Control, Result, bail, ensure, memory};
use crate::data::encoding::Encoding;
use crate::data::groups::Dependence;
use crate::data::problem::Problem;
use crate::data::{Handling, Weights};
use crate::numeric::{Data, Design, Rows};

macro_rules! register {
    ($($name:literal $settings:ident $parameters:ty: $about:literal,)*) => {
        /// A kind of model with its own settings.
        #[derive(Clone, Debug)]
        pub enum Method {
            $(#[doc = $about] $settings($settings),)*
        }

        #[derive(Clone)]
        pub(crate) enum Parameters {
            $($settings($parameters),)*
        }

        impl Method {
            /// Each kind's name and what it is.
            pub const KINDS: &[(&str, &str)] = &[$(($name, $about),)*];

            /// The kind with this name, with its default settings.
            pub fn named(kind: &str) -> Result<Self> {
                match kind {
                    $($name => Ok(Self::$settings($settings::default())),)*
                    _ => bail!("there is no model `{kind}`; {}", suggestion(kind, [$($name),*])),
                }
            }

            /// The name of this kind, such as `lda`.
            pub fn kind(&self) -> &'static str {
                match self { $(Self::$settings(_) => $name,)* }
            }

            fn estimator(&self) -> &dyn Estimator {
                match self { $(Self::$settings(settings) => settings,)* }
            }
        }

        impl Parameters {
            pub fn rule(&self) -> &dyn Rule {
                match self { $(Self::$settings(parameters) => parameters,)* }
            }
        }

        $(impl From<$settings> for Recipe {
            fn from(settings: $settings) -> Self {
                Method::$settings(settings).into()
            }
        })*
    };
}

register! {
    "logistic" Logistic logistic::Parameters: "Logistic regression; softmax for more than two classes.",
    "lda" Lda lda::Parameters: "Gaussian classes that share one covariance.",
    "qda" Qda Quadratic: "Gaussian classes, each with its own covariance.",
    "bayes" Bayes Quadratic: "Naive Bayes.",
    "linear" Linear linear::Parameters: "Least squares on class indicators.",
    "cascade" Cascade cascade::Parameters: "Logistic units feeding a logistic output.",
}

/// What any fit may keep for each row: its weight, its place in a sample or an inner fold, and a value being sorted.
const TRAINING_BYTES_PER_ROW: f64 = 24.0;

/// A model's settings together with those that all models share. It has the setters of every kind, so they can be
/// called in any order; one that its kind lacks is an error when it is fitted.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recipe {
    /// The kind of model and its own settings.
    pub method: Method,
    /// Weights, missing values and the positive class.
    pub handling: Handling,
    /// With two classes, the probability from which the positive one is predicted.
    pub threshold: f64,
    /// The message for a setter that was called though this kind lacks it.
    pub(crate) mistake: Option<String>,
}

impl From<Method> for Recipe {
    fn from(method: Method) -> Self {
        Self {
            method,
            handling: Handling::default(),
            threshold: 0.5,
            mistake: None,
        }
    }
}

pub(crate) fn check_threshold(threshold: f64, classes: usize) -> Result<()> {
    ensure!(
        (0.0..=1.0).contains(&threshold),
        "`threshold=` is a probability from 0 to 1, not {threshold}"
    );
    ensure!(
        classes == 2 || threshold == 0.5,
        "`threshold=` needs two classes; with {classes}, the likeliest is predicted. Leave it out"
    );
    Ok(())
}

/// Where a task's rows come from. The task's own rows may be a renumbered copy, with the same positions as these.
#[derive(Clone, Copy)]
pub(crate) struct Origin<'a> {
    problem: &'a Problem,
    handling: &'a Handling,
    pub rows: &'a Rows,
}

impl Origin<'_> {
    pub fn dependence(&self) -> Result<Dependence> {
        Dependence::of(
            self.problem,
            self.handling.groups.as_deref(),
            self.handling.order.as_deref(),
        )
    }
}

impl Recipe {
    /// Learns everything, the encoding included, from `rows` of `problem`. The design covers the whole frame.
    pub(crate) fn train(
        &self,
        problem: &Problem,
        rows: &Rows,
        purpose: Purpose,
        control: &Control,
    ) -> Result<(Encoding, Design, Estimate)> {
        check_threshold(self.threshold, rows.classes())?;
        if let Some(class) = rows.class_totals().iter().position(|&total| total == 0.0) {
            bail!(
                "no training row has the class \"{}\"; it needs more rows, or `filter` it out",
                problem.classes[class]
            );
        }
        memory::claim(
            rows.len() as f64 * TRAINING_BYTES_PER_ROW,
            "this fit",
            memory::FEWER_ROWS,
        )?;
        let encoding = Encoding::learn(problem, rows)?;
        let design = encoding.bind(&problem.inputs)?;
        let balanced = self.handling.weights == Some(Weights::Balanced);
        let share = rows.total() / rows.classes() as f64;
        let rows = if balanced {
            &rows.reweighted(
                &rows
                    .class_totals()
                    .iter()
                    .map(|total| share / total)
                    .collect::<Vec<_>>(),
            )
        } else {
            rows
        };

        let (kinship, data) = (
            purpose.kinship(problem, rows, &encoding),
            Data {
                design: &design,
                rows,
                control,
            },
        );
        // A fold that has kin is read too seldom to gain by a copy.
        let copy = matches!(kinship, Kinship::Alone).then(|| data.compact(problem.frame.rows()));
        let reported = matches!(purpose, Purpose::Model(_));
        let task = Task {
            data: copy.as_ref().map_or(data, |copy| copy.data(control)),
            encoding: &encoding,
            reported,
            kinship,
            origin: Origin {
                problem,
                handling: &self.handling,
                rows,
            },
        };
        let mut estimate = self.method.estimator().estimate(task)?;
        if reported && estimate.summary.log_lik.is_none() {
            estimate.summary.log_lik = estimate.parameters.log_likelihood(task.data)?;
        }
        if reported && estimate.summary.chosen_l2.is_some() {
            estimate
                .summary
                .notes
                .extend(task.origin.dependence()?.note());
        }
        if !rows.are_counts() {
            let note = "The weights are not counts, so the probabilities have moved: they describe the weighted rows, not these.";
            estimate.summary.notes.push(note.into());
        }
        Ok((encoding, design, estimate))
    }
}
