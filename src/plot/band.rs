//! The shading of an interval along a curve.

use super::figure::{Mark, Point};
use super::theme::Colour;

/// Faint enough for a grid and for other bands to show through.
const BAND_OPACITY: f64 = 0.15;

/// The shaded region between two lines that run the same way.
pub(super) fn band(lower: &[Point], upper: &[Point], colour: Colour) -> Mark {
    Mark::Area {
        rings: vec![lower.iter().chain(upper.iter().rev()).copied().collect()],
        colour,
        opacity: BAND_OPACITY,
    }
}
