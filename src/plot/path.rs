//! `plot path`: what a stronger or a weaker penalty would do.

use super::axis::{Axis, Scale};
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::theme::{Colour, GREY, INK, Marker, Shape, Stroke};
use super::{Chart, Plot, Series, leader, titled};
use crate::base::words::{brief, count, counted};
use crate::base::{Control, Result, ensure};
use crate::data::Frame;
use crate::model::{Model, PenaltyPath};

/// The palette has this many colours beside grey, which the smaller weights share.
const MAX_NAMED: usize = 6;
/// More lines than this only hide each other, and swell the file.
const MAX_LINES: usize = 150;
const UNNAMED: Colour = Colour(190, 194, 200);

/// A logistic model's weights and its held-out log loss, against the strength of the penalty.
///
/// Its [`Series`] are each term's weights and then the losses, with the strengths as `x`.
#[derive(Clone, Copy, Debug, Default)]
pub struct WeightPaths;

/// A value for each strength, against the strength's logarithm.
fn line(path: &PenaltyPath, values: &[f64]) -> Vec<Point> {
    let logarithms = path.strengths.iter().map(|strength| strength.ln());
    logarithms.zip(values.iter().copied()).collect()
}

/// A panel over the strengths, with an upright line at the model's own.
fn panel(path: &PenaltyPath, y: Axis, mut marks: Vec<Mark>) -> Panel {
    let logarithms = path
        .strengths
        .iter()
        .chain(&path.chosen)
        .map(|strength| strength.ln());
    let x = Axis::around(format!("{} (log scale)", path.option), logarithms);
    if let Some(chosen) = path.chosen {
        let ends = vec![(chosen.ln(), y.low), (chosen.ln(), y.high)];
        marks.insert(
            0,
            Mark::Line(ends, Stroke::of_model(1).coloured(GREY).with_width(1.3)),
        );
    }
    let last_tick = x.high;
    Panel::new(x.scaled(Scale::Logarithms { last_tick }), y, marks)
}

impl Chart for WeightPaths {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        let model = leader(models)?;
        ensure!(
            models.len() == 1,
            "a path is for one logistic model; name it, as in `plot path logistic`"
        );
        ensure!(
            frame.is_none(),
            "a path refits the model to its own training rows; leave out `data=`"
        );
        ensure!(
            model.terms().len() > 1,
            "{} has no terms, so it has no weights to draw; fit it with some",
            model.name()
        );
        let path = model.penalty_path(control)?;
        let weights: Vec<Vec<f64>> = (0..path.terms.len())
            .map(|term| path.weights.iter().map(|weights| weights[term]).collect())
            .collect();
        let best = (0..path.held_out.len())
            .min_by(|&a, &b| path.held_out[a].total_cmp(&path.held_out[b]))
            .unwrap_or(0);

        // Terms are named by their size where the model predicts best, and then by their size anywhere.
        let size = |term: usize| {
            (
                weights[term][best].abs(),
                weights[term].iter().map(|weight| weight.abs()).sum::<f64>(),
            )
        };
        let mut order: Vec<usize> = (0..weights.len()).collect();
        order.sort_by(|&a, &b| {
            size(b)
                .partial_cmp(&size(a))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
        order.truncate(MAX_LINES);
        let mut figure = Figure::new(titled("penalty path", models), Vec::new());
        let mut marks = Vec::new();
        for (rank, &term) in order.iter().enumerate() {
            let mut stroke = Stroke::thin(UNNAMED);
            if rank < MAX_NAMED {
                stroke = Stroke::of_class(rank);
                figure = figure.key(&path.terms[term], Key::Line(stroke));
            }
            marks.push(Mark::Line(line(&path, &weights[term]), stroke));
        }
        marks.reverse();
        if order.len() > MAX_NAMED {
            figure = figure.key(
                counted(order.len() - MAX_NAMED, "other"),
                Key::Line(Stroke::thin(UNNAMED)),
            );
        }
        let extent = weights.iter().flatten().copied().chain([0.0]);
        figure.panels.push(panel(
            &path,
            Axis::around("weight per standard deviation", extent),
            marks,
        ));

        let losses = line(&path, &path.held_out);
        let least = Mark::Points(vec![losses[best]], Marker::solid(INK, Shape::Circle, 4.0));
        let marks = vec![Mark::Line(losses, Stroke::solid(INK, 1.8)), least];
        let y = Axis::around("held-out log loss", path.held_out.iter().copied());
        figure.panels.push(panel(&path, y, marks));

        let mut caption = format!(
            "{} of {}. A stronger penalty pulls the weights towards zero. The dot marks the least \
             held-out loss, at {}={}.",
            counted(model.rows(), "row"),
            model.frame_name(),
            path.option,
            brief(path.strengths[best], 3)
        );
        if let Some(chosen) = path.chosen {
            caption += &format!(
                " The dashed line is the model's own {}={}.",
                path.option,
                brief(chosen, 3)
            );
        }
        if weights.len() > MAX_LINES {
            caption += &format!(
                " These are the largest {MAX_LINES} of {} weights.",
                count(weights.len())
            );
        }
        let names = path
            .terms
            .iter()
            .cloned()
            .chain(["held-out log loss".to_owned()]);
        let values = weights.into_iter().chain([path.held_out]);
        let series = names.zip(values).map(|(name, y)| Series {
            name,
            x: path.strengths.clone(),
            y,
        });
        Ok(Plot {
            series: series.collect(),
            ..Plot::new(figure.caption(caption))
        })
    }
}
