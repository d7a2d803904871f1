//! Finds where a piece of Rust code ends. Only brackets, strings and comments matter for that.

/// A statement that starts with one of these words is Rust.
pub(super) const STARTERS: [&str; 3] = ["let", "fn", "use"];

/// The length of the code at the start of `text`, up to the first line end outside brackets.
/// Returns `None` if a bracket is never closed.
pub(super) fn length_of_code(text: &str) -> Option<usize> {
    let mut depth = 0usize;
    let mut position = 0;
    while let Some(c) = text[position..].chars().next() {
        let rest = &text[position..];
        position += match c {
            '\n' if depth == 0 => return Some(position),
            '(' | '[' | '{' => {
                depth += 1;
                1
            }
            ')' | ']' | '}' => {
                depth = depth.saturating_sub(1);
                1
            }
            '/' if rest.starts_with("//") => rest.find('\n').unwrap_or(rest.len()),
            '/' if rest.starts_with("/*") => rest[2..].find("*/")? + 4,
            '"' => length_of_string(rest)?,
            'r' if rest[1..].trim_start_matches('#').starts_with('"') => {
                let opening = rest.find('"')? + 1;
                let closing = format!("\"{}", &rest[1..opening - 1]);
                opening + rest[opening..].find(&closing)? + closing.len()
            }
            '\'' => length_of_character(rest),
            _ => c.len_utf8(),
        };
    }
    (depth == 0).then_some(position)
}

fn length_of_string(text: &str) -> Option<usize> {
    let mut chars = text.char_indices().skip(1);
    loop {
        match chars.next()? {
            (end, '"') => return Some(end + 1),
            (_, '\\') => drop(chars.next()),
            _ => {}
        }
    }
}

/// The length of `'x'` or `'\x'`, or of the lone quote that starts a lifetime.
fn length_of_character(text: &str) -> usize {
    let inside = if text[1..].starts_with('\\') { 2 } else { 1 };
    text.char_indices()
        .nth(inside + 1)
        .filter(|&(_, c)| c == '\'')
        .map_or(1, |(end, _)| end + 1)
}
