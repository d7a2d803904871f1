//! What an analyst asks of a fitted model.

mod level;
mod predictions;
mod tables;

pub use predictions::*;
pub use tables::*;
