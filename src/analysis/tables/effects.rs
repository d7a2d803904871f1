//! Each input's average effect on the probabilities, with standard errors by the delta method.

use super::moves::{Move, Moves};
use crate::analysis::level::Level;
use crate::base::words::listed;
use crate::base::{Control, Result, bail, ensure, limits, setters};
use crate::data::coded::Coded;
use crate::data::{Frame, numbers};
use crate::model::collinearity::estimated_columns;
use crate::model::{Affine, Link, Model};
use crate::numeric::normal::NormalTail;
use crate::numeric::special::normal_cdf;
use crate::numeric::{Block, Data, Design, Matrix, Rows, Softmax, Tile, dot};
use polars::prelude::{NamedFrom, Series};

/// More groups than this make a table that nobody reads, and are likelier a quantity.
const MAX_GROUPS: usize = 100;
/// The width of a central difference in a score, which errs by about a twentieth of its square.
const SCORE_STEP: f64 = 1e-4;

/// The average effects of a model's inputs over its training rows, as `marginaleffects::avg_slopes`
/// gives them.
///
/// ```
/// use logitlab::analysis::Effects;
/// use logitlab::prelude::*;
/// let model = Logistic::default().fit(&load("penguins")?, "sex ~ log(body_mass_g) * species")?;
/// let table = Effects::default().by("species").run(&model)?;
/// assert!(table.numbers("effect")?[0] > 0.0);
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Effects {
    by: Option<String>,
    level: Option<f64>,
    control: Control,
}

impl Model {
    /// Each input's average effect on the probability. [`Effects`] has the options.
    pub fn effects(&self) -> Result<Frame> {
        Effects::default().run(self)
    }
}

/// Averages probabilities over some rows.
///
/// A result has a column for each reported class. Its first row is the mean, and the others are the
/// mean's gradient by the weights, so that any linear combination of results keeps its gradient.
struct Averager<'a> {
    affine: &'a Affine,
    link: Option<Link>,
    rows: &'a Rows,
    control: &'a Control,
}

#[derive(Default)]
struct Scratch {
    scores: Block,
    softmax: Softmax,
    slopes: Block,
}

/// The first class whose effects are reported. With two, one mirrors the other.
fn first_reported(classes: usize) -> usize {
    usize::from(classes == 2)
}

impl Averager<'_> {
    /// Adds a tile's probabilities and their gradients, by ∂μ_c/∂z_k = μ_c(δ_ck − μ_k), or φ(z).
    fn add(&self, sums: &mut [f64], scratch: &mut Scratch, tile: &Tile) {
        let Scratch {
            scores,
            softmax,
            slopes,
        } = scratch;
        let classes = self.rows.classes();
        let outputs = self.affine.weights.len();
        let weights = tile.weights_or_ones();
        slopes.reshape(tile.rows(), outputs);
        if self.link == Some(Link::Probit) {
            let rows = scores.column(1).iter().zip(weights);
            for (slope, (&z, weight)) in slopes.column_mut(0).iter_mut().zip(rows) {
                let tail = NormalTail::at(z);
                let probability = weight * tail.log_cdf.exp();
                sums[0] += probability;
                *slope = probability * tail.inverse_mills;
            }
            return tile.add_products(slopes, 0..1, &mut sums[1..]);
        }
        softmax.apply(scores);
        let results = sums.chunks_mut(1 + outputs * self.affine.centre.len());
        for (class, sums) in (first_reported(classes)..).zip(results) {
            let own = softmax.probability.column(class);
            sums[0] += dot(own, weights);
            for (output, k) in (classes - outputs..classes).enumerate() {
                let rows = own.iter().zip(softmax.probability.column(k)).zip(weights);
                for (slope, ((own, other), weight)) in
                    slopes.column_mut(output).iter_mut().zip(rows)
                {
                    *slope = weight * own * (f64::from(k == class) - other);
                }
            }
            tile.add_products(slopes, 0..outputs, &mut sums[1..]);
        }
    }

    /// The mean probabilities under `design`, with `shift` added to the score of one output.
    fn mean(&self, design: &Design, output: usize, shift: f64) -> Result<Matrix> {
        let centre = &self.affine.centre;
        let design = &design.clone().centred(centre);
        let mut weights = self.affine.about(design.centre());
        weights[(0, output)] += shift;
        let classes = self.rows.classes();
        let reported = classes - first_reported(classes);
        let data = Data {
            design,
            rows: self.rows,
            control: self.control,
        };
        let add = |sums: &mut [f64], scratch: &mut Scratch, tile: &Tile| {
            tile.multiply(
                weights.as_slice(),
                classes - weights.ncols(),
                &mut scratch.scores,
            );
            self.add(sums, scratch, tile);
        };
        let length = 1 + weights.len();
        let mut sums = data.sum(classes * reported, length * reported, add)?;
        // Looked-up indicators are never centred, though the weights may be.
        for result in sums.chunks_mut(length) {
            for gradient in result[1..].chunks_mut(centre.len()) {
                for j in 1..centre.len() {
                    gradient[j] += gradient[0] * (design.centre()[j] - centre[j]);
                }
            }
        }
        Ok(Matrix::from_vec(length, reported, sums) / self.rows.total())
    }

    /// For each output, the slope of the mean probabilities in its score.
    fn score_slopes(&self, design: &Design) -> Result<Vec<Matrix>> {
        let slope = |output| {
            let above = self.mean(design, output, SCORE_STEP / 2.0)?;
            Ok((above - self.mean(design, output, -SCORE_STEP / 2.0)?) / SCORE_STEP)
        };
        (0..self.affine.weights.len()).map(slope).collect()
    }

    /// The slope in a plain column j is Σₖ wₖⱼ·(slope in score k), so all such columns share passes.
    fn plain_slope(&self, column: usize, score_slopes: &[Matrix]) -> Matrix {
        let mut sum = &score_slopes[0] * 0.0;
        for (output, slope) in score_slopes.iter().enumerate() {
            sum += slope * self.affine.weights[output][column];
            let mut own = sum.row_mut(1 + output * self.affine.centre.len() + column);
            own += slope.row(0);
        }
        sum
    }
}

/// One row of the table.
struct Row<'a> {
    group: usize,
    class: &'a str,
    term: &'a str,
    effect: f64,
    std_err: f64,
}

impl Effects {
    setters! {
        /// Averages within each value of this column.
        by: Some(&str),
        /// The intervals' confidence level, 0.95 by default.
        level: Some(f64),
        /// Lets another thread watch and stop the work.
        control: (Control),
    }

    /// The training rows of each group. Those with no value of `by` are the last.
    fn groups(&self, frame: &Frame, rows: &Rows) -> Result<Vec<Rows>> {
        let Some(by) = &self.by else {
            return Ok(vec![rows.clone()]);
        };
        let coded = Coded::of(frame.column(by)?)?;
        let count = coded.levels.len();
        let remedy = "`derive` a column with a few groups, and use that";
        limits::at_most(count, MAX_GROUPS, &format!("values of `{by}`"), remedy)?;
        let mut positions = vec![Vec::new(); count + 1];
        for position in 0..rows.len() {
            positions[count.min(coded.codes[rows.row(position)] as usize)].push(position as u32);
        }
        positions.retain(|group| !group.is_empty());
        Ok(positions
            .into_iter()
            .map(|group| rows.subset(group, None))
            .collect())
    }

    /// A row for each input or level: `term`, `effect`, `std_err`, `low`, `high` and `p`. Any group,
    /// and with more than two classes the `class`, come first.
    pub fn run(&self, model: &Model) -> Result<Frame> {
        let level = Level::new(self.level)?;
        let rule = model.parameters().rule();
        let (Some(affine), true) = (rule.linear(), rule.is_probabilistic()) else {
            if let Some(reason) = model.why_calibration_prevents() {
                bail!(
                    "`{}` has no average effects, because {reason}",
                    model.name()
                );
            }
            bail!(
                "`effects` needs probabilities from linear scores, which {} does not give; fit a \
                 logistic, probit or lda model",
                model.kind()
            );
        };
        let training = model.training()?;
        let problem = &*training.problem;
        let inputs = Moves {
            problem,
            encoding: model.encoding(),
        };
        let (moves, split) = inputs.all(&estimated_columns(model.encoding(), model.summary()))?;
        ensure!(
            !moves.is_empty(),
            "`{}` has no input with a weight; fit it with one",
            model.name()
        );
        let groups = self.groups(&problem.frame, &problem.rows)?;
        let averager = |rows| Averager {
            affine,
            link: rule.link(),
            rows,
            control: &self.control,
        };
        let root = model.summary().covariance.as_ref().map(|known| &known.root);
        let classes = &model.classes()[first_reported(model.classes().len())..];

        let mut score_slopes = vec![Vec::new(); groups.len()];
        let mut rows = Vec::new();
        for (number, (term, change)) in moves.iter().enumerate() {
            self.control.report("effects", number, moves.len());
            let results: Result<Vec<Matrix>> = if let &Move::Plain { column } = change {
                let slope = |(rows, known): (_, &mut Vec<Matrix>)| {
                    if known.is_empty() {
                        *known = averager(rows).score_slopes(&training.design)?;
                    }
                    Ok(averager(rows).plain_slope(column, known))
                };
                groups.iter().zip(&mut score_slopes).map(slope).collect()
            } else {
                let ends = inputs.ends(change)?;
                let difference = |rows| {
                    let after = averager(rows).mean(&ends.after, 0, 0.0)?;
                    Ok((after - averager(rows).mean(&ends.before, 0, 0.0)?) / ends.length)
                };
                groups.iter().map(difference).collect()
            };
            for (group, result) in results?.iter().enumerate() {
                for (class, result) in classes.iter().zip(result.column_iter()) {
                    let gradient = result.rows_range(1..);
                    rows.push(Row {
                        group,
                        class,
                        term,
                        effect: result[0],
                        std_err: root.map_or(f64::NAN, |root| root.tr_mul(&gradient).norm()),
                    });
                }
            }
        }

        rows.sort_by_key(|row| row.group);
        let mut table = tabulate(&rows, classes.len() > 1, level.z())?;
        if let Some(by) = &self.by {
            let firsts: Vec<_> = rows
                .iter()
                .map(|row| groups[row.group].row(0) as _)
                .collect();
            let mut labels = problem.frame.column(by)?.take_slice(&firsts)?;
            if table.columns().contains(&labels.name().as_str()) {
                labels.rename(format!("by_{by}").into());
            }
            table = Frame::from_columns([labels])?.beside(&table)?;
        }
        let outcome = match classes {
            [positive] => positive,
            _ => "each class",
        };
        let name = format!(
            "Average effects in {} on the probability of {outcome}, with {} intervals",
            model.name(),
            level.percent()
        );
        Ok(table.named(&name).with_notes(notes(model, &split)))
    }
}

fn tabulate(rows: &[Row], has_classes: bool, z: f64) -> Result<Frame> {
    let number =
        |name, of: &dyn Fn(&Row) -> f64| numbers::to_series(name, rows.iter().map(of).collect());
    let classes: Vec<&str> = rows.iter().map(|row| row.class).collect();
    let terms: Vec<&str> = rows.iter().map(|row| row.term).collect();
    let class = has_classes.then(|| Series::new("class".into(), classes));
    Frame::from_columns(class.into_iter().chain([
        Series::new("term".into(), terms),
        number("effect", &|row| row.effect),
        number("std_err", &|row| row.std_err),
        number("low", &|row| row.effect - z * row.std_err),
        number("high", &|row| row.effect + z * row.std_err),
        number("p", &|row| {
            2.0 * normal_cdf(-(row.effect / row.std_err).abs())
        }),
    ]))
}

fn notes(model: &Model, split: &[String]) -> Vec<String> {
    let mut notes = vec![
        "A number's effect is for one unit more, and a level's is against the reference level."
            .to_owned(),
    ];
    if !split.is_empty() {
        notes.push(format!(
            "Some terms made from {} move in jumps, so each is changed with the others held fixed.",
            listed(split, 6)
        ));
    }
    if model.summary().covariance.is_none() {
        notes.push(format!(
            "There are no intervals: {}.",
            model.lacks_covariance()
        ));
    } else if let Some(reason) = model.why_no_likelihood() {
        notes.push(format!("The intervals and p are rough, because {reason}."));
    }
    notes
}
