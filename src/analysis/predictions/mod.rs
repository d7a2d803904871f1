//! Predictions with intervals and reasons, thresholds and costs.

mod intervals;
mod predict;

pub use predict::Predict;
