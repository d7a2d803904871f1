//! A named, unchanging table.

use super::identifiers::counts_rows;
use super::kind::{Kind, kind_of};
use super::numbers;
use super::truth::Truth;
use crate::base::words::{listed, nearest, suggestion};
use crate::base::{Result, bail, ensure};
use crate::numeric::{map_items, vectorised};
use crate::syntax::{Expr, quote_name};
use polars::prelude::*;
use std::sync::Arc;

/// Chunks that average fewer rows than this are joined, since they would slow every pass.
const MIN_CHUNK: usize = 4096;
/// With more rows than this, checking the columns pays for threads.
const MAX_SERIAL_ROWS: usize = 10_000;

/// One cell of a frame.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cell {
    /// No value.
    Missing,
    /// A whole number.
    Integer(i64),
    /// Any other number.
    Number(f64),
    /// True or false.
    Flag(bool),
    /// Text, a date, or any other value in writing.
    Text(String),
}

/// What is known about a frame's columns beyond their values. It passes to the frames made from it.
#[derive(Clone, Default)]
pub(super) struct Facts {
    /// Columns that may hold an infinity. The others need no search before a fit.
    pub infinite: Vec<String>,
    /// Columns of a file that could be read in two ways, each with the error that using it gives.
    pub unclear: Vec<(String, String)>,
    /// The columns that number or name the rows, which `.` leaves out.
    pub row_index: Vec<String>,
    /// A first column that counted the rows when the table was made. It still only numbers them
    /// after a `split`.
    pub row_counter: Option<String>,
    /// The distribution of a simulated frame's rows.
    pub truth: Option<Arc<Truth>>,
}

impl Facts {
    /// Forgets the simulated distribution if it describes this column, which has changed.
    pub fn forget_truth_about(&mut self, column: &str) {
        self.truth.take_if(|truth| {
            column == Truth::TARGET || truth.inputs().any(|input| input == column)
        });
    }

    /// Moves what is known of a column to its new name, and forgets what was known of a dropped
    /// column that had that name.
    pub fn rename(&mut self, old: &str, new: &str) {
        self.unclear.retain(|(name, _)| name != new);
        self.row_index.retain(|name| name != new);
        self.row_counter.take_if(|name| name == new);
        let names = (self.infinite.iter_mut())
            .chain(self.unclear.iter_mut().map(|(name, _)| name))
            .chain(&mut self.row_index)
            .chain(&mut self.row_counter);
        for name in names.filter(|name| *name == old) {
            new.clone_into(name);
        }
        self.forget_truth_about(old);
        self.forget_truth_about(new);
    }

    /// The error that using this column gives, if it could be read in two ways.
    pub fn unclear(&self, column: &str) -> Option<&str> {
        self.unclear
            .iter()
            .find(|(name, _)| name == column)
            .map(|(_, message)| message.as_str())
    }
}

/// A table with a name: a Polars `DataFrame` in which NaN is null. Frames never change, and clones
/// share their data.
#[derive(Clone)]
pub struct Frame {
    name: String,
    table: Arc<DataFrame>,
    pub(super) facts: Arc<Facts>,
    notes: Vec<String>,
    /// The table that this one stands for, if its rows were split by outcome for `trials=`.
    unsplit: Option<Arc<DataFrame>>,
}

/// The column with NaN made null, and whether it holds an infinity.
pub(super) fn without_nan(column: &Series) -> Result<(Series, bool)> {
    let mut suspect = false;
    if column.dtype().is_float() {
        numbers::for_each_piece(column, None, |_, values| {
            suspect |= vectorised!(
                values
                    .iter()
                    .fold(false, |any, value| any | !value.is_finite())
            );
        })?;
    }
    if !suspect {
        return Ok((column.clone(), false));
    }
    let values = numbers::to_vec(column)?;
    let infinite = values.iter().any(|value| value.is_infinite());
    Ok((
        numbers::to_series(column.name(), values).cast(column.dtype())?,
        infinite,
    ))
}

impl Frame {
    /// Wraps a Polars table. Only a column that holds NaN, or lies in very many small chunks, is
    /// copied.
    pub fn new(table: DataFrame) -> Result<Self> {
        ensure!(
            u32::try_from(table.height() + 1).is_ok(),
            "the table has more than 4 billion rows; load a part of it"
        );
        let check = |column: &Column| {
            let column = column.as_materialized_series();
            if column.n_chunks() > 1 + column.len() / MIN_CHUNK {
                without_nan(&column.rechunk())
            } else {
                without_nan(column)
            }
        };
        let checked = map_items(table.columns(), table.height() > MAX_SERIAL_ROWS, check)
            .into_iter()
            .collect::<Result<Vec<_>>>()?;
        let infinite = checked
            .iter()
            .filter(|(_, infinite)| *infinite)
            .map(|(column, _)| column.name().to_string())
            .collect();
        let table = DataFrame::new(
            table.height(),
            checked
                .into_iter()
                .map(|(column, _)| column.into())
                .collect(),
        )?;
        let row_counter = match table.columns().first() {
            Some(first) if counts_rows(first.as_materialized_series())? => {
                Some(first.name().to_string())
            }
            _ => None,
        };
        let facts = Arc::new(Facts {
            infinite,
            row_counter,
            ..Facts::default()
        });
        Ok(Self {
            name: "df".into(),
            table: Arc::new(table),
            facts,
            notes: Vec::new(),
            unsplit: None,
        })
    }

    /// A frame of these columns, which must be equally long and differently named.
    pub fn from_columns(columns: impl IntoIterator<Item = Series>) -> Result<Self> {
        let columns: Vec<Column> = columns.into_iter().map(Column::from).collect();
        if let Some(odd) = columns
            .iter()
            .find(|column| column.len() != columns[0].len())
        {
            let first = columns[0].name();
            let length = columns[0].len();
            bail!(
                "`{first}` has {length} values but `{}` has {}; give every column as many",
                odd.name(),
                odd.len()
            );
        }
        Self::new(DataFrame::new_infer_height(columns)?)
    }

    /// A frame of plain slices: named numeric inputs, and a named column of labels.
    ///
    /// ```
    /// let x = [0.5, 1.5, 2.5];
    /// let frame = logitlab::Frame::from_slices(&[("x", &x)], ("y", &["a", "b", "b"]))?;
    /// assert_eq!(frame.columns(), ["x", "y"]);
    /// # Ok::<(), logitlab::Error>(())
    /// ```
    pub fn from_slices<L>(inputs: &[(&str, &[f64])], (target, labels): (&str, &[L])) -> Result<Self>
    where
        for<'a> Series: NamedFrom<&'a [L], [L]>,
    {
        let inputs = inputs
            .iter()
            .map(|(name, values)| numbers::to_series(name, values.to_vec()));
        Self::from_columns(inputs.chain([Series::new(target.into(), labels)]))
    }

    /// Rows or columns of this frame, about which the same facts hold.
    pub(super) fn derived(&self, table: DataFrame) -> Self {
        Self {
            name: self.name.clone(),
            table: Arc::new(table),
            facts: self.facts.clone(),
            notes: Vec::new(),
            unsplit: None,
        }
    }

    /// This frame with its rows split by outcome into `table`. It still counts as the same frame.
    pub(super) fn split_into(&self, table: DataFrame) -> Self {
        Self {
            unsplit: Some(self.table.clone()),
            ..self.derived(table)
        }
    }

    /// The frame as it was before any [split by outcome](Self::split_into).
    pub(crate) fn unsplit(&self) -> Self {
        Self {
            table: self.unsplit.as_ref().unwrap_or(&self.table).clone(),
            unsplit: None,
            ..self.clone()
        }
    }

    /// The same table under the name that output will use for it.
    #[must_use]
    pub fn named(mut self, name: &str) -> Self {
        self.name = name.to_owned();
        self
    }

    pub(crate) fn with_notes(mut self, notes: Vec<String>) -> Self {
        self.notes = notes;
        self
    }

    /// The name that output uses for it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What was decided or left out in making it.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The Polars table.
    pub fn table(&self) -> &DataFrame {
        &self.table
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.table.height()
    }

    /// The columns' names.
    pub fn columns(&self) -> Vec<&str> {
        self.table
            .columns()
            .iter()
            .map(|column| column.name().as_str())
            .collect()
    }

    /// The columns' types: `number`, `integer`, `text`, `boolean`, `date`, or else Polars' name for
    /// it.
    pub fn types(&self) -> Vec<String> {
        let name = |dtype: &DataType| match kind_of(dtype) {
            Kind::Number if dtype.is_integer() => "integer".to_owned(),
            Kind::Number if !dtype.is_temporal() => "number".to_owned(),
            Kind::Flag => "boolean".to_owned(),
            Kind::Text => "text".to_owned(),
            Kind::Date if *dtype == DataType::Date => "date".to_owned(),
            Kind::Date => "datetime".to_owned(),
            _ => dtype.to_string(),
        };
        self.table
            .columns()
            .iter()
            .map(|column| name(column.dtype()))
            .collect()
    }

    /// The least error rate that any classifier can reach, if this frame was simulated.
    pub fn bayes_error(&self) -> Option<f64> {
        self.facts.truth.as_ref().map(|truth| truth.bayes_error())
    }

    /// The distribution of this frame's rows, if it is known and `target` is its class.
    pub(crate) fn truth_of(&self, target: &Expr) -> Option<&Truth> {
        if target.as_word() == Some(Truth::TARGET) {
            self.facts.truth.as_deref()
        } else {
            None
        }
    }

    /// Whether both are the very same table, under any names.
    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.unsplit().table, &other.unsplit().table)
    }

    /// The column with this name, or else the only one whose name differs just in case.
    pub fn column(&self, name: &str) -> Result<&Series> {
        if let Ok(column) = self.table.column(name) {
            return Ok(column.as_materialized_series());
        }
        let lower = name.to_lowercase();
        let alike: Vec<&Column> = self
            .table
            .columns()
            .iter()
            .filter(|column| column.name().to_lowercase() == lower)
            .collect();
        match alike[..] {
            [only] => Ok(only.as_materialized_series()),
            [] => {
                let needs_quotes =
                    nearest(name, self.columns()).is_some_and(|near| quote_name(near) != near);
                let hint = if needs_quotes {
                    " Type it with the backticks."
                } else {
                    ""
                };
                bail!(
                    "`{}` has no column `{name}`; {}{hint}",
                    self.name,
                    suggestion(name, self.columns())
                )
            }
            _ => bail!(
                "`{name}` could be {}; match the case of one",
                listed(alike.iter().map(|c| format!("`{}`", c.name())), 5)
            ),
        }
    }

    /// A numeric column's values, with NaN where one is missing.
    pub fn numbers(&self, name: &str) -> Result<Vec<f64>> {
        let column = self.column(name)?;
        ensure!(
            !matches!(kind_of(column.dtype()), Kind::Text | Kind::Other),
            "`{name}` does not hold numbers; name a column that does"
        );
        numbers::to_vec(column)
    }

    /// The cells of one row, or nothing past the last.
    pub fn row(&self, row: usize) -> Option<Vec<Cell>> {
        let cell = |value: AnyValue, dtype: &DataType| match value {
            AnyValue::Null => Cell::Missing,
            AnyValue::Boolean(flag) => Cell::Flag(flag),
            AnyValue::Float64(number) => Cell::Number(number),
            // By way of its shortest spelling, so that 0.1 is not shown as 0.10000000149.
            AnyValue::Float32(number) => {
                Cell::Number(number.to_string().parse().unwrap_or(f64::NAN))
            }
            _ if dtype.is_integer() && value.extract::<i64>().is_some() => {
                Cell::Integer(value.extract().unwrap_or_default())
            }
            _ if dtype.is_float() || dtype.is_decimal() => {
                Cell::Number(value.extract().unwrap_or(f64::NAN))
            }
            _ => Cell::Text(value.str_value().into_owned()),
        };
        self.table
            .columns()
            .iter()
            .map(|column| {
                column
                    .get(row)
                    .ok()
                    .map(|value| cell(value, column.dtype()))
            })
            .collect()
    }
}

impl From<Frame> for DataFrame {
    fn from(frame: Frame) -> Self {
        frame.table().clone()
    }
}

impl TryFrom<DataFrame> for Frame {
    type Error = crate::base::Error;

    fn try_from(table: DataFrame) -> Result<Self> {
        Self::new(table)
    }
}
