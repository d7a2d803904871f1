//! A model whose fallback, a penalty or shrinkage that nobody asked for, takes its strength from the training rows.

use super::Method;

impl Method {
    /// The same model with the strength of its fallback chosen by cross-validation within the training rows, or nothing
    /// if it has no fallback to tune. `Summary::fallback` says whether a fit used one.
    pub(crate) fn tuned(&self) -> Option<Method> {
        match self {
            Self::Logistic(settings) => settings.tuned().map(Self::Logistic),
            Self::Probit(settings) => Some(Self::Probit(settings.0.tuned()?.into())),
            Self::Lda(settings) => Some(Self::Lda(settings.tuned())),
            Self::Qda(settings) => Some(Self::Qda(settings.tuned())),
            _ => None,
        }
    }
}
