//! Predictions with intervals and reasons, typed rows, and the choice of a threshold.

mod intervals;
mod predict;
mod reasons;
mod thresholds;
mod typed_rows;

pub use predict::Predict;
pub use thresholds::Thresholds;
