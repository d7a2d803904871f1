//! A recipe's settings as the options of `fit`, so that a statement can be written that fits it
//! again.

use super::{
    Bayes, Cascade, Covariance, Criterion, Estimation, Logistic, Method, Priors, Recipe, Ridge,
    Shrinkage, Solver, StandardErrors,
};
use crate::data::{Handling, Missing, Weights};
use crate::syntax::{Expr, Node, quote_name, quote_text};

/// Each option's key, and its value unless that is the default.
type Settings = Vec<(&'static str, Option<String>)>;

/// The shortest digits that read back as exactly this number.
fn number(value: f64) -> String {
    let size = Expr {
        node: Node::Number(value.abs()),
        span: 0..0,
    };
    format!("{}{size}", if value < 0.0 { "-" } else { "" })
}

fn list(values: &[f64]) -> String {
    let items: Vec<String> = values.iter().copied().map(number).collect();
    format!("[{}]", items.join(", "))
}

fn changed<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

fn plain(value: Option<impl ToString>) -> Option<String> {
    value.map(|value| value.to_string())
}

fn penalty(penalty: Ridge) -> Option<String> {
    changed(penalty, Ridge::default()).map(|penalty| match penalty {
        Ridge::Amount(amount) => number(amount),
        Ridge::CrossValidated => "cv".into(),
    })
}

fn logistic(settings: &Logistic) -> Settings {
    let solver = match settings.solver {
        Solver::Auto => None,
        Solver::Newton => Some("newton"),
        Solver::Gd => Some("gd"),
    };
    let estimator = match settings.estimator {
        Estimation::Auto => None,
        Estimation::Mle => Some("mle"),
        Estimation::Firth => Some("firth"),
    };
    let loss = match settings.loss {
        Criterion::CrossEntropy => None,
        Criterion::Squared => Some("squared"),
    };
    let errors = match settings.se {
        StandardErrors::Model => None,
        StandardErrors::Robust => Some("robust"),
        StandardErrors::None => Some("false"),
    };
    vec![
        ("solver", plain(solver)),
        ("steps", plain(settings.steps)),
        ("rate", settings.rate.map(number)),
        ("scale", plain(settings.scale)),
        ("batch", plain(settings.batch)),
        ("start", settings.start.as_deref().map(list)),
        ("l2", penalty(settings.l2)),
        ("l1", penalty(settings.l1)),
        ("estimator", plain(estimator)),
        ("loss", plain(loss)),
        ("seed", plain(settings.seed)),
        ("se", plain(errors)),
    ]
}

/// Priors that were counted in a frame become a list in the order of the classes, which has the
/// positive one last.
fn priors(priors: &Priors, handling: &Handling) -> Option<String> {
    match priors {
        Priors::Observed => None,
        Priors::Equal => Some("equal".into()),
        Priors::Given(shares) => Some(list(shares)),
        Priors::Counts(counts) => {
            let mut counts = counts.clone();
            counts.sort_by_key(|(class, _)| handling.positive.as_ref() == Some(class));
            let total: f64 = counts.iter().map(|(_, count)| count).sum();
            let shares: Vec<f64> = counts.iter().map(|(_, count)| count / total).collect();
            Some(list(&shares))
        }
    }
}

fn gaussian(priors: Option<String>, covariance: Covariance, shrinkage: Shrinkage) -> Settings {
    let covariance = match covariance {
        Covariance::Mle => None,
        Covariance::Unbiased => Some("unbiased"),
        Covariance::Diagonal => Some("diagonal"),
    };
    let shrinkage = changed(shrinkage, Shrinkage::default()).map(|shrinkage| match shrinkage {
        Shrinkage::Amount(amount) => number(amount),
        Shrinkage::Auto => "auto".into(),
    });
    vec![
        ("priors", priors),
        ("covariance", plain(covariance)),
        ("shrinkage", shrinkage),
    ]
}

fn cascade(settings: &Cascade) -> Settings {
    let default = Cascade::default();
    vec![
        ("hidden", plain(changed(settings.hidden, default.hidden))),
        ("l2", settings.l2.map(number)),
        ("steps", plain(changed(settings.steps, default.steps))),
        ("seed", plain(changed(settings.seed, default.seed))),
    ]
}

fn method(method: &Method, handling: &Handling) -> Settings {
    match method {
        Method::Logistic(settings) => logistic(settings),
        Method::Probit(probit) => logistic(&probit.0),
        Method::Lda(lda) => gaussian(priors(&lda.priors, handling), lda.covariance, lda.shrinkage),
        Method::Qda(qda) => gaussian(priors(&qda.priors, handling), qda.covariance, qda.shrinkage),
        Method::Bayes(bayes) => {
            let smoothing = changed(bayes.smoothing, Bayes::default().smoothing);
            vec![
                ("priors", priors(&bayes.priors, handling)),
                ("smoothing", smoothing.map(number)),
            ]
        }
        Method::Linear(_) => Vec::new(),
        Method::Cascade(settings) => cascade(settings),
    }
}

fn handling(handling: &Handling) -> Settings {
    let weights = handling.weights.as_ref().map(|weights| match weights {
        Weights::Column(name) => quote_name(name),
        Weights::Balanced => "balanced".into(),
    });
    let missing = handling.missing.map(|missing| match missing {
        Missing::Drop => "drop",
        Missing::Impute => "impute",
    });
    vec![
        ("positive", handling.positive.as_deref().map(quote_text)),
        ("weights", weights),
        ("counts", plain(handling.counts)),
        ("trials", handling.trials.as_deref().map(quote_name)),
        ("missing", plain(missing)),
        ("groups", handling.groups.as_deref().map(quote_name)),
        ("order", handling.order.as_deref().map(quote_name)),
    ]
}

impl Recipe {
    /// Each setting that is not the default, as the key and the value of an option of `fit`.
    ///
    /// ```
    /// use logitlab::prelude::*;
    /// let recipe = Logistic::default().l2(0.5).positive("no");
    /// assert_eq!(recipe.options(), [("l2", "0.5".into()), ("positive", "\"no\"".into())]);
    /// ```
    pub fn options(&self) -> Vec<(&'static str, String)> {
        let default = Self::from(self.method.clone());
        let threshold = changed(self.threshold, default.threshold);
        method(&self.method, &self.handling)
            .into_iter()
            .chain(handling(&self.handling))
            .chain([
                ("threshold", threshold.map(number)),
                ("calibrate", self.calibrate.then(|| "true".into())),
            ])
            .filter_map(|(key, value)| Some((key, value?)))
            .collect()
    }
}
