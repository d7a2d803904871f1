//! Finds the single rows that lie so far out in an input that they could decide a comparison by themselves.

use crate::base::Result;
use crate::base::words::{brief, count};
use crate::data::encoding::Encoding;
use crate::numeric::{Data, Standardizer, vectorised};

/// A wild value lies at least this many of the other rows' standard deviations from their mean.
const MIN_DISTANCE: f64 = 10.0;
/// More wild rows than this are a heavy tail, which is a fact about the table that a comparison should reflect.
const MAX_WILD_ROWS: usize = 3;

/// A row that holds more of an input's variance than all the other rows together.
pub(super) struct WildRow {
    /// Its number in the frame, from zero.
    pub row: usize,
    term: String,
    value: f64,
    /// The least and the greatest value in the other rows.
    others: (f64, f64),
    /// In the other rows' standard deviations.
    distance: f64,
}

impl WildRow {
    pub fn note(&self) -> String {
        format!(
            "Row {} is left out of these scores, so that it cannot decide the verdict: its {} is {}, and the other rows' \
             run from {} to {}. Check that value.",
            count(self.row + 1),
            self.term,
            brief(self.value, 4),
            brief(self.others.0, 4),
            brief(self.others.1, 4)
        )
    }
}

/// The wild row of one column of the design, if it has one.
fn in_column(data: Data, column: usize, mean: f64, term: String) -> Option<WildRow> {
    let matrix = data
        .with_design(&data.design.select(&[0, column]))
        .to_matrix();
    let mut values: Vec<f64> = matrix.column(1).iter().copied().collect();
    let farthest = (0..values.len()).max_by(|&a, &b| {
        (values[a] - mean)
            .abs()
            .total_cmp(&(values[b] - mean).abs())
    })?;
    let value = values.swap_remove(farthest);
    let (centre, sd) = super::metrics::mean_and_sd(&values);
    let distance = (value - centre).abs() / sd;
    // With no spread in the other rows, the column is a rare flag and its one row is no error.
    if !distance.is_finite() || distance < MIN_DISTANCE || distance * distance < values.len() as f64
    {
        return None;
    }
    let others = values
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &value| {
            (low.min(value), high.max(value))
        });
    Some(WildRow {
        row: data.rows.row(farthest),
        term,
        value,
        others,
        distance,
    })
}

/// The wild rows, the wildest first. Of many, only the wildest is given.
pub(super) fn find(data: Data, encoding: &Encoding) -> Result<Vec<WildRow>> {
    let Standardizer { mean, sd, .. } = Standardizer::of(data)?;
    let is_number = |&column: &usize| {
        encoding.terms[column - 1]
            .iter()
            .all(|part| part.level.is_none())
    };
    let columns: Vec<usize> = (1..data.design.width()).filter(is_number).collect();
    // One quick pass flags the columns where some (x − mean)² comes near half of n·sd².
    let reach = (0.4 * data.rows.len() as f64).sqrt();
    let flags = data.sum(1, columns.len(), |flags, (), tile| {
        for (flag, &column) in flags.iter_mut().zip(&columns) {
            let (mean, limit) = (mean[column], reach * sd[column]);
            let values = tile.column(column).unwrap_or_default();
            *flag += f64::from(vectorised!(
                values
                    .iter()
                    .fold(false, |any, x| any | ((x - mean).abs() > limit))
            ));
        }
    })?;
    let flagged = columns
        .into_iter()
        .zip(flags)
        .filter(|(_, flag)| *flag > 0.0);
    let mut wild: Vec<WildRow> = flagged
        .filter_map(|(column, _)| in_column(data, column, mean[column], encoding.name(column)))
        .collect();
    wild.sort_by(|a, b| b.distance.total_cmp(&a.distance));
    let mut seen = std::collections::HashSet::new();
    wild.retain(|found| seen.insert(found.row));
    if wild.len() > MAX_WILD_ROWS {
        wild.truncate(1);
    }
    Ok(wild)
}
