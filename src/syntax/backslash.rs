//! Strings in which a backslash is literal: file names, and the mathematics in a note.
//!
//! A doubled backslash, which other strings need, also means one backslash here. So `"a\b"` equals
//! `"a\\b"`, and `"$\theta$"` equals `"$\\theta$"`.

use super::lexer::unescaped;

/// The LaTeX commands that start with `n`. Any other `\n` in mathematics is a line break, as in
/// `"$$\nx = 1\n$$"`.
const N_COMMANDS: &str = "\
    nabla natural ncong ne nearrow neg negmedspace negthickspace negthinspace neq newcommand \
    newline nexists ngeq ngeqq ngeqslant ngtr ni nleftarrow nLeftarrow nleftrightarrow \
    nLeftrightarrow nleq nleqq nleqslant nless nmid nobreak nobreakspace nolimits nonumber norm \
    normalsize not notag notin notni nparallel nprec npreceq nrightarrow nRightarrow nsim \
    nsubset nsubseteq nsucc nsucceq nsupset nsupseteq ntriangleleft ntriangleright nu nvdash \
    nvDash nwarrow";

fn leading_letters(text: &str) -> &str {
    &text[..text
        .find(|c: char| !c.is_ascii_alphabetic())
        .unwrap_or(text.len())]
}

/// Whether `\n` or `\t`, given as `escape` and followed by `rest`, starts a LaTeX command.
pub(super) fn starts_command(escape: char, rest: &str) -> bool {
    let letters = leading_letters(rest);
    match escape {
        'n' => N_COMMANDS
            .split(' ')
            .any(|command| command.strip_prefix('n') == Some(letters)),
        _ => !letters.is_empty(),
    }
}

/// A file's name, from what was typed between the quotes.
pub(super) fn file_name(typed: &str) -> String {
    let parts: Vec<&str> = typed.split(r"\\").collect();
    // A network path that is typed as it is, like \\server\share, keeps both of its first
    // backslashes.
    let is_network = matches!(parts[..], ["", host, ..] if host.contains('\\'));
    let name = parts
        .iter()
        .map(|part| part.replace("\\\"", "\""))
        .collect::<Vec<_>>()
        .join("\\");
    if is_network {
        format!("\\{name}")
    } else {
        name
    }
}

/// A note's Markdown, from what was typed between the quotes.
pub(super) fn note(mut typed: &str) -> String {
    let mut text = String::new();
    while let Some(span) = next_mathematics(typed) {
        text += &unescaped(&typed[..span.start], '"');
        text += &mathematics(&typed[span.clone()]);
        typed = &typed[span.end..];
    }
    text + &unescaped(typed, '"')
}

/// The first `$…$` or `$$…$$`, including its dollar signs. Prices, as in `$5 or $6` and `5$ or 6$`,
/// are not taken for mathematics.
fn next_mathematics(typed: &str) -> Option<std::ops::Range<usize>> {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut signs = typed
        .match_indices('$')
        .map(|(place, _)| place)
        .filter(|&place| !typed[..place].ends_with('\\'));
    while let Some(open) = signs.next() {
        if let Some(length) = typed[open..]
            .strip_prefix("$$")
            .and_then(|rest| rest.find("$$"))
        {
            return Some(open..open + length + 4);
        }
        let close = signs.clone().next()?;
        let inside = &typed[open + 1..close];
        let is_price = typed[..open].ends_with(is_digit)
            || typed[close + 1..].starts_with(is_digit)
            || inside.starts_with(is_digit)
                && (inside.ends_with(char::is_whitespace) || inside.ends_with(r"\n"));
        if !is_price {
            return Some(open..close + 1);
        }
    }
    None
}

/// What a single backslash and the first character of `rest` stand for, if they are an escape in
/// mathematics.
fn escape(rest: &str) -> Option<char> {
    match rest.chars().next()? {
        '"' => Some('"'),
        'n' if !starts_command('n', &rest[1..]) => Some('\n'),
        't' if !starts_command('t', &rest[1..]) => Some('\t'),
        _ => None,
    }
}

fn mathematics(typed: &str) -> String {
    // An author who writes single backslashes means LaTeX's row break by `\\`, unless a command's
    // name follows it.
    let is_verbatim = typed
        .split(r"\\")
        .any(|part| part.split('\\').skip(1).any(|rest| escape(rest).is_none()));
    let mut text = String::new();
    let mut rest = typed;
    while let Some(start) = rest.find('\\') {
        text += &rest[..start];
        let after = rest[start..].trim_start_matches('\\');
        let run = rest.len() - start - after.len();
        let is_doubled_command = run == 2
            && (leading_letters(after).len() > 1
                || after.starts_with([',', ';', '!', '{', '}', '|', '%']));
        let ends_row = is_verbatim && matches!(run, 2 | 3) && !is_doubled_command;
        text += &"\\".repeat(if ends_row { 2 } else { run / 2 });
        rest = after;
        if run % 2 == 1 {
            let escaped = escape(after);
            text.push(escaped.unwrap_or('\\'));
            rest = &after[usize::from(escaped.is_some())..];
        }
    }
    text + rest
}
