//! `plot effect`: the probability along one input, with the others held at typical values.

use super::axis::Axis;
use super::band::band;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::theme::{GREY, Marker, Stroke};
use super::view::Scene;
use super::{Chart, Plot, Series, rows_of, titled};
use crate::analysis::Predict;
use crate::base::words::{brief, count, listed};
use crate::base::{Control, Result, ensure, setters};
use crate::data::dimension::{Dimension, spell_date};
use crate::data::{Frame, numbers};
use crate::model::Model;
use crate::numeric::Rows;
use std::collections::BTreeSet;

/// Enough points for a curve to look smooth.
const STEPS: usize = 201;
/// More curves than this, each with its band, cannot be told apart.
const MAX_GROUPS: usize = 6;
/// A caption has room for this many of the held inputs.
const MAX_HELD: usize = 10;
/// The height of the ticks that show where the rows lie, as a share of the axis.
const RUG_HEIGHT: f64 = 0.02;

/// The probability along one input, with the others at their medians or commonest levels. A model
/// with standard errors gets 95% intervals.
///
/// ```
/// use logitlab::prelude::*;
/// let model = Logistic::default().fit(&load("penguins")?, "sex ~ body_mass_g + species")?;
/// let plot = model.plot(Effect::default().x("body_mass_g").by("species"))?;
/// assert_eq!(plot.series()[0].name, "logistic, species = Adelie, male");
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Effect {
    x: Option<String>,
    by: Option<String>,
}

impl Effect {
    setters! {
        /// The input along the horizontal axis, in place of the number that best tells the classes
        /// apart.
        x: Some(&str),
        /// An input that gets a curve for each level, or for its 10th, 50th and 90th percentiles.
        by: Some(&str),
    }
}

/// One value of the `by` input.
struct Group {
    name: String,
    value: f64,
}

/// A class's probabilities along the input, and their 95% limits if the model has them.
struct Curve {
    points: Vec<Point>,
    limits: Option<[Vec<Point>; 2]>,
}

/// The distinct values of a dimension in order, unless there are more than `most`.
fn few_values(input: &Dimension, most: usize) -> Option<Vec<f64>> {
    let mut distinct = Vec::new();
    for &value in &input.values {
        if !value.is_nan() && !distinct.contains(&value) {
            distinct.push(value);
            if distinct.len() > most {
                return None;
            }
        }
    }
    distinct.sort_by(f64::total_cmp);
    Some(distinct)
}

/// The scene's inputs in all its usable rows, since its own sample favours rare classes, and how to
/// say which rows those are.
fn whole_inputs(scene: &Scene) -> Result<(Vec<Dimension>, String)> {
    let model = scene.models[0];
    let (frame, rows, used) = if model.was_fitted_to(&scene.frame) {
        let problem = &model.training()?.problem;
        (&problem.frame, problem.rows.clone(), model.rows())
    } else {
        let usable = model.encoding().apply(&scene.frame)?.mask.index();
        let rows = Rows::unlabelled(usable, scene.frame.rows());
        let used = rows.len();
        (&scene.frame, rows, used)
    };
    let read = |input: &Dimension| {
        scene.control.check()?;
        let whole = Dimension::read(frame, &input.name, &rows, input.levels.is_some())?;
        // Nothing lies between the two values of a flag, so they are drawn as categories.
        if whole.levels.is_none() && few_values(&whole, 2).is_some() {
            return Dimension::read(frame, &input.name, &rows, true);
        }
        Ok(whole)
    };
    let inputs = scene.inputs.iter().map(read).collect::<Result<_>>()?;
    Ok((inputs, rows_of(used, frame)))
}

/// The values of `by` that get a curve, and a sentence if they are not all of its values.
fn groups(by: &Dimension) -> (Vec<Group>, String) {
    let mut sentence = String::new();
    let values = match (few_values(by, MAX_GROUPS), &by.levels) {
        (Some(values), _) => values,
        (None, Some(levels)) => {
            let mut counts = vec![0usize; levels.len()];
            for &level in by.values.iter().filter(|level| !level.is_nan()) {
                counts[level as usize] += 1;
            }
            let mut order: Vec<usize> = (0..levels.len()).collect();
            order.sort_by_key(|&level| std::cmp::Reverse(counts[level]));
            sentence = format!(
                " These are the {MAX_GROUPS} commonest of the {} levels of {}.",
                count(levels.len()),
                by.name
            );
            order[..MAX_GROUPS]
                .iter()
                .map(|&level| level as f64)
                .collect()
        }
        (None, None) => {
            let mut known: Vec<f64> = by
                .values
                .iter()
                .copied()
                .filter(|value| !value.is_nan())
                .collect();
            let mut values: Vec<f64> = [0.1, 0.5, 0.9]
                .into_iter()
                .filter_map(|share| numbers::quantile(&mut known, share))
                .collect();
            values.dedup();
            sentence = format!(
                " The values of {} are its 10th, 50th and 90th percentiles.",
                by.name
            );
            values
        }
    };
    let group = |value: f64| {
        let spelt = match &by.levels {
            Some(levels) => levels[value as usize].clone(),
            None if by.is_date => spell_date(value),
            None => brief(value, 4),
        };
        let name = format!("{} = {spelt}", by.name);
        Group { name, value }
    };
    (values.into_iter().map(group).collect(), sentence)
}

/// Each level of a category, or even steps from a number's least value to its greatest.
fn steps(input: &Dimension) -> Vec<f64> {
    if let Some(levels) = &input.levels {
        return (0..levels.len()).map(|level| level as f64).collect();
    }
    let values = input.values.iter().copied();
    let least = values.clone().fold(f64::INFINITY, f64::min);
    Axis::between("", least, values.fold(least, f64::max)).steps(STEPS)
}

/// The curve of the positive class, or with more classes of each, over rows that run through `steps`.
fn curves(model: &Model, rows: &Frame, steps: &[f64], control: &Control) -> Result<Vec<Curve>> {
    let has_limits = model.summary().covariance.is_some();
    let predict = Predict::default()
        .interval(has_limits)
        .control(control.clone());
    let predictions = predict.run(model, rows)?;
    let line = |column: &str| -> Result<Vec<Point>> {
        Ok(steps
            .iter()
            .copied()
            .zip(predictions.numbers(column)?)
            .collect())
    };
    let classes = model.classes();
    let curve = |class: &String| {
        let suffix = if classes.len() == 2 {
            String::new()
        } else {
            format!("_{class}")
        };
        let limit = |end: &str| line(&format!("{end}{suffix}"));
        let limits = if has_limits {
            Some([limit("low")?, limit("high")?])
        } else {
            None
        };
        let points = line(&format!("p_{class}"))?;
        Ok(Curve { points, limits })
    };
    classes[usize::from(classes.len() == 2)..]
        .iter()
        .map(curve)
        .collect()
}

/// Lines with bands along a number, or points with bars, side by side, at each level of a category.
fn marks(curves: &[Curve], along: &Dimension) -> Vec<Mark> {
    let mut behind = Vec::new();
    let mut marks = Vec::new();
    for (number, Curve { points, limits }) in curves.iter().enumerate() {
        let stroke = Stroke::of_model(number);
        if along.levels.is_none() {
            behind.extend(
                limits
                    .iter()
                    .map(|[lower, upper]| band(lower, upper, stroke.colour)),
            );
            marks.push(Mark::Line(points.clone(), stroke));
            continue;
        }
        let gap = (0.6 / curves.len() as f64).min(0.15);
        let shift = gap * (number as f64 - (curves.len() - 1) as f64 / 2.0);
        let shifted = |&(x, y): &Point| (x + shift, y);
        if let Some([lower, upper]) = limits {
            let bar = |(low, high)| {
                Mark::Line(
                    vec![shifted(low), shifted(high)],
                    Stroke::solid(stroke.colour, 1.6),
                )
            };
            behind.extend(lower.iter().zip(upper).map(bar));
        }
        marks.push(Mark::Points(
            points.iter().map(shifted).collect(),
            Marker::nth(number, 4.5),
        ));
    }
    behind.extend(marks);
    behind
}

/// Ticks along the foot of the panel, at the steps that have rows near them.
fn rug(along: &Dimension, x: &Axis, y: &Axis) -> Vec<Mark> {
    let known = along.values.iter().filter(|value| !value.is_nan());
    let places: BTreeSet<usize> = known
        .map(|&value| (x.share(value) * STEPS as f64).round() as usize)
        .collect();
    let top = y.between_values(y.low, y.high, RUG_HEIGHT);
    let tick = |place: usize| {
        let at = x.between_values(x.low, x.high, place as f64 / STEPS as f64);
        Mark::Line(vec![(at, y.low), (at, top)], Stroke::thin(GREY))
    };
    places.into_iter().map(tick).collect()
}

/// Titled panels on one vertical axis, which starts at zero and ends soon after the highest limit.
fn panels(sets: &[(String, Vec<Curve>)], along: &Dimension, label: &str) -> Vec<Panel> {
    let curves = sets.iter().flat_map(|(_, curves)| curves);
    let lines = curves.flat_map(|curve| curve.limits.iter().flatten().chain([&curve.points]));
    let y = Axis::around(label, lines.flatten().map(|point| point.1).chain([0.0]));
    let x = Axis::of(along);
    let panel = |(title, curves): &(String, Vec<Curve>)| {
        let mut marks = marks(curves, along);
        if along.levels.is_none() {
            marks.extend(rug(along, &x, &y));
        }
        Panel::new(x.clone(), y.clone(), marks).titled(title)
    };
    sets.iter().map(panel).collect()
}

/// Made-up rows, in which one input runs through its steps and the others are held.
struct Slice {
    inputs: Vec<Dimension>,
    /// Each input's typical value, and how to say it.
    typical: Vec<(f64, String)>,
    x: usize,
    by: Option<usize>,
    steps: Vec<f64>,
}

impl Slice {
    fn rows(&self, group: &Group) -> Result<Frame> {
        let column = |(number, input): (usize, &Dimension)| {
            let held = if self.by == Some(number) {
                group.value
            } else {
                self.typical[number].0
            };
            input.column(if number == self.x {
                self.steps.clone()
            } else {
                vec![held; self.steps.len()]
            })
        };
        Frame::from_columns(
            self.inputs
                .iter()
                .enumerate()
                .map(column)
                .collect::<Result<Vec<_>>>()?,
        )
    }

    /// How to read the marks, and where the other inputs are held.
    fn reading(&self, has_limits: bool) -> String {
        let is_number = self.inputs[self.x].levels.is_none();
        let mut text = String::new();
        if has_limits {
            text += if is_number {
                " Bands are 95% intervals."
            } else {
                " Bars are 95% intervals."
            };
        }
        if is_number {
            text += " Ticks show where the rows lie.";
        }
        let held: Vec<String> = (0..self.inputs.len())
            .filter(|&number| number != self.x && self.by != Some(number))
            .map(|number| format!("{} = {}", self.inputs[number].name, self.typical[number].1))
            .collect();
        if !held.is_empty() {
            text += &format!(
                " Other inputs are held at their medians or commonest levels: {}.",
                listed(held, MAX_HELD)
            );
        }
        text
    }
}

impl Effect {
    /// The numbers of the `x` and `by` inputs.
    fn chosen(&self, scene: &Scene) -> Result<(usize, Option<usize>)> {
        ensure!(
            !scene.inputs.is_empty(),
            "{} has no inputs, so it has no effects; fit it with some",
            scene.models[0].name()
        );
        let by = self
            .by
            .as_deref()
            .map(|name| scene.input(name))
            .transpose()?;
        let x = match &self.x {
            Some(name) => scene.input(name)?,
            None => scene
                .ranked_inputs()
                .into_iter()
                .find(|&input| Some(input) != by)
                .unwrap_or(0),
        };
        ensure!(
            Some(x) != by,
            "`{}` cannot both run along the axis and split the curves; leave out `by=`",
            scene.inputs[x].name
        );
        Ok((x, by))
    }
}

impl Chart for Effect {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        let scene = Scene::new(models, frame, control)?;
        let (x, by) = self.chosen(&scene)?;
        let (inputs, source) = whole_inputs(&scene)?;
        let everyone = Group {
            name: String::new(),
            value: f64::NAN,
        };
        let (groups, choice) = by.map_or((vec![everyone], String::new()), |by| groups(&inputs[by]));
        let slice = Slice {
            typical: inputs.iter().map(Dimension::typical).collect(),
            steps: steps(&inputs[x]),
            inputs,
            x,
            by,
        };
        let along = &slice.inputs[x];
        let classes = models[0].classes();
        let is_binary = classes.len() == 2;

        // With two classes the groups share a panel. With more, each has its own and the classes share it.
        let mut sets: Vec<(String, Vec<Curve>)> = Vec::new();
        let mut series = Vec::new();
        for model in models {
            ensure!(
                model.parameters().rule().is_probabilistic(),
                "{} has no probabilities to draw; leave it out, or use `plot boundary`",
                model.name()
            );
            let model_title = if models.len() > 1 { model.name() } else { "" };
            if is_binary {
                sets.push((model_title.to_owned(), Vec::new()));
            }
            for group in &groups {
                let curves = curves(model, &slice.rows(group)?, &slice.steps, control)?;
                for (curve, class) in curves.iter().zip(&classes[usize::from(is_binary)..]) {
                    let name = joined(&[model.name(), &group.name, class]);
                    series.push(Series::of(&name, &curve.points));
                    for (limit, end) in curve.limits.iter().flatten().zip(["low", "high"]) {
                        series.push(Series::of(format!("{name} ({end})"), limit));
                    }
                }
                match sets.last_mut() {
                    Some((_, shared)) if is_binary => shared.extend(curves),
                    _ => sets.push((joined(&[model_title, &group.name]), curves)),
                }
            }
        }

        let target = models[0].encoding().target.label();
        let label = if is_binary {
            format!("probability of {target} = {}", classes[1])
        } else {
            "probability".to_owned()
        };
        let has_limits = sets
            .iter()
            .flat_map(|(_, curves)| curves)
            .any(|curve| curve.limits.is_some());
        let title = titled(
            &format!("effect of {} in the predictions", along.name),
            models,
        );
        let mut figure = Figure::new(title, panels(&sets, along, &label))
            .caption(format!("{source}.{choice}{}", slice.reading(has_limits)));
        let names: Vec<&String> = if is_binary {
            groups.iter().map(|group| &group.name).collect()
        } else {
            classes.iter().collect()
        };
        for (number, name) in names
            .into_iter()
            .enumerate()
            .filter(|(_, name)| !name.is_empty())
        {
            let key = match along.levels {
                Some(_) => Key::Marker(Marker::nth(number, 4.5)),
                None => Key::Line(Stroke::of_model(number)),
            };
            figure = figure.key(name, key);
        }
        Ok(Plot {
            series,
            ..Plot::new(figure)
        })
    }
}

/// The parts that are not empty, with commas between them.
fn joined(parts: &[&str]) -> String {
    let parts: Vec<&str> = parts
        .iter()
        .copied()
        .filter(|part| !part.is_empty())
        .collect();
    parts.join(", ")
}
