//! The values that an expression takes while it is being evaluated.

use super::coded::Coded;
use super::kind::Kind;
use crate::base::{Result, bail, ensure};
use crate::syntax::Expr;

/// A value for each row, or one for all of them.
pub(super) enum Values {
    /// Numbers, flags (0 and 1) or dates (days since 1970). NaN is missing.
    Numeric(Kind, Vec<f64>),
    Text(Coded),
}

/// The entry for `row` of a list that may hold one value for all rows.
#[inline]
pub(super) fn at<T: Copy>(values: &[T], row: usize) -> T {
    values[if values.len() == 1 { 0 } else { row }]
}

/// The length of a result whose operands have these lengths.
pub(super) fn common_length(lengths: impl IntoIterator<Item = usize>) -> usize {
    lengths.into_iter().find(|&length| length != 1).unwrap_or(1)
}

pub(super) fn flag(value: bool) -> f64 {
    f64::from(u8::from(value))
}

impl Values {
    pub fn len(&self) -> usize {
        match self {
            Self::Numeric(_, values) => values.len(),
            Self::Text(text) => text.codes.len(),
        }
    }

    pub fn kind(&self) -> Kind {
        if let Self::Numeric(kind, _) = self {
            *kind
        } else {
            Kind::Text
        }
    }

    pub fn is_missing(&self, row: usize) -> bool {
        match self {
            Self::Numeric(_, values) => at(values, row).is_nan(),
            Self::Text(_) => self.text(row).is_none(),
        }
    }

    pub fn text(&self, row: usize) -> Option<&str> {
        let Self::Text(text) = self else { return None };
        text.levels
            .get(at(&text.codes, row) as usize)
            .map(String::as_str)
    }

    pub fn into_numbers(self, source: &Expr) -> Result<Vec<f64>> {
        match self {
            Self::Numeric(_, values) => Ok(values),
            Self::Text(text) => {
                let example = text
                    .levels
                    .iter()
                    .find(|level| level.parse::<f64>().is_err())
                    .or(text.levels.first());
                let example =
                    example.map_or_else(String::new, |level| format!(" (such as \"{level}\")"));
                bail!(
                    at source.span,
                    "`{source}` is text{example}, but a number is needed here; `number({source})` \
                     converts what it can"
                )
            }
        }
    }

    pub fn into_flags(self, source: &Expr) -> Result<Vec<f64>> {
        ensure!(
            self.kind() == Kind::Flag,
            at source.span,
            "`{source}` is not true or false; compare it with something, as in `{source} == 1`"
        );
        self.into_numbers(source)
    }
}
