//! The models of a comparison, each with its formula read from the frame that they are compared on.

use crate::base::words::listed;
use crate::base::{Result, ensure};
use crate::data::Frame;
use crate::data::problem::Problem;
use crate::model::{Method, Model, Recipe};
use crate::numeric::Rows;
use std::collections::BTreeSet;
use std::sync::Arc;

/// A model as it takes part in a comparison.
#[derive(Clone)]
pub(super) struct Entrant {
    /// The fit to all of its own rows.
    pub model: Model,
    /// What each fold fits afresh.
    pub recipe: Recipe,
    pub problem: Arc<Problem>,
    /// The rows that every entrant can use, in this one's labelling.
    pub rows: Rows,
    /// What is fitted instead wherever `recipe` needs a fallback of ours.
    pub tuned: Option<Method>,
}

impl Entrant {
    pub fn all(models: Vec<Model>, problems: Vec<Arc<Problem>>) -> Vec<Self> {
        let own_rows: Vec<&Rows> = problems.iter().map(|problem| &problem.rows).collect();
        let rows = common_rows(
            &own_rows,
            problems
                .iter()
                .map(|problem| problem.frame.rows())
                .max()
                .unwrap_or(0),
        );
        let entrant = |((model, problem), rows): ((Model, Arc<Problem>), Rows)| Self {
            recipe: model.recipe(),
            model,
            problem,
            rows,
            tuned: None,
        };
        models
            .into_iter()
            .zip(problems)
            .zip(rows)
            .map(entrant)
            .collect()
    }
}

/// The rows that every list has, in each list's own labelling.
pub(crate) fn common_rows(lists: &[&Rows], table_rows: usize) -> Vec<Rows> {
    if lists
        .iter()
        .all(|rows| rows.len() == lists[0].len() && rows.index() == lists[0].index())
    {
        return lists.iter().map(|&rows| rows.clone()).collect();
    }
    let mut votes = vec![0; table_rows];
    for rows in lists {
        (0..rows.len()).for_each(|position| votes[rows.row(position)] += 1);
    }
    lists
        .iter()
        .map(|rows| rows.filter(|position| votes[rows.row(position)] == lists.len()))
        .collect()
}

/// Each fitted model's formula read from `frame`, or from its own, once it is known that their scores can be compared.
pub(super) fn shared_problems(
    models: &[&Model],
    frame: Option<&Frame>,
    reserved: &[&str],
    same_frame: bool,
) -> Result<Vec<Arc<Problem>>> {
    let problem_of = |model: &&Model| match frame {
        Some(frame) if !model.was_fitted_to(frame) => Ok(Arc::new(Problem::new(
            frame,
            &model.encoding().formula,
            &model.recipe().handling,
            reserved,
        )?)),
        _ => Ok(model.training()?.problem.clone()),
    };
    let problems = models.iter().map(problem_of).collect::<Result<Vec<_>>>()?;
    let classes = |problem: &Problem| problem.classes.iter().cloned().collect::<BTreeSet<_>>();
    for (model, problem) in models.iter().zip(&problems).skip(1) {
        let first = &problems[0];
        let pair = listed([models[0].name(), model.name()], 2);
        ensure!(
            problem.formula.target == first.formula.target
                && problem.handling.trials == first.handling.trials
                && classes(problem) == classes(first),
            "{pair} predict different targets or classes, so their scores cannot be compared; fit both to one"
        );
        ensure!(
            !same_frame || problem.frame.is(&first.frame),
            "{pair} were fitted to different frames; name one with `data=`"
        );
        ensure!(
            problem.handling.weight_column() == first.handling.weight_column()
                && problem.rows.are_counts() == first.rows.are_counts(),
            "{pair} weigh the rows differently, so their scores cannot be compared; give both the same `weights=` and `counts=`"
        );
    }
    Ok(problems)
}
