//! The verb table. One row drives a verb's dispatch, option checking, help, completion and entry in
//! the reference. A verb only converts its arguments and calls the library.

mod charts;
mod frames;
mod improve;
mod models;
mod plots;
mod predictions;
mod tables;
mod workspace;

use super::call::Call;
use crate::analysis::Improvement;
use crate::base::words::suggestion;
use crate::base::{Result, bail};
use crate::data::Frame;
use crate::display::Value;
use crate::evaluate::Comparison;
use crate::model::Model;
use crate::syntax::{Expr, Shape};
use std::sync::{Arc, LazyLock};

/// What a verb made, which tells the session what to bind.
pub(super) enum Outcome {
    Nothing,
    /// Shown, and bound only if it is given a name.
    Shown(Value),
    /// A new current frame.
    Made(Frame),
    /// A known frame that becomes the current one.
    Picked(Frame),
    Split {
        parent: Frame,
        train: Frame,
        test: Frame,
    },
    Fitted(Model),
    /// Its model is bound, and the account of the search is shown.
    Improved(Improvement),
    /// `fresh` models were fitted for this comparison, and each is bound to a variable named after
    /// its kind.
    Compared {
        comparison: Arc<Comparison>,
        fresh: bool,
    },
}

/// An option. In `values`, `|` parts the alternatives; a lower-case word is a choice, and `COLUMN`,
/// `FRAME`, `MODEL`, `KIND` and `"FILE"` tell completion what to offer. Anything else is an
/// example.
pub(super) struct Opt {
    pub key: &'static str,
    pub values: &'static str,
    pub about: &'static str,
}

impl Opt {
    /// The key of an option whose name the user chooses.
    pub const ANY: &str = "NAME";
}

pub(super) const fn opt(key: &'static str, values: &'static str, about: &'static str) -> Opt {
    Opt { key, values, about }
}

const DATA: Opt = opt(
    "data",
    "FRAME",
    "the frame to read, in place of the current one",
);
const SEED: Opt = opt("seed", "N", "another seed gives another draw");
const REPLACE: Opt = opt(
    "replace",
    "true|false",
    "allow changing a file that this work did not write, or that was edited since",
);

/// A kind of model or plot: the word after a verb, with options of its own.
pub(super) struct Kind {
    pub name: &'static str,
    pub about: &'static str,
    pub example: &'static str,
    pub options: &'static [Opt],
}

impl Kind {
    pub const fn new(
        name: &'static str,
        about: &'static str,
        example: &'static str,
        options: &'static [Opt],
    ) -> Self {
        Self {
            name,
            about,
            example,
            options,
        }
    }

    pub fn takes(&self, key: &str) -> bool {
        self.options.iter().any(|option| option.key == key)
    }
}

pub(super) struct Verb {
    pub name: &'static str,
    /// Its arguments, in the notation of [`Opt::values`].
    pub arguments: &'static str,
    pub about: &'static str,
    /// A statement that runs after `load penguins` and the README's `compare`.
    pub example: &'static str,
    pub shape: Shape,
    /// How many names it can bind.
    pub results: usize,
    pub options: &'static [&'static [Opt]],
    pub kinds: &'static [Kind],
    pub run: fn(&mut Call) -> Result<Outcome>,
}

impl Verb {
    const fn new(
        name: &'static str,
        arguments: &'static str,
        about: &'static str,
        example: &'static str,
        run: fn(&mut Call) -> Result<Outcome>,
    ) -> Self {
        Self {
            name,
            arguments,
            about,
            example,
            shape: Shape::Plain,
            results: 1,
            options: &[],
            kinds: &[],
            run,
        }
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        VERBS.iter().copied().find(|verb| verb.name == name)
    }

    pub fn synopsis(&self) -> String {
        format!("{} {}", self.name, self.arguments)
            .trim_end()
            .to_owned()
    }

    /// The options that it takes whatever the kind.
    pub fn all_options(&self) -> impl Iterator<Item = &'static Opt> + use<> {
        self.options.iter().copied().flatten()
    }

    /// The kind that `word` names.
    pub fn kind(&self, word: &Expr) -> Result<&'static Kind> {
        let name = word.label();
        match self
            .kinds
            .iter()
            .find(|kind| Some(kind.name) == word.as_word())
        {
            Some(kind) => Ok(kind),
            None => {
                let remedy = suggestion(&name, self.kinds.iter().map(|kind| kind.name));
                bail!(at word.span, "`{}` has no kind `{name}`; {remedy}", self.name)
            }
        }
    }
}

pub(super) const GROUPS: [(&str, &[Verb]); 7] = [
    ("Data", frames::VERBS),
    ("Models", models::VERBS),
    ("A better model", &[improve::VERB]),
    ("Predictions", predictions::VERBS),
    ("After the fit", tables::VERBS),
    ("Plots", plots::VERBS),
    ("Your work", workspace::VERBS),
];

pub(super) static VERBS: LazyLock<Vec<&Verb>> =
    LazyLock::new(|| GROUPS.iter().flat_map(|(_, verbs)| *verbs).collect());
