//! What differs between the languages.

use super::program::{Kind, Scoring, Step};
use crate::base::words::printable;

/// The spelling of one language. The defaults suit one in which each operation is a function.
pub(super) trait Dialect {
    /// What starts a comment that runs to the end of the line.
    fn comment_mark(&self) -> &'static str;

    /// The missing number.
    fn missing(&self) -> &'static str;

    fn infinity(&self) -> &'static str {
        "1e999"
    }

    /// A text value.
    fn text(&self, text: &str) -> String;

    /// A column of the row. `reader` is `read_number`, `read_date_or_flag` or `read_text`.
    fn column(&self, reader: &str, name: &str) -> String;

    /// A use of an earlier step.
    fn reference(&self, name: &str, _: Kind) -> String {
        name.to_owned()
    }

    /// One of the operations that `runtime.py` defines.
    fn call(&self, operation: &str, arguments: &[&str]) -> String {
        format!("{operation}({})", arguments.join(", "))
    }

    /// Whether [`Self::call`] writes an argument of this operation more than once.
    fn repeats_arguments(&self, _operation: &str) -> bool {
        false
    }

    /// Whether it can change the case of letters outside ASCII.
    fn recases_unicode(&self) -> bool {
        true
    }

    /// The place of `value` among `choices`, from 0, or else `otherwise`. Missing stays missing.
    fn position(&self, value: &str, choices: &[String], otherwise: &str) -> String;

    /// The whole file.
    fn file(&self, scoring: &Scoring) -> String;

    /// A comment. It has no line break, so users' text cannot get out of it.
    fn comment(&self, text: &str) -> String {
        format!("{} {}", self.comment_mark(), printable(text))
    }

    /// Lines of comments.
    fn comments(&self, lines: &[String]) -> String {
        lines.iter().map(|line| self.comment(line) + "\n").collect()
    }

    /// A step's comment, if it has one, and then its `statement`, both indented.
    fn step(&self, step: &Step, statement: &str) -> String {
        let comment = self.comments(step.about.as_slice());
        format!("    {comment}{statement}").replace('\n', "\n    ") + "\n"
    }
}

/// The functions of `runtime` that `code` needs, in order. Each paragraph of `runtime` is one
/// function, named after `keyword`, and calls only those above it.
pub(super) fn needed<'a>(runtime: &'a str, gap: &str, keyword: &str, code: &str) -> Vec<&'a str> {
    let mut needed: Vec<&str> = Vec::new();
    let paragraphs: Vec<&str> = runtime.trim_end().split(gap).collect();
    for paragraph in paragraphs.into_iter().rev() {
        let name = paragraph
            .lines()
            .find_map(|line| line.strip_prefix(keyword)?.split(['(', '<']).next());
        let is_needed = name.is_none_or(|name| {
            calls(code, name) || needed.iter().any(|caller| calls(caller, name))
        });
        if is_needed {
            needed.insert(0, paragraph);
        }
    }
    needed
}

/// Whether `code` calls the free function `name`.
fn calls(code: &str, name: &str) -> bool {
    code.match_indices(&format!("{name}(")).any(|(start, _)| {
        !code[..start].ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == '.')
    })
}
