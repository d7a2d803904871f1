//! The register of the kinds of model.

use super::bayes::Bayes;
use super::calibrated::Calibrated;
use super::cascade::{self, Cascade};
use super::estimate::{Estimate, Estimator};
use super::gaussian::Priors;
use super::glm::{Logistic, LogisticParameters, Probit, ProbitParameters, Ridge};
use super::lda::{self, Lda};
use super::linear::{self, Linear};
use super::qda::Qda;
use super::quadratic::Quadratic;
use super::rule::Rule;
use super::summary::Summary;
use super::task::Task;
use crate::base::words::suggestion;
use crate::base::{Result, bail};

macro_rules! register {
    ($($name:literal $settings:ident $parameters:ty: $about:literal,)*) => {
        /// A kind of model with its own settings.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum Method {
            $(#[doc = $about] $settings($settings),)*
        }

        #[derive(Clone)]
        pub(crate) enum Parameters {
            $($settings($parameters),)*
            Calibrated(Box<Calibrated<Parameters>>),
        }

        impl Method {
            /// Each kind's name and what it is.
            pub const KINDS: &[(&str, &str)] = &[$(($name, $about),)*];

            /// The kind with this name, with its default settings.
            pub fn named(kind: &str) -> Result<Self> {
                match kind {
                    $($name => Ok(Self::$settings($settings::default())),)*
                    _ => bail!("there is no model `{kind}`; {}", suggestion(kind, [$($name),*])),
                }
            }

            /// The name of this kind, such as `lda`.
            pub fn kind(&self) -> &'static str {
                match self { $(Self::$settings(_) => $name,)* }
            }

            pub(super) fn estimate(&self, task: Task) -> Result<Estimate<Parameters>> {
                Ok(match self {
                    $(Self::$settings(settings) => settings.estimate(task)?.map(Parameters::$settings),)*
                })
            }
        }

        impl Parameters {
            pub fn rule(&self) -> &(dyn Rule + 'static) {
                match self {
                    $(Self::$settings(parameters) => parameters,)*
                    Self::Calibrated(calibrated) => &**calibrated,
                }
            }
        }

        $(impl From<$settings> for Method {
            fn from(settings: $settings) -> Self {
                Self::$settings(settings)
            }
        })*
    };
}

register! {
    "logistic" Logistic LogisticParameters: "Logistic regression; softmax for more than two classes.",
    "probit" Probit ProbitParameters: "Probit regression, for two classes.",
    "lda" Lda lda::Parameters: "Gaussian classes that share one covariance.",
    "qda" Qda Quadratic: "Gaussian classes, each with its own covariance.",
    "bayes" Bayes Quadratic: "Naive Bayes.",
    "linear" Linear linear::Parameters: "Least squares on class indicators.",
    "cascade" Cascade cascade::Parameters: "Logistic units feeding a logistic output.",
}

impl Method {
    /// The settings under which a `share` of the rows is shrunk as much as all of them were in the
    /// fit with this `summary`. A penalty weighs against a sum over rows, so it falls with them.
    pub(super) fn for_share(&self, share: f64, summary: &Summary) -> Self {
        let scaled = |setting: Ridge, chosen: Option<f64>| {
            let amount = setting.amount().or(chosen);
            amount.map_or(setting, |amount| Ridge::Amount(share * amount))
        };
        let mut method = self.clone();
        match &mut method {
            Self::Logistic(settings) | Self::Probit(Probit(settings)) => {
                settings.l2 = scaled(settings.l2, summary.chosen_l2);
                settings.l1 = scaled(settings.l1, summary.chosen_l1);
            }
            Self::Cascade(settings) => settings.l2 = settings.l2.map(|l2| share * l2),
            _ => {}
        }
        method
    }

    /// Whether the classes' probabilities are given, and not counted in the training rows.
    pub(super) fn has_given_priors(&self) -> bool {
        match self {
            Self::Lda(Lda { priors, .. })
            | Self::Qda(Qda { priors, .. })
            | Self::Bayes(Bayes { priors, .. }) => *priors != Priors::default(),
            _ => false,
        }
    }
}

impl Parameters {
    /// The parameters of the kind itself, beneath any calibration.
    pub fn uncalibrated(&self) -> &Self {
        match self {
            Self::Calibrated(calibrated) => &calibrated.base,
            own => own,
        }
    }
}

impl std::ops::Deref for Parameters {
    type Target = dyn Rule;

    fn deref(&self) -> &Self::Target {
        self.rule()
    }
}
