//! `plot gains`: how much of a class is found among the rows that a model ranks highest.

use super::axis::Axis;
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::judged::{Judged, Judging, judging_chart};
use super::theme::{GREY, Marker, Stroke};
use super::{Plot, Series, titled};
use crate::base::{Control, Result, ensure};
use crate::evaluate::metrics::Ranking;

/// The curve has a point at each whole percentage of the rows.
const STEPS: usize = 100;
/// The percentage of the rows whose gain is marked and quoted: the customary top decile.
const QUOTED: usize = 10;

/// Cumulative gains: the percentage of the positive class that is found against the percentage of
/// rows taken, likeliest first. With more than two classes, each against the rest.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gains;

judging_chart!(Gains, draw);

/// A class's gains at each whole percentage. Tied rows are taken in no order, so the curve runs
/// straight through them.
fn curve(Judged { scores, rows, .. }: &Judged, class: usize) -> Vec<Point> {
    let own = rows.class_totals()[class];
    let mut points = vec![(0.0, 0.0)];
    let mut last = (0.0, 0.0);
    Ranking::of(scores, rows, class).sweep(|false_weight, true_weight| {
        let taken = 100.0 * (false_weight + true_weight) / rows.total();
        let found = 100.0 * true_weight / own;
        while points.len() < STEPS && points.len() as f64 <= taken {
            let x = points.len() as f64;
            points.push((
                x,
                last.1 + (found - last.1) * (x - last.0) / (taken - last.0),
            ));
        }
        last = (taken, found);
    });
    points.push((100.0, 100.0));
    points
}

/// A panel with the line of rows that are taken at random.
fn chance_panel(found: &str) -> Panel {
    Panel::new(
        Axis::between("% of rows taken, likeliest first", -2.0, 102.0),
        Axis::between(format!("% of {found} found"), -2.0, 102.0),
        vec![Mark::Line(
            vec![(0.0, 0.0), (100.0, 100.0)],
            Stroke::thin(GREY),
        )],
    )
}

fn two_classes(judging: &Judging, control: &Control) -> Result<Plot> {
    let first = &judging.judged[0];
    let positive = format!(
        "{} = {}",
        first.model.encoding().target.label(),
        first.model.classes()[1]
    );
    let prevalence = 100.0 * first.rows.class_totals()[1] / first.rows.total();
    let mut panel = chance_panel(&positive);
    let perfect = vec![(0.0, 0.0), (prevalence, 100.0), (100.0, 100.0)];
    panel.marks.push(Mark::Line(perfect, Stroke::thin(GREY)));
    let mut figure = Figure::new(titled("gains", judging.models), Vec::new());
    let mut series = Vec::new();
    for (number, judged) in judging.judged.iter().enumerate() {
        control.check()?;
        let name = judged.model.name();
        let points = curve(judged, 1);
        let (taken, found) = points[QUOTED];
        let stroke = Stroke::of_model(number);
        series.push(Series::of(name, &points));
        panel.marks.extend([
            Mark::Line(points, stroke),
            Mark::Points(vec![(taken, found)], Marker::nth(number, 4.0)),
        ]);
        let key = format!("{name}: {found:.0}%, lift {:.1}", found / taken);
        figure = figure.key(key, Key::Line(stroke));
    }
    figure.panels.push(panel);
    let caption = format!(
        "{} The legend gives the share found in the top {QUOTED}% of rows, and its lift: how many \
         times better than chance that is. The thin lines are chance and a perfect ranking.",
        judging.source
    );
    Ok(Plot {
        series,
        ..Plot::new(figure.caption(caption))
    })
}

fn many_classes(judging: &Judging, control: &Control) -> Result<Plot> {
    let mut figure = Figure::new(titled("gains", judging.models), Vec::new());
    let mut series = Vec::new();
    for (number, judged) in judging.judged.iter().enumerate() {
        let model = judged.model.name();
        let mut panel = chance_panel("the class").titled(model);
        for (class, name) in judged.model.classes().iter().enumerate() {
            if judged.rows.class_totals()[class] == 0.0 {
                continue;
            }
            control.check()?;
            let points = curve(judged, class);
            let stroke = Stroke::of_class(class);
            series.push(Series::of(format!("{model}: {name}"), &points));
            panel.marks.push(Mark::Line(points, stroke));
            if number == 0 {
                figure = figure.key(name, Key::Line(stroke));
            }
        }
        figure.panels.push(panel);
    }
    let caption = format!(
        "{} Each class against the rest. The thin line is chance.",
        judging.source
    );
    Ok(Plot {
        series,
        ..Plot::new(figure.caption(caption))
    })
}

fn draw(judging: Judging, control: &Control) -> Result<Plot> {
    for Judged { rows, .. } in &judging.judged {
        ensure!(
            rows.class_totals()
                .iter()
                .filter(|&&total| total > 0.0)
                .count()
                > 1,
            "these rows hold only one class, and gains need two; give a frame with both"
        );
    }
    match judging.models[0].classes() {
        [_, _] => two_classes(&judging, control),
        _ => many_classes(&judging, control),
    }
}
