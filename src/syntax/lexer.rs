//! Turns source text into tokens. It never fails: malformed text becomes a token too, so half-typed
//! lines can be highlighted.

use crate::base::Span;
use unicode_width::UnicodeWidthChar;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum TokenKind {
    Word(String),
    /// A name in backticks, which is never a keyword.
    Quoted(String),
    Number(f64),
    Text(String),
    Symbol(&'static str),
    Comment,
    Newline,
    /// A string or quoted name that its quote mark does not close.
    Unclosed(char),
    Stray(char),
    End,
}

#[derive(Clone, Debug)]
pub(crate) struct Token {
    pub kind: TokenKind,
    pub span: Span,
}

/// Longer symbols come before their prefixes.
const SYMBOLS: [&str; 21] = [
    "==", "!=", "<=", ">=", "<", ">", "=", "+", "-", "*", "/", "^", ":", "~", "(", ")", "[", "]",
    ",", ";", ".",
];

pub(super) fn starts_word(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

/// Combining marks have no width, and belong to the letter before them.
pub(super) fn continues_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.' || (c.width() == Some(0) && !c.is_control())
}

#[derive(Clone)]
pub(crate) struct Lexer<'a> {
    pub(super) source: &'a str,
    pub(super) position: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        Self {
            source,
            position: 0,
        }
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.source[self.position..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.position += taken.len();
        taken
    }

    pub fn next_token(&mut self) -> Token {
        self.skip_blanks();
        let start = self.position;
        let rest = self.rest();
        let mut chars = rest.chars();
        let kind = match (chars.next(), chars.next()) {
            (None, _) => TokenKind::End,
            (Some('#'), _) => {
                self.take_while(|c| c != '\n');
                TokenKind::Comment
            }
            (Some(quote @ ('"' | '`')), _) => self.quoted(quote),
            (Some('0'..='9'), _) | (Some('.'), Some('0'..='9')) => self.number(),
            (Some(first), second)
                if starts_word(first) || first == '.' && second.is_some_and(starts_word) =>
            {
                TokenKind::Word(self.take_while(continues_word).to_owned())
            }
            (Some(first), _) => {
                let symbol = SYMBOLS.into_iter().find(|symbol| rest.starts_with(symbol));
                self.position += symbol.map_or(first.len_utf8(), str::len);
                match symbol {
                    Some(symbol) => TokenKind::Symbol(symbol),
                    None if first == '\n' => TokenKind::Newline,
                    None => TokenKind::Stray(first),
                }
            }
        };
        Token {
            kind,
            span: start..self.position,
        }
    }

    /// A number, or a name that starts with digits, such as `1st`.
    fn number(&mut self) -> TokenKind {
        let start = self.position;
        let text = self.take_while(continues_word);
        let mut after = self.rest().chars();
        let signed_exponent = matches!(
            (after.next(), after.next()),
            (Some('+' | '-'), Some('0'..='9'))
        );
        if signed_exponent
            && text
                .strip_suffix(['e', 'E'])
                .is_some_and(|mantissa| mantissa.parse::<f64>().is_ok())
        {
            self.position += 1;
            self.take_while(|c| c.is_ascii_digit());
        }
        let text = &self.source[start..self.position];
        text.replace('_', "")
            .parse()
            .map_or_else(|_| TokenKind::Word(text.to_owned()), TokenKind::Number)
    }

    fn quoted(&mut self, quote: char) -> TokenKind {
        let rest = self.rest();
        let mut chars = rest.char_indices().skip(1);
        while let Some((offset, c)) = chars.next() {
            if c == quote {
                self.position += offset + 1;
                let text = unescaped(&rest[1..offset], quote);
                return if quote == '"' {
                    TokenKind::Text(text)
                } else {
                    TokenKind::Quoted(text)
                };
            }
            if c == '\\' {
                chars.next();
            }
        }
        self.position = self.source.len();
        TokenKind::Unclosed(quote)
    }

    /// Passes over spaces, and over a prompt that was pasted with its line.
    fn skip_blanks(&mut self) {
        let is_blank = |c: char| c != '\n' && (c.is_whitespace() || c == '\u{feff}');
        let starts_line = self.position == 0 || self.source[..self.position].ends_with('\n');
        self.take_while(|c| is_blank(c) || starts_line && c == '»');
    }
}

/// The value of the text between two `quote` marks. A backslash that starts no escape is kept.
pub(super) fn unescaped(typed: &str, quote: char) -> String {
    let mut text = String::new();
    let mut chars = typed.chars().peekable();
    while let Some(c) = chars.next() {
        text.push(
            match chars
                .next_if(|&next| c == '\\' && (next == quote || matches!(next, '\\' | 'n' | 't')))
            {
                Some('n') => '\n',
                Some('t') => '\t',
                Some(other) => other,
                None => c,
            },
        );
    }
    text
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        Some(self.next_token()).filter(|token| token.kind != TokenKind::End)
    }
}
