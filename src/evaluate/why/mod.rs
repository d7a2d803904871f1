//! Why the winner won.

mod reason;

pub use reason::{Cause, Reason};
