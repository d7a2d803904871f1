//! What `explain` and `steps at=N` show of a logistic model.

use super::objective::Likelihood;
use crate::base::words::count;
use crate::base::{Control, Result, bail, ensure};
use crate::data::{Frame, numbers};
use crate::model::{Affine, EstimatorKind, Model, Section};
use crate::numeric::{Matrix, Vector};
use crate::solver::Objective;
use polars::prelude::{NamedFrom, Series};

/// A larger Hessian is not worth computing only to be shown in part.
const MAX_SHOWN_SIZE: usize = 300;

pub(super) fn explain(scores: &Affine, model: &Model) -> Result<Vec<Section>> {
    let (classes, terms) = (model.classes(), model.terms());
    let caption = match classes {
        [_, positive] => {
            format!("The model is μ = P({positive} | x) = σ(w·x + b), where b and w are")
        }
        _ => "The model is μ = P(class | x) = softmax(w·x + b), where b and w are".to_owned(),
    };
    let mut sections: Vec<Section> = Section::weights(caption, model).into_iter().collect();
    let (raw, control) = (scores.raw(), Control::default());
    let Ok(training) = model.training() else {
        return Ok(sections);
    };
    let (data, outputs) = (
        training.data(&control),
        &classes[classes.len() - raw.ncols()..],
    );
    let point = Likelihood::new(data, raw.ncols()).evaluate(
        Vector::from_column_slice(raw.as_slice()),
        raw.len() <= MAX_SHOWN_SIZE,
    )?;
    let total = data.rows.total();
    let meaning = match (model.converged(), model.estimator()) {
        (false, _) => "It has not vanished yet",
        (true, EstimatorKind::Mle) => "At the optimum it is zero",
        _ => "At this optimum the penalty balances it",
    };
    let gradient =
        Matrix::from_column_slice(raw.nrows(), raw.ncols(), point.gradient.as_slice()) * total;
    sections.push(Section::new(
        format!("The gradient of the summed cross-entropy is g = Xᵀ(μ − y). {meaning}"),
        &terms,
        outputs,
        gradient,
    ));
    if let Some(hessian) = point.hessian {
        let name = |class: &String, term: &String| {
            if outputs.len() == 1 {
                term.clone()
            } else {
                format!("{class}: {term}")
            }
        };
        let names: Vec<String> = outputs
            .iter()
            .flat_map(|class| terms.iter().map(move |term| name(class, term)))
            .collect();
        let s = if outputs.len() == 1 {
            "S = diag(μ(1 − μ))"
        } else {
            "S = diag(μₖ(δₖₗ − μₗ)) in block k, l"
        };
        sections.push(Section::new(
            format!("The Hessian is H = XᵀSX, with {s}"),
            &names,
            &names,
            hessian * total,
        ));
    }
    sections.push(Section::text(format!(
        "Newton's method steps by −H⁻¹g, and H⁻¹ holds the squared standard errors. `steps {}` lists the way here",
        model.name()
    )));
    Ok(sections)
}

impl Model {
    /// The weighted least-squares problem of Newton step `step` (from 1), row by row: the fitted probability μ, the
    /// weight S = μ(1 − μ), and the working response z = η + (y − μ)/S. Regressing z on the terms gives the next w.
    pub fn step_rows(&self, step: usize) -> Result<Frame> {
        let (training, name) = (self.training()?, self.name());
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
        let (rows, scores) = (
            &training.problem.rows,
            parameters.scores(training.data(&control))?,
        );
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
