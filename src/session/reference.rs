//! The reference page, made from the same verb table as `help`.

use super::help::{FORMULAS, expressions, options, pairs};
use super::verbs::GROUPS;
use crate::syntax::Shape;

/// The Markdown of `docs/reference.md`: every verb, kind, option and function.
pub fn reference() -> String {
    let table = |heading: &str, entries: Vec<(String, String)>| {
        let rows: String = entries
            .iter()
            .map(|(term, meaning)| {
                format!(
                    "| `` {} `` | {} |\n",
                    term.replace('|', "\\|"),
                    meaning.replace('|', "\\|")
                )
            })
            .collect();
        if rows.is_empty() {
            rows
        } else {
            format!("| {heading} | Meaning |\n|---|---|\n{rows}\n")
        }
    };
    let mut page = "# Reference\n\n\
        This page is made from the verb table that also drives `help`. \
        [The language](language.md) has the rules around it.\n\n"
        .to_owned();
    for (group, verbs) in GROUPS {
        page += &format!("## {group}\n\n");
        for verb in verbs {
            page += &format!(
                "### `{}`\n\n{}\n\n```text\n{}\n```\n\n{}",
                verb.synopsis(),
                verb.about,
                verb.example,
                table("Option", options(verb.all_options()))
            );
            if verb.shape != Shape::KindFirst {
                continue;
            }
            for kind in verb.kinds {
                page += &format!(
                    "#### `{} {}`\n\n{}\n\n```text\n{}\n```\n\n{}",
                    verb.name,
                    kind.name,
                    kind.about,
                    kind.example,
                    table("Option", options(kind.options))
                );
            }
        }
    }
    format!(
        "{page}## Formulas\n\n{}## Expressions\n\n{}",
        table("Form", pairs(FORMULAS)),
        table("Form", expressions())
    )
    .trim_end()
    .to_owned()
        + "\n"
}
