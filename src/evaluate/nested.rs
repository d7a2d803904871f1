//! The likelihood-ratio test of one fit against a larger one that contains it.

use crate::base::{Control, Result};
use crate::model::Model;
use crate::model::collinearity::estimated_columns;
use crate::numeric::special::chi_squared_tail;
use crate::numeric::{Cholesky, Data};
use std::collections::BTreeSet;

/// A column lies in the span of others if they leave under this share of its sum of squares.
const SPANNED: f64 = 1e-9;

/// The likelihood-ratio test of nested fits, as R's `anova` gives it.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct LrTest {
    /// The name of the smaller model.
    pub small: String,
    /// The name of the one that contains it.
    pub big: String,
    /// Twice the log-likelihood that the larger gains.
    pub statistic: f64,
    /// How many more weights it has.
    pub df: usize,
    /// The p-value, from χ².
    pub p: f64,
}

/// Whether the columns of `big` span those of `small` on its rows. Numbers settle this where names
/// cannot, as for `x` within `factor(x)`.
fn spans(big: &Model, small: &Model, control: &Control) -> Result<bool> {
    let mut joint = big.encoding().clone();
    joint.variables.clear();
    joint.terms.clear();
    let mut inputs = Vec::new();
    let mut centre = vec![0.0];
    let mut big_width = None;
    for model in [big, small] {
        let encoding = model.encoding();
        for &column in &estimated_columns(encoding, model.summary())[1..] {
            let mut parts = encoding.terms[column - 1].clone();
            parts
                .iter_mut()
                .for_each(|part| part.variable += inputs.len());
            joint.terms.push(parts);
            centre.push(model.parameters().rule().centre()[column]);
        }
        joint.variables.extend(encoding.variables.iter().cloned());
        inputs.extend(model.training()?.problem.inputs.iter().cloned());
        big_width.get_or_insert(centre.len());
    }
    let data = Data {
        design: &joint.bind(&inputs)?.centred(&centre),
        rows: &big.training()?.problem.rows,
        control,
    };
    let gram = data.gram()?;
    let sizes = gram.diagonal();
    let left = Cholesky::new(gram, Cholesky::SINGULAR, control)?.pivots();
    let mut of_small = left.iter().zip(&sizes).skip(big_width.unwrap_or(0));
    Ok(of_small.all(|(left, size)| *left <= SPANNED * size))
}

/// The names of a model's offsets, in order.
fn offsets(model: &Model) -> BTreeSet<String> {
    let encoding = model.encoding();
    encoding
        .offsets()
        .into_iter()
        .map(|column| encoding.name(column))
        .collect()
}

impl LrTest {
    /// The test, if these are two nested fits. If they are nested but it does not hold, a note says
    /// why.
    pub(crate) fn of(
        models: &[Model],
        notes: &mut Vec<String>,
        control: &Control,
    ) -> Result<Option<Self>> {
        let [first, second] = models else {
            return Ok(None);
        };
        let mut pair = [first, second];
        pair.sort_by_key(|model| model.parameter_count());
        let [small, big] = pair;
        let (Ok(few), Ok(many)) = (small.training(), big.training()) else {
            return Ok(None);
        };
        let df = big.parameter_count() - small.parameter_count();
        let link = big.parameters().rule().link();
        let is_candidate = df > 0
            && small.formula() != big.formula()
            && link.is_some()
            && link == small.parameters().rule().link()
            && small.encoding().target.to_string() == big.encoding().target.to_string()
            && offsets(small) == offsets(big)
            && small.was_fitted_to(&many.problem.frame);
        if !is_candidate {
            return Ok(None);
        }
        let rows = [&few.problem.rows, &many.problem.rows];
        // A larger model can lose rows to missing values, but never gain any.
        if rows[0].len() < rows[1].len() || !spans(big, small, control)? {
            return Ok(None);
        }

        let mut obstacle = pair.iter().find_map(|model| {
            let reason = model.why_no_likelihood_ratio()?;
            Some(format!("it does not hold for {}: {reason}", model.name()))
        });
        if (0..rows[1].len()).any(|p| rows[0].row(p) != rows[1].row(p))
            || rows[0].len() != rows[1].len()
        {
            obstacle = Some(
                "they were fitted to different rows; `filter` out the rows with missing values, \
                 and fit both again"
                    .into(),
            );
        } else if rows[0].weights() != rows[1].weights() {
            obstacle = Some("their weights differ; fit both with the same `weights=`".into());
        }
        if let Some(obstacle) = obstacle {
            notes.push(format!(
                "{} is nested in {}, but there is no likelihood-ratio test, because {obstacle}.",
                small.name(),
                big.name()
            ));
            return Ok(None);
        }
        Ok(big.log_lik().zip(small.log_lik()).map(|(more, less)| {
            let statistic = (2.0 * (more - less)).max(0.0);
            Self {
                small: small.name().to_owned(),
                big: big.name().to_owned(),
                statistic,
                df,
                p: chi_squared_tail(statistic, df as f64),
            }
        }))
    }
}
