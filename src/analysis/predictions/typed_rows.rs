//! Rows of which only some inputs are given. The others take typical values.

use crate::base::words::{brief, listed, suggestion};
use crate::base::{Result, ensure};
use crate::data::coded::Coded;
use crate::data::dimension::Dimension;
use crate::data::encoding::{Coding, Transform, Variable};
use crate::data::{Frame, dates, numbers};
use crate::model::Model;
use crate::syntax::{Expr, quote_name, quote_text};
use polars::prelude::{NamedFrom, PlIndexSet, Series};

/// The most inputs that a message names.
const MAX_NAMED: usize = 12;

/// How a variable reads the column `input`, unless it reads another or computes with it.
fn coding_of<'a>(variable: &'a Variable, input: &str) -> Option<&'a Coding> {
    if *variable.source().ok()? != Expr::name(input) {
        return None;
    }
    Some(match variable.transform {
        // Its levels are intervals, but the column holds numbers.
        Some(Transform::Cut { .. }) => &Coding::Number { fill: None },
        _ => &variable.coding,
    })
}

/// ISO dates or times, if `text` holds nothing else.
fn as_dates(text: &Series) -> Option<Series> {
    let days = text.str().ok()?.iter().map(|day| dates::parse_days(day?));
    dates::to_series(text.name(), days.collect::<Option<_>>()?).ok()
}

/// One of the columns that a model reads.
struct InputColumn<'a> {
    name: &'a str,
    /// How the model reads the column itself, unless it only computes with it.
    coding: Option<&'a Coding>,
    /// Its values in the training rows, which a saved model lacks.
    training: Option<Dimension>,
}

impl<'a> InputColumn<'a> {
    fn of(model: &'a Model, name: &'a str) -> Result<Self> {
        let mut variables = model.encoding().variables.iter();
        let coding = variables.find_map(|variable| coding_of(variable, name));
        let is_category = matches!(coding, Some(Coding::Category { .. }));
        let problem = model.training().ok().map(|training| &training.problem);
        let training = problem
            .map(|problem| Dimension::read(&problem.frame, name, &problem.rows, is_category));
        Ok(Self {
            name,
            coding,
            training: training.transpose()?,
        })
    }

    /// A column of the typical value, and how to say it. A saved model knows only what it imputes.
    fn typical(&self, rows: usize) -> Result<Option<(Series, String)>> {
        if let Some(training) = &self.training {
            let (value, spelt) = training.typical();
            return Ok(Some((training.column(vec![value; rows])?, spelt)));
        }
        Ok(match self.coding {
            Some(&Coding::Number { fill: Some(fill) }) => Some((
                numbers::to_series(self.name, vec![fill; rows]),
                brief(fill, 4),
            )),
            Some(Coding::Category {
                levels,
                fill: Some(fill),
                ..
            }) => {
                let level = levels[*fill as usize].as_str();
                let column = Series::new(self.name.into(), vec![level; rows]);
                Some((column, level.to_owned()))
            }
            _ => None,
        })
    }

    /// The given values, in the type that the model reads.
    fn converted(&self, given: &Series) -> Result<Series> {
        let is_number = match &self.training {
            Some(training) => training.levels.is_none(),
            None => matches!(self.coding, Some(Coding::Number { .. })),
        };
        let is_text = given.dtype().is_string();
        // A saved model does not know which of its numbers were dates.
        let is_date = self.training.as_ref().map(|training| training.is_date);
        if is_number
            && is_date != Some(false)
            && let Some(dates) = as_dates(given)
        {
            return Ok(dates);
        }
        let name = self.name;
        ensure!(
            is_date != Some(true) || given.dtype().is_temporal(),
            "`{name}=` takes a date, such as \"2024-01-31\""
        );
        ensure!(
            !(is_number && is_text),
            "`{name}=` takes a number, without quotes"
        );
        Ok(given.clone())
    }

    /// Fails on a level that the model cannot score.
    fn check_levels(&self, given: &Series) -> Result<()> {
        let Some(Coding::Category {
            levels,
            pooled: false,
            ..
        }) = self.coding
        else {
            return Ok(());
        };
        for level in Coded::of(given)?.levels {
            ensure!(
                levels.contains(&level),
                "`{}` has no level {} in the training rows; {}",
                self.name,
                quote_text(&level),
                suggestion(&level, levels.iter().map(String::as_str))
            );
        }
        Ok(())
    }

    /// A warning if a given number lies outside those of the training rows.
    fn extrapolation(&self, given: &Series) -> Option<String> {
        let training = self.training.as_ref()?;
        if training.levels.is_some() || training.is_date {
            return None;
        }
        let least = training.values.iter().copied().reduce(f64::min)?;
        let most = training.values.iter().copied().reduce(f64::max)?;
        // A limit that was typed as it is printed may be off in its last digits.
        let slack = 1e-6 * (most - least);
        let mut values = numbers::to_vec(given).ok()?.into_iter();
        let outside = values.find(|&value| value < least - slack || value > most + slack)?;
        Some(format!(
            "{} runs from {} to {} in the training rows, so the prediction at {} is a guess \
             beyond the data.",
            self.name,
            brief(least, 6),
            brief(most, 6),
            brief(outside, 6)
        ))
    }
}

impl Model {
    /// The columns that it reads from a frame, in the formula's order.
    pub fn input_columns(&self) -> Vec<String> {
        let variables = self.encoding().variables.iter();
        let names = variables.flat_map(|variable| variable.expression.names());
        let distinct: PlIndexSet<String> = names.collect();
        distinct.into_iter().collect()
    }

    /// Rows that the model can score, from a frame of some of its inputs. The others take the
    /// median or the commonest level of the training rows, and a note says which.
    pub fn complete_rows(&self, given: &Frame) -> Result<Frame> {
        let inputs = self.input_columns();
        for name in given.columns() {
            let is_it = |input: &String| given.column(input).is_ok_and(|own| own.name() == name);
            ensure!(
                inputs.iter().any(is_it),
                "`{}` has no input `{name}`; {}",
                self.name(),
                suggestion(name, inputs.iter().map(String::as_str))
            );
        }
        let mut columns = Vec::new();
        let mut notes = Vec::new();
        let mut held = Vec::new();
        let mut lacking = Vec::new();
        for name in &inputs {
            let input = InputColumn::of(self, name)?;
            let column = if let Ok(column) = given.column(name) {
                let column = input.converted(column)?;
                input.check_levels(&column)?;
                notes.extend(input.extrapolation(&column));
                column
            } else if let Some((column, spelt)) = input.typical(given.rows())? {
                held.push(format!("{name} = {spelt}"));
                column
            } else {
                lacking.push(format!("{}=", quote_name(name)));
                continue;
            };
            columns.push(column.with_name(name.into()));
        }
        ensure!(
            lacking.is_empty(),
            "`{}` was loaded from a file, which holds no typical values; also give {}",
            self.name(),
            listed(lacking, MAX_NAMED)
        );
        if !held.is_empty() {
            let held = listed(held, MAX_NAMED);
            notes.insert(0, format!("Inputs left out take typical values: {held}."));
        }
        let name = if given.rows() == 1 {
            "the typed row"
        } else {
            "the typed rows"
        };
        Ok(Frame::from_columns(columns)?.named(name).with_notes(notes))
    }
}
