//! The verbs for predictions.

use super::Verb;

pub(super) const VERBS: &[Verb] = &[];
