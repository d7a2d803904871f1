//! Predictions with intervals and reasons, thresholds and costs.
