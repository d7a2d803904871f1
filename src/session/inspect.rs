//! Inspection: the help or the value for the word at a cursor, as Shift-Tab shows it in Jupyter.

use super::complete::{is, statement_at, word};
use super::verbs::Verb;
use super::{Session, help};
use crate::display::{Document, Value};
use crate::syntax::{Lexer, Shape, Token, TokenKind};

impl Session {
    /// The value, the column or the help that goes by this name.
    fn about(&self, name: &str) -> Option<Document> {
        let column = || {
            let frame = self.variables.current.as_ref()?;
            let description = frame.select(&[name]).ok()?.describe().ok()?;
            Some(Value::Table(description).document())
        };
        self.variables
            .get(name)
            .map(Value::document)
            .or_else(column)
            .or_else(|| help::on(&[name]).ok())
    }

    /// The option, value, column or help for the word at byte `cursor` of `source`, or else the
    /// help for its statement.
    pub fn inspect(&self, source: &str, cursor: usize) -> Option<Document> {
        source.get(..cursor)?;
        let touches = |token: &Token| token.span.start <= cursor && cursor <= token.span.end;
        let about_word = || {
            Lexer::new(source)
                .filter(touches)
                .find_map(|token| match &token.kind {
                    TokenKind::Word(name) | TokenKind::Quoted(name) => self.about(name),
                    _ => None,
                })
        };
        let tokens = statement_at(source, cursor);
        let Some(verb) = tokens.first().and_then(word).and_then(Verb::named) else {
            return about_word().or_else(|| self.about(word(tokens.first()?)?));
        };
        // A name on its own means a variable if there is one, and otherwise a verb.
        if let ([_], Some(value)) = (&tokens[..], self.variables.get(verb.name)) {
            return Some(value.document());
        }
        let kind = match tokens.get(1).and_then(word) {
            Some(name) if verb.shape == Shape::KindFirst => {
                verb.kinds.iter().find(|kind| kind.name == name)
            }
            _ => None,
        };
        let statement_help = || Some(help::entry(verb, kind));
        // The `logistic` of `fit logistic` is the kind, even when a model has that name.
        if tokens
            .iter()
            .take(1 + usize::from(kind.is_some()))
            .any(touches)
        {
            return statement_help();
        }
        let option = tokens
            .windows(2)
            .rfind(|pair| is(&pair[1], "=") && pair[0].span.start <= cursor);
        let Some([key, equals]) = option else {
            return about_word().or_else(statement_help);
        };
        let option_help = || help::on_option(verb, kind, word(key)?);
        let found = if cursor <= equals.span.end {
            option_help()
        } else {
            about_word().or_else(option_help)
        };
        found.or_else(statement_help)
    }
}
