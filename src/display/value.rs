//! Anything that a statement can show.

use super::{Block, Document, Terminal, comparison, evaluation, frame, improvement, model};
use crate::analysis::Improvement;
use crate::data::Frame;
use crate::evaluate::{Comparison, Evaluation};
use crate::model::{Explanation, Model};
use crate::plot::Plot;
use std::fmt;
use std::sync::Arc;

/// The result of a statement.
#[derive(Clone)]
#[non_exhaustive]
pub enum Value {
    /// A frame, shown as a preview.
    Frame(Frame),
    /// A frame that was made to be read, such as a description, shown whole.
    Table(Frame),
    /// A fitted model.
    Model(Model),
    /// A model as `improve` presents it. The variable holds the model alone.
    Improvement(Arc<Improvement>),
    /// A model's scores.
    Evaluation(Arc<Evaluation>),
    /// A comparison of models.
    Comparison(Arc<Comparison>),
    /// A model's working.
    Explanation(Arc<Explanation>),
    /// A plot, and the file that it went to in place of being shown.
    Plot(Plot, Option<String>),
    /// Help, a note, or what Rust code printed.
    Text(Document),
}

impl Value {
    /// How it is shown.
    pub fn document(&self) -> Document {
        match self {
            Self::Frame(frame) => frame::document(frame, false),
            Self::Table(frame) => frame::document(frame, true),
            Self::Model(model) => model::summary(model),
            Self::Improvement(improvement) => improvement::document(improvement),
            Self::Evaluation(evaluation) => evaluation::document(evaluation),
            Self::Comparison(comparison) => comparison::document(comparison),
            Self::Explanation(explanation) => model::explanation(explanation),
            Self::Plot(plot, None) => Document::of(Block::Plot(plot.clone()))
                .notes(plot.notes())
                .clone(),
            Self::Plot(plot, Some(path)) => Document::default()
                .say(match plot.title() {
                    "" => format!("Wrote {path}."),
                    title => format!("Wrote {path}: {title}"),
                })
                .notes(plot.notes())
                .clone(),
            Self::Text(document) => document.clone(),
        }
    }

    /// What sort of value it is, in a word.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Frame(_) | Self::Table(_) => "frame",
            Self::Model(_) | Self::Improvement(_) => "model",
            Self::Evaluation(_) => "evaluation",
            Self::Comparison(_) => "comparison",
            Self::Plot(..) => "plot",
            Self::Explanation(_) | Self::Text(_) => "text",
        }
    }

    /// The frame that it is, if it is one.
    pub fn as_frame(&self) -> Option<&Frame> {
        if let Self::Frame(frame) | Self::Table(frame) = self {
            Some(frame)
        } else {
            None
        }
    }
}

/// Lets each of the library's results become a value and print as the REPL shows it.
macro_rules! shown_as {
    ($($kind:ty: $wrap:expr,)*) => {$(
        impl From<$kind> for Value {
            fn from(value: $kind) -> Self {
                $wrap(value)
            }
        }

        impl $kind {
            /// Shows this inline when it is the last expression of an evcxr cell.
            pub fn evcxr_display(&self) {
                Value::from(self.clone()).evcxr_display();
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let document = Value::from(self.clone()).document();
                f.write_str(document.text(Terminal::default()).trim_end())
            }
        }

        impl fmt::Debug for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

shown_as! {
    Frame: Value::Frame,
    Model: Value::Model,
    Improvement: |value| Value::Improvement(Arc::new(value)),
    Evaluation: |value| Value::Evaluation(Arc::new(value)),
    Comparison: |value| Value::Comparison(Arc::new(value)),
    Explanation: |value| Value::Explanation(Arc::new(value)),
    Plot: |value| Value::Plot(value, None),
    Document: Value::Text,
}
