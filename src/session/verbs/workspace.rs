//! The verbs that manage the session: notes, saving, exporting, Rust code and help.

use super::{Outcome, REPLACE, Verb, opt};
use crate::base::files::extension;
use crate::base::words::counted;
use crate::base::{Result, bail};
use crate::display::{Block, Document, Role, Table, Value};
use crate::handover::Language;
use crate::session::Author;
use crate::session::call::{Call, as_whole};
use crate::session::tour::Tour;
use crate::syntax::{Expr, Node, Shape};

pub(super) const VERBS: &[Verb] = &[
    Verb::new(
        "note",
        "\"MARKDOWN\"",
        "Add prose, which an export keeps as a Markdown cell.",
        "note \"Males are **heavier**.\"",
        note,
    ),
    Verb {
        options: &[&[REPLACE]],
        results: 0,
        ..Verb::new(
            "export",
            "\"FILE\"",
            "Write the work so far as .lab, .ipynb or .html.",
            "export \"penguins.ipynb\"",
            export,
        )
    },
    Verb {
        shape: Shape::Rust,
        ..Verb::new(
            "rust",
            "CODE",
            "Run Rust; lab::frame, lab::model and lab::put reach the variables.",
            "rust lab::frame(\"df\")?.shape()",
            |call| Err(call.usage()),
        )
    },
    Verb {
        options: &[&[REPLACE]],
        results: 0,
        ..Verb::new(
            "save",
            "VALUE \"FILE\"",
            "Write a frame (.csv, .parquet), a model (.json, .sql, .py, .rs) or a plot (.png, .svg, .pdf).",
            "save logistic \"model.json\"",
            save,
        )
    },
    Verb {
        options: &[&[opt("all", "true|false", "show the whole lesson at once")]],
        ..Verb::new(
            "tour",
            "[N]",
            "List the lessons, start one, or go on with it.",
            "tour 1",
            tour,
        )
    },
    Verb::new("vars", "", "List the variables.", "vars", vars),
    Verb::new(
        "help",
        "[TOPIC]",
        "Explain a verb, a model, a plot, formulas or expressions.",
        "help compare",
        help,
    ),
    Verb {
        results: 0,
        ..Verb::new("quit", "", "Leave. Ctrl-D does too.", "quit", quit)
    },
];

/// A value in a few words.
fn summary(value: &Value) -> String {
    match value {
        Value::Frame(frame) | Value::Table(frame) => {
            format!(
                "{} × {}",
                counted(frame.rows(), "row"),
                counted(frame.columns().len(), "column")
            )
        }
        Value::Model(model) => format!("{} {}", model.kind(), model.formula()),
        Value::Improvement(improvement) => improvement.statement.clone(),
        Value::Evaluation(evaluation) => {
            format!("{} on {}", evaluation.model.name(), evaluation.frame)
        }
        Value::Comparison(comparison) => {
            crate::base::words::listed(comparison.models.iter().map(|model| model.name()), 6)
        }
        Value::Plot(plot, _) => plot.title().to_owned(),
        Value::Explanation(_) | Value::Text(_) => String::new(),
    }
}

/// The string that an argument must be.
fn string<'a>(call: &Call, argument: &'a Expr) -> Result<&'a str> {
    if let Node::Text(text) = &argument.node {
        Ok(text)
    } else {
        Err(call.usage().at(&argument.span))
    }
}

fn note(call: &mut Call) -> Result<Outcome> {
    let [text] = call.exactly()?;
    Ok(Outcome::Shown(
        Document::of(Block::Markdown(string(call, text)?.to_owned())).into(),
    ))
}

fn save(call: &mut Call) -> Result<Outcome> {
    let [name, path] = call.exactly()?;
    let path = string(call, path)?;
    let variables = &call.session.variables;
    let Some(value) = variables.get(&name.label()).cloned() else {
        let remedy = crate::base::words::suggestion(&name.label(), variables.names());
        bail!(at name.span, "there is no variable `{name}`; {remedy}");
    };
    let write = |file: &mut (dyn std::io::Write + Send)| match &value {
        Value::Frame(frame) | Value::Table(frame) => frame.write(path.as_ref(), file),
        Value::Model(model) if extension(path.as_ref()) == "json" => {
            Ok(file.write_all(model.to_json()?.as_bytes())?)
        }
        Value::Model(model) => match Language::of_file(path) {
            Some(language) => Ok(file.write_all(model.to_code(language)?.as_bytes())?),
            None => bail!(
                "a model is saved as .json, or as scoring code in .sql, .py or .rs; give it one \
                 of those endings"
            ),
        },
        Value::Plot(plot, _) => Ok(file.write_all(&plot.file_bytes(path.as_ref())?)?),
        other => bail!(
            "a {} cannot be saved by itself; `export \"FILE.html\"` keeps it with the rest of \
             the work",
            other.kind()
        ),
    };
    call.write(path, &write)?;
    let mut document = Document::of(Block::Paragraph(vec![
        format!("Wrote {path}: {}", summary(&value)).into(),
    ]));
    if let Value::Frame(frame) | Value::Table(frame) = &value {
        document.notes(&frame.lost_in(path));
    }
    Ok(Outcome::Shown(document.into()))
}

fn export(call: &mut Call) -> Result<Outcome> {
    let path = string(call, &call.exactly::<1>()?[0])?;
    let Some(exporter) = call.session.exporter else {
        bail!("this session cannot export; make it with `logitlab::notebook::session`")
    };
    let session = &call.session;
    let with_markdown = match &session.outputs.author {
        Some(Author::Notebook(Some(notebook))) if session.transcript.is_of_cells() => {
            session.transcript.within_notebook(notebook)
        }
        _ => None,
    };
    let caveat = session
        .transcript
        .is_of_cells()
        .then_some(if with_markdown.is_some() {
            "Its Markdown cells are those of the notebook as last saved. If you have changed them \
         since, save and export again."
        } else {
            "It lacks the notebook's Markdown cells, which Jupyter does not send. To keep them, \
         save the notebook and run `logitlab run NOTEBOOK.ipynb --out FILE.html` \
         in a terminal."
        });
    let entries = with_markdown.unwrap_or_else(|| session.transcript().to_vec());
    let written = format!("Wrote {path}: {}", counted(entries.len(), "statement"));
    let file = std::path::PathBuf::from(path);
    let bytes = call
        .control
        .abandonable(move || exporter(&entries, &file))?;
    call.write(path, &|file| Ok(file.write_all(&bytes)?))?;
    let mut document = Document::of(Block::Paragraph(vec![written.into()]));
    if let Some(caveat) = caveat {
        document.say(caveat);
    }
    Ok(Outcome::Shown(document.into()))
}

fn tour(call: &mut Call) -> Result<Outcome> {
    let all = call.flag("all")?.unwrap_or(false);
    if !call.arguments.is_empty() {
        let number = as_whole(&call.exactly::<1>()?[0]).ok_or_else(|| call.usage())?;
        call.session.tour = Some(Box::new(Tour::start(number)?));
    }
    let step = call.session.tour.as_mut().map_or_else(
        || Ok(crate::session::tour::contents()),
        |tour| tour.step(all, call.control),
    )?;
    call.session.tour.take_if(|tour| tour.is_over());
    Ok(Outcome::Shown(step.into()))
}

fn vars(call: &mut Call) -> Result<Outcome> {
    call.exactly::<0>()?;
    let variables = &call.session.variables;
    let mut table = Table::new(3, ["name", "kind", "holds"]);
    for (name, value) in variables.iter() {
        let is_current = value
            .as_frame()
            .zip(variables.current.as_ref())
            .is_some_and(|(frame, current)| frame.is(current) && name == current.name());
        table.row([
            Role::Code.of(name),
            value.kind().into(),
            format!(
                "{}{}",
                summary(value),
                if is_current { " (current)" } else { "" }
            )
            .into(),
        ]);
    }
    let block = if table.rows.is_empty() {
        Block::Paragraph(vec![
            "There are no variables yet; try `load penguins`.".into(),
        ])
    } else {
        Block::Table(table)
    };
    Ok(Outcome::Shown(Document::of(block).into()))
}

fn help(call: &mut Call) -> Result<Outcome> {
    let topic = call
        .arguments
        .iter()
        .map(|word| word.label())
        .collect::<Vec<_>>();
    let document = crate::session::help::on(&topic.iter().map(String::as_str).collect::<Vec<_>>());
    Ok(Outcome::Shown(
        document
            .map_err(|error| {
                call.arguments
                    .last()
                    .map_or(error.clone(), |word| error.at(&word.span))
            })?
            .into(),
    ))
}

fn quit(call: &mut Call) -> Result<Outcome> {
    call.session.finished = true;
    Ok(Outcome::Nothing)
}
