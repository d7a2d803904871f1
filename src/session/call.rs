//! One call of a verb: its arguments and options, converted to the library's types with errors that
//! point at them.

use super::Session;
use super::outputs::Content;
use super::verbs::{Kind, Opt, Verb};
use crate::base::files::expand_home;
use crate::base::words::{alternatives, nearest, suggestion};
use crate::base::{Control, Error, Result, bail, ensure};
use crate::data::Frame;
use crate::display::Value;
use crate::evaluate::Comparison;
use crate::model::Model;
use crate::syntax::{Expr, Name, Node, Shape};
use std::sync::Arc;

pub(super) struct Call<'a> {
    pub session: &'a mut Session,
    pub verb: &'static Verb,
    pub arguments: &'a [Expr],
    pub options: &'a [(Name, Expr)],
    pub control: &'a Control,
}

impl<'a> Call<'a> {
    pub fn usage(&self) -> Error {
        Error::new(format!(
            "write it as `{}`, for example `{}`",
            self.verb.synopsis(),
            self.verb.example
        ))
    }

    /// The arguments, of which there must be exactly `N`.
    pub fn exactly<const N: usize>(&self) -> Result<&'a [Expr; N]> {
        self.arguments.try_into().map_err(|_| {
            self.arguments
                .get(N)
                .map_or(self.usage(), |extra| self.usage().at(&extra.span))
        })
    }

    /// The kind that the first argument names, for a verb that takes one.
    pub fn kind(&self) -> Result<&'static Kind> {
        let Some(first) = self.arguments.first() else {
            return Err(self.usage());
        };
        self.verb.kind(first)
    }

    pub fn check_options(&self) -> Result<()> {
        let kinds = if self.verb.shape == Shape::KindFirst {
            std::slice::from_ref(self.kind()?)
        } else {
            self.verb.kinds
        };
        self.allow_options(&kinds.iter().collect::<Vec<_>>())
    }

    /// Fails on an option that neither the verb nor any of these kinds takes.
    pub fn allow_options(&self, kinds: &[&Kind]) -> Result<()> {
        let allowed = || {
            self.verb
                .all_options()
                .chain(kinds.iter().flat_map(|kind| kind.options))
        };
        let Some((key, value)) = self.options.iter().find(|(key, _)| {
            allowed().all(|option| option.key != key.text && option.key != Opt::ANY)
        }) else {
            return Ok(());
        };
        let name: &str = &key.text;
        let owners: Vec<&str> = self
            .verb
            .kinds
            .iter()
            .filter(|kind| kind.takes(name))
            .map(|kind| kind.name)
            .collect();
        let subject = if kinds.len() == 1 && self.verb.shape == Shape::KindFirst {
            format!("{} {}", self.verb.name, kinds[0].name)
        } else {
            self.verb.name.to_owned()
        };
        let remedy = match nearest(name, allowed().map(|option| option.key)) {
            _ if self.verb.name == "filter" && self.arguments.is_empty() => {
                format!("to compare, write `{name} == {value}`")
            }
            _ if !owners.is_empty() => format!("it belongs to {}", alternatives(owners)),
            Some(near) => format!("did you mean `{near}=`?"),
            None if allowed().next().is_none() => "it takes none".to_owned(),
            None => format!("`help {subject}` lists them"),
        };
        bail!(at key.span, "`{subject}` has no option `{name}=`; {remedy}")
    }

    pub fn option(&self, key: &str) -> Option<&'a Expr> {
        self.options
            .iter()
            .find(|(name, _)| name.text == key)
            .map(|(_, value)| value)
    }

    /// An option's value, converted. `expected` says what it must be.
    pub fn converted<T>(
        &self,
        key: &str,
        expected: &str,
        convert: impl FnOnce(&'a Expr) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.option(key) else {
            return Ok(None);
        };
        let Some(converted) = convert(value) else {
            bail!(at value.span, "`{key}=` takes {expected}, not `{value}`")
        };
        Ok(Some(converted))
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        self.converted(key, "a number", Expr::as_number)
    }

    /// A list of numbers, or a list of such lists, flattened.
    pub fn numbers(&self, key: &str) -> Result<Option<Vec<f64>>> {
        self.converted(key, "a list of numbers, such as [0.5, 1]", |value| {
            items(value)
                .iter()
                .flat_map(items)
                .map(Expr::as_number)
                .collect()
        })
    }

    pub fn whole(&self, key: &str) -> Result<Option<usize>> {
        self.converted(key, "a whole number of 0 or more", as_whole)
    }

    pub fn seed(&self) -> Result<Option<u64>> {
        Ok(self.whole("seed")?.map(|seed| seed as u64))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.converted(key, "true or false", |value| {
            if let Node::Flag(flag) = value.node {
                Some(flag)
            } else {
                None
            }
        })
    }

    /// A name or a string.
    pub fn word(&self, key: &str) -> Result<Option<&'a str>> {
        self.converted(key, "a name or a string in double quotes", Expr::as_word)
    }

    /// The name of a column of `frame`, as the frame spells it.
    pub fn column(&self, key: &str, frame: &Frame) -> Result<Option<String>> {
        let spelt = |(name, value): (&str, &Expr)| {
            Ok(frame
                .column(name)
                .map_err(|error| error.at(&value.span))?
                .name()
                .to_string())
        };
        self.word(key)?.zip(self.option(key)).map(spelt).transpose()
    }

    /// The choice that an option names. `true` and `false` can be names of choices.
    pub fn choice<T: Clone>(&self, key: &str, choices: &[(&str, T)]) -> Result<Option<T>> {
        let Some(value) = self.option(key) else {
            return Ok(None);
        };
        let word = value
            .as_word()
            .map_or_else(|| value.to_string(), str::to_owned);
        match choices.iter().find(|(name, _)| *name == word) {
            Some((_, choice)) => Ok(Some(choice.clone())),
            None => {
                let remedy = suggestion(&word, choices.iter().map(|(name, _)| *name));
                bail!(at value.span, "`{key}=` cannot be `{word}`; {remedy}")
            }
        }
    }

    pub fn frame_option(&self, key: &str) -> Result<Option<Frame>> {
        self.option(key)
            .map(|name| self.session.variables.frame(name))
            .transpose()
    }

    /// The frame that `data=` names, or else the current one.
    pub fn frame(&self) -> Result<Frame> {
        let frame = self
            .frame_option("data")?
            .or_else(|| self.session.variables.current.clone());
        frame.ok_or_else(|| {
            Error::new("there is no frame yet; start with `load penguins`, or `load \"FILE\"`")
        })
    }

    /// The models that these arguments name, or else those of the last `fit` or `compare`.
    pub fn models(&self, arguments: &[Expr]) -> Result<Vec<Model>> {
        let variables = &self.session.variables;
        ensure!(
            !arguments.is_empty() || !variables.last_models.is_empty(),
            "there is no model yet; `fit` or `compare` first"
        );
        let mut models = if arguments.is_empty() {
            variables.last_models.clone()
        } else {
            Vec::new()
        };
        for argument in arguments.iter().flat_map(items) {
            match argument.as_word().and_then(|name| variables.get(name)) {
                Some(Value::Comparison(comparison)) => {
                    models.extend(comparison.models.iter().cloned())
                }
                _ => models.push(variables.model(argument)?),
            }
        }
        Ok(models)
    }

    /// The one model that the arguments name, or else that of the last `fit`, at the `threshold=`
    /// if one is given.
    pub fn model(&self) -> Result<Model> {
        let [model] = &self.models(self.arguments)?[..] else {
            return Err(self.usage());
        };
        self.number("threshold")?.map_or_else(
            || Ok(model.clone()),
            |threshold| model.at_threshold(threshold),
        )
    }

    /// A comparison that all the models took part in: one that the arguments name, or else the
    /// latest.
    pub fn comparison_of(&self, arguments: &[Expr], models: &[&Model]) -> Option<&Arc<Comparison>> {
        let variables = &self.session.variables;
        let named = |argument: &Expr| match variables.get(argument.as_word()?)? {
            Value::Comparison(comparison) => Some(comparison),
            _ => None,
        };
        arguments
            .iter()
            .filter_map(named)
            .chain(&variables.last_comparison)
            .find(|comparison| models.iter().all(|model| comparison.includes(model)))
    }

    /// Writes a file atomically. Overwriting a file that this script or notebook did not write
    /// needs `replace=true`.
    pub fn write(&mut self, path: &str, content: Content) -> Result<()> {
        let path = self.session.folder.join(expand_home(path));
        let replace = self.flag("replace")?.unwrap_or(false);
        self.session
            .outputs
            .write(&path, replace, self.control, content)
    }
}

pub(super) fn as_whole(value: &Expr) -> Option<usize> {
    value
        .as_number()
        .filter(|number| *number >= 0.0 && number.fract() == 0.0)
        .map(|number| number as usize)
}

/// The items of a list, or a lone value as a list of one.
pub(super) fn items(value: &Expr) -> &[Expr] {
    if let Node::List(items) = &value.node {
        items
    } else {
        std::slice::from_ref(value)
    }
}

/// Applies a setter if its option was given.
pub(super) trait With: Sized {
    fn with<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }
}

impl<T> With for T {}
