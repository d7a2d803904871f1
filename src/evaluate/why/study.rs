//! Experiments on the winner and the runner-up: each is a changed comparison, dealt with the same
//! seed, that takes the steps which its `compare` statement would.

use super::change::{Change, reads, statement};
use crate::base::{Control, DEFAULT_SEED, Result, random};
use crate::data::Frame;
use crate::data::problem::Problem;
use crate::evaluate::Compare;
use crate::evaluate::entrant::Entrant;
use crate::evaluate::holdout::Holdout;
use crate::evaluate::judgement::{Judgement, unless_failed};
use crate::evaluate::record::Measure;
use crate::model::Recipe;
use crate::syntax::parse_expression;
use polars::prelude::{IdxCa, IdxSize};
use std::sync::Arc;

/// Experiments on a larger table use this many of its rows.
const SAMPLE_ROWS: usize = 20_000;
/// A fit's work grows with the square of its weights, so past this many the sample shrinks to match,
const NARROW_WEIGHTS: usize = 30;
/// but not below this, where a gap would be lost in noise.
const MIN_SAMPLE_ROWS: usize = 4_000;
/// The random stream of that sample, which no deal of folds uses.
const SAMPLE_STREAM: u64 = 14;
/// With fewer rows, the luck of one deal shows in a share, so experiments take two.
const ONE_DEAL_ROWS: usize = 1_000;
/// If the experiments' rows and folds show less of the gap than this, its shares would be noise.
const MIN_GAP_SEEN: f64 = 1.0 / 3.0;

/// The held-out losses in one experiment.
#[derive(Clone, Copy)]
struct Losses {
    winner: f64,
    loser: f64,
    baseline: f64,
}

/// What a change did.
#[derive(Clone)]
pub(super) struct Outcome {
    /// 1 − |new gap| / |old gap|.
    pub share: f64,
    /// How far the loser's loss fell, as a share of the old gap.
    pub recovery: f64,
    /// The share of the winner's lead over the baseline that is left.
    pub signal: f64,
    pub check: String,
}

pub(super) struct Study<'a> {
    plan: Compare,
    /// The options of a check that say how the rows are held out.
    testing: Vec<(&'static str, String)>,
    frame: Frame,
    /// In the user's order.
    recipes: [Recipe; 2],
    /// The loser's place among them.
    place: usize,
    problem: Arc<Problem>,
    measure: Measure,
    /// The unchanged comparison, on the experiments' rows and folds.
    unchanged: Judgement,
    pub control: &'a Control,
}

fn sample_size(entrant: &Entrant) -> usize {
    let weights = (entrant.model.encoding().terms.len() + 1) * (entrant.rows.classes() - 1);
    (SAMPLE_ROWS * NARROW_WEIGHTS.pow(2) / weights.pow(2)).clamp(MIN_SAMPLE_ROWS, SAMPLE_ROWS)
}

fn sample(frame: &Frame, size: usize, seed: u64) -> Result<Frame> {
    if frame.rows() <= size {
        return Ok(frame.clone());
    }
    let mut random = random(seed, SAMPLE_STREAM);
    let mut rows: Vec<IdxSize> = rand::seq::index::sample(&mut random, frame.rows(), size)
        .into_iter()
        .map(|row| row as IdxSize)
        .collect();
    rows.sort_unstable();
    Frame::new(frame.table().take(&IdxCa::from_vec("".into(), rows))?)
}

impl<'a> Study<'a> {
    /// Gives nothing if no one statement compares the two, or if the gap does not show again.
    pub fn new(plan: &Compare, judged: &Judgement, control: &'a Control) -> Result<Option<Self>> {
        let [winner, loser] = [0, 1].map(|rank| judged.verdict.ranked[rank]);
        let pair = [winner.min(loser), winner.max(loser)].map(|place| &judged.entrants[place]);
        let problem = pair[0].problem.clone();
        let recipes = pair.map(|entrant| entrant.recipe.clone());
        let testing = plan.testing_options(&problem.frame);
        if pair[1].problem.formula.source != problem.formula.source
            || statement("", &recipes, &testing).is_none()
        {
            return Ok(None);
        }
        let mut plan = plan.clone();
        if let Holdout::Folds(folds) = &judged.holdout {
            let deals = if problem.rows.len() < ONE_DEAL_ROWS {
                2
            } else {
                1
            };
            plan = plan.repeats(folds.repeats().min(deals));
        }
        let seed = plan.seed.unwrap_or(DEFAULT_SEED);
        plan.test = plan
            .test
            .map(|test| sample(&test.unsplit(), SAMPLE_ROWS, seed))
            .transpose()?;
        let frame = sample(&problem.frame.unsplit(), sample_size(pair[0]), seed)?;
        let study = Self {
            unchanged: plan.judge(&recipes, &frame, &problem.formula.source)?,
            plan,
            testing,
            frame,
            recipes,
            place: usize::from(loser > winner),
            problem,
            measure: judged.verdict.measure,
            control,
        };
        let seen = study.losses(&study.unchanged);
        let gap = judged.verdict.gap.difference.estimate.abs();
        Ok((seen.loser - seen.winner > MIN_GAP_SEEN * gap).then_some(study))
    }

    pub fn winner(&self) -> &Entrant {
        &self.unchanged.entrants[1 - self.place]
    }

    pub fn loser(&self) -> &Entrant {
        &self.unchanged.entrants[self.place]
    }

    pub fn holdout(&self) -> &Holdout {
        &self.unchanged.holdout
    }

    pub fn is_sampled(&self) -> bool {
        self.problem.frame.unsplit().rows() > self.frame.rows()
    }

    pub fn has_probabilities(&self) -> bool {
        self.measure == Measure::LogLoss
    }

    fn losses(&self, Judgement { contest, .. }: &Judgement) -> Losses {
        Losses {
            winner: contest.models[1 - self.place].pooled(self.measure),
            loser: contest.models[self.place].pooled(self.measure),
            baseline: contest.baseline.pooled(self.measure),
        }
    }

    /// Runs an experiment. One that fails has no outcome.
    pub fn run(&self, change: &Change) -> Result<Option<Outcome>> {
        let formula = change.formula(&self.problem.formula);
        let recipes = self.recipes.each_ref().map(|recipe| change.recipe(recipe));
        let Some(check) = statement(&formula, &recipes, &self.testing) else {
            return Ok(None);
        };
        let judged = parse_expression(&formula)
            .and_then(|formula| self.plan.judge(&recipes, &self.frame, &formula));
        let Some(judged) = unless_failed(judged)? else {
            return Ok(None);
        };
        // A column inside `poly` cannot be subtracted, and with no input there is nothing to compare.
        let inputs = &judged.entrants[0].problem.formula.inputs;
        let stays = |column: &String| inputs.iter().any(|input| reads(input, column));
        if inputs.is_empty() || matches!(change, Change::Without(gone) if gone.iter().any(stays)) {
            return Ok(None);
        }
        let old = self.losses(&self.unchanged);
        let new = self.losses(&judged);
        let gap = old.loser - old.winner;
        let lead = old.baseline - old.winner;
        let outcome = Outcome {
            share: 1.0 - (new.loser - new.winner).abs() / gap,
            recovery: (old.loser - new.loser) / gap,
            signal: if lead > 0.0 {
                (new.baseline - new.winner) / lead
            } else {
                1.0
            },
            check,
        };
        Ok(outcome.share.is_finite().then_some(outcome))
    }
}
