//! The functions that expressions can call.

use super::coded::Coded;
use super::dates::parse_days;
use super::kind::Kind;
use super::statistics::Sample;
use super::values::{Values, at, common_length, flag};
use crate::base::words::suggestion;
use crate::base::{Result, bail, ensure};
use crate::syntax::Expr;
use chrono::{Datelike, NaiveDate};

#[derive(Clone, Copy)]
enum Statistic {
    Mean,
    Sd,
    Median,
    Quantile,
    Sum,
}

#[derive(Clone, Copy)]
enum Action {
    Math(fn(f64) -> f64),
    Pairwise(fn(f64, f64) -> f64),
    Recase(fn(&str) -> String),
    Parse(Kind, fn(&str) -> Option<f64>),
    DatePart(fn(NaiveDate) -> i32),
    /// One number from all the rows.
    Summary(Statistic),
    IsMissing,
    Coalesce,
    If,
    Identity,
    /// It shapes the terms of a formula and has no value.
    Term,
}

/// A function's name, its use as help shows it, and what it does.
pub(crate) struct Function {
    pub name: &'static str,
    pub usage: &'static str,
    pub about: &'static str,
    action: Action,
}

const fn function(
    name: &'static str,
    usage: &'static str,
    about: &'static str,
    action: Action,
) -> Function {
    Function {
        name,
        usage,
        about,
        action,
    }
}

#[rustfmt::skip]
pub(crate) const FUNCTIONS: &[Function] = &[
    function("log", "x", "natural logarithm", Action::Math(f64::ln)),
    function("log2", "x", "logarithm to base 2", Action::Math(f64::log2)),
    function("log10", "x", "logarithm to base 10", Action::Math(f64::log10)),
    function("log1p", "x", "log(1 + x)", Action::Math(f64::ln_1p)),
    function("exp", "x", "e to the power x", Action::Math(f64::exp)),
    function("sigmoid", "x", "1 / (1 + exp(-x))", Action::Math(crate::numeric::special::sigmoid)),
    function("sqrt", "x", "square root", Action::Math(f64::sqrt)),
    function("abs", "x", "absolute value", Action::Math(f64::abs)),
    function("sin", "x", "sine", Action::Math(f64::sin)),
    function("cos", "x", "cosine", Action::Math(f64::cos)),
    function("round", "x", "nearest whole number; halves go to the even one", Action::Math(f64::round_ties_even)),
    function("floor", "x", "whole number at or below", Action::Math(f64::floor)),
    function("ceil", "x", "whole number at or above", Action::Math(f64::ceil)),
    function("min", "a, b", "the smaller, row by row", Action::Pairwise(f64::min)),
    function("max", "a, b", "the larger, row by row", Action::Pairwise(f64::max)),
    function("mod", "a, b", "remainder of a / b", Action::Pairwise(f64::rem_euclid)),
    function("mean", "x", "the mean of all rows, skipping missing values", Action::Summary(Statistic::Mean)),
    function("sd", "x", "the standard deviation of all rows, likewise", Action::Summary(Statistic::Sd)),
    function("median", "x", "the middle value of all rows, likewise", Action::Summary(Statistic::Median)),
    function("quantile", "x, share", "the value with that share of all rows below it, likewise", Action::Summary(Statistic::Quantile)),
    function("sum", "x", "the total of all rows, likewise; it counts a condition", Action::Summary(Statistic::Sum)),
    function("lower", "text", "in lower case", Action::Recase(str::to_lowercase)),
    function("upper", "text", "in upper case", Action::Recase(str::to_uppercase)),
    function("number", "text", "as a number, without any currency or unit; missing where it is none", Action::Parse(Kind::Number, super::files::quantity)),
    function("date", "text", "as an ISO date; missing where it is none", Action::Parse(Kind::Date, parse_days)),
    function("year", "date", "the year", Action::DatePart(|date| date.year())),
    function("month", "date", "1 to 12", Action::DatePart(|date| date.month() as i32)),
    function("day", "date", "1 to 31", Action::DatePart(|date| date.day() as i32)),
    function("weekday", "date", "1 (Monday) to 7", Action::DatePart(|date| date.weekday().number_from_monday() as i32)),
    function("is_missing", "x", "whether x is missing", Action::IsMissing),
    function("coalesce", "a, b", "a, or b where a is missing; takes more too", Action::Coalesce),
    function("if", "condition, a, b", "a where the condition holds, else b", Action::If),
    function("I", "x", "in a formula: plain arithmetic", Action::Identity),
    function("factor", "x", "in a formula: x as categories; base=\"a\" chooses the reference level", Action::Term),
    function("poly", "a, b, degree=2", "in a formula: all monomials up to that degree", Action::Term),
    function("lump", "x, min=10", "in a formula: categories, with the rare ones pooled", Action::Term),
    function("spline", "x, df=3", "in a formula: a smooth curve in x (a natural cubic spline)", Action::Term),
    function("scale", "x", "in a formula: x in standard deviations from its training mean", Action::Term),
    function("cut", "x, [18, 65]", "in a formula: x as intervals, each with its upper end", Action::Term),
    function("offset", "x", "in a formula: x added to the score with its weight held at 1", Action::Term),
];

/// Whether a function gives one number from all the rows, so that a row's value depends on the
/// others.
pub(crate) fn is_summary(name: &str) -> bool {
    FUNCTIONS
        .iter()
        .any(|function| function.name == name && matches!(function.action, Action::Summary(_)))
}

/// The one value of a statistic. `rest` has the values of the arguments after the first.
fn summarise(
    statistic: Statistic,
    values: Values,
    rest: &[Values],
    arguments: &[Expr],
) -> Result<Values> {
    let kind = match (statistic, values.kind()) {
        (Statistic::Mean | Statistic::Median | Statistic::Quantile, Kind::Date) => Kind::Date,
        _ => Kind::Number,
    };
    let mut sample = Sample::of(values.into_numbers(&arguments[0])?);
    let value = match (statistic, rest) {
        (Statistic::Mean, _) => sample.mean(),
        (Statistic::Sd, _) => sample.sd(),
        (Statistic::Sum, _) => sample.sum(),
        (Statistic::Median, _) => sample.quantile(0.5),
        (Statistic::Quantile, [Values::Numeric(Kind::Number, share)])
            if share.len() == 1 && (0.0..=1.0).contains(&share[0]) =>
        {
            sample.quantile(share[0])
        }
        (Statistic::Quantile, _) => bail!(
            at arguments[1].span,
            "a quantile's share is one number from 0 to 1, as in `quantile({}, 0.9)`",
            arguments[0]
        ),
    };
    Ok(Values::Numeric(kind, vec![value]))
}

/// For each row, the value of the alternative that `which` picks; missing if it picks none.
fn choose(
    alternatives: &[Values],
    rows: usize,
    which: impl Fn(usize) -> Option<usize>,
    call: &Expr,
) -> Result<Values> {
    let numeric: Vec<&[f64]> = alternatives
        .iter()
        .filter_map(|v| {
            if let Values::Numeric(_, v) = v {
                Some(&v[..])
            } else {
                None
            }
        })
        .collect();
    if numeric.is_empty() {
        return Ok(Values::Text(Coded::of_text(
            &(0..rows)
                .map(|row| alternatives[which(row)?].text(row))
                .collect(),
        )?));
    }
    ensure!(
        numeric.len() == alternatives.len(),
        at call.span,
        "`{call}` mixes text with numbers; make the alternatives one type"
    );
    let alike = alternatives
        .iter()
        .all(|values| values.kind() == alternatives[0].kind());
    let values = (0..rows)
        .map(|row| which(row).map_or(f64::NAN, |choice| at(numeric[choice], row)))
        .collect();
    Ok(Values::Numeric(
        if alike {
            alternatives[0].kind()
        } else {
            Kind::Number
        },
        values,
    ))
}

/// The value of a call. `evaluate` gives its arguments' values, once the call is known to be well
/// formed.
pub(super) fn call(
    name: &str,
    arguments: &[Expr],
    options: &[(String, Expr)],
    call: &Expr,
    evaluate: &dyn Fn(&Expr) -> Result<Values>,
) -> Result<Values> {
    let Some(&Function { usage, action, .. }) =
        FUNCTIONS.iter().find(|function| function.name == name)
    else {
        bail!(
            at call.span,
            "there is no function `{name}`; {}",
            suggestion(name, FUNCTIONS.iter().map(|function| function.name))
        );
    };
    ensure!(
        !matches!(action, Action::Term),
        at call.span,
        "`{name}` works only as a whole term of a formula, as in `y ~ {name}({usage})`"
    );
    let wanted = usage.split(',').count();
    let counted_right =
        arguments.len() == wanted || matches!(action, Action::Coalesce) && arguments.len() > wanted;
    ensure!(counted_right && options.is_empty(), at call.span, "write it as `{name}({usage})`");

    let source = &arguments[0];
    let first = evaluate(source)?;
    let mut rest = arguments[1..]
        .iter()
        .map(evaluate)
        .collect::<Result<Vec<_>>>()?;
    let rows = common_length(rest.iter().chain([&first]).map(Values::len));
    let numbers = |values: Vec<f64>| Values::Numeric(Kind::Number, values);
    Ok(match (action, first) {
        (Action::Math(apply), first) => {
            numbers(first.into_numbers(source)?.into_iter().map(apply).collect())
        }
        (Action::Pairwise(apply), first) => {
            let a = first.into_numbers(source)?;
            let b = rest.remove(0).into_numbers(&arguments[1])?;
            let pairs = (0..rows).map(|row| (at(&a, row), at(&b, row)));
            numbers(
                pairs
                    .map(|(a, b)| {
                        if a.is_nan() || b.is_nan() {
                            f64::NAN
                        } else {
                            apply(a, b)
                        }
                    })
                    .collect(),
            )
        }
        (Action::Recase(apply), Values::Text(text)) => {
            let recased = Coded {
                levels: text.levels.iter().map(|level| apply(level)).collect(),
                codes: text.codes,
            };
            Values::Text(Coded::of_text(
                &(0..rows).map(|row| recased.get(row)).collect(),
            )?)
        }
        (Action::Recase(_), _) => {
            bail!(at source.span, "`{name}` takes text, and `{source}` is not")
        }
        (Action::Parse(kind, parse), Values::Text(text)) => {
            let parsed: Vec<Option<f64>> = text.levels.iter().map(|level| parse(level)).collect();
            Values::Numeric(
                kind,
                text.codes
                    .iter()
                    .map(|&code| {
                        parsed
                            .get(code as usize)
                            .copied()
                            .flatten()
                            .unwrap_or(f64::NAN)
                    })
                    .collect(),
            )
        }
        (Action::Parse(kind, _), Values::Numeric(_, values)) => Values::Numeric(kind, values),
        (Action::DatePart(part), Values::Numeric(Kind::Date, days)) => {
            let date = |day: f64| {
                if day.is_finite() {
                    NaiveDate::from_epoch_days(day.floor() as i32)
                } else {
                    None
                }
            };
            numbers(
                days.into_iter()
                    .map(|day| date(day).map_or(f64::NAN, |date| f64::from(part(date))))
                    .collect(),
            )
        }
        (Action::DatePart(_), _) => {
            bail!(
                at source.span,
                "`{name}` takes a date, and `{source}` is not one; dates load from text such as \
                 2024-12-31"
            )
        }
        (Action::Summary(statistic), first) => summarise(statistic, first, &rest, arguments)?,
        (Action::IsMissing, first) => Values::Numeric(
            Kind::Flag,
            (0..rows).map(|row| flag(first.is_missing(row))).collect(),
        ),
        (Action::Coalesce, first) => {
            rest.insert(0, first);
            choose(
                &rest,
                rows,
                |row| rest.iter().position(|values| !values.is_missing(row)),
                call,
            )?
        }
        (Action::If, first) => {
            let condition = first.into_flags(source)?;
            choose(
                &rest,
                rows,
                |row| {
                    Some(at(&condition, row))
                        .filter(|c| !c.is_nan())
                        .map(|c| usize::from(c == 0.0))
                },
                call,
            )?
        }
        (Action::Identity | Action::Term, first) => first,
    })
}
