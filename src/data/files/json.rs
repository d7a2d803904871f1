//! JSON Lines, and a JSON list of records.

use super::{Load, Loaded, typing};
use crate::base::Result;
use polars::prelude::*;
use std::borrow::Cow;
use std::io::Cursor;

fn is_list(opening: &str) -> bool {
    opening.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'))
}

/// Whether a text starts as records do.
pub(super) fn opens(opening: &str) -> bool {
    is_list(opening) || opening.starts_with("{\"")
}

pub(super) fn read(text: &str, options: &Load) -> Result<Loaded> {
    let text = with_nan_as_null(text);
    let (opening, is_list) = (text.trim_start(), is_list(text.trim_start()));
    let (format, name) = if is_list { (JsonFormat::Json, "JSON") } else { (JsonFormat::JsonLines, "JSON Lines") };
    let table =
        JsonReader::new(Cursor::new(opening.as_bytes())).with_json_format(format).infer_schema_len(None).finish();
    let mut loaded =
        options.typed(name, table.map_err(|error| first_bad_line(&text).filter(|_| !is_list).unwrap_or(error)))?;
    // JSON has no dates, and people put "NA" among its numbers.
    typing::read_columns(&mut loaded, options, true)?;
    Ok(loaded)
}

/// Python's `json` module writes a missing number as a bare `NaN`, which JSON does not allow.
fn with_nan_as_null(json: &str) -> Cow<'_, str> {
    let is_value = |before: &str| before.trim_end().strip_suffix("\":").is_some_and(|key| !key.ends_with('\\'));
    let (mut mended, mut copied) = (String::new(), 0);
    for (start, nan) in json.match_indices("NaN").filter(|(start, _)| is_value(&json[..*start])) {
        mended.extend([&json[copied..start], "null"]);
        copied = start + nan.len();
    }
    if copied == 0 { json.into() } else { (mended + &json[copied..]).into() }
}

fn first_bad_line(text: &str) -> Option<PolarsError> {
    let fault = |(number, line): (usize, &str)| {
        serde_json::from_str::<serde_json::Map<_, _>>(line)
            .err()
            .map(|_| polars_err!(ComputeError: "line {number} is no JSON object"))
    };
    (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).find_map(fault)
}
