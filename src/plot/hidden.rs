//! `plot hidden`: the inputs beside the features that a transform or a cascade makes of them, among
//! which the boundary is straight.

use super::axis::Axis;
use super::contour::{Lattice, boundaries, shading};
use super::figure::{Panel, Point};
use super::plane::{MAX_SPREAD_COLUMNS, basis, least_squares_plane};
use super::theme::Stroke;
use super::view::{Scene, scatter};
use super::{Boundary, Chart, Plot, titled};
use crate::base::{Control, Result, bail, ensure};
use crate::data::Frame;
use crate::model::{Model, Parameters};
use crate::numeric::special::sigmoid;
use crate::numeric::{Data, Matrix, Vector};
use std::sync::Arc;

/// A model's boundary among its inputs, and among its terms or hidden units, where it is straight.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hidden;

/// The shown rows' features, and their names.
fn features(scene: &Scene, model: &Model) -> Result<(Matrix, Vec<String>)> {
    let terms = Data {
        design: &scene.designs[0],
        rows: &scene.rows,
        control: scene.control,
    }
    .to_matrix();
    match model.parameters().uncalibrated() {
        Parameters::Cascade(cascade) => {
            let units = (terms * cascade.hidden.raw()).map(sigmoid);
            let names = (1..=units.ncols())
                .map(|unit| format!("hidden unit {unit}"))
                .collect();
            Ok((units, names))
        }
        other if other.rule().linear().is_some() => {
            Ok((terms.remove_column(0), model.terms().split_off(1)))
        }
        _ => bail!(
            "{} makes no features; draw a cascade, or a linear model with transforms in its \
             formula",
            model.name()
        ),
    }
}

impl Chart for Hidden {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        // Only one model is drawn: a cascade if there is one, since it has most to show.
        let cascade = models
            .iter()
            .position(|model| matches!(model.parameters().uncalibrated(), Parameters::Cascade(_)));
        let models = match cascade {
            Some(number) => &models[number..=number],
            None => &models[..models.len().min(1)],
        };
        let scene = Scene::new(models, frame, control)?;
        let mut plot = Boundary::default().draw_with(models, frame, control)?;
        let model = models[0];
        let classes = models[0].classes();
        let (features, names) = features(&scene, model)?;
        ensure!(
            features.ncols() >= 2,
            "{} makes fewer than two features; `plot boundary` shows it whole",
            model.name()
        );

        let scores = scene.contrasts(0, model.parameters())?;
        let against_first = |class: usize| {
            (
                format!("score of {} against {}", classes[class], classes[0]),
                scores.column(class) - scores.column(0),
            )
        };
        let [(x_name, x), (y_name, y)]: [(String, Vector); 2] =
            match (features.ncols(), classes.len()) {
                (2, _) => [0, 1].map(|j| (names[j].clone(), features.column(j).into_owned())),
                (_, 2) => {
                    let (name, score) = against_first(1);
                    let along = score
                        .add_scalar(-score.mean())
                        .try_normalize(0.0)
                        .unwrap_or_else(|| &score * 0.0);
                    let standard = |j: usize| {
                        features
                            .column(j)
                            .add_scalar(-features.column(j).mean())
                            .try_normalize(0.0)
                            .map(|z| &z - &along * along.dot(&z))
                    };
                    let rest: Vec<Vector> = (0..features.ncols().min(MAX_SPREAD_COLUMNS))
                        .filter_map(standard)
                        .chain([&score * 0.0])
                        .collect();
                    let spread = basis(Matrix::from_columns(&rest))
                        .column_iter()
                        .next()
                        .map_or_else(|| &score * 0.0, |first| first * (score.len() as f64).sqrt());
                    [
                        (name, score),
                        ("largest remaining variation".into(), spread),
                    ]
                }
                _ => [against_first(1), against_first(2)],
            };
        let points: Vec<Point> = x.iter().copied().zip(y.iter().copied()).collect();
        let axes = (
            Axis::around(x_name, x.iter().copied()),
            Axis::around(y_name, y.iter().copied()),
        );
        let lattice = Lattice::over(&axes.0, &axes.1, 120, 120);
        let scores = scene.scores(
            &least_squares_plane(&points, lattice.points()),
            0,
            model.parameters(),
        )?;
        let threshold = model.recipe().threshold;
        let mut marks = shading(&lattice, &scores, threshold);
        marks.extend(scatter(&points, scene.rows.labels(), classes.len(), 1));
        marks.extend(boundaries(
            &lattice,
            &scores,
            threshold,
            Stroke::of_boundary(0),
        ));

        let figure = Arc::make_mut(&mut plot.figure);
        figure.title = titled("inputs and features", models);
        figure.panels[0].title = "the inputs".into();
        figure.panels.push(Panel {
            title: format!("the {} features", features.ncols()),
            ..Panel::new(axes.0, axes.1, marks)
        });
        figure.caption += if features.ncols() == 2 || classes.len() <= 3 {
            " Among the features, the same boundary is straight."
        } else {
            " On the right, the boundaries are those for typical rows."
        };
        Ok(plot)
    }
}
