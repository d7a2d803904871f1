//! Turns a value into a neutral [`Document`], and a document into text or HTML. JSON is made from
//! the value itself.
//!
//! Users' text enters a document as it is. Each renderer makes it harmless in its own medium.

mod code_spans;
mod comparison;
mod document;
mod evaluation;
mod evcxr;
mod frame;
pub(crate) mod html;
mod improvement;
mod json;
pub(crate) mod markdown;
mod math;
mod media;
mod model;
pub(crate) mod saved_cell;
mod text;
mod value;

pub use document::Document;
pub(crate) use document::{Block, Role, Table, Text};
pub use json::error_json;
pub(crate) use media::Media;
pub use text::Terminal;
pub use value::Value;
