//! The search for a better logistic formula and ridge penalty.
//!
//! It is forward selection. Score tests rank the candidates without fitting them, and the best is
//! kept if its test allows for the number tried and it lowers the loss of held-out rows.

use super::candidates::{Candidate, MainEffect, candidates, main_effects};
use super::ridge::{Ridge, block, columns};
use super::sample::{Sample, Terms, affordable};
use crate::base::{Control, Result};
use crate::data::Handling;
use crate::data::encoding::Encoding;
use crate::data::problem::Problem;
use crate::numeric::special::chi_squared_tail;
use crate::numeric::{Block, Rows, dot};
use crate::syntax::{Expr, Node, parse_expression};

/// The penalties tried. The last stands for none.
const PENALTIES: [f64; 11] = [
    1000.0, 300.0, 100.0, 30.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01,
];
/// The place among them to start from, a little above the best for most tables.
const FIRST_PENALTY: usize = 3;
/// Summed held-out losses that differ by less than this, in nats, are as good as equal.
const TIE: f64 = 1.0;
/// The nats that a term must save. With less, the best of many is too often luck.
const MIN_SAVING: f64 = 3.0;
/// The chance of keeping any term where the plain formula is the truth.
const FAMILY_ERROR_RATE: f64 = 0.05;
/// The share of false terms that is put up with once the plain formula is known to be wrong.
const FALSE_DISCOVERY_RATE: f64 = 0.2;
/// A formula with more new terms than this is no longer readable.
const MAX_CHANGES: usize = 12;
/// The search ends when this many terms have passed their tests and then not paid.
const MAX_FAILURES: usize = 2;
/// The best candidates of the last full ranking, which alone are tested again while one passes.
const SHORTLIST: usize = 12;
/// The categories that are tried with their rare levels pooled, at the cost of a fit each.
const MAX_POOLED: usize = 4;
/// Each Newton step takes the cube of the number of weights, so a larger model is left as it is.
const MAX_WEIGHTS: usize = 1000;

/// A term that the search kept.
pub(super) struct Change {
    /// In words, such as "a curve in age".
    pub text: String,
    /// As the formula spells it.
    pub term: String,
    /// The fall in held-out log loss a row when it was added.
    pub gain: f64,
}

pub(super) struct Found {
    pub formula: Expr,
    pub l2: Option<f64>,
    pub changes: Vec<Change>,
}

/// A candidate, and its latest score test.
struct Tested {
    candidate: Candidate,
    statistic: f64,
    p: f64,
}

struct Search<'a> {
    sample: &'a Sample,
    control: &'a Control,
    /// The intercept and the terms so far.
    x: Block,
    /// For each column of `x`, the variable whose main effect it is part of.
    owners: Vec<Option<usize>>,
    fit: Ridge,
    /// The formula so far.
    formula: String,
    changes: Vec<Change>,
}

impl<'a> Search<'a> {
    fn new(
        sample: &'a Sample,
        encoding: &Encoding,
        terms: Terms,
        control: &'a Control,
    ) -> Result<Self> {
        let intercept = vec![1.0; sample.len()];
        let values = terms.iter().map(|(_, values)| &values[..]);
        let x = block(sample.len(), [&intercept[..]].into_iter().chain(values));
        let owners = terms
            .iter()
            .map(|(term, _)| match encoding.terms[*term][..] {
                [part] => Some(part.variable),
                _ => None,
            });
        Ok(Self {
            sample,
            control,
            fit: Ridge::fit(sample, &x, PENALTIES[FIRST_PENALTY], &[], control)?,
            x,
            owners: [None].into_iter().chain(owners).collect(),
            formula: encoding.formula.to_string(),
            changes: Vec::new(),
        })
    }

    /// The nats by which `fit` beats `other` on held-out rows.
    fn saving(&self, fit: &Ridge, other: &Ridge) -> f64 {
        (other.held_out_loss - fit.held_out_loss) / self.sample.dispersion
    }

    /// Moves along the penalties from the present one while the held-out loss does not clearly rise.
    /// Says whether the best is clearly better than no penalty.
    fn choose_penalty(&mut self) -> Result<bool> {
        let start = PENALTIES.partition_point(|&l2| l2 > self.fit.l2);
        let weaker_is_worse = self.try_penalties(PENALTIES[start + 1..].iter())?;
        if self.fit.l2 == PENALTIES[start] {
            self.try_penalties(PENALTIES[..start].iter().rev())?;
        }
        Ok(weaker_is_worse || self.fit.l2 > PENALTIES[start])
    }

    /// Keeps the best of `penalties`, and says whether it stopped at one that is clearly worse.
    fn try_penalties<'p>(&mut self, penalties: impl Iterator<Item = &'p f64>) -> Result<bool> {
        let mut latest = self.fit.clone();
        for &l2 in penalties {
            latest = latest.with_l2(self.sample, &self.x, l2, self.control)?;
            let saving = self.saving(&latest, &self.fit);
            if saving > 0.0 {
                self.fit = latest.clone();
            } else if saving < -TIE {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The variance that a main effect gives the scores.
    fn strength(&self, effect: &MainEffect) -> f64 {
        let m = self.sample.scores();
        let mut scores = vec![0.0; self.sample.len() * m];
        for j in (0..self.owners.len()).filter(|&j| self.owners[j] == Some(effect.variable)) {
            let weights = &self.fit.weights()[j * m..];
            for (scores, weight) in scores.chunks_mut(self.sample.len()).zip(weights) {
                for (score, value) in scores.iter_mut().zip(self.x.column(j)) {
                    *score += weight * value;
                }
            }
        }
        dot(&scores, &scores)
    }

    /// Fits the formula with `candidate`, in place of the main effect of any variable that it
    /// `replaces`, and keeps that if it pays.
    fn try_term(&mut self, candidate: &Candidate, replaces: Option<usize>) -> Result<bool> {
        let m = self.sample.scores();
        let staying: Vec<usize> = (0..self.owners.len())
            .filter(|&j| replaces.is_none() || self.owners[j] != replaces)
            .collect();
        let old = staying.iter().map(|&j| self.x.column(j));
        let x = block(self.sample.len(), old.chain(columns(&candidate.columns)));
        let weights = |&j: &usize| &self.fit.weights()[j * m..][..m];
        let start: Vec<f64> = staying.iter().flat_map(weights).copied().collect();
        let fit = Ridge::fit(self.sample, &x, self.fit.l2, &start, self.control)?;
        let pays = self.saving(&fit, &self.fit) > MIN_SAVING;
        if !pays {
            return Ok(false);
        }
        let before = self.fit.held_out_loss;
        self.formula += &format!(" + {}", candidate.term);
        self.owners = staying.iter().map(|&j| self.owners[j]).collect();
        self.owners.resize(x.columns(), None);
        self.x = x;
        self.fit = fit;
        // A penalty that was chosen for a formula with little to say would smother the new term.
        if self.fit.l2 > PENALTIES[FIRST_PENALTY] {
            self.choose_penalty()?;
        }
        self.changes.push(Change {
            text: candidate.text.clone(),
            term: candidate.term.clone(),
            gain: (before - self.fit.held_out_loss) / self.sample.total,
        });
        Ok(true)
    }

    /// Pools the rare levels of categories where that pays, and takes those out of `effects`.
    fn pool_levels(&mut self, encoding: &Encoding, effects: &mut Vec<MainEffect>) -> Result<()> {
        let products = encoding.terms.iter().filter(|parts| parts.len() > 1);
        let interacting: Vec<usize> = products.flatten().map(|part| part.variable).collect();
        let sample = self.sample;
        let pools = effects
            .iter()
            .filter(|effect| !interacting.contains(&effect.variable))
            .filter_map(|effect| Some((effect, effect.pooled(sample)?)));
        let mut replaced = Vec::new();
        for (effect, pooled) in pools.take(MAX_POOLED) {
            if self.try_term(&pooled, Some(effect.variable))? {
                self.formula += &format!(" - {}", effect.expression);
                replaced.push(effect.variable);
            }
        }
        effects.retain(|effect| !replaced.contains(&effect.variable));
        Ok(())
    }

    /// Tests the candidates at the present fit, and puts the best first.
    fn rank(&self, tested: &mut [Tested]) -> Result<()> {
        let blocks: Vec<&Block> = tested.iter().map(|t| &t.candidate.columns).collect();
        let statistics = self
            .fit
            .score_tests(self.sample, &self.x, &blocks, self.control)?;
        for (tested, statistic) in tested.iter_mut().zip(statistics) {
            let degrees = tested.candidate.degrees * self.sample.scores();
            tested.statistic = if statistic.is_finite() {
                statistic
            } else {
                0.0
            };
            tested.p = chi_squared_tail(tested.statistic, degrees as f64);
        }
        // The p-values of very strong terms all round to zero.
        tested.sort_by(|a, b| {
            a.p.total_cmp(&b.p)
                .then(b.statistic.total_cmp(&a.statistic))
        });
        Ok(())
    }

    /// Adds the best candidates one by one, and returns the variables that they use.
    fn add_terms(&mut self, candidates: Vec<Candidate>) -> Result<Vec<usize>> {
        let tried = candidates.len() as f64;
        let untested = |candidate| Tested {
            candidate,
            statistic: 0.0,
            p: 1.0,
        };
        let mut pool: Vec<Tested> = candidates.into_iter().map(untested).collect();
        self.rank(&mut pool)?;
        let mut is_ranked_in_full = true;
        let mut used = Vec::new();
        let mut kept = 0;
        let mut failures = 0;
        while !pool.is_empty() && self.changes.len() < MAX_CHANGES && failures < MAX_FAILURES {
            // Bonferroni's bar for the first term, and then Benjamini and Hochberg's.
            let bar = match kept {
                0 => FAMILY_ERROR_RATE / tried,
                _ => (FALSE_DISCOVERY_RATE * f64::from(kept + 1) / tried).min(FAMILY_ERROR_RATE),
            };
            if pool[0].p > bar {
                if is_ranked_in_full {
                    break;
                }
                self.rank(&mut pool)?;
                is_ranked_in_full = true;
                continue;
            }
            let best = pool.remove(0).candidate;
            if self.try_term(&best, None)? {
                kept += 1;
                pool.retain(|tested| !tested.candidate.is_rival_of(&best));
                used.extend(best.variables);
                let shortlist = SHORTLIST.min(pool.len());
                self.rank(&mut pool[..shortlist])?;
                is_ranked_in_full = shortlist == pool.len();
            } else {
                failures += 1;
            }
        }
        Ok(used)
    }
}

/// A better formula and penalty for `rows`. It reads no label outside them.
pub(super) fn search(
    problem: &Problem,
    handling: &Handling,
    rows: &Rows,
    control: &Control,
) -> Result<Found> {
    let encoding = Encoding::learn(problem, rows)?;
    if (encoding.terms.len() + 1) * (rows.classes() - 1) > MAX_WEIGHTS {
        return Ok(Found {
            formula: encoding.formula,
            l2: None,
            changes: Vec::new(),
        });
    }
    let some_rows = affordable(rows, encoding.terms.len());
    let (sample, terms) = Sample::new(problem, handling, &encoding, some_rows)?;
    let mut search = Search::new(&sample, &encoding, terms, control)?;
    let penalty_pays = search.choose_penalty()?;

    let mut effects: Vec<(f64, MainEffect)> = main_effects(problem, &encoding, &sample)?
        .into_iter()
        .map(|effect| (search.strength(&effect), effect))
        .collect();
    effects.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut effects = effects.into_iter().map(|(_, effect)| effect).collect();
    // A level that is rare in a sample need not be rare in the table.
    if sample.len() == rows.len() {
        search.pool_levels(&encoding, &mut effects)?;
    }
    let used = search.add_terms(candidates(&sample, &encoding, &effects)?)?;

    // Once a formula converts a column, as `number(x)` does, `.` no longer does so for it.
    for effect in effects.iter().filter(|e| used.contains(&e.variable)) {
        let term = effect.expression.to_string();
        let is_written = encoding.formula.to_string().contains(&term);
        if !matches!(effect.expression.node, Node::Name(_)) && !is_written {
            search.formula += &format!(" + {term}");
        }
    }
    // New terms overlap the old ones, so they always need a penalty, however slight.
    let is_changed = !search.changes.is_empty();
    if is_changed {
        search.choose_penalty()?;
    }
    Ok(Found {
        formula: parse_expression(&search.formula)?.detached(),
        l2: (is_changed || penalty_pays).then_some(search.fit.l2),
        changes: search.changes,
    })
}
