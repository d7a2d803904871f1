//! The verbs about the work itself.

use super::{Outcome, Verb};
use crate::base::Result;
use crate::base::words::counted;
use crate::display::{Block, Document, Role, Table, Value};
use crate::session::call::Call;

pub(super) const VERBS: &[Verb] = &[
    Verb::new("vars", "", "List the variables.", "vars", vars),
    Verb::new("help", "[TOPIC]", "Explain a verb, a model, a plot, formulas or expressions.", "help compare", help),
    Verb { results: 0, ..Verb::new("quit", "", "Leave. Ctrl-D does too.", "quit", quit) },
];

/// A value in a few words.
fn summary(value: &Value) -> String {
    match value {
        Value::Frame(frame) | Value::Table(frame) => {
            format!("{} × {}", counted(frame.rows(), "row"), counted(frame.columns().len(), "column"))
        }
        Value::Model(model) => format!("{} {}", model.kind(), model.formula()),
        Value::Evaluation(evaluation) => format!("{} on {}", evaluation.model.name(), evaluation.frame),
        Value::Comparison(comparison) => {
            crate::base::words::listed(comparison.models.iter().map(|model| model.name()), 6)
        }
        Value::Plot(plot, _) => plot.title().to_owned(),
        Value::Explanation(_) | Value::Text(_) => String::new(),
    }
}

fn vars(call: &mut Call) -> Result<Outcome> {
    call.exactly::<0>()?;
    let (variables, mut table) = (&call.session.variables, Table::new(3, ["name", "kind", "holds"]));
    for (name, value) in variables.iter() {
        let is_current = value
            .as_frame()
            .zip(variables.current.as_ref())
            .is_some_and(|(frame, current)| frame.is(current) && name == current.name());
        table.row([
            Role::Code.of(name),
            value.kind().into(),
            format!("{}{}", summary(value), if is_current { " (current)" } else { "" }).into(),
        ]);
    }
    let block = if table.rows.is_empty() {
        Block::Paragraph(vec!["There are no variables yet; try `load penguins`.".into()])
    } else {
        Block::Table(table)
    };
    Ok(Outcome::Shown(Document::of(block).into()))
}

fn help(call: &mut Call) -> Result<Outcome> {
    let topic = call.arguments.iter().map(|word| word.label()).collect::<Vec<_>>();
    let document = crate::session::help::on(&topic.iter().map(String::as_str).collect::<Vec<_>>());
    Ok(Outcome::Shown(
        document.map_err(|error| call.arguments.last().map_or(error.clone(), |word| error.at(&word.span)))?.into(),
    ))
}

fn quit(call: &mut Call) -> Result<Outcome> {
    call.session.finished = true;
    Ok(Outcome::Nothing)
}
