//! Held-out error as the training set grows, or as its labels are spoilt.
//!
//! The draws are paired: in one draw every model gets the same training and test rows, and each
//! training set holds the smaller ones. So the differences between models are much steadier than
//! the curves themselves.

use super::common_rows;
use super::entrant::shared_problems;
use super::metrics::mean_and_sd;
use super::sides::Units;
use crate::base::words::{count, counted};
use crate::base::{Control, Random, Result, ensure, limits, random};
use crate::data::Frame;
use crate::data::groups::Dependence;
use crate::data::problem::Problem;
use crate::model::{Model, Purpose, Recipe, Scores, Trained};
use crate::numeric::special::t_95;
use crate::numeric::{Data, Rows, map_tasks};
use rand::RngExt;
use rand::seq::SliceRandom;
use std::sync::Arc;

/// The most rows that one draw tests on, and the usual most that it trains on.
const MAX_TEST_ROWS: usize = 10_000;
const USUAL_TRAINING_ROWS: usize = 5_000;
/// Draws come from a pool of this many rows, or of `POOL_PER_TRAINING_ROW` times the largest
/// training set if that is more. A draw then costs the same however large the table is.
const POOL: usize = 200_000;
const POOL_PER_TRAINING_ROW: usize = 4;
/// By default a quarter of the rows or more are left to test on.
const MAX_USUAL_TRAINING_SHARE: f64 = 0.75;
/// The default curve has this many points. It starts at a few rows of each class, since fits to
/// fewer say nothing.
const USUAL_POINTS: u32 = 10;
const MIN_USUAL_SIZE: f64 = 10.0;
const MIN_USUAL_ROWS_PER_CLASS: f64 = 3.0;
/// The seed's random streams: one fills the pool, and each draw has its own.
const POOL_STREAM: u64 = 5;
const FIRST_DRAW_STREAM: u64 = 1000;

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

/// A row of the pool, with the label that a draw gives it. They sort in the table's order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PoolRow {
    /// Its index in the pool.
    place: u32,
    label: u32,
}

/// One draw's random division of the pool.
struct Split {
    /// A training set of n rows takes the first n of these.
    training: Vec<PoolRow>,
    /// For each training row, the label that it gets if it is flipped.
    wrong_labels: Vec<u32>,
    held_out: Vec<PoolRow>,
}

impl Split {
    /// Draws `largest` training rows, and test rows that share none of the `units` with them.
    fn draw(
        pool: &[PoolRow],
        units: Option<&Units>,
        largest: usize,
        classes: usize,
        generator: &mut Random,
    ) -> Self {
        let tested = units.map(|units| units.tested(largest, generator));
        let is_tested = |row: &PoolRow| {
            tested
                .as_ref()
                .is_some_and(|tested| tested[row.place as usize])
        };
        let (mut set_aside, mut order): (Vec<_>, Vec<_>) =
            pool.iter().copied().partition(is_tested);
        // When the rows are independent, the test rows follow the training rows in the shuffle.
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
                .position(|row| row.label as usize == class)
                .unwrap_or(0);
            order[class..=class + found].rotate_right(1);
        }
        let wrong_labels = order[..largest]
            .iter()
            .map(|row| (row.label + generator.random_range(1..classes as u32)) % classes as u32)
            .collect();
        let held_out = if tested.is_some() {
            let (chosen, _) = set_aside.partial_shuffle(generator, MAX_TEST_ROWS);
            chosen.to_vec()
        } else {
            order[largest..drawn].to_vec()
        };
        order.truncate(largest);
        Self {
            training: order,
            wrong_labels,
            held_out,
        }
    }

    /// The training rows of one setting, the last of which have their labels flipped.
    fn training_rows(&self, setting: &Setting, classes: usize) -> Vec<PoolRow> {
        let mut rows = self.training[..setting.size].to_vec();
        let wanted_flips = (setting.flipped * setting.size as f64).round() as usize;
        let unflipped = setting.size - wanted_flips.min(setting.size - classes);
        for (row, &wrong) in rows.iter_mut().zip(&self.wrong_labels).skip(unflipped) {
            row.label = wrong;
        }
        rows
    }
}

/// How one model did at one setting in one draw.
#[derive(Clone, Copy)]
struct Trial {
    error_rate: f64,
    separated: bool,
}

/// For each row and class, how much more often predicting that class is wrong than the best
/// prediction is: maxₖ P(k | x) − P(class | x).
fn regrets(log_posteriors: &[f64], classes: usize) -> Vec<f64> {
    log_posteriors
        .chunks(classes)
        .flat_map(|row| {
            let best = row.iter().copied().fold(f64::MIN, f64::max).exp();
            row.iter().map(move |own| best - own.exp())
        })
        .collect()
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
    let (mean, sd) = mean_and_sd(values);
    let size = values.len() as f64;
    (mean, t_95(size - 1.0) * sd / size.sqrt())
}

impl<'a> Experiment<'a> {
    /// Without `groups` or `order`, it uses those of the first model that has either.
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

    /// The default size of the largest training set. It is three quarters of the rows, but fewer if
    /// a whole group or time would not be left to test on, and at most a few thousand.
    pub fn usual_size(&self) -> usize {
        let room =
            Units::of(&self.rows, &self.dependence).map_or(1.0, |units| units.training_share());
        // A group with most of the rows is left on the training side.
        let room = if self.dependence.is_ordered() {
            room
        } else {
            room.max(0.5)
        };
        ((self.size() as f64 * room.min(MAX_USUAL_TRAINING_SHARE)) as usize)
            .min(USUAL_TRAINING_ROWS)
            .max(self.rows.classes())
    }

    /// The default training sizes, evenly spaced on a logarithmic scale.
    pub fn usual_sizes(&self) -> Vec<usize> {
        let largest = self.usual_size() as f64;
        let smallest = (MIN_USUAL_ROWS_PER_CLASS * self.rows.classes() as f64)
            .max(MIN_USUAL_SIZE)
            .min(largest);
        (0..USUAL_POINTS)
            .map(|step| {
                let fraction = f64::from(step) / f64::from(USUAL_POINTS - 1);
                (smallest * (largest / smallest).powf(fraction)).round() as usize
            })
            .collect()
    }

    /// Up to `size` random positions among the rows. A row whose weight counts copies can appear
    /// once for each.
    fn sample_positions(&self, size: usize, generator: &mut Random) -> Vec<u32> {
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
        let (chosen, _) = pool.partial_shuffle(generator, size);
        chosen.to_vec()
    }

    /// The sorted positions that the draws choose from. Every class is among them.
    fn pool(&self, largest: usize, seed: u64) -> Vec<u32> {
        let size = POOL.max(POOL_PER_TRAINING_ROW * largest);
        let mut pool = self.sample_positions(size, &mut random(seed, POOL_STREAM));
        for class in 0..self.rows.classes() as u32 {
            let is_of_class = |position: &u32| self.rows.labels()[*position as usize] == class;
            if !pool.iter().any(is_of_class) {
                pool.extend((0..self.rows.len() as u32).find(is_of_class));
            }
        }
        pool.sort_unstable();
        pool
    }

    /// The `picked` rows in the table's order. It sorts `picked` into the same order.
    fn gather(&self, pool: &[u32], picked: &mut [PoolRow]) -> Rows {
        picked.sort_unstable();
        let positions = || picked.iter().map(|row| pool[row.place as usize] as usize);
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
            Arc::new(picked.iter().map(|row| row.label).collect()),
            weights,
            self.rows.classes(),
        )
    }

    /// The groups or times to hold out, and a note for the user. If `largest` training rows leave
    /// none to test on, groups that were only guessed are dropped, and those that the user named
    /// are an error.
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
                "The rows come in groups, but {cause}, so they are held out one by one and the \
                 errors may flatter."
            )),
        ))
    }

    /// Fails on settings that cannot be run. Returns the largest training size.
    fn check(&self, settings: &[Setting], repeats: usize) -> Result<usize> {
        let classes = self.rows.classes();
        let size = self.size();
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

        Ok(largest)
    }

    /// Fits and tests every model at every setting, in each of `repeats` draws.
    pub fn run(
        &self,
        settings: &[Setting],
        repeats: usize,
        seed: u64,
        control: &Control,
    ) -> Result<Results> {
        let largest = self.check(settings, repeats)?;
        let classes = self.rows.classes();
        let pool = self.pool(largest, seed);
        let mut labelled: Vec<PoolRow> = (0..)
            .zip(&pool)
            .map(|(place, &position)| PoolRow {
                place,
                label: self.rows.labels()[position as usize],
            })
            .collect();
        let everything = self.gather(&pool, &mut labelled);
        let (units, note) = self.units(&everything, largest)?;
        // When the true distribution is known, the error rate is the Bayes error plus the mean
        // regret. That estimates the same quantity without the noise of the test labels.
        let truth = self.frame().truth_of(&self.problems[0].formula.target);
        let posterior = truth.and_then(|truth| {
            truth.log_posteriors(self.frame(), &everything, &self.problems[0].classes)
        });
        let regrets = posterior.map(|all| regrets(&all, classes));
        let bayes_error = regrets.as_ref().and(truth).map(|truth| truth.bayes_error());

        let draw = |number: usize, control: &Control| {
            let mut generator = random(seed, FIRST_DRAW_STREAM + number as u64);
            let mut split =
                Split::draw(&labelled, units.as_ref(), largest, classes, &mut generator);
            let test = self.gather(&pool, &mut split.held_out);
            let mut trials = Vec::new();
            for setting in settings {
                let train = self.gather(&pool, &mut split.training_rows(setting, classes));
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
                    let Trained {
                        design, estimate, ..
                    } = recipe
                        .train(problem, &train, Purpose::Trial, control)
                        .map_err(context)?;
                    let scores = estimate.parameters.scores(Data {
                        design: &design,
                        rows: &test,
                        control,
                    })?;
                    let cut = scores.cut(recipe.threshold);
                    let mut total_cost = 0.0;
                    for (position, (row, tested)) in scores.rows().zip(&split.held_out).enumerate()
                    {
                        let predicted = Scores::decide(row, cut);
                        let cost = match &regrets {
                            Some(regrets) => regrets[tested.place as usize * classes + predicted],
                            None => f64::from(predicted != tested.label as usize),
                        };
                        total_cost += test.weight(position) * cost;
                    }
                    trials.push(Trial {
                        error_rate: bayes_error.unwrap_or(0.0) + total_cost / test.total(),
                        separated: estimate.summary.separated == Some(true),
                    });
                }
            }
            Ok((trials, test.len()))
        };
        let terms = self.models.iter().map(|model| model.encoding().terms.len());
        let cells = largest * terms.max().unwrap_or(1);
        let (draws, test_sizes): (Vec<_>, Vec<usize>) =
            map_tasks("drawing training sets", repeats, cells, control, draw)?
                .into_iter()
                .unzip();
        let mut errors = vec![Vec::new(); self.models.len()];
        let mut separated = vec![Vec::new(); self.models.len()];
        // Each draw lists its trials by setting, and within a setting by model.
        for index in 0..settings.len() * self.models.len() {
            let model = index % self.models.len();
            let trials = || draws.iter().map(|trials| trials[index]);
            errors[model].push(trials().map(|trial| trial.error_rate).collect());
            separated[model].push(trials().filter(|trial| trial.separated).count());
        }
        Ok(Results {
            errors,
            separated,
            test_rows: test_sizes.iter().sum::<usize>() / repeats,
            held_out: units.and(self.dependence.describe()),
            notes: Vec::from_iter(note),
            bayes_error,
        })
    }
}

impl Results {
    /// Where the first two models change places: the setting before it, how far towards the next it
    /// lies, and the model that leads afterwards. Each must be clearly ahead on its own side, or
    /// noise would make crossings everywhere.
    pub fn crossover(&self) -> Option<(usize, f64, usize)> {
        let [first, second, ..] = &self.errors[..] else {
            return None;
        };
        let gap = |(a, b): (&Vec<f64>, &Vec<f64>)| {
            mean_and_margin(&a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<_>>())
        };
        let (gaps, margins): (Vec<f64>, Vec<f64>) = first.iter().zip(second).map(gap).unzip();
        let mut clear = (0..gaps.len())
            .rev()
            .filter(|&i| gaps[i].abs() > margins[i]);
        let last = clear.next()?;
        let opposite = |&i: &usize| gaps[i] * gaps[last] < 0.0;
        let before = (clear.find(opposite)?..last).rfind(opposite)?;
        let fraction = gaps[before] / (gaps[before] - gaps[before + 1]);
        let leader = usize::from(gaps[last] > 0.0);
        Some((before, fraction, leader))
    }
}
