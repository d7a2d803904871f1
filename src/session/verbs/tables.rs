//! The verbs for tables.

use super::Verb;

pub(super) const VERBS: &[Verb] = &[];
