//! A model's summary, and its working.

use super::document::number;
use super::{Block, Document, Role, Table, Text};
use crate::base::words::{counted, listed, significant};
use crate::model::{Coefficient, Explanation, Inference, Model};

const MAX_ROWS: usize = 70;
const MAX_COLUMNS: usize = 12;

pub(super) fn p_value(p: f64) -> String {
    if p < 1e-4 {
        "<0.0001".into()
    } else {
        format!("{p:.4}")
    }
}

/// `low to high`, or nothing.
fn range(ends: Option<(f64, f64)>, digits: usize) -> Text {
    let spelt = |(low, high)| {
        format!(
            "{} to {}",
            significant(low, digits),
            significant(high, digits)
        )
    };
    ends.map(spelt).unwrap_or_default().into()
}

/// A coefficient's odds ratio, and its interval.
fn odds_ratio(coefficient: &Coefficient, column: usize) -> (Text, Text) {
    // The exponential of an intercept is odds, not a ratio of odds.
    let (Some(estimate), Some((low, high)), 1..) =
        (coefficient.estimate, coefficient.interval(), column)
    else {
        return Default::default();
    };
    // Enough digits to tell a ratio near 1 from 1.
    let digits = (2.0 - (high - low).log10().floor()).clamp(3.0, 8.0) as usize;
    (
        number(Some(estimate.exp()), digits),
        range(Some((low.exp(), high.exp())), digits),
    )
}

/// A row for each coefficient, with its uncertainty.
fn inference_table(model: &Model, rows: &[Vec<Coefficient>]) -> Table {
    let classes = model.classes();
    let terms = model.terms();
    let several = rows.len() > 1;
    let tested = rows
        .iter()
        .flatten()
        .any(|coefficient| coefficient.p_value.is_some());
    let header = [
        several.then_some("class"),
        Some("term"),
        Some("estimate"),
        Some("std err"),
        tested.then_some("p"),
        model.has_odds().then_some("odds ratio"),
        Some("95% interval"),
    ];
    let mut table = Table::new(1 + usize::from(several), header.into_iter().flatten());
    let outputs = classes
        .iter()
        .zip(rows)
        .filter(|(_, row)| row[0].std_err.is_some());
    let entries: Vec<_> = outputs
        .flat_map(|(class, row)| {
            row.iter()
                .enumerate()
                .map(move |(column, coefficient)| (class, column, coefficient))
        })
        .collect();
    for &(class, column, coefficient) in entries.iter().take(MAX_ROWS) {
        let (ratio, interval) = if model.has_odds() && model.encoding().is_spline(column) {
            (Some(Text::default()), Text::default())
        } else if model.has_odds() {
            let (ratio, interval) = odds_ratio(coefficient, column);
            (Some(ratio), interval)
        } else {
            (None, range(coefficient.interval(), 4))
        };
        let cells = [
            several.then(|| if column == 0 { class.as_str() } else { "" }.into()),
            Some(terms[column].as_str().into()),
            Some(number(coefficient.estimate, 4)),
            Some(number(coefficient.std_err, 4)),
            tested.then(|| coefficient.p_value.map(p_value).unwrap_or_default().into()),
            ratio,
            Some(interval),
        ];
        table.row(cells.into_iter().flatten());
    }
    table.more(entries.len().saturating_sub(MAX_ROWS));
    table
}

/// A matrix with named rows and columns, cut to what can be read.
fn matrix_table(
    corner: &str,
    rows: &[String],
    columns: &[String],
    value: impl Fn(usize, usize) -> Option<f64>,
) -> Table {
    let shown = columns.len().min(MAX_COLUMNS);
    let more = (shown < columns.len()).then(|| format!("… {} more", columns.len() - shown));
    let mut table = Table::new(
        1,
        [corner.to_owned()]
            .into_iter()
            .chain(columns[..shown].iter().cloned())
            .chain(more),
    );
    for (i, name) in rows.iter().enumerate().take(MAX_ROWS) {
        table.row(
            [name.into()]
                .into_iter()
                .chain((0..shown).map(|j| number(value(i, j), 4))),
        );
    }
    table.more(rows.len().saturating_sub(MAX_ROWS));
    table
}

pub(super) fn summary(model: &Model) -> Document {
    let mut document = Document::default();
    let classes = model.classes();
    let kind = if model.name() == model.kind() {
        String::new()
    } else {
        format!("{}, ", model.kind())
    };
    document.heading(
        model.name(),
        format!(": {kind}{}", model.summary().description),
    );
    let outcome = match classes {
        [negative, positive] => format!("the positive class is {positive}, against {negative}"),
        _ => format!("the classes are {}", listed(classes, 8)),
    };
    document.say(format!(
        "{} on {} of {}; {outcome}",
        model.formula(),
        counted(model.rows(), "row"),
        model.frame_name()
    ));
    match model.coefficients() {
        Some(rows) if model.summary().std_err.is_some() => {
            document.push(Block::Table(inference_table(model, &rows)));
        }
        Some(rows) => {
            let columns = if rows.len() == 1 {
                &["estimate".to_owned()]
            } else {
                classes
            };
            document.push(Block::Table(matrix_table(
                "term",
                &model.terms(),
                columns,
                |j, k| rows[k][j].estimate,
            )));
        }
        None => {
            document.say(Role::Faint.of(format!(
                "Its boundary is curved, so it has no single w and b; `explain {}` shows its \
                 parameters.",
                model.name()
            )));
        }
    }
    if let Some(rows) = model
        .coefficients()
        .filter(|rows| rows.len() > 1 && model.summary().std_err.is_some())
    {
        let reference = if rows[0][0].std_err.is_none() {
            classes[0].as_str()
        } else {
            "the geometric mean of the classes"
        };
        document.say(Role::Faint.of(format!("The odds are against {reference}.")));
    }
    let mut facts = vec![counted(model.parameter_count(), "parameter")];
    facts.extend(
        model
            .log_lik()
            .map(|log_lik| format!("log-likelihood {}", significant(log_lik, 6))),
    );
    if model.iterations() > 0 {
        facts.push(format!(
            "{} {}",
            if model.converged() {
                "converged in"
            } else {
                "stopped after"
            },
            counted(model.iterations(), "step")
        ));
    }
    document.say(facts.join(", "));
    if let Some(Inference {
        lr_statistic,
        lr_df,
        lr_p,
        aic,
        bic,
    }) = model.inference()
    {
        let test = format!(
            "likelihood-ratio test against no inputs: χ²({lr_df}) = {}, p {}{}",
            significant(lr_statistic, 4),
            if lr_p < 1e-4 { "" } else { "= " },
            p_value(lr_p)
        );
        document.say(format!("AIC {aic:.1}, BIC {bic:.1}; {test}"));
    }
    document.notes(model.notes());
    document
}

pub(super) fn explanation(Explanation { model, sections }: &Explanation) -> Document {
    let mut document = Document::default();
    document.heading(
        model.name(),
        format!(
            ": {} on {} of {}",
            model.formula(),
            counted(model.rows(), "row"),
            model.frame_name()
        ),
    );
    for section in sections {
        document.push(Block::Gap).say(format!(
            "{}{}",
            section.caption,
            if section.values.is_empty() { "." } else { ":" }
        ));
        if !section.values.is_empty() {
            document.push(Block::Table(matrix_table(
                "",
                &section.rows,
                &section.columns,
                |i, j| Some(section.values[(i, j)]),
            )));
        }
    }
    document
}
