//! A test of each term of the formula, and its collinearity.

use crate::base::words::listed;
use crate::base::{Control, Result, bail};
use crate::data::{Frame, numbers};
use crate::model::Model;
use crate::model::collinearity::{FormulaTerm, covariance_of, inflation, places};
use crate::numeric::special::chi_squared_tail;
use crate::numeric::{Matrix, Vector, map_tasks};
use polars::prelude::{NamedFrom, Series};

/// The columns of the interactions that contain `term`.
fn relatives(term: &FormulaTerm, all: &[FormulaTerm]) -> Vec<usize> {
    let contains = |other: &&FormulaTerm| {
        other.atoms.len() > term.atoms.len() && term.atoms.iter().all(|a| other.atoms.contains(a))
    };
    let containing = all.iter().filter(contains);
    containing.flat_map(|other| other.columns.clone()).collect()
}

/// Type II statistics: what is lost with a term and its relatives, less what is lost with those alone.
fn type_two(
    terms: &[FormulaTerm],
    cells: usize,
    control: &Control,
    lost_without: impl Fn(&[usize]) -> Result<f64> + Sync,
) -> Result<Vec<f64>> {
    map_tasks("terms", terms.len(), cells, control, |number, _| {
        let term = &terms[number];
        if term.columns.is_empty() {
            return Ok(f64::NAN);
        }
        let relatives = relatives(term, terms);
        let both = [&term.columns[..], &relatives].concat();
        let lost = lost_without(&both)? - lost_without(&relatives)?;
        Ok(if lost < 0.0 { 0.0 } else { lost })
    })
}

/// wᵀΣ⁻¹w over the weights at `places`, or NaN if their covariance is singular.
fn wald(weights: &Vector, root: &Matrix, places: &[usize], control: &Control) -> Result<f64> {
    if places.is_empty() {
        return Ok(0.0);
    }
    let covariance = covariance_of(root, places, control)?;
    if !covariance.is_full_rank() {
        return Ok(f64::NAN);
    }
    let tested = weights.select_rows(places);
    Ok(tested.dot(&covariance.solve(&tested)))
}

impl Model {
    /// For each `term` of the formula: `df`, `chi2` and `p` of its type II test, and `vif`, its
    /// generalised variance inflation factor. The tests are likelihood ratios where those hold, and
    /// otherwise Wald's.
    ///
    /// ```
    /// use logitlab::prelude::*;
    /// let model = Logistic::default().fit(&load("penguins")?, "sex ~ body_mass_g + species")?;
    /// assert_eq!(model.term_tests()?.numbers("df")?, [1.0, 2.0]);
    /// # Ok::<(), logitlab::Error>(())
    /// ```
    pub fn term_tests(&self) -> Result<Frame> {
        self.term_tests_with(&Control::default())
    }

    /// As [`Self::term_tests`], so that another thread can watch and stop the work.
    pub fn term_tests_with(&self, control: &Control) -> Result<Frame> {
        let terms = self.formula_terms()?;
        if let Some(reason) = self.why_no_likelihood() {
            bail!(
                "the terms of `{}` cannot be tested, because {reason}",
                self.name()
            );
        }
        let affine = self.parameters().rule().linear().expect("it has a link");
        let width = affine.centre.len();
        let cells = self.rows() * width;
        let root = self.summary().covariance.as_ref().map(|known| &known.root);
        let mut notes = Vec::new();

        let obstacle = self.why_no_likelihood_ratio();
        let kind = if obstacle.is_some() {
            "Wald"
        } else {
            "Likelihood-ratio"
        };
        let statistics = if let Some(reason) = obstacle {
            let root = root.ok_or_else(|| self.lacks_covariance())?;
            notes.push(format!(
                "A likelihood ratio does not hold for this fit, because {reason}."
            ));
            let weights = Vector::from_vec(affine.weights.concat());
            type_two(&terms, cells, control, |columns| {
                wald(&weights, root, &places(root, width, columns), control)
            })?
        } else {
            let likelihood = self.likelihood(&affine.centre, control)?;
            type_two(&terms, cells, control, |columns| {
                likelihood.deviance_without(columns)
            })?
        };

        let groups: Vec<&[usize]> = terms.iter().map(|term| &term.columns[..]).collect();
        let factors = match root {
            Some(root) => inflation(root, width, &groups, control)?,
            None => {
                notes.push(format!("There is no vif: {}.", self.lacks_covariance()));
                vec![f64::NAN; terms.len()]
            }
        };
        if terms.iter().any(|term| term.atoms.len() > 1) {
            notes.push(
                "Each term is tested without the interactions that contain it. Those raise its vif \
                 by construction."
                    .into(),
            );
        }
        let names: Vec<&str> = terms.iter().map(|term| term.name.as_str()).collect();
        let empty = terms.iter().filter(|term| term.columns.is_empty());
        let empty: Vec<&String> = empty.map(|term| &term.name).collect();
        if !empty.is_empty() {
            notes.push(format!("No weight was estimated for {}.", listed(empty, 6)));
        }

        let outputs = self.classes().len() - 1;
        let degrees: Vec<i64> = groups.iter().map(|g| (g.len() * outputs) as i64).collect();
        let p_values = statistics.iter().zip(&degrees).map(|(&chi2, &df)| {
            if chi2.is_nan() {
                chi2
            } else {
                chi_squared_tail(chi2, df as f64)
            }
        });
        let table = Frame::from_columns([
            Series::new("term".into(), names),
            Series::new("df".into(), &degrees),
            numbers::to_series("chi2", statistics.clone()),
            numbers::to_series("p", p_values.collect()),
            numbers::to_series("vif", factors),
        ])?;
        let name = format!("{kind} tests of the terms of {}", self.name());
        Ok(table.named(&name).with_notes(notes))
    }
}
