//! What an analyst asks of a fitted model.

mod improve;
mod level;
mod predictions;
mod tables;

pub use improve::*;
pub use predictions::*;
pub use tables::*;
