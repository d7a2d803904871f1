//! From a first contest to a fair one: neither a wild row nor a fallback of ours may decide the verdict.

use super::entrant::Entrant;
use super::holdout::Holdout;
use super::record::{Contest, Measure, Record};
use super::verdict::Verdict;
use super::wild_rows::{self, WildRow};
use crate::base::{Control, Result};
use crate::data::encoding::Encoding;
use crate::model::{Model, Recipe};
use crate::numeric::Data;

/// Wild rows swamp a score when it is this many times larger with them.
const SWAMPED: f64 = 1.5;

/// The entrants, how they were tested, and what came of it.
pub(super) struct Judgement {
    pub entrants: Vec<Entrant>,
    pub holdout: Holdout,
    pub contest: Contest,
    pub verdict: Verdict,
    pub notes: Vec<String>,
}

/// A second look may fail where the first did not, as when a class loses its last training row. The first then stands.
pub(super) fn unless_failed<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_interrupted() => Err(error),
        other => Ok(other.ok()),
    }
}

impl Judgement {
    /// `fresh` models were fitted for this comparison, so it may fit them again.
    pub fn of(
        entrants: Vec<Entrant>,
        holdout: Holdout,
        fresh: bool,
        control: &Control,
    ) -> Result<Self> {
        let contest = holdout.contest(&entrants, control)?;
        let mut judgement = Self {
            verdict: Verdict::of(&contest),
            entrants,
            holdout,
            contest,
            notes: Vec::new(),
        };
        judgement.set_aside_wild_rows(control)?;
        for loser in judgement.verdict.ruled_out.clone() {
            judgement.tune(loser, fresh, control)?;
        }
        judgement.verdict = Verdict::of(&judgement.contest);
        Ok(judgement)
    }

    /// The wild rows among those that are scored, in the inputs of any entrant.
    fn wild_rows(&self, control: &Control) -> Result<Vec<WildRow>> {
        let mut found: Vec<WildRow> = Vec::new();
        for alike in self
            .entrants
            .chunk_by(|a, b| std::sync::Arc::ptr_eq(&a.problem, &b.problem))
        {
            let Entrant {
                model,
                problem,
                rows,
                ..
            } = &alike[0];
            let more = match &self.holdout {
                Holdout::Test(test) => {
                    wild_rows::find(test.read(model)?.data(control), model.encoding())?
                }
                Holdout::Folds(_) => {
                    let encoding = Encoding::learn(problem, rows)?;
                    wild_rows::find(
                        Data {
                            design: &encoding.bind(&problem.inputs)?,
                            rows,
                            control,
                        },
                        &encoding,
                    )?
                }
            };
            for wild in more {
                if found.iter().all(|known| known.row != wild.row) {
                    found.push(wild);
                }
            }
        }
        Ok(found)
    }

    /// Runs the contest again on the same folds without the wild rows, and keeps that if it tells another story.
    fn set_aside_wild_rows(&mut self, control: &Control) -> Result<()> {
        let wild = self.wild_rows(control)?;
        if wild.is_empty() {
            return Ok(());
        }
        let holdout = self
            .holdout
            .without(&wild.iter().map(|wild| wild.row).collect::<Vec<_>>());
        let Some(contest) = unless_failed(holdout.contest(&self.entrants, control))? else {
            return Ok(());
        };
        let verdict = Verdict::of(&contest);
        let is_swamped = |(with, without): (&Record, &Record)| {
            with.pooled(Measure::LogLoss) > SWAMPED * without.pooled(Measure::LogLoss)
        };
        if verdict.finding != self.verdict.finding
            || verdict.winner() != self.verdict.winner()
            || self
                .contest
                .models
                .iter()
                .zip(&contest.models)
                .any(is_swamped)
        {
            self.notes.extend(wild.iter().map(WildRow::note));
            self.holdout = holdout;
            self.contest = contest;
            self.verdict = verdict;
        }
        Ok(())
    }

    /// If a fallback of ours held a loser, lets the training rows choose its strength, and keeps the better record.
    fn tune(&mut self, loser: usize, fresh: bool, control: &Control) -> Result<()> {
        let mut entrant = self.entrants[loser].clone();
        let is_scored_as_it_is = !fresh && matches!(self.holdout, Holdout::Test(_));
        if !self.contest.models[loser].fallback || is_scored_as_it_is {
            return Ok(());
        }
        let Some(method) = entrant.recipe.method.tuned() else {
            return Ok(());
        };
        entrant.tuned = Some(method.clone());
        if fresh && entrant.model.summary().fallback {
            let refit = Model::fit(
                Recipe {
                    method,
                    ..entrant.recipe.clone()
                },
                entrant.problem.clone(),
                control,
            );
            let Some(model) = unless_failed(refit)? else {
                return Ok(());
            };
            entrant.model = model.named(entrant.model.name());
        }
        let Some(mut again) = unless_failed(
            self.holdout
                .contest(std::slice::from_ref(&entrant), control),
        )?
        else {
            return Ok(());
        };
        let record = again.models.swap_remove(0);
        let loss = |record: &Record| self.contest.mean_loss(record, self.verdict.measure);
        if loss(&record) < loss(&self.contest.models[loser]) {
            let fallback = if entrant.model.parameters().gaussians().is_none() {
                "penalty"
            } else {
                "shrinkage"
            };
            self.notes.push(format!(
                "{} needs a {fallback} here, and lost with the usual one. These are its scores with a {fallback} that was \
                 tuned on the training rows.",
                entrant.model.name()
            ));
            self.contest.models[loser] = record;
            self.entrants[loser] = entrant;
        }
        Ok(())
    }
}
