//! Finds the code in a message, which marks it with backticks: "write `derive twice as x * 2`".
//!
//! The language quotes awkward names with the same mark, so Markdown's rules do not serve. A quoted
//! name that is part of some code keeps its backticks, or the advice would not work when it is
//! copied.

use super::{Role, Text};

/// A quoted name beside one of these stands in a formula or an expression.
const OPERATORS: [char; 9] = ['~', '+', '-', '*', '/', '^', '<', '>', '='];
/// What a sentence may put straight after a piece of code.
const PUNCTUATION: [char; 9] = ['.', ',', ';', ':', '?', '!', ')', '\'', '…'];

/// Whether a backtick after `before` can start code. One inside a word, a call or quotes is the
/// user's own.
fn can_open(before: &str) -> bool {
    let before = before.strip_suffix('(').unwrap_or(before);
    before.is_empty() || before.ends_with(' ')
}

/// The length of the code at the start of `text`, up to the backtick that closes it.
fn code_length(text: &str) -> Option<usize> {
    let mut is_in_name = false;
    for (place, _) in text.match_indices('`') {
        let before = &text[..place];
        let after = &text[place + 1..];
        if is_in_name {
            is_in_name = before.ends_with('\\');
            continue;
        }
        let ends_word =
            after.is_empty() || after.starts_with(' ') || after.starts_with(PUNCTUATION);
        if ends_word && !before.is_empty() && !before.ends_with(' ') {
            return Some(place);
        }
        is_in_name = true;
    }
    None
}

fn is_operator(word: Option<&str>) -> bool {
    word.is_some_and(|word| word.trim_matches(OPERATORS).is_empty())
}

/// Splits a sentence into prose and code, dropping the backticks that marked the code.
pub(super) fn split(sentence: &Text) -> Vec<Text> {
    let Text { text, role } = sentence;
    if *role == Role::Code {
        return vec![sentence.clone()];
    }
    let mut pieces = Vec::new();
    let mut done = 0;
    for (open, _) in text.match_indices('`') {
        if open < done || !can_open(&text[..open]) {
            continue;
        }
        let Some(length) = code_length(&text[open + 1..]) else {
            continue;
        };
        let close = open + 1 + length;
        let is_operand = is_operator(text[..open].split_whitespace().next_back())
            || is_operator(text[close + 1..].split_whitespace().next());
        if !is_operand {
            pieces.push(role.of(&text[done..open]));
            pieces.push(Role::Code.of(&text[open + 1..close]));
            done = close + 1;
        }
    }
    pieces.push(role.of(&text[done..]));
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}
