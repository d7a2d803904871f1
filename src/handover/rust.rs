//! Rust. The operations are the functions of `runtime.rs.in`.

use super::dialect::{Dialect, needed};
use super::program::{Kind, Scoring};

const GAP: &str = "\n\n";

pub(super) struct Rust;

impl Dialect for Rust {
    fn comment_mark(&self) -> &'static str {
        "//"
    }

    fn missing(&self) -> &'static str {
        "f64::NAN"
    }

    fn infinity(&self) -> &'static str {
        "f64::INFINITY"
    }

    fn text(&self, text: &str) -> String {
        format!("text({text:?})")
    }

    fn column(&self, reader: &str, name: &str) -> String {
        format!("{reader}(row, {name:?})?")
    }

    fn reference(&self, name: &str, kind: Kind) -> String {
        match kind {
            Kind::Number => name.to_owned(),
            Kind::Text => format!("{name}.clone()"),
        }
    }

    fn position(&self, value: &str, choices: &[String], otherwise: &str) -> String {
        format!("position({value}, &[{}], {otherwise})", choices.join(", "))
    }

    fn file(&self, scoring: &Scoring) -> String {
        let mut code = format!(
            "pub const CLASSES: [&str; {}] = {:?};{GAP}\
             /// A row's prediction, if it has one. An absent or unreadable column is an error.\n\
             #[allow(unused_parens, unused_variables, clippy::all)]\n\
             pub fn predict(row: &Row) -> Result<Option<Prediction>, String> {{\n",
            scoring.classes.len(),
            scoring.classes
        );
        for step in &scoring.steps {
            code += &self.step(step, &format!("let {} = {};", step.name, step.source));
        }
        code += "    let probabilities = vec![\n";
        for (name, value) in &scoring.probabilities {
            code += &format!("        ({name:?}, {value}),\n");
        }
        code += &format!(
            "    ];\n    Ok((!{0}.is_nan()).then(|| Prediction {{\n        \
             predicted: CLASSES[{0} as usize],\n        probabilities,\n    }}))\n}}",
            scoring.predicted
        );
        let runtime = needed(include_str!("runtime.rs.in"), GAP, "fn ", &code).join(GAP);
        format!(
            "{}\n{code}{GAP}{runtime}\n",
            self.comments(&scoring.heading)
        )
    }
}
