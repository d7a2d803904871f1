//! What `improve` kept, what it gained, and the statement that gives the model again.

use super::{Block, Document, Table};
use crate::analysis::{Gain, Improvement};
use crate::base::words::{counted, significant};
use serde_json::{Value as Json, json};

/// Gains share their decimals, so that they can be compared at a glance.
fn amount(gain: f64) -> String {
    format!("{gain:.4}")
}

fn whole_gain(gain: Gain, plain_log_loss: f64) -> String {
    let doubt = if gain.low > 0.0 {
        ""
    } else {
        " So the plain model may be as good."
    };
    format!(
        "Judged by rows that the search never saw, the log loss {} from {} to {}: a gain of {} \
         (95% interval {} to {}).{doubt}",
        if gain.estimate < 0.0 {
            "rises"
        } else {
            "falls"
        },
        significant(plain_log_loss, 4),
        significant(plain_log_loss - gain.estimate, 4),
        amount(gain.estimate),
        amount(gain.low),
        amount(gain.high)
    )
}

pub(super) fn document(improvement: &Improvement) -> Document {
    let Improvement { model, changes, .. } = improvement;
    let mut document = Document::default();
    let outcome = match changes.len() {
        0 => "plain logistic regression".to_owned(),
        kept => format!("{} to plain logistic regression", counted(kept, "change")),
    };
    let rows = counted(model.rows(), "row");
    document.heading(
        model.name(),
        format!(": {outcome}, on {rows} of {}", model.frame_name()),
    );
    if changes.is_empty() {
        document.say(
            "Nothing paid: no penalty, transform, interaction or other kind of model clearly \
             predicts better.",
        );
    } else {
        let mut table = Table::new(2, ["change", "written", "gain"]);
        for change in changes {
            let gain = change.gain.map(amount).unwrap_or_default();
            table.row([change.text.clone(), change.term.clone(), gain].map(Into::into));
        }
        document.push(Block::Table(table));
        document.say(match improvement.gain.zip(improvement.plain_log_loss) {
            Some((gain, plain_log_loss)) => whole_gain(gain, plain_log_loss),
            None => "The rows are too few to test the search on some that it never saw.".into(),
        });
    }
    document
        .say("This gives the same model, and shows its details:")
        .push(Block::Verbatim(
            format!("  {}", improvement.statement).into(),
        ))
        .notes(&improvement.notes);
    document
}

/// The fields that it adds to its model's JSON.
pub(super) fn fields(improvement: &Improvement) -> Json {
    let gain = improvement.gain;
    json!({
        "statement": improvement.statement,
        "changes": improvement.changes,
        "gain": gain.map(|gain| gain.estimate),
        "gain_low": gain.map(|gain| gain.low),
        "gain_high": gain.map(|gain| gain.high),
        "plain_log_loss": improvement.plain_log_loss,
        "notes": improvement.notes,
    })
}
