//! A comparison. Its face fits one screen: the scores, the verdict, why, and what to do next. Its
//! explanation has the rest.

use super::document::number;
use super::{Block, Document, Role, Table, Terminal};
use crate::base::words::{brief, count, counted, listed};
use crate::evaluate::{Comparison, Contender, Holds, Reason, Score};
use crate::model::Model;
use unicode_width::UnicodeWidthStr;

/// The face shows the weights only if it can show them all in this many rows.
const FEW_TERMS: usize = 5;
/// The width of the classic terminal.
const SCREEN_COLUMNS: usize = 80;
/// Its 24 lines, less one for the next prompt.
const SCREEN_LINES: usize = 23;

fn is_generative(model: &Model) -> bool {
    model.parameters().rule().gaussians().is_some()
}

fn is_linear(model: &Model) -> bool {
    model.parameters().rule().linear().is_some()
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

/// Each linear model's b and w for the log-odds of `class` against the first class.
fn weights(models: &[Model], class: &String) -> Table {
    let first = &models[0].classes()[0];
    let of_model = |model: &Model| -> Vec<(String, Option<f64>)> {
        let (Some(rows), Some(from), Some(to)) = (
            model.coefficients(),
            model.classes().iter().position(|c| c == first),
            model.classes().iter().position(|c| c == class),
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
    let models: Vec<&Model> = models.iter().filter(|model| is_linear(model)).collect();
    let all: Vec<_> = models.iter().copied().map(of_model).collect();
    let mut seen = std::collections::HashSet::new();
    let terms: Vec<&String> = all
        .iter()
        .flatten()
        .filter(|(_, weight)| weight.is_some())
        .map(|(term, _)| term)
        .filter(|term| seen.insert(*term))
        .collect();

    let corner = if terms.is_empty() {
        String::new()
    } else {
        format!(
            "{} of {class} to {first}",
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
            .chain(models.iter().map(|model| model.name())),
    );
    for (place, &term) in terms.iter().enumerate() {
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
    table
}

/// What was compared, on which rows, and how.
fn title(comparison: &Comparison) -> Document {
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
    document
}

/// A statement to copy. It is never wrapped, since a break would end it early.
fn statement(text: &str) -> Block {
    Block::Verbatim(Role::Code.of(format!("  {text}")))
}

/// Gives each reason with its share of the gap, and the first `checks` of them with their checks.
fn why(document: &mut Document, comparison: &Comparison, checks: usize) {
    let label = || Role::Good.of("Why: ");
    if let Some(agreement) = &comparison.agreement {
        document.push(Block::Paragraph(vec![label(), agreement.into()]));
    }
    for (place, reason) in comparison.reasons.iter().enumerate() {
        let has_check = place < checks;
        document.push(Block::Paragraph(vec![
            if place == 0 {
                label()
            } else {
                Role::Good.of("Also: ")
            },
            (&reason.text).into(),
            Role::Strong.of(format!(" {}", share(reason))),
            if has_check { " To check:" } else { "" }.into(),
        ]));
        if has_check {
            document.push(statement(&reason.check));
        }
    }
}

fn share(reason: &Reason) -> String {
    match (100.0 * reason.share).round() {
        100.0.. => "That is the whole gap.".to_owned(),
        percent => format!("That is {percent}% of the gap."),
    }
}

/// The statements to try next. Their purposes are comments, so that a whole line can be pasted.
fn next(document: &mut Document, comparison: &Comparison) {
    let steps = comparison.next_steps();
    let longest_purpose = steps.iter().map(|step| step.purpose.width()).max();
    let room = SCREEN_COLUMNS - "    # ".len() - longest_purpose.unwrap_or(0);
    let widths = steps.iter().map(|step| step.statement.width());
    let aligned = widths.filter(|&width| width <= room).max().unwrap_or(0);
    document.say(Role::Good.of("Next:"));
    for step in &steps {
        let padding = " ".repeat(aligned.saturating_sub(step.statement.width()));
        let line = format!("{}{padding}  # {}", step.statement, step.purpose);
        let fits = "  ".len() + line.width() <= SCREEN_COLUMNS;
        document.push(statement(if fits { &line } else { &step.statement }));
    }
}

fn face(comparison: &Comparison, weights: Option<Table>, is_spaced: bool) -> Document {
    let mut document = title(comparison);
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
    if let Some(weights) = weights {
        document.push(Block::Gap).push(Block::Table(weights));
    }
    if is_spaced {
        document.push(Block::Gap);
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
    document.push(Block::Paragraph(vec![
        Role::Good.of("Verdict: "),
        Role::Strong.of(&comparison.verdict),
    ]));
    why(&mut document, comparison, 1);
    next(&mut document, comparison);
    document.notes(&comparison.notes);
    document
}

fn fits_the_screen(document: &Document) -> bool {
    let screen = Terminal {
        columns: SCREEN_COLUMNS,
        ..Terminal::default()
    };
    // The terminal itself folds a line that is too long.
    let height = |line: &str| line.width().div_ceil(SCREEN_COLUMNS).max(1);
    document.text(screen).lines().map(height).sum::<usize>() <= SCREEN_LINES
}

/// The fullest face that fits the screen. The weights go first, and then the blank line.
pub(super) fn document(comparison: &Comparison) -> Document {
    let models = &comparison.models;
    let classes = models[0].classes();
    let weights = weights(models, &classes[classes.len() - 1]);
    let are_few = (1..=FEW_TERMS).contains(&weights.rows.len());
    let fullest = face(comparison, are_few.then_some(weights), true);
    [fullest, face(comparison, None, true)]
        .into_iter()
        .find(fits_the_screen)
        .unwrap_or_else(|| face(comparison, None, false))
}

/// Every weight, how many parameters lie behind them, and the angle between the two w.
fn parameters(document: &mut Document, comparison: &Comparison) {
    let models = &comparison.models;
    for class in &models[0].classes()[1..] {
        let table = weights(models, class);
        if !table.rows.is_empty() {
            document.push(Block::Table(table)).push(Block::Gap);
        }
    }
    let counts = models
        .iter()
        .map(|model| format!("{} for {}", count(model.parameter_count()), model.name()));
    document.say(format!(
        "The parameters estimated are {}.",
        listed(counts, models.len())
    ));
    if let Some(angle) = comparison.angle {
        let linear = models.iter().filter(|model| is_linear(model));
        let pair = listed(linear.map(Model::name).take(2), 2);
        document.say(format!(
            "The w of {pair} are {angle:.1}° apart, on standardised terms."
        ));
    }
}

/// What the generative models assume, and how well it holds. Without one, it bears on nothing.
fn assumptions(document: &mut Document, comparison: &Comparison) {
    let (generative, discriminative): (Vec<&Model>, Vec<&Model>) = comparison
        .models
        .iter()
        .partition(|model| is_generative(model));
    let names = |models: &[&Model]| listed(models.iter().map(|model| model.name()), 6);
    let assumption = &comparison.assumption;
    let holds = match assumption.holds {
        Holds::Well => "holds well",
        Holds::Roughly => "holds roughly",
        Holds::Poorly => "does not hold",
    };
    let claim = match generative[..] {
        [] => return,
        [only] if only.kind() == "lda" => {
            format!(" (generative) assumes Gaussian classes, one covariance. That {holds}:")
        }
        _ => format!(" (generative): LDA's assumption of one Gaussian shape {holds}:"),
    };
    document
        .push(Block::Gap)
        .heading(&names(&generative), claim);
    for (half, finding) in [
        ("spread: ", &assumption.spread),
        ("shape: ", &assumption.shape),
    ] {
        document.push(Block::Item(vec![Role::Faint.of(half), finding.into()]));
    }
    let verb = match discriminative.len() {
        0 => return,
        1 => "assumes",
        _ => "assume",
    };
    document.heading(
        &names(&discriminative),
        format!(" (discriminative) {verb} nothing about how the inputs are spread."),
    );
}

fn separation(document: &mut Document, comparison: &Comparison) {
    let (Some(folds), Some(repeats)) = (comparison.folds, comparison.repeats) else {
        return;
    };
    for contender in &comparison.contenders {
        if let Some(separated @ 1..) = contender.separated_folds {
            document.say(format!(
                "For {}, the classes were separated in {separated} of {} folds.",
                contender.name,
                folds * repeats
            ));
        }
    }
}

impl Comparison {
    /// What lies behind the verdict: all the weights, the counts of parameters, the tests of the
    /// Gaussian assumption, and every reason with its check.
    pub fn explain(&self) -> Document {
        let mut document = title(self);
        parameters(&mut document, self);
        assumptions(&mut document, self);
        separation(&mut document, self);
        if self.agreement.is_some() || !self.reasons.is_empty() {
            document.push(Block::Gap);
        }
        why(&mut document, self, self.reasons.len());
        document
    }
}
