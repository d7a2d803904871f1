//! How badly each training row is fitted, and how far it moves the fit.

use crate::base::{Control, Result, ensure, memory};
use crate::data::{Frame, numbers};
use crate::model::Model;
use crate::model::glm::likelihood::FULL_LEVERAGE;
use crate::numeric::Rows;
use polars::prelude::{NamedFrom, Series};

/// The four columns, and the scores and pairs that they are made from.
const BYTES_PER_ROW: f64 = 64.0;

/// What is unknown is NaN.
#[derive(Clone, Copy)]
struct Influence {
    residual: f64,
    leverage: f64,
    cooks: f64,
}

impl Influence {
    /// That of a row of `trials=`, from those of its failures and its successes, and their counts.
    fn of_trials(outcomes: [Self; 2], counts: [f64; 2]) -> Self {
        let trials = counts[0] + counts[1];
        // The deviance is measured from the row's own share of successes.
        let own_fit: f64 = counts.iter().map(|n| -2.0 * n * (n / trials).ln()).sum();
        let deviances = outcomes.map(|outcome| outcome.residual.powi(2));
        let size = (deviances[0] + deviances[1] - own_fit).max(0.0).sqrt();
        let fitted_share = (-deviances[1] / (2.0 * counts[1])).exp();
        // Leverages add up, and so do gradients, which are ±√cooks·(1 − leverage) in one unit.
        let [down, up] = outcomes.map(|outcome| outcome.cooks.sqrt() * (1.0 - outcome.leverage));
        let leverage = outcomes[0].leverage + outcomes[1].leverage;
        let cooks = ((up - down) / (1.0 - leverage)).powi(2);
        Self {
            residual: size.copysign(counts[1] / trials - fitted_share),
            leverage,
            cooks: if leverage < FULL_LEVERAGE {
                cooks
            } else {
                f64::NAN
            },
        }
    }
}

/// The three columns over `length` rows. `of` gives a position's influence, and `source` its row.
fn spread(
    rows: &Rows,
    length: usize,
    source: impl Fn(usize) -> usize,
    of: impl Fn(usize) -> Influence,
) -> [Series; 3] {
    let mut residuals = vec![f64::NAN; length];
    let mut leverages = residuals.clone();
    let mut distances = residuals.clone();
    for position in 0..rows.len() {
        let row = source(position);
        let mut influence = of(position);
        if position > 0 && source(position - 1) == row {
            let pair = [position - 1, position];
            influence = Influence::of_trials(pair.map(&of), pair.map(|p| rows.weight(p)));
        }
        residuals[row] = influence.residual;
        leverages[row] = influence.leverage;
        distances[row] = influence.cooks;
    }
    [
        numbers::to_series("residual", residuals),
        numbers::to_series("leverage", leverages),
        numbers::to_series("cooks", distances),
    ]
}

impl Model {
    /// For each row of the training frame: its number `row`, its deviance `residual`, its
    /// `leverage` and its Cook's distance `cooks`. Rows that were not fitted are null.
    ///
    /// ```
    /// use logitlab::prelude::*;
    /// let model = Logistic::default().fit(&load("penguins")?, "sex ~ body_mass_g")?;
    /// let leverages = model.influence()?.numbers("leverage")?;
    /// let total: f64 = leverages.iter().filter(|h| !h.is_nan()).sum();
    /// assert!((total - 2.0).abs() < 1e-9);
    /// # Ok::<(), logitlab::Error>(())
    /// ```
    pub fn influence(&self) -> Result<Frame> {
        self.influence_with(false, &Control::default())
    }

    /// As [`Self::influence`]; with `keep`, the frame's own columns come first.
    pub fn influence_with(&self, keep: bool, control: &Control) -> Result<Frame> {
        let training = self.training()?;
        let frame = &training.problem.frame.unsplit();
        let rows = &training.problem.rows;
        let rule = self.parameters().rule();
        ensure!(
            rule.is_probabilistic(),
            "`{}` gives no probabilities, so its rows have no deviance; fit a logistic model",
            self.name()
        );
        let bytes = frame.rows() as f64 * BYTES_PER_ROW;
        memory::claim(bytes, "this table", memory::FEWER_ROWS)?;

        let mut notes = Vec::new();
        let pairs = match self.why_no_likelihood() {
            None => self.likelihood(rule.centre(), control)?.influence()?,
            Some(reason) => {
                notes.push(format!(
                    "There is no leverage or Cook's distance, because {reason}."
                ));
                Vec::new()
            }
        };
        let classes = self.classes().len();
        if classes > 2 {
            notes.push("With more than two classes, a residual has a size but no sign.".into());
        }
        let scores = self
            .parameters()
            .scores_of(training.data(control), classes)?;
        let own = scores.rows().zip(rows.labels());
        let own: Vec<f64> = own.map(|(log_p, &class)| log_p[class as usize]).collect();
        let of = |position: usize| {
            let size = (2.0 * rows.weight(position) * own[position]).abs().sqrt();
            let is_negative = classes == 2 && rows.labels()[position] == 0;
            Influence {
                residual: if is_negative { -size } else { size },
                leverage: pairs.get(2 * position).copied().unwrap_or(f64::NAN),
                cooks: pairs.get(2 * position + 1).copied().unwrap_or(f64::NAN),
            }
        };

        let numbering = Series::new("row".into(), (1..=frame.rows() as i64).collect::<Vec<_>>());
        let columns = if self.encoding().trials.is_some() {
            // The rows' numbers are split by outcome along with them, under a name that none has.
            let name = frame.columns().concat() + "row";
            let numbers = Frame::from_columns([numbering.clone().with_name((&name).into())])?;
            let split = self.encoding().by_outcome(&frame.beside(&numbers)?)?;
            let numbers = split.numbers(&name)?;
            spread(
                rows,
                frame.rows(),
                |p| numbers[rows.row(p)] as usize - 1,
                of,
            )
        } else {
            spread(rows, frame.rows(), |p| rows.row(p), of)
        };
        let made = Frame::from_columns([numbering].into_iter().chain(columns))?;
        let table = if keep { frame.beside(&made)? } else { made };
        let name = format!(
            "Influence of each row of {} on {}",
            frame.name(),
            self.name()
        );
        Ok(table.named(&name).with_notes(notes))
    }
}
