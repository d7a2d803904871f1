//! Dates as numbers. Expressions and models take a date as the days since 1970.

use super::numbers;
use crate::base::Result;
use chrono::{NaiveDate, NaiveDateTime};
use polars::prelude::*;

pub(super) const MILLISECONDS_PER_DAY: f64 = 86_400e3;
const MICROSECONDS_PER_DAY: f64 = 86_400e6;

/// An ISO date or time as days since 1970.
pub(crate) fn parse_days(text: &str) -> Option<f64> {
    let moment = text
        .replace(' ', "T")
        .parse::<NaiveDateTime>()
        .ok()
        .or_else(|| Some(text.parse::<NaiveDate>().ok()?.into()))?;
    Some(moment.and_utc().timestamp_micros() as f64 / MICROSECONDS_PER_DAY)
}

/// Days since 1970 as a column of dates, or of times if any has a fraction.
pub(crate) fn to_series(name: &str, days: Vec<f64>) -> Result<Series> {
    if days.iter().all(|day| day.is_nan() || day.fract() == 0.0) {
        return Ok(numbers::to_series(name, days)
            .cast(&DataType::Int32)?
            .cast(&DataType::Date)?);
    }
    let milliseconds = days
        .iter()
        .map(|days| (days * MILLISECONDS_PER_DAY).round())
        .collect();
    Ok(numbers::to_series(name, milliseconds)
        .cast(&DataType::Int64)?
        .cast(&DataType::Datetime(TimeUnit::Milliseconds, None))?)
}
