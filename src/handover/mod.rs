//! A linear model as code that needs no library.
//!
//! One walk over the model (`scoring`, `inputs` and `expression`) writes a `Program`, which
//! is a list of named steps. A `Dialect` for each language spells the steps and lays out the file.

mod dialect;
mod expression;
mod inputs;
mod program;
mod python;
mod rust;
mod scoring;
mod sql;

use crate::base::Result;
use crate::base::files::{extension, write_bytes};
use crate::model::Model;
use dialect::Dialect;
use std::path::Path;

/// A language that a model can be written in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Language {
    /// A `SELECT` from a table `data`, for SQLite 3.35 or later.
    Sql,
    /// A module that defines `predict(row)`.
    Python,
    /// A module that defines `predict(row)`.
    Rust,
}

impl Language {
    /// The language of a file that ends in `.sql`, `.py` or `.rs`.
    pub fn of_file(path: impl AsRef<Path>) -> Option<Self> {
        match extension(path.as_ref()).as_str() {
            "sql" => Some(Self::Sql),
            "py" => Some(Self::Python),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }

    fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Sql => &sql::Sql,
            Self::Python => &python::Python,
            Self::Rust => &rust::Rust,
        }
    }
}

impl Model {
    /// Code that gives what [`Self::predict`] does. The model must be linear in its terms.
    pub fn to_code(&self, language: Language) -> Result<String> {
        let dialect = language.dialect();
        Ok(dialect.file(&scoring::write(self, dialect)?))
    }

    /// Writes [`Self::to_code`] to a file.
    pub fn save_code(&self, path: impl AsRef<Path>, language: Language) -> Result<()> {
        write_bytes(path.as_ref(), self.to_code(language)?.as_bytes())
    }
}
