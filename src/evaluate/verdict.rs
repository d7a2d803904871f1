//! What a contest shows. It names no winner that chance could have made. `wording` puts it into sentences.

use super::record::{Contest, Gap, Measure, Record};

/// A model is all but perfect when it leaves no more than this share of the baseline's errors.
pub(super) const PERFECT_ERRORS: f64 = 0.02;
/// A gap below this share of the baseline's loss is too small to matter.
const NEGLIGIBLE_GAP: f64 = 0.01;

/// What a comparison found. The first that applies is the one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Finding {
    /// The two best models both remove 98% or more of the baseline's errors.
    Perfect,
    /// No model's AUC is detectably above 0.5, and none beats the baseline's log loss.
    NoSignal,
    /// The whole interval of the gap lies within 1% of the baseline's log loss.
    Same,
    /// The interval of the gap excludes zero.
    Winner,
    /// The rows are too few to tell.
    Undecided,
}

/// One model's mean loss minus another's, with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The mean over the folds, or over the test rows.
    pub estimate: f64,
    /// The interval's lower end.
    pub low: f64,
    /// The interval's upper end.
    pub high: f64,
}

/// Models go by their place in the contest.
pub(super) struct Verdict {
    pub finding: Finding,
    pub measure: Measure,
    /// The models that the measure can judge, the best first.
    pub ranked: Vec<usize>,
    /// The best model against the runner-up, or against the baseline if it is alone.
    pub gap: Gap,
    /// The models that are detectably worse than the best, by enough to matter.
    pub ruled_out: Vec<usize>,
    /// The largest gap that does not matter.
    pub tolerance: f64,
}

impl Contest {
    pub fn is_all_but_perfect(&self, record: &Record) -> bool {
        record.error_rate() <= PERFECT_ERRORS * self.baseline.error_rate() + f64::EPSILON
    }

    pub fn beats_baseline(&self, record: &Record, measure: Measure) -> bool {
        self.gap(record, &self.baseline, measure).difference.high < 0.0
    }
}

impl Record {
    pub fn ranks_better_than_chance(&self) -> bool {
        self.auc
            .is_some_and(|auc| auc.margin.is_some_and(|margin| auc.value - margin > 0.5))
    }
}

impl Verdict {
    pub fn of(contest: &Contest) -> Self {
        let records = &contest.models;
        // Log loss decides among the models that have one. If that leaves no contest, the error rate must.
        let mut ranked: Vec<usize> = (0..records.len())
            .filter(|&model| records[model].log_loss.is_some())
            .collect();
        let mut measure = Measure::LogLoss;
        if ranked.len() < records.len().min(2) {
            ranked = (0..records.len()).collect();
            measure = Measure::ErrorRate;
        }
        let losses: Vec<f64> = records
            .iter()
            .map(|record| contest.mean_loss(record, measure))
            .collect();
        ranked.sort_by(|&a, &b| losses[a].total_cmp(&losses[b]));

        let best = &records[ranked[0]];
        let tolerance = NEGLIGIBLE_GAP * contest.baseline.pooled(measure);
        let finding_against = |rival: &Record| match contest.gap(best, rival, measure).difference {
            Difference { low, high, .. } if -tolerance <= low && high <= tolerance => Finding::Same,
            Difference { high, .. } if high < 0.0 => Finding::Winner,
            _ => Finding::Undecided,
        };
        let has_signal = |record: &Record| {
            let own_measure = if record.log_loss.is_some() {
                Measure::LogLoss
            } else {
                Measure::ErrorRate
            };
            record.ranks_better_than_chance() || contest.beats_baseline(record, own_measure)
        };
        let rival = ranked
            .get(1)
            .map_or(&contest.baseline, |&second| &records[second]);
        let finding = if ranked
            .iter()
            .take(2)
            .all(|&model| contest.is_all_but_perfect(&records[model]))
        {
            Finding::Perfect
        } else if !records.iter().any(has_signal) {
            Finding::NoSignal
        } else {
            finding_against(rival)
        };
        let is_ruled_out = |&model: &usize| {
            let both_perfect =
                contest.is_all_but_perfect(best) && contest.is_all_but_perfect(&records[model]);
            finding != Finding::NoSignal
                && !both_perfect
                && finding_against(&records[model]) == Finding::Winner
        };
        let ruled_out = ranked[1..].iter().copied().filter(is_ruled_out).collect();
        Self {
            finding,
            measure,
            gap: contest.gap(best, rival, measure),
            ranked,
            ruled_out,
            tolerance,
        }
    }

    pub fn best(&self) -> usize {
        self.ranked[0]
    }

    pub fn winner(&self) -> Option<usize> {
        (self.finding == Finding::Winner).then(|| self.best())
    }

    /// How many times the rows it would take for the interval to exclude zero, or to fit within the tolerance, if the
    /// gap stays as it is. An interval narrows as 1 / √rows.
    pub fn rows_needed(&self) -> f64 {
        let Difference { estimate, high, .. } = self.gap.difference;
        let room = estimate.abs().max(self.tolerance - estimate.abs());
        ((high - estimate) / room).powi(2)
    }
}
