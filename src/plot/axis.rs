//! An axis: its range, its scale and its ticks.

use crate::base::words::{brief, count};
use crate::data::dimension::{Dimension, spell_date};
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;
use std::f64::consts::LN_10;

/// The share of the values' range that is left free at each end.
const MARGIN_SHARE: f64 = 0.06;
/// Allows for rounding error when a tick is compared with an end or with a whole number.
const TICK_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, with ticks only at whole numbers.
    Whole,
    /// By ln(1 + x), so that it can start at zero.
    Logarithmic,
    /// The coordinates are natural logarithms, and the ticks show the numbers themselves. There are
    /// none beyond the coordinate `last_tick`.
    Logarithms {
        last_tick: f64,
    },
    Dates,
    /// These names stand at 0, 1, 2 and so on.
    Levels(Vec<String>),
}

/// One side of a [`Panel`](super::Panel): a label and a range.
#[derive(Clone, Debug)]
pub struct Axis {
    pub(super) label: String,
    pub(super) low: f64,
    pub(super) high: f64,
    pub(super) scale: Scale,
}

impl Axis {
    /// From the lower of two numbers to the higher, widened if they are equal. It runs from 0 to 1
    /// if either is not finite.
    pub fn between(label: impl Into<String>, low: f64, high: f64) -> Self {
        /// A range this small beside its ends is only rounding error. plotters hangs on an empty
        /// one.
        const MIN_RELATIVE_RANGE: f64 = 1e-12;
        const MIN_RANGE: f64 = 1e-300;
        let (low, high) = if (high - low).is_finite() {
            (low.min(high), low.max(high))
        } else {
            (0.0, 1.0)
        };
        let slack = if high - low > (MIN_RELATIVE_RANGE * high.abs()).max(MIN_RANGE) {
            0.0
        } else {
            (0.05 * high.abs()).max(0.5)
        };
        Self {
            label: label.into(),
            low: low - slack,
            high: high + slack,
            scale: Scale::Linear,
        }
    }

    /// Around the finite values, with a margin.
    pub fn around(label: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let (low, high) = finite.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
            (low.min(value), high.max(value))
        });
        let margin = MARGIN_SHARE * (high - low);
        Self::between(label, low - margin, high + margin)
    }

    /// Names that stand at 0, 1, 2 and so on.
    pub fn of_levels(label: impl Into<String>, levels: Vec<String>) -> Self {
        Self::between(label, -0.5, levels.len() as f64 - 0.5).scaled(Scale::Levels(levels))
    }

    pub(super) fn of(dimension: &Dimension) -> Self {
        match &dimension.levels {
            Some(levels) => Self::of_levels(&dimension.name, levels.clone()),
            None => Self::around(&dimension.name, dimension.values.iter().copied()).scaled(
                if dimension.is_date {
                    Scale::Dates
                } else {
                    Scale::Linear
                },
            ),
        }
    }

    pub(super) fn scaled(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub(super) fn share(&self, value: f64) -> f64 {
        let warp = |value: f64| {
            if self.scale == Scale::Logarithmic {
                value.ln_1p()
            } else {
                value
            }
        };
        (warp(value) - warp(self.low)) / (warp(self.high) - warp(self.low))
    }

    /// The value that is drawn this far `along` the way from `a` to `b`.
    pub(super) fn between_values(&self, a: f64, b: f64, along: f64) -> f64 {
        if self.scale == Scale::Logarithmic {
            (a.ln_1p() + along * (b.ln_1p() - a.ln_1p())).exp_m1()
        } else {
            a + along * (b - a)
        }
    }

    /// `count` values evenly from one end to the other.
    pub(super) fn steps(&self, count: usize) -> Vec<f64> {
        (0..count)
            .map(|step| self.low + (self.high - self.low) * step as f64 / (count - 1) as f64)
            .collect()
    }

    /// At most `max_ticks` ticks, each as its share of the axis and its label.
    pub(super) fn ticks(&self, max_ticks: usize) -> Vec<(f64, String)> {
        let max_ticks = max_ticks.max(2);
        let ticks = match &self.scale {
            Scale::Levels(levels) => (0..)
                .map(f64::from)
                .zip(levels.iter().cloned())
                .step_by(levels.len().div_ceil(max_ticks).max(1))
                .collect(),
            Scale::Logarithmic => self.logarithmic_ticks(max_ticks),
            Scale::Logarithms { last_tick } => ratio_ticks(self.low, *last_tick, max_ticks),
            _ => self.even_ticks(max_ticks),
        };
        ticks
            .into_iter()
            .filter(|(value, _)| self.contains(*value))
            .map(|(value, label)| (self.share(value).clamp(0.0, 1.0), label))
            .collect()
    }

    fn contains(&self, value: f64) -> bool {
        (-TICK_TOLERANCE..=1.0 + TICK_TOLERANCE).contains(&self.share(value))
    }

    /// Zero, and the finest series of round multiples of the powers of ten that fits.
    fn logarithmic_ticks(&self, max_ticks: usize) -> Vec<(f64, String)> {
        let multiples = |factors: &[f64]| -> Vec<f64> {
            let values = (0..10)
                .flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)));
            [0.0]
                .into_iter()
                .chain(values)
                .filter(|&value| self.contains(value))
                .collect()
        };
        [multiples(&[1.0, 2.0, 5.0]), multiples(&[1.0, 3.0])]
            .into_iter()
            .find(|values| values.len() <= max_ticks)
            .unwrap_or_else(|| multiples(&[1.0]))
            .into_iter()
            .map(|value| (value, count(value as usize)))
            .collect()
    }

    fn even_ticks(&self, max_ticks: usize) -> Vec<(f64, String)> {
        let mut values = RangedCoordf64::from(self.low..self.high).key_points(max_ticks);
        if self.scale != Scale::Linear {
            values.retain(|value| (value - value.round()).abs() < TICK_TOLERANCE);
        }
        let step = match values[..] {
            [first, second, ..] => second - first,
            _ => self.high - self.low,
        };
        values
            .into_iter()
            .map(|value| (value, self.tick_label(value, step)))
            .collect()
    }

    /// A tick's value, with just the digits that tell it from one that is `step` away.
    fn tick_label(&self, value: f64, step: f64) -> String {
        /// Axes of other magnitudes are labelled with exponents.
        const PLAIN_MAGNITUDES: std::ops::Range<f64> = 1e-4..1e7;
        /// A value below this share of a step is zero but for rounding error.
        const ZERO_SHARE: f64 = 1e-6;
        if self.scale == Scale::Dates {
            return spell_date(value.round());
        }
        if value.abs() < ZERO_SHARE * step {
            return "0".to_owned();
        }
        let largest = self.low.abs().max(self.high.abs());
        let digits = if PLAIN_MAGNITUDES.contains(&largest) {
            // The nudge keeps a step of 0.0999… from asking for a second decimal.
            let decimals = (-(step * 1.001).log10().floor()).max(0.0) as usize;
            format!("{:.decimals$}", value.abs())
        } else {
            brief(value.abs(), (largest / step).log10().ceil() as usize + 1)
        };
        if value < 0.0 {
            format!("−{digits}")
        } else {
            digits
        }
    }
}

/// Round numbers whose logarithms lie from `low` to `high`, each as its logarithm and its label.
fn ratio_ticks(low: f64, high: f64, max_ticks: usize) -> Vec<(f64, String)> {
    /// Within this ratio a logarithmic axis is so nearly even that even ticks suit it.
    const MAX_EVEN_RATIO: f64 = 5.0;
    /// Ticks crowd at one end of such an axis, so only this share of the usual number fits.
    const EVEN_SHARE: f64 = 0.6;
    if high - low < MAX_EVEN_RATIO.ln() {
        let even = Axis::between("", low.exp(), high.exp());
        let ticks = even.even_ticks(((EVEN_SHARE * max_ticks as f64) as usize).max(3));
        return ticks
            .into_iter()
            .map(|(value, label)| (value.ln(), label))
            .collect();
    }
    let decades = (low / LN_10).floor() as i32..=(high / LN_10).ceil() as i32;
    let multiples = |factors: &[f64], stride: i32| -> Vec<f64> {
        let powers = decades.clone().filter(|power| power % stride == 0);
        powers
            .flat_map(|power| factors.iter().map(move |factor| factor * 10f64.powi(power)))
            .filter(|value| (low..=high).contains(&value.ln()))
            .collect()
    };
    let finer = [multiples(&[1.0, 2.0, 5.0], 1), multiples(&[1.0, 3.0], 1)];
    let values = finer
        .into_iter()
        .chain((1..).map(|stride| multiples(&[1.0], stride)))
        .find(|values| values.len() <= max_ticks)
        .unwrap_or_default();
    values
        .into_iter()
        .map(|value| (value.ln(), brief(value, 1)))
        .collect()
}
