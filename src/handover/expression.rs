//! Translates the expressions of a formula.

use super::program::{Code, Kind, Program};
use crate::base::{Error, Result};
use crate::data::Frame;
use crate::data::dates::parse_days;
use crate::syntax::{Expr, Node, Op, quote_name};
use std::collections::HashMap;
use std::fmt::Display;

/// Each function from numbers to a number, and its operation.
const NUMERIC: &[(&str, &str)] = &[
    ("log", "log"),
    ("log2", "log2"),
    ("log10", "log10"),
    ("log1p", "log1p"),
    ("exp", "exp"),
    ("sigmoid", "sigmoid"),
    ("sqrt", "sqrt"),
    ("abs", "absolute"),
    ("sin", "sin"),
    ("cos", "cos"),
    ("round", "nearest"),
    ("floor", "floor"),
    ("ceil", "ceil"),
    ("min", "smaller"),
    ("max", "larger"),
    ("mod", "remainder"),
    ("year", "year"),
    ("month", "month"),
    ("day", "day"),
    ("weekday", "weekday"),
];

pub(super) struct Translator<'a> {
    pub program: Program<'a>,
    /// The training frame, which a model that was loaded from a file lacks.
    frame: Option<&'a Frame>,
    /// Each column's type in that frame.
    types: HashMap<&'a str, String>,
    /// The columns that have been read, by their reader and name.
    columns: HashMap<(&'static str, String), Code>,
}

/// The error for something that has no translation. `what` is a noun phrase.
pub(super) fn refusal(what: &str, expr: impl Display) -> Error {
    Error::new(format!(
        "the exported code cannot hold {what}; make a column of it first, as in `derive NAME as \
         {expr}`, fit the model to that column, and give the code that column too"
    ))
}

fn is_comparison(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual | In | NotIn
    )
}

impl<'a> Translator<'a> {
    pub fn new(program: Program<'a>, frame: Option<&'a Frame>) -> Self {
        let types = frame
            .iter()
            .flat_map(|frame| frame.columns().into_iter().zip(frame.types()))
            .collect();
        Self {
            program,
            frame,
            types,
            columns: HashMap::new(),
        }
    }

    /// A column's name as the table spells it, since a formula may differ in case.
    fn spelt<'b>(&'b self, name: &'b str) -> &'b str {
        let column = self.frame.and_then(|frame| frame.column(name).ok());
        column.map_or(name, |column| column.name().as_str())
    }

    fn type_of(&self, name: &str) -> Option<&str> {
        self.types.get(self.spelt(name)).map(String::as_str)
    }

    /// The kind of an expression, unless that depends on a column of unknown type.
    pub fn kind(&self, expr: &Expr) -> Option<Kind> {
        match &expr.node {
            Node::Text(_) => Some(Kind::Text),
            Node::Name(name) if self.type_of(name)? == "text" => Some(Kind::Text),
            Node::Call {
                function,
                arguments,
                ..
            } => match function.as_str() {
                "lower" | "upper" => Some(Kind::Text),
                "I" | "coalesce" => arguments.iter().find_map(|value| self.kind(value)),
                "if" => arguments.iter().skip(1).find_map(|value| self.kind(value)),
                _ => Some(Kind::Number),
            },
            _ => Some(Kind::Number),
        }
    }

    fn column(&mut self, name: &str, kind: Kind) -> Result<Code> {
        let reader = match (kind, self.type_of(name)) {
            (Kind::Text, _) => "read_text",
            (_, Some("number" | "integer")) => "read_number",
            (_, None | Some("boolean" | "date" | "datetime")) => "read_date_or_flag",
            (_, Some(other)) => {
                let what = format!("`{name}`, whose type is {other}");
                return Err(refusal(&what, format!("{} + 0", quote_name(name))));
            }
        };
        let key = (reader, self.spelt(name).to_owned());
        if let Some(code) = self.columns.get(&key) {
            return Ok(code.clone());
        }
        let read = Code::of(self.program.dialect.column(reader, &key.1), kind, []);
        let step = format!("column_{}", self.columns.len() + 1);
        let code = self.program.define(step, None, read);
        self.columns.insert(key, code.clone());
        Ok(code)
    }

    /// The value of `expr`, where its context wants this kind.
    pub fn value(&mut self, expr: &Expr, kind: Kind) -> Result<Code> {
        Ok(match &expr.node {
            Node::Number(value) => self.program.number(*value),
            Node::Flag(value) => self.program.number(f64::from(u8::from(*value))),
            Node::Text(text) if kind == Kind::Text => self.program.text(text),
            // Text stands among numbers only where it is compared with a date.
            Node::Text(text) => self.program.number(parse_days(text).unwrap_or(f64::NAN)),
            Node::Name(name) => self.column(name, kind)?,
            Node::Negate(inner) => {
                let value = self.value(inner, Kind::Number)?;
                self.program.infix(self.program.number(0.0), '-', value)
            }
            Node::Not(inner) => {
                let value = self.value(inner, Kind::Number)?;
                self.not(value)
            }
            Node::Call {
                function,
                arguments,
                ..
            } => self.call(function, arguments, kind, expr)?,
            Node::Chain(first, rest) => {
                let operands = self.operand_kind(first, rest, expr)?;
                let mut value = self.value(first, operands)?;
                for (op, operand) in rest {
                    value = self.operate(value, *op, operand, expr)?;
                }
                value
            }
            Node::Dot | Node::List(_) => return Err(refusal(&format!("`{expr}`"), expr)),
        })
    }

    fn not(&mut self, flag: Code) -> Code {
        self.program.infix(self.program.number(1.0), '-', flag)
    }

    fn values(&mut self, exprs: &[Expr], kind: Kind) -> Result<Vec<Code>> {
        exprs.iter().map(|expr| self.value(expr, kind)).collect()
    }

    /// Whether a chain starts by comparing texts or by working on numbers.
    fn operand_kind(&self, first: &Expr, rest: &[(Op, Expr)], whole: &Expr) -> Result<Kind> {
        let others = match rest.first() {
            Some((op, other)) if is_comparison(*op) => match &other.node {
                Node::List(items) => items.as_slice(),
                _ => std::slice::from_ref(other),
            },
            _ => return Ok(Kind::Number),
        };
        let operands = || others.iter().chain([first]);
        let kinds: Vec<Kind> = operands().filter_map(|expr| self.kind(expr)).collect();
        let is_date =
            |expr: &Expr| matches!(&expr.node, Node::Text(text) if parse_days(text).is_some());
        let only_dates = operands().all(|expr| is_date(expr) || self.kind(expr).is_none());
        if kinds.is_empty() {
            let what = format!("`{whole}`, since a model's file does not keep its columns' types");
            Err(refusal(&what, whole))
        } else if kinds.contains(&Kind::Number) || only_dates {
            Ok(Kind::Number)
        } else {
            Ok(Kind::Text)
        }
    }

    fn operate(&mut self, left: Code, op: Op, right: &Expr, whole: &Expr) -> Result<Code> {
        if let (Op::In | Op::NotIn, Node::List(items)) = (op, &right.node) {
            let left = self.program.atom(left);
            let mut matches = Vec::new();
            for item in self.values(items, left.kind)? {
                matches.push(self.program.call("equal", [left.clone(), item]));
            }
            if matches.is_empty() {
                matches.push(self.program.number(0.0));
            }
            let found = self.program.reduce("either", &matches);
            return Ok(if op == Op::In { found } else { self.not(found) });
        }
        let right = self.value(right, left.kind)?;
        let operation = match op {
            Op::Equal => "equal",
            Op::NotEqual => "unequal",
            // The order may be one that the table's file stored, which the model does not keep.
            _ if left.kind == Kind::Text => {
                return Err(refusal(
                    &format!("`{}` between texts", op.spelling()),
                    whole,
                ));
            }
            Op::Add => return Ok(self.program.infix(left, '+', right)),
            Op::Subtract => return Ok(self.program.infix(left, '-', right)),
            Op::Multiply => return Ok(self.program.infix(left, '*', right)),
            Op::Divide => "divide",
            Op::Power => "power",
            Op::And => "both",
            Op::Or => "either",
            Op::Less => "below",
            Op::LessOrEqual => "at_most",
            Op::Greater => "above",
            Op::GreaterOrEqual => "at_least",
            _ => return Err(refusal(&format!("`{}`", op.spelling()), whole)),
        };
        Ok(self.program.call(operation, [left, right]))
    }

    fn call(&mut self, name: &str, arguments: &[Expr], kind: Kind, whole: &Expr) -> Result<Code> {
        if let Some((_, operation)) = NUMERIC.iter().find(|(function, _)| *function == name) {
            let arguments = self.values(arguments, Kind::Number)?;
            return Ok(self.program.call(operation, arguments));
        }
        Ok(match (name, arguments) {
            ("I", [inner]) => self.value(inner, kind)?,
            ("number" | "date", [inner]) if self.kind(inner) == Some(Kind::Number) => {
                self.value(inner, Kind::Number)?
            }
            ("lower" | "upper", [_]) => {
                let text = self.values(arguments, Kind::Text)?;
                self.program.call_as(Kind::Text, name, text)
            }
            ("is_missing", [inner]) => {
                // A value of any type can be read as text.
                let value = self.value(inner, self.kind(inner).unwrap_or(Kind::Text))?;
                self.program.call(name, [value])
            }
            ("coalesce", [_, ..]) => {
                let alternatives = self.values(arguments, kind)?;
                self.program.reduce(name, &alternatives)
            }
            ("if", [condition, alternatives @ ..]) => {
                let mut operands = vec![self.value(condition, Kind::Number)?];
                operands.extend(self.values(alternatives, kind)?);
                self.program.call_as(kind, "choose", operands)
            }
            _ => return Err(refusal(&format!("the function `{name}`"), whole)),
        })
    }
}
