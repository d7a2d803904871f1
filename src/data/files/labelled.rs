//! Stata's and SPSS's columns of codes, whose labels say what the codes mean.

use super::Loaded;
use crate::base::Result;
use crate::base::words::listed;
use crate::data::coded::Coded;
use crate::data::ordered;
use crate::syntax::{quote_name, quote_text};
use polars::prelude::*;

/// The label of each code, by the code's spelling as a level.
pub(super) type Labels = PlHashMap<String, String>;

/// Gathers a file's columns, with labels in place of codes where every value has one.
#[derive(Default)]
pub(super) struct Labelled {
    pub columns: Vec<Column>,
    /// Each column that keeps its codes, with those of them that have labels.
    partly: Vec<String>,
}

impl Labelled {
    /// A partly labelled column stays as it is: it is nearly always a quantity, such as an age with
    /// 90 for "90 or more", or a scale with labels at its ends.
    pub fn push(&mut self, column: Series, labels: &Labels) -> Result<()> {
        if labels.is_empty() {
            self.columns.push(column.into());
            return Ok(());
        }
        let Coded { codes, levels } = Coded::of(&column)?;
        let found: Vec<(&String, &String)> = (levels.iter())
            .filter_map(|code| {
                Some((
                    code,
                    labels.get(code).filter(|label| !label.trim().is_empty())?,
                ))
            })
            .collect();
        if found.len() == levels.len() && !found.is_empty() {
            let names = distinct_names(&found);
            let text = Coded {
                codes,
                levels: names.clone(),
            }
            .to_series(column.name());
            self.columns
                .push(ordered::with_order(&text, &names)?.into());
            return Ok(());
        }
        if !found.is_empty() {
            let meanings = found
                .iter()
                .map(|(code, label)| format!("{code} is {}", quote_text(label)));
            self.partly.push(format!(
                "{} ({})",
                quote_name(column.name()),
                listed(meanings, 3)
            ));
        }
        self.columns.push(column.into());
        Ok(())
    }

    pub fn into_loaded(self, format: &str, options: &super::Load) -> Result<Loaded> {
        let mut loaded = options.typed(format, DataFrame::new_infer_height(self.columns))?;
        if !self.partly.is_empty() {
            loaded.notes.push(format!(
                "Only some values have labels in {}, so the codes are kept. If one stands for no \
                 answer, `filter` its rows out.",
                listed(self.partly, 4)
            ));
        }
        Ok(loaded)
    }
}

/// The labels, each followed by its code where two codes share it, so that they stay apart.
fn distinct_names(labelled: &[(&String, &String)]) -> Vec<String> {
    let mut uses = PlHashMap::<&str, usize>::default();
    for (_, label) in labelled {
        *uses.entry(label).or_default() += 1;
    }
    let name = |&(code, label): &(&String, &String)| match uses[label.as_str()] {
        1 => label.clone(),
        _ => format!("{label} ({code})"),
    };
    labelled.iter().map(name).collect()
}

/// Numbers as a column of integers if they all are, since these formats store counts and
/// identifiers as decimals. NaN is missing.
pub(super) fn narrowed(name: &str, values: Vec<f64>) -> Result<Series> {
    /// Beyond 2⁵³ every double is whole.
    const MAX_EXACT: f64 = 9_007_199_254_740_992.0;
    let is_whole = values
        .iter()
        .all(|value| value.is_nan() || (value.fract() == 0.0 && value.abs() < MAX_EXACT));
    let column = crate::data::numbers::to_series(name, values);
    Ok(if is_whole {
        column.cast(&DataType::Int64)?
    } else {
        column
    })
}
