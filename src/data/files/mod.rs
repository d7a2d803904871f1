//! Files to frames. A file's format is told from its content, so a wrong ending does no harm.
//!
//! Delimited text and workbooks go through the same steps: [`layout`] finds the table among the
//! rows, [`grid`] gathers its cells as text, and [`typing`] reads each column by the rules of
//! [`cells`].

mod arff;
mod cells;
mod columnar;
mod delimited;
mod encoding;
mod footprint;
mod foreign;
mod grid;
mod json;
mod labelled;
mod layout;
mod loaded;
mod options;
mod read;
mod source;
mod spelling;
mod spss;
mod stata;
mod typing;
mod workbook;
mod write;

pub(super) use cells::quantity;
pub use cells::{DateOrder, Decimal};
pub(crate) use encoding::decode;
use loaded::{Loaded, damaged};
pub use options::Load;
pub use read::load;
pub(crate) use spelling::look_typed;
pub(super) use spelling::{near_match, spellings};
