//! What a fitted model's parameters must do: score the classes of any row.

use super::affine::{Affine, Scorer};
use super::gaussian::Gaussians;
use super::section::{FitView, Section};
use crate::base::{Control, Result};
use crate::numeric::Design;

/// How linear scores become probabilities.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Link {
    /// They are log-odds.
    Logit,
    /// They are quantiles of the normal distribution.
    Probit,
}

/// A model's parameters: a rule that scores the classes of any row.
pub(crate) trait Rule {
    /// The point about which the terms are best read.
    fn centre(&self) -> &[f64] {
        &self
            .linear()
            .expect("a rule that is not linear has its own centre")
            .centre
    }

    /// A scorer for the tiles of `design`, and its multiply-adds for each number read.
    fn scorer(&self, design: &Design, classes: usize, _: &Control) -> Result<(Scorer<'_>, usize)> {
        Ok(self
            .linear()
            .expect("a rule that is not linear has its own scorer")
            .scorer(design, classes))
    }

    /// Whether the parameters have the shapes for a design of this width, as a loaded file's might not.
    fn is_sound(&self, width: usize, classes: usize) -> bool {
        self.linear().is_some_and(|affine| {
            affine.is_sound(width, classes - 1) || affine.is_sound(width, classes)
        })
    }

    /// Whether the softmax of the scores is a probability.
    fn is_probabilistic(&self) -> bool {
        true
    }

    /// The w and b, if the scores are linear in the terms.
    fn linear(&self) -> Option<&Affine> {
        None
    }

    /// How the linear scores become probabilities, if they do.
    fn link(&self) -> Option<Link> {
        None
    }

    /// The class distributions, if the model is generative.
    fn gaussians(&self) -> Option<&Gaussians> {
        None
    }

    /// The working behind the parameters.
    fn explain(&self, fit: &FitView) -> Result<Vec<Section>>;
}
