//! Offsets, and penalties that cross-validation chooses.
