//! A model's variables as steps, with their levels, pools and fills.

use super::expression::{Translator, refusal};
use super::program::{Code, Kind};
use crate::base::Result;
use crate::data::dates::parse_days;
use crate::data::encoding::{Coding, Encoding, Variable, unwrapped};
use crate::syntax::{Expr, Node};

/// Each variable as a number: its value, or the place of its level.
pub(super) fn write(translator: &mut Translator, encoding: &Encoding) -> Result<Vec<Code>> {
    let mut inputs = Vec::new();
    for variable in &encoding.variables {
        if !translator.program.dialect.recases_unicode() {
            check_recasing(variable)?;
        }
        let mut about = variable.expression.label();
        let (mut value, fill) = match &variable.coding {
            Coding::Number { fill } => {
                (translator.value(&variable.expression, Kind::Number)?, *fill)
            }
            Coding::Category { pooled, fill, .. } => {
                about += ", as the place of its level";
                if *pooled {
                    about += ", with any other level in the pool";
                }
                (level(translator, encoding, variable, *pooled)?, fill.map(f64::from))
            }
        };
        let program = &mut translator.program;
        if let Some(fill) = fill {
            about += ", filled in where it is missing";
            value = match &variable.coding {
                Coding::Category { .. } => {
                    // An unknown level is missing by now too, but must not be filled in.
                    let source = source(translator, encoding, variable)?;
                    let program = &mut translator.program;
                    let is_missing = program.call("is_missing", [source]);
                    program.call("choose", [is_missing, program.number(fill), value])
                }
                _ => program.call("coalesce", [value, program.number(fill)]),
            };
        }
        let name = format!("input_{}", inputs.len() + 1);
        inputs.push(translator.program.define(name, Some(about), value));
    }
    Ok(inputs)
}

/// The number that a level of a column of numbers, truth values or dates stands for.
fn number_of(level: &str) -> Option<f64> {
    let flag = || Some(f64::from(u8::from(level.parse::<bool>().ok()?)));
    let number = level.parse().ok().filter(|value: &f64| value.is_finite());
    number.or_else(flag).or_else(|| parse_days(level))
}

/// The values that a categorical variable takes its levels from.
fn source(translator: &mut Translator, encoding: &Encoding, variable: &Variable) -> Result<Code> {
    let expr = unwrapped(&variable.expression)?;
    let levels = variable.own_levels();
    let was_text = levels.is_empty()
        || !crate::data::look_typed(levels)
        || encoding.verbatim.contains(&expr.label());
    let guess = if was_text { Kind::Text } else { Kind::Number };
    translator.value(expr, translator.kind(expr).unwrap_or(guess))
}

fn level(
    translator: &mut Translator,
    encoding: &Encoding,
    variable: &Variable,
    pooled: bool,
) -> Result<Code> {
    let source = source(translator, encoding, variable)?;
    let program = &mut translator.program;
    let choice = |level: &String| match (source.kind, number_of(level)) {
        (Kind::Text, _) => Ok(program.text(level)),
        (Kind::Number, Some(number)) => Ok(program.number(number)),
        (Kind::Number, None) => Err(refusal(&format!("the level {level}"), &variable.expression)),
    };
    let choices = variable.own_levels().iter().map(choice).collect::<Result<Vec<_>>>()?;
    let otherwise = if pooled { choices.len() as f64 } else { f64::NAN };
    Ok(program.position(source, &choices, otherwise))
}

/// Refuses `lower` and `upper` where they must change letters outside ASCII to match.
fn check_recasing(variable: &Variable) -> Result<()> {
    let has_other_letters = |text: &str| {
        text.chars().any(|c| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase()))
    };
    let mut needs_unicode = variable.own_levels().iter().any(|level| has_other_letters(level));
    let mut recasing: Option<(String, Expr)> = None;
    variable.expression.clone().walk(&mut |expr| match &expr.node {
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
