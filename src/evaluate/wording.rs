//! A verdict in sentences that are true to the table of scores above them.

use super::giveaway::Giveaway;
use super::record::{Contest, Gap, Measure, Record};
use super::verdict::{Difference, Finding, Verdict};
use crate::base::words::{counted, listed, significant};
use crate::syntax::Expr;

/// A lead in accuracy that a reader of the table would notice.
const NOTICEABLE_ACCURACY: f64 = 0.005;
/// From this AUC on, a model can be said to rank the rows well.
const GOOD_AUC: f64 = 0.7;

/// How many independent observations the verdict rests on.
#[derive(Clone, Copy)]
pub(super) enum Size {
    Rows(f64),
    /// Rows that are weighted by their counts.
    Observations(f64),
    Groups(f64),
}

pub(super) struct Wording<'a> {
    pub verdict: &'a Verdict,
    pub contest: &'a Contest,
    pub names: Vec<&'a str>,
    pub target: String,
    pub size: Size,
    pub giveaway: Option<&'a Giveaway>,
}

/// A gap to two significant digits, without an exponent.
fn amount(value: f64) -> String {
    match value.abs() {
        size if size >= 1e-4 => significant(size, 2),
        size if size >= 1e-6 => format!("{size:.6}"),
        _ => "almost 0".into(),
    }
}

/// Rounded up to one significant digit, or to two when the first is a 1.
fn round_up(value: f64) -> usize {
    let unit = 10f64.powf((value / 2.0).log10().floor());
    ((value / unit).ceil() * unit) as usize
}

impl Wording<'_> {
    pub fn sentences(&self) -> String {
        let finding = match self.verdict.finding {
            Finding::Perfect => self.perfect(),
            Finding::NoSignal => self.no_signal(),
            Finding::Same => self.same(),
            Finding::Winner => self.winner(),
            Finding::Undecided => self.undecided(),
        };
        let parts = [
            Some(finding),
            self.few_rows(),
            self.ruled_out(),
            self.poor_probabilities(),
            self.accuracy(),
            self.giveaway(),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    fn best(&self) -> (&str, &Record) {
        (
            self.names[self.verdict.best()],
            &self.contest.models[self.verdict.best()],
        )
    }

    /// The runner-up, or the baseline if there is one model.
    fn rival(&self) -> (&str, &Record) {
        match self.verdict.ranked.get(1) {
            Some(&second) => (self.names[second], &self.contest.models[second]),
            None => ("the baseline", &self.contest.baseline),
        }
    }

    fn is_alone(&self) -> bool {
        self.verdict.ranked.len() == 1
    }

    fn measure(&self) -> &'static str {
        match self.verdict.measure {
            Measure::LogLoss => "log loss",
            Measure::ErrorRate => "error rate",
        }
    }

    fn observations(&self) -> String {
        match self.size {
            Size::Rows(rows) => counted(rows as usize, "row"),
            Size::Observations(size) => counted(size as usize, "observation"),
            Size::Groups(groups) => {
                format!(
                    "{} in {}",
                    counted(self.contest.rows, "row"),
                    counted(groups as usize, "group")
                )
            }
        }
    }

    fn perfect(&self) -> String {
        let (best, rival) = (self.best().0, self.rival().0);
        if self.is_alone() {
            return format!("{best} is all but perfect on this table.");
        }
        format!(
            "{best} and {rival} are both all but perfect, so this table cannot tell them apart."
        )
    }

    fn no_signal(&self) -> String {
        let subject = match self.names[..] {
            [only] => format!("{only} does not predict"),
            [_, _] => "neither model predicts".to_owned(),
            _ => "no model predicts".to_owned(),
        };
        format!(
            "No signal was detected in these {}: {subject} {} better than chance could explain.",
            self.observations(),
            self.target
        )
    }

    fn same(&self) -> String {
        let Difference { low, high, .. } = self.verdict.gap.difference;
        let bound = match low.abs().max(high.abs()) {
            bound if bound < 1e-4 => "less than 0.0001".to_owned(),
            bound => format!("{} at most", amount(bound)),
        };
        let (best, rival) = (self.best().0, self.rival().0);
        let opening = if self.is_alone() {
            format!("{best} gains too little to matter: it and the baseline")
        } else {
            format!("The choice does not matter here: {best} and {rival}")
        };
        format!(
            "{opening} differ in {} by {bound}, which is under 1% of the baseline's.",
            self.measure()
        )
    }

    /// Says so when folds of unequal size make the mean gap differ from the gap in the table.
    fn averaging(&self) -> &'static str {
        let measure = self.verdict.measure;
        let pooled = self.best().1.pooled(measure) - self.rival().1.pooled(measure);
        let apart = (pooled - self.verdict.gap.difference.estimate).abs();
        if apart > 0.0005 && apart > 0.1 * pooled.abs() {
            " in the average fold"
        } else {
            ""
        }
    }

    fn winner(&self) -> String {
        let Difference {
            estimate,
            low,
            high,
        } = self.verdict.gap.difference;
        let (best, rival) = (self.best().0, self.rival().0);
        let claim = match self.verdict.ranked.len() {
            1 => "beats the baseline",
            2 => "suits this table better",
            _ => "suits this table best",
        };
        format!(
            "{best} {claim}: its {} is {} lower than {rival}'s{} (95% interval {} to {}).",
            self.measure(),
            amount(estimate),
            self.averaging(),
            amount(high),
            amount(low)
        )
    }

    /// Says so when the gap comes mostly from a few huge losses.
    fn few_rows(&self) -> Option<String> {
        let Gap { difference, capped } = self.verdict.gap;
        let is_told = matches!(self.verdict.finding, Finding::Winner | Finding::Undecided);
        let loser = if difference.estimate < 0.0 {
            self.rival().0
        } else {
            self.best().0
        };
        (is_told
            && difference.estimate.abs() > self.verdict.tolerance
            && capped / difference.estimate < 0.5)
            .then(|| {
                format!("Most of that gap comes from a few rows where {loser} is sure and wrong.")
            })
    }

    fn undecided(&self) -> String {
        let Difference {
            estimate,
            low,
            high,
        } = self.verdict.gap.difference;
        let (best, rival) = (self.best().0, self.rival().0);
        if low > 0.0 {
            // Only a lone model can be behind, since otherwise the best comes first.
            return format!(
                "{best} does worse than the baseline: its {} is {} higher.",
                self.measure(),
                amount(estimate)
            );
        }
        let (size, unit) = match self.size {
            Size::Rows(size) => (size, "row"),
            Size::Observations(size) => (size, "observation"),
            Size::Groups(size) => (size, "group"),
        };
        let needed = round_up(size * self.verdict.rows_needed().max(1.2));
        format!(
            "These {} are too few to tell {best} from {rival}: {best}'s {} is {} {}{}, but could be from {} lower to {} \
             higher. About {} would tell.",
            self.observations(),
            self.measure(),
            amount(estimate),
            if estimate <= 0.0 { "lower" } else { "higher" },
            self.averaging(),
            amount(low),
            amount(high),
            counted(needed, unit)
        )
    }

    fn ruled_out(&self) -> Option<String> {
        let Verdict {
            ranked,
            ruled_out,
            finding,
            ..
        } = self.verdict;
        if ranked.len() < 3 || *finding == Finding::NoSignal {
            return None;
        }
        let named = |out: bool| {
            let models = ranked[1..]
                .iter()
                .filter(|model| ruled_out.contains(model) == out);
            listed(models.map(|&model| self.names[model]), 6)
        };
        Some(match ruled_out.len() {
            0 => "No model can be ruled out.".to_owned(),
            out if *finding == Finding::Winner && out + 1 < ranked.len() => {
                format!(
                    "{} can be ruled out, but not {}.",
                    named(true),
                    named(false)
                )
            }
            _ => format!("{} can be ruled out.", named(true)),
        })
    }

    /// Says so when the signal shows in the ranking of the rows, but not in the probabilities.
    fn poor_probabilities(&self) -> Option<String> {
        let Self {
            verdict, contest, ..
        } = self;
        let (_, best) = self.best();
        if matches!(verdict.finding, Finding::Perfect | Finding::NoSignal)
            || verdict.measure != Measure::LogLoss
            || verdict
                .ranked
                .iter()
                .any(|&model| contest.beats_baseline(&contest.models[model], Measure::LogLoss))
        {
            return None;
        }
        let rankers = self
            .names
            .iter()
            .zip(&contest.models)
            .filter(|(_, record)| record.ranks_better_than_chance());
        let (name, auc) = rankers
            .filter_map(|(name, record)| Some((name, record.auc?.value)))
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        let quality = if auc >= GOOD_AUC {
            "well"
        } else {
            "a little better than chance"
        };
        let is_ahead = best.pooled(Measure::LogLoss) < contest.baseline.pooled(Measure::LogLoss);
        if is_ahead && auc < GOOD_AUC {
            return None;
        }
        let standing = match (self.is_alone(), is_ahead) {
            (true, true) => "its probabilities are not clearly",
            (true, false) => "its probabilities are no",
            (false, true) => "no model's probabilities are clearly",
            (false, false) => "no model's probabilities are",
        };
        Some(format!(
            "{name} ranks the rows {quality} (AUC {auc:.2}), yet {standing} better than the baseline's."
        ))
    }

    /// Says so when accuracy tells another story than log loss.
    fn accuracy(&self) -> Option<String> {
        let Self {
            verdict, contest, ..
        } = self;
        if verdict.measure != Measure::LogLoss || self.is_alone() {
            return None;
        }
        let (mut ahead, mut behind) = (self.rival(), self.best());
        if verdict.finding != Finding::Winner && ahead.1.accuracy.value < behind.1.accuracy.value {
            std::mem::swap(&mut ahead, &mut behind);
        }
        if ahead.1.accuracy.value - behind.1.accuracy.value < NOTICEABLE_ACCURACY {
            return None;
        }
        let lead = format!(
            "{} is right more often ({:.3} against {:.3})",
            ahead.0, ahead.1.accuracy.value, behind.1.accuracy.value
        );
        let is_clear = contest
            .gap(ahead.1, behind.1, Measure::ErrorRate)
            .difference
            .high
            < 0.0;
        match verdict.finding {
            Finding::Winner => Some(format!(
                "Accuracy disagrees: {lead}, but its probabilities are worse."
            )),
            Finding::Same | Finding::Undecided if is_clear => {
                Some(format!("Accuracy does tell them apart: {lead}."))
            }
            _ => None,
        }
    }

    fn giveaway(&self) -> Option<String> {
        let Giveaway {
            columns,
            others,
            is_exact,
        } = self.giveaway?;
        let spelt =
            |columns: &[String]| listed(columns.iter().map(|name| Expr::name(name).to_string()), 4);
        let (names, target) = (spelt(columns), &self.target);
        let extent = if *is_exact {
            ""
        } else {
            " in nearly every row"
        };
        let also = match others.len() {
            0 => String::new(),
            1 => format!(", and so does {}", spelt(others)),
            _ => format!(", and so do {}", spelt(others)),
        };
        let question = match columns.len() + others.len() {
            1 => "Is it known before the outcome? If not, leave it out.",
            _ => "Are they known before the outcome? Leave out any that is not.",
        };
        Some(match columns.len() {
            1 => format!("The column {names} alone gives {target} away{extent}{also}. {question}"),
            _ => format!("The columns {names} together give {target} away{extent}. {question}"),
        })
    }
}
