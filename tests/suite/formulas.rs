//! Reference levels, splines, scales, cuts, nesting and trials.
