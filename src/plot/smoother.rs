//! A smooth curve of how often something happens against its predicted probability.
//!
//! It is a local linear regression with a Gaussian kernel. The rows are first summed in fine bins,
//! so its cost is two passes over them.

use super::figure::Point;

const FINE_BINS: usize = 400;
const CURVE_POINTS: usize = 101;
/// The bandwidth is at least this many times sd · n^(−1/5). Silverman's 1.06 is for densities, and
/// leaves a curve through zeros and ones too wavy.
const BANDWIDTH_FACTOR: f64 = 1.5;
/// Where rows are sparse, the kernel widens until it holds this many times n^(4/5) of them, which
/// keeps a few rare events from making waves.
const LOCAL_ROWS_FACTOR: f64 = 0.5;
/// Probabilities that span less than this are one point to the eye.
const MIN_RANGE: f64 = 1e-3;

/// Weighted sums over the rows whose probabilities fall in one bin.
#[derive(Clone, Copy, Default)]
pub(super) struct Bin {
    pub weight: f64,
    probabilities: f64,
    pub hits: f64,
}

impl Bin {
    /// The mean probability and the observed frequency.
    pub fn point(&self) -> Point {
        (self.probabilities / self.weight, self.hits / self.weight)
    }
}

/// One row's prediction of a class, and whether it came true.
pub(super) struct Forecast {
    pub probability: f64,
    pub log_odds: f64,
    pub hit: bool,
    /// In observations.
    pub weight: f64,
}

/// Those of `count` equal bins from `low` to `high` that have rows.
pub(super) fn bins(forecasts: &[Forecast], count: usize, low: f64, high: f64) -> Vec<Bin> {
    let mut bins = vec![Bin::default(); count];
    for forecast in forecasts {
        let share = (forecast.probability - low) / (high - low);
        let bin = &mut bins[((share * count as f64) as usize).min(count - 1)];
        bin.weight += forecast.weight;
        bin.probabilities += forecast.weight * forecast.probability;
        bin.hits += forecast.weight * f64::from(forecast.hit);
    }
    bins.retain(|bin| bin.weight > 0.0);
    bins
}

/// The least and the greatest of some numbers.
pub(super) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| {
        (low.min(value), high.max(value))
    })
}

/// The curve over the range of the forecasts.
pub(super) fn smoothed(forecasts: &[Forecast]) -> Vec<Point> {
    let (low, high) = extent(forecasts.iter().map(|forecast| forecast.probability));
    if high - low < MIN_RANGE {
        return Vec::new();
    }
    let bins = bins(forecasts, FINE_BINS, low, high);
    let overall = Moments::near(&bins, 0.0, f64::INFINITY);
    let rate = overall.weight.max(1.0).powf(-0.2);
    let least = BANDWIDTH_FACTOR * overall.variance.sqrt() * rate;
    let local_weight = LOCAL_ROWS_FACTOR * overall.weight * rate;
    (0..CURVE_POINTS)
        .map(|step| {
            let x = low + (high - low) * step as f64 / (CURVE_POINTS - 1) as f64;
            // Taking the larger of the two would put a corner where they cross.
            let bandwidth = least.hypot(bandwidth_holding(&bins, x, local_weight));
            (x, Moments::near(&bins, x, bandwidth).line_at(x))
        })
        .collect()
}

/// A bin's weight under the kernel at `x`.
fn kernel_weight(bin: &Bin, x: f64, bandwidth: f64) -> f64 {
    bin.weight * (-0.5 * ((bin.point().0 - x) / bandwidth).powi(2)).exp()
}

/// The bandwidth at which the kernel at `x` holds this weight, by bisection.
fn bandwidth_holding(bins: &[Bin], x: f64, weight: f64) -> f64 {
    const HALVINGS: usize = 20;
    let mut narrow = 0.0;
    let mut wide = 1.0;
    for _ in 0..HALVINGS {
        let middle = (narrow + wide) / 2.0;
        let held: f64 = bins.iter().map(|bin| kernel_weight(bin, x, middle)).sum();
        if held < weight {
            narrow = middle;
        } else {
            wide = middle;
        }
    }
    wide
}

/// The weighted moments of probability, x, and frequency, y.
struct Moments {
    weight: f64,
    mean: Point,
    variance: f64,
    covariance: f64,
}

impl Moments {
    fn near(bins: &[Bin], x: f64, bandwidth: f64) -> Self {
        let sum = |value: &dyn Fn(Point) -> f64| -> f64 {
            bins.iter()
                .map(|bin| kernel_weight(bin, x, bandwidth) * value(bin.point()))
                .sum()
        };
        let weight = sum(&|_| 1.0);
        let mean = (sum(&|(x, _)| x) / weight, sum(&|(_, y)| y) / weight);
        Self {
            weight,
            mean,
            variance: sum(&|(x, _)| (x - mean.0).powi(2)) / weight,
            covariance: sum(&|(x, y)| (x - mean.0) * (y - mean.1)) / weight,
        }
    }

    /// The least-squares line's frequency at `x`.
    fn line_at(&self, x: f64) -> f64 {
        /// Makes the line level where the kernel holds only one probability.
        const RIDGE: f64 = 1e-14;
        let slope = self.covariance / (self.variance + RIDGE);
        (self.mean.1 + slope * (x - self.mean.0)).clamp(0.0, 1.0)
    }
}
