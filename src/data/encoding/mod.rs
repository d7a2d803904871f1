//! How a frame's columns become a model's terms. It is learnt from the training rows and then
//! applied to any frame.

mod new_rows;
mod transform;

pub(crate) use transform::Transform;

use super::files::look_typed;
use super::formula::Formula;
use super::handling::Missing;
use super::input::Input;
use super::kind::{Kind, kind_of};
use super::numbers;
use super::problem::Problem;
use super::wrapper::{self, Treatment, treatment, unwrapped};
use crate::base::words::listed;
use crate::base::{Result, bail, ensure, limits};
use crate::numeric::{Categories, Design, Factor, MISSING, Rows, map_items};
use crate::syntax::Expr;
use polars::prelude::PlHashSet;
use std::sync::Arc;

/// The level that `lump` pools rare levels into.
const POOLED: &str = "(other)";
/// With more rows than this, learning the variables pays for threads.
const MAX_SERIAL_ROWS: usize = 20_000;

#[derive(Clone, PartialEq)]
pub(crate) enum Coding {
    /// `fill` stands in for a missing value, if those are imputed.
    Number { fill: Option<f64> },
    /// The first level is the baseline. If `pooled`, the last one takes every level not listed.
    Category {
        levels: Vec<String>,
        pooled: bool,
        fill: Option<u32>,
    },
}

#[derive(Clone, PartialEq)]
pub(crate) struct Variable {
    pub expression: Expr,
    pub coding: Coding,
    /// Without one, the variable is the value of its [source](Self::source).
    pub transform: Option<Transform>,
}

/// One factor of a term: a numeric variable, a column of a spline's basis, or the indicator of one
/// of a variable's levels.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Part {
    pub variable: usize,
    pub level: Option<u32>,
    /// The column of a spline's basis, from 0.
    pub basis: Option<u32>,
}

#[derive(Clone)]
pub(crate) struct Encoding {
    pub formula: Expr,
    pub target: Expr,
    /// The column of trials, if the target counts successes.
    pub trials: Option<String>,
    pub classes: Vec<String>,
    pub variables: Vec<Variable>,
    /// Each term is a product. The intercept is not listed, so term `t` is column `t + 1` of a
    /// design.
    pub terms: Vec<Vec<Part>>,
    /// The columns that were text though all their levels look like numbers, truth values or dates.
    pub verbatim: Vec<String>,
    /// For each variable, the least `min` at which `lump` would pool some of its levels but not
    /// all. A saved model has none.
    pub lump_minimums: Vec<Option<f64>>,
}

impl Variable {
    /// The variable, and its entry in [`Encoding::lump_minimums`].
    fn learn(expr: &Expr, input: &Input, rows: &Rows, impute: bool) -> Result<(Self, Option<f64>)> {
        let mut lump_minimum = None;
        let no_values = || {
            format!(
                "`{}` has no values in the training rows, so none can be filled in; leave it out",
                expr.label()
            )
        };
        let treatment = treatment(expr)?;
        let transform = match (&treatment, input) {
            (Some(Treatment::Cut { breaks }), _) => Some(Transform::Cut {
                breaks: breaks.clone(),
            }),
            (Some(treatment), Input::Numbers(column)) => Transform::learn(treatment, column, rows)?,
            _ => None,
        };
        let coding = match input {
            Input::Numbers(column) if impute => {
                let fill = if rows.weights().is_some() {
                    let values = numbers::to_vec(column)?;
                    let pairs = (0..rows.len()).map(|p| (values[rows.row(p)], rows.weight(p)));
                    numbers::weighted_median(pairs.filter(|(value, _)| !value.is_nan()).collect())
                } else {
                    numbers::median(column, rows)?
                };
                ensure!(fill.is_some(), "{}", no_values());
                Coding::Number { fill }
            }
            Input::Numbers(_) => Coding::Number { fill: None },
            Input::Categories(coded) => {
                let mut totals = vec![0.0; coded.levels.len() + 1];
                for p in 0..rows.len() {
                    totals[(coded.codes[rows.row(p)] as usize).min(coded.levels.len())] +=
                        rows.weight(p);
                }
                let min_rows = match treatment {
                    Some(Treatment::Categories { min_rows }) => min_rows,
                    _ => 0.0,
                };
                let seen = coded
                    .levels
                    .iter()
                    .map(String::as_str)
                    .zip(totals)
                    .filter(|(_, total)| *total > 0.0);
                let (mut kept, mut rare): (Vec<_>, Vec<_>) = seen.partition(|(level, total)| {
                    *total >= min_rows && (min_rows == 0.0 || *level != POOLED)
                });
                if let Some(base) = wrapper::base(expr)? {
                    let has_base = |levels: &[(&str, f64)]| {
                        levels.iter().position(|(level, _)| *level == base)
                    };
                    // The reference level is never pooled, however rare.
                    kept.extend(has_base(&rare).map(|place| rare.remove(place)));
                    if let Some(place) = has_base(&kept) {
                        kept[..=place].rotate_right(1);
                    }
                }
                if !rare.is_empty() {
                    kept.push((POOLED, rare.iter().map(|(_, total)| total).sum()));
                }
                ensure!(!kept.is_empty(), "{}", no_values());
                limits::at_most(
                    kept.len(),
                    limits::LEVELS,
                    &format!("levels in `{}`", expr.label()),
                    "pool the rare ones with `lump`",
                )?;
                let above_rarest = kept
                    .iter()
                    .map(|(_, total)| total.floor() + 1.0)
                    .fold(f64::INFINITY, f64::min);
                lump_minimum = kept
                    .iter()
                    .any(|(_, total)| *total >= above_rarest)
                    .then_some(above_rarest);
                let commonest = (0..kept.len())
                    .rev()
                    .max_by(|&a, &b| kept[a].1.total_cmp(&kept[b].1));
                let fill = if impute {
                    commonest.map(|level| level as u32)
                } else {
                    None
                };
                Coding::Category {
                    levels: kept.iter().map(|(level, _)| (*level).to_owned()).collect(),
                    pooled: !rare.is_empty(),
                    fill,
                }
            }
        };
        Ok((
            Self {
                expression: expr.clone(),
                coding,
                transform,
            },
            lump_minimum,
        ))
    }

    /// What is computed from a row: the expression inside any `factor`, `spline` or the like.
    pub fn source(&self) -> Result<&Expr> {
        unwrapped(&self.expression)
    }

    /// The number of columns in a spline's basis.
    pub fn basis_width(&self) -> Option<u32> {
        match &self.transform {
            Some(Transform::Spline { knots }) => Some(knots.len() as u32 - 1),
            _ => None,
        }
    }

    /// Whether its transform and its coding are those that its expression asks for.
    fn is_sound(&self) -> bool {
        let Ok(treatment) = treatment(&self.expression) else {
            return false;
        };
        match (&self.transform, &treatment) {
            (Some(transform), Some(treatment)) => {
                transform.suits(treatment)
                    && self.levels().is_some() == matches!(transform, Transform::Cut { .. })
            }
            (None, Some(Treatment::Offset)) => self.levels().is_none(),
            (None, None | Some(Treatment::Categories { .. })) => true,
            _ => false,
        }
    }

    /// The levels of a categorical variable.
    pub fn levels(&self) -> Option<&[String]> {
        if let Coding::Category { levels, .. } = &self.coding {
            Some(levels)
        } else {
            None
        }
    }

    /// The levels that were in the training rows, and so without the pool.
    pub fn own_levels(&self) -> &[String] {
        match &self.coding {
            Coding::Category { levels, pooled, .. } => {
                &levels[..levels.len() - usize::from(*pooled)]
            }
            Coding::Number { .. } => &[],
        }
    }

    pub fn imputes(&self) -> bool {
        matches!(
            self.coding,
            Coding::Number { fill: Some(_) } | Coding::Category { fill: Some(_), .. }
        )
    }

    /// The source of this variable's factors, before any transform. A level that it does not know reads as the baseline,
    /// or as the pool.
    pub fn bind(&self, input: &Input) -> Result<Factor> {
        Ok(match (&self.coding, input) {
            (Coding::Number { fill }, Input::Numbers(column)) => {
                Factor::Number(numbers::reader(column, *fill)?)
            }
            (
                Coding::Category {
                    levels,
                    pooled,
                    fill,
                },
                Input::Categories(coded),
            ) => {
                let unknown = if *pooled { levels.len() as u32 - 1 } else { 0 };
                let known = coded
                    .places_in(levels)
                    .into_iter()
                    .map(|level| if level == MISSING { unknown } else { level });
                let level_of_code = known.chain([fill.unwrap_or(0)]).collect();
                Factor::Level(
                    Arc::new(Categories {
                        codes: coded.codes.clone(),
                        level_of_code,
                        levels: levels.len(),
                    }),
                    0,
                )
            }
            _ => bail!(
                "`{}` changed between numbers and categories; fit the model again",
                self.expression.label()
            ),
        })
    }
}

/// The columns of a product of numeric variables: one, or those of a spline's basis.
fn numeric_columns(monomial: &[usize], variables: &[Variable]) -> Vec<Vec<Part>> {
    let column = |basis: Option<u32>| {
        let part = |&variable: &usize| Part {
            variable,
            level: None,
            basis,
        };
        monomial.iter().map(part).collect()
    };
    // A spline is never inside `poly`, so it stands alone.
    match variables[monomial[0]].basis_width() {
        Some(width) => (0..width).map(Some).map(column).collect(),
        None => vec![column(None)],
    }
}

/// The columns that a formula's terms come to, once each categorical variable is spread into its
/// indicators.
fn expand_terms(formula: &Formula, variables: &[Variable]) -> Result<Vec<Vec<Part>>> {
    let remedy = if variables.iter().any(|variable| variable.levels().is_some()) {
        "use fewer interactions, or pool rare levels with `lump`"
    } else {
        "use fewer inputs or interactions, or a lower degree"
    };

    let mut terms: Vec<Vec<Part>> = Vec::new();
    let mut earlier: PlHashSet<&[usize]> = [&[][..]].into_iter().collect();
    for product in &formula.terms {
        let mut columns: Vec<Vec<Part>> = vec![Vec::new()];
        for &number in product {
            let atom = &formula.atoms[number];
            let categorical = atom
                .monomials
                .iter()
                .flatten()
                .find_map(|&v| Some((v, variables[v].levels()?)));
            let choices: Vec<Vec<Part>> = match categorical {
                None => atom
                    .monomials
                    .iter()
                    .flat_map(|monomial| numeric_columns(monomial, variables))
                    .collect(),
                Some((variable, _)) if atom.polynomial => {
                    bail!(
                        "`poly` takes numbers, and `{}` is not",
                        formula.inputs[variable].label()
                    )
                }
                Some((variable, levels)) => {
                    // R's rule: the baseline is dropped only if the term without this factor is
                    // already covered.
                    let rest: Vec<usize> = product
                        .iter()
                        .copied()
                        .filter(|&other| other != number)
                        .collect();
                    let covered = earlier.contains(&rest[..])
                        || earlier
                            .iter()
                            .any(|term| rest.iter().all(|atom| term.contains(atom)));
                    let first = u32::from(covered && levels.len() > 1);
                    (first..levels.len() as u32)
                        .map(|level| {
                            vec![Part {
                                variable,
                                level: Some(level),
                                basis: None,
                            }]
                        })
                        .collect()
                }
            };
            let total = terms.len() + columns.len() * choices.len();
            limits::at_most(total, limits::TERMS, "terms", remedy)?;
            columns = choices
                .iter()
                .flat_map(|choice| {
                    columns
                        .iter()
                        .map(move |parts| [&parts[..], choice].concat())
                })
                .collect();
        }
        terms.extend(columns);
        earlier.insert(product);
    }
    Ok(terms)
}

/// The columns of text whose levels all look like numbers, truth values or dates.
fn verbatim_columns(problem: &Problem, variables: &[Variable]) -> Result<Vec<String>> {
    let mut verbatim = Vec::new();
    let levels = variables
        .iter()
        .map(|variable| (&variable.expression, variable.own_levels()));
    for (expr, levels) in levels.chain([(&problem.formula.target, &problem.classes[..])]) {
        if !levels.is_empty() && look_typed(levels) {
            let name = unwrapped(expr)?.label();
            if problem
                .frame
                .table()
                .column(&name)
                .is_ok_and(|column| kind_of(column.dtype()) == Kind::Text)
            {
                verbatim.push(name);
            }
        }
    }
    Ok(verbatim)
}

impl Encoding {
    /// Learns levels and fill values from `rows` alone, so a fold's test rows teach it nothing.
    pub fn learn(problem: &Problem, rows: &Rows) -> Result<Self> {
        let formula = &problem.formula;
        let impute = problem.handling.missing == Some(Missing::Impute);
        let inputs: Vec<_> = formula.inputs.iter().zip(&problem.inputs).collect();
        let variables = map_items(&inputs, rows.len() > MAX_SERIAL_ROWS, |(expr, input)| {
            Variable::learn(expr, input, rows, impute)
        });
        let (variables, lump_minimums): (Vec<_>, Vec<_>) =
            variables.into_iter().collect::<Result<_>>()?;
        let terms = expand_terms(formula, &variables)?;
        let verbatim = verbatim_columns(problem, &variables)?;
        Ok(Self {
            formula: formula.source.clone(),
            target: formula.target.clone(),
            trials: problem.handling.trials.clone(),
            classes: problem.classes.clone(),
            variables,
            terms,
            verbatim,
            lump_minimums,
        })
    }

    /// Whether every number in it points at something, as in a loaded file it might not.
    pub fn is_sound(&self) -> bool {
        let has_level = |variable: &Variable, level: Option<u32>| match (variable.levels(), level) {
            (Some(levels), Some(level)) => (level as usize) < levels.len(),
            (levels, level) => levels.is_none() && level.is_none(),
        };
        let has_basis = |variable: &Variable, basis: Option<u32>| match variable.basis_width() {
            Some(width) => basis.is_some_and(|basis| basis < width),
            None => basis.is_none(),
        };
        let filled = |variable: &Variable| {
            if let Coding::Category { fill, .. } = variable.coding {
                has_level(variable, fill.or(Some(0)))
            } else {
                true
            }
        };
        let known = |part: &Part| {
            self.variables.get(part.variable).is_some_and(|variable| {
                has_level(variable, part.level) && has_basis(variable, part.basis)
            })
        };
        self.classes.len() >= 2
            && (self.trials.is_none() || self.classes.len() == 2)
            && self.variables.iter().all(Variable::is_sound)
            && self.variables.iter().all(filled)
            && self.terms.iter().flatten().all(known)
    }

    /// A variable's name within a column's. Its settings would crowd out the level, so they are
    /// left out unless another variable would get the same name.
    pub fn short_name(&self, variable: &Variable) -> String {
        let short = |variable: &Variable| wrapper::abbreviated(&variable.expression);
        let is_unique = |name: &String| {
            let names = self.variables.iter().filter_map(short);
            names.filter(|other| other == name).count() == 1
        };
        short(variable)
            .filter(is_unique)
            .unwrap_or_else(|| variable.expression.label())
    }

    /// The name of a design's column: `(intercept)`, `x`, `x^2`, `sex[male]:age`.
    pub fn name(&self, column: usize) -> String {
        let Some(term) = column.checked_sub(1) else {
            return "(intercept)".into();
        };
        let factor = |repeats: &[Part]| {
            let variable = &self.variables[repeats[0].variable];
            let name = self.short_name(variable);
            if let Some(basis) = repeats[0].basis {
                return format!("{name}[{}]", basis + 1);
            }
            match (repeats[0].level.zip(variable.levels()), repeats.len()) {
                (Some((level, levels)), _) => format!("{name}[{}]", levels[level as usize]),
                (None, 1) => name,
                (None, power) => format!("{name}^{power}"),
            }
        };
        self.terms[term]
            .chunk_by(|a, b| a == b)
            .map(factor)
            .collect::<Vec<_>>()
            .join(":")
    }

    /// The names of some columns, as a phrase.
    pub fn names(&self, columns: impl IntoIterator<Item = usize>) -> String {
        listed(columns.into_iter().map(|column| self.name(column)), 8)
    }

    /// The variable and level, if a design's column is the plain indicator of one.
    pub fn indicator(&self, column: usize) -> Option<(usize, u32)> {
        match self.terms[column.checked_sub(1)?][..] {
            [
                Part {
                    variable,
                    level: Some(level),
                    ..
                },
            ] => Some((variable, level)),
            _ => None,
        }
    }

    /// Whether a design's column is part of a spline. It cannot change alone, so it has no odds ratio.
    pub fn is_spline(&self, column: usize) -> bool {
        let parts = column
            .checked_sub(1)
            .map_or(&[][..], |term| &self.terms[term]);
        parts.iter().any(|part| part.basis.is_some())
    }

    /// The design's columns that are offsets, whose weights are held at 1. They ascend.
    pub fn offsets(&self) -> Vec<usize> {
        let is_offset = |part: &Part| {
            let expression = &self.variables[part.variable].expression;
            matches!(treatment(expression), Ok(Some(Treatment::Offset)))
        };
        (1..=self.terms.len())
            .filter(|column| self.terms[column - 1].iter().any(is_offset))
            .collect()
    }

    /// The design over `inputs`, which match the variables one for one.
    pub fn bind(&self, inputs: &[Input]) -> Result<Design> {
        let sources = self
            .variables
            .iter()
            .zip(inputs)
            .map(|(variable, input)| variable.bind(input))
            .collect::<Result<Vec<_>>>()?;
        let factor = |part: &Part| match &sources[part.variable] {
            Factor::Level(categories, _) => {
                Factor::Level(categories.clone(), part.level.unwrap_or(0))
            }
            Factor::Number(source) => {
                Factor::Number(match &self.variables[part.variable].transform {
                    Some(transform) => transform.reader(source.clone(), part.basis.unwrap_or(0)),
                    None => source.clone(),
                })
            }
        };
        Ok(Design::new(
            self.terms
                .iter()
                .map(|parts| parts.iter().map(factor).collect()),
        ))
    }
}
