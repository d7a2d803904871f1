//! A calculation as a list of named steps. Truth values are the numbers 0 and 1, and a date is the
//! days since 1970. A missing operand gives a missing result, as in `data::compute`.

use super::dialect::Dialect;

/// A longer argument gets a step of its own, which keeps lines readable and nesting shallow.
const MAX_ARGUMENT_LENGTH: usize = 60;
/// A longer sum is made of partial sums, since SQLite and Python limit an expression's depth.
const MAX_ADDENDS: usize = 100;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Number,
    Text,
}

/// An expression that can stand as an operand.
#[derive(Clone)]
pub(super) struct Code {
    pub source: String,
    pub kind: Kind,
    /// The last stage whose steps it uses.
    stage: usize,
    /// Whether it is a literal or a name, and so costs nothing to repeat.
    pub is_atom: bool,
}

pub(super) struct Step {
    pub name: String,
    pub about: Option<String>,
    pub source: String,
    /// A step uses only those of earlier stages. The columns are read in stage 1.
    pub stage: usize,
}

/// All that a file holds.
pub(super) struct Scoring {
    /// Lines that describe the model.
    pub heading: Vec<String>,
    pub steps: Vec<Step>,
    pub classes: Vec<String>,
    /// The place of the predicted class among the classes. It is missing if there is none.
    pub predicted: String,
    /// `p_CLASS` and its value, for each class.
    pub probabilities: Vec<(String, String)>,
}

pub(super) struct Program<'a> {
    pub dialect: &'a dyn Dialect,
    pub steps: Vec<Step>,
    parts: usize,
}

impl Code {
    fn literal(source: String, kind: Kind) -> Self {
        Self {
            source,
            kind,
            stage: 0,
            is_atom: true,
        }
    }

    /// An expression that is made of `operands`.
    pub fn of<'a>(
        source: String,
        kind: Kind,
        operands: impl IntoIterator<Item = &'a Self>,
    ) -> Self {
        let stages = operands.into_iter().map(|operand| operand.stage);
        Self {
            source,
            kind,
            stage: stages.max().unwrap_or(0),
            is_atom: false,
        }
    }
}

impl<'a> Program<'a> {
    pub fn new(dialect: &'a dyn Dialect) -> Self {
        Self {
            dialect,
            steps: Vec::new(),
            parts: 0,
        }
    }

    /// A number with all its digits. NaN is the missing one.
    pub fn number(&self, value: f64) -> Code {
        let source = if value.is_nan() {
            self.dialect.missing().to_owned()
        } else {
            format!("{value:?}").replace("inf", self.dialect.infinity())
        };
        Code::literal(source, Kind::Number)
    }

    pub fn text(&self, text: &str) -> Code {
        Code::literal(self.dialect.text(text), Kind::Text)
    }

    /// Makes `code` a step, and returns a use of it.
    pub fn define(&mut self, name: String, about: Option<String>, code: Code) -> Code {
        let reference = Code {
            source: self.dialect.reference(&name, code.kind),
            kind: code.kind,
            stage: code.stage + 1,
            is_atom: true,
        };
        self.steps.push(Step {
            name,
            about,
            source: code.source,
            stage: reference.stage,
        });
        reference
    }

    /// `code` as a literal or a name.
    pub fn atom(&mut self, code: Code) -> Code {
        if code.is_atom {
            return code;
        }
        self.parts += 1;
        self.define(format!("part_{}", self.parts), None, code)
    }

    fn short(&mut self, code: Code) -> Code {
        if code.source.len() > MAX_ARGUMENT_LENGTH {
            self.atom(code)
        } else {
            code
        }
    }

    /// An operation that gives a number.
    pub fn call(&mut self, operation: &str, arguments: impl Into<Vec<Code>>) -> Code {
        self.call_as(Kind::Number, operation, arguments.into())
    }

    pub fn call_as(&mut self, kind: Kind, operation: &str, arguments: Vec<Code>) -> Code {
        let prepare = if self.dialect.repeats_arguments(operation) {
            Self::atom
        } else {
            Self::short
        };
        let arguments: Vec<Code> = arguments
            .into_iter()
            .map(|code| prepare(self, code))
            .collect();
        let sources: Vec<&str> = arguments.iter().map(|code| code.source.as_str()).collect();
        Code::of(self.dialect.call(operation, &sources), kind, &arguments)
    }

    /// `left sign right` for what all the languages share: `+`, `-`, `*`, and `/` by a real
    /// number that is not zero.
    pub fn infix(&mut self, left: Code, sign: char, right: Code) -> Code {
        let left = self.short(left);
        let right = self.short(right);
        let source = format!("({} {sign} {})", left.source, right.source);
        Code::of(source, Kind::Number, [&left, &right])
    }

    /// `code - value`.
    pub fn minus(&mut self, code: Code, value: f64) -> Code {
        if value == 0.0 {
            return code;
        }
        let sign = if value < 0.0 { '+' } else { '-' };
        self.infix(code, sign, self.number(value.abs()))
    }

    /// A polynomial in `x` by Horner's rule. The highest power's coefficient comes first.
    pub fn polynomial(&mut self, x: Code, coefficients: impl IntoIterator<Item = f64>) -> Code {
        let x = self.atom(x);
        let source = coefficients
            .into_iter()
            .map(|coefficient| self.number(coefficient).source)
            .reduce(|sum, next| format!("({sum} * {} + {next})", x.source));
        Code::of(source.unwrap_or_default(), Kind::Number, [&x])
    }

    /// An associative operation over one or more operands, as a balanced tree.
    pub fn reduce(&mut self, operation: &str, operands: &[Code]) -> Code {
        if let [only] = operands {
            return only.clone();
        }
        let (left, right) = operands.split_at(operands.len() / 2);
        let halves = vec![self.reduce(operation, left), self.reduce(operation, right)];
        self.call_as(operands[0].kind, operation, halves)
    }

    /// A sum with a line and a comment for each addend. It is meant to be a whole step.
    pub fn sum(&mut self, addends: &[(Code, String)]) -> Code {
        if addends.len() > MAX_ADDENDS {
            let partial = |addends| {
                let sum = self.sum(addends);
                (self.atom(sum), "a partial sum".to_owned())
            };
            let partials: Vec<_> = addends.chunks(MAX_ADDENDS).map(partial).collect();
            return self.sum(&partials);
        }
        let lines: Vec<String> = addends
            .iter()
            .map(|(code, about)| format!("{}  {}\n", code.source, self.dialect.comment(about)))
            .collect();
        let source = format!("(\n    {})", lines.join("    + "));
        Code::of(source, Kind::Number, addends.iter().map(|(code, _)| code))
    }

    /// The place of `value` among `choices`, from 0, or else `otherwise`. Missing stays missing.
    pub fn position(&mut self, value: Code, choices: &[Code], otherwise: f64) -> Code {
        let value = self.atom(value);
        let sources: Vec<String> = choices.iter().map(|code| code.source.clone()).collect();
        let otherwise = self.number(otherwise).source;
        let source = self.dialect.position(&value.source, &sources, &otherwise);
        Code::of(source, Kind::Number, choices.iter().chain([&value]))
    }
}
