//! `plot loss`: the mean loss per row at each of a solver's steps.

use super::axis::{Axis, Scale};
use super::figure::{Figure, Key, Mark, Panel};
use super::theme::{Marker, Shape, Stroke};
use super::{Chart, Plot, Series, rows_of};
use crate::base::words::{counted, listed};
use crate::base::{Control, Result, bail, ensure, setters};
use crate::data::Frame;
use crate::evaluate::metrics::{Metric, Tally};
use crate::model::{Model, Parameters};
use crate::numeric::Data;

/// A longer run is thinned to about this many steps.
const MAX_STEPS: usize = 2000;
/// A run of up to this many points gets a dot at each.
const MAX_DOTS: usize = 30;
/// A longer run is drawn on a logarithmic scale, or its early steps would be squeezed together.
const MAX_LINEAR_STEPS: f64 = 60.0;

/// The mean loss per row by step, from the starting point. A closed form is a level line.
#[derive(Clone, Default)]
pub struct Loss {
    test: Option<Frame>,
}

impl Loss {
    setters! {
        /// Adds the loss on this frame.
        test: Some(Frame),
    }
}

/// The loss on a frame at each step whose parameters were kept, or the final loss alone.
fn loss_on(model: &Model, frame: &Frame, control: &Control) -> Result<Vec<(f64, f64)>> {
    let (design, rows, _) = model
        .encoding()
        .apply_labelled(frame, model.recipe().handling.weight_column())?;
    let loss = |step: usize, parameters: &Parameters| {
        let tally = Tally::of(
            &parameters.scores(Data {
                design: &design,
                rows: &rows,
                control,
            })?,
            &rows,
            0.5,
        );
        let metric = if model.has_squared_loss() {
            Metric::Brier
        } else {
            Metric::LogLoss
        };
        match tally.mean(metric) {
            Some(loss) => Ok((step as f64, loss)),
            None => bail!(
                "{} has no probabilities, so it has no loss to draw; leave it out",
                model.name()
            ),
        }
    };
    match model.history() {
        Some(history) => history
            .path
            .iter()
            .map(|(step, parameters)| loss(*step, parameters))
            .collect(),
        None => Ok(vec![loss(0, model.parameters())?]),
    }
}

fn training_loss(model: &Model, control: &Control) -> Result<Vec<(f64, f64)>> {
    let trace = model.trace();
    if trace.is_empty() {
        return loss_on(model, &model.training()?.problem.frame, control);
    }
    // An odd stride keeps both sides of an oscillation in view.
    let stride = (trace.len() / MAX_STEPS) | 1;
    let kept = (0..trace.len())
        .filter(|&step| step < MAX_STEPS / 4 || step % stride == 0 || step + 1 == trace.len());
    Ok(kept.map(|step| (step as f64, trace[step].loss)).collect())
}

impl Chart for Loss {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        ensure!(
            !models.is_empty(),
            "there is no model to draw; `fit` or `compare` first"
        );
        let last = models
            .iter()
            .map(|model| model.trace().len().saturating_sub(1))
            .max()
            .unwrap_or(0)
            .max(1) as f64;
        let mut marks = Vec::new();
        let mut legend = Vec::new();
        let mut series = Vec::new();
        for (number, model) in models.iter().enumerate() {
            let own = frame.map_or_else(
                || training_loss(model, control),
                |frame| loss_on(model, frame, control),
            )?;
            let held_out = self
                .test
                .as_ref()
                .map(|test| loss_on(model, test, control))
                .transpose()?;
            for (mut points, is_test) in [(own, false)]
                .into_iter()
                .chain(held_out.map(|points| (points, true)))
            {
                let name = if is_test {
                    format!("{} (test)", model.name())
                } else {
                    model.name().to_owned()
                };
                let dashes = if self.test.is_some() {
                    usize::from(is_test)
                } else {
                    number
                };
                let stroke = Stroke::of_model(dashes).coloured(Stroke::of_model(number).colour);
                if model.trace().is_empty() {
                    points.push((last, points[0].1));
                } else if points.len() <= MAX_DOTS {
                    marks.push(Mark::Points(
                        points.clone(),
                        Marker::solid(stroke.colour, Shape::Circle, 3.2),
                    ));
                }
                let (x, y) = points.iter().copied().unzip();
                marks.insert(0, Mark::Line(points, stroke));
                legend.push((name.clone(), Key::Line(stroke)));
                series.push(Series { name, x, y });
            }
        }
        let x = match last > MAX_LINEAR_STEPS {
            true => Axis::between("step (logarithmic scale)", -0.1, last * 1.15)
                .scaled(Scale::Logarithmic),
            false => Axis::around("step", [0.0, last]).scaled(Scale::Whole),
        };
        let squared: Vec<&str> = models
            .iter()
            .filter(|model| model.has_squared_loss())
            .map(|model| model.name())
            .collect();
        let (measure, mixed) = match squared.len() {
            0 => ("cross-entropy", String::new()),
            all if all == models.len() => ("squared error", String::new()),
            _ => (
                "loss",
                format!(
                    " The loss is squared error for {}, and otherwise cross-entropy.",
                    listed(squared, 4)
                ),
            ),
        };
        let y = Axis::around(
            format!("mean {measure} per row"),
            series.iter().flat_map(|line| line.y.iter().copied()),
        );
        let source = frame.map_or_else(
            || {
                format!(
                    "{} of {}",
                    counted(models[0].rows(), "row"),
                    models[0].frame_name()
                )
            },
            |frame| rows_of(frame.rows(), frame),
        );
        let level = if models.iter().any(|model| model.trace().is_empty()) {
            " A level line is a closed form, which takes no steps."
        } else {
            ""
        };
        let caption = format!("{source}. Step 0 is the starting point.{level}{mixed}");
        let figure = Figure {
            title: "Loss by step".into(),
            caption,
            panels: vec![Panel::new(x, y, marks)],
            legend,
        };
        Ok(Plot {
            series,
            ..Plot::new(figure)
        })
    }
}
