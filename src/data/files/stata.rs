//! Stata's `.dta` files.

use super::labelled::{Labelled, Labels, narrowed};
use super::{Load, Loaded, damaged};
use crate::base::Result;
use crate::data::numbers;
use dta::stata::dta::dta_reader::DtaReader;
use dta::stata::dta::long_string_ref::LongStringRef;
use dta::stata::dta::long_string_table::LongStringTable;
use dta::stata::dta::value::Value;
use dta::stata::dta::value_label_table::ValueLabelTable;
use dta::stata::dta::variable::Variable;
use dta::stata::dta::variable_type::VariableType;
use dta::stata::temporal::TemporalKind;
use dta::stata::temporal::conversion::{STATA_EPOCH_UNIX_DAYS, STATA_EPOCH_UNIX_MILLIS};
use polars::prelude::*;

/// Releases before 117 start with their number, a byte order and a 1.
pub(super) fn opens(bytes: &[u8]) -> bool {
    bytes.starts_with(b"<stata_dta>") || matches!(bytes, [102..=115, 0..=2, 1, ..])
}

/// One variable's cells. Its type decides which list is filled.
#[derive(Clone, Default)]
struct Cells {
    /// NaN stands for `.` and for `.a` to `.z`.
    numbers: Vec<f64>,
    texts: Vec<String>,
    /// Long texts are stored after the rows.
    references: Vec<LongStringRef>,
}

impl Cells {
    fn push(&mut self, value: &Value) {
        let number = match value {
            Value::Byte(value) => value.present().map(f64::from),
            Value::Int(value) => value.present().map(f64::from),
            Value::Long(value) => value.present().map(f64::from),
            Value::Float(value) => value.present().map(f64::from),
            Value::Double(value) => value.present(),
            Value::String(text) => return self.texts.push(text.to_string()),
            Value::LongStringRef(reference) => return self.references.push(*reference),
        };
        self.numbers.push(number.unwrap_or(f64::NAN));
    }

    fn into_series(self, variable: &Variable) -> Result<Series> {
        let name = variable.name();
        if matches!(
            variable.variable_type(),
            VariableType::FixedString(_) | VariableType::LongString
        ) {
            // An empty text is Stata's missing one.
            let texts = self
                .texts
                .iter()
                .map(|text| Some(text.as_str()).filter(|text| !text.is_empty()));
            return Ok(StringChunked::from_iter_options(name.into(), texts).into_series());
        }
        // Stata counts from 1960, and Polars from 1970.
        let since_1970 = |epoch: f64| {
            numbers::to_series(name, self.numbers.iter().map(|time| time + epoch).collect())
        };
        Ok(
            match TemporalKind::from_format(&variable.format().replace("%-", "%")) {
                Some(TemporalKind::Date) => since_1970(STATA_EPOCH_UNIX_DAYS.into())
                    .cast(&DataType::Int32)?
                    .cast(&DataType::Date)?,
                Some(TemporalKind::DateTime | TemporalKind::DateTimeLeap) => {
                    since_1970(STATA_EPOCH_UNIX_MILLIS as f64)
                        .cast(&DataType::Int64)?
                        .cast(&DataType::Datetime(TimeUnit::Milliseconds, None))?
                }
                _ => {
                    let column = narrowed(name, self.numbers)?;
                    let is_single = variable.variable_type() == VariableType::Float
                        && column.dtype().is_float();
                    if is_single {
                        column.cast(&DataType::Float32)?
                    } else {
                        column
                    }
                }
            },
        )
    }
}

type Contents = (Vec<Variable>, Vec<Cells>, ValueLabelTable);

fn contents(reader: DtaReader, bytes: &[u8]) -> dta::stata::dta::dta_error::Result<Contents> {
    let mut characteristics = reader
        .from_reader(std::io::Cursor::new(bytes))
        .read_header()?
        .read_schema()?;
    characteristics.skip_to_end()?;
    let mut records = characteristics.into_record_reader()?;
    let variables = records.schema().variables().to_vec();
    let mut columns = vec![Cells::default(); variables.len()];
    while let Some(record) = records.read_record()? {
        for (cells, value) in columns.iter_mut().zip(record.values()) {
            cells.push(value);
        }
    }
    let mut long_strings = records.into_long_string_reader()?;
    let mut long_texts = LongStringTable::for_reading();
    long_strings.read_remaining_into(&mut long_texts)?;
    let encoding = long_strings.encoding();
    let text_of = |reference: &LongStringRef| {
        Some(long_texts.get(reference)?.data_str(encoding)?.into_owned())
    };
    for cells in &mut columns {
        cells.texts.extend(
            cells
                .references
                .iter()
                .map(|reference| text_of(reference).unwrap_or_default()),
        );
    }
    let mut labels = ValueLabelTable::new();
    long_strings
        .into_value_label_reader()?
        .read_remaining_into(&mut labels)?;
    Ok((variables, columns, labels))
}

pub(super) fn read(bytes: &[u8], options: &Load) -> Result<Loaded> {
    let reader = options
        .given_encoding()?
        .map_or_else(DtaReader::new, |encoding| {
            DtaReader::new().encoding(encoding)
        });
    let (variables, columns, sets) =
        contents(reader, bytes).map_err(|error| damaged("Stata", error))?;
    let mut table = Labelled::default();
    for (variable, cells) in variables.iter().zip(columns) {
        let entries = sets
            .get(variable.value_label_name())
            .into_iter()
            .flat_map(|set| set.entries());
        let labels: Labels = entries
            .map(|entry| (entry.value().to_string(), entry.label().to_owned()))
            .collect();
        table.push(cells.into_series(variable)?, &labels)?;
    }
    table.into_loaded("Stata", options)
}
