//! Tables of inference: coefficients, terms, effects and influence.

mod coef;
mod effects;
mod influence;
mod moves;
mod terms;

pub use coef::{Coef, Interval};
pub use effects::Effects;
