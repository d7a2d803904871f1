//! The `help` verb's pages, made from the verb table.

use super::verbs::{GROUPS, Kind, Opt, VERBS, Verb};
use crate::base::words::suggestion;
use crate::base::{Result, bail};
use crate::data::{DATASETS, FUNCTIONS};
use crate::display::{Block, Document, Role};
use crate::syntax::Shape;

pub(super) const FORMULAS: &[(&str, &str)] = &[
    (
        "y ~ a + b",
        "predict y from a and b; there is always an intercept",
    ),
    ("y ~ . - id", "from every usable column but id"),
    ("a:b", "the product of two terms"),
    ("a * b", "a + b + a:b"),
    ("(a + b + c)^2", "the terms and all their pairs"),
    (
        "log(a), I(a^2)",
        "any function call is a term; I() holds plain arithmetic",
    ),
    (
        "factor(a)",
        "numbers as categories; text and boolean columns always are",
    ),
    (
        "factor(a, base=\"x\")",
        "categories, compared with the level x",
    ),
    ("a / b", "a, and b within each level of a"),
    (
        "spline(a, df=3)",
        "a smooth curve, straight beyond the data",
    ),
    ("scale(a)", "in standard deviations from the training mean"),
    (
        "cut(a, [18, 65])",
        "intervals: up to 18, over 18 to 65, over 65",
    ),
    ("offset(a)", "added to the score, with its weight held at 1"),
    ("poly(a, b, degree=2)", "all monomials up to that degree"),
    (
        "lump(a, min=10)",
        "categories, with those of fewer rows pooled",
    ),
    ("delay > 15 ~ .", "the target may be an expression"),
];

const OPERATORS: &[(&str, &str)] = &[
    ("+ - * / ^", "arithmetic"),
    (
        "== != < <= > >=",
        "comparisons; a date compares with text such as \"2024-12-31\"",
    ),
    ("and or not", "logic"),
    ("x in [1, 2]", "membership; also `not in`"),
    ("`body mass`", "backticks quote a column's name"),
];

pub(super) fn pairs(entries: &[(&str, &str)]) -> Vec<(String, String)> {
    entries
        .iter()
        .map(|(term, meaning)| ((*term).to_owned(), (*meaning).to_owned()))
        .collect()
}

pub(super) fn expressions() -> Vec<(String, String)> {
    let functions = FUNCTIONS.iter().map(|function| {
        (
            format!("{}({})", function.name, function.usage),
            function.about.to_owned(),
        )
    });
    pairs(OPERATORS).into_iter().chain(functions).collect()
}

pub(super) fn options<'a>(options: impl IntoIterator<Item = &'a Opt>) -> Vec<(String, String)> {
    options
        .into_iter()
        .map(|option| {
            (
                format!("{}={}", option.key, option.values),
                option.about.to_owned(),
            )
        })
        .collect()
}

fn overview() -> Document {
    let mut document = Document::default();
    document.say(
        "A statement is `[name =] verb arguments [key=value ...]`. A name alone shows its value.",
    );
    for (group, verbs) in GROUPS {
        document
            .say(Role::Strong.of(group))
            .push(Block::Definitions(
                verbs
                    .iter()
                    .map(|verb| (verb.synopsis(), verb.about.to_owned()))
                    .collect(),
            ));
    }
    document
        .say("`help fit`, `help lda`, `help formulas`, `help expressions` and the like say more.");
    document
}

pub(super) fn entry(verb: &Verb, kind: Option<&Kind>) -> Document {
    let mut document = Document::default();
    let synopsis = kind.map_or_else(
        || verb.synopsis(),
        |kind| verb.synopsis().replacen("KIND", kind.name, 1),
    );
    document.heading(
        &synopsis,
        format!(": {}", kind.map_or(verb.about, |kind| kind.about)),
    );
    if kind.is_none() && verb.shape == Shape::KindFirst {
        let kinds = verb
            .kinds
            .iter()
            .map(|kind| (kind.name.to_owned(), kind.about.to_owned()))
            .collect();
        document
            .say(Role::Strong.of("Kinds"))
            .push(Block::Definitions(kinds));
    }
    let taken = options(
        kind.into_iter()
            .flat_map(|kind| kind.options)
            .chain(verb.all_options()),
    );
    if !taken.is_empty() {
        document
            .say(Role::Strong.of("Options"))
            .push(Block::Definitions(taken));
    }
    document
        .say(Role::Strong.of("Example"))
        .push(Block::Item(vec![
            Role::Code.of(kind.map_or(verb.example, |kind| kind.example)),
        ]));
    document
}

/// The help on one option of a verb, or of its kind if one is named.
pub(super) fn on_option(verb: &Verb, kind: Option<&Kind>, key: &str) -> Option<Document> {
    let kinds = kind.map_or(verb.kinds, std::slice::from_ref);
    let option = kinds
        .iter()
        .flat_map(|kind| kind.options)
        .chain(verb.all_options())
        .find(|option| option.key == key)?;
    Some(Document::of(Block::Definitions(options([option]))))
}

/// Every verb that has kinds of its own, with each of them.
fn kinds() -> impl Iterator<Item = (&'static Verb, &'static Kind)> {
    VERBS
        .iter()
        .filter(|verb| verb.shape == Shape::KindFirst)
        .flat_map(|&verb| verb.kinds.iter().map(move |kind| (verb, kind)))
}

pub(super) fn topics() -> impl Iterator<Item = &'static str> {
    let names = VERBS
        .iter()
        .map(|verb| verb.name)
        .chain(kinds().map(|(_, kind)| kind.name));
    names
        .chain(["formulas", "expressions"])
        .chain(DATASETS.iter().map(|dataset| dataset.name))
}

/// The help on a topic of one word, or on a verb and its kind.
pub(super) fn on(words: &[&str]) -> Result<Document> {
    let Some(&topic) = words.last() else {
        return Ok(overview());
    };
    let kind = kinds()
        .find(|(verb, kind)| kind.name == topic && (words.len() == 1 || verb.name == words[0]));
    let dataset = DATASETS.iter().find(|dataset| dataset.name == topic);
    let verb = if words.len() == 1 {
        Verb::named(topic)
    } else {
        None
    };
    Ok(match (verb, kind, dataset, topic) {
        (Some(verb), ..) => entry(verb, None),
        (_, Some((verb, kind)), ..) => entry(verb, Some(kind)),
        (_, _, Some(dataset), _) => Document::default()
            .heading(
                topic,
                format!(": {}. From {}.", dataset.about, dataset.credit),
            )
            .clone(),
        (.., "formula" | "formulas") => Document::of(Block::Definitions(pairs(FORMULAS))),
        _ if matches!(topic, "expressions" | "functions")
            || FUNCTIONS.iter().any(|function| function.name == topic) =>
        {
            Document::of(Block::Definitions(expressions()))
        }
        _ => bail!(
            "there is no help on `{topic}`; {}",
            suggestion(topic, topics())
        ),
    })
}
