//! One measured reason why the winner of a comparison won.

/// The kind of thing that held the loser back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// Its probabilities are too near 0 and 1.
    Overconfidence,
    /// Its probabilities are too cautious.
    Underconfidence,
    /// It makes poor use of particular columns.
    Columns,
    /// There are too few rows for its parameters.
    TooFewRows,
    /// A few extreme values of a column mislead it.
    WildRows,
    /// It treats correlated columns as separate evidence.
    Correlation,
}

/// A change to a comparison that was seen to narrow the gap between the winner and the runner-up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reason {
    /// The cause, in plain words.
    pub text: String,
    /// The columns at fault: at most three, and perhaps none.
    pub columns: Vec<String>,
    /// The share of the gap that the change closed: 1 − |new gap| / |old gap|.
    pub share: f64,
    /// The `compare` statement that makes the change.
    pub check: String,
    /// The kind of cause.
    pub cause: Cause,
    /// The runner-up's name.
    pub loser: String,
}
