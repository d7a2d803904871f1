//! Tables of inference: coefficients, terms, effects and influence.

mod influence;
