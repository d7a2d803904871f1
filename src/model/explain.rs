//! The working behind a model, and its solver's steps.

use super::fitted::Model;
use super::section::{FitView, Section};
use crate::base::words::count;
use crate::base::{Control, Result, bail, ensure};
use crate::data::{Frame, numbers};
use polars::prelude::{NamedFrom, Series};

/// A model's working, step by step.
#[derive(Clone)]
#[non_exhaustive]
pub struct Explanation {
    /// The model that is explained.
    pub model: Model,
    /// The steps in order.
    pub sections: Vec<Section>,
}

impl Model {
    /// Shows how the parameters follow from the rows.
    pub fn explain(&self) -> Result<Explanation> {
        let control = Control::default();
        let fit = FitView {
            name: self.name(),
            kind: self.kind(),
            encoding: self.encoding(),
            summary: self.summary(),
            training: self.training().ok().map(|training| training.data(&control)),
        };
        Ok(Explanation {
            model: self.clone(),
            sections: self.parameters().rule().explain(&fit)?,
        })
    }

    /// A frame of the solver's iterates: the mean loss, its change, and the gradient's largest entry.
    pub fn steps(&self) -> Result<Frame> {
        self.training()?;
        let trace = self.trace();
        ensure!(
            !trace.is_empty(),
            "`{0}` has a closed form and takes no steps; `explain {0}` shows its working",
            self.name()
        );
        let changes = std::iter::once(f64::NAN)
            .chain(trace.windows(2).map(|pair| pair[1].loss - pair[0].loss));
        let frame = Frame::from_columns([
            Series::new("step".into(), (0..trace.len() as i64).collect::<Vec<_>>()),
            numbers::to_series("loss", trace.iter().map(|step| step.loss).collect()),
            numbers::to_series("change", changes.collect()),
            numbers::to_series("gradient", trace.iter().map(|step| step.gradient).collect()),
        ])?;
        Ok(frame.named(&format!("The steps of {}", self.name())))
    }

    /// The weighted least-squares problem of Newton step `step` (from 1), row by row: the fitted probability μ, the
    /// weight S = μ(1 − μ), and the working response z = η + (y − μ)/S. Regressing z on the terms gives the next w.
    pub fn step_rows(&self, step: usize) -> Result<Frame> {
        let training = self.training()?;
        let name = self.name();
        ensure!(
            self.kind() == "logistic" && self.classes().len() == 2,
            "`at=` shows a step of a logistic model with two classes, and `{name}` is not one"
        );
        let path = self.history().map_or(&[][..], |history| &history.path);
        let last = self.iterations().max(1);
        ensure!(
            (1..=last).contains(&step),
            "`{name}` has steps 1 to {}; give one of those as `at=`",
            count(last)
        );
        let Some((_, parameters)) = path.iter().find(|(number, _)| number + 1 == step) else {
            bail!("only the first 100 steps of `{name}` are all kept; give one of those as `at=`");
        };
        let control = Control::default();
        let rows = &training.problem.rows;
        let scores = parameters.scores(training.data(&control))?;
        let column = |name: &str, value: &dyn Fn(f64, f64, f64, f64) -> f64| {
            let rows = scores.rows().zip(rows.labels());
            numbers::to_series(
                name,
                rows.map(|(row, &y)| {
                    value(f64::from(y), row[1] - row[0], row[1].exp(), row[0].exp())
                })
                .collect(),
            )
        };
        let frame = Frame::from_columns([
            Series::new(
                "row".into(),
                (0..rows.len())
                    .map(|position| rows.row(position) as i64 + 1)
                    .collect::<Vec<_>>(),
            ),
            column("y", &|y, _, _, _| y),
            column("eta", &|_, eta, _, _| eta),
            column("mu", &|_, _, mu, _| mu),
            column("S", &|_, _, mu, complement| mu * complement),
            column("z", &|y, eta, mu, complement| {
                eta + if y == 1.0 {
                    1.0 / mu
                } else {
                    -1.0 / complement
                }
            }),
        ])?;
        let note = "eta = w·x + b before the step, mu = σ(eta), S = mu(1 − mu) and z = eta + (y − mu)/S. \
                    Newton's step regresses z on the terms with weights S.";
        Ok(frame
            .named(&format!("Step {step} of {name}"))
            .with_notes(vec![note.into()]))
    }
}
