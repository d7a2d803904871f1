//! Held-out error as the training set grows, or as its labels are spoilt.
//!
//! The draws are paired: in one draw every model gets the same training and test rows, and each training set holds the
//! smaller ones. So the differences between models are much steadier than the curves themselves.

use super::common_rows;
use super::entrant::shared_problems;
use super::metrics::mean_and_sd;
use super::sides::Units;
use crate::base::words::{count, counted};
use crate::base::{Control, Random, Result, ensure, limits, random};
use crate::data::Frame;
use crate::data::groups::Dependence;
use crate::data::problem::Problem;
use crate::model::{Model, Purpose, Recipe, Scores};
use crate::numeric::special::t_95;
use crate::numeric::{Data, Rows, map_tasks};
use rand::RngExt;
use rand::seq::SliceRandom;
use std::sync::Arc;

/// The most rows that one draw tests on, and the usual most that it trains on.
const MAX_TEST_ROWS: usize = 10_000;
const USUAL_TRAINING_ROWS: usize = 5_000;
/// Draws come from this many rows, or from four times the largest training set.
const POOL: usize = 200_000;

/// One point of the curves: how many training rows, and what share of their labels is flipped.
#[derive(Clone, Copy)]
pub(crate) struct Setting {
    pub size: usize,
    pub flipped: f64,
}

/// Models with the rows that all of them can use.
pub(crate) struct Experiment<'a> {
    models: &'a [&'a Model],
    recipes: Vec<Recipe>,
    problems: Vec<Arc<Problem>>,
    rows: Rows,
    dependence: Dependence,
}

/// What came of the draws.
pub(crate) struct Results {
    /// The error rate, by model, setting and draw.
    pub errors: Vec<Vec<Vec<f64>>>,
    /// How many draws were separated, by model and setting.
    pub separated: Vec<Vec<usize>>,
    /// How many rows a draw tests on, on average.
    pub test_rows: usize,
    /// How the test rows were kept apart, such as "grouped by subject".
    pub held_out: Option<String>,
    pub notes: Vec<String>,
    pub bayes_error: Option<f64>,
}

/// The mean, and half the width of its 95% interval.
pub(crate) fn mean_and_margin(values: &[f64]) -> (f64, f64) {
    let ((mean, sd), size) = (mean_and_sd(values), values.len() as f64);
    (mean, t_95(size - 1.0) * sd / size.sqrt())
}

impl<'a> Experiment<'a> {
    /// Without `groups` or `order`, it keeps to those of the first model that has one.
    pub fn new(
        models: &'a [&'a Model],
        frame: Option<&Frame>,
        groups: Option<&str>,
        order: Option<&str>,
    ) -> Result<Self> {
        let mut recipes: Vec<Recipe> = models.iter().map(|model| model.recipe()).collect();
        let asked = [groups, order].map(|name| name.map(str::to_owned));
        let own = recipes.iter().map(|recipe| {
            [
                recipe.handling.groups.clone(),
                recipe.handling.order.clone(),
            ]
        });
        let [groups, order] = std::iter::once(asked)
            .chain(own)
            .find(|names| names != &[None, None])
            .unwrap_or_default();
        for recipe in &mut recipes {
            recipe.handling.groups.clone_from(&groups);
            recipe.handling.order.clone_from(&order);
        }
        let problems = shared_problems(models, frame, &[], true)?;
        let rows = common_rows(
            &problems
                .iter()
                .map(|problem| &problem.rows)
                .collect::<Vec<_>>(),
            problems[0].frame.rows(),
        )
        .swap_remove(0);
        let dependence = Dependence::of(&problems[0], groups.as_deref(), order.as_deref())?;

        Ok(Self {
            models,
            recipes,
            problems,
            rows,
            dependence,
        })
    }

    pub fn frame(&self) -> &Frame {
        &self.problems[0].frame
    }

    /// The number of observations.
    pub fn size(&self) -> usize {
        self.rows.observations() as usize
    }

    /// Three quarters of the rows, or fewer to leave room for a whole group or time, or a few thousand of a large table.
    pub fn usual_size(&self) -> usize {
        let room =
            Units::of(&self.rows, &self.dependence).map_or(1.0, |units| units.training_share());
        // A group with most of the rows is left on the training side.
        let room = if self.dependence.is_ordered() {
            room
        } else {
            room.max(0.5)
        };
        ((self.size() as f64 * room.min(0.75)) as usize)
            .min(USUAL_TRAINING_ROWS)
            .max(self.rows.classes())
    }

    /// Ten sizes, evenly spaced on a logarithmic scale.
    pub fn usual_sizes(&self) -> Vec<usize> {
        let largest = self.usual_size() as f64;
        let smallest = (3.0 * self.rows.classes() as f64).max(10.0).min(largest);
        (0..10)
            .map(|step| {
                (smallest * (largest / smallest).powf(f64::from(step) / 9.0)).round() as usize
            })
            .collect()
    }

    /// The positions that the draws choose from, a position once for each of its copies.
    fn pool(&self, size: usize, generator: &mut Random) -> Vec<u32> {
        let positions = 0..self.rows.len() as u32;
        if let Some(counts) = self.rows.counts()
            && self.size() > size
            && let Ok(weighted) = rand::distr::weighted::WeightedIndex::new(counts)
        {
            return (0..size)
                .map(|_| generator.sample(&weighted) as u32)
                .collect();
        }
        let copies = |position: u32| {
            std::iter::repeat_n(
                position,
                self.rows.observations_at(position as usize) as usize,
            )
        };
        let mut pool: Vec<u32> = positions.flat_map(copies).collect();
        pool.partial_shuffle(generator, size).0.to_vec()
    }

    /// Rows in table order from (place in the pool, label) pairs, which are sorted to match.
    fn gather(&self, pool: &[u32], picked: &mut [(u32, u32)]) -> Rows {
        picked.sort_unstable();
        let positions = || {
            picked
                .iter()
                .map(|&(place, _)| pool[place as usize] as usize)
        };
        // Counts were drawn copy by copy, so each drawn row is one observation.
        let weights = (!self.rows.are_counts()).then(|| {
            positions()
                .map(|position| self.rows.weight(position))
                .collect()
        });
        let index = positions()
            .map(|position| self.rows.row(position) as u32)
            .collect();
        Rows::new(
            Some(index),
            Arc::new(picked.iter().map(|&(_, label)| label).collect()),
            weights,
            self.rows.classes(),
        )
    }

    /// The pool's groups or times, if there are any that can be held out from `largest` rows, and a note on the default.
    fn units<'p>(
        &self,
        pool: &'p Rows,
        largest: usize,
    ) -> Result<(Option<Units<'p>>, Option<String>)> {
        let units = Units::of(pool, &self.dependence);
        if units
            .as_ref()
            .is_none_or(|units| units.tested(largest, &mut random(0, 0)).contains(&true))
        {
            return Ok((units, self.dependence.note()));
        }
        let unit = if self.dependence.is_ordered() {
            "later time"
        } else {
            "whole group"
        };
        let cause = format!(
            "{} with every class leave no {unit} to test on",
            counted(largest, "training row")
        );
        ensure!(
            self.dependence.is_default(),
            "{cause}; give smaller sizes, or `filter` out a class that only the test rows have"
        );
        Ok((
            None,
            Some(format!(
                "The rows come in groups, but {cause}, so they are held out one by one and the errors may flatter."
            )),
        ))
    }

    pub fn run(
        &self,
        settings: &[Setting],
        repeats: usize,
        seed: u64,
        control: &Control,
    ) -> Result<Results> {
        let (classes, size) = (self.rows.classes(), self.size());
        ensure!(
            repeats >= 2,
            "`repeats=` must be 2 or more, to show how much the draws vary"
        );
        limits::at_most(
            repeats.saturating_mul(settings.len()),
            limits::DRAWS,
            "draws",
            "lower `repeats=`",
        )?;
        let largest = settings
            .iter()
            .map(|setting| setting.size)
            .max()
            .unwrap_or(0);
        ensure!(
            !settings.is_empty() && settings.iter().all(|setting| setting.size >= classes),
            "every training size must be at least {classes}, a row for each class"
        );
        ensure!(
            largest < size,
            "a training size of {} leaves none of the {} to test on; give smaller sizes",
            count(largest),
            counted(size, "usable row")
        );
        ensure!(
            settings
                .iter()
                .all(|setting| (0.0..=1.0).contains(&setting.flipped)),
            "the shares of flipped labels must lie from 0 to 1"
        );
        limits::fits_in_memory(
            8.0 * largest as f64,
            "a training set so large",
            "give smaller sizes",
        )?;

        let mut pool = self.pool(POOL.max(4 * largest), &mut random(seed, 5));
        let label = |position: u32| self.rows.labels()[position as usize];
        for class in (0..classes as u32)
            .filter(|&class| !pool.iter().any(|&position| label(position) == class))
            .collect::<Vec<_>>()
        {
            pool.extend((0..self.rows.len() as u32).find(|&position| label(position) == class));
        }
        pool.sort_unstable();
        let labelled = || {
            (0..)
                .zip(&pool)
                .map(|(place, &position)| (place, label(position)))
        };
        let everything = self.gather(&pool, &mut labelled().collect::<Vec<_>>());
        let (units, note) = self.units(&everything, largest)?;
        // With the truth known, a prediction is charged what it gives away against the best one. That estimates the
        // same error rate without the noise of the test labels.
        let truth = self.frame().truth_of(&self.problems[0].formula.target);
        let posterior = truth.and_then(|truth| {
            truth.log_posteriors(self.frame(), &everything, &self.problems[0].classes)
        });
        let regrets = posterior.map(|all| {
            all.chunks(classes)
                .flat_map(|row| {
                    row.iter()
                        .map(|own| row.iter().copied().fold(f64::MIN, f64::max).exp() - own.exp())
                })
                .collect::<Vec<f64>>()
        });
        let bayes_error = truth
            .filter(|_| regrets.is_some())
            .map(|truth| truth.bayes_error());

        let draw = |number: usize, control: &Control| {
            let mut generator = random(seed, 1000 + number as u64);
            let tested = units
                .as_ref()
                .map(|units| units.tested(largest, &mut generator));
            let (mut set_aside, mut order): (Vec<(u32, u32)>, Vec<_>) =
                labelled().partition(|&(place, _)| {
                    tested.as_ref().is_some_and(|tested| tested[place as usize])
                });
            // Independent rows are tested on those that follow the training rows in the shuffle.
            let drawn = if tested.is_some() {
                largest
            } else {
                order.len().min(largest + MAX_TEST_ROWS)
            };
            for next in 0..drawn {
                let other = generator.random_range(next as u32..order.len() as u32);
                order.swap(next, other as usize);
            }
            // One row of each class goes first and is never flipped, so that every draw can be fitted.
            for class in 0..classes {
                let found = order[class..]
                    .iter()
                    .position(|&(_, label)| label as usize == class)
                    .unwrap_or(0);
                order[class..=class + found].rotate_right(1);
            }
            let wrong: Vec<u32> = order[..largest]
                .iter()
                .map(|(_, label)| {
                    (label + generator.random_range(1..classes as u32)) % classes as u32
                })
                .collect();
            let mut held_out = match tested {
                Some(_) => set_aside
                    .partial_shuffle(&mut generator, MAX_TEST_ROWS)
                    .0
                    .to_vec(),
                None => order[largest..drawn].to_vec(),
            };
            let test = self.gather(&pool, &mut held_out);
            let mut outcomes = Vec::new();
            for setting in settings {
                let mut picked = order[..setting.size].to_vec();
                let flips = ((setting.flipped * setting.size as f64).round() as usize)
                    .min(setting.size - classes);
                (setting.size - flips..setting.size)
                    .for_each(|place| picked[place].1 = wrong[place]);
                let train = self.gather(&pool, &mut picked);
                for ((model, recipe), problem) in
                    self.models.iter().zip(&self.recipes).zip(&self.problems)
                {
                    let context = |error: crate::Error| {
                        error.during(format!(
                            "fitting {} to {}",
                            model.name(),
                            counted(setting.size, "row")
                        ))
                    };
                    let (_, design, estimate) = recipe
                        .train(problem, &train, Purpose::Trial, control)
                        .map_err(context)?;
                    let scores = estimate.parameters.scores(Data {
                        design: &design,
                        rows: &test,
                        control,
                    })?;
                    let cut = scores.cut(recipe.threshold);
                    let cost =
                        |(position, (row, &(place, label))): (usize, (&[f64], &(u32, u32)))| {
                            let predicted = Scores::decide(row, cut);
                            test.weight(position)
                                * regrets
                                    .as_ref()
                                    .map_or(f64::from(predicted != label as usize), |all| {
                                        all[place as usize * classes + predicted]
                                    })
                        };
                    let error = bayes_error.unwrap_or(0.0)
                        + scores
                            .rows()
                            .zip(&held_out)
                            .enumerate()
                            .map(cost)
                            .sum::<f64>()
                            / test.total();
                    outcomes.push((error, estimate.summary.separated == Some(true)));
                }
            }
            Ok((outcomes, test.len()))
        };
        let cells = largest
            * self
                .models
                .iter()
                .map(|model| model.encoding().terms.len())
                .max()
                .unwrap_or(1);
        let (draws, test_sizes): (Vec<_>, Vec<usize>) =
            map_tasks("drawing training sets", repeats, cells, control, draw)?
                .into_iter()
                .unzip();
        let of = |model: usize, setting: usize| {
            draws
                .iter()
                .map(move |outcomes| outcomes[setting * self.models.len() + model])
        };
        let (models, points) = (0..self.models.len(), 0..settings.len());
        Ok(Results {
            errors: models
                .clone()
                .map(|model| {
                    points
                        .clone()
                        .map(|setting| of(model, setting).map(|outcome| outcome.0).collect())
                        .collect()
                })
                .collect(),
            separated: models
                .map(|model| {
                    points
                        .clone()
                        .map(|setting| of(model, setting).filter(|outcome| outcome.1).count())
                        .collect()
                })
                .collect(),
            test_rows: test_sizes.iter().sum::<usize>() / repeats,
            held_out: units.and(self.dependence.describe()),
            notes: Vec::from_iter(note),
            bayes_error,
        })
    }
}

impl Results {
    /// Where the first two models change places: the setting before it, how far towards the next it lies, and the model
    /// that leads afterwards. Each must be clearly ahead on its own side, or noise would make crossings everywhere.
    pub fn crossover(&self) -> Option<(usize, f64, usize)> {
        let [first, second, ..] = &self.errors[..] else {
            return None;
        };
        let gap = |(a, b): (&Vec<f64>, &Vec<f64>)| {
            mean_and_margin(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>())
        };
        let gaps: Vec<(f64, f64)> = first.iter().zip(second).map(gap).collect();
        let mut clear = (0..gaps.len())
            .rev()
            .filter(|&i| gaps[i].0.abs() > gaps[i].1);
        let last = clear.next()?;
        let opposite = |&i: &usize| gaps[i].0 * gaps[last].0 < 0.0;
        let before = (clear.find(opposite)?..last).rfind(opposite)?;
        Some((
            before,
            gaps[before].0 / (gaps[before].0 - gaps[before + 1].0),
            usize::from(gaps[last].0 > 0.0),
        ))
    }
}
