//! The changes of input whose effects are reported: a level against the reference, or a small step
//! in a column.

use crate::base::Result;
use crate::data::coded::Coded;
use crate::data::encoding::{Coding, Encoding};
use crate::data::input::Input;
use crate::data::problem::Problem;
use crate::data::{Frame, numbers};
use crate::numeric::Design;
use std::sync::Arc;

/// A central difference over this share of a spread errs by about its square, and keeps twelve
/// digits.
const STEP: f64 = 1e-4;
/// Slopes over a step and over half of it differ by less than this share, unless there is a jump.
const MAX_SLOPE_CHANGE: f64 = 0.1;
/// So many rows show nearly any column not to be a flag.
const GLANCE_ROWS: usize = 64;

type NamedMove = (String, Move);

/// What is changed in every row.
#[derive(Clone)]
pub(super) enum Move {
    /// A category goes from its first level to another.
    Level { variable: usize, level: usize },
    /// A number that is only ever 0 or 1 goes from one to the other.
    Flag { variable: usize },
    /// A number rises that is one column of the design, and is in no other.
    Plain { column: usize },
    /// A number rises, and with it these variables, each by its slope in the frame's column
    /// `source`. Without a source, one variable rises by itself.
    Rise {
        source: Option<String>,
        variables: Vec<usize>,
    },
}

/// The designs before and after a move, and its length.
pub(super) struct Ends {
    pub before: Design,
    pub after: Design,
    pub length: f64,
}

pub(super) struct Moves<'a> {
    pub problem: &'a Problem,
    pub encoding: &'a Encoding,
}

fn column_of(values: Vec<f64>) -> Input {
    Input::Numbers(numbers::to_series("", values))
}

impl Moves<'_> {
    /// The frame's columns that a variable reads, as the frame spells them.
    fn sources(&self, variable: usize) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for name in self.encoding.variables[variable].source()?.names() {
            let name = self.problem.frame.column(&name)?.name().to_string();
            if !names.contains(&name) {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// A numeric variable's values, with any gaps filled as the model fills them.
    fn values(&self, variable: usize, input: &Input) -> Result<Vec<f64>> {
        let Input::Numbers(column) = input else {
            unreachable!("only numbers rise");
        };
        let mut values = numbers::to_vec(column)?;
        if let Coding::Number { fill: Some(fill) } = self.encoding.variables[variable].coding {
            values
                .iter_mut()
                .filter(|v| v.is_nan())
                .for_each(|v| *v = fill);
        }
        Ok(values)
    }

    /// The mean distance of the training rows' values from their mean, or 1 if they have none.
    fn spread(&self, values: &[f64]) -> f64 {
        let rows = &self.problem.rows;
        let known = || {
            (0..rows.len())
                .map(|p| values[rows.row(p)])
                .filter(|v| !v.is_nan())
        };
        let count = known().count() as f64;
        let mean = known().sum::<f64>() / count;
        let spread = known().map(|value| (value - mean).abs()).sum::<f64>() / count;
        if spread > 0.0 { spread } else { 1.0 }
    }

    fn is_flag(&self, variable: usize) -> Result<bool> {
        let Input::Numbers(column) = &self.problem.inputs[variable] else {
            return Ok(false);
        };
        let is_binary =
            |values: Vec<f64>| values.iter().all(|&v| v == 0.0 || v == 1.0 || v.is_nan());
        Ok(is_binary(numbers::to_vec(&column.head(Some(GLANCE_ROWS)))?)
            && is_binary(numbers::to_vec(column)?))
    }

    /// The move of one numeric variable by itself.
    fn own_move(&self, variable: usize) -> Result<Move> {
        if self.is_flag(variable)? {
            return Ok(Move::Flag { variable });
        }
        let mut uses = (1..)
            .zip(&self.encoding.terms)
            .filter(|(_, parts)| parts.iter().any(|part| part.variable == variable));
        Ok(match (uses.next(), uses.next()) {
            (Some((column, parts)), None)
                if parts.len() == 1 && self.is_untransformed(variable) =>
            {
                Move::Plain { column }
            }
            _ => Move::Rise {
                source: None,
                variables: vec![variable],
            },
        })
    }

    fn is_untransformed(&self, variable: usize) -> bool {
        self.encoding.variables[variable].transform.is_none()
    }

    /// Each training row's slope of a variable in a column of the frame, if it has one in them all.
    fn slopes(&self, variable: usize, source: &str) -> Result<Option<Vec<f64>>> {
        let frame = &self.problem.frame;
        let expression = self.encoding.variables[variable].source()?;
        if expression.as_word().is_some() {
            return Ok(Some(vec![1.0; frame.rows()]));
        }
        let x = frame.numbers(source)?;
        let spread = self.spread(&x);
        // A step never crosses zero, where logarithms and roots end.
        let step = |x: f64| {
            STEP * if x == 0.0 {
                spread
            } else {
                x.abs().min(spread)
            }
        };
        let at = |steps: f64| {
            let moved = x.iter().map(|&x| x + steps * step(x)).collect();
            let mut columns = vec![numbers::to_series(source, moved)];
            for other in self
                .sources(variable)?
                .iter()
                .filter(|name| *name != source)
            {
                columns.push(frame.column(other)?.clone());
            }
            numbers::to_vec(&Frame::from_columns(columns)?.compute(expression)?)
        };
        // An expression that takes only whole numbers has no value between them.
        let [Ok(far_below), Ok(below), Ok(above), Ok(far_above)] = [-1.0, -0.5, 0.5, 1.0].map(at)
        else {
            return Ok(None);
        };
        let present = &self.problem.inputs[variable];
        let mut has_value = vec![true; frame.rows()];
        present.mark_missing(&mut has_value);
        let usual_slope = self.spread(&self.values(variable, present)?) / spread;
        let mut slopes = vec![0.0; frame.rows()];
        let rows = &self.problem.rows;
        for row in (0..rows.len())
            .map(|p| rows.row(p))
            .filter(|&row| has_value[row])
        {
            let slope = (above[row] - below[row]) / step(x[row]);
            let wider = (far_above[row] - far_below[row]) / (2.0 * step(x[row]));
            // Beside a kink the two differ too, but neither is out of all proportion.
            let is_steady = (slope - wider).abs() <= MAX_SLOPE_CHANGE * slope.abs() + usual_slope;
            if !is_steady {
                return Ok(None);
            }
            slopes[row] = slope;
        }
        Ok(slopes.iter().any(|&slope| slope != 0.0).then_some(slopes))
    }

    /// Whether the variables, which all read `source`, are smooth functions of it.
    fn is_smooth(&self, source: &str, variables: &[usize]) -> Result<bool> {
        let kind = self.problem.frame.column(source)?.dtype();
        if !kind.is_primitive_numeric() && !kind.is_decimal() {
            return Ok(false);
        }
        for &variable in variables {
            if self.slopes(variable, source)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Every move with its name, in the formula's order, and the columns that are read by
    /// variables that move apart.
    pub fn all(&self, estimated: &[usize]) -> Result<(Vec<NamedMove>, Vec<String>)> {
        let variables = &self.encoding.variables;
        let mut is_used = vec![false; variables.len()];
        for part in estimated[1..]
            .iter()
            .flat_map(|column| &self.encoding.terms[column - 1])
        {
            is_used[part.variable] = true;
        }
        let used = || (0..variables.len()).filter(|&variable| is_used[variable]);
        let sources = (0..variables.len()).map(|variable| self.sources(variable));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let mut moves = Vec::new();
        let mut risen: Vec<&String> = Vec::new();
        let mut split: Vec<String> = Vec::new();
        for number in used() {
            let variable = &variables[number];
            let label = self.encoding.short_name(variable);
            let mut is_covered = false;
            for source in &sources[number] {
                let readers: Vec<usize> = used().filter(|&v| sources[v].contains(source)).collect();
                let numeric: Vec<usize> = (readers.iter().copied())
                    .filter(|&v| variables[v].levels().is_none())
                    .collect();
                let is_bare = variable.source()?.as_word().is_some();
                if variable.levels().is_none() && is_bare && numeric == [number] {
                    moves.push((source.clone(), self.own_move(number)?));
                    is_covered = true;
                } else if variable.levels().is_none() && risen.contains(&source) {
                    is_covered = true;
                } else if variable.levels().is_none() && self.is_smooth(source, &numeric)? {
                    let rise = Move::Rise {
                        source: Some(source.clone()),
                        variables: numeric,
                    };
                    moves.push((source.clone(), rise));
                    risen.push(source);
                    is_covered = true;
                } else if readers.len() > 1 && !split.contains(source) {
                    split.push(source.clone());
                }
            }
            match variable.levels() {
                Some(levels) => moves.extend((1..levels.len()).map(|level| {
                    let contrast = Move::Level {
                        variable: number,
                        level,
                    };
                    (format!("{label}[{}]", levels[level]), contrast)
                })),
                None if is_covered => {}
                None => moves.push((label, self.own_move(number)?)),
            }
        }
        Ok((moves, split))
    }

    /// The two ends of any move but a plain one, which needs no designs.
    pub fn ends(&self, change: &Move) -> Result<Ends> {
        let rows = self.problem.frame.rows();
        let mut before = self.problem.inputs.clone();
        let mut after = before.clone();

        let mut length = 1.0;
        match change {
            &Move::Level { variable, level } => {
                let levels = self.encoding.variables[variable]
                    .levels()
                    .unwrap_or_default();
                let codes = Arc::new(vec![0; rows]);
                let all_at = |level: usize| {
                    Input::Categories(Coded {
                        codes: codes.clone(),
                        levels: vec![levels[level].clone()],
                    })
                };

                before[variable] = all_at(0);
                after[variable] = all_at(level);
            }
            &Move::Flag { variable } => {
                before[variable] = column_of(vec![0.0; rows]);
                after[variable] = column_of(vec![1.0; rows]);
            }
            Move::Rise { source, variables } => {
                let mut paths = Vec::new();
                length = f64::INFINITY;
                for &variable in variables {
                    let slopes = source.as_ref().map(|source| self.slopes(variable, source));
                    let slopes = slopes
                        .transpose()?
                        .flatten()
                        .unwrap_or_else(|| vec![1.0; rows]);
                    let values = self.values(variable, &before[variable])?;
                    let steepest = slopes.iter().fold(0.0, |most: f64, s| most.max(s.abs()));
                    length = length.min(STEP * self.spread(&values) / steepest);
                    paths.push((variable, values, slopes));
                }
                for (variable, values, slopes) in paths {
                    let moved = |by: f64| {
                        column_of(
                            values
                                .iter()
                                .zip(&slopes)
                                .map(|(v, s)| v + by * s)
                                .collect(),
                        )
                    };
                    before[variable] = moved(-length / 2.0);
                    after[variable] = moved(length / 2.0);
                }
            }
            Move::Plain { .. } => unreachable!("a plain move only shifts the scores"),
        }
        Ok(Ends {
            before: self.encoding.bind(&before)?,
            after: self.encoding.bind(&after)?,
            length,
        })
    }
}
