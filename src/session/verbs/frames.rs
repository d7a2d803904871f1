//! The verbs that make and show frames.

use super::{DATA, Outcome, SEED, Verb, opt};
use crate::base::{Result, bail};
use crate::data::{DATASETS, Frame, Load, Split};
use crate::display::Value;
use crate::model::Model;
use crate::session::call::{Call, With, as_whole};
use crate::syntax::{Node, Shape};
use polars::prelude::{NamedFrom, Series};

pub(super) const VERBS: &[Verb] = &[
    Verb::new("load", "NAME|\"FILE\"", "Load a built-in table, a data file or a saved model.", "load iris", load),
    Verb::new("datasets", "", "List the built-in tables.", "datasets", datasets),
    Verb {
        options: &[&[DATA, opt("n", "N", "how many rows")]],
        ..Verb::new("head", "[FRAME] [N]", "Show the first rows.", "head 3", head)
    },
    Verb {
        options: &[&[DATA, opt("by", "COLUMN", "summarise within each level of this column")]],
        ..Verb::new(
            "describe",
            "[FRAME]",
            "Show each column's type, missing count and summary.",
            "describe by=sex",
            describe,
        )
    },
    Verb {
        options: &[&[DATA]],
        ..Verb::new(
            "filter",
            "EXPR",
            "Keep the rows where a condition is true.",
            "filter species != \"Gentoo\" and year > 2007",
            filter,
        )
    },
    Verb {
        shape: Shape::NameAs,
        options: &[&[DATA, opt("replace", "true|false", "allow changing an existing column")]],
        ..Verb::new("derive", "NAME as EXPR", "Add a column.", "derive ratio as bill_length_mm / bill_depth_mm", derive)
    },
    Verb {
        options: &[&[DATA]],
        ..Verb::new("select", "COLUMN...", "Keep these columns; -COLUMN drops one.", "select -island, -year", select)
    },
    Verb {
        results: 2,
        options: &[&[
            DATA,
            opt("by", "COLUMN", "keep this column's levels in proportion"),
            opt("test", "0.25", "the share of rows to hold out"),
            SEED,
        ]],
        ..Verb::new(
            "split",
            "",
            "Split a frame into training and test rows.",
            "train, test = split by=sex test=0.25",
            split,
        )
    },
    Verb { results: 0, ..Verb::new("data", "[FRAME]", "Make a frame the current one.", "data df", data) },
];

/// Runs Polars on the call's frame, walking away from it if the user interrupts.
fn compute<T: Send + 'static>(
    call: &Call,
    frame: Frame,
    work: impl FnOnce(&Frame) -> Result<T> + Send + 'static,
) -> Result<T> {
    call.control.abandonable(move || work(&frame))
}

fn load(call: &mut Call) -> Result<Outcome> {
    let Some(first) = call.arguments.first() else { return Err(call.usage()) };
    let source = match (&first.node, call.arguments.len()) {
        (Node::Text(path), 1) => path.clone(),
        (Node::Name(name), 1) => name.clone(),
        _ => bail!(at first.span, "a file's name goes in double quotes, as in `load \"data/my table.csv\"`"),
    };
    if Model::is_saved_in(source.as_ref()) {
        return Ok(Outcome::Fitted(Model::load(source)?));
    }
    call.control.report("loading", 0, 0);
    let options = Load::default();
    Ok(Outcome::Made(call.control.abandonable(move || options.read(source))?))
}

fn datasets(call: &mut Call) -> Result<Outcome> {
    call.exactly::<0>()?;
    let column = |name: &str, pick: fn(&crate::data::Dataset) -> &'static str| {
        Series::new(name.into(), DATASETS.iter().map(pick).collect::<Vec<_>>())
    };
    let frame = Frame::from_columns([
        column("name", |d| d.name),
        column("holds", |d| d.about),
        column("target", |d| d.target),
    ])?;
    let note = "`load NAME` loads one, and `help NAME` says who collected it.".to_owned();
    Ok(Outcome::Shown(Value::Table(frame.named("The built-in tables").with_notes(vec![note]))))
}

fn head(call: &mut Call) -> Result<Outcome> {
    let (mut frame, mut rows) = (None, call.whole("n")?);
    for argument in call.arguments {
        match (as_whole(argument), &argument.node) {
            (Some(count), _) if rows.is_none() => rows = Some(count),
            (None, Node::Name(_)) if frame.is_none() => frame = Some(call.session.variables.frame(argument)?),
            _ => return Err(call.usage().at(&argument.span)),
        }
    }
    let frame = frame.map_or_else(|| call.frame(), Ok)?;
    let title = format!("The first rows of {} ({})", frame.name(), crate::base::words::counted(frame.rows(), "row"));
    Ok(Outcome::Shown(Value::Table(frame.head(rows.unwrap_or(10)).named(&title))))
}

/// The frame that the one optional argument names, or else the call's.
fn named_frame(call: &Call) -> Result<Frame> {
    if call.arguments.is_empty() { call.frame() } else { call.session.variables.frame(&call.exactly::<1>()?[0]) }
}

fn describe(call: &mut Call) -> Result<Outcome> {
    let frame = named_frame(call)?;
    let by = call.column("by", &frame)?;
    Ok(Outcome::Shown(Value::Table(compute(call, frame, move |frame| {
        by.map_or_else(|| frame.describe(), |by| frame.describe_by(&by))
    })?)))
}

fn filter(call: &mut Call) -> Result<Outcome> {
    let [condition] = call.exactly()?.clone();
    Ok(Outcome::Made(compute(call, call.frame()?, move |frame| frame.filter_by(&condition))?))
}

fn derive(call: &mut Call) -> Result<Outcome> {
    let ([name, expr], replace) = (call.exactly()?.clone(), call.flag("replace")?.unwrap_or(false));
    Ok(Outcome::Made(compute(call, call.frame()?, move |frame| frame.derive_by(&name.label(), &expr, replace))?))
}

fn select(call: &mut Call) -> Result<Outcome> {
    if call.arguments.is_empty() {
        Err(call.usage())
    } else {
        Ok(Outcome::Made(call.frame()?.select_by(call.arguments)?))
    }
}

fn split(call: &mut Call) -> Result<Outcome> {
    call.exactly::<0>()?;
    let parent = match (call.frame()?, &call.session.variables.last_split) {
        (frame, Some((parent, first))) if call.option("data").is_none() && frame.is(first) => parent.clone(),
        (frame, _) => frame,
    };
    let options = Split::default()
        .with(call.column("by", &parent)?.as_deref(), Split::by)
        .with(call.number("test")?, Split::test)
        .with(call.seed()?, Split::seed);
    let (train, test) = compute(call, parent.clone(), move |frame| frame.split(options))?;
    Ok(Outcome::Split { parent, train, test })
}

fn data(call: &mut Call) -> Result<Outcome> {
    let frame = named_frame(call)?;
    // Picking a split's first part by name is a wish to split that part further.
    call.session.variables.last_split = None;
    Ok(Outcome::Picked(frame.with_notes(Vec::new())))
}
