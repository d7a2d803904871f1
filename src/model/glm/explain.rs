//! What `explain` shows of a logistic or probit model.

use super::objective::Risk;
use crate::base::Result;
use crate::model::affine::Affine;
use crate::model::rule::Link;
use crate::model::section::{FitView, Section};
use crate::model::summary::EstimatorKind;
use crate::numeric::{Matrix, Vector};
use crate::solver::Objective;

/// A larger Hessian is not worth computing only to be shown in part.
const MAX_SHOWN_PARAMETERS: usize = 300;

/// A model's equations in words.
struct Equations {
    model: String,
    gradient: &'static str,
    curvature: &'static str,
}

fn equations(link: Link, classes: &[String]) -> Equations {
    match (link, classes) {
        (Link::Probit, _) => Equations {
            model: format!(
                "μ = P({} | x) = Φ(w·x + b), with Φ the normal distribution function",
                classes[1]
            ),
            gradient: "g = Xᵀr, with r = φ·(μ − y) / (μ(1 − μ)) and φ the normal density at w·x + b",
            curvature: "S = diag(r(r − (w·x + b)))",
        },
        (Link::Logit, [_, positive]) => Equations {
            model: format!("μ = P({positive} | x) = σ(w·x + b)"),
            gradient: "g = Xᵀ(μ − y)",
            curvature: "S = diag(μ(1 − μ))",
        },
        (Link::Logit, _) => Equations {
            model: "μ = P(class | x) = softmax(w·x + b)".into(),
            gradient: "g = Xᵀ(μ − y)",
            curvature: "S = diag(μₖ(δₖₗ − μₗ)) in block k, l",
        },
    }
}

pub(super) fn sections(scores: &Affine, link: Link, fit: &FitView) -> Result<Vec<Section>> {
    let classes = fit.classes();
    let equations = equations(link, classes);
    let caption = format!("The model is {}, where b and w are", equations.model);
    let mut sections = vec![Section::weights(caption, scores, fit)];
    let Some(data) = fit.training else {
        return Ok(sections);
    };

    let raw = scores.raw();
    let theta = Vector::from_column_slice(raw.as_slice());
    let point = Risk::new(data, raw.ncols(), link.loss())
        .evaluate(theta, raw.len() <= MAX_SHOWN_PARAMETERS)?;
    let total = data.rows.total();
    let terms = fit.terms();
    let outputs = &classes[classes.len() - raw.ncols()..];
    let meaning = match (fit.summary.converged, fit.summary.estimator) {
        (false, _) => "It has not vanished yet",
        (true, EstimatorKind::Mle) if !fit.encoding.offsets().is_empty() => {
            "At the optimum it is zero, but for an offset, whose weight is held at 1"
        }
        (true, EstimatorKind::Mle) => "At the optimum it is zero",
        _ => "At this optimum the penalty balances it",
    };
    sections.push(Section::new(
        format!(
            "The gradient of the summed cross-entropy is {}. {meaning}",
            equations.gradient
        ),
        &terms,
        outputs,
        Matrix::from_column_slice(raw.nrows(), raw.ncols(), point.gradient.as_slice()) * total,
    ));
    if let Some(hessian) = point.hessian {
        let name = |class: &String, term: &String| match outputs {
            [_] => term.clone(),
            _ => format!("{class}: {term}"),
        };
        let names: Vec<String> = outputs
            .iter()
            .flat_map(|class| terms.iter().map(move |term| name(class, term)))
            .collect();
        let caption = format!("The Hessian is H = XᵀSX, with {}", equations.curvature);
        sections.push(Section::new(caption, &names, &names, hessian * total));
    }
    let errors = match link {
        Link::Logit => "H⁻¹ holds the squared standard errors",
        Link::Probit => "the inverse of H's expected value holds the squared standard errors",
    };
    sections.push(Section::text(format!(
        "Newton's method steps by −H⁻¹g, and {errors}. `steps {}` lists the way here",
        fit.name
    )));
    Ok(sections)
}
