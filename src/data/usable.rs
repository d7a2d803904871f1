//! Which columns `.` stands for.

use super::Frame;
use super::coded::Coded;
use crate::base::Result;

/// Fewer different values than this are a category, whatever their name.
const MIN_IDENTIFIERS: usize = 20;

/// The columns that only name rows or groups of rows, in the frame's order.
pub(crate) fn identifier_columns(frame: &Frame) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for name in frame.columns() {
        let named = ["id", "subject"].contains(&name.to_lowercase().as_str());
        if named && Coded::of(frame.column(name)?)?.levels.len() >= MIN_IDENTIFIERS {
            found.push(name.to_owned());
        }
    }
    Ok(found)
}
