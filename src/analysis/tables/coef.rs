//! The coefficients as a table for a paper, with intervals and odds ratios.

use crate::analysis::level::Level;
use crate::base::words::listed;
use crate::base::{Control, Result, bail, ensure, setters};
use crate::data::{Frame, numbers};
use crate::model::{Coefficient, EstimatorKind, Model};
use crate::numeric::map_tasks;
use polars::prelude::{NamedFrom, Series};
use std::ops::Range;

/// How the interval of a coefficient is found.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Interval {
    /// The estimate, plus or minus a multiple of its standard error.
    #[default]
    Wald,
    /// The values that a likelihood-ratio test would not reject, as in R's `confint`.
    Profile,
}

/// The table of a linear model's coefficients.
///
/// ```
/// use logitlab::analysis::{Coef, Interval};
/// use logitlab::prelude::*;
/// let model = Logistic::default().fit(&load("penguins")?, "sex ~ bill_depth_mm")?;
/// let table = Coef::default().interval(Interval::Profile).run(&model)?;
/// assert!(table.numbers("or_low")?[1] > 1.0);
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Coef {
    level: Option<f64>,
    interval: Interval,
    crude: bool,
    control: Control,
}

impl Model {
    /// Its coefficients, with Wald's 95% intervals and odds ratios. [`Coef`] has the options.
    pub fn coef(&self) -> Result<Frame> {
        Coef::default().run(self)
    }
}

/// A coefficient and its interval. What is unknown is NaN.
#[derive(Clone)]
struct Row {
    /// Its class's place among those that have weights.
    output: usize,
    column: usize,
    coefficient: Coefficient,
    interval: Range<f64>,
}

impl Row {
    fn estimate(&self) -> f64 {
        self.coefficient.estimate.unwrap_or(f64::NAN)
    }

    fn std_err(&self) -> f64 {
        self.coefficient.std_err.unwrap_or(f64::NAN)
    }
}

/// Whether the first class is the one that the others are measured against.
fn has_reference(model: &Model) -> bool {
    let affine = model.parameters().rule().linear();
    affine.is_some_and(|affine| affine.weights.len() < model.classes().len())
}

/// Every coefficient but the reference class's, with Wald's interval.
fn wald_rows(model: &Model, z: f64) -> Result<Vec<Row>> {
    let Some(outputs) = model.coefficients() else {
        bail!(
            "`{}` is not linear, so it has no coefficients; `explain` shows its parameters",
            model.name()
        );
    };
    let skipped = usize::from(outputs.len() > 1 && has_reference(model));
    let mut rows = Vec::new();
    for (output, coefficients) in outputs.into_iter().skip(skipped).enumerate() {
        for (column, coefficient) in coefficients.into_iter().enumerate() {
            let mut row = Row {
                output,
                column,
                coefficient,
                interval: 0.0..0.0,
            };
            let margin = z * row.std_err();
            row.interval = row.estimate() - margin..row.estimate() + margin;
            rows.push(row);
        }
    }
    Ok(rows)
}

/// A column of a value of each row.
fn series(name: &str, rows: &[Row], value: impl Fn(&Row) -> f64) -> Series {
    numbers::to_series(name, rows.iter().map(value).collect())
}

/// The odds ratios and the ends of their intervals, under these names.
fn odds_ratios([ratio, low, high]: [&str; 3], rows: &[Row], model: &Model) -> [Series; 3] {
    let ratio_of = |row: &Row, weight: f64| {
        if model.encoding().is_spline(row.column) {
            f64::NAN
        } else {
            weight.exp()
        }
    };
    [
        series(ratio, rows, |row| ratio_of(row, row.estimate())),
        series(low, rows, |row| ratio_of(row, row.interval.start)),
        series(high, rows, |row| ratio_of(row, row.interval.end)),
    ]
}

impl Coef {
    setters! {
        /// The intervals' confidence level, 0.95 by default.
        level: Some(f64),
        /// How the intervals are found.
        interval: (Interval),
        /// Adds each input's odds ratio in a fit of its own, to the same rows.
        crude: (bool),
        /// Lets another thread watch and stop the work.
        control: (Control),
    }

    /// The coefficients of a model, with intervals of the chosen kind.
    fn rows(&self, model: &Model, z: f64) -> Result<Vec<Row>> {
        let mut rows = wald_rows(model, z)?;
        if self.interval == Interval::Wald {
            return Ok(rows);
        }
        if let Some(reason) = model.why_no_likelihood_ratio() {
            bail!(
                "`{}` has no profile intervals, because {reason}. Without `interval=profile`, \
                 `coef` shows what it has",
                model.name()
            );
        }
        if model.summary().std_err.is_none() {
            return Err(model.lacks_covariance());
        }
        let centre = model.parameters().rule().centre();
        let centred = model.likelihood(centre, &self.control)?;
        // The reported intercept is the score where every term is zero.
        let uncentred = model.likelihood(&vec![0.0; centre.len()], &self.control)?;
        let profile = |number: usize, _: &Control| {
            let row = &rows[number];
            let margin = z * row.std_err();
            if margin.is_nan() || margin == 0.0 {
                return Ok(row.interval.clone());
            }
            let likelihood = if row.column == 0 {
                &uncentred
            } else {
                &centred
            };
            let below = likelihood.profile(row.output, row.column, z, -margin)?;
            let above = likelihood.profile(row.output, row.column, z, margin)?;
            Ok(row.estimate() + below..row.estimate() + above)
        };
        let cells = model.rows() * centre.len();
        let intervals = map_tasks("profiles", rows.len(), cells, &self.control, profile)?;
        for (row, interval) in rows.iter_mut().zip(intervals) {
            row.interval = interval;
        }
        Ok(rows)
    }

    /// For each of `rows`, the same coefficient when its term is fitted alone.
    fn crude_rows(
        &self,
        model: &Model,
        rows: &[Row],
        z: f64,
        notes: &mut Vec<String>,
    ) -> Result<Vec<Row>> {
        ensure!(
            model.has_odds(),
            "`{}` has no odds ratios, so it has no crude ones; fit a logistic model",
            model.name()
        );
        if let Some(reason) = model.why_no_likelihood() {
            bail!(
                "`{}` has no crude odds ratios, because {reason}",
                model.name()
            );
        }
        let blank = |row: &Row| Row {
            coefficient: Coefficient::default(),
            interval: f64::NAN..f64::NAN,
            ..*row
        };
        let mut crude: Vec<Row> = rows.iter().map(blank).collect();
        let width = model.terms().len();
        let mut unfitted = Vec::new();
        for term in model.formula_terms()? {
            if term.atoms.len() > 1 || term.columns.is_empty() {
                continue;
            }
            let alone = model.with_only(&term.columns, &self.control)?;
            if alone.why_no_likelihood().is_some() {
                unfitted.push(term.name);
                continue;
            }
            for row in wald_rows(&alone, z)?
                .into_iter()
                .filter(|row| (1..=term.columns.len()).contains(&row.column))
            {
                let place = row.output * width + term.columns[row.column - 1];
                crude[place] = row;
            }
        }
        notes.push(
            "A crude odds ratio is from a fit of that input alone to the same rows, with Wald's \
             interval."
                .into(),
        );
        if !unfitted.is_empty() {
            notes.push(format!(
                "No such fit was found for {}.",
                listed(unfitted, 6)
            ));
        }
        Ok(crude)
    }

    /// A row for each coefficient: `term`, `estimate`, `std_err`, `low`, `high` and `p`, and for
    /// log-odds `odds_ratio`, `or_low` and `or_high`. With more than two classes, `class` is first.
    pub fn run(&self, model: &Model) -> Result<Frame> {
        let level = Level::new(self.level)?;
        let rows = self.rows(model, level.z())?;
        let classes = model.classes();
        let text = |name: &str, of: fn(&Coefficient) -> &str| {
            let values: Vec<&str> = rows.iter().map(|row| of(&row.coefficient)).collect();
            Series::new(name.into(), values)
        };
        let mut columns = Vec::new();
        if classes.len() > 2 {
            columns.push(text("class", |coefficient| &coefficient.class));
        }
        columns.extend([
            text("term", |coefficient| &coefficient.term),
            series("estimate", &rows, Row::estimate),
            series("std_err", &rows, Row::std_err),
            series("low", &rows, |row| row.interval.start),
            series("high", &rows, |row| row.interval.end),
            series("p", &rows, |row| {
                row.coefficient.p_value.unwrap_or(f64::NAN)
            }),
        ]);
        if model.has_odds() && has_reference(model) {
            columns.extend(odds_ratios(
                ["odds_ratio", "or_low", "or_high"],
                &rows,
                model,
            ));
        }

        let mut notes = Vec::new();
        if model.summary().std_err.is_none() {
            notes.push(format!(
                "There are no intervals: {}.",
                model.lacks_covariance()
            ));
        } else if model.estimator() == EstimatorKind::Ridge {
            notes.push(
                "A penalty shrinks these weights, so the intervals are rough and there is no p."
                    .into(),
            );
        }
        if self.crude {
            let crude = self.crude_rows(model, &rows, level.z(), &mut notes)?;
            columns.extend(odds_ratios(
                ["crude_or", "crude_low", "crude_high"],
                &crude,
                model,
            ));
        }
        let contrast = match classes {
            [first, second] => format!("{second} against {first}"),
            _ if has_reference(model) => format!("each class against {}", classes[0]),
            _ => "each class's score".to_owned(),
        };
        let kind = match self.interval {
            Interval::Wald => "Wald",
            Interval::Profile => "profile",
        };
        if self.level.is_some() || self.interval != Interval::Wald {
            // A note stays with the table when it is given another name.
            notes.push(format!("These are {} {kind} intervals.", level.percent()));
        }
        let name = format!(
            "Coefficients of {}, for {contrast}, with {} {kind} intervals",
            model.name(),
            level.percent()
        );
        Ok(Frame::from_columns(columns)?.named(&name).with_notes(notes))
    }
}
