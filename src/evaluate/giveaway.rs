//! The fewest columns that tell the class. They are often a leak: a record of the outcome, and no predictor of it.

use super::entrant::Entrant;
use super::metrics::Tally;
use super::record::Contest;
use super::verdict::PERFECT_ERRORS;
use crate::base::{Control, DEFAULT_SEED, Result};
use crate::data::folds::Partition;
use crate::data::groups::Dependence;
use crate::data::input::Input;
use crate::data::problem::Problem;
use crate::data::{Handling, numbers};
use crate::model::{Purpose, Trained};
use crate::numeric::{Data, Pick, Rows, map_items};
use statrs::function::gamma::ln_gamma;

/// Columns are first tried on about this many rows.
const SAMPLE_ROWS: usize = 1000;
/// A column that leaves no more than this share of the baseline's errors in the sample is tried on all the rows.
const PROMISING_ERRORS: f64 = 0.1;
/// A column is named only if chance would let some column tell the class less often than this.
const CHANCE: f64 = 0.01;
/// Numbers with up to this many values may be codes, which tell the class by their levels and not by their order.
const MAX_CODES: usize = 12;
/// The folds in which a set of columns is tried.
const FOLDS: usize = 5;
/// The most sets that are tried. A table that needs more has no few columns that tell the class.
const MAX_TRIALS: usize = 60;

pub(super) struct Giveaway {
    pub columns: Vec<String>,
    /// Other columns that each tell the class alone.
    pub others: Vec<String>,
    /// Whether no row at all is an exception.
    pub is_exact: bool,
}

/// The weight of the rows that guessing the commonest class gets wrong.
fn baseline_errors(totals: &[f64]) -> f64 {
    totals.iter().sum::<f64>() - totals.iter().copied().fold(0.0, f64::max)
}

/// The errors of giving each row the commonest class of its level. A level with one observation could not have been
/// learnt from other rows, so it counts as an error.
fn errors_by_level(rows: &Rows, level_of: impl Fn(usize) -> u64) -> f64 {
    let mut cells: Vec<(u64, u32, f64)> = (0..rows.len())
        .map(|position| {
            (
                level_of(position),
                rows.labels()[position],
                rows.weight(position),
            )
        })
        .collect();
    cells.sort_unstable_by_key(|&(level, label, _)| (level, label));
    let errors = |level: &[(u64, u32, f64)]| match level {
        [(_, _, weight)] if !rows.are_counts() || *weight < 2.0 => *weight,
        _ => {
            let classes = level.chunk_by(|a, b| a.1 == b.1);
            baseline_errors(
                &classes
                    .map(|class| class.iter().map(|cell| cell.2).sum())
                    .collect::<Vec<f64>>(),
            )
        }
    };
    cells.chunk_by(|a, b| a.0 == b.0).map(errors).sum()
}

/// The errors of the best cuts that give each class one stretch of the values. Missing values are a stretch apart.
fn errors_by_cuts(rows: &Rows, values: &[f64]) -> f64 {
    let label = |position: usize| rows.labels()[position] as usize;
    let (mut known, missing): (Vec<usize>, Vec<usize>) =
        (0..rows.len()).partition(|&place| !values[place].is_nan());
    known.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));

    // The classes lie in the order of their mean ranks.
    let mut ranks = vec![(0.0, 0.0); rows.classes()];
    for (rank, &position) in known.iter().enumerate() {
        ranks[label(position)].0 += rank as f64;
        ranks[label(position)].1 += 1.0;
    }
    let mut order: Vec<usize> = (0..rows.classes()).collect();
    order.sort_by(|&a, &b| (ranks[a].0 / ranks[a].1).total_cmp(&(ranks[b].0 / ranks[b].1)));

    // `right[k]` is the most weight that can be right so far, when the present value goes to class k.
    let mut right = vec![0.0f64; rows.classes()];
    for ties in known.chunk_by(|&a, &b| values[a] == values[b]) {
        for pair in order.windows(2) {
            right[pair[1]] = right[pair[1]].max(right[pair[0]]);
        }
        ties.iter()
            .for_each(|&position| right[label(position)] += rows.weight(position));
    }
    let mut missing_totals = vec![0.0; rows.classes()];
    missing
        .iter()
        .for_each(|&position| missing_totals[label(position)] += rows.weight(position));
    let largest = |totals: &[f64]| totals.iter().copied().fold(0.0, f64::max);
    (rows.total() - largest(&right) - largest(&missing_totals)).max(0.0)
}

/// The share of the baseline's errors that one input leaves in these rows.
fn errors_left(input: &Input, rows: &Rows) -> Result<f64> {
    let errors = match input {
        Input::Categories(coded) => {
            errors_by_level(rows, |position| coded.codes[rows.row(position)].into())
        }
        Input::Numbers(column) => {
            let mut values = vec![0.0; rows.len()];
            let pick = rows.index().map_or(
                Pick::Run {
                    first: 0,
                    rows: rows.len(),
                },
                Pick::Scattered,
            );
            numbers::reader(column, Some(f64::NAN))?.read(pick, 0.0, 1.0, &mut values);
            let code = |position: usize| (values[position] + 0.0).to_bits();
            let mut codes = std::collections::HashSet::new();
            let may_be_codes = (0..rows.len())
                .all(|position| !codes.insert(code(position)) || codes.len() <= MAX_CODES);
            let by_level = if may_be_codes {
                errors_by_level(rows, code)
            } else {
                f64::INFINITY
            };
            errors_by_cuts(rows, &values).min(by_level)
        }
    };
    Ok(errors / baseline_errors(rows.class_totals()))
}

/// Whether so few rows could be parted by chance. One column orders K classes of nₖ rows with probability
/// K!·∏nₖ! / n!.
fn chance_could_part(problem: &Problem, rows: &Rows) -> bool {
    let ln_factorial = |n: f64| ln_gamma(n + 1.0);
    let sizes = rows.class_observations();
    let within: f64 = sizes.iter().map(|&size| ln_factorial(size)).sum();
    let ln_chance = ln_factorial(rows.classes() as f64) + within - ln_factorial(sizes.iter().sum());
    ln_chance + (problem.inputs.len() as f64).ln() > CHANCE.ln()
}

/// The columns of these inputs, each once, in the formula's order.
fn columns_of(problem: &Problem, inputs: &[usize]) -> Vec<String> {
    let mut inputs = inputs.to_vec();
    inputs.sort_unstable();
    let mut columns: Vec<String> = inputs
        .iter()
        .flat_map(|&input| problem.formula.inputs[input].names())
        .collect();
    let mut seen = std::collections::HashSet::new();
    columns.retain(|name| seen.insert(name.clone()));
    columns
}

/// The problem with only the terms that are made of these inputs.
fn with_inputs(problem: &Problem, inputs: &[usize]) -> Problem {
    let mut is_kept = vec![false; problem.inputs.len()];
    inputs.iter().for_each(|&input| is_kept[input] = true);
    let is_whole = |&atom: &usize| {
        problem.formula.atoms[atom]
            .monomials
            .iter()
            .flatten()
            .all(|&input| is_kept[input])
    };
    let mut formula = problem.formula.clone();
    formula.terms.retain(|term| term.iter().all(is_whole));
    Problem {
        frame: problem.frame.clone(),
        formula,
        handling: Handling {
            groups: Some("none".into()),
            order: None,
            ..problem.handling.clone()
        },
        inputs: problem.inputs.clone(),
        classes: problem.classes.clone(),
        rows: problem.rows.clone(),
        identifiers: Vec::new(),
        notes: Vec::new(),
        dependences: Default::default(),
        ..*problem
    }
}

/// Drops inputs from `kept`, the last first, for as long as the best model stays all but perfect without them. It tries
/// to drop half of them at once, then quarters and so on, which takes few trials even among thousands.
fn fewest_inputs(
    best: &Entrant,
    sample: &Rows,
    mut kept: Vec<usize>,
    control: &Control,
) -> Result<Vec<usize>> {
    let folds = FOLDS.min(sample.len());
    let partition = Partition::new(sample, &Dependence::default(), Some(folds), DEFAULT_SEED, 0)?;
    let errors_with = |inputs: &[usize]| {
        let problem = with_inputs(&best.problem, inputs);
        let mut errors = 0.0;
        for fold in 0..partition.len() {
            let (train, test) = partition.fold(fold, sample);
            let Trained {
                design, estimate, ..
            } = best
                .recipe
                .train(&problem, &train, Purpose::Trial, control)?;
            let scores = estimate.parameters.scores(Data {
                design: &design,
                rows: &test,
                control,
            })?;
            let tally = Tally::of(&scores, &test, best.recipe.threshold);
            errors += tally.errors();
        }
        Ok(errors)
    };
    // A set on which the model cannot be fitted does not tell the class.
    let errors_or_all = |inputs: &[usize]| {
        errors_with(inputs).or_else(|_: crate::Error| control.check().map(|()| f64::INFINITY))
    };
    let allowed =
        errors_or_all(&kept)?.max(PERFECT_ERRORS * baseline_errors(sample.class_totals()));
    let mut stride = kept.len().div_ceil(2);
    let mut end = kept.len();
    for _ in 0..MAX_TRIALS {
        if kept.len() == 1 || !allowed.is_finite() || end == 0 && stride == 1 {
            break;
        }
        if end == 0 {
            stride = stride.min(kept.len()).div_ceil(2);
            end = kept.len();
        }
        let start = end.saturating_sub(stride);
        let rest = [&kept[..start], &kept[end..]].concat();
        if !rest.is_empty() && errors_or_all(&rest)? <= allowed {
            kept = rest;
        }
        end = start;
    }
    Ok(kept)
}

/// How well each input tells the class by itself.
struct Screening {
    sample: Rows,
    /// The inputs, the most telling in the sample first.
    ranked: Vec<usize>,
    /// Those that tell the class in all the rows, each with the share of errors that it leaves.
    alone: Vec<(usize, f64)>,
}

fn screen(problem: &Problem, rows: &Rows, control: &Control) -> Result<Screening> {
    let sample = if rows.len() > 2 * SAMPLE_ROWS {
        rows.representative_sample(SAMPLE_ROWS, SAMPLE_ROWS / (2 * rows.classes()) + FOLDS, 1)
    } else {
        rows.clone()
    };
    let is_large = problem.inputs.len() * sample.len() > 100_000;
    let left = map_items(&problem.inputs, is_large, |input| {
        errors_left(input, &sample)
    });
    let left = left.into_iter().collect::<Result<Vec<f64>>>()?;
    let mut ranked: Vec<usize> = (0..left.len()).collect();
    ranked.sort_by(|&a, &b| left[a].total_cmp(&left[b]));

    let mut alone = Vec::new();
    for &input in ranked
        .iter()
        .take_while(|&&input| left[input] <= PROMISING_ERRORS)
    {
        control.check()?;
        let left = errors_left(&problem.inputs[input], rows)?;
        if left <= PERFECT_ERRORS {
            alone.push((input, left));
        }
    }
    Ok(Screening {
        sample,
        ranked,
        alone,
    })
}

/// The columns that each tell the class alone, where chance cannot explain it.
pub(crate) fn telling_columns(problem: &Problem, control: &Control) -> Result<Vec<String>> {
    if problem.inputs.is_empty() || chance_could_part(problem, &problem.rows) {
        return Ok(Vec::new());
    }
    let alone = screen(problem, &problem.rows, control)?.alone;
    let inputs: Vec<usize> = alone.into_iter().map(|(input, _)| input).collect();
    Ok(columns_of(problem, &inputs))
}

/// Looks among the inputs of the best model. If none tells the class alone, but the model is all but perfect, it
/// finds the fewest that do so together. `place` is the model's in the contest.
pub(super) fn find(
    best: &Entrant,
    contest: &Contest,
    place: usize,
    control: &Control,
) -> Result<Option<Giveaway>> {
    let record = &contest.models[place];
    let is_perfect = contest.is_all_but_perfect(record);
    let Entrant { problem, rows, .. } = best;

    if problem.inputs.is_empty() || !is_perfect && chance_could_part(problem, rows) {
        return Ok(None);
    }
    let Screening {
        sample,
        ranked,
        alone,
    } = screen(problem, rows, control)?;
    if let Some(&(input, _)) = alone.first() {
        let columns = columns_of(problem, &[input]);
        let mut others = columns_of(
            problem,
            &alone.iter().map(|(input, _)| *input).collect::<Vec<_>>(),
        );
        others.retain(|other| !columns.contains(other));
        let is_exact = alone.iter().all(|(_, left)| *left < 1e-9);
        return Ok(Some(Giveaway {
            columns,
            others,
            is_exact,
        }));
    }
    if !is_perfect {
        return Ok(None);
    }
    let columns = columns_of(
        problem,
        &fewest_inputs(best, &sample, ranked, &control.quiet())?,
    );
    Ok(Some(Giveaway {
        columns,
        others: Vec::new(),
        is_exact: record.error_rate() < 1e-9,
    }))
}
