//! Why the winner won.

pub(crate) mod oddity;
mod reason;

pub use reason::{Cause, Reason};
