//! `plot boundary`: the points, and where each model's predicted class changes.

use super::axis::{Axis, Scale};
use super::contour::{Lattice, boundaries, shading};
use super::figure::{Figure, Key, Mark, Panel, Point};
use super::plane::{Plane, least_squares_plane};
use super::theme::{Colour, GREY, INK, Marker, Shape, Stroke};
use super::view::{Probe, Scene, class_keys, jittered, scatter};
use super::{Chart, Plot, Series, titled};
use crate::base::words::count;
use crate::base::{Control, Result, bail, ensure, setters};
use crate::data::Frame;
use crate::model::{EstimatorKind, Model, Parameters, Scores};
use std::f64::consts::TAU;

/// Points, probability shading and each model's boundary. With one input it draws the probability
/// curves; with more than two, the discriminant plane or a slice.
#[derive(Clone, Debug, Default)]
pub struct Boundary {
    x: Option<String>,
    y: Option<String>,
    animate: bool,
}

impl Boundary {
    setters! {
        /// The input along the horizontal axis. Alone, it gives the probability curves along that
        /// input.
        x: Some(&str),
        /// The input along the vertical axis.
        y: Some(&str),
        /// In SVG, moves the boundary as the solver stepped. Other forms show where it ended.
        animate: (bool),
    }
}

impl Chart for Boundary {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        let scene = Scene::new(models, frame, control)?;
        ensure!(
            !scene.inputs.is_empty(),
            "{} has no inputs, so it has no boundary; fit it with some",
            models[0].name()
        );
        let chosen =
            |name: &Option<String>| name.as_deref().map(|name| scene.input(name)).transpose();
        let ranked = scene.ranked_inputs();
        let numeric = scene
            .inputs
            .iter()
            .filter(|input| input.levels.is_none())
            .count();
        let linear = models
            .iter()
            .all(|model| model.parameters().rule().linear().is_some());
        let (x, y) = match (chosen(&self.x)?, chosen(&self.y)?) {
            (Some(x), None) => return curves(&scene, x, self.animate),
            (_, None) if ranked.len() == 1 => return curves(&scene, 0, self.animate),
            (None, None) => {
                if ranked.len() > 2
                    && numeric != 2
                    && linear
                    && let Some(plane) = Plane::of(&scene)?
                {
                    return draw_map(&scene, on_plane(&scene, plane), self.animate);
                }
                // A lone numeric input takes the horizontal axis. Otherwise the formula's order is
                // kept.
                if numeric == 1 {
                    (ranked[0], ranked[1])
                } else {
                    (ranked[0].min(ranked[1]), ranked[0].max(ranked[1]))
                }
            }
            (x, Some(y)) => (
                x.or(ranked.iter().copied().find(|&other| other != y))
                    .unwrap_or(y),
                y,
            ),
        };
        ensure!(
            x != y,
            "both axes would show `{}`; give `x=` and `y=` different inputs, or only `x=`",
            scene.inputs[x].name
        );
        draw_map(&scene, on_inputs(&scene, x, y)?, self.animate)
    }
}

/// The most pictures in an animation.
const MAX_FRAMES: usize = 48;
/// The most boundaries over all the frames of an animation, which bounds the size of its file.
const MAX_ANIMATED_LINES: usize = 800;
/// More ellipses than this bury the picture.
const MAX_ELLIPSES: usize = 12;
/// With more inputs times classes than this, scoring a fine lattice would be slow.
const MAX_WEIGHTS_FOR_FINE_LATTICE: usize = 2000;

/// Frames of the solvers' steps, spaced geometrically because the early steps move most. A model
/// that has converged keeps its last boundary. `draw` gives a model's marks for some parameters.
fn animation(
    scene: &Scene,
    (x, y): (&Axis, &Axis),
    draw: &dyn Fn(usize, &Parameters) -> Result<Vec<Mark>>,
) -> Result<Mark> {
    let Some((longest, history)) = scene
        .models
        .iter()
        .filter_map(|model| Some((model, model.history()?)))
        .max_by_key(|(_, history)| history.steps.len())
    else {
        bail!(
            "{} took no steps to animate; fit a logistic model or a cascade, as with `solver=gd`",
            scene.models[0].name()
        );
    };
    let path = &history.path;
    let frames =
        (MAX_ANIMATED_LINES / (scene.models.len() * scene.rows.classes())).clamp(2, MAX_FRAMES);
    let place_of = |frame: usize| {
        let geometric = (path.len() as f64).powf(frame as f64 / (frames - 1) as f64);
        (geometric.round() as usize - 1)
            .max(frame)
            .min(path.len() - 1)
    };
    let mut places: Vec<usize> = (0..frames).map(place_of).collect();
    places.dedup();
    let picture = |place: usize| {
        let (step, _) = path[place];
        let mut marks = Vec::new();
        for (number, model) in scene.models.iter().enumerate() {
            let reached = model
                .history()
                .and_then(|history| history.path.iter().rfind(|(taken, _)| *taken <= step));
            marks.extend(draw(
                number,
                reached.map_or(model.parameters(), |(_, parameters)| parameters),
            )?);
        }
        let text = format!(
            "{}: step {}, loss {:.4}",
            longest.name(),
            count(step),
            history.steps[step].loss
        );
        marks.push(Mark::label(
            (x.low.midpoint(x.high), y.low + 1.03 * (y.high - y.low)),
            text,
        ));
        Ok(marks)
    };
    Ok(Mark::Frames(
        places.into_iter().map(picture).collect::<Result<_>>()?,
    ))
}

fn bayes_remark(scene: &Scene) -> String {
    scene
        .frame
        .truth_of(&scene.models[0].encoding().target)
        .map_or_else(String::new, |truth| {
            format!(" The Bayes error is {:.3}.", truth.bayes_error())
        })
}

/// A class's mean, and its covariance as (xx, xy, yy).
type Ellipse = (Point, [f64; 3]);

/// The outline that holds 95% of a Gaussian.
fn outline(((x, y), [xx, xy, yy]): Ellipse) -> Vec<Point> {
    // With two degrees of freedom, the 95% quantile of χ² is −2 ln 0.05.
    let radius = (-2.0 * 0.05f64.ln()).sqrt();
    // The Cholesky factor [a 0; b c] of the covariance maps a circle to the ellipse.
    let a = xx.sqrt();
    let b = xy / a;
    let c = (yy - b * b).max(0.0).sqrt();
    (0..=96)
        .map(|step| (TAU * f64::from(step) / 96.0).sin_cos())
        .map(|(sin, cos)| (x + radius * a * cos, y + radius * (b * cos + c * sin)))
        .collect()
}

/// A picture in two dimensions, ready to be drawn.
struct Map {
    axes: (Axis, Axis),
    lattice: Lattice,
    probe: Probe,
    points: Vec<Point>,
    /// For each model that has them, its number and an ellipse for each class.
    ellipses: Vec<(usize, Vec<Ellipse>)>,
    remark: String,
}

fn lattice(axes: &(Axis, Axis), scene: &Scene) -> Lattice {
    let fineness = if scene.inputs.len() * scene.rows.classes() > MAX_WEIGHTS_FOR_FINE_LATTICE {
        4
    } else {
        10
    };
    Lattice::over(&axes.0, &axes.1, 18 * fineness, 12 * fineness)
}

fn on_inputs(scene: &Scene, x: usize, y: usize) -> Result<Map> {
    let (across, up) = (&scene.inputs[x], &scene.inputs[y]);
    let axes = (Axis::of(across), Axis::of(up));
    let lattice = lattice(&axes, scene);
    let (xs, ys) = lattice.points().unzip();
    let (probe, remark) = scene.slice(&[(x, xs), (y, ys)])?;
    let ellipses_of = |(number, model): (usize, &&Model)| {
        let gaussians = model.parameters().rule().gaussians()?;
        let place = |name: &str| {
            gaussians
                .columns
                .iter()
                .position(|&column| model.encoding().name(column) == name)
        };
        let (i, j) = (place(&across.name)?, place(&up.name)?);
        let ellipse = |(k, mean): (usize, &Vec<f64>)| {
            (
                (mean[i], mean[j]),
                [(i, i), (i, j), (j, j)].map(|(i, j)| gaussians.covariance(k, i, j)),
            )
        };
        Some((
            number,
            gaussians.means.iter().enumerate().map(ellipse).collect(),
        ))
    };
    let ellipses = scene
        .models
        .iter()
        .enumerate()
        .filter_map(ellipses_of)
        .collect();
    let points = jittered(across, 0)
        .into_iter()
        .zip(jittered(up, 1))
        .collect();
    Ok(Map {
        axes,
        lattice,
        probe,
        points,
        ellipses,
        remark,
    })
}

fn on_plane(scene: &Scene, plane: Plane) -> Map {
    let lattice = lattice(&plane.axes, scene);
    let remark = format!(
        " The discriminant plane of {} inputs, in standard deviations within a class; {}",
        scene.inputs.len(),
        if plane.exact {
            "every point lies on its true side of each boundary."
        } else {
            "the boundaries are those for typical rows, so some points may seem misplaced."
        }
    );
    // Projected, an unshrunk shared covariance is the pooled covariance of the projected points.
    let rows = &scene.rows;
    let mut means = vec![(0.0, 0.0); rows.classes()];
    let mut covariance = [0.0; 3];
    let weighted = || {
        plane
            .points
            .iter()
            .enumerate()
            .map(|(p, point)| (point, rows.labels()[p] as usize, rows.weight(p)))
    };
    for ((x, y), k, weight) in weighted() {
        means[k] = (
            means[k].0 + x * weight / rows.class_totals()[k],
            means[k].1 + y * weight / rows.class_totals()[k],
        );
    }
    for ((x, y), k, weight) in weighted() {
        let (dx, dy) = (x - means[k].0, y - means[k].1);
        covariance
            .iter_mut()
            .zip([dx * dx, dx * dy, dy * dy])
            .for_each(|(sum, product)| *sum += product * weight / rows.total());
    }
    let pooled = |model: &&Model| {
        model.estimator() != EstimatorKind::Shrunk
            && model
                .parameters()
                .rule()
                .gaussians()
                .is_some_and(|gaussians| gaussians.covariances[0].len() > 1)
    };
    let ellipses = scene.models.iter().position(pooled).map(|number| {
        (
            number,
            means.iter().map(|&mean| (mean, covariance)).collect(),
        )
    });
    let probe = least_squares_plane(&plane.points, lattice.points());
    Map {
        axes: plane.axes,
        lattice,
        probe,
        points: plane.points,
        ellipses: ellipses.into_iter().collect(),
        remark,
    }
}

fn draw_map(scene: &Scene, map: Map, animate: bool) -> Result<Plot> {
    let models = scene.models;
    let classes = models[0].classes();
    let scores = models
        .iter()
        .enumerate()
        .map(|(number, model)| scene.scores(&map.probe, number, model.parameters()))
        .collect::<Result<Vec<_>>>()?;
    let shaded = scores
        .iter()
        .position(|scores| scores.probabilistic)
        .unwrap_or(0);
    let mut marks = shading(
        &map.lattice,
        &scores[shaded],
        models[shaded].recipe().threshold,
    );
    let mut legend = class_keys(classes);
    marks.extend(scatter(&map.points, scene.rows.labels(), classes.len(), 1));
    let truth = scene.true_scores(&map.probe);
    marks.extend(
        truth
            .iter()
            .flat_map(|truth| boundaries(&map.lattice, truth, 0.5, Stroke::of_truth())),
    );
    for (number, ellipses) in map.ellipses.iter().take(MAX_ELLIPSES / classes.len()) {
        let stroke = Stroke::of_model(*number).with_width(1.2);
        for (class, &ellipse) in ellipses.iter().enumerate() {
            marks.push(Mark::Line(
                outline(ellipse),
                stroke.coloured(Colour::nth(class)),
            ));
            marks.push(Mark::Points(
                vec![ellipse.0],
                Marker::solid(INK, Shape::Cross, 6.0),
            ));
        }
        legend.push((
            format!("{}: 95% ellipse", models[*number].name()),
            Key::Line(stroke.coloured(GREY)),
        ));
    }
    if legend.len() > classes.len() {
        legend.insert(
            classes.len(),
            (
                "class mean".into(),
                Key::Marker(Marker::solid(INK, Shape::Cross, 6.0)),
            ),
        );
    }
    let lines = |number: usize, scores: &Scores| {
        boundaries(
            &map.lattice,
            scores,
            models[number].recipe().threshold,
            Stroke::of_boundary(number),
        )
    };
    if animate {
        marks.push(animation(
            scene,
            (&map.axes.0, &map.axes.1),
            &|number, parameters| {
                Ok(lines(
                    number,
                    &scene.scores(&map.probe, number, parameters)?,
                ))
            },
        )?);
    }
    for (number, (model, scores)) in models.iter().zip(&scores).enumerate() {
        if !animate {
            marks.extend(lines(number, scores));
        }
        legend.insert(
            number,
            (
                model.name().to_owned(),
                Key::Line(Stroke::of_boundary(number)),
            ),
        );
    }
    if truth.is_some() {
        legend.insert(
            models.len(),
            ("true boundary".to_owned(), Key::Line(Stroke::of_truth())),
        );
    }
    let shade = match scores[shaded].probabilistic {
        true => format!(
            "The shading deepens where {} is 75%, 90% and 99% sure.",
            models[shaded].name()
        ),
        false => format!(
            "The shading is the class that {} predicts.",
            models[shaded].name()
        ),
    };
    let title = titled(
        if models.len() == 1 {
            "the decision boundary"
        } else {
            "decision boundaries"
        },
        scene.models,
    );
    let caption = format!(
        "{}. {shade}{}{}",
        scene.source,
        map.remark,
        bayes_remark(scene)
    );
    Ok(Plot::new(Figure {
        title,
        caption,
        panels: vec![Panel::new(map.axes.0, map.axes.1, marks)],
        legend,
    }))
}

/// Where a curve crosses `level`, by linear interpolation.
fn crossings(xs: &[f64], ys: &[f64], level: f64) -> Vec<f64> {
    (1..xs.len())
        .filter(|&i| (ys[i - 1] - level) * (ys[i] - level) < 0.0)
        .map(|i| xs[i - 1] + (xs[i] - xs[i - 1]) * (level - ys[i - 1]) / (ys[i] - ys[i - 1]))
        .collect()
}

/// Each model's probabilities along one input.
fn curves(scene: &Scene, input: usize, animate: bool) -> Result<Plot> {
    let dimension = &scene.inputs[input];
    let classes = scene.models[0].classes();
    let labels = scene.rows.labels();
    let binary = classes.len() == 2;
    let x_axis = Axis::of(dimension);
    // The curve over categories is a staircase, whose risers need finer steps to look upright.
    let xs = x_axis.steps(if matches!(x_axis.scale, Scale::Levels(_)) {
        1200
    } else {
        300
    });
    let (probe, remark) = scene.slice(&[(input, xs.clone())])?;
    // Two classes sit at their own 0 and 1. More get a row each, under the curves.
    let band = (0.3 / classes.len() as f64).min(0.04);
    let height = |label: u32| {
        if binary {
            f64::from(label)
        } else {
            -band * f64::from(label + 1) - 0.02
        }
    };
    let points: Vec<Point> = jittered(dimension, 0)
        .into_iter()
        .zip(labels.iter().map(|&label| height(label)))
        .collect();
    let mut marks = scatter(&points, labels, classes.len(), 1);
    let mut legend = Vec::new();
    let mut series = Vec::new();

    let lines = |number: usize, parameters: &Parameters| -> Result<Vec<(usize, Vec<f64>, Mark)>> {
        let scores = scene.scores(&probe, number, parameters)?;
        let line = |class: usize| {
            let ys: Vec<f64> = scores
                .rows()
                .map(|row| {
                    if scores.probabilistic {
                        row[class].exp()
                    } else {
                        row[class]
                    }
                })
                .collect();
            let stroke = if binary {
                Stroke::of_boundary(number)
            } else {
                Stroke::of_model(number).coloured(Colour::nth(class))
            };
            (
                class,
                ys.clone(),
                Mark::Line(xs.iter().copied().zip(ys).collect(), stroke),
            )
        };
        Ok((usize::from(binary)..classes.len()).map(line).collect())
    };
    for (number, model) in scene.models.iter().enumerate() {
        let stroke = if binary {
            Stroke::of_boundary(number)
        } else {
            Stroke::of_model(number).coloured(INK)
        };
        let threshold = model.recipe().threshold;
        for (class, ys, mark) in lines(number, model.parameters())? {
            if binary {
                for x in crossings(&xs, &ys, threshold) {
                    marks.push(Mark::Line(
                        vec![(x, -1.0), (x, threshold)],
                        stroke.with_width(1.1),
                    ));
                }
            }
            if !animate {
                marks.push(mark);
            }
            series.push(Series {
                name: if binary {
                    model.name().to_owned()
                } else {
                    format!("{}: {}", model.name(), classes[class])
                },
                x: xs.clone(),
                y: ys,
            });
        }
        legend.push((model.name().to_owned(), Key::Line(stroke)));
    }
    if binary && let Some(truth) = scene.true_scores(&probe) {
        marks.insert(
            0,
            Mark::Line(
                xs.iter()
                    .copied()
                    .zip(truth.rows().map(|row| row[1].exp()))
                    .collect(),
                Stroke::of_truth(),
            ),
        );
        legend.push(("true probability".into(), Key::Line(Stroke::of_truth())));
    }
    legend.extend(class_keys(classes));
    let label = if binary {
        format!("probability of {}", classes[1])
    } else {
        "probability of each class".into()
    };
    // Least squares has no probabilities, and its line is followed a little way past 0 and 1.
    let (label, room) = if scene.models.iter().all(|model| model.log_lik().is_some()) {
        (label, 0.06)
    } else {
        (label + ", or fitted value", 0.3)
    };
    let y_axis = Axis::between(
        label,
        height(if binary { 0 } else { classes.len() as u32 - 1 }) - room,
        1.0 + room,
    );
    if animate {
        marks.push(animation(
            scene,
            (&x_axis, &y_axis),
            &|number, parameters| {
                Ok(lines(number, parameters)?
                    .into_iter()
                    .map(|(_, _, mark)| mark)
                    .collect())
            },
        )?);
    }
    let guide = if binary {
        "drawn at 0 or 1 by their class. A thin line marks each boundary"
    } else {
        "drawn under the curves by their class"
    };
    let caption = format!("{}, {guide}.{remark}{}", scene.source, bayes_remark(scene));
    let figure = Figure {
        title: titled("fitted probabilities", scene.models),
        caption,
        panels: vec![Panel::new(x_axis, y_axis, marks)],
        legend,
    };
    Ok(Plot {
        series,
        ..Plot::new(figure)
    })
}
