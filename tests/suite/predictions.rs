//! Intervals, typed rows, reasons, thresholds and costs.
