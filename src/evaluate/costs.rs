//! What the two kinds of mistake cost, and the threshold that follows.

use crate::base::{Result, ensure};
use crate::data::Weights;
use crate::model::Model;

/// The costs of a false alarm and of a miss, in any one unit.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Costs {
    /// The cost of predicting the positive class for a negative row.
    pub false_alarm: f64,
    /// The cost of predicting the negative class for a positive row.
    pub miss: f64,
}

impl Costs {
    /// Both costs must be above zero.
    pub fn new(false_alarm: f64, miss: f64) -> Result<Self> {
        ensure!(
            false_alarm > 0.0 && miss > 0.0 && (false_alarm + miss).is_finite(),
            "the costs of a false alarm and of a miss must be finite and above zero, as in \
             `costs=[1, 4]`"
        );
        Ok(Self { false_alarm, miss })
    }

    /// The probability p at which both choices cost the same: (1 − p)·false_alarm = p·miss.
    pub fn threshold(self) -> f64 {
        self.false_alarm / (self.false_alarm + self.miss)
    }

    /// The cost for each row, when so many of `rows` are false alarms and misses.
    pub(crate) fn mean(self, false_alarms: f64, misses: f64, rows: f64) -> f64 {
        self.false_alarm * (false_alarms / rows) + self.miss * (misses / rows)
    }

    /// A warning if the model's probabilities are known not to be the real risks.
    pub(crate) fn caution(model: &Model) -> Option<String> {
        let is_balanced = model.recipe().handling.weights == Some(Weights::Balanced);
        is_balanced.then(|| {
            "`weights=balanced` already inflates the rarer class's probability, so the threshold \
             that the costs imply is not the cheapest. Fit without it."
                .into()
        })
    }
}

impl Model {
    /// The same model, predicting whichever class has the lower expected cost.
    pub fn at_costs(&self, costs: Costs) -> Result<Self> {
        self.check_two_classes("`costs=`")?;
        self.at_threshold(costs.threshold())
    }

    /// Fails if there are more classes, saying that `what` needs two.
    pub(crate) fn check_two_classes(&self, what: &str) -> Result<()> {
        ensure!(
            self.classes().len() == 2,
            "{what} needs two classes, and `{}` has {}; fit one class against the rest, with a \
             comparison such as `species == \"Adelie\"` as the target",
            self.name(),
            self.classes().len()
        );
        Ok(())
    }
}
