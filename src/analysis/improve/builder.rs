//! The settings of `improve`, and its steps: search, test the search, choose, and fit.

use super::contenders::Contender;
use super::held_out::HeldOut;
use super::improvement::{Improvement, KeptChange};
use super::search::{Found, search};
use crate::base::words::listed;
use crate::base::{Control, DEFAULT_SEED, Result, setters};
use crate::data::groups::Dependence;
use crate::data::problem::Problem;
use crate::data::{Frame, Missing, Weights};
use crate::evaluate::telling_columns;
use crate::model::{Fit, Logistic, Model, Recipe};
use crate::syntax::{Expr, parse_expression};
use std::sync::Arc;

/// The most columns that a warning names.
const MAX_NAMED: usize = 5;

/// How to search for a better model than plain logistic regression.
///
/// ```
/// use logitlab::prelude::*;
/// let penguins = load("penguins")?;
/// let better = Improve::default().positive("female").run(&penguins, "sex ~ body_mass_g")?;
/// assert!(better.statement.starts_with("fit "));
/// let predictions = better.model.predict(&penguins)?;
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone)]
pub struct Improve {
    plain: Recipe,
    seed: u64,
    control: Control,
}

impl Default for Improve {
    fn default() -> Self {
        Self::sharing(Logistic::default().into())
    }
}

impl Frame {
    /// Searches for a better model of a formula such as `y ~ a + b`. [`Improve`] has the options.
    pub fn improve(&self, formula: &str) -> Result<Improvement> {
        Improve::default().run(self, formula)
    }
}

/// Declares each `setter(Type)` as a method that passes its value on to every model that is tried.
macro_rules! shared_setters {
    ($($setter:ident($value:ty),)*) => {$(
        #[doc = concat!("As [`Fit::", stringify!($setter), "`], for every model that is tried.")]
        #[must_use]
        pub fn $setter(mut self, $setter: $value) -> Self {
            self.plain = Fit::$setter(self.plain, $setter);
            self
        }
    )*};
}

impl Improve {
    shared_setters! {
        weights(impl Into<Weights>),
        counts(bool),
        trials(&str),
        missing(Missing),
        positive(&str),
        groups(&str),
        order(&str),
        threshold(f64),
        calibrate(bool),
    }

    setters! {
        /// Another seed holds out other rows.
        seed: (u64),
        /// Lets another thread watch and stop the work.
        control: (Control),
    }

    /// Takes from a recipe the settings that all models share.
    pub(crate) fn sharing(mut recipe: Recipe) -> Self {
        recipe.method = Logistic::default().into();
        Self {
            plain: recipe,
            seed: DEFAULT_SEED,
            control: Control::default(),
        }
    }

    /// Searches from a formula, and fits the best model that it finds.
    pub fn run(&self, frame: &Frame, formula: &str) -> Result<Improvement> {
        self.run_formula(frame, &parse_expression(formula)?)
    }

    pub(crate) fn run_formula(&self, frame: &Frame, formula: &Expr) -> Result<Improvement> {
        let control = &self.control;
        let problem = Arc::new(Problem::new(frame, formula, &self.plain.handling, &[])?);
        let dependence = Dependence::of(&problem, None, None)?;
        // Whatever is wrong with the formula or the options is reported as `fit` reports it.
        let plain = Model::fit(self.plain.clone(), problem.clone(), control)?;

        control.report("searching", 0, 0);
        let found = search(&problem, &problem.handling, &problem.rows, control)?;
        let mut contenders = Contender::other_kinds(&plain);
        if !found.changes.is_empty() || found.l2.is_some() {
            contenders.insert(0, Contender::Searched);
        }
        let held_out = HeldOut::of(&plain, &contenders, &dependence, self.seed, control)?;
        let choice = held_out.choice();

        let mut notes = Vec::from_iter(giveaway_note(&problem, control)?);
        notes.extend(dependence.note());
        if choice == Contender::Plain && contenders.contains(&Contender::Searched) {
            notes.push(
                "Some changes suited the rows that the search saw, but did harm on the others, \
                 so they were dropped."
                    .into(),
            );
        }
        let mut gain = held_out.gain_of_choosing();
        if choice == Contender::Lda || choice == Contender::Searched && found.changes.is_empty() {
            gain = gain.map(|gain| held_out.at_full_size(gain));
        }
        let (model, mut changes) = match choice {
            Contender::Plain => (plain, Vec::new()),
            Contender::Searched => {
                let (recipe, problem) = Contender::of_found(&found, &self.plain, &problem)?;
                (Model::fit(recipe, problem, control)?, kept_changes(found))
            }
            kind => {
                let model = Model::fit(kind.recipe(&self.plain), problem, control)?;
                let change = KeptChange {
                    text: "another kind of model".into(),
                    term: model.kind().into(),
                    gain: None,
                };
                (model, vec![change])
            }
        };
        // The gain of a lone change is the whole gain.
        if let [only] = &mut changes[..] {
            only.gain = gain.map(|gain| gain.estimate);
        }
        notes.extend(model.notes().iter().cloned());
        Ok(Improvement {
            statement: statement(&model),
            model,
            changes,
            gain,
            plain_log_loss: held_out.plain_log_loss(),
            notes,
        })
    }
}

fn kept_changes(found: Found) -> Vec<KeptChange> {
    let mut changes: Vec<KeptChange> = (found.changes.into_iter())
        .map(|change| KeptChange {
            text: change.text,
            term: change.term,
            gain: Some(change.gain),
        })
        .collect();
    if let Some(l2) = found.l2 {
        changes.push(KeptChange {
            text: "a penalty on large weights".into(),
            term: format!("l2={l2}"),
            gain: None,
        });
    }
    changes
}

/// The `fit` statement that gives a model again.
fn statement(model: &Model) -> String {
    let mut statement = format!("fit {} {}", model.kind(), model.formula());
    for (key, value) in model.recipe().options() {
        statement += &format!(" {key}={value}");
    }
    statement
}

/// A warning about the columns that each tell the class alone, if there are any.
fn giveaway_note(problem: &Problem, control: &Control) -> Result<Option<String>> {
    let columns = telling_columns(problem, control)?;
    let (verb, pronoun) = match columns.len() {
        0 => return Ok(None),
        1 => ("alone all but gives", "it"),
        _ => ("each all but give", "them"),
    };
    Ok(Some(format!(
        "{} {verb} away {}. If you would not know {pronoun} before the outcome, leave {pronoun} \
         out.",
        listed(&columns, MAX_NAMED),
        problem.formula.target.label()
    )))
}
