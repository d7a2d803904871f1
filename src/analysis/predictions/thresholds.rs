//! What each threshold would flag and miss, and what that would cost.

use crate::base::words::{brief, counted};
use crate::base::{Control, Result, bail, ensure, memory, setters};
use crate::data::{Frame, numbers};
use crate::evaluate::metrics::Ranking;
use crate::evaluate::{Comparison, Costs};
use crate::model::{Model, Scores};
use crate::numeric::Rows;
use crate::numeric::special::sigmoid;

/// The usual thresholds part 0 to 1 into this many steps, so that the table fits on a screen.
const STEPS: u32 = 20;
/// More thresholds for when a class is rare, and most probabilities lie beyond the usual ones.
const LOW_TAIL: [f64; 5] = [0.001, 0.002, 0.005, 0.01, 0.02];
const HIGH_TAIL: [f64; 5] = [0.98, 0.99, 0.995, 0.998, 0.999];
/// A class with less than this share of the rows counts as rare.
const RARE_SHARE: f64 = 0.1;

/// The weight of the rows whose log-odds are at or above some value.
#[derive(Clone, Copy)]
struct Flagged {
    log_odds: f64,
    negatives: f64,
    positives: f64,
}

/// All that a falling threshold can flag, from no row to every row.
struct Curve {
    points: Vec<Flagged>,
}

impl Curve {
    fn of(scores: &Scores, rows: &Rows) -> Self {
        let mut points = Vec::with_capacity(rows.len() + 1);
        let mut add = |log_odds, negatives, positives| {
            points.push(Flagged {
                log_odds,
                negatives,
                positives,
            });
        };
        add(f64::INFINITY, 0.0, 0.0);
        Ranking::of(scores, rows, 1).sweep_evidence(add);
        Self { points }
    }

    fn all(&self) -> Flagged {
        self.points[self.points.len() - 1]
    }

    /// The point that a threshold gives.
    fn place(&self, threshold: f64) -> usize {
        let cut = (threshold / (1.0 - threshold)).ln();
        self.points.partition_point(|point| point.log_odds >= cut) - 1
    }

    /// A threshold that gives a point: halfway to the next row, so rounding cannot move a row.
    fn threshold(&self, place: usize) -> f64 {
        self.points.get(place + 1).map_or(0.0, |next| {
            sigmoid(self.points[place].log_odds.midpoint(next.log_odds))
        })
    }

    /// The threshold with the fewest decimals that gives a point.
    fn round_threshold(&self, place: usize) -> f64 {
        let exact = self.threshold(place);
        let rounded = |decimals| (exact * 10_f64.powi(decimals)).round() / 10_f64.powi(decimals);
        let mut candidates = (1..=f64::DIGITS as i32).map(rounded);
        let shortest = candidates.find(|&threshold| self.place(threshold) == place);
        shortest.unwrap_or(exact)
    }

    fn mean_cost(&self, place: usize, costs: Costs) -> f64 {
        let all = self.all();
        let point = self.points[place];
        let misses = all.positives - point.positives;
        costs.mean(point.negatives, misses, all.negatives + all.positives)
    }

    fn cheapest(&self, costs: Costs) -> usize {
        let priced = (0..self.points.len()).map(|place| (place, self.mean_cost(place, costs)));
        let cheapest = priced.min_by(|(_, a), (_, b)| a.total_cmp(b));
        cheapest.map_or(0, |(place, _)| place)
    }

    fn usual_thresholds(&self) -> Vec<f64> {
        let all = self.all();
        let share = all.positives / (all.negatives + all.positives);
        let mut thresholds: Vec<f64> = (1..STEPS)
            .map(|step| f64::from(step) / f64::from(STEPS))
            .collect();
        if share < RARE_SHARE {
            thresholds.extend(LOW_TAIL);
        } else if share > 1.0 - RARE_SHARE {
            thresholds.extend(HIGH_TAIL);
        }
        thresholds
    }

    /// The table, with a row for each threshold and the place of its point.
    fn table(&self, rows: &[(f64, usize)], costs: Option<Costs>) -> Result<Frame> {
        let Flagged {
            negatives,
            positives,
            ..
        } = self.all();
        let column = |name: &str, value: &dyn Fn(Flagged) -> f64| {
            let values = rows.iter().map(|&(_, place)| value(self.points[place]));
            numbers::to_series(name, values.collect())
        };
        let precision = |point: Flagged| point.positives / (point.positives + point.negatives);
        let base_rate = precision(self.all());
        let thresholds = rows.iter().map(|&(threshold, _)| threshold);
        let mut columns = vec![
            numbers::to_series("threshold", thresholds.collect()),
            column("tp", &|point| point.positives),
            column("fp", &|point| point.negatives),
            column("fn", &|point| positives - point.positives),
            column("tn", &|point| negatives - point.negatives),
            column("precision", &precision),
            column("recall", &|point| point.positives / positives),
            column("specificity", &|point| 1.0 - point.negatives / negatives),
            column("lift", &|point| precision(point) / base_rate),
        ];
        if let Some(costs) = costs {
            let means = rows.iter().map(|&(_, place)| self.mean_cost(place, costs));
            columns.push(numbers::to_series("mean_cost", means.collect()));
        }
        Frame::from_columns(columns)
    }
}

/// A table of `threshold`, the counts `tp`, `fp`, `fn` and `tn`, `precision`, `recall`,
/// `specificity` and `lift`, for a model of two classes.
///
/// ```
/// use logitlab::{analysis::Thresholds, evaluate::Costs, prelude::*};
/// let penguins = load("penguins")?;
/// let model = Logistic::default().fit(&penguins, "sex ~ bill_depth_mm")?;
/// let table = Thresholds::default().costs(Costs::new(1.0, 4.0)?).run(&model, &penguins)?;
/// assert!(table.numbers("threshold")?.contains(&0.2));
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Thresholds {
    at: Option<Vec<f64>>,
    all: bool,
    costs: Option<Costs>,
    control: Control,
}

impl Thresholds {
    /// These thresholds, in place of 0.05, 0.1 and so on.
    #[must_use]
    pub fn at(mut self, thresholds: &[f64]) -> Self {
        self.at = Some(thresholds.to_vec());
        self
    }

    /// Whether to list every threshold that changes a prediction.
    #[must_use]
    pub fn all(mut self, all: bool) -> Self {
        self.all = all;
        self
    }

    setters! {
        /// Adds `mean_cost`. The usual thresholds gain the one that the costs imply, and the cheapest.
        costs: Some(Costs),
        /// Runs under a control that can stop it.
        control: (Control),
    }

    /// The table for a frame that holds the true classes.
    pub fn run(&self, model: &Model, frame: &Frame) -> Result<Frame> {
        self.check(model)?;
        let (scores, rows, mut notes) = model.scores_labelled(frame, &self.control)?;
        notes.extend(model.flattery(frame));
        let source = format!("{} of {}", counted(rows.len(), "row"), frame.name());
        self.tabulate(model, &scores, &rows, &source, notes)
    }

    /// The table for the held-out predictions of a model that was compared.
    pub fn run_compared(&self, model: &Model, comparison: &Comparison) -> Result<Frame> {
        self.check(model)?;
        let Some(predictions) = comparison.predictions(model, &self.control) else {
            bail!(
                "`{}` was not in this comparison; give it a frame",
                model.name()
            );
        };
        let (scores, rows) = predictions?;
        let mut note = format!(
            "These are the held-out predictions of `compare` ({}).",
            comparison.method()
        );
        if comparison.repeats > Some(1) {
            note += " The counts are means over the repeats.";
        }
        let source = format!(
            "{} of {}",
            counted(comparison.rows, "row"),
            comparison.frame
        );
        self.tabulate(model, &scores, &rows, &source, vec![note])
    }

    fn check(&self, model: &Model) -> Result<()> {
        model.check_two_classes("`thresholds`")?;
        ensure!(
            model.parameters().rule().is_probabilistic(),
            "`{}` has no probabilities to set a threshold on; use `fit logistic`",
            model.name()
        );
        if let Some(at) = &self.at {
            ensure!(!self.all, "give `at=` or `all=true`, not both");
            ensure!(
                !at.is_empty() && at.iter().all(|at| (0.0..=1.0).contains(at)),
                "`at=` takes probabilities from 0 to 1, such as [0.1, 0.25]"
            );
        }
        Ok(())
    }

    fn tabulate(
        &self,
        model: &Model,
        scores: &Scores,
        rows: &Rows,
        source: &str,
        source_notes: Vec<String>,
    ) -> Result<Frame> {
        // A row takes 40 bytes in the ranking and the curve, and 96 more in a full table.
        let row_bytes = if self.all { 136 } else { 40 };
        let bytes = (row_bytes * rows.len()) as f64;
        memory::claim(bytes, "the thresholds", memory::FEWER_ROWS)?;
        let curve = Curve::of(scores, rows);
        self.control.check()?;
        let positive = &model.classes()[1];
        let mut notes = vec![format!(
            "A row is flagged as {positive} from the threshold on. tp counts the rows rightly \
             flagged, fp the false alarms, fn the misses and tn the rest. Lift is the precision \
             over the share of {positive} in all rows."
        )];
        let mut usual = curve.usual_thresholds();
        if let Some(costs) = self.costs {
            let implied = costs.threshold();
            let cheapest = curve.cheapest(costs);
            let found = curve.round_threshold(cheapest);
            usual.extend([implied, found]);
            notes.push(format!(
                "The costs imply a threshold of {}, where the mean cost is {}. On these rows the \
                 cheapest is {found}, at {}, but some of that gain is luck.",
                brief(implied, 4),
                brief(curve.mean_cost(curve.place(implied), costs), 4),
                brief(curve.mean_cost(cheapest, costs), 4)
            ));
            notes.extend(Costs::caution(model));
        }
        notes.extend(source_notes);
        let listed: Vec<(f64, usize)> = if self.all {
            let places = (0..curve.points.len()).rev();
            places
                .map(|place| (curve.threshold(place), place))
                .collect()
        } else {
            let mut thresholds = self.at.clone().unwrap_or(usual);
            thresholds.sort_by(f64::total_cmp);
            thresholds.dedup();
            let placed = |&threshold: &f64| (threshold, curve.place(threshold));
            thresholds.iter().map(placed).collect()
        };
        let title = format!("Thresholds of {} on {source}", model.name());
        Ok(curve
            .table(&listed, self.costs)?
            .named(&title)
            .with_notes(notes))
    }
}
