//! SPSS's `.sav` and `.zsav` files.

use super::labelled::{Labelled, Labels, narrowed};
use super::{Load, Loaded, damaged};
use crate::base::words::{counted, listed};
use crate::base::{Result, bail};
use crate::syntax::quote_name;
use ambers::{MissingSpec, Value};
use arrow_array::cast::AsArray;
use arrow_array::types::{
    Date32Type, DurationMicrosecondType, Float64Type, TimestampMicrosecondType,
};
use polars::prelude::*;

pub(super) fn opens(bytes: &[u8]) -> bool {
    bytes.starts_with(b"$FL2") || bytes.starts_with(b"$FL3")
}

fn covers_number(missing: &MissingSpec, number: f64) -> bool {
    match *missing {
        MissingSpec::Value(value) => number == value,
        MissingSpec::Range { lo, hi } => (lo..=hi).contains(&number),
        MissingSpec::StringValue(_) => false,
    }
}

fn covers_text(missing: &MissingSpec, text: &str) -> bool {
    matches!(missing, MissingSpec::StringValue(value) if value.trim_end() == text)
}

/// A variable's values, without those that the file declares to be missing.
fn column(name: &str, array: &dyn arrow_array::Array, missing: &[MissingSpec]) -> Result<Series> {
    if let Some(numbers) = array.as_primitive_opt::<Float64Type>() {
        let is_known = |number: &f64| {
            !missing
                .iter()
                .any(|missing| covers_number(missing, *number))
        };
        return narrowed(
            name,
            numbers
                .iter()
                .map(|number| number.filter(is_known).unwrap_or(f64::NAN))
                .collect(),
        );
    }
    let column = if let Some(texts) = array.as_string_view_opt() {
        let is_known = |text: &&str| {
            !text.is_empty() && !missing.iter().any(|missing| covers_text(missing, text))
        };
        texts
            .iter()
            .map(|text| text.filter(is_known))
            .collect::<StringChunked>()
            .into_series()
    } else if let Some(days) = array.as_primitive_opt::<Date32Type>() {
        days.iter()
            .collect::<Int32Chunked>()
            .into_date()
            .into_series()
    } else if let Some(times) = array.as_primitive_opt::<TimestampMicrosecondType>() {
        times
            .iter()
            .collect::<Int64Chunked>()
            .into_datetime(TimeUnit::Microseconds, None)
            .into_series()
    } else if let Some(spans) = array.as_primitive_opt::<DurationMicrosecondType>() {
        spans
            .iter()
            .collect::<Int64Chunked>()
            .into_duration(TimeUnit::Microseconds)
            .into_series()
    } else {
        bail!("`{name}` has a type that logitlab does not read; save the file as CSV in SPSS");
    };
    Ok(column.with_name(name.into()))
}

pub(super) fn read(bytes: &[u8], options: &Load) -> Result<Loaded> {
    let (batch, metadata) = ambers::read_sav_from_reader(std::io::Cursor::new(bytes))
        .map_err(|error| damaged("SPSS", error))?;
    if metadata
        .number_rows
        .is_some_and(|stated| stated > batch.num_rows() as i64)
    {
        return Err(damaged(
            "SPSS",
            format!("it ends after {}", counted(batch.num_rows(), "row")),
        ));
    }
    let spelt = |code: &Value| match code {
        Value::Numeric(number) => number.to_string(),
        Value::String(text) => text.trim_end().to_owned(),
    };
    let mut table = Labelled::default();
    let mut declared = Vec::new();
    for (name, array) in metadata.variable_names.iter().zip(batch.columns()) {
        let missing = metadata
            .variable_missing_values
            .get(name)
            .map_or(&[][..], Vec::as_slice);
        let column = column(name, array.as_ref(), missing)?;
        if !missing.is_empty() && column.null_count() > array.null_count() {
            let cells = counted(column.null_count() - array.null_count(), "cell");
            declared.push(format!("{} ({cells})", quote_name(name)));
        }
        let entries = metadata
            .variable_value_labels
            .get(name)
            .into_iter()
            .flatten();
        let labels: Labels = entries
            .map(|(code, label)| (spelt(code), label.clone()))
            .collect();
        table.push(column, &labels)?;
    }
    let mut loaded = table.into_loaded("SPSS", options)?;
    if !declared.is_empty() {
        loaded.notes.push(format!(
            "Codes that the file declares missing are missing in {}.",
            listed(declared, 4)
        ));
    }
    if let Some(weight) = &metadata.weight_variable {
        let weight = quote_name(weight);
        loaded.notes.push(format!(
            "SPSS weighted these rows by {weight}; a model does so with `weights={weight}`."
        ));
    }
    Ok(loaded)
}
