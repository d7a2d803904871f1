//! What is odd about a column, for a model that takes each class to be Gaussian with one spread.

use crate::base::Result;
use crate::base::words::{brief, counted};
use crate::data::by_class::{ByClass, Sample, percent};
use crate::data::problem::Problem;
use crate::model::Model;

/// A class with fewer rows says too little about its shape.
const MIN_CLASS: usize = 8;
/// Several oddities are tried, so one must be this many standard errors from a Gaussian's value.
const MIN_Z: f64 = 3.0;
/// One value is a spike if it has most of the rows, or else a fair share of them and several times
/// as many as any other value.
const MAJORITY: f64 = 0.5;
const MIN_SPIKE: f64 = 0.2;
const MIN_SPIKE_LEAD: f64 = 5.0;
/// From this ratio of standard deviations, one shared spread plainly fits neither class.
const MIN_SD_RATIO: f64 = 1.5;
/// The usual rule of thumb for a large skewness.
const MIN_SKEWNESS: f64 = 1.0;
/// A uniform distribution has a kurtosis of 1.8. Well below that, the middle is hollow.
const MAX_KURTOSIS_OF_HUMPS: f64 = 1.6;
/// A Gaussian's quartiles are this many standard deviations apart.
const QUARTILE_SPAN: f64 = 1.349;
/// A Gaussian has two values in a billion beyond this many standard deviations.
const FAR: f64 = 6.0;
/// Far values are few up to this share of the rows. More of them are a tail.
const MAX_FEW: f64 = 0.02;
/// Far values matter once they widen the standard deviation by this share.
const MIN_WIDENING: f64 = 0.1;
/// A column with no more values than this is a set of steps, not a bell.
const MAX_STEPS: usize = 5;
/// A level is rare in a class below this share, if it is so many times as common in another.
const MAX_RARE: f64 = 0.15;
const MIN_SHARE_RATIO: f64 = 2.5;
/// Below this share, a level almost never occurs.
const ALMOST_NEVER: f64 = 0.01;
/// A flag or a level is scarce in the table as a whole below this share.
const MAX_SCARCE: f64 = 0.05;
/// A level's absence from a class means something only if this many rows of it were to be expected.
const MIN_EXPECTED: f64 = 5.0;

struct Oddity {
    phrase: String,
    /// In units at which 1 is just worth a mention.
    strength: f64,
}

/// A class's name and values.
type Class<'a> = (&'a str, &'a Sample);

/// A measured phrase that completes "income …", on the oddest thing about `column` for the `loser`.
pub(crate) fn describe(problem: &Problem, loser: &Model, column: &str) -> Result<Option<String>> {
    let values = ByClass::read(problem, &problem.rows, column)?;
    // These give each class its own spread, so unequal spreads cannot be why they lost.
    let minds_spread = !matches!(loser.kind(), "qda" | "bayes");
    let phrase = match &values.levels {
        Some(levels) => lopsided_level(&values, levels, &problem.classes)
            .or_else(|| scarce_levels(&values, levels)),
        None => of_numbers(&values, &problem.classes, minds_spread),
    };
    if values.name == column {
        return Ok(phrase);
    }
    Ok(phrase.map(|phrase| format!("enters as {}, which {phrase}", values.name)))
}

fn strongest(oddities: impl IntoIterator<Item = Option<Oddity>>) -> Option<String> {
    let oddities = oddities.into_iter().flatten();
    oddities
        .filter(|oddity| oddity.strength >= 1.0)
        .max_by(|a, b| a.strength.total_cmp(&b.strength))
        .map(|oddity| oddity.phrase)
}

/// The level that is common in one class and rare in another. Its indicator then has very different
/// variances in the two.
fn lopsided_level(values: &ByClass, levels: &[String], names: &[String]) -> Option<String> {
    let size = |class: usize| values.classes[class].0.len();
    let classes = || (0..names.len()).filter(|&class| size(class) >= MIN_CLASS);
    let oddity = |(level, shares): (&String, Vec<f64>)| {
        let common = classes().max_by(|&a, &b| shares[a].total_cmp(&shares[b]))?;
        let high = shares[common];
        let rare = classes()
            .filter(|&class| high * size(class).min(size(common)) as f64 >= MIN_EXPECTED)
            .min_by(|&a, &b| shares[a].total_cmp(&shares[b]))?;
        let low = shares[rare];
        if low > MAX_RARE || high < MIN_SHARE_RATIO * low {
            return None;
        }
        let (how_often, occurs) = match low {
            0.0 => ("never", "never occurs"),
            ..ALMOST_NEVER => ("almost never", "almost never occurs"),
            _ => ("rarely", "is rare"),
        };
        let claim = if values.is_flag {
            format!("is a flag that is {how_often} {level}")
        } else {
            format!("is a category, and its level {level} {occurs}")
        };
        // Half a row keeps the ratio finite for a level that the class lacks.
        let ratio = high / (low + 0.5 / size(rare) as f64);
        Some(Oddity {
            phrase: format!(
                "{claim} in class {} ({} against {} in class {})",
                names[rare],
                percent(low),
                percent(high),
                names[common]
            ),
            strength: 1.0 + high * ratio.ln(),
        })
    };
    strongest(levels.iter().zip(values.level_shares()).map(oddity))
}

/// Levels that few rows have. To a Gaussian, each of those rows is a far outlier.
fn scarce_levels(values: &ByClass, levels: &[String]) -> Option<String> {
    let mut scarce = values.pooled().shares();
    scarce.retain(|&(_, share)| share < MAX_SCARCE);
    match scarce[..] {
        [] => None,
        [(level, share)] => {
            let level = &levels[level as usize];
            let claim = if values.is_flag {
                format!("is a flag that is {level}")
            } else {
                format!("is a category, and its level {level} occurs")
            };
            Some(format!("{claim} in only {} of rows", percent(share)))
        }
        _ => Some(format!(
            "is a category with {} (each in under {} of rows)",
            counted(scarce.len(), "rare level"),
            percent(MAX_SCARCE)
        )),
    }
}

fn of_numbers(values: &ByClass, names: &[String], minds_spread: bool) -> Option<String> {
    let unequal = |classes: &[Class]| {
        if minds_spread {
            spread(values, classes)
        } else {
            None
        }
    };
    let shares = values.pooled().shares();
    if shares.len() < 2 {
        return None;
    }
    let classes: Vec<Class> = names
        .iter()
        .map(String::as_str)
        .zip(&values.classes)
        .filter(|(_, sample)| sample.0.len() >= MIN_CLASS)
        .collect();
    if shares.len() <= MAX_STEPS {
        return strongest([spike(values, &shares), unequal(&classes)])
            .or_else(|| Some(format!("takes only {} values", shares.len())));
    }
    let bodies: Vec<Sample> = classes.iter().map(|(_, sample)| body(sample)).collect();
    let trimmed: Vec<Class> = classes.iter().map(|class| class.0).zip(&bodies).collect();
    // A few far values also skew a class and widen it, so the rest is then judged without them.
    let far = far_values(values, &classes, &trimmed);
    let judged = if far.is_some() { &trimmed } else { &classes };
    let standard = standardised(judged);
    strongest([
        far,
        spike(values, &shares),
        unequal(judged),
        tail(values, &standard),
        humps(&standard),
    ])
}

/// The rows' distances from their class's mean, in its standard deviations.
fn standardised(classes: &[Class]) -> Sample {
    let mut pairs = Vec::new();
    for (_, sample) in classes {
        let mean = sample.mean();
        let sd = sample.sd();
        if sd > 0.0 {
            pairs.extend(
                sample
                    .0
                    .iter()
                    .map(|&(x, weight)| ((x - mean) / sd, weight)),
            );
        }
    }
    Sample(pairs)
}

/// A sample without its far values. The quartiles measure the spread, as far values cannot move
/// them.
fn body(sample: &Sample) -> Sample {
    let median = sample.quantile(0.5);
    let reach = FAR * (sample.quantile(0.75) - sample.quantile(0.25)) / QUARTILE_SPAN;
    let mut body = sample.clone();
    body.0
        .retain(|(value, _)| reach == 0.0 || (value - median).abs() <= reach);
    body
}

fn spike(values: &ByClass, shares: &[(f64, f64)]) -> Option<Oddity> {
    let &(value, share) = shares.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let others = shares.iter().filter(|(other, _)| *other != value);
    let runner_up = others.map(|(_, share)| *share).fold(0.0, f64::max);
    let odds = |share: f64| share / (1.0 - share);
    (share > MAJORITY || share >= MIN_SPIKE_LEAD * runner_up).then(|| Oddity {
        phrase: format!("is {} in {} of rows", values.spelt(value), percent(share)),
        strength: odds(share) / odds(MIN_SPIKE),
    })
}

fn spread(values: &ByClass, classes: &[Class]) -> Option<Oddity> {
    let by_sd = |a: &&Class, b: &&Class| a.1.sd().total_cmp(&b.1.sd());
    let (wide_name, wide) = classes.iter().max_by(by_sd)?;
    let (narrow_name, narrow) = classes.iter().min_by(by_sd)?;
    let ratio = wide.sd() / narrow.sd();
    let phrase = if ratio.is_infinite() {
        let value = values.spelt(narrow.quantile(0.0));
        format!("is always {value} in class {narrow_name}, but varies in class {wide_name}")
    } else {
        let times = brief(ratio, 2);
        format!("is {times} times as spread in class {wide_name} as in class {narrow_name}")
    };
    // In n Gaussian rows, the logarithm of the standard deviation has variance about 1/(2n).
    let std_err = (0.5 / wide.0.len() as f64 + 0.5 / narrow.0.len() as f64).sqrt();
    (ratio.ln() > MIN_Z * std_err).then_some(Oddity {
        phrase,
        strength: (ratio - 1.0) / (MIN_SD_RATIO - 1.0),
    })
}

/// The skewness, if it is large and beyond chance. In n Gaussian rows it has variance about 6/n.
fn clear_skewness(standard: &Sample) -> Option<f64> {
    let skewness = standard.mean_of(|z| z.powi(3));
    let std_err = (6.0 / standard.0.len() as f64).sqrt();
    (skewness.abs() >= MIN_SKEWNESS.max(MIN_Z * std_err)).then_some(skewness)
}

fn tail(values: &ByClass, standard: &Sample) -> Option<Oddity> {
    let skewness = clear_skewness(standard)?;
    let pooled = values.pooled();
    let (side, end, extreme) = if skewness > 0.0 {
        ("right", "largest", pooled.quantile(1.0))
    } else {
        ("left", "smallest", pooled.quantile(0.0))
    };
    let distance = brief((extreme - pooled.mean()).abs() / pooled.sd(), 2);
    Some(Oddity {
        phrase: format!(
            "has a long {side} tail (its {end} value is {distance} standard deviations out)"
        ),
        strength: skewness.abs() / MIN_SKEWNESS,
    })
}

fn humps(standard: &Sample) -> Option<Oddity> {
    let kurtosis = standard.mean_of(|z| z.powi(4));
    // In n Gaussian rows, the kurtosis is about 3, with variance about 24/n.
    let std_err = (24.0 / standard.0.len() as f64).sqrt();
    (kurtosis < MAX_KURTOSIS_OF_HUMPS.min(3.0 - MIN_Z * std_err)).then(|| Oddity {
        phrase: "falls into two humps within a class".into(),
        strength: MAX_KURTOSIS_OF_HUMPS / kurtosis,
    })
}

/// Values far from a body that is not itself skewed. `trimmed` has each class's body.
fn far_values(values: &ByClass, classes: &[Class], trimmed: &[Class]) -> Option<Oddity> {
    if clear_skewness(&standardised(trimmed)).is_some() {
        return None;
    }
    let mut widening = 0.0_f64;
    let mut farthest = f64::NAN;
    let mut distance = 0.0;
    for ((_, sample), (_, body)) in classes.iter().zip(trimmed) {
        if body.sd() == 0.0 {
            continue;
        }
        widening = widening.max(sample.sd() / body.sd() - 1.0);
        for end in [sample.quantile(0.0), sample.quantile(1.0)] {
            let z = (end - body.mean()).abs() / body.sd();
            if z > distance {
                farthest = end;
                distance = z;
            }
        }
    }
    let total = |classes: &[Class]| classes.iter().map(|class| class.1.total()).sum::<f64>();
    let share = 1.0 - total(trimmed) / total(classes);
    let how_many = if share <= MAX_FEW {
        "a few far values".to_owned()
    } else {
        format!("far values in {} of rows", percent(share))
    };
    (widening >= MIN_WIDENING && distance >= FAR).then(|| Oddity {
        phrase: format!(
            "has {how_many} ({} is {} standard deviations from the rest)",
            values.spelt(farthest),
            brief(distance, 2)
        ),
        strength: widening / MIN_WIDENING,
    })
}
