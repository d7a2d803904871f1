//! The walk over a model: inputs, then scores, then probabilities and the predicted class.

use super::dialect::Dialect;
use super::expression::Translator;
use super::inputs;
use super::program::{Code, Kind, Program, Scoring};
use crate::base::words::{counted, shortened};
use crate::base::{Result, bail, ensure};
use crate::data::encoding::Encoding;
use crate::model::{Affine, Link, Model};

/// Hart's (1968) approximation Φ(−a) ≈ exp(−a²/2)·P(a)/Q(a) for a ≥ 0, good to 1e-14. These are
/// P and Q, highest power first. Neither SQL nor Rust has Φ or erf.
const HART_P: [f64; 7] = [
    0.0352624965998911,
    0.700383064443688,
    6.37396220353165,
    33.912866078383,
    112.079291497871,
    221.213596169931,
    220.206867912376,
];
const HART_Q: [f64; 8] = [
    0.0883883476483184,
    1.75566716318264,
    16.064177579207,
    86.7807322029461,
    296.564248779674,
    637.333633378831,
    793.826512519948,
    440.413735824752,
];
/// Past this, Φ(−a) underflows to zero, and the polynomials could overflow.
const MAX_QUANTILE: f64 = 40.0;
/// The most of a formula that the heading shows.
const MAX_FORMULA_WIDTH: usize = 400;

pub(super) fn write(model: &Model, dialect: &dyn Dialect) -> Result<Scoring> {
    let rule = model.parameters().rule();
    let Some(affine) = rule.linear() else {
        ensure!(
            model.parameters().uncalibrated().linear().is_none(),
            "calibration bends the scores of `{}`, so it cannot be saved as code; fit it again \
             without `calibrate=true`, or save it as .json",
            model.name()
        );
        bail!(
            "only a linear model (logistic, probit, lda or linear) can be saved as code, and `{}` \
             is {}; fit one of those, or save this one as .json",
            model.name(),
            model.kind()
        );
    };
    let frame = model
        .training()
        .ok()
        .map(|training| &training.problem.frame);
    let mut translator = Translator::new(Program::new(dialect), frame);
    let inputs = inputs::write(&mut translator, model.encoding())?;
    let mut program = translator.program;

    let classes = model.classes();
    let threshold = model.recipe().threshold;
    let mut scores = scores(&mut program, model.encoding(), affine, &inputs);
    if scores.len() < classes.len() {
        // The first class scores zero, except that fitted indicators add up to one.
        let first = if rule.is_probabilistic() {
            program.number(0.0)
        } else {
            program.infix(program.number(1.0), '-', scores[0].clone())
        };
        scores.insert(0, first);
    }
    let probabilities = if !rule.is_probabilistic() {
        vec![program.number(f64::NAN); classes.len()]
    } else if rule.link() == Some(Link::Probit) {
        probit(&mut program, &scores[1])
    } else {
        softmax(&mut program, &scores)
    };

    let (decision, about) = if let [negative, positive] = &scores[..] {
        // As `Scores::cut`, this compares log-odds where it can, since probabilities round off.
        let margin = program.infix(positive.clone(), '-', negative.clone());
        let (evidence, cut) = match rule.link() {
            Some(Link::Probit) => (probabilities[1].clone(), threshold),
            _ if rule.is_probabilistic() => (margin, (threshold / (1.0 - threshold)).ln()),
            _ => (margin, 2.0 * threshold - 1.0),
        };
        (
            program.call("at_least", [evidence, program.number(cut)]),
            format!(
                "The class is {} from the threshold {threshold} on.",
                classes[1]
            ),
        )
    } else {
        let best = program.reduce("larger", &scores);
        (
            program.position(best, &scores, f64::NAN),
            "The class is the first with the highest score.".to_owned(),
        )
    };
    let predicted = program.define("class_number".into(), Some(about), decision);
    let names = classes.iter().map(|class| format!("p_{class}"));
    Ok(Scoring {
        heading: heading(model),
        steps: program.steps,
        classes: classes.to_vec(),
        predicted: predicted.source,
        probabilities: names
            .zip(probabilities.into_iter().map(|code| code.source))
            .collect(),
    })
}

fn heading(model: &Model) -> Vec<String> {
    // Python takes an encoding from a comment in the first two lines, so they hold no users' text.
    let mut lines = vec![
        format!(
            "Scoring code written by logitlab {}.",
            env!("CARGO_PKG_VERSION")
        ),
        format!(
            "Model: {}, fitted to {}.",
            model.kind(),
            counted(model.rows(), "row")
        ),
        format!(
            "Formula: {}",
            shortened(&model.formula(), MAX_FORMULA_WIDTH)
        ),
        "A row gets no prediction if an input is infinite, is missing and has no fill,".into(),
        "or has a level that is unknown and has no pool.".into(),
    ];
    if !model.parameters().rule().is_probabilistic() {
        lines.push("This model has no probabilities, so each p_CLASS is missing.".into());
    }
    lines
}

/// zₖ = bₖ + Σⱼ wₖⱼ·(xⱼ − centreⱼ). Keeping the centres saves the digits that large inputs would
/// cancel. Terms of weight zero stay too, so that any unusable input makes the score missing.
fn scores(
    program: &mut Program,
    encoding: &Encoding,
    affine: &Affine,
    inputs: &[Vec<Code>],
) -> Vec<Code> {
    let mut terms = Vec::new();
    for (parts, &centre) in encoding.terms.iter().zip(&affine.centre[1..]) {
        let mut product = None;
        for part in parts {
            let mut factor = inputs[part.variable][part.basis.unwrap_or(0) as usize].clone();
            if let Some(level) = part.level {
                factor = program.call("equal", [factor, program.number(f64::from(level))]);
            }
            product = Some(match product {
                Some(product) => program.infix(product, '*', factor),
                None => factor,
            });
        }
        let product = product.unwrap_or_else(|| program.number(1.0));
        terms.push(program.minus(product, centre));
    }
    let first = encoding.classes.len() - affine.weights.len();
    let mut scores = Vec::new();
    for (class, weights) in (first..).zip(&affine.weights) {
        let mut addends = vec![(
            program.number(weights[0]),
            "at the terms' centres".to_owned(),
        )];
        for (column, term) in (1..).zip(&terms) {
            let source = format!(
                "{} * {}",
                program.number(weights[column]).source,
                term.source
            );
            addends.push((
                Code::of(source, Kind::Number, [term]),
                encoding.name(column),
            ));
        }
        let sum = program.sum(&addends);
        let about = format!("The score of the class {}.", encoding.classes[class]);
        let sum = program.define(format!("sum_{class}"), Some(about), sum);
        let score = program.call("finite", [sum]);
        scores.push(program.define(format!("score_{class}"), None, score));
    }
    scores
}

/// pₖ = exp(zₖ − top) / Σ exp(zⱼ − top), where `top` is the highest score, so nothing overflows.
fn softmax(program: &mut Program, scores: &[Code]) -> Vec<Code> {
    let top = program.reduce("larger", scores);
    let about = "The probabilities are the softmax of the scores.".to_owned();
    let top = program.define("top".into(), Some(about), top);
    let mut shares = Vec::new();
    for (class, score) in scores.iter().enumerate() {
        let gap = program.infix(score.clone(), '-', top.clone());
        let share = program.call("exp", [gap]);
        let share = program.define(format!("share_{class}"), None, share);
        shares.push((share, format!("class {class}")));
    }
    let total = program.sum(&shares);
    let total = program.define("total".into(), None, total);
    let probability = |(share, _)| program.infix(share, '/', total.clone());
    shares.into_iter().map(probability).collect()
}

/// Φ(−z) and Φ(z).
fn probit(program: &mut Program, score: &Code) -> Vec<Code> {
    let size = program.call("absolute", [score.clone()]);
    let size = program.call("smaller", [size, program.number(MAX_QUANTILE)]);
    let about = "The normal distribution's tail beyond the score, by Hart's approximation.";
    let size = program.define("size".into(), Some(about.into()), size);
    let numerator = program.polynomial(size.clone(), HART_P);
    let denominator = program.polynomial(size.clone(), HART_Q);
    let ratio = program.infix(numerator, '/', denominator);
    let square = program.infix(size.clone(), '*', size);
    let exponent = program.infix(program.number(-0.5), '*', square);
    let density = program.call("exp", [exponent]);
    let tail = program.infix(density, '*', ratio);
    let tail = program.define("tail".into(), None, tail);
    let bulk = program.infix(program.number(1.0), '-', tail.clone());
    let is_positive = program.call("above", [score.clone(), program.number(0.0)]);
    vec![
        program.call("choose", [is_positive.clone(), tail.clone(), bulk.clone()]),
        program.call("choose", [is_positive, bulk, tail]),
    ]
}
