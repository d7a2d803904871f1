//! Completion of half-typed statements, from the verb table and the variables.

use super::verbs::{Opt, VERBS, Verb};
use super::{Session, help};
use crate::base::files::{expand_home, folder_of};
use crate::data::{DATASETS, FUNCTIONS, Frame};

use crate::display::Value;
use crate::syntax::{Lexer, Shape, Token, TokenKind, quote_name, quote_text};
use std::path::Path;

/// What could be typed at a cursor.
#[derive(Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Completions {
    /// The byte at which the text to replace starts. It ends at the cursor.
    pub start: usize,
    /// The replacements.
    pub candidates: Vec<String>,
}

pub(super) fn word(token: &Token) -> Option<&str> {
    if let TokenKind::Word(word) = &token.kind {
        Some(word)
    } else {
        None
    }
}

pub(super) fn is(token: &Token, symbol: &'static str) -> bool {
    token.kind == TokenKind::Symbol(symbol)
}

/// The tokens of the statement that `source` ends in, from its verb on.
fn last_statement(source: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut depth: i32 = 0;
    for token in Lexer::new(source) {
        depth += i32::from(is(&token, "(") || is(&token, "["))
            - i32::from(is(&token, ")") || is(&token, "]"));
        let continued = depth > 0
            || tokens.last().is_some_and(
                |last| matches!(last.kind, TokenKind::Symbol(symbol) if !".)]".contains(symbol)),
            );
        match token.kind {
            TokenKind::Newline if continued => {}
            TokenKind::Newline | TokenKind::Symbol(";") => tokens.clear(),
            TokenKind::Symbol("=")
                if tokens.len() == 1 || tokens.len() == 3 && is(&tokens[1], ",") =>
            {
                tokens.clear()
            }
            _ => tokens.push(token),
        }
    }
    tokens
}

/// The tokens of the statement that byte `cursor` is in, to the end of its line.
pub(super) fn statement_at(source: &str, cursor: usize) -> Vec<Token> {
    let ends = |token: &Token| {
        token.span.start >= cursor && (token.kind == TokenKind::Newline || is(token, ";"))
    };
    last_statement(
        &source[..Lexer::new(source)
            .find(ends)
            .map_or(source.len(), |end| end.span.start)],
    )
}

/// A candidate without its closing `quote`, for when the editor has already typed one.
fn left_open(candidate: &str, quote: char) -> String {
    let inside = candidate.strip_prefix(quote).unwrap_or(candidate);
    format!("{quote}{}", inside.strip_suffix(quote).unwrap_or(inside))
}

/// Files and folders that start as `typed` does, each as the start of a string.
fn paths(typed: &str) -> Vec<String> {
    let (folder, stem) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
    let entries = std::fs::read_dir(folder_of(&expand_home(Path::new(folder).join("_"))))
        .into_iter()
        .flatten()
        .flatten();
    let candidate = |entry: std::fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| {
            name.starts_with(stem) && (!name.starts_with('.') || stem.starts_with('.'))
        })?;
        let quoted = quote_text(&format!("{folder}{name}"));
        Some(if entry.path().is_dir() {
            format!("{}/", &quoted[..quoted.len() - 1])
        } else {
            quoted
        })
    };
    let mut found: Vec<String> = entries.filter_map(candidate).collect();
    found.sort();
    found
}

impl Session {
    /// The candidates for the placeholders in `values`, which describes a verb's arguments or an
    /// option's values.
    fn offers(
        &self,
        values: &str,
        verb: &Verb,
        frame: Option<&Frame>,
        started: bool,
    ) -> Vec<String> {
        let columns = || {
            frame
                .map(Frame::columns)
                .unwrap_or_default()
                .into_iter()
                .map(quote_name)
        };
        let owned =
            |names: &mut dyn Iterator<Item = &str>| names.map(str::to_owned).collect::<Vec<_>>();
        let offer = |placeholder: &str| match placeholder {
            "COLUMN" => columns().collect(),
            "EXPR" | "FORMULA" if started => {
                let calls = FUNCTIONS
                    .iter()
                    .map(|function| format!("{}(", function.name));
                columns().chain(calls).collect()
            }
            "EXPR" | "FORMULA" => columns().collect(),
            "FRAME" => owned(&mut self.variables.names_of("frame")),
            "MODEL" => owned(&mut self.variables.names_of("model")),
            "VALUE" => owned(&mut self.variables.names()),
            "KIND" if values.starts_with('[') => {
                owned(&mut super::options::MODELS.iter().map(|kind| kind.name))
            }
            "NAME" if verb.name == "load" => {
                owned(&mut DATASETS.iter().map(|dataset| dataset.name))
            }
            "TOPIC" => owned(&mut help::topics()),
            _ if values.contains('|') || placeholder == values => owned(
                &mut Some(placeholder)
                    .into_iter()
                    .filter(|word| word.starts_with(char::is_lowercase)),
            ),
            _ => Vec::new(),
        };
        values
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .flat_map(offer)
            .collect()
    }

    /// The inputs that `predict` can be given, once its model is named.
    fn typed_inputs(&self, verb: &Verb, before: &[Token]) -> Vec<String> {
        let named = before.get(1).and_then(word);
        match named.and_then(|name| self.variables.get(name)) {
            Some(Value::Model(model)) if verb.name == "predict" => {
                let inputs = model.input_columns();
                inputs.iter().map(|name| quote_name(name)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// Everything that could follow `before`, the statement's tokens up to the word being typed.
    fn candidates(&self, before: &[Token], whole: &[Token], started: bool) -> Vec<String> {
        let Some(first) = before.first() else {
            return VERBS
                .iter()
                .map(|verb| verb.name)
                .chain(self.variables.names())
                .map(str::to_owned)
                .collect();
        };
        let Some(verb) = word(first).and_then(Verb::named) else {
            return Vec::new();
        };
        if verb.shape == Shape::KindFirst && before.len() == 1 {
            return verb.kinds.iter().map(|kind| kind.name.to_owned()).collect();
        }
        let kinds = verb
            .kinds
            .iter()
            .filter(|kind| verb.shape != Shape::KindFirst || word(&before[1]) == Some(kind.name));
        let options: Vec<&Opt> = kinds
            .flat_map(|kind| kind.options)
            .chain(verb.all_options())
            .filter(|option| option.key != Opt::ANY)
            .collect();
        let named = whole
            .windows(3)
            .find(|run| word(&run[0]) == Some("data") && is(&run[1], "="))
            .and_then(|run| self.variables.get(word(&run[2])?));
        let frame = named
            .and_then(Value::as_frame)
            .or(self.variables.current.as_ref());

        let last = &before[before.len() - 1];
        let keys = || {
            let keys = options.iter().map(|option| option.key.to_owned());
            keys.chain(self.typed_inputs(verb, before))
                .map(|key| format!("{key}="))
        };
        match before.iter().rposition(|token| is(token, "=")) {
            Some(equals) if is(last, "=") || is(last, "[") || is(last, ",") => {
                let option = options
                    .iter()
                    .find(|option| Some(option.key) == word(&before[equals - 1]));
                option.map_or_else(Vec::new, |option| {
                    self.offers(option.values, verb, frame, started)
                })
            }
            Some(_) if !before.iter().any(|token| is(token, "(")) => keys().collect(),
            _ => {
                let after_operator =
                    matches!(last.kind, TokenKind::Symbol(symbol) if !".)]".contains(symbol));
                let arguments = if after_operator && verb.arguments.contains("FORMULA") {
                    "FORMULA"
                } else {
                    verb.arguments
                };
                let mut offers = self.offers(arguments, verb, frame, started);
                if !after_operator {
                    offers.extend(keys());
                }
                offers
            }
        }
    }

    /// The verbs, options, names, columns or paths that could be meant at byte `cursor` of
    /// `source`.
    pub fn complete(&self, source: &str, cursor: usize) -> Completions {
        let Some(typed) = source.get(..cursor) else {
            return Completions::default();
        };
        let mut before = last_statement(typed);
        let partial = before
            .pop_if(|last| last.span.end == cursor && !matches!(last.kind, TokenKind::Symbol(_)));
        let start = partial.as_ref().map_or(cursor, |token| token.span.start);
        let mut candidates = match partial.as_ref().map(|token| &token.kind) {
            Some(TokenKind::Unclosed('"')) => paths(&typed[start + 1..]),
            None | Some(TokenKind::Word(_) | TokenKind::Unclosed(_)) => {
                let prefix = typed[start..].trim_start_matches('`').to_lowercase();
                let all =
                    self.candidates(&before, &statement_at(source, cursor), !prefix.is_empty());
                all.into_iter()
                    .filter(|candidate| {
                        candidate
                            .trim_start_matches('`')
                            .to_lowercase()
                            .starts_with(&prefix)
                    })
                    .collect()
            }
            _ => Vec::new(),
        };
        // Editors type the closing quote along with the opening one.
        if let Some(TokenKind::Unclosed(quote)) = partial.map(|token| token.kind)
            && source[cursor..].starts_with(quote)
        {
            candidates = candidates
                .iter()
                .map(|candidate| left_open(candidate, quote))
                .collect();
        }
        let mut seen = std::collections::HashSet::new();
        candidates.retain(|candidate| {
            seen.insert(candidate.clone()) && !candidate.contains(char::is_control)
        });
        Completions { start, candidates }
    }
}
