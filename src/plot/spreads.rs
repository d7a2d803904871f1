//! Pictures of one column in each class: histograms under a model's bells, strips of points, and a
//! category's shares.

use super::axis::{Axis, Scale};
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::theme::{Colour, INK, Marker, Stroke};
use super::view::{MAX_POINTS, class_keys};
use super::{Plot, Series, rows_of};
use crate::base::words::count;
use crate::data::by_class::{ByClass, Sample, percent};
use crate::data::problem::Problem;
use crate::model::Model;
use rand::RngExt;
use std::f64::consts::TAU;

/// More panels than this are too small to read.
const MAX_PANELS: usize = 9;
/// Fewer bins hide a shape, and more of them are too thin to see.
const MIN_BINS: f64 = 12.0;
const MAX_BINS: f64 = 50.0;
/// A long tail would squeeze the other rows into one bin, so this share of each class may be left
/// off each end of the axis.
const TAIL_SHARE: f64 = 0.02;
/// The axis runs on past those rows by at most this share of their range, to take in the tails and
/// the bells.
const MAX_OVERHANG: f64 = 0.5;
/// A bell is all but flat beyond this many standard deviations.
const BELL_REACH: f64 = 3.0;
const BELL_POINTS: usize = 400;
/// More bars than this leave no room for their labels.
const MAX_BARS: usize = 20;
/// The share of the distance between two levels, or two classes, that their marks fill.
const BAND: f64 = 0.76;
/// A strip that is thinned keeps this many values at each end, as they are what it is there to show.
const KEPT_AT_ENDS: usize = 50;

/// A Gaussian's mean and standard deviation.
#[derive(Clone, Copy)]
struct Bell {
    mean: f64,
    sd: f64,
}

impl Bell {
    /// The bell that a model fitted to a term in a class, if it has one.
    fn fitted(model: &Model, term: &str, class: usize) -> Option<Self> {
        let gaussians = model.parameters().rule().gaussians()?;
        let is_replaced = |column| gaussians.basis.iter().any(|(other, _)| *other == column);
        let is_term =
            |&column: &usize| model.encoding().name(column) == term && !is_replaced(column);
        let place = gaussians.columns.iter().position(is_term)?;
        let sd = gaussians.covariance(class, place, place).sqrt();
        (sd > 0.0).then(|| Self {
            mean: gaussians.means[class][place],
            sd,
        })
    }

    fn density(self, x: f64) -> f64 {
        let z = (x - self.mean) / self.sd;
        (-z * z / 2.0).exp() / (self.sd * TAU.sqrt())
    }
}

/// Bins of one width.
struct Bins {
    start: f64,
    width: f64,
    count: usize,
}

impl Bins {
    /// Bins that show the bulk of each class, and as much of the tails and bells as leaves it room.
    fn covering(samples: &[&Sample], bells: &[Bell], pooled: &Sample) -> Self {
        let ends = |share: f64| samples.iter().map(move |sample| sample.quantile(share));
        let least = pooled.quantile(0.0);
        let greatest = pooled.quantile(1.0);
        let mut bulk =
            ends(TAIL_SHARE).fold(greatest, f64::min)..ends(1.0 - TAIL_SHARE).fold(least, f64::max);
        if bulk.is_empty() {
            bulk = least..greatest;
        }
        let overhang = MAX_OVERHANG * (bulk.end - bulk.start);
        let feet = |side: f64| {
            bells
                .iter()
                .map(move |bell| bell.mean + side * BELL_REACH * bell.sd)
        };
        let low = feet(-1.0).fold(least, f64::min).max(bulk.start - overhang);
        let high = feet(1.0).fold(greatest, f64::max).min(bulk.end + overhang);
        let wanted = (2.0 * (pooled.0.len() as f64).sqrt()).clamp(MIN_BINS, MAX_BINS);
        let mut width = if high > low {
            (high - low) / wanted
        } else {
            1.0
        };
        // An edge at the bulk's start keeps a spike at zero from seeming to hold negative values.
        let mut edge = if least >= low { least } else { bulk.start };
        if pooled.0.iter().all(|(value, _)| value.fract() == 0.0) {
            // Each bin must hold equally many whole numbers, or the heights would zigzag.
            width = width.ceil();
            edge -= 0.5;
        }
        let start = edge - ((edge - low) / width).ceil() * width;
        Self {
            start,
            width,
            count: ((high - start) / width) as usize + 1,
        }
    }

    fn edge(&self, number: usize) -> f64 {
        self.start + number as f64 * self.width
    }

    /// The percentage of a sample in each bin.
    fn heights(&self, sample: &Sample) -> Vec<f64> {
        let mut heights = vec![0.0; self.count];
        for (value, share) in sample.shares() {
            let place = (value - self.start) / self.width + 1e-9;
            if (0.0..self.count as f64).contains(&place) {
                heights[place as usize] += 100.0 * share;
            }
        }
        heights
    }
}

/// `333 rows of df.`
fn source(values: &ByClass, problem: &Problem) -> String {
    let all = rows_of(problem.rows.len(), &problem.frame);
    if values.rows < problem.rows.len() {
        format!("{} of the {all}.", count(values.rows))
    } else {
        format!("{all}.")
    }
}

/// The axis with dates at its ticks, if the column holds dates.
fn value_axis(values: &ByClass, axis: Axis) -> Axis {
    if values.is_date {
        axis.scaled(Scale::Dates)
    } else {
        axis
    }
}

/// A histogram for each class, under the bell that `model` fitted to it.
pub(super) fn bells(values: &ByClass, problem: &Problem, model: &Model) -> Plot {
    let mut shown: Vec<usize> = (0..values.classes.len()).collect();
    shown.sort_by_key(|&class| std::cmp::Reverse(values.classes[class].0.len()));
    shown.truncate(MAX_PANELS);
    shown.sort_unstable();
    let samples: Vec<&Sample> = shown.iter().map(|&class| &values.classes[class]).collect();
    let bell_of = |class: usize| Bell::fitted(model, &values.name, class);
    let fitted: Vec<Bell> = shown.iter().filter_map(|&class| bell_of(class)).collect();
    let pooled = values.pooled();
    let bins = Bins::covering(&samples, &fitted, &pooled);
    let x = value_axis(
        values,
        Axis::between(&values.name, bins.start, bins.edge(bins.count)),
    );
    let stroke = Stroke::solid(INK, 2.0);

    let mut series = Vec::new();
    let mut drawings = Vec::new();
    for (&class, sample) in shown.iter().zip(samples) {
        let name = &problem.classes[class];
        let mut marks = Vec::new();
        let mut tops = Vec::new();
        let mut outline = Vec::new();
        for (bin, height) in bins.heights(sample).into_iter().enumerate() {
            let left = bins.edge(bin);
            let right = bins.edge(bin + 1);
            tops.push(((left + right) / 2.0, height));
            outline.extend([(left, height), (right, height)]);
            if height > 0.0 {
                marks.push(Mark::rectangle(
                    (left, 0.0),
                    (right, height),
                    Colour::nth(class),
                    0.6,
                ));
            }
        }
        // A terminal without colour shows no fills.
        marks.push(Mark::Line(outline, Stroke::solid(Colour::nth(class), 1.0)));
        series.push(Series::of(name, &tops));
        if let Some(bell) = bell_of(class) {
            // A density times a bin's width is the share of the rows that the bell expects there.
            let point = |x: f64| (x, 100.0 * bins.width * bell.density(x));
            let curve: Vec<Point> = x.steps(BELL_POINTS).into_iter().map(point).collect();
            series.push(Series::of(format!("{}: {name}", model.name()), &curve));
            marks.push(Mark::Line(curve, stroke));
        }
        drawings.push((
            format!("{} = {name}", problem.formula.target.label()),
            marks,
        ));
    }
    let highest = series
        .iter()
        .flat_map(|line| &line.y)
        .copied()
        .fold(0.0, f64::max);
    let y = Axis::between("% of the class's rows", 0.0, 1.06 * highest);
    let panel = |(title, marks)| Panel::new(x.clone(), y.clone(), marks).titled(title);
    let mut figure = Figure::new("", drawings.into_iter().map(panel).collect());

    let mut caption = vec![source(values, problem)];
    if !fitted.is_empty() {
        figure = figure.key(format!("what {} assumes", model.name()), Key::Line(stroke));
        caption.push(format!(
            "The bars are the rows, and each curve is the bell that {} fitted to them.",
            model.name()
        ));
    }
    let outside = pooled.mean_of(|value| f64::from(!(x.low..=x.high).contains(&value)));
    if outside > 0.0 {
        caption.push(format!(
            "The values run from {} to {}, and {} of rows lie off the axis.",
            values.spelt(pooled.quantile(0.0)),
            values.spelt(pooled.quantile(1.0)),
            percent(outside)
        ));
    }
    if shown.len() < values.classes.len() {
        caption.push(format!("These are the {MAX_PANELS} largest classes."));
    }
    Plot {
        series,
        ..Plot::new(figure.caption(caption.join(" ")))
    }
}

/// A strip of points for each class, on an axis that reaches the farthest of them.
pub(super) fn strips(values: &ByClass, problem: &Problem) -> Plot {
    let mut generator = crate::base::random(0, 0);
    let stride = values.rows.div_ceil(MAX_POINTS);
    let mut marks = Vec::new();
    for (class, Sample(pairs)) in values.classes.iter().enumerate() {
        let is_kept = |rank: &usize| {
            rank.is_multiple_of(stride)
                || *rank < KEPT_AT_ENDS
                || rank + KEPT_AT_ENDS >= pairs.len()
        };
        let point = |rank: usize| {
            let jitter = BAND * (generator.random::<f64>() - 0.5);
            (pairs[rank].0, class as f64 + jitter)
        };
        let points: Vec<Point> = (0..pairs.len()).filter(is_kept).map(point).collect();
        // Markers keep the size that they have in a sparse plot, so that a lone far one is seen.
        marks.push(Mark::Points(points, Marker::of_class(class, KEPT_AT_ENDS)));
    }
    let pooled = values.pooled();
    let x = Axis::around(&values.name, [pooled.quantile(0.0), pooled.quantile(1.0)]);
    let y = Axis::of_levels(problem.formula.target.label(), problem.classes.clone());
    let mut caption = format!(
        "{} Each point is a row. Half of the rows lie between {} and {}.",
        source(values, problem),
        values.spelt(pooled.quantile(0.25)),
        values.spelt(pooled.quantile(0.75))
    );
    if stride > 1 {
        caption += &format!(" One row in {stride} is drawn, and all the outermost.");
    }
    let panel = Panel::new(value_axis(values, x), y, marks);
    Plot::new(Figure::new("", vec![panel]).caption(caption))
}

/// Bars of each level's share of each class.
pub(super) fn shares(values: &ByClass, levels: &[String], problem: &Problem) -> Plot {
    let classes = &problem.classes;
    let shares = values.level_shares();
    // On the scale of square roots, 0% against 4% is as large a difference as 25% against 49%.
    let contrast = |level: usize| {
        let roots = || shares[level].iter().map(|share| share.sqrt());
        roots().fold(0.0, f64::max) - roots().fold(1.0, f64::min)
    };
    let occurs = |level: &usize| shares[*level].iter().any(|&share| share > 0.0);
    let mut shown: Vec<usize> = (0..levels.len()).filter(occurs).collect();
    let occurring = shown.len();
    shown.sort_by(|&a, &b| contrast(b).total_cmp(&contrast(a)));
    shown.truncate((MAX_BARS / classes.len()).max(2));
    // The axis counts upwards, and the first level belongs at the top.
    shown.sort_unstable_by(|a, b| b.cmp(a));

    let longest = shown
        .iter()
        .flat_map(|&level| &shares[level])
        .copied()
        .fold(0.0, f64::max);
    let x = Axis::between("% of the class's rows", 0.0, 112.0 * longest);
    let label_gap = 0.035 * x.high;
    let thickness = BAND / classes.len() as f64;
    let mut marks = Vec::new();
    let mut series = Vec::new();
    for (class, name) in classes.iter().enumerate() {
        let mut ends = Vec::new();
        for (place, &level) in shown.iter().enumerate() {
            let share = shares[level][class];
            let length = 100.0 * share;
            let top = place as f64 + BAND / 2.0 - class as f64 * thickness;
            marks.push(Mark::rectangle(
                (0.0, top - thickness),
                (length, top),
                Colour::nth(class),
                0.8,
            ));
            if shown.len() * classes.len() <= MAX_BARS {
                marks.push(Mark::label(
                    (length + label_gap, top - thickness / 2.0),
                    percent(share),
                ));
            }
            ends.push((length, place as f64));
        }
        series.push(Series::of(name, &ends));
    }
    let names = shown.iter().map(|&level| levels[level].clone()).collect();
    let panel = Panel::new(x, Axis::of_levels(&values.name, names), marks);
    let mut caption = format!(
        "{} Each bar is the share of a class's rows that have that value.",
        source(values, problem)
    );
    if shown.len() < occurring {
        caption += &format!(
            " These are the {} of {} levels whose shares differ most.",
            shown.len(),
            count(occurring)
        );
    }
    let figure = Figure {
        legend: class_keys(classes),
        ..Figure::new("", vec![panel]).caption(caption)
    };
    Plot {
        series,
        ..Plot::new(figure)
    }
}
