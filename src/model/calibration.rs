//! Platt's scaling: one slope and an intercept for each class, fitted by maximum likelihood to a
//! model's scores s.
//!
//! ```text
//! P(y = k | x) = softmax(slope·sₖ + interceptₖ)        intercept₀ = 0
//! ```

use super::rule::Rule;
use super::scores::Scores;
use crate::base::words::significant;
use crate::base::{Control, Result};
use crate::numeric::special::log_sum_exp;
use crate::numeric::{Data, Matrix, Rows, Vector};
use crate::solver::{Objective, Point, newton};

/// The standard deviation of the normal prior on the slope, in units of the neutral slope, and on
/// each intercept. A few dozen rows outweigh it, yet it gives separated scores an optimum. Platt's
/// smoothed targets would too, but under them one huge score on the right side flattens the slope.
const PRIOR_SD: f64 = 3.0;
/// A score counts as at most this many typical spreads below its row's best. Naive Bayes can put
/// one odd row at −10⁹, and that row would otherwise flatten the slope for all the others.
const MAX_SPREADS: f64 = 20.0;
/// However small the typical spread is, scores count in full down to a probability of about 10⁻²².
const MIN_REACH: f64 = 50.0;
/// This keeps the sums finite when most rows rule a class out altogether.
const MAX_REACH: f64 = 1e12;
const MAX_STEPS: usize = 100;
/// The gain in mean loss below which Newton's method stops.
const TOLERANCE: f64 = 1e-14;
/// Slopes within this factor of 1 change too little to call the model too sure or too timid.
const ABOUT_ONE: f64 = 1.15;

#[derive(Clone)]
pub(crate) struct Calibration {
    pub slope: f64,
    /// One for each class. The first is zero.
    pub intercepts: Vec<f64>,
    /// The most that a score counts as lying below its row's best.
    pub reach: f64,
}

/// Some labelled rows, and the scores that a rule gave them.
pub(super) struct Scored {
    scores: Scores,
    rows: Rows,
}

impl Scored {
    pub fn by(rule: &(dyn Rule + 'static), data: Data) -> Result<Self> {
        Ok(Self {
            scores: rule.scores(data)?,
            rows: data.rows.clone(),
        })
    }
}

fn best(scores: &[f64]) -> f64 {
    scores.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// The [`Calibration::reach`] for these rows, from the median distance between a row's best and
/// worst score.
fn reach(parts: &[Scored]) -> f64 {
    let spread = |row: &[f64]| best(row) - row.iter().copied().fold(f64::INFINITY, f64::min);
    let rows = parts.iter().flat_map(|part| part.scores.rows());
    let mut spreads: Vec<f64> = rows.map(spread).collect();
    let middle = spreads.len() / 2;
    let (_, median, _) = spreads.select_nth_unstable_by(middle, f64::total_cmp);
    (MAX_SPREADS * *median).clamp(MIN_REACH, MAX_REACH)
}

/// The mean cross-entropy and the prior, as a function of θ = (slope, intercept₁, intercept₂, …).
/// The classes share the slope, so this is not the risk of a linear model.
struct SharedSlope<'a> {
    parts: &'a [Scored],
    reach: f64,
    /// The slope that leaves the scores' meaning as it is, on which the prior is centred.
    neutral: f64,
    control: &'a Control,
}

impl Objective for SharedSlope<'_> {
    fn evaluate(&self, theta: Vector, _: bool) -> Result<Point> {
        let classes = theta.len();
        let mut loss = 0.0;
        let mut gradient = Vector::zeros(classes);
        let mut hessian = Matrix::zeros(classes, classes);
        let mut s = vec![0.0; classes];
        let mut z = vec![0.0; classes];
        let mut mu = vec![0.0; classes];
        let total: f64 = self.parts.iter().map(|part| part.rows.total()).sum();
        for Scored { scores, rows } in self.parts {
            self.control.check()?;
            for (position, row) in scores.rows().enumerate() {
                let weight = rows.weight(position) / total;
                let label = rows.labels()[position] as usize;
                let top = best(row);
                for k in 0..classes {
                    s[k] = (row[k] - top).max(-self.reach);
                    z[k] = theta[0] * s[k] + if k == 0 { 0.0 } else { theta[k] };
                }
                let log_total = log_sum_exp(z.iter().copied());
                let mut mean = 0.0;
                for k in 0..classes {
                    mu[k] = (z[k] - log_total).exp();
                    mean += mu[k] * s[k];
                }
                // The gradient is the mean of (s, class indicators) under μ less its value at the
                // label, and the Hessian is their covariance.
                loss += weight * (log_total - z[label]);
                gradient[0] += weight * (mean - s[label]);
                for k in 0..classes {
                    hessian[(0, 0)] += weight * mu[k] * (s[k] - mean).powi(2);
                }
                for k in 1..classes {
                    gradient[k] += weight * (mu[k] - f64::from(k == label));
                    hessian[(0, k)] += weight * mu[k] * (s[k] - mean);
                    for l in 1..=k {
                        hessian[(l, k)] += weight * mu[k] * (f64::from(k == l) - mu[l]);
                    }
                }
            }
        }
        hessian.fill_lower_triangle_with_upper_triangle();

        let observations: f64 = self.parts.iter().map(|part| part.rows.observations()).sum();
        let mut value = loss;
        for k in 0..classes {
            let centre = if k == 0 { self.neutral } else { 0.0 };
            let sd = PRIOR_SD * centre.max(1.0);
            let precision = 1.0 / (sd * sd * observations);
            value += 0.5 * precision * (theta[k] - centre).powi(2);
            gradient[k] += precision * (theta[k] - centre);
            hessian[(k, k)] += precision;
        }
        Ok(Point {
            theta,
            value,
            loss,
            gradient,
            hessian: Some(hessian),
        })
    }

    fn control(&self) -> &Control {
        self.control
    }
}

impl Calibration {
    /// Fits at least one scored row. `class_totals` are those of all the training rows.
    pub(super) fn fit(parts: &[Scored], class_totals: &[f64], control: &Control) -> Result<Self> {
        let classes = class_totals.len();
        let reach = reach(parts);
        let objective = SharedSlope {
            parts,
            reach,
            // Near equal shares, ln p changes K times as fast as a fitted indicator p does.
            neutral: if parts[0].scores.probabilistic {
                1.0
            } else {
                classes as f64
            },
            control,
        };
        let log_odds = |total: &f64| (total / class_totals[0]).ln();
        let shares = Self {
            slope: 0.0,
            intercepts: class_totals.iter().map(log_odds).collect(),
            reach,
        };
        // At a slope of zero no probability has rounded off, however huge the scores are.
        let start = Vector::from_column_slice(&shares.intercepts);
        let (run, _) = newton(&objective, start, MAX_STEPS, TOLERANCE, &mut |_, step| {
            Ok(step.decrement <= TOLERANCE)
        })?;
        let theta = run.end.theta;
        // Held-out scores of pure noise lean the wrong way, which is no reason to reverse a model.
        if theta[0] <= 0.0 {
            return Ok(shares);
        }
        Ok(Self {
            slope: theta[0],
            intercepts: [&[0.0], &theta.as_slice()[1..]].concat(),
            reach,
        })
    }

    /// What the slope says of the model's own scores, which may or may not be `probabilistic`.
    pub(super) fn note(&self, probabilistic: bool) -> String {
        let meaning = match self.slope {
            0.0 => "its scores did not predict the classes, so every row gets the classes' shares",
            _ if !probabilistic => {
                "that turns its fitted values into log-odds, so it has probabilities"
            }
            slope if slope < 1.0 / ABOUT_ONE => {
                "the model was too sure, so its log-odds were scaled down"
            }
            slope if slope > ABOUT_ONE => {
                "the model was not sure enough, so its log-odds were scaled up"
            }
            _ => "that is near 1, so the model was already about as sure as it should be",
        };
        format!(
            "Calibrated with a slope of {}: {meaning}.",
            significant(self.slope, 3)
        )
    }
}
