//! The verbs that make and show frames.

use super::{DATA, Kind, Opt, Outcome, SEED, Verb, opt};
use crate::base::{Result, bail};
use crate::data::{DATASETS, DateOrder, Decimal, Frame, Load, Pattern, Simulate, Split};
use crate::display::Value;
use crate::model::Model;
use crate::session::call::{Call, With, as_whole, items};
use crate::syntax::{Expr, Node, Shape};
use polars::prelude::{NamedFrom, Series};

const LOAD: &[Opt] = &[
    opt(
        "sep",
        "\";\"",
        "the character between fields; \"\\t\" is a tab, and \" \" any run of spaces",
    ),
    opt("decimal", "\",\"", "the decimal mark, \".\" or \",\""),
    opt(
        "dates",
        "dmy|mdy",
        "whether 01/02/2024 has its day or its month first",
    ),
    opt(
        "encoding",
        "\"NAME\"",
        "the text's encoding, such as \"windows-1252\"",
    ),
    opt("skip", "N", "the number of lines above the header"),
    opt("header", "true|false", "whether the first row holds names"),
    opt(
        "names",
        "[NAME, NAME]",
        "a name for every column, in place of any that the file has",
    ),
    opt(
        "index",
        "true|false",
        "whether the first column only numbers the rows, so that `.` leaves it out",
    ),
    opt(
        "extras",
        "true|false",
        "keep a row of units under the header, and totals or remarks below the table",
    ),
    opt(
        "sheet",
        "\"NAME\"",
        "a workbook's sheet, by name or by number",
    ),
    opt(
        "na",
        "[\"-\", -99]",
        "the cells that mean missing, in place of the usual ones",
    ),
    opt(
        "text",
        "[NAME, NAME]",
        "columns to keep as text, such as postcodes",
    ),
];

const CLOUDS: &[Opt] = &[
    opt("columns", "N", "how many inputs (2)"),
    opt("classes", "N", "how many classes (2)"),
    opt(
        "distance",
        "2",
        "the Mahalanobis distance between neighbouring classes",
    ),
    opt(
        "correlation",
        "0",
        "the correlation of neighbouring inputs within a class",
    ),
];
const FIGURES: &[Opt] = &[opt(
    "noise",
    "0.2",
    "the standard deviation around the figure",
)];

const PATTERNS: &[Kind] = &[
    Kind::new(
        "gaussian",
        "Gaussian classes that share one covariance.",
        "simulate gaussian columns=5 correlation=0.5",
        CLOUDS,
    ),
    Kind::new(
        "unequal",
        "Gaussian classes with different covariances.",
        "simulate unequal classes=3",
        CLOUDS,
    ),
    Kind::new(
        "heavy",
        "Heavy tails: Student's t with 3 degrees of freedom.",
        "simulate heavy distance=3",
        CLOUDS,
    ),
    Kind::new(
        "xor",
        "Clouds at a square's corners, with opposite ones in one class.",
        "simulate xor",
        FIGURES,
    ),
    Kind::new(
        "rings",
        "A ring inside a ring.",
        "simulate rings noise=0.3",
        FIGURES,
    ),
    Kind::new(
        "moons",
        "Two interlocking half circles.",
        "simulate moons",
        FIGURES,
    ),
];

pub(super) const VERBS: &[Verb] = &[
    Verb {
        options: &[LOAD],
        ..Verb::new(
            "load",
            "NAME|\"FILE\"",
            "Load a built-in table, a data file or a saved model.",
            "load iris",
            load,
        )
    },
    Verb {
        options: &[&[opt(
            Opt::ANY,
            "[1, 2]",
            "a column: numbers, strings or truth values, with NA for a missing one",
        )]],
        ..Verb::new(
            "table",
            "",
            "Type a frame in place.",
            "table x=[0, 1, 2] y=[\"no\", \"yes\", \"yes\"]",
            table,
        )
    },
    Verb {
        shape: Shape::KindFirst,
        options: &[&[
            opt("rows", "N", "how many rows (400)"),
            opt("priors", "[0.9, 0.1]", "the classes' probabilities (equal)"),
            SEED,
        ]],
        kinds: PATTERNS,
        ..Verb::new(
            "simulate",
            "KIND",
            "Draw inputs x1, x2, ... and a class y from a known model.",
            "simulate gaussian rows=200 distance=3",
            simulate,
        )
    },
    Verb::new(
        "datasets",
        "",
        "List the built-in tables.",
        "datasets",
        datasets,
    ),
    Verb {
        options: &[&[DATA, opt("n", "N", "how many rows")]],
        ..Verb::new(
            "head",
            "[FRAME] [N]",
            "Show the first rows.",
            "head 3",
            head,
        )
    },
    Verb {
        options: &[&[
            DATA,
            opt(
                "by",
                "COLUMN",
                "set this column's groups side by side, as a paper's first table does",
            ),
        ]],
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
        options: &[&[
            DATA,
            opt("replace", "true|false", "allow changing an existing column"),
        ]],
        ..Verb::new(
            "derive",
            "NAME as EXPR",
            "Add a column.",
            "derive ratio as bill_length_mm / bill_depth_mm",
            derive,
        )
    },
    Verb {
        options: &[&[DATA]],
        ..Verb::new(
            "select",
            "COLUMN...",
            "Keep these columns; -COLUMN drops one.",
            "select -island, -year",
            select,
        )
    },
    Verb {
        shape: Shape::NameAs,
        options: &[&[DATA]],
        ..Verb::new(
            "rename",
            "COLUMN as NAME",
            "Give a column a new name.",
            "rename body_mass_g as mass",
            rename,
        )
    },
    Verb {
        options: &[&[DATA]],
        ..Verb::new(
            "sort",
            "COLUMN...",
            "Put the rows in order; -COLUMN puts the largest first.",
            "sort species, -body_mass_g",
            sort,
        )
    },
    Verb {
        options: &[&[DATA]],
        ..Verb::new(
            "count",
            "COLUMN [COLUMN]",
            "Count the rows at each value, with shares; two columns give a cross table.",
            "count species sex",
            count,
        )
    },
    Verb {
        results: 2,
        options: &[&[
            DATA,
            opt("by", "COLUMN", "keep this column's levels in proportion"),
            opt(
                "groups",
                "COLUMN|none",
                "keep rows that share a value in one part (a repeating identifier, or copies)",
            ),
            opt(
                "order",
                "COLUMN",
                "hold out the rows that come last in this column",
            ),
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
    Verb {
        results: 0,
        ..Verb::new(
            "data",
            "[FRAME]",
            "Make a frame the current one.",
            "data df",
            data,
        )
    },
];

/// Runs a Polars operation on the call's frame. Polars cannot be stopped, so an interrupt abandons
/// the operation.
fn compute<T: Send + 'static>(
    call: &Call,
    frame: Frame,
    work: impl FnOnce(&Frame) -> Result<T> + Send + 'static,
) -> Result<T> {
    call.control.abandonable(move || work(&frame))
}

fn load_options(call: &Call) -> Result<Load> {
    let spelt = |value: &Expr| {
        value
            .as_word()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    let list = |key: &str| {
        call.option(key)
            .map(|list| items(list).iter().map(spelt).collect::<Vec<_>>())
    };
    let with_words = |set: fn(Load, &[&str]) -> Load| {
        move |load, words: Vec<String>| {
            set(load, &words.iter().map(String::as_str).collect::<Vec<_>>())
        }
    };
    Ok(Load::default()
        .with(
            call.converted("sep", "one character in double quotes", |value| {
                value.as_word()?.parse::<char>().ok()
            })?,
            Load::sep,
        )
        .with(
            call.choice("decimal", &[(".", Decimal::Point), (",", Decimal::Comma)])?,
            Load::decimal,
        )
        .with(
            call.choice(
                "dates",
                &[("dmy", DateOrder::DayFirst), ("mdy", DateOrder::MonthFirst)],
            )?,
            Load::dates,
        )
        .with(call.word("encoding")?, Load::encoding)
        .with(call.whole("skip")?, Load::skip)
        .with(call.flag("header")?, Load::header)
        .with(call.flag("index")?, Load::index)
        .with(call.flag("extras")?, Load::extras)
        .with(call.option("sheet").map(spelt).as_deref(), Load::sheet)
        .with(list("names"), with_words(Load::names))
        .with(list("na"), with_words(Load::na))
        .with(list("text"), with_words(Load::text)))
}

fn load(call: &mut Call) -> Result<Outcome> {
    let Some(first) = call.arguments.first() else {
        return Err(call.usage());
    };
    let source = match (&first.node, call.arguments.len()) {
        (Node::Text(path), 1) => call.session.folder.join(path),
        (Node::Name(name), 1) => name.into(),
        _ => {
            bail!(
                at first.span,
                "a file's name goes in double quotes, as in `load \"data/my table.csv\"`"
            )
        }
    };
    if Model::is_saved_in(&source) {
        return Ok(Outcome::Fitted(Model::load(source)?));
    }
    call.control.report("loading", 0, 0);
    let options = load_options(call)?;
    Ok(Outcome::Made(
        call.control.abandonable(move || options.read(source))?,
    ))
}

pub(super) fn typed_column(name: &str, list: &Expr) -> Result<Series> {
    fn cells<'a, T>(
        list: &'a Expr,
        convert: impl Fn(&'a Expr) -> Option<T>,
    ) -> Option<Vec<Option<T>>> {
        let is_missing = |item: &Expr| matches!(&item.node, Node::Name(word) if word == "NA");
        items(list)
            .iter()
            .map(|item| {
                if is_missing(item) {
                    Some(None)
                } else {
                    convert(item).map(Some)
                }
            })
            .collect()
    }
    let whole = cells(list, |item| {
        item.as_number()
            .filter(|number| number.fract() == 0.0 && number.abs() < 9e15)
            .map(|number| number as i64)
    });
    let column = (whole.map(|cells| Series::new(name.into(), cells)))
        .or_else(|| cells(list, Expr::as_number).map(|cells| Series::new(name.into(), cells)))
        .or_else(|| {
            cells(list, |item| {
                if let Node::Flag(flag) = item.node {
                    Some(flag)
                } else {
                    None
                }
            })
            .map(|cells| Series::new(name.into(), cells))
        })
        .or_else(|| cells(list, Expr::as_word).map(|cells| Series::new(name.into(), cells)));
    let Some(column) = column else {
        bail!(
            at list.span,
            "a column holds only numbers, only strings or only truth values, with NA for a \
             missing one"
        )
    };
    Ok(column)
}

fn table(call: &mut Call) -> Result<Outcome> {
    if !call.arguments.is_empty() || call.options.is_empty() {
        return Err(call.usage());
    }
    Ok(Outcome::Made(Frame::from_columns(
        call.options
            .iter()
            .map(|(name, list)| typed_column(&name.text, list))
            .collect::<Result<Vec<_>>>()?,
    )?))
}

fn simulate(call: &mut Call) -> Result<Outcome> {
    call.exactly::<1>()?;
    let pattern = match call.kind()?.name {
        "unequal" => Pattern::Unequal,
        "heavy" => Pattern::Heavy,
        "xor" => Pattern::Xor,
        "rings" => Pattern::Rings,
        "moons" => Pattern::Moons,
        _ => Pattern::Gaussian,
    };
    let plan = Simulate::new(pattern)
        .with(call.whole("rows")?, Simulate::rows)
        .with(call.whole("columns")?, Simulate::columns)
        .with(call.whole("classes")?, Simulate::classes)
        .with(call.number("distance")?, Simulate::distance)
        .with(call.number("correlation")?, Simulate::correlation)
        .with(call.number("noise")?, Simulate::noise)
        .with(call.numbers("priors")?.as_deref(), Simulate::priors)
        .with(call.seed()?, Simulate::seed);
    Ok(Outcome::Made(
        call.control.abandonable(move || plan.draw())?,
    ))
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
    Ok(Outcome::Shown(Value::Table(
        frame.named("The built-in tables").with_notes(vec![note]),
    )))
}

fn head(call: &mut Call) -> Result<Outcome> {
    let mut frame = None;
    let mut rows = call.whole("n")?;
    for argument in call.arguments {
        match (as_whole(argument), &argument.node) {
            (Some(count), _) if rows.is_none() => rows = Some(count),
            (None, Node::Name(_)) if frame.is_none() => {
                frame = Some(call.session.variables.frame(argument)?)
            }
            _ => return Err(call.usage().at(&argument.span)),
        }
    }
    let frame = frame.map_or_else(|| call.frame(), Ok)?;
    let title = format!(
        "The first rows of {} ({})",
        frame.name(),
        crate::base::words::counted(frame.rows(), "row")
    );
    Ok(Outcome::Shown(Value::Table(
        frame.head(rows.unwrap_or(10)).named(&title),
    )))
}

/// The frame that the one optional argument names, or else the call's.
fn named_frame(call: &Call) -> Result<Frame> {
    if call.arguments.is_empty() {
        call.frame()
    } else {
        call.session.variables.frame(&call.exactly::<1>()?[0])
    }
}

fn describe(call: &mut Call) -> Result<Outcome> {
    let frame = named_frame(call)?;
    let by = call.column("by", &frame)?;
    Ok(Outcome::Shown(Value::Table(compute(
        call,
        frame,
        move |frame| by.map_or_else(|| frame.describe(), |by| frame.describe_by(&by)),
    )?)))
}

fn filter(call: &mut Call) -> Result<Outcome> {
    let [condition] = call.exactly()?.clone();
    Ok(Outcome::Made(compute(call, call.frame()?, move |frame| {
        frame.filter_by(&condition)
    })?))
}

fn derive(call: &mut Call) -> Result<Outcome> {
    let ([name, expr], replace) = (
        call.exactly()?.clone(),
        call.flag("replace")?.unwrap_or(false),
    );
    Ok(Outcome::Made(compute(call, call.frame()?, move |frame| {
        frame.derive_by(&name.label(), &expr, replace)
    })?))
}

fn select(call: &mut Call) -> Result<Outcome> {
    if call.arguments.is_empty() {
        Err(call.usage())
    } else {
        Ok(Outcome::Made(call.frame()?.select_by(call.arguments)?))
    }
}

fn rename(call: &mut Call) -> Result<Outcome> {
    let [old, new] = call.exactly()?;
    let Some(name) = new.as_word() else {
        bail!(
            at new.span,
            "`rename` takes a new name, in backticks if it has spaces or hyphens; `derive` \
             computes new columns"
        )
    };
    Ok(Outcome::Made(call.frame()?.rename(&old.label(), name)?))
}

fn sort(call: &mut Call) -> Result<Outcome> {
    if call.arguments.is_empty() {
        return Err(call.usage());
    }
    let keys = call.arguments.to_vec();
    Ok(Outcome::Made(compute(call, call.frame()?, move |frame| {
        frame.sort_by(&keys)
    })?))
}

fn count(call: &mut Call) -> Result<Outcome> {
    let (down, across) = match call.arguments {
        [down] => (down.clone(), None),
        [down, across] => (down.clone(), Some(across.clone())),
        _ => return Err(call.usage()),
    };
    let table = compute(call, call.frame()?, move |frame| match across {
        Some(across) => frame.count_across_by(&down, &across),
        None => frame.count_by(&down),
    })?;
    Ok(Outcome::Shown(Value::Table(table)))
}

fn split(call: &mut Call) -> Result<Outcome> {
    call.exactly::<0>()?;
    let parent = match (call.frame()?, &call.session.variables.last_split) {
        (frame, Some((parent, first))) if call.option("data").is_none() && frame.is(first) => {
            parent.clone()
        }
        (frame, _) => frame,
    };
    let options = Split::default()
        .with(call.column("by", &parent)?.as_deref(), Split::by)
        .with(call.word("groups")?, Split::groups)
        .with(call.column("order", &parent)?.as_deref(), Split::order)
        .with(call.number("test")?, Split::test)
        .with(call.seed()?, Split::seed);
    let (train, test) = compute(call, parent.clone(), move |frame| frame.split(options))?;
    Ok(Outcome::Split {
        parent,
        train,
        test,
    })
}

fn data(call: &mut Call) -> Result<Outcome> {
    let frame = named_frame(call)?;
    // A user who selects a split's first part by name wants the next `split` to divide that part.
    call.session.variables.last_split = None;
    Ok(Outcome::Picked(frame.with_notes(Vec::new())))
}
