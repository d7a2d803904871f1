//! A model's variables as steps, with their transforms, levels, pools and fills.

use super::expression::{Translator, refusal};
use super::program::{Code, Kind, Program};
use crate::base::Result;
use crate::data::dates::parse_days;
use crate::data::encoding::{Coding, Encoding, Transform, Variable};
use crate::data::{cut, look_typed, spline};
use crate::syntax::{Expr, Node};

/// Each variable as numbers: its value, the place of its level, or the columns of a spline's basis.
pub(super) fn write(translator: &mut Translator, encoding: &Encoding) -> Result<Vec<Vec<Code>>> {
    let mut inputs = Vec::new();
    for variable in &encoding.variables {
        if !translator.program.dialect.recases_unicode() {
            check_recasing(variable)?;
        }
        let source = variable.source()?;
        let kind = translator
            .kind(source)
            .unwrap_or_else(|| kind_by_levels(encoding, variable, source));
        let source = translator.value(source, kind)?;
        let program = &mut translator.program;
        let mut about = variable.expression.label();
        let values = match variable.coding {
            Coding::Number { fill } => numbers(program, variable, source, fill),
            Coding::Category { pooled, fill, .. } => {
                about += ": the place of its level";
                if pooled {
                    about += ", with any other level in the pool";
                }
                vec![level(program, variable, source, pooled, fill)?]
            }
        };
        if variable.imputes() {
            about += ", filled in where it is missing";
        }
        if values[0].is_atom {
            // A plain column needs no second name, and SQLite limits the number of columns.
            inputs.push(values);
            continue;
        }
        let mut columns = Vec::new();
        for value in values {
            let mut name = format!("input_{}", inputs.len() + 1);
            if variable.basis_width().is_some() {
                name += &format!("_{}", columns.len() + 1);
            }
            columns.push(program.define(name, Some(about.clone()), value));
        }
        inputs.push(columns);
    }
    Ok(inputs)
}

/// The kind of a variable's source, for a model that does not know its columns' types.
fn kind_by_levels(encoding: &Encoding, variable: &Variable, source: &Expr) -> Kind {
    if variable.levels().is_none() || variable.transform.is_some() {
        return Kind::Number;
    }
    let levels = variable.own_levels();
    if levels.is_empty() || !look_typed(levels) || encoding.verbatim.contains(&source.label()) {
        Kind::Text
    } else {
        Kind::Number
    }
}

fn numbers(
    program: &mut Program,
    variable: &Variable,
    mut x: Code,
    fill: Option<f64>,
) -> Vec<Code> {
    if let Some(fill) = fill {
        x = program.call("coalesce", [x, program.number(fill)]);
    }
    match &variable.transform {
        Some(Transform::Scale { mean, sd }) => vec![standardized(program, x, *mean, *sd)],
        Some(Transform::Spline { knots }) => {
            let x = program.atom(x);
            (0..variable.basis_width().unwrap_or(0))
                .map(|column| basis_column(program, &x, knots, column))
                .collect()
        }
        Some(Transform::Cut { .. }) | None => vec![x],
    }
}

/// (x − origin) / unit, for a unit that is not zero.
fn standardized(program: &mut Program, x: Code, origin: f64, unit: f64) -> Code {
    let distance = program.minus(x, origin);
    program.infix(distance, '/', program.number(unit))
}

/// The cubic of the stretch between knots in which `x` lies.
fn basis_column(program: &mut Program, x: &Code, knots: &[f64], column: u32) -> Code {
    let mut cubics = Vec::new();
    for piece in spline::pieces(knots, column) {
        let t = standardized(program, x.clone(), piece.origin, piece.width);
        cubics.push(program.polynomial(t, piece.coefficients.into_iter().rev()));
    }
    by_stretch(program, x, "below", knots, &cubics)
}

/// One of `values`, which has an entry more than `limits`: that of the first limit that `x` is
/// `within`, or else the last.
fn by_stretch(
    program: &mut Program,
    x: &Code,
    within: &str,
    limits: &[f64],
    values: &[Code],
) -> Code {
    let middle = limits.len() / 2;
    let Some(&limit) = limits.get(middle) else {
        return values[0].clone();
    };
    let is_within = program.call(within, [x.clone(), program.number(limit)]);
    let lower = by_stretch(program, x, within, &limits[..middle], &values[..=middle]);
    let upper = by_stretch(
        program,
        x,
        within,
        &limits[middle + 1..],
        &values[middle + 1..],
    );
    program.call("choose", [is_within, lower, upper])
}

/// The number that a level of a column of numbers, truth values or dates stands for.
fn number_of(level: &str) -> Option<f64> {
    let flag = || Some(f64::from(u8::from(level.parse::<bool>().ok()?)));
    level
        .parse()
        .ok()
        .or_else(flag)
        .or_else(|| parse_days(level))
}

/// The place of a row's level. It is missing if the level is unknown and there is no pool.
fn level(
    program: &mut Program,
    variable: &Variable,
    source: Code,
    pooled: bool,
    fill: Option<u32>,
) -> Result<Code> {
    let source = program.atom(source);
    let levels = variable.own_levels();
    let otherwise = if pooled {
        levels.len() as f64
    } else {
        f64::NAN
    };
    let place = if let Some(Transform::Cut { breaks }) = &variable.transform {
        let place_of = |label: &String| {
            let place = levels.iter().position(|level| level == label);
            program.number(place.map_or(otherwise, |place| place as f64))
        };
        let places: Vec<Code> = cut::labels(breaks).iter().map(place_of).collect();
        by_stretch(program, &source, "at_most", breaks, &places)
    } else {
        let choice = |level: &String| match (source.kind, number_of(level)) {
            (Kind::Text, _) => Ok(program.text(level)),
            (Kind::Number, Some(number)) => Ok(program.number(number)),
            (Kind::Number, None) => Err(refusal(&format!("the level {level}"), variable.source()?)),
        };
        let choices = levels.iter().map(choice).collect::<Result<Vec<_>>>()?;
        program.position(source.clone(), &choices, otherwise)
    };
    let Some(fill) = fill else { return Ok(place) };
    // An unknown level has no place either, but must not be filled in.
    let is_missing = program.call("is_missing", [source]);
    Ok(program.call(
        "choose",
        [is_missing, program.number(f64::from(fill)), place],
    ))
}

/// Refuses `lower` and `upper` where they must change letters outside ASCII to match.
fn check_recasing(variable: &Variable) -> Result<()> {
    let has_other_letters = |text: &str| {
        text.chars()
            .any(|c| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase()))
    };
    let mut needs_unicode = variable
        .own_levels()
        .iter()
        .any(|level| has_other_letters(level));
    let mut recasing: Option<(String, Expr)> = None;
    variable
        .expression
        .clone()
        .walk(&mut |expr| match &expr.node {
            Node::Text(text) => needs_unicode |= has_other_letters(text),
            Node::Call { function, .. } if function == "lower" || function == "upper" => {
                recasing = Some((function.clone(), expr.clone()));
            }
            _ => {}
        });
    match recasing {
        Some((function, call)) if needs_unicode => Err(refusal(
            &format!("`{function}` of letters outside A to Z, which SQLite leaves as they are"),
            &call,
        )),
        _ => Ok(()),
    }
}
