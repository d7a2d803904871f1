//! Cheap looks at the columns, which choose the experiments that are worth their time.

use super::study::Study;
use crate::base::Result;
use crate::data::input::Input;
use crate::data::numbers;
use crate::evaluate::entrant::Entrant;
use crate::evaluate::metrics::mean_and_sd;
use crate::numeric::{Pick, Rows};
use std::collections::BTreeMap;

/// The quantiles that cut a column into stretches. They are close in the tails, where models part.
const CUTS: [f64; 9] = [0.01, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99];

/// A column that the formula reads.
pub(super) struct Suspect {
    pub column: String,
    /// Its value in each of the problem's rows, if it enters the formula as plain numbers.
    pub numbers: Option<Vec<f64>>,
    /// How much of the difference between the models' losses goes with it.
    blame: f64,
}

/// The values at these shares of the way through the known ones.
pub(super) fn quantiles<const N: usize>(values: &[f64], shares: [f64; N]) -> [f64; N] {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|x| !x.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    let last = sorted.len().saturating_sub(1) as f64;
    shares.map(|share| {
        *sorted
            .get((share * last).round() as usize)
            .unwrap_or(&f64::NAN)
    })
}

/// The score that a model gives to each row's own class.
fn own_scores(Entrant { model, .. }: &Entrant, study: &Study) -> Result<Vec<f64>> {
    let data = model.training()?.data(study.control);
    let scores = model.parameters().scores(data)?;
    let labelled = scores.rows().zip(data.rows.labels());
    Ok(labelled.map(|(row, &label)| row[label as usize]).collect())
}

/// The sum of squares of `gaps` between cells of one stretch and one class, less what chance gives.
fn blame(stretches: impl Iterator<Item = usize>, rows: &Rows, gaps: &[f64]) -> f64 {
    let mut cells: BTreeMap<(usize, u32), (f64, f64)> = BTreeMap::new();
    for ((stretch, &label), gap) in stretches.zip(rows.labels()).zip(gaps) {
        let (sum, size) = cells.entry((stretch, label)).or_default();
        *sum += gap;
        *size += 1.0;
    }
    let variance = mean_and_sd(gaps).1.powi(2);
    let squares = cells
        .values()
        .map(|(sum, size)| sum * sum / size - variance);
    squares.sum()
}

/// The columns, first those along which the two models' losses differ most.
pub(super) fn ranked(study: &Study) -> Result<Vec<Suspect>> {
    let problem = &study.loser().problem;
    let rows = &problem.rows;
    let winner = own_scores(study.winner(), study)?;
    let loser = own_scores(study.loser(), study)?;
    let gaps: Vec<f64> = winner.iter().zip(loser).map(|(a, b)| a - b).collect();
    let index: Vec<u32> = (0..rows.len()).map(|p| rows.row(p) as u32).collect();

    let mut suspects: Vec<Suspect> = Vec::new();
    for (expr, input) in problem.formula.inputs.iter().zip(&problem.inputs) {
        study.control.check()?;
        let Some(column) = expr.names().into_iter().next() else {
            continue;
        };
        if suspects.iter().any(|known| known.column == column) {
            continue;
        }
        suspects.push(match input {
            Input::Categories(coded) => {
                let levels = index.iter().map(|&row| coded.codes[row as usize] as usize);
                Suspect {
                    column,
                    numbers: None,
                    blame: blame(levels, rows, &gaps),
                }
            }
            Input::Numbers(series) => {
                let mut values = vec![0.0; rows.len()];
                let reader = numbers::reader(series, Some(f64::NAN))?;
                reader.read(Pick::Scattered(&index), 0.0, 1.0, &mut values);
                let cuts = quantiles(&values, CUTS);
                let stretches = values.iter().map(|x| cuts.partition_point(|cut| cut < x));
                Suspect {
                    column,
                    blame: blame(stretches, rows, &gaps),
                    numbers: expr.as_word().is_some().then_some(values),
                }
            }
        });
    }
    suspects.sort_by(|a, b| b.blame.total_cmp(&a.blame));
    Ok(suspects)
}

/// A column less its class means, at unit length, so that a dot product is a correlation within
/// the classes. A missing value counts as the mean.
pub(super) fn residuals(values: &[f64], rows: &Rows) -> Vec<f64> {
    let labelled = || values.iter().zip(rows.labels());
    let mut sums = vec![0.0; rows.classes()];
    let mut sizes = vec![0.0; rows.classes()];
    for (value, &label) in labelled().filter(|(value, _)| !value.is_nan()) {
        sums[label as usize] += value;
        sizes[label as usize] += 1.0;
    }
    let centred: Vec<f64> = labelled()
        .map(|(value, &label)| value - sums[label as usize] / sizes[label as usize])
        .map(|residual| if residual.is_nan() { 0.0 } else { residual })
        .collect();
    let length = centred.iter().map(|x| x * x).sum::<f64>().sqrt();
    centred.iter().map(|x| x / length).collect()
}
