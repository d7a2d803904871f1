//! `plot residuals`: where a model's probabilities miss, and which rows sway it most.

use super::axis::Axis;
use super::band::band;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::judged::{Judged, Judging};
use super::theme::{GREY, INK, Marker, Shape, Stroke};
use super::{Chart, Plot, Series, titled};
use crate::base::words::{count, listed};
use crate::base::{Control, Result, ensure};
use crate::data::Frame;
use crate::model::Model;
use crate::numeric::special::{Z_95, exp_negative};
use std::collections::HashSet;

/// There are √n bins, as Gelman and Hill advise, but no more than can be told apart.
const MAX_BINS: f64 = 50.0;
/// More panels would be too small to read.
const MAX_PANELS: usize = 12;
/// How many of the most influential rows are named.
const NAMED_ROWS: usize = 3;
/// One point is drawn in each cell of a grid this fine. Unlike a sample, that keeps every outlier.
const GRID: f64 = 120.0;

/// Binned residuals against the predicted probability. On the training rows of a model that has
/// leverages, also each row's deviance residual against its leverage, with the rows of the largest
/// Cook's distance named.
///
/// Its [`Series`] are the bins.
#[derive(Clone, Copy, Debug, Default)]
pub struct Residuals;

/// Weighted sums over rows of similar probability.
#[derive(Default)]
struct Bin {
    weight: f64,
    probabilities: f64,
    residuals: f64,
    /// The variance of `residuals` if the model is right: Σ w²·p(1 − p), or Σ w·p(1 − p) for counts.
    variance: f64,
}

/// Bins of about equal weight. Rows of equal probability share a bin, since splitting them would
/// let the table's order show as a pattern.
fn bins(Judged { scores, rows, .. }: &Judged, class: usize) -> Vec<Bin> {
    let probabilities = scores.rows().map(|row| exp_negative(row[class]));
    let mut sorted: Vec<(f64, usize)> = probabilities.zip(0..).collect();
    sorted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let share = rows.total() / rows.observations().sqrt().floor().clamp(1.0, MAX_BINS);
    let mut bins = Vec::new();
    let mut bin = Bin::default();
    let mut seen = 0.0;
    let mut end = share;
    for tied in sorted.chunk_by(|a, b| a.0 == b.0) {
        for &(probability, position) in tied {
            let weight = rows.weight(position);
            let outcome = f64::from(rows.labels()[position] as usize == class);
            seen += weight;
            bin.weight += weight;
            bin.probabilities += weight * probability;
            bin.residuals += weight * (outcome - probability);
            if weight > 0.0 {
                bin.variance += weight * weight / rows.observations_at(position)
                    * probability
                    * (1.0 - probability);
            }
        }
        if seen >= end || bin.weight >= share {
            bins.push(std::mem::take(&mut bin));
            end = ((seen / share).round() + 1.0) * share;
        }
    }
    if bin.weight > 0.0 {
        bins.push(bin);
    }
    bins
}

fn zero_line(x: &Axis) -> Mark {
    Mark::Line(vec![(x.low, 0.0), (x.high, 0.0)], Stroke::thin(GREY))
}

/// The panel of a class's binned residuals, and its points.
fn binned_panel(judged: &Judged, class: usize) -> (Panel, Vec<Point>) {
    let mut points = Vec::new();
    let mut lower = Vec::new();
    let mut upper = Vec::new();
    let mut inside = Vec::new();
    let mut outside = Vec::new();
    for bin in bins(judged, class) {
        let probability = bin.probabilities / bin.weight;
        let residual = bin.residuals / bin.weight;
        let margin = Z_95 * bin.variance.sqrt() / bin.weight;
        points.push((probability, residual));
        lower.push((probability, -margin));
        upper.push((probability, margin));
        let side = if residual.abs() > margin {
            &mut outside
        } else {
            &mut inside
        };
        side.push((probability, residual));
    }
    let target = judged.model.encoding().target.label();
    let label = format!(
        "probability of {target} = {}",
        judged.model.classes()[class]
    );
    let x = Axis::around(label, points.iter().map(|point| point.0));
    let heights = points
        .iter()
        .chain(&upper)
        .flat_map(|point| [point.1, -point.1]);
    let y = Axis::around("mean residual", heights);
    let marks = vec![
        band(&lower, &upper, GREY),
        zero_line(&x),
        Mark::Points(inside, Marker::nth(0, 3.5)),
        Mark::Points(outside, Marker::solid(INK, Shape::Circle, 3.5)),
    ];
    (Panel::new(x, y, marks), points)
}

/// The panel of residuals against leverages, and the most influential rows' numbers and markers.
/// Those follow the `used` markers. Names among the points would hide them, so they go in the legend.
fn influence_panel(influence: &Frame, used: usize) -> Result<(Panel, Vec<(String, Marker)>)> {
    let numbers = influence.numbers("row")?;
    let cooks = influence.numbers("cooks")?;
    let leverages = influence.numbers("leverage")?;
    let residuals = influence.numbers("residual")?;
    let x = Axis::around("leverage", leverages.iter().copied().chain([0.0]));
    let y = Axis::around("deviance residual", residuals.iter().copied());
    let zero = zero_line(&x);
    let mut panel = Panel::new(x, y, vec![zero]);
    let point = |row: usize| (leverages[row], residuals[row]);

    let mut cells = HashSet::new();
    let mut shown: Vec<Point> = (0..cooks.len()).map(point).collect();
    shown.retain(|&point| {
        let (x, y) = panel.place(point);
        (x + y).is_finite() && cells.insert(((x * GRID) as u32, (y * GRID) as u32))
    });
    let marker = Marker {
        // The markers of the named rows must cover these.
        radius: 2.8,
        ..Marker::of_class(0, shown.len())
    };
    panel.marks.push(Mark::Points(shown, marker));

    let mut largest: Vec<usize> = (0..cooks.len())
        .filter(|&row| !cooks[row].is_nan())
        .collect();
    largest.sort_by(|&a, &b| cooks[b].total_cmp(&cooks[a]));
    largest.truncate(NAMED_ROWS);
    let mut named = Vec::new();
    for (rank, row) in largest.into_iter().enumerate() {
        let marker = Marker::nth(used + rank, 5.5);
        panel.marks.push(Mark::Points(vec![point(row)], marker));
        named.push((numbers[row].to_string(), marker));
    }
    Ok((panel, named))
}

impl Chart for Residuals {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        let judging = Judging::on_frame(models, frame, control)?;
        let classes = models[0].classes();
        let drawn = usize::from(classes.len() == 2)..classes.len();
        let mut caption = format!(
            "{} A residual is the outcome, 0 or 1, less its probability. If the model is right, \
             about 95% of the bins lie in the band, with no pattern.",
            judging.source
        );
        let mut panels = Vec::new();
        let mut series = Vec::new();
        let mut notes = Vec::new();
        let mut legend = Vec::new();
        for judged in &judging.judged {
            let model = judged.model;
            let name = model.name();
            ensure!(
                judged.scores.probabilistic,
                "{name} has no probabilities, so it has no residuals to bin; leave it out"
            );
            let title = if models.len() > 1 { name } else { "" };
            for class in drawn.clone() {
                control.check()?;
                let (panel, points) = binned_panel(judged, class);
                panels.push(panel.titled(title));
                series.push(Series::of(format!("{name}: {}", classes[class]), &points));
            }
            if frame.is_some_and(|frame| !model.was_fitted_to(frame)) {
                continue;
            }
            let influence = model.influence_with(false, control)?;
            if influence
                .numbers("cooks")?
                .iter()
                .all(|cooks| cooks.is_nan())
            {
                notes.extend_from_slice(influence.notes());
                continue;
            }
            let (panel, named) = influence_panel(&influence, 1 + legend.len())?;
            panels.push(panel.titled(title));
            for (row, marker) in &named {
                let key = format!("{title} row {row}");
                legend.push((key.trim_start().to_owned(), Key::Marker(*marker)));
            }
            let rows = listed(named.iter().map(|(row, _)| row), NAMED_ROWS);
            caption += &format!(" Rows {rows} sway {name} most, by Cook's distance.");
        }
        if panels.len() > MAX_PANELS {
            caption += &format!(
                " These are the first {MAX_PANELS} of {} panels.",
                count(panels.len())
            );
            panels.truncate(MAX_PANELS);
        }
        let mut figure = Figure::new(titled("residuals", models), panels).caption(caption);
        figure.legend = legend;
        Ok(Plot {
            series,
            notes,
            ..Plot::new(figure)
        })
    }
}
