//! Logistic units feeding a logistic output: h = σ(W₁ᵀx + b₁), P(y | x) = softmax(W₂ᵀh + b₂).
//!
//! The loss has local minima, so many seeded starts run briefly, the best few run on, and the best of those is finished
//! on all the rows. A slight ridge penalty keeps the weights finite where the units can part the classes.

use super::affine::has_shape;
use super::glm::loss::{CrossEntropy, Loss, RowTerms};
use super::summary::Route;
use super::{
    Affine, Estimate, Estimator, EstimatorKind, FitView, History, Rule, Scorer, Section, Summary,
    Task,
};
use crate::base::words::{brief, counted};
use crate::base::{Control, DEFAULT_SEED, Result, ensure, limits, random, setters};
use crate::numeric::special::sigmoid;
use crate::numeric::{
    Block, Data, Design, Matrix, Standardizer, Tile, Vector, combine, cross, map_tasks, vectorised,
};
use crate::solver::{Objective, Point, Preconditioner, QuasiNewton, Run, Trace};
use rand::RngExt;

const STARTS: usize = 24;
const BRIEF_STEPS: usize = 40;
const FINALISTS: usize = 4;
const FINALIST_STEPS: usize = 300;
/// The starts are tried on about this many rows.
const SEARCH_ROWS: usize = 3000;

/// A small neural network: logistic units feeding a logistic output, the best of several seeded starts.
#[derive(Clone, Debug)]
pub struct Cascade {
    pub(super) hidden: usize,
    pub(super) l2: Option<f64>,
    pub(super) steps: usize,
    pub(super) seed: u64,
}

impl Default for Cascade {
    fn default() -> Self {
        Self {
            hidden: 4,
            l2: None,
            steps: 5000,
            seed: DEFAULT_SEED,
        }
    }
}

impl Cascade {
    setters! {
        /// The number of hidden units. The default is 4.
        hidden: (usize),
        /// The ridge penalty on both layers. The default is the number of rows over 4,000, and at most 0.1.
        l2: Some(f64),
        /// The most steps of the start that is kept.
        steps: (usize),
        /// Another seed gives other starts.
        seed: (u64),
    }
}

#[derive(Clone)]
pub(crate) struct Parameters {
    /// An output for each unit.
    pub hidden: Affine,
    /// For each class but the first, its bias and then its weight of each unit.
    pub output: Vec<Vec<f64>>,
}

/// Fills `units` with a column of ones and then each unit's output, and `scores` from those.
fn forward(tile: &Tile, hidden: &[f64], output: &[f64], units: &mut Block, scores: &mut Block) {
    tile.multiply(hidden, 1, units);
    units.column_mut(0).fill(1.0);
    vectorised!(for unit in 1..units.columns() {
        for value in units.column_mut(unit) {
            *value = sigmoid(*value);
        }
    });
    combine(units, output, 1, scores);
}

/// The penalised mean cross-entropy. θ holds the hidden weights, unit after unit, and then the output's.
struct Network<'a> {
    data: Data<'a>,
    hidden: usize,
    ridge: f64,
}

impl Network<'_> {
    /// The number of hidden weights.
    fn split(&self) -> usize {
        self.data.design.width() * self.hidden
    }

    fn dimension(&self) -> usize {
        self.split() + (self.hidden + 1) * (self.data.rows.classes() - 1)
    }

    fn is_bias(&self, place: usize) -> bool {
        if place < self.split() {
            place.is_multiple_of(self.data.design.width())
        } else {
            (place - self.split()).is_multiple_of(self.hidden + 1)
        }
    }

    /// Units whose scores spread by about 2, so that they start neither straight nor saturated.
    fn start(&self, seed: u64, number: usize) -> Vector {
        let (mut generator, inputs) = (
            random(seed, number as u64),
            (self.data.design.width() - 1).max(1) as f64,
        );
        let spread = |place: usize| {
            if place >= self.split() {
                1.0
            } else if self.is_bias(place) {
                1.5
            } else {
                2.0 / inputs.sqrt()
            }
        };
        Vector::from_fn(self.dimension(), |place, _| {
            spread(place) * generator.sample::<f64, _>(rand_distr::StandardNormal)
        })
    }

    /// Goes on from `theta`, the last step of `trace` if that has any, up to `max_steps` in all.
    fn descend(
        &self,
        theta: Vector,
        mut trace: Trace,
        max_steps: usize,
        tolerance: f64,
    ) -> Result<Run> {
        let start = self.evaluate(theta, false)?;
        if trace.steps.is_empty() {
            trace.record(self, &start);
        }
        QuasiNewton::new(Preconditioner::Plain, max_steps, tolerance).run(self, start, trace)
    }
}

impl Objective for Network<'_> {
    /// Back-propagation: with r = μ − y, ∂W₂ = hᵀr and ∂W₁ = xᵀ((r W₂ᵀ) ∘ h(1 − h)).
    fn evaluate(&self, theta: Vector, _: bool) -> Result<Point> {
        let ((hidden, output), classes) = (
            theta.as_slice().split_at(self.split()),
            self.data.rows.classes(),
        );
        let backward = Matrix::from_fn(classes, self.hidden, |k, unit| {
            if k == 0 {
                0.0
            } else {
                output[(k - 1) * (self.hidden + 1) + unit + 1]
            }
        });
        let add = |sums: &mut [f64],
                   (rows, units, slopes): &mut (RowTerms, Block, Block),
                   tile: &Tile| {
            forward(tile, hidden, output, units, &mut rows.scores);
            sums[theta.len()] += CrossEntropy.evaluate(tile, rows);
            cross(
                units,
                &rows.residuals,
                1..classes,
                &mut sums[hidden.len()..],
            );
            combine(&rows.residuals, backward.as_slice(), 0, slopes);
            vectorised!(for unit in 0..self.hidden {
                slopes
                    .column_mut(unit)
                    .iter_mut()
                    .zip(units.column(unit + 1))
                    .for_each(|(slope, h)| *slope *= h * (1.0 - h));
            });
            tile.add_products(slopes, 0..self.hidden, sums);
        };
        let sums = self.data.sum(
            2 * self.hidden + 40 * self.hidden / self.data.design.dense_width(),
            theta.len() + 1,
            add,
        )?;
        let total = self.data.rows.total();
        let penalised = theta
            .map_with_location(|place, _, weight| if self.is_bias(place) { 0.0 } else { weight });
        let (loss, gradient) = (
            sums[theta.len()] / total,
            Vector::from_column_slice(&sums[..theta.len()]) / total + &penalised * self.ridge,
        );
        Ok(Point {
            value: loss + 0.5 * self.ridge * penalised.norm_squared(),
            loss,
            gradient,
            hessian: None,
            theta,
        })
    }

    fn control(&self) -> &Control {
        self.data.control
    }
}

impl Cascade {
    /// The best of the starts on `network`'s rows.
    fn search(&self, network: &Network) -> Result<Run> {
        let (data, cells) = (network.data, network.data.rows.len() * network.dimension());
        let round = |task: &str, starts: &[(Vector, Trace)], steps: usize| {
            let descend = |number: usize, control: &Control| {
                let (theta, trace) = starts[number].clone();
                Network {
                    data: Data { control, ..data },
                    ..*network
                }
                .descend(theta, trace, steps.min(self.steps), 1e-9)
            };
            let mut runs = map_tasks(task, starts.len(), cells / 10, data.control, descend)?;
            runs.sort_by(|a, b| a.end.value.total_cmp(&b.end.value));
            Ok::<_, crate::Error>(runs)
        };
        let starts: Vec<_> = (0..STARTS)
            .map(|number| (network.start(self.seed, number), Trace::default()))
            .collect();
        let finalists: Vec<_> = round("trying starts", &starts, BRIEF_STEPS)?
            .into_iter()
            .take(FINALISTS)
            .map(|run| (run.end.theta, run.trace))
            .collect();
        Ok(round("refining the best starts", &finalists, FINALIST_STEPS)?.swap_remove(0))
    }
}

impl Estimator for Cascade {
    type Parameters = Parameters;

    fn estimate(&self, task: Task) -> Result<Estimate<Parameters>> {
        ensure!(self.hidden >= 1, "`hidden=` must be 1 or more");
        limits::at_most(
            self.hidden,
            limits::HIDDEN,
            "hidden units",
            "a cascade is meant to be small; try 4 to 20",
        )?;
        limits::at_most(self.steps, limits::STEPS, "steps", "take fewer")?;
        let (rows, width) = (task.data.rows, task.data.design.width());
        let l2 = self
            .l2
            .unwrap_or((task.size() / 4000.0).min(0.1) * rows.total() / task.size());
        ensure!(l2 >= 0.0, "`l2=` must be 0 or more, not {l2}");
        // Each start keeps its first steps.
        limits::fits_in_memory(
            (STARTS * 4 * BRIEF_STEPS * width * self.hidden) as f64,
            "a cascade of this size",
            "use fewer terms or hidden units",
        )?;
        let spread = Standardizer::of(task.data)?;
        let columns = spread.varying();
        let design = task
            .data
            .design
            .clone()
            .centred(&spread.mean)
            .in_units(&spread.sd)
            .select(&columns);
        let network = Network {
            data: task.data.with_design(&design),
            hidden: self.hidden,
            ridge: l2 / rows.total(),
        };

        let size = SEARCH_ROWS.max(10 * network.dimension());
        let run = if rows.len() > 2 * size {
            let sample = rows.representative_sample(size, size / (4 * rows.classes()), 1);
            let on_sample = Network {
                data: network.data.with_rows(&sample),
                ridge: l2 / size as f64,
                ..network
            };
            // Far below the sampling error of any table this large.
            network.descend(
                self.search(&on_sample)?.end.theta,
                Trace::default(),
                self.steps,
                1e-7,
            )?
        } else {
            let best = self.search(&network)?;
            network.descend(best.end.theta, best.trace, self.steps, 1e-15)?
        };

        let mut summary = Summary {
            estimator: if l2 > 0.0 {
                EstimatorKind::Ridge
            } else {
                EstimatorKind::Mle
            },
            description: format!(
                "{}, l2={}, the best of {STARTS} starts",
                counted(self.hidden, "hidden unit"),
                brief(l2, 3)
            ),
            log_lik: Some(-run.end.loss * rows.total()),
            parameter_count: network.dimension(),
            converged: run.converged,
            route: Route::QuasiNewton,
            iterations: run.trace.iterations(),
            ..task.left_out(&columns, &columns)
        };
        summary.notes.extend((!run.converged).then(|| {
            format!(
                "Not converged after {}. To go on, raise `steps=`.",
                counted(summary.iterations, "step")
            )
        }));
        let parameters = |theta: &[f64]| {
            let (hidden, output) = theta.split_at(network.split());
            let output = output
                .chunks(self.hidden + 1)
                .map(<[f64]>::to_vec)
                .collect();
            Parameters {
                hidden: Affine::from_design(&design, &columns, width, hidden),
                output,
            }
        };
        Ok(Estimate {
            parameters: parameters(run.end.theta.as_slice()),
            summary,
            history: task.reported.then(|| History::of(run.trace, parameters)),
            solved: None,
        })
    }
}

impl Rule for Parameters {
    fn centre(&self) -> &[f64] {
        &self.hidden.centre
    }

    fn scorer(&self, design: &Design, _: usize, _: &Control) -> Result<(Scorer<'_>, usize)> {
        let (hidden, output) = (self.hidden.about(design.centre()), self.output.concat());
        Ok((
            Box::new(move |tile, scores, units| {
                forward(tile, hidden.as_slice(), &output, units, scores)
            }),
            2 * self.hidden.weights.len(),
        ))
    }

    fn is_sound(&self, width: usize, classes: usize) -> bool {
        let units = self.hidden.weights.len();
        self.hidden.is_sound(width, units) && has_shape(&self.output, classes - 1, units + 1)
    }

    fn explain(&self, fit: &FitView) -> Result<Vec<Section>> {
        let units: Vec<String> = (1..=self.hidden.weights.len())
            .map(|unit| format!("h{unit}"))
            .collect();
        let inputs: Vec<String> = ["(intercept)".to_owned()]
            .into_iter()
            .chain(units.iter().cloned())
            .collect();
        let output = Matrix::from_fn(inputs.len(), self.output.len(), |unit, k| {
            self.output[k][unit]
        });
        Ok(vec![
            Section::new(
                "Each hidden unit is a logistic model of its own, h = σ(w·x + b)",
                &fit.terms(),
                &units,
                self.hidden.raw(),
            ),
            Section::new(
                format!(
                    "The log-odds against {} are linear in those units",
                    fit.classes()[0]
                ),
                &inputs,
                &fit.classes()[1..],
                output,
            ),
        ])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::glm::objective::tests::{check_derivatives, for_each_table};

    #[test]
    fn the_gradient_matches_finite_differences() -> Result<()> {
        for_each_table(|data| {
            let network = Network {
                data,
                hidden: 3,
                ridge: 0.2,
            };
            check_derivatives(&network, network.dimension(), false)
        })
    }
}
