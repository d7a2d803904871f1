//! The classes' prior probabilities.

use crate::base::words::listed;
use crate::base::{Result, bail, ensure};
use crate::data::Frame;
use crate::data::input::read_target;
use crate::model::Task;
use crate::syntax::parse_expression;

/// The probabilities of the classes before any input is seen. They move only the intercepts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Priors {
    /// The classes' shares of the training rows.
    #[default]
    Observed,
    /// The same for every class.
    Equal,
    /// One for each class, in class order, summing to 1.
    Given(Vec<f64>),
    /// In proportion to a count for each class by name.
    Counts(Vec<(String, f64)>),
}

impl Priors {
    /// Counts the classes of `target` (a column, or the left side of a formula) in another frame.
    pub fn counted(frame: &Frame, target: &str) -> Result<Self> {
        let coded = read_target(frame, &parse_expression(target)?)?;
        Ok(Self::Counts(
            coded
                .levels
                .iter()
                .cloned()
                .zip(coded.counts().into_iter().map(|count| count as f64))
                .collect(),
        ))
    }

    pub(in crate::model) fn resolve(&self, task: Task) -> Result<Vec<f64>> {
        let classes = &task.encoding.classes;
        let amounts = match self {
            Self::Observed => task.data.rows.class_totals().to_vec(),
            Self::Equal => vec![1.0; classes.len()],
            Self::Given(priors) => {
                ensure!(
                    priors.len() == classes.len(),
                    "`priors=` needs a number for each class, in the order {}",
                    listed(classes, 12)
                );
                let sum: f64 = priors.iter().sum();
                ensure!(
                    (sum - 1.0).abs() <= 0.011,
                    "`priors=` must sum to 1, but these sum to {sum}"
                );
                priors.clone()
            }
            Self::Counts(counts) => {
                if let Some((stranger, _)) =
                    counts.iter().find(|(class, _)| !classes.contains(class))
                {
                    bail!(
                        "`priors=` counts the class \"{stranger}\", which the training rows lack; `filter` it out of that frame"
                    );
                }
                classes
                    .iter()
                    .map(|class| {
                        counts
                            .iter()
                            .find(|(name, _)| name == class)
                            .map_or(0.0, |(_, count)| *count)
                    })
                    .collect()
            }
        };
        if let Some(class) = amounts.iter().position(|&amount| amount <= 0.0) {
            bail!(
                "`priors=` leaves the class \"{}\" no chance; every class needs a prior above 0",
                classes[class]
            );
        }
        Ok(amounts
            .iter()
            .map(|amount| amount / amounts.iter().sum::<f64>())
            .collect())
    }
}
