//! What each input adds to a row's score, against the average row.
//!
//! An input adds Σⱼ wⱼ·(xⱼ − x̄ⱼ) over the terms that are made from it, such as its levels or its
//! powers. An interaction counts as an input of its own. The average row's score and all that is
//! added make the row's score.

use crate::base::words::{brief, count, counted};
use crate::base::{Control, Result, bail, ensure, memory};
use crate::data::coded::Coded;
use crate::data::encoding::Encoding;
use crate::data::{Cell, Frame, numbers};
use crate::model::{Affine, Link, Model};
use crate::numeric::{Block, Data, MISSING, Rows, Tile};
use polars::prelude::{NamedFrom, PlIndexMap, Series};
use rayon::prelude::*;
use std::sync::Arc;

/// The design's columns that are made from the same columns of a frame.
struct Group {
    inputs: Vec<String>,
    /// They start with the intercept, as a design's do.
    columns: Vec<usize>,
}

impl Group {
    fn all(encoding: &Encoding) -> Vec<Self> {
        let mut groups: PlIndexMap<Vec<String>, Self> = PlIndexMap::default();
        for (term, parts) in encoding.terms.iter().enumerate() {
            let mut inputs = Vec::new();
            for part in parts {
                for name in encoding.variables[part.variable].expression.names() {
                    if !inputs.contains(&name) {
                        inputs.push(name);
                    }
                }
            }
            let mut key = inputs.clone();
            key.sort();
            let columns = vec![0];
            let group = groups.entry(key).or_insert(Self { inputs, columns });
            group.columns.push(term + 1);
        }
        groups.into_values().collect()
    }

    fn name(&self) -> String {
        self.inputs.join(":")
    }

    /// The inputs' values in a row, as text.
    fn values(&self, frame: &Frame, row: usize) -> Result<String> {
        let value = |name: &String| {
            let alone = Frame::from_columns([frame.column(name)?.slice(row as i64, 1)])?;
            Ok(match alone.row(0).and_then(|mut cells| cells.pop()) {
                None | Some(Cell::Missing) => "missing".to_owned(),
                Some(Cell::Integer(value)) => value.to_string(),
                Some(Cell::Number(value)) => brief(value, 6),
                Some(Cell::Flag(flag)) => flag.to_string(),
                Some(Cell::Text(text)) => text,
            })
        };
        let values = self.inputs.iter().map(value);
        Ok(values.collect::<Result<Vec<_>>>()?.join(", "))
    }
}

/// A row's score is that of `class` less that of `against`.
#[derive(Clone, Copy)]
struct Contrast {
    class: usize,
    against: usize,
}

impl Contrast {
    /// With two classes the positive one, and otherwise the likeliest against the runner-up.
    fn of(scores: &[f64]) -> Self {
        if scores.len() == 2 {
            return Self {
                class: 1,
                against: 0,
            };
        }
        let best_but = |skipped: Option<usize>| {
            let classes = (0..scores.len()).rev().filter(|&k| Some(k) != skipped);
            let best = classes.max_by(|&a, &b| scores[a].total_cmp(&scores[b]));
            best.expect("there are several classes")
        };
        let class = best_but(None);
        Self {
            class,
            against: best_but(Some(class)),
        }
    }

    fn score(self, scores: &[f64]) -> f64 {
        scores[self.class] - scores[self.against]
    }
}

/// A linear model's scores, taken apart about the average row.
pub(super) struct Reasons<'a> {
    model: &'a Model,
    affine: &'a Affine,
    groups: Vec<Group>,
    /// Each column's mean.
    average: Vec<f64>,
    /// Which row that is, as a phrase.
    average_name: String,
}

/// The weighted mean of each column. It is summed about `centre`, so that no digits cancel.
fn column_means(data: Data, centre: &[f64]) -> Result<Vec<f64>> {
    let design = data.design.clone().centred(centre);
    let width = design.width();
    let sums = data
        .with_design(&design)
        .sum(2, 2 * width, |all, (), tile| {
            let (sums, squares) = all.split_at_mut(width);
            tile.add_sums_and_squares(tile.weights, sums, squares);
        })?;
    let mean = |column: usize| design.centre()[column] + sums[column] / sums[0];
    Ok(std::iter::once(0.0).chain((1..width).map(mean)).collect())
}

impl<'a> Reasons<'a> {
    /// A saved model has no training rows, so it takes the average of `data`, the rows of `frame`.
    pub fn of(model: &'a Model, frame: &Frame, data: Data) -> Result<Self> {
        let name = model.name();
        let Some(affine) = model.parameters().rule().linear() else {
            bail!(
                "`{name}` is not linear, so its score is not a sum of weighted inputs; \
                 `fit logistic` and `fit lda` give reasons"
            );
        };
        let (averaged, average_name) = match model.training() {
            Ok(training) => (
                training.data(data.control),
                "the average training row".to_owned(),
            ),
            Err(_) => {
                ensure!(
                    data.rows.len() > 1,
                    "reasons compare a row with the average one, and `{name}` was loaded from a \
                     file, which holds no training rows; give a frame of many rows with `data=`"
                );
                (data, format!("the average row of {}", frame.name()))
            }
        };
        Ok(Self {
            model,
            affine,
            groups: Group::all(model.encoding()),
            average: column_means(averaged, &affine.centre)?,
            average_name,
        })
    }

    /// What the model's scores are called.
    fn unit(&self) -> &'static str {
        match self.model.parameters().rule().link() {
            Some(Link::Probit) => "probit score",
            _ if self.model.has_odds() => "log-odds",
            _ => "score",
        }
    }

    /// What a group adds to the score of each class, row after row.
    fn added_by(&self, group: &Group, data: Data) -> Result<Vec<f64>> {
        let classes = self.model.classes().len();
        let own = |all: &Vec<f64>| -> Vec<f64> {
            let slopes = group.columns[1..].iter().map(|&column| all[column]);
            std::iter::once(0.0).chain(slopes).collect()
        };
        let part = Affine {
            centre: own(&self.average),
            weights: self.affine.weights.iter().map(own).collect(),
        };
        let design = data.design.select(&group.columns).centred(&part.centre);
        let weights = part.per_class(design.centre(), classes);
        let write = |out: &mut [f64], added: &mut Block, tile: &Tile| {
            tile.multiply(weights.as_slice(), 0, added);
            for class in 0..classes {
                for (row, &value) in out.chunks_exact_mut(classes).zip(added.column(class)) {
                    row[class] = value;
                }
            }
        };
        data.with_design(&design).map(classes, classes, write)
    }

    /// For each row in turn, the `most` groups that add or take away the most, with the amounts.
    fn largest(&self, most: usize, contrasts: &[Contrast], data: Data) -> Result<Vec<(u32, f64)>> {
        // Each is held row by row, and then as a number and a piece of text in its columns.
        let bytes = 3 * size_of::<(u32, f64)>() * most * contrasts.len();
        memory::claim(bytes as f64, "the reasons", "ask for fewer `reasons=`")?;
        let mut largest = vec![(MISSING, 0.0_f64); most * contrasts.len()];
        for (number, group) in self.groups.iter().enumerate() {
            let added = self.added_by(group, data)?;
            let rows = added.par_chunks(self.model.classes().len()).zip(contrasts);
            largest
                .par_chunks_mut(most)
                .zip(rows)
                .for_each(|(kept, (added, contrast))| {
                    let amount = contrast.score(added);
                    let is_beaten = |&(group, other): &(u32, f64)| {
                        group == MISSING || amount.abs() > other.abs()
                    };
                    if let Some(place) = kept.iter().position(is_beaten) {
                        kept[place..].rotate_right(1);
                        kept[place] = (number as u32, amount);
                    }
                });
        }
        Ok(largest)
    }

    /// `reason_1`, `adds_1` and so on for a frame of `length` rows, and a note on them.
    pub fn columns(&self, most: usize, data: Data, length: usize) -> Result<(Vec<Series>, String)> {
        ensure!(most > 0, "`reasons=` must be 1 or more");
        ensure!(
            !self.groups.is_empty(),
            "`{}` has no inputs to give as reasons; leave out `reasons=`",
            self.model.name()
        );
        let most = most.min(self.groups.len());
        let classes = self.model.classes();
        let scores = self.model.parameters().scores_of(data, classes.len())?;
        let contrasts: Vec<Contrast> = scores.rows().map(Contrast::of).collect();
        let largest = self.largest(most, &contrasts, data)?;

        let text_column = |name: &str, levels: Vec<String>, code: &dyn Fn(usize) -> u32| {
            let mut codes = vec![MISSING; length];
            for position in 0..data.rows.len() {
                codes[data.rows.row(position)] = code(position);
            }
            let codes = Arc::new(codes);
            Coded { codes, levels }.to_series(name)
        };
        let mut columns = Vec::new();
        let subject = if let [_, positive] = classes {
            positive.as_str()
        } else {
            let runner_up = |position: usize| contrasts[position].against as u32;
            columns.push(text_column("runner_up", classes.to_vec(), &runner_up));
            "the predicted class against the runner-up"
        };
        for rank in 0..most {
            let entry = |position: usize| largest[position * most + rank];
            let names = self.groups.iter().map(Group::name).collect();
            let name = format!("reason_{}", rank + 1);
            columns.push(text_column(&name, names, &|position| entry(position).0));
            let amounts = spread(data.rows, length, |position| entry(position).1);
            columns.push(numbers::to_series(&format!("adds_{}", rank + 1), amounts));
        }
        let note = format!(
            "The reasons are the inputs that add most to the {} of {subject}, or take most away, \
             compared with {}.",
            self.unit(),
            self.average_name
        );
        Ok((columns, note))
    }
}

/// A value for each of a frame's `length` rows: by position for `rows`, and NaN for the others.
pub(super) fn spread(rows: &Rows, length: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut values = vec![f64::NAN; length];
    for position in 0..rows.len() {
        values[rows.row(position)] = value(position);
    }
    values
}

impl Model {
    /// A frame of each `input`, its `value` in a row (counted from 1), and what it `adds` to that
    /// row's log-odds, compared with the average row. The largest come first.
    pub fn explain_row(&self, frame: &Frame, row: usize) -> Result<Frame> {
        self.explain_row_with(frame, row, &Control::default())
    }

    /// As [`Self::explain_row`], under a control that can stop it.
    pub fn explain_row_with(&self, frame: &Frame, row: usize, control: &Control) -> Result<Frame> {
        ensure!(
            (1..=frame.rows()).contains(&row),
            "`row=` counts from 1, and `{}` has {}",
            frame.name(),
            counted(frame.rows(), "row")
        );
        let applied = self.encoding().apply(frame)?;
        let usable = Rows::unlabelled(applied.mask.index(), frame.rows());
        let index = row as u32 - 1;
        if usable
            .index()
            .is_some_and(|all| all.binary_search(&index).is_err())
        {
            let alone = Frame::new(frame.table().slice(index.into(), 1))?.named(frame.name());
            let causes = self.encoding().apply(&alone)?.notes("has no prediction");
            bail!(
                "row {} cannot be explained. {}",
                count(row),
                causes.join(" ")
            );
        }
        let all = Data {
            design: &applied.design,
            rows: &usable,
            control,
        };
        let reasons = Reasons::of(self, frame, all)?;
        let only = Rows::unlabelled(Some(vec![index]), frame.rows());
        let data = all.with_rows(&only);
        let classes = self.classes();
        let scores = self.parameters().scores_of(data, classes.len())?;
        let contrast = Contrast::of(&scores.values);

        let mut parts = Vec::new();
        for group in &reasons.groups {
            parts.push((group, contrast.score(&reasons.added_by(group, data)?)));
        }
        parts.sort_by(|(_, a), (_, b)| b.abs().total_cmp(&a.abs()));
        let names: Vec<String> = parts.iter().map(|(group, _)| group.name()).collect();
        let values = parts.iter().map(|(group, _)| group.values(frame, row - 1));
        let amounts: Vec<f64> = parts.iter().map(|&(_, amount)| amount).collect();

        let at_average = reasons.affine.per_class(&reasons.average, classes.len());
        let start = at_average[(0, contrast.class)] - at_average[(0, contrast.against)];
        let added: f64 = amounts.iter().sum();
        let class = &classes[contrast.class];
        let mut note = format!(
            "For {class} against {}, {} has a {} of {}. This row's inputs add {}, which makes {}.",
            classes[contrast.against],
            reasons.average_name,
            reasons.unit(),
            brief(start, 4),
            brief(added, 4),
            brief(start + added, 4)
        );
        if scores.probabilistic {
            let probability = brief(scores.values[contrast.class].exp(), 4);
            note += &format!(" Its probability of {class} is {probability}.");
        }
        let table = Frame::from_columns([
            Series::new("input".into(), names),
            Series::new("value".into(), values.collect::<Result<Vec<_>>>()?),
            numbers::to_series("adds", amounts),
        ])?;
        let title = format!(
            "Reasons of {} for row {} of {}",
            self.name(),
            count(row),
            frame.name()
        );
        Ok(table.named(&title).with_notes(vec![note]))
    }
}
