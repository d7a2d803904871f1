//! Checks that the parts of a loaded model fit together. Another program may have written the file, checksum and all,
//! and the code that uses a model indexes its parts freely.

use crate::base::{Result, ensure};
use crate::model::fitted::Fitted;

/// Whether `lists` is `count` lists of `length` numbers.
pub(in crate::model) fn has_shape(lists: &[Vec<f64>], count: usize, length: usize) -> bool {
    lists.len() == count && lists.iter().all(|list| list.len() == length)
}

/// Fails with the first part that does not fit.
pub(super) fn check(fitted: &Fitted) -> Result<()> {
    ensure!(
        fitted.encoding.is_sound(),
        "its classes, variables and terms do not fit together"
    );
    ensure!(
        fitted.encoding.trials == fitted.recipe.handling.trials,
        "its recipe and its encoding name different trials"
    );
    let width = fitted.encoding.terms.len() + 1;
    let classes = fitted.encoding.classes.len();
    ensure!(
        crate::model::recipe::check_threshold(fitted.recipe.threshold, classes).is_ok(),
        "its threshold does not fit its classes"
    );

    let rule = fitted.parameters.rule();
    ensure!(
        rule.is_sound(width, classes),
        "its weights do not fit its terms and classes"
    );
    ensure!(
        rule.gaussians()
            .is_none_or(|gaussians| gaussians.is_sound(width, classes)),
        "its class distributions do not fit its terms and classes"
    );

    let summary = &fitted.summary;
    let outputs = rule.linear().map_or(0, |affine| affine.weights.len());
    ensure!(
        summary.left_out.is_sorted() && summary.left_out.iter().all(|&column| column < width),
        "its left-out terms are not among its terms, in order"
    );
    if let Some(errors) = &summary.std_err {
        ensure!(
            has_shape(errors, outputs, width),
            "its standard errors do not fit its weights"
        );
    }
    if let Some(covariance) = &summary.covariance {
        ensure!(
            covariance.root.nrows() == outputs * width,
            "its covariance does not fit its weights"
        );
    }
    Ok(())
}
