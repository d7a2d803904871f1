//! `plot surface`: cross-entropy beside squared error over two weights, with the paths of descent
//! and Newton.

use super::axis::Axis;
use super::contour::Lattice;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::theme::{Colour, INK, Marker, PAPER, Shape, Stroke};
use super::view::thinned;
use super::{Chart, Plot, Series, frame_for, leader};
use crate::base::words::{brief, suggestion};
use crate::base::{Control, Result, bail, ensure, limits, setters};
use crate::data::Frame;
use crate::model::Model;
use crate::model::glm::loss::{CrossEntropy, Loss, SquaredError};
use crate::model::glm::objective::Risk;
use crate::numeric::{Data, Standardizer, Vector, map_tasks};
use crate::solver::{self, Descent, Objective, newton};

/// The loss is computed at this many points along each axis.
const SIDE: usize = 48;
/// The bands of the contour map.
const LEVELS: usize = 12;
/// Each point of the map costs a pass over the rows, so they are sampled down to about this many
/// values.
const MAX_SAMPLED_VALUES: usize = 200_000;

/// The loss of a two-class linear model over two of its weights, on standardised terms, with the
/// others held.
#[derive(Clone, Debug, Default)]
pub struct Surface {
    x: Option<String>,
    y: Option<String>,
    start: Option<Vec<f64>>,
    rate: Option<f64>,
    steps: Option<usize>,
}

impl Surface {
    setters! {
        /// The term whose weight runs across; `b` is the intercept.
        x: Some(&str),
        /// The term whose weight runs up.
        y: Some(&str),
        /// The two weights at which the paths start. The default is far on the wrong side.
        start: Some(&[f64]),
        /// Gradient descent's rate. The default is 1.
        rate: Some(f64),
        /// Gradient descent's steps. The default is 100.
        steps: Some(usize),
    }
}

/// An objective as a function of two of its weights.
struct Section<'a> {
    whole: Risk<'a>,
    held: &'a Vector,
    free: [usize; 2],
}

impl Objective for Section<'_> {
    fn evaluate(&self, theta: Vector, hessian: bool) -> Result<solver::Point> {
        let mut all = self.held.clone();
        all[self.free[0]] = theta[0];
        all[self.free[1]] = theta[1];
        let point = self.whole.evaluate(all, hessian)?;
        let hessian = point
            .hessian
            .map(|hessian| hessian.select_rows(&self.free).select_columns(&self.free));
        Ok(solver::Point {
            theta,
            gradient: point.gradient.select_rows(&self.free),
            hessian,
            ..point
        })
    }

    fn control(&self) -> &Control {
        self.whole.control()
    }
}

/// Bands of equal height, deeper where the loss is lower, so that a plateau shows as one broad
/// band.
fn relief(lattice: &Lattice, losses: &[f64]) -> Vec<Mark> {
    let depths: Vec<f64> = losses.iter().map(|loss| -loss).collect();
    let top = depths.iter().copied().fold(f64::INFINITY, f64::min);
    let bottom = depths.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let levels = (1..LEVELS)
        .map(|level| level as f64)
        .chain([LEVELS as f64 - 0.3, LEVELS as f64 - 0.07])
        .map(|level| top + (bottom - top) * level / LEVELS as f64);
    levels
        .map(|level| lattice.area(&depths, level, Colour::nth(0), 0.05))
        .collect()
}

impl Chart for Surface {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        let first = leader(models)?;
        let model = models
            .iter()
            .copied()
            .find(|model| model.kind() == "logistic")
            .unwrap_or(first);
        let is_binary_logit = model.classes().len() == 2 && model.has_odds();
        let (Some(affine), true) = (model.parameters().rule().linear(), is_binary_logit) else {
            bail!(
                "a loss surface needs a logistic or lda model of two classes, and {} is not one; \
                 predict one class, as in `y == \"a\" ~ x`",
                model.name()
            );
        };
        let frame = frame_for(model, frame)?;
        let (design, all, _) = model
            .encoding()
            .apply_labelled(frame, model.recipe().handling.weight_column())?;
        let most = (MAX_SAMPLED_VALUES / design.width()).clamp(100, 1000);
        let rows = all.representative_sample(most, most / 4, 1);
        let source = thinned(&all, frame, usize::MAX).1;
        let spread = Standardizer::of(Data {
            design: &design,
            rows: &all,
            control,
        })?;
        let units: Vec<f64> = spread
            .sd
            .iter()
            .map(|&sd| if sd > 0.0 { sd } else { 1.0 })
            .collect();
        let design = design
            .without_lookups()
            .centred(&spread.mean)
            .in_units(&units);
        let held = affine
            .about(&spread.mean)
            .column(0)
            .component_mul(&Vector::from_vec(units));

        let mut names = model.terms();
        names[0] = "b".into();
        ensure!(
            names.len() >= 2,
            "{} has only an intercept, and a surface needs two weights",
            model.name()
        );
        let mut ranked: Vec<usize> = (1..names.len()).collect();
        ranked.sort_by(|&a, &b| held[b].abs().total_cmp(&held[a].abs()));
        ranked.push(0);
        let chosen = |name: &Option<String>| match name {
            None => Ok(None),
            Some(name) => names
                .iter()
                .position(|term| term == name)
                .map(Some)
                .ok_or_else(|| {
                    crate::Error::new(format!(
                        "{} has no term `{name}`; {}",
                        model.name(),
                        suggestion(name, names.iter().map(String::as_str))
                    ))
                }),
        };
        let other = |taken: usize| {
            if ranked[0] == taken {
                ranked[1]
            } else {
                ranked[0]
            }
        };
        let free = match (chosen(&self.x)?, chosen(&self.y)?) {
            (None, None) => [ranked[0].min(ranked[1]), ranked[0].max(ranked[1])],
            (Some(x), y) => [x, y.unwrap_or_else(|| other(x))],
            (None, Some(y)) => [other(y), y],
        };
        ensure!(
            free[0] != free[1],
            "both axes would show `{}`; give `x=` and `y=` different terms",
            names[free[0]]
        );
        let rate = self.rate.unwrap_or(1.0);
        let max_steps = self.steps.unwrap_or(100);
        ensure!(
            rate > 0.0 && self.start.as_ref().is_none_or(|start| start.len() == 2),
            "`rate=` must be above 0, and `start=` two numbers"
        );
        limits::at_most(max_steps, 100_000, "steps", "take fewer")?;

        let best = held.select_rows(&free);
        let reach = (2.5 * best.amax()).max(10.0);
        let far = Vector::from_fn(2, |j, _| best[j] - [0.55, 0.9][j] * reach.copysign(best[j]));
        let start = self.start.clone().map_or(far, Vector::from_vec);
        let axis = |j: usize| {
            let label = if free[j] == 0 {
                "b".to_owned()
            } else {
                format!("w of {}", names[free[j]])
            };
            Axis::between(
                label,
                (best[j] - reach).min(start[j] - 1.0),
                (best[j] + reach).max(start[j] + 1.0),
            )
        };
        let lattice = Lattice::over(&axis(0), &axis(1), SIDE, SIDE);
        let points: Vec<Point> = lattice.points().collect();
        let strokes = [
            Stroke::of_model(0).coloured(Colour::nth(1)),
            Stroke::of_model(1).coloured(INK),
        ];
        let mut panels = Vec::new();
        let mut series = Vec::new();
        let mut notes = Vec::new();
        let quiet = control.quiet();
        for (title, loss) in [
            ("cross-entropy", &CrossEntropy as &dyn Loss),
            ("squared error", &SquaredError),
        ] {
            let section = Section {
                whole: Risk::new(
                    Data {
                        design: &design,
                        rows: &rows,
                        control: &quiet,
                    },
                    1,
                    loss,
                ),
                held: &held,
                free,
            };
            let row = |row: usize, _: &Control| {
                points[row * SIDE..][..SIDE]
                    .iter()
                    .map(|&(x, y)| Ok(section.evaluate(Vector::from_vec(vec![x, y]), false)?.loss))
                    .collect::<Result<Vec<f64>>>()
            };
            let mut marks = relief(
                &lattice,
                &map_tasks("mapping the loss", SIDE, 0, control, row)?.concat(),
            );
            let descent = Descent { rate, max_steps }.run(&section, start.clone())?;
            let (steps, _) = newton(&section, start.clone(), 30, 1e-8, &mut |point, step| {
                Ok(step.decrement <= 1e-8 * point.loss)
            })?;
            notes.push(format!(
                "On {title}, {} steps of descent take the loss from {:.3} to {:.3}; Newton reaches \
                 {:.3} in {}.",
                descent.trace.iterations(),
                descent.trace.steps[0].loss,
                descent.end.loss,
                steps.end.loss,
                steps.trace.iterations()
            ));
            for ((name, run), stroke) in [("descent", descent), ("Newton", steps)]
                .into_iter()
                .zip(strokes)
                .rev()
            {
                let path: Vec<Point> = run
                    .trace
                    .path
                    .iter()
                    .map(|(_, theta)| (theta[0], theta[1]))
                    .collect();
                let (x, y) = path.iter().copied().unzip();
                series.push(Series {
                    name: format!("{name} on {title}"),
                    x,
                    y,
                });
                marks.extend([
                    Mark::Line(path.clone(), stroke.with_width(1.6)),
                    Mark::Points(path, Marker::solid(stroke.colour, Shape::Circle, 2.4)),
                ]);
            }
            marks.push(Mark::Points(
                vec![(start[0], start[1])],
                Marker::solid(INK.washed(PAPER, 0.3), Shape::Square, 4.0),
            ));
            marks.push(Mark::Points(
                vec![(best[0], best[1])],
                Marker::solid(INK, Shape::Cross, 5.0),
            ));
            panels.push(Panel {
                title: title.into(),
                ..Panel::new(axis(0), axis(1), marks)
            });
        }
        let legend = vec![
            (
                format!("descent, rate {}", brief(rate, 3)),
                Key::Line(strokes[0]),
            ),
            ("Newton".into(), Key::Line(strokes[1])),
            (
                "start".into(),
                Key::Marker(Marker::solid(INK.washed(PAPER, 0.3), Shape::Square, 4.0)),
            ),
            (
                model.name().to_owned(),
                Key::Marker(Marker::solid(INK, Shape::Cross, 5.0)),
            ),
        ];
        let others = if names.len() > 2 {
            ", the other weights held at their fitted values"
        } else {
            ""
        };
        let caption = format!(
            "{source}, on standardised terms{others}. Deeper blue is lower loss. A dot is a step. \
             From far away Newton can leap off the map and return; on squared error, it takes \
             Gauss-Newton steps."
        );
        Ok(Plot {
            series,
            notes,
            ..Plot::new(Figure {
                title: super::titled("loss surfaces", &[model]),
                caption,
                panels,
                legend,
            })
        })
    }
}
