//! JSON Lines, a JSON list of records, and the other shapes that pandas and R give a table.

use super::grid::name_columns;
use super::typing::Stored;
use super::{Load, Loaded, cells, typing};
use crate::base::{Error, Result, ensure};
use polars::prelude::*;
use serde_json::{Map, Value};
use std::borrow::Cow;
use std::io::Cursor;

type Object = Map<String, Value>;

/// Whether a text starts with these two marks, with any space between them.
fn starts_with(opening: &str, first: char, second: char) -> bool {
    opening
        .strip_prefix(first)
        .is_some_and(|rest| rest.trim_start().starts_with(second))
}

/// Whether a text starts as a table in JSON does.
pub(super) fn opens(opening: &str) -> bool {
    [('[', '{'), ('[', '['), ('{', '"')]
        .into_iter()
        .any(|(first, second)| starts_with(opening, first, second))
}

pub(super) fn read(text: &str, options: &Load) -> Result<Loaded> {
    let text = with_nan_as_null(text);
    let document = if starts_with(text.trim_start(), '[', '{') {
        None
    } else {
        serde_json::from_str(&text).ok()
    };
    let (mut loaded, numbers) = match document.as_ref().map(Table::of).transpose()?.flatten() {
        Some(table) => table.load(options),
        None => read_records(&text, options)?,
    };
    // If the file has any number without quotes, then digits in quotes were made text on purpose,
    // and are codes.
    let keeps_digits_as_text = loaded
        .columns
        .iter()
        .any(|column| column.dtype().is_primitive_numeric())
        || numbers.iter().flatten().any(Option::is_some);
    typing::read_stored_columns(
        &mut loaded,
        options,
        &Stored {
            numbers,
            keeps_digits_as_text,
        },
    )?;
    Ok(loaded)
}

/// Reads records with Polars, and gives the numbers that each column of text stores.
fn read_records(text: &str, options: &Load) -> Result<(Loaded, Vec<Vec<Option<f64>>>)> {
    let opening = text.trim_start();
    let is_list = starts_with(opening, '[', '{');
    let (format, name) = if is_list {
        (JsonFormat::Json, "JSON")
    } else {
        (JsonFormat::JsonLines, "JSON Lines")
    };
    let table = JsonReader::new(Cursor::new(opening.as_bytes()))
        .with_json_format(format)
        .infer_schema_len(None)
        .finish();
    // Polars does not say on which line it failed.
    let fault = || {
        if is_list {
            syntax_error(text)
        } else {
            first_bad_line(text)
        }
    };
    let mut loaded = options.typed(name, table.map_err(|error| fault().unwrap_or(error)))?;

    // Polars turns the numbers of a column into text if one cell, such as "NA", is text. Such
    // columns are read again, as are those in which `na=` may name a number.
    let needs_cells = |column: &Series| match column.str() {
        Ok(text) => {
            let first = text.iter().flatten().find(|cell| {
                !cells::is_gap(cell.trim()) && !options.na.iter().flatten().any(|own| own == cell)
            });
            first.is_some_and(|cell| cells::quantity(cell).is_some())
        }
        Err(_) => options.na.is_some() && column.dtype().is_primitive_numeric(),
    };
    let mut numbers = vec![Vec::new(); loaded.columns.len()];
    if loaded.columns.iter().any(needs_cells) {
        let records: serde_json::Result<Vec<Value>> = if is_list {
            serde_json::from_str(opening)
        } else {
            serde_json::Deserializer::from_str(opening)
                .into_iter()
                .collect()
        };
        let records = records
            .map_err(|error| Error::new(format!("it is damaged ({error}); export it again")))?;
        for (column, numbers) in loaded
            .columns
            .iter_mut()
            .zip(&mut numbers)
            .filter(|(column, _)| needs_cells(column))
        {
            let values: Vec<&Value> = records
                .iter()
                .map(|record| &record[column.name().as_str()])
                .collect();
            *numbers = values.iter().map(|value| value.as_f64()).collect();
            *column = spelt(&values).with_name(column.name().clone());
        }
    }
    Ok((loaded, numbers))
}

/// Values in writing.
fn spelt(values: &[&Value]) -> Series {
    let spelling = |value: &&Value| match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    values
        .iter()
        .map(spelling)
        .collect::<StringChunked>()
        .into_series()
}

/// A table in a JSON document that is not a plain list of records.
struct Table<'a> {
    shape: &'static str,
    names: Vec<String>,
    columns: Vec<Vec<&'a Value>>,
    /// The rows' labels, if it has any.
    labels: Vec<String>,
    /// The column that the document names as its index.
    key: Option<&'a str>,
}

fn label(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), str::to_owned)
}

/// The keys of these objects, in the order in which they first occur.
fn keys_of<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Vec<String> {
    let keys = objects
        .into_iter()
        .filter_map(Value::as_object)
        .flat_map(Object::keys);
    keys.collect::<PlIndexSet<_>>()
        .into_iter()
        .cloned()
        .collect()
}

/// How many of these runs of values mix numbers with text, as a row may and a column seldom does.
fn mixed(runs: &[Vec<&Value>]) -> usize {
    let is_text = |value: &&Value| value.as_str().is_some_and(|text| !cells::is_gap(text));
    runs.iter()
        .filter(|run| run.iter().any(|value| value.is_number()) && run.iter().any(is_text))
        .count()
}

impl<'a> Table<'a> {
    fn new(shape: &'static str, names: Vec<String>, columns: Vec<Vec<&'a Value>>) -> Self {
        Self {
            shape,
            names,
            columns,
            labels: Vec::new(),
            key: None,
        }
    }

    /// The document's table, or nothing if the document is one record.
    fn of(document: &'a Value) -> Result<Option<Self>> {
        let lists_of = |value: &'a Value, is_item: fn(&Value) -> bool| {
            value
                .as_array()
                .filter(|items| !items.is_empty() && items.iter().all(is_item))
        };
        if let Some(rows) = lists_of(document, Value::is_array) {
            return Self::of_lists(None, rows).map(Some);
        }
        let Some(object) = document.as_object().filter(|object| !object.is_empty()) else {
            return Ok(None);
        };
        if let (Some(names), Some(rows)) = (
            document["columns"].as_array(),
            lists_of(&document["data"], Value::is_array),
        ) {
            let labels = document["index"]
                .as_array()
                .into_iter()
                .flatten()
                .map(label)
                .collect();
            return Ok(Some(Self {
                labels,
                ..Self::of_lists(Some(names), rows)?
            }));
        }
        let lists: Vec<_> = object
            .values()
            .filter_map(|value| lists_of(value, Value::is_object))
            .collect();
        if let [records] = lists[..] {
            let names = keys_of(records);
            let columns = names
                .iter()
                .map(|name| records.iter().map(|record| &record[name]).collect())
                .collect();
            let key = document["schema"]["primaryKey"][0].as_str();
            return Ok(Some(Self {
                key,
                ..Self::new("the list of records in the JSON", names, columns)
            }));
        }
        if object.values().all(Value::is_object) {
            return Ok(Some(Self::of_objects(object)));
        }
        let columns: Option<Vec<Vec<&Value>>> = object
            .values()
            .map(|column| Some(column.as_array()?.iter().collect()))
            .collect();
        let Some(columns) = columns else {
            return Ok(None);
        };
        ensure!(
            columns
                .iter()
                .all(|column| column.len() == columns[0].len()),
            "its lists differ in length, so they are not the columns of a table; export it as a \
             list of records"
        );
        Ok(Some(Self::new(
            "JSON, by columns",
            object.keys().cloned().collect(),
            columns,
        )))
    }

    /// A list for each row. Without `names`, a first row of distinct words holds them.
    fn of_lists(names: Option<&'a Vec<Value>>, rows: &'a [Value]) -> Result<Self> {
        let is_header = |row: &&Vec<Value>| {
            let is_word = |value: &Value| value.as_str().is_some_and(|text| !cells::is_typed(text));
            let recurs = |(place, value): (usize, &Value)| {
                rows[1..].iter().any(|other| other[place] == *value)
            };
            row.iter().all(is_word) && !row.iter().enumerate().any(recurs)
        };
        let header = if names.is_some() {
            None
        } else {
            rows[0].as_array().filter(is_header)
        };
        let names: Vec<String> = match names.or(header) {
            Some(names) => names.iter().map(label).collect(),
            None => (1..=rows[0].as_array().map_or(0, Vec::len))
                .map(|number| format!("V{number}"))
                .collect(),
        };
        ensure!(
            rows.iter()
                .filter_map(Value::as_array)
                .all(|row| row.len() == names.len()),
            "its rows differ in length; export it as a list of records"
        );
        let rows = &rows[usize::from(header.is_some())..];
        let columns = (0..names.len())
            .map(|place| rows.iter().map(|row| &row[place]).collect())
            .collect();
        Ok(Self::new("JSON, by rows", names, columns))
    }

    /// An object of objects. The outer keys name the columns, as in pandas' default, unless they
    /// look more like rows.
    fn of_objects(object: &'a Object) -> Self {
        let outer: Vec<String> = object.keys().cloned().collect();
        let inner = keys_of(object.values());
        let by_outer: Vec<Vec<_>> = object
            .values()
            .map(|run| inner.iter().map(|key| &run[key]).collect())
            .collect();
        let by_inner: Vec<Vec<_>> = (0..inner.len())
            .map(|at| by_outer.iter().map(|run| run[at]).collect())
            .collect();
        let are_numbers = |keys: &[String]| keys.iter().all(|key| key.parse::<i64>().is_ok());
        let outer_are_rows = if are_numbers(&outer) == are_numbers(&inner) {
            mixed(&by_outer) > 0 && mixed(&by_inner) == 0
        } else {
            are_numbers(&outer) && mixed(&by_inner) <= mixed(&by_outer)
        };
        if outer_are_rows {
            Self {
                labels: outer,
                ..Self::new("JSON, by rows", inner, by_inner)
            }
        } else {
            Self {
                labels: inner,
                ..Self::new("JSON, by columns", outer, by_outer)
            }
        }
    }

    /// The columns in writing, and the numbers that each stores.
    fn load(mut self, options: &Load) -> (Loaded, Vec<Vec<Option<f64>>>) {
        let mut loaded = Loaded {
            decisions: vec![self.shape.into()],
            ..Loaded::default()
        };
        loaded.columns = self.columns.iter().map(|values| spelt(values)).collect();
        let mut numbers: Vec<Vec<_>> = self
            .columns
            .iter()
            .map(|values| values.iter().map(|value| value.as_f64()).collect())
            .collect();
        // Labels that only count the rows from 0 say nothing.
        let has_labels = self
            .labels
            .iter()
            .enumerate()
            .any(|(row, label)| label.parse() != Ok(row));
        let has_key = self.key.is_some() && self.key == self.names.first().map(String::as_str);
        if has_labels {
            self.names.insert(0, String::new());
            loaded
                .columns
                .insert(0, Series::new("".into(), self.labels));
            numbers.insert(0, Vec::new());
        }
        let has_index = options.index.or((has_labels || has_key).then_some(true));
        let places = name_columns(&mut loaded, &self.names, has_index);
        (
            loaded,
            places
                .into_iter()
                .map(|place| std::mem::take(&mut numbers[place]))
                .collect(),
        )
    }
}

/// Python's `json` module writes a missing number as a bare `NaN`, which JSON does not allow.
fn with_nan_as_null(json: &str) -> Cow<'_, str> {
    let mut mended = String::new();
    let mut copied = 0;
    let mut bytes = json.bytes().enumerate();
    let mut in_string = false;
    for (start, nan) in json.match_indices("NaN") {
        while let Some((_, byte)) = bytes.next().filter(|(place, _)| *place < start) {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' => drop(bytes.next()),
                _ => {}
            }
        }
        if !in_string {
            mended.extend([&json[copied..start], "null"]);
            copied = start + nan.len();
        }
    }
    if copied == 0 {
        json.into()
    } else {
        (mended + &json[copied..]).into()
    }
}

fn syntax_error(text: &str) -> Option<PolarsError> {
    serde_json::from_str::<Value>(text)
        .err()
        .map(|error| polars_err!(ComputeError: "{error}"))
}

fn first_bad_line(text: &str) -> Option<PolarsError> {
    let fault = |(number, line): (usize, &str)| {
        serde_json::from_str::<serde_json::Map<_, _>>(line)
            .err()
            .map(|_| polars_err!(ComputeError: "line {number} is no JSON object"))
    };
    (1..)
        .zip(text.lines())
        .filter(|(_, line)| !line.trim().is_empty())
        .find_map(fault)
}
