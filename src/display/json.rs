//! Values as JSON, at full precision. `docs/json.md` lists the fields.

use super::{Block, Terminal, Value};
use crate::base::Error;
use crate::data::{Cell, Frame};
use crate::evaluate::{Comparison, Contender, Evaluation, Reason, Score};
use crate::model::{Coefficient, Model};
use serde_json::{Value as Json, json};

/// A frame's JSON is a preview; `save` writes all of its rows.
const HEAD_ROWS: usize = 20;
const MAX_EXACT_COUNT: f64 = 1e15;

fn frame(frame: &Frame) -> Json {
    let cell = |cell: Cell| match cell {
        Cell::Missing => Json::Null,
        Cell::Integer(value) => value.into(),
        // JSON has no infinity, and null would pass for a missing value.
        Cell::Number(value) if value.is_infinite() => value.to_string().into(),
        Cell::Number(value) => value.into(),
        Cell::Flag(flag) => flag.into(),
        Cell::Text(text) => text.into(),
    };
    let head: Vec<Json> = (0..frame.rows().min(HEAD_ROWS))
        .filter_map(|row| frame.row(row))
        .map(|row| row.into_iter().map(cell).collect())
        .collect();
    json!({
        "name": frame.name(),
        "rows": frame.rows(),
        "columns": frame.columns(),
        "types": frame.types(),
        "head": head,
        "notes": frame.notes(),
    })
}

fn model(model: &Model) -> Json {
    let rows = model.coefficients();
    let field = |pick: fn(&Coefficient) -> Option<f64>| {
        let picked: Vec<Vec<Option<f64>>> = rows
            .as_ref()?
            .iter()
            .map(|row| row.iter().map(pick).collect())
            .collect();
        picked
            .iter()
            .flatten()
            .any(Option::is_some)
            .then_some(picked)
    };
    let lr_test = model
        .inference()
        .map(|i| json!({"statistic": i.lr_statistic, "df": i.lr_df, "p": i.lr_p}));
    json!({
        "name": model.name(),
        "model": model.kind(),
        "estimator": model.estimator(),
        "formula": model.formula(),
        "classes": model.classes(),
        "terms": model.terms(),
        "coef": field(|c| c.estimate),
        "std_err": field(|c| c.std_err),
        "p_value": field(|c| c.p_value),
        "log_lik": model.log_lik(),
        "parameters": model.parameter_count(),
        "l1": model.chosen_l1(),
        "l2": model.chosen_l2(),
        "calibration_slope": model.calibration_slope(),
        "aic": model.inference().map(|i| i.aic),
        "bic": model.inference().map(|i| i.bic),
        "lr_test": lr_test,
        "data": model.frame_name(),
        "rows": model.rows(),
        "converged": model.converged(),
        "iterations": model.iterations(),
        "solver": model.solver(),
        "separated": model.separated(),
        "notes": model.notes(),
    })
}

fn evaluation(evaluation: &Evaluation) -> Json {
    let classes = evaluation.model.classes();
    // Whole counts are written as integers, up to the size at which floats stay exact.
    let amount = |&weight: &f64| {
        if weight.fract() == 0.0 && weight < MAX_EXACT_COUNT {
            Json::from(weight as u64)
        } else {
            weight.into()
        }
    };
    let confusion: Vec<Json> = evaluation
        .confusion
        .iter()
        .map(|row| row.iter().map(amount).collect())
        .collect();
    json!({
        "name": evaluation.model.name(),
        "data": evaluation.frame,
        "rows": evaluation.rows,
        "classes": classes,
        "accuracy": evaluation.accuracy,
        "log_loss": evaluation.log_loss,
        "brier": evaluation.brier,
        "auc": evaluation.auc,
        "precision": (0..classes.len()).map(|k| evaluation.precision(k)).collect::<Vec<_>>(),
        "recall": (0..classes.len()).map(|k| evaluation.recall(k)).collect::<Vec<_>>(),
        "confusion": confusion,
        "threshold": evaluation.threshold(),
        "costs": evaluation.costs,
        "mean_cost": evaluation.mean_cost(),
        "notes": evaluation.notes,
    })
}

fn contender(contender: &Contender) -> Json {
    let scores = |pick: fn(Score) -> Option<f64>| {
        json!({
            "accuracy": pick(contender.accuracy),
            "log_loss": contender.log_loss.and_then(pick),
            "brier": contender.brier.and_then(pick),
            "auc": contender.auc.and_then(pick),
        })
    };
    merged(
        merged(
            json!({"name": contender.name}),
            scores(|score| Some(score.value)),
        ),
        json!({
            "margins": scores(|score| score.margin),
            "separated_folds": contender.separated_folds,
        }),
    )
}

fn comparison(comparison: &Comparison) -> Json {
    let entry = |(scores, fitted): (&Contender, &Model)| {
        merged(
            contender(scores),
            json!({"parameters": fitted.parameter_count(), "coef": model(fitted)["coef"]}),
        )
    };
    let models: Vec<Json> = comparison
        .contenders
        .iter()
        .zip(&comparison.models)
        .map(entry)
        .collect();
    let reason = |reason: &Reason| {
        json!({
            "text": reason.text,
            "columns": reason.columns,
            "share": reason.share,
            "check": reason.check,
        })
    };
    json!({
        "data": comparison.frame,
        "rows": comparison.rows,
        "folds": comparison.folds,
        "repeats": comparison.repeats,
        "models": models,
        "baseline": contender(&comparison.baseline),
        "angle": comparison.angle,
        "bayes_error": comparison.bayes_error,
        "assumption": comparison.assumption,
        "difference": comparison.difference,
        "lr_test": comparison.lr_test,
        "finding": comparison.finding,
        "winner": comparison.winner,
        "ruled_out": comparison.ruled_out,
        "giveaway": comparison.giveaway,
        "verdict": comparison.verdict,
        "reasons": comparison.reasons.iter().map(reason).collect::<Vec<_>>(),
        "agreement": comparison.agreement,
        "notes": comparison.notes,
    })
}

fn merged(mut first: Json, second: Json) -> Json {
    if let (Json::Object(first), Json::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

impl Value {
    /// One JSON object, with the `seconds` that its statement took.
    pub fn json(&self, seconds: f64) -> Json {
        let fields = match self {
            Self::Frame(value) | Self::Table(value) => frame(value),
            Self::Model(value) => model(value),
            Self::Improvement(value) => {
                merged(model(&value.model), super::improvement::fields(value))
            }
            Self::Evaluation(value) => evaluation(value),
            Self::Comparison(value) => comparison(value),
            Self::Plot(plot, path) => {
                json!({
                    "path": path,
                    "title": plot.title(),
                    "caption": plot.caption(),
                    "series": plot.series(),
                    "statistics": plot.statistics(),
                    "notes": plot.notes(),
                })
            }
            Self::Explanation(_) | Self::Text(_) => match &self.document().blocks[..] {
                [Block::Markdown(text)] => json!({"text": text, "notes": []}),
                _ => {
                    json!({
                        "text": self.document().text(Terminal::default()).trim_end(),
                        "notes": [],
                    })
                }
            },
        };
        merged(
            merged(json!({"kind": self.kind()}), fields),
            json!({"seconds": seconds}),
        )
    }
}

/// An error as a JSON object, with the line of `source` that it points at.
pub fn error_json(error: &Error, source: &str, seconds: f64) -> Json {
    let line = error
        .span()
        .and_then(|span| source.get(..span.start))
        .map(|before| before.matches('\n').count() + 1);
    json!({
        "kind": "error",
        "message": error.message(),
        "line": line,
        "notes": [],
        "seconds": seconds,
    })
}
