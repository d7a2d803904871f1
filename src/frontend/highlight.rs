//! Colours a line as it is typed.

use crate::session::is_verb;
use crate::syntax::{Lexer, Token, TokenKind};

pub(super) fn highlighted(line: &str) -> String {
    let tokens: Vec<Token> = Lexer::new(line).collect();
    let mut text = String::new();
    let mut written = 0;
    let mut awaiting_verb = true;
    for (place, token) in tokens.iter().enumerate() {
        let next = tokens.get(place + 1).map(|token| &token.kind);
        let before_symbol = |symbols: &[&str]| match next {
            Some(TokenKind::Symbol(symbol)) => symbols.contains(symbol),
            _ => false,
        };
        let colour = match &token.kind {
            TokenKind::Newline | TokenKind::Symbol(";") => {
                awaiting_verb = true;
                ""
            }
            TokenKind::Word(_) if awaiting_verb && before_symbol(&["=", ","]) => "",
            TokenKind::Word(word) if awaiting_verb => {
                (
                    awaiting_verb = false,
                    if is_verb(word) { "1;34" } else { "" },
                )
                    .1
            }
            TokenKind::Word(_) if before_symbol(&["="]) => "36",
            TokenKind::Word(word)
                if matches!(word.as_str(), "and" | "or" | "not" | "in" | "as") =>
            {
                "35"
            }
            TokenKind::Word(word) if word == "true" || word == "false" => "33",
            TokenKind::Symbol("~") => "1;35",
            TokenKind::Number(_) => "33",
            TokenKind::Text(_) | TokenKind::Unclosed('"') => "32",
            TokenKind::Comment => "2",
            _ => "",
        };
        if !colour.is_empty() {
            text += &format!(
                "{}\x1b[{colour}m{}\x1b[0m",
                &line[written..token.span.start],
                &line[token.span.clone()]
            );
            written = token.span.end;
        }
    }
    text + &line[written..]
}
