//! Python. The operations are the functions of `runtime.py`.

use super::dialect::{Dialect, needed};
use super::program::Scoring;

/// Two blank lines part the definitions of a module.
const GAP: &str = "\n\n\n";

pub(super) struct Python;

impl Dialect for Python {
    fn comment_mark(&self) -> &'static str {
        "#"
    }

    fn missing(&self) -> &'static str {
        "math.nan"
    }

    /// Python reads JSON's escapes.
    fn text(&self, text: &str) -> String {
        serde_json::Value::from(text).to_string()
    }

    fn column(&self, reader: &str, name: &str) -> String {
        format!("{reader}(row[{}])", self.text(name))
    }

    fn position(&self, value: &str, choices: &[String], otherwise: &str) -> String {
        format!("position({value}, [{}], {otherwise})", choices.join(", "))
    }

    fn file(&self, scoring: &Scoring) -> String {
        let classes: Vec<String> = scoring
            .classes
            .iter()
            .map(|class| self.text(class))
            .collect();
        let mut code = format!(
            "CLASSES = [{}]{GAP}def predict(row: dict[str, object]) -> dict[str, object]:\n    \
             \"\"\"`predicted` and each `p_CLASS`, or None for each, from a map of column to \
             value.\"\"\"\n",
            classes.join(", ")
        );
        for step in &scoring.steps {
            code += &self.step(step, &format!("{} = {}", step.name, step.source));
        }
        code += &format!(
            "    return {{\n        \
             \"predicted\": None if is_missing({0}) else CLASSES[int({0})],\n",
            scoring.predicted
        );
        for (name, value) in &scoring.probabilities {
            code += &format!("        {}: or_none({value}),\n", self.text(name));
        }
        code += "    }";
        let mut paragraphs = needed(include_str!("runtime.py"), GAP, "def ", &code);
        // The model comes straight after the imports.
        paragraphs.insert(1, &code);
        format!(
            "{}\n{}\n",
            self.comments(&scoring.heading),
            paragraphs.join(GAP)
        )
    }
}
