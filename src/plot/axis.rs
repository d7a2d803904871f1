//! An axis: its range, its scale and its ticks.

use crate::base::words::{brief, count};
use crate::data::dimension::{Dimension, spell_date};
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

#[derive(Clone, PartialEq)]
pub(super) enum Scale {
    Linear,
    /// Linear, with ticks only at whole numbers.
    Whole,
    /// By ln(1 + x), so that it can start at zero.
    Logarithmic,
    Dates,
    /// These names stand at 0, 1, 2 and so on.
    Levels(Vec<String>),
}

#[derive(Clone)]
pub(super) struct Axis {
    pub label: String,
    pub low: f64,
    pub high: f64,
    pub scale: Scale,
}

impl Axis {
    /// From `low` to `high`, widened if that is no range at all: plotters hangs on an empty one.
    pub fn between(label: impl Into<String>, low: f64, high: f64) -> Self {
        let (low, high) = if (high - low).is_finite() {
            (low, high)
        } else {
            (0.0, 1.0)
        };
        let slack = if high - low > 1e-12 * high.abs() && high - low > 1e-300 {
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
        Self::between(label, low - 0.06 * (high - low), high + 0.06 * (high - low))
    }

    pub fn of_levels(label: impl Into<String>, levels: Vec<String>) -> Self {
        Self::between(label, -0.5, levels.len() as f64 - 0.5).scaled(Scale::Levels(levels))
    }

    pub fn of(dimension: &Dimension) -> Self {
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

    pub fn scaled(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    /// How far along the axis a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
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
    pub fn between_values(&self, a: f64, b: f64, along: f64) -> f64 {
        if self.scale == Scale::Logarithmic {
            (a.ln_1p() + along * (b.ln_1p() - a.ln_1p())).exp_m1()
        } else {
            a + along * (b - a)
        }
    }

    /// `count` values evenly from one end to the other.
    pub fn steps(&self, count: usize) -> Vec<f64> {
        (0..count)
            .map(|step| self.low + (self.high - self.low) * step as f64 / (count - 1) as f64)
            .collect()
    }

    /// At most `most` ticks, each as its share of the axis and its label.
    pub fn ticks(&self, most: usize) -> Vec<(f64, String)> {
        let most = most.max(2);
        let inside = |value: &f64| (-1e-9..=1.0 + 1e-9).contains(&self.share(*value));
        let ticks: Vec<(f64, String)> = match &self.scale {
            Scale::Levels(levels) => (0..)
                .map(f64::from)
                .zip(levels.iter().cloned())
                .step_by(levels.len().div_ceil(most).max(1))
                .collect(),
            Scale::Logarithmic => {
                let multiples = |of: &[f64]| -> Vec<f64> {
                    [0.0]
                        .into_iter()
                        .chain(
                            (0..10).flat_map(|power| of.iter().map(move |m| m * 10f64.powi(power))),
                        )
                        .filter(inside)
                        .collect()
                };
                let values = [multiples(&[1.0, 2.0, 5.0]), multiples(&[1.0, 3.0])]
                    .into_iter()
                    .find(|values| values.len() <= most);
                values
                    .unwrap_or_else(|| multiples(&[1.0]))
                    .into_iter()
                    .map(|value| (value, count(value as usize)))
                    .collect()
            }
            scale => {
                let mut values = RangedCoordf64::from(self.low..self.high).key_points(most);
                values.retain(|value| {
                    *scale == Scale::Linear || (value - value.round()).abs() < 1e-9
                });
                let step = values
                    .get(1)
                    .map_or(self.high - self.low, |second| second - values[0]);
                let largest = self.low.abs().max(self.high.abs());
                let label = |value: f64| match scale {
                    Scale::Dates => spell_date(value.round()),
                    _ if value.abs() < 1e-6 * step => "0".to_owned(),
                    _ if !(1e-4..1e7).contains(&largest) => {
                        brief(value, (largest / step).log10().ceil() as usize + 1)
                    }
                    _ => format!(
                        "{value:.*}",
                        (-(step * 1.001).log10().floor()).max(0.0) as usize
                    ),
                };
                values
                    .into_iter()
                    .map(|value| {
                        (
                            value,
                            label(value).replacen(
                                '-',
                                if value < 0.0 && *scale != Scale::Dates {
                                    "−"
                                } else {
                                    "-"
                                },
                                1,
                            ),
                        )
                    })
                    .collect()
            }
        };
        ticks
            .into_iter()
            .filter(|(value, _)| inside(value))
            .map(|(value, label)| (self.share(value).clamp(0.0, 1.0), label))
            .collect()
    }
}
