//! Turns a value into a neutral [`Document`], and a document into text. JSON is made from the value itself.
//!
//! Users' text enters a document as it is. Each renderer makes it harmless in its own medium.

mod comparison;
mod document;
mod evaluation;
mod frame;
mod json;
mod model;
mod text;
mod value;

pub use document::Document;
pub(crate) use document::{Block, Role, Table, Text};
pub use json::error_json;
pub use text::Terminal;
pub use value::Value;
