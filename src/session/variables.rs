//! The named values, the current frame, and the models that a plain `plot` draws.

use super::verbs::Outcome;
use crate::base::words::suggestion;
use crate::base::{Result, bail, ensure};
use crate::data::Frame;
use crate::display::Value;
use crate::evaluate::Comparison;
use crate::model::Model;
use crate::syntax::{Expr, Name, Node};
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Variables {
    /// In the order of their first binding.
    values: Vec<(String, Value)>,
    pub current: Option<Frame>,
    /// The models of the last `fit` or `compare`.
    pub last_models: Vec<Model>,
    /// The latest comparison. Plots of its models reuse its held-out predictions.
    pub last_comparison: Option<Arc<Comparison>>,
    /// The frame that was last split, and its first part. That part becomes the current frame, so
    /// without this a repeated `split` would divide it again.
    pub last_split: Option<(Frame, Frame)>,
}

impl Variables {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.values
            .iter()
            .map(|(name, value)| (name.as_str(), value))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.iter().map(|(name, _)| name)
    }

    /// The names of the values of a [kind](Value::kind).
    pub fn names_of<'a>(&'a self, kind: &'a str) -> impl Iterator<Item = &'a str> {
        self.iter()
            .filter(move |(_, value)| value.kind() == kind)
            .map(|(name, _)| name)
    }

    /// The value that `expr` names, which must be of this kind.
    fn lookup(&self, expr: &Expr, kind: &str, making: &str) -> Result<&Value> {
        let Node::Name(name) = &expr.node else {
            bail!(at expr.span, "expected the name of a {kind}, but found `{expr}`")
        };
        match self.get(name) {
            Some(value) if value.kind() == kind => Ok(value),
            Some(value) => {
                bail!(
                    at expr.span,
                    "`{name}` is a {}, but a {kind} is needed here; `vars` lists them",
                    value.kind()
                )
            }
            None if self.names_of(kind).next().is_none() => {
                bail!(at expr.span, "there is no {kind} `{name}`; {making}")
            }
            None => {
                let remedy = suggestion(name, self.names_of(kind));
                bail!(at expr.span, "there is no {kind} `{name}`; {remedy}")
            }
        }
    }

    pub fn frame(&self, expr: &Expr) -> Result<Frame> {
        let value = self.lookup(expr, "frame", "`load` one first")?;
        Ok(value.as_frame().expect("its kind is frame").clone())
    }

    pub fn model(&self, expr: &Expr) -> Result<Model> {
        match self.lookup(expr, "model", "`fit` one first")? {
            Value::Model(model) => Ok(model.clone()),
            _ => unreachable!("its kind is model"),
        }
    }

    /// Binds a value, which from then on goes by that name in output.
    fn set(&mut self, name: &str, value: Value) -> Value {
        let value = match value {
            Value::Frame(frame) => Value::Frame(frame.named(name)),
            Value::Table(frame) => Value::Table(frame.named(name)),
            Value::Model(model) => Value::Model(model.named(name)),
            other => other,
        };
        // A plot that went to a file is shown when its name is typed later.
        let kept = if let Value::Plot(plot, _) = &value {
            Value::Plot(plot.clone(), None)
        } else {
            value.clone()
        };
        match self.values.iter_mut().find(|(known, _)| known == name) {
            Some((_, old)) => *old = kept,
            None => self.values.push((name.to_owned(), kept)),
        }
        value
    }

    pub fn set_current(&mut self, name: &str, frame: Frame) -> Value {
        let value = self.set(name, Value::Frame(frame));
        self.current = value.as_frame().cloned();
        value
    }

    /// Applies a verb's outcome, under the names given or the usual ones. Returns what is to be
    /// shown.
    pub fn bind(&mut self, names: &[Name], outcome: Outcome) -> Result<Vec<Value>> {
        if let [first, second, ..] = names {
            ensure!(
                matches!(outcome, Outcome::Split { .. }),
                at second.span,
                "this gives one value, so it takes one name"
            );
            ensure!(
                first.text != second.text,
                at second.span,
                "the two parts need different names, as in `train, test = split`"
            );
        }
        let name = |place: usize| names.get(place).map(|name| name.text.as_str());
        let mut keep = |value: Value| {
            if let Some(name) = name(0) {
                self.set(name, value)
            } else {
                value
            }
        };
        Ok(match outcome {
            Outcome::Nothing => Vec::new(),
            Outcome::Shown(value) => vec![keep(value)],
            Outcome::Made(frame) => vec![self.set_current(name(0).unwrap_or("df"), frame)],
            Outcome::Picked(frame) => {
                self.current = Some(frame.clone());
                vec![Value::Frame(frame)]
            }
            Outcome::Split {
                parent,
                train,
                test,
            } => {
                self.last_split = Some((parent, train.clone()));
                vec![
                    self.set_current(name(0).unwrap_or("df"), train),
                    self.set(name(1).unwrap_or("test"), Value::Frame(test)),
                ]
            }
            Outcome::Fitted(model) => {
                let name = name(0).unwrap_or(model.kind());
                self.last_models = vec![model.clone().named(name)];
                vec![self.set(name, model.into())]
            }
            Outcome::Improved(mut improvement) => {
                let name = name(0).unwrap_or("improved");
                improvement.model = improvement.model.named(name);
                self.last_models = vec![improvement.model.clone()];
                self.set(name, improvement.model.clone().into());
                vec![improvement.into()]
            }
            Outcome::Compared { comparison, fresh } => {
                if fresh {
                    for model in &comparison.models {
                        self.set(model.name(), model.clone().into());
                    }
                }
                self.last_models.clone_from(&comparison.models);
                self.last_comparison = Some(comparison.clone());
                let value = Value::Comparison(comparison);
                vec![if let Some(name) = name(0) {
                    self.set(name, value)
                } else {
                    value
                }]
            }
        })
    }
}
