//! What an analyst asks of a fitted model.

mod predictions;
mod tables;

pub use predictions::*;
pub use tables::*;
