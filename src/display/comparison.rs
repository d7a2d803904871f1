//! The comparison, on one screen: the scores, the weights, the assumptions, then the verdict.

use super::document::number;
use super::{Block, Document, Role, Table, Text};
use crate::base::words::{brief, counted, listed};
use crate::evaluate::{Comparison, Contender, Holds, Score};
use crate::model::Model;

/// Rows of weights that fit beside everything else.
const MAX_TERMS: usize = 5;

fn is_generative(model: &Model) -> bool {
    model.parameters().rule().gaussians().is_some()
}

fn scores(comparison: &Comparison) -> Table {
    let four = |contender: &Contender| {
        [
            Some(contender.accuracy),
            contender.log_loss,
            contender.brier,
            contender.auc,
        ]
    };
    let cell = |score: Option<Score>, role: Role| match score {
        Some(Score {
            value,
            margin: Some(margin),
        }) => role.of(format!("{value:.3} ± {margin:.3}")),
        Some(Score {
            value,
            margin: None,
        }) => role.of(format!("{value:.3}")),
        None => Role::Faint.of("–"),
    };
    let mut table = Table::new(
        1,
        [
            "held-out score",
            "accuracy ↑",
            "log loss ↓",
            "Brier ↓",
            "AUC ↑",
        ],
    );
    for contender in &comparison.contenders {
        let role = if comparison.winner.as_ref() == Some(&contender.name) {
            Role::Good
        } else {
            Role::Plain
        };
        table.row(
            [role.of(&contender.name)]
                .into_iter()
                .chain(four(contender).map(|score| cell(score, role))),
        );
    }
    table.row(
        [Role::Faint.of("baseline")]
            .into_iter()
            .chain(four(&comparison.baseline).map(|score| cell(score, Role::Faint))),
    );
    table
}

/// Each linear model's log-odds of the last class against the first, and every model's count of
/// parameters.
fn weights(models: &[Model]) -> Table {
    let classes = models[0].classes();
    let first = &classes[0];
    let last = &classes[classes.len() - 1];
    let of_model = |model: &Model| -> Vec<(String, Option<f64>)> {
        let (Some(rows), Some(from), Some(to)) = (
            model.coefficients(),
            model.classes().iter().position(|c| c == first),
            model.classes().iter().position(|c| c == last),
        ) else {
            return Vec::new();
        };
        let weight = |class: usize, column: usize| {
            if rows.len() == 1 {
                rows[0][column].estimate.map(|w| w * class as f64)
            } else {
                rows[class][column].estimate
            }
        };
        model
            .terms()
            .into_iter()
            .enumerate()
            .map(|(column, term)| {
                (
                    term,
                    weight(to, column)
                        .zip(weight(from, column))
                        .map(|(a, b)| a - b),
                )
            })
            .collect()
    };
    let all: Vec<_> = models.iter().map(of_model).collect();
    let mut seen = std::collections::HashSet::new();
    let terms: Vec<&String> = all
        .iter()
        .flatten()
        .filter(|(_, weight)| weight.is_some())
        .map(|(term, _)| term)
        .filter(|term| seen.insert(*term))
        .collect();
    let shown = if terms.len() > MAX_TERMS {
        MAX_TERMS - 1
    } else {
        terms.len()
    };

    let corner = if terms.is_empty() {
        String::new()
    } else {
        format!(
            "{} of {last} to {first}",
            if models
                .iter()
                .all(|model| model.has_odds() || model.parameters().linear().is_none())
            {
                "log-odds"
            } else {
                "score"
            }
        )
    };
    let mut table = Table::new(
        1,
        [corner.as_str()]
            .into_iter()
            .chain(models.iter().map(Model::name)),
    );
    for (place, &term) in terms[..shown].iter().enumerate() {
        let cells = all.iter().map(|weights| {
            number(
                weights
                    .iter()
                    .find(|(name, _)| name == term)
                    .and_then(|(_, weight)| *weight),
                4,
            )
        });
        table.row(
            [if place == 0 {
                "b".into()
            } else {
                format!("w {term}").into()
            }]
            .into_iter()
            .chain(cells),
        );
    }
    table.more(terms.len() - shown);
    table.row(
        ["parameters estimated".into()].into_iter().chain(
            models
                .iter()
                .map(|model| Text::from(model.parameter_count().to_string())),
        ),
    );
    table
}

pub(super) fn document(comparison: &Comparison) -> Document {
    let mut document = Document::default();
    let models = &comparison.models;
    let method = format!(
        "{}{}",
        if comparison.folds.is_some() {
            "tested in "
        } else {
            ""
        },
        comparison.method()
    );
    let subject = if models
        .iter()
        .all(|model| model.formula() == models[0].formula())
    {
        models[0].formula()
    } else {
        models[0].encoding().target.label()
    };
    document.heading(
        &subject,
        format!(
            ": {} of {}, {method}",
            counted(comparison.rows, "row"),
            comparison.frame
        ),
    );
    document.push(Block::Table(scores(comparison)));
    document.say(
        Role::Faint.of("± is a 95% interval. The baseline always guesses the class frequencies."),
    );
    if let Some(error) = comparison.bayes_error {
        document.say(format!(
            "The Bayes error is {error:.3}: in the long run no classifier's accuracy passes {:.3}.",
            1.0 - error
        ));
    }
    document
        .push(Block::Gap)
        .push(Block::Table(weights(models)));
    if let Some(angle) = comparison.angle {
        let pair = listed(
            models
                .iter()
                .filter(|model| model.parameters().rule().linear().is_some())
                .map(Model::name)
                .take(2),
            2,
        );
        document.say(Role::Faint.of(format!(
            "The w of {pair} are {angle:.1}° apart, on standardised terms."
        )));
    }
    document.push(Block::Gap);

    let named = |generative: bool| {
        models
            .iter()
            .filter(|model| is_generative(model) == generative)
            .map(Model::name)
            .collect::<Vec<_>>()
    };
    let generative = named(true);
    let assumption = &comparison.assumption;
    let holds = match assumption.holds {
        Holds::Well => "holds well",
        Holds::Roughly => "holds roughly",
        Holds::Poorly => "does not hold",
    };
    match generative[..] {
        [] => document.say(format!(
            "LDA would assume Gaussian classes with one covariance. That {holds}:"
        )),
        [only]
            if models
                .iter()
                .any(|model| model.name() == only && model.kind() == "lda") =>
        {
            document.heading(
                only,
                format!(" (generative) assumes Gaussian classes, one covariance. That {holds}:"),
            )
        }
        _ => document.heading(
            &listed(&generative, 6),
            format!(" (generative): LDA's assumption of one Gaussian shape {holds}:"),
        ),
    };
    document.push(Block::Item(vec![
        Role::Faint.of("spread: "),
        (&assumption.spread).into(),
    ]));
    document.push(Block::Item(vec![
        Role::Faint.of("shape: "),
        (&assumption.shape).into(),
    ]));
    let discriminative = named(false);
    if !discriminative.is_empty() {
        let verb = if discriminative.len() == 1 {
            "(discriminative) assumes"
        } else {
            "(discriminative) assume"
        };
        document.heading(
            &listed(&discriminative, 6),
            format!(" {verb} nothing about how the inputs are spread."),
        );
    }
    let separated = comparison
        .contenders
        .iter()
        .filter_map(|contender| contender.separated_folds)
        .max();
    if let (Some(separated @ 1..), Some(folds), Some(repeats)) =
        (separated, comparison.folds, comparison.repeats)
    {
        let folds = folds * repeats;
        document.push(Block::Item(vec![
            format!("The classes were separated in {separated} of {folds} folds.").into(),
        ]));
    }
    if let Some(test) = &comparison.lr_test {
        document.say(format!(
            "Likelihood-ratio test of what {} adds to {}: χ² = {} on {} df, p = {}.",
            test.big,
            test.small,
            brief(test.statistic, 4),
            test.df,
            brief(test.p, 2)
        ));
    }
    document
        .push(Block::Paragraph(vec![
            Role::Good.of("Verdict: "),
            Role::Strong.of(&comparison.verdict),
        ]))
        .notes(&comparison.notes);
    document
}
