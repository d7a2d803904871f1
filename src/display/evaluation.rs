//! A model's scores and its confusion matrix.

use super::{Block, Document, Role, Table, Text};
use crate::base::words::{brief, count, counted};
use crate::evaluate::Evaluation;

/// With more classes the confusion matrix is left out, and only each class's precision and recall
/// are shown.
const MAX_CLASSES: usize = 30;

fn share(value: Option<f64>) -> Text {
    value.map_or_else(|| Role::Faint.of("–"), |value| format!("{value:.4}").into())
}

/// What the mistakes cost, beside what they would without a model.
fn cost(evaluation: &Evaluation) -> Option<String> {
    let costs = evaluation.costs?;
    let (class, without_model) = evaluation.cost_without_model()?;
    Some(format!(
        "At {} for a false alarm and {} for a miss, the mean cost is {} a row. Always predicting \
         {} would cost {}.",
        costs.false_alarm,
        costs.miss,
        brief(evaluation.mean_cost()?, 4),
        evaluation.model.classes()[class],
        brief(without_model, 4)
    ))
}

pub(super) fn document(evaluation: &Evaluation) -> Document {
    let mut document = Document::default();
    let model = &evaluation.model;
    let classes = model.classes();
    let rule = match classes {
        [_, positive] => format!(
            "; it predicts {positive} from a probability of {} on",
            brief(model.recipe().threshold, 6)
        ),
        _ => String::new(),
    };
    document.heading(
        model.name(),
        format!(
            " on {} of {}{rule}",
            counted(evaluation.rows, "row"),
            evaluation.frame
        ),
    );
    let mut scores = Table::new(0, ["accuracy", "log loss", "Brier", "AUC"]);
    scores.row(
        [
            Some(evaluation.accuracy),
            evaluation.log_loss,
            evaluation.brier,
            evaluation.auc,
        ]
        .map(share),
    );

    let columns = if classes.len() <= MAX_CLASSES {
        classes
    } else {
        &[]
    };
    let mut matrix = Table::new(
        1,
        ["true ↓  predicted →"]
            .into_iter()
            .chain(columns.iter().map(String::as_str))
            .chain(["precision", "recall"]),
    );
    for (k, (class, row)) in classes.iter().zip(&evaluation.confusion).enumerate() {
        let amount = |(column, &weight): (usize, &f64)| {
            let role = if column == k {
                Role::Strong
            } else if weight == 0.0 {
                Role::Faint
            } else {
                Role::Plain
            };
            role.of(if weight.fract() == 0.0 {
                count(weight as usize)
            } else {
                brief(weight, 5)
            })
        };
        let amounts = row.iter().enumerate().take(columns.len()).map(amount);
        matrix.row(
            [class.into()]
                .into_iter()
                .chain(amounts)
                .chain([share(evaluation.precision(k)), share(evaluation.recall(k))]),
        );
    }
    document
        .push(Block::Table(scores))
        .push(Block::Gap)
        .push(Block::Table(matrix));
    if let Some(sentences) = cost(evaluation) {
        document.push(Block::Gap).say(sentences);
    }
    document.notes(&evaluation.notes);
    document
}
