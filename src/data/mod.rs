//! Tables, and the way from a formula to the columns of a model. Polars is used here and nowhere
//! below.
//!
//! A formula goes through stages: it is expanded against a frame (`formula`), its inputs are read
//! and screened (`usable`), the usable rows are found (`problem`), an encoding is learnt from
//! training rows (`encoding`), and that is bound to any frame as a `Design`.

mod builtin;
pub(crate) mod by_class;
pub(crate) mod coded;
mod compute;
mod copies;
mod count;
pub(crate) mod cut;
pub(crate) mod dates;
mod deal;
mod default_groups;
mod describe;
mod describe_groups;
pub(crate) mod dimension;
pub(crate) mod encoding;
mod files;
mod flaw;
pub(crate) mod folds;
pub(crate) mod formula;
mod frame;
mod functions;
pub(crate) mod groups;
mod handling;
mod identifiers;
pub(crate) mod input;
mod kind;
mod no_rows;
pub(crate) mod numbers;
mod ordered;
mod pointers;
pub(crate) mod problem;
pub(crate) mod row_mask;
pub(crate) mod simulate;
mod sort;
pub(crate) mod spline;
mod split;
mod statistics;
mod transform;
mod trials;
mod truth;
pub(crate) mod usable;
mod values;
mod wrapper;

pub use builtin::{DATASETS, Dataset};
pub use files::{DateOrder, Decimal, Load, load};
pub(crate) use files::{decode, look_typed};
pub use folds::Folds;
pub use frame::{Cell, Frame};
pub(crate) use functions::FUNCTIONS;
pub use handling::{Handling, Missing, Weights};
pub use simulate::{Pattern, Simulate};
pub use split::Split;
