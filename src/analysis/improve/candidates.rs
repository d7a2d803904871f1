//! The terms that a search may add to a formula. None of them is missing where its inputs are known,
//! nor has a level that the training rows lack, so the longer formula scores the same rows.

use super::ridge::block;
use super::sample::{Column, Sample, times};
use crate::base::{Result, memory};
use crate::data::encoding::{Encoding, Transform, Variable};
use crate::data::input::Input;
use crate::data::numbers;
use crate::data::problem::Problem;
use crate::numeric::{Block, Factor, Reader};
use crate::syntax::{Expr, Node};
use polars::prelude::{DataType, Series};
use std::sync::Arc;

/// Each spline's columns, and the number of different values that an input must exceed to get it.
const SPLINES: [(usize, usize); 2] = [(3, 4), (6, 12)];
/// A candidate with more columns than this has too many weights to read or to learn.
const MAX_COLUMNS: usize = 24;
/// The columns that the shapes of one input, or the interaction of two, seldom exceed.
const TYPICAL_COLUMNS: usize = 12;
/// A value in more than this share of the rows may mean something of its own, such as "none".
const COMMON_SHARE: f64 = 0.1;
/// With no more values than this, steps do all that a flag could.
const MAX_UNFLAGGED_VALUES: usize = 4;
/// The strongest inputs that are tried with another shape. It bounds the work on wide tables.
const MAX_RESHAPED: usize = 40;
/// The strongest inputs that are tried in pairs. Weak inputs seldom interact.
const MAX_PAIRED: usize = 12;
/// The rows below which `lump` pools a level.
const RARE_ROWS: f64 = 10.0;

pub(super) struct Candidate {
    /// What it is, in words.
    pub text: String,
    /// As a formula spells it.
    pub term: String,
    /// The variables that it is made from.
    pub variables: Vec<usize>,
    /// Standardised.
    pub columns: Block,
    /// The columns that the formula's own terms do not already determine.
    pub degrees: usize,
}

enum Values<'a> {
    Numbers(&'a Series, Arc<dyn Reader>),
    /// Each row's level, and the number of levels.
    Levels(Vec<u32>, usize),
}

/// An input that is a term of the formula by itself.
pub(super) struct MainEffect<'a> {
    pub variable: usize,
    /// How the formula spells it.
    pub expression: &'a Expr,
    /// The same without any `scale` or `factor`.
    source: &'a Expr,
    values: Values<'a>,
}

/// The formula's main effects, but for those that it already gives a curve.
pub(super) fn main_effects<'a>(
    problem: &'a Problem,
    encoding: &'a Encoding,
    sample: &Sample,
) -> Result<Vec<MainEffect<'a>>> {
    let mut stands_alone = vec![false; encoding.variables.len()];
    let offsets = encoding.offsets();
    for (term, parts) in encoding.terms.iter().enumerate() {
        if let [part] = parts[..] {
            stands_alone[part.variable] = part.basis.is_none() && !offsets.contains(&(term + 1));
        }
    }
    let mut effects = Vec::new();
    for number in (0..stands_alone.len()).filter(|&number| stands_alone[number]) {
        let variable: &Variable = &encoding.variables[number];
        let input = &problem.inputs[number];
        let values = match (variable.bind(input)?, input) {
            (Factor::Number(reader), Input::Numbers(column)) => Values::Numbers(column, reader),
            (Factor::Level(categories, _), _) => {
                let levels = (0..sample.len()).map(|p| categories.level(sample.rows.row(p)));
                Values::Levels(levels.collect(), categories.levels)
            }
            _ => continue,
        };
        effects.push(MainEffect {
            variable: number,
            expression: &variable.expression,
            source: variable.source()?,
            values,
        });
    }
    Ok(effects)
}

fn indicator<T: Copy>(values: &[T], holds: impl Fn(T) -> bool) -> Column {
    values.iter().map(|&x| f64::from(holds(x))).collect()
}

fn read(sample: &Sample, reader: &dyn Reader) -> Column {
    sample.read(|pick, out| reader.read(pick, 0.0, 1.0, out))
}

impl Candidate {
    /// Whether both are splines of one input, of which a formula should have only one.
    pub fn is_rival_of(&self, other: &Self) -> bool {
        let is_spline = |candidate: &Self| candidate.term.starts_with("spline(");
        self.variables == other.variables && is_spline(self) && is_spline(other)
    }

    /// `known` of the columns are determined by the formula's own terms.
    fn new(
        sample: &Sample,
        effects: &[&MainEffect],
        text: String,
        term: String,
        columns: Vec<Column>,
        known: usize,
    ) -> Option<Self> {
        let varying = columns.into_iter().filter_map(|z| sample.standardised(z));
        let columns: Vec<Column> = varying.collect();
        (columns.len() > known).then(|| Self {
            text,
            term,
            variables: effects.iter().map(|effect| effect.variable).collect(),
            degrees: columns.len() - known,
            columns: block(sample.len(), columns.iter().map(Vec::as_slice)),
        })
    }
}

impl MainEffect<'_> {
    /// Curves, a logarithm, steps and a flag for a number.
    fn shapes(&self, sample: &Sample) -> Result<Vec<Candidate>> {
        let Values::Numbers(column, reader) = &self.values else {
            return Ok(Vec::new());
        };
        let mut known = read(sample, &*numbers::reader(column, Some(f64::NAN))?);
        known.retain(|value| !value.is_nan());
        known.sort_unstable_by(f64::total_cmp);
        let runs: Vec<&[f64]> = known.chunk_by(|a, b| a == b).collect();
        if runs.len() <= 2 {
            return Ok(Vec::new());
        }
        let x = self.source;
        let name = x.label();
        let mut shapes = Vec::new();
        let mut add = |text: String, term: String, columns: Vec<Column>, known: usize| {
            shapes.extend(Candidate::new(sample, &[self], text, term, columns, known));
        };

        for (df, _) in SPLINES.into_iter().filter(|(_, few)| runs.len() > *few) {
            let basis = Transform::spline_basis(column, &sample.rows, df, reader)?;
            let columns = basis.iter().map(|part| read(sample, &**part)).collect();
            let kind = if df == SPLINES[0].0 { "" } else { "detailed " };
            let text = format!("a {kind}curve in {name}");
            add(text, format!("spline({x}, df={df})"), columns, 1);
        }
        // The other shapes compare with numbers, which dates do not.
        if column.dtype().is_temporal() {
            return Ok(shapes);
        }
        let values = read(sample, &**reader);
        // A 32-bit fraction is not the number that its digits spell.
        let is_exact = |value: f64| *column.dtype() == DataType::Float64 || value.fract() == 0.0;

        let least = known[0];
        if least >= 0.0 {
            let (term, logs) = logarithm(x, least, &values);
            add(format!("the logarithm of {name}"), term, vec![logs], 0);
        }
        let distinct: Vec<f64> = runs.iter().map(|run| run[0]).collect();
        if distinct.len() <= MAX_COLUMNS && distinct.iter().all(|&value| is_exact(value)) {
            let breaks = &distinct[..distinct.len() - 1];
            let interval = |value: &f64| breaks.partition_point(|limit| limit < value);
            let intervals: Vec<usize> = values.iter().map(interval).collect();
            let columns = (1..distinct.len())
                .map(|level| indicator(&intervals, |own| own == level))
                .collect();
            let list: Vec<String> = breaks.iter().map(f64::to_string).collect();
            let term = format!("cut({x}, [{}])", list.join(", "));
            add(format!("{name} as categories"), term, columns, 1);
        }
        if let Some(run) = runs.iter().max_by_key(|run| run.len())
            && runs.len() > MAX_UNFLAGGED_VALUES
            && run.len() as f64 > COMMON_SHARE * known.len() as f64
            && is_exact(run[0])
        {
            let common = run[0];
            let flag = indicator(&values, |value| value == common);
            let text = format!("whether {name} is {common}");
            add(text, format!("I({x} == {common})"), vec![flag], 0);
        }
        Ok(shapes)
    }

    /// How it is spelt in an interaction, and its columns there: a centred number, or the indicator
    /// of every level.
    fn as_factor(&self, sample: &Sample) -> (String, Vec<Column>) {
        match &self.values {
            Values::Numbers(_, reader) => {
                let column = sample.standardised(read(sample, &**reader));
                (format!("scale({})", self.source), Vec::from_iter(column))
            }
            Values::Levels(levels, count) => {
                let of_level = |level| indicator(levels, |own| own == level);
                let columns = (0..*count as u32).map(of_level).collect();
                (self.expression.to_string(), columns)
            }
        }
    }

    fn levels(&self) -> Option<usize> {
        match self.values {
            Values::Numbers(..) => None,
            Values::Levels(_, count) => Some(count),
        }
    }

    /// A plain category with its rare levels pooled, to take its place.
    pub fn pooled(&self, sample: &Sample) -> Option<Candidate> {
        let Values::Levels(levels, count) = &self.values else {
            return None;
        };
        if !matches!(self.expression.node, Node::Name(_)) {
            return None;
        }
        let mut totals = vec![0.0; *count];
        for (position, &level) in levels.iter().enumerate() {
            totals[level as usize] += sample.rows.weight(position);
        }
        let is_rare = |level: u32| totals[level as usize] < RARE_ROWS;
        let common: Vec<u32> = (0..*count as u32).filter(|&l| !is_rare(l)).collect();
        if common.is_empty() || common.len() + 2 > *count {
            return None;
        }
        let columns = common[1..]
            .iter()
            .map(|&level| indicator(levels, |own| own == level))
            .chain([indicator(levels, is_rare)])
            .collect();
        let text = format!("the rare levels of {} pooled", self.source.label());
        let term = format!("lump({}, min={RARE_ROWS})", self.source);
        Candidate::new(sample, &[self], text, term, columns, 0)
    }
}

/// The term for the logarithm of `x`, and its values. `max` keeps new rows within its domain.
fn logarithm(x: &Expr, least: f64, values: &[f64]) -> (String, Column) {
    if least == 0.0 {
        let logs = values.iter().map(|value| value.ln_1p()).collect();
        return (format!("log1p(max({x}, 0))"), logs);
    }
    // The floor is short to write: 1, or else the power of ten at or below the least value.
    let floor = Expr {
        node: Node::Number(1.0 / 10f64.powf(-least.log10().floor().min(0.0))),
        span: 0..0,
    };
    let logs = values.iter().map(|value| value.ln()).collect();
    (format!("log(max({x}, {floor}))"), logs)
}

/// The interactions of each two of `effects`, but for those that the formula has.
fn interactions(sample: &Sample, encoding: &Encoding, effects: &[&MainEffect]) -> Vec<Candidate> {
    let factors: Vec<_> = effects.iter().map(|e| e.as_factor(sample)).collect();
    let mut candidates = Vec::new();
    for (i, j) in (0..effects.len()).flat_map(|j| (0..j).map(move |i| (i, j))) {
        let pair = [effects[i], effects[j]];
        let is_present = encoding.terms.iter().any(|parts| {
            let has = |effect: &&MainEffect| parts.iter().any(|p| p.variable == effect.variable);
            pair.iter().all(has)
        });
        // Two categories lose their baselines. With a number, every level gets a slope, and their
        // sum is the number's own term.
        let categories = pair.iter().filter(|e| e.levels().is_some()).count();
        let first = usize::from(categories == 2);
        let left = &factors[i].1[first..];
        let right = &factors[j].1[first..];
        if is_present || left.len() * right.len() > MAX_COLUMNS {
            continue;
        }
        let products = left.iter().flat_map(|a| right.iter().map(|b| times(a, b)));
        let [a, b] = pair.map(|effect| effect.source.label());
        candidates.extend(Candidate::new(
            sample,
            &pair,
            format!("an interaction of {a} and {b}"),
            format!("{}:{}", factors[i].0, factors[j].0),
            products.collect(),
            usize::from(categories == 1),
        ));
    }
    candidates
}

/// Every term worth testing, given the main effects from the strongest down.
pub(super) fn candidates(
    sample: &Sample,
    encoding: &Encoding,
    effects: &[MainEffect],
) -> Result<Vec<Candidate>> {
    let pairs = effects.len().min(MAX_PAIRED).pow(2) / 2;
    let count = effects.len().min(MAX_RESHAPED) + pairs;
    let bytes = count * TYPICAL_COLUMNS * sample.len() * size_of::<f64>();
    memory::claim(bytes as f64, "the search", memory::FEWER_ROWS)?;
    let mut candidates = Vec::new();
    let numbers = effects.iter().filter(|effect| effect.levels().is_none());
    for effect in numbers.take(MAX_RESHAPED) {
        candidates.extend(effect.shapes(sample)?);
    }
    let is_narrow = |effect: &&MainEffect| effect.levels().unwrap_or(1) <= MAX_COLUMNS;
    let paired: Vec<&MainEffect> = effects.iter().filter(is_narrow).take(MAX_PAIRED).collect();
    candidates.extend(interactions(sample, encoding, &paired));
    Ok(candidates)
}
