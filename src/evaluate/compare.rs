//! Which model suits the data: the settings of a comparison, and its steps.

use super::cross_validation::CrossValidation;
use super::entrant::{Entrant, shared_problems};
use super::holdout::{Holdout, TestFrame};
use super::judgement::Judgement;
use super::wording::{Size, Wording};
use super::{Assumption, Comparison, Contender, Finding, LrTest, giveaway, why};
use crate::base::words::{counted, listed};
use crate::base::{Control, DEFAULT_SEED, Result, bail, ensure, limits, memory, setters};
use crate::data::encoding::Encoding;
use crate::data::folds::Partition;
use crate::data::groups::Dependence;
use crate::data::problem::Problem;
use crate::data::{Folds, Frame, Handling};
use crate::model::collinearity::COLLINEAR;
use crate::model::{Lda, Logistic, Model, Recipe};
use crate::numeric::{Data, Matrix, Rows, Standardizer};
use crate::syntax::{Expr, Node, parse_expression, quote_name, quote_text};
use std::collections::HashSet;
use std::sync::Arc;

/// A row's key in the search for copies, its fold, and its place and class in a fold's training rows.
const BYTES_PER_ROW: f64 = 40.0;

/// Past ten repeats, the luck of the deal no longer shows beside the luck of the sample.
const MAX_REPEATS: f64 = 10.0;
/// The folds are repeated until about this many rows have been tested.
const TESTED_ROWS: f64 = 50_000.0;
/// Repeats stop at about this many multiply-adds in one solver step of each, so that wide tables stay quick.
const REPEATED_WORK: f64 = 3e8;

/// How to compare models. By default: LDA against logistic regression, over ten stratified folds, which a small table
/// repeats.
///
/// ```
/// use logitlab::prelude::*;
/// let wdbc = load("wdbc")?;
/// let comparison = Compare::default().model(Lda::default()).model(Logistic::default().l2(1.0)).folds(5).run(&wdbc, "diagnosis ~ .")?;
/// assert!(comparison.contenders[1].accuracy.value > 0.95);
/// # Ok::<(), logitlab::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Compare {
    recipes: Vec<Recipe>,
    folds: Option<Folds>,
    repeats: Option<usize>,
    groups: Option<String>,
    order: Option<String>,
    pub(super) test: Option<Frame>,
    pub(super) seed: Option<u64>,
    reasons: Option<bool>,
    names_frame: bool,
    control: Control,
}

impl Frame {
    /// Compares LDA with logistic regression on a formula such as `y ~ a + b`. [`Compare`] has the options.
    pub fn compare(&self, formula: &str) -> Result<Comparison> {
        Compare::default().run(self, formula)
    }
}

/// The angle between two models' weights on standardised terms, with each term's weights centred over the classes.
fn angle(models: &[Model], control: &Control) -> Result<Option<f64>> {
    let mut linear = models
        .iter()
        .filter_map(|model| Some((model, model.parameters().rule().linear()?)));
    let Some(((first, a), (second, b))) = linear.next().zip(linear.next()) else {
        return Ok(None);
    };
    let (Ok(training), true) = (
        first.training(),
        first.terms() == second.terms() && first.classes() == second.classes(),
    ) else {
        return Ok(None);
    };
    let sd = Standardizer::of(training.data(control))?.sd;
    let direction = |weights: Matrix| {
        weights
            .map_with_location(|j, _, weight| (weight - weights.row(j).mean()) * sd[j])
            .normalize()
    };
    let [a, b] =
        [a, b].map(|affine| direction(affine.per_class(&affine.centre, first.classes().len())));
    // The half-angle form keeps its digits when the two nearly agree.
    Ok(
        Some(2.0 * (&a - &b).norm().atan2((&a + &b).norm()).to_degrees())
            .filter(|angle| angle.is_finite()),
    )
}

/// The models' notes, each said once, with the model's name unless all share it.
fn gather_notes(models: &[Model], more: &[String]) -> Vec<String> {
    let mut notes: Vec<String> = Vec::new();
    let own = models.iter().flat_map(|model| {
        let attributed = |note: &String| {
            let sharing = models.iter().filter(|other| other.notes().contains(note));
            let names: Vec<&str> = sharing.map(Model::name).collect();
            if names.len() == models.len() {
                note.clone()
            } else {
                format!("{}: {note}", listed(names, 6))
            }
        };
        // Collinearity blurs the weights, but not the predictions that are compared.
        let relevant = model
            .notes()
            .iter()
            .filter(|note| !note.starts_with(COLLINEAR));
        relevant.map(attributed).collect::<Vec<_>>()
    });
    for note in own.chain(more.iter().cloned()) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}

/// The condition that keeps the rows of all other classes than these.
fn outside_classes(problem: &Problem, classes: &[&String]) -> Result<String> {
    let target = match &problem.formula.target.node {
        Node::Call {
            function,
            arguments,
            ..
        } if function == "factor" || function == "lump" => &arguments[0],
        _ => &problem.formula.target,
    };
    let is_bare = matches!(problem.frame.compute(target)?.dtype(), kind if kind.is_primitive_numeric() || kind.is_bool());
    let values: Vec<String> = classes
        .iter()
        .map(|&class| {
            if is_bare {
                class.clone()
            } else {
                quote_text(class)
            }
        })
        .collect();
    Ok(format!("{target} not in [{}]", values.join(", ")))
}

/// The number of groups among the rows, if they are in groups.
fn group_count(dependence: &Dependence, rows: &Rows) -> Option<usize> {
    let groups = (0..rows.len()).map(|position| dependence.group_of(rows.row(position)));
    Some(groups.collect::<Option<HashSet<u32>>>()?.len())
}

/// The number of observations, unless some class has too few to be both learnt and tested.
fn observations(Entrant { problem, rows, .. }: &Entrant) -> Result<f64> {
    let sizes = rows.class_observations();
    let rare: Vec<&String> = problem
        .classes
        .iter()
        .zip(&sizes)
        .filter(|(_, size)| **size < 2.0)
        .map(|(class, _)| class)
        .collect();
    if rare.is_empty() {
        return Ok(sizes.iter().sum());
    }
    let classes = listed(rare.iter().map(|class| quote_text(class)), 6);
    let subject = if rare.len() == 1 {
        format!("the class {classes} has")
    } else {
        format!("the classes {classes} have")
    };
    let remedy = match sizes.len() - rare.len() {
        0 | 1 => "a comparison needs two classes with two rows or more each".to_owned(),
        _ => format!(
            "leave such rows out with `filter {}`",
            outside_classes(problem, &rare)?
        ),
    };
    bail!("{subject} only one usable row, which cannot be both learnt from and tested; {remedy}")
}

/// Ten repeats for a small table, falling to one for a large one.
fn usual_repeats(entrants: &[Entrant], observations: f64) -> usize {
    let terms = entrants
        .iter()
        .map(|entrant| entrant.model.encoding().terms.len() + 1)
        .max()
        .unwrap_or(1);
    let parameters = (terms * (entrants[0].rows.classes() - 1)) as f64;
    let work = observations * parameters * parameters.min(observations);
    (TESTED_ROWS / observations)
        .ceil()
        .min(REPEATED_WORK / work)
        .clamp(1.0, MAX_REPEATS) as usize
}

impl Compare {
    setters! {
        /// A number of folds, or the name of a column that gives each row's fold.
        folds: Some(impl Into<Folds>),
        /// How many times to deal the rows into folds. The default is 10 for a small table, and 1 from 50,000 rows.
        repeats: Some(usize),
        /// Keeps the rows that share a value of this column in one fold. `"none"` turns off the default groups.
        groups: Some(&str),
        /// Tests on rows that come later in this column than the training rows.
        order: Some(&str),
        /// Scores on this frame in place of cross-validating.
        test: Some(Frame),
        /// Another seed gives other folds.
        seed: Some(u64),
        /// `false` skips the experiments that find why the winner won.
        reasons: Some(bool),
        /// Lets another thread watch and stop the work.
        control: (Control),
    }

    /// Adds a model to compare. Without any, they are LDA and logistic regression. One alone meets the baseline.
    #[must_use]
    pub fn model(mut self, model: impl Into<Recipe>) -> Self {
        self.recipes.push(model.into());
        self
    }

    /// Fits the models to a formula and compares them.
    pub fn run(&self, frame: &Frame, formula: &str) -> Result<Comparison> {
        self.run_formula(frame, &parse_expression(formula)?)
    }

    pub(crate) fn run_formula(&self, frame: &Frame, formula: &Expr) -> Result<Comparison> {
        let mut recipes = self.recipes.clone();
        if recipes.is_empty() {
            recipes = vec![Lda::default().into(), Logistic::default().into()];
        }
        self.assemble(self.enter(&recipes, frame, formula)?, true)
    }

    /// The scores and the verdict alone.
    pub(super) fn judge(
        &self,
        recipes: &[Recipe],
        frame: &Frame,
        formula: &Expr,
    ) -> Result<Judgement> {
        let entrants = self.enter(recipes, frame, formula)?;
        let (holdout, _) = self.holdout(&entrants)?;
        Judgement::of(entrants, holdout, true, &self.control)
    }

    /// Makes each reason's check name its frame, for when that is not the current one.
    pub(crate) fn naming_frame(mut self, names_frame: bool) -> Self {
        self.names_frame = names_frame;
        self
    }

    /// The options of `compare` that hold out the rows of `frame` in this way.
    pub(super) fn testing_options(&self, frame: &Frame) -> Vec<(&'static str, String)> {
        let folds = self.folds.as_ref().map(|folds| match folds {
            Folds::Count(count) => count.to_string(),
            Folds::Column(name) => quote_name(name),
        });
        [
            ("data", self.names_frame.then(|| quote_name(frame.name()))),
            (
                "test",
                self.test.as_ref().map(|test| quote_name(test.name())),
            ),
            ("folds", folds),
            ("repeats", self.repeats.map(|repeats| repeats.to_string())),
            ("seed", self.seed.map(|seed| seed.to_string())),
        ]
        .into_iter()
        .filter_map(|(key, value)| Some((key, value?)))
        .collect()
    }

    /// Fits each recipe to all of its rows.
    fn enter(&self, recipes: &[Recipe], frame: &Frame, formula: &Expr) -> Result<Vec<Entrant>> {
        let mut models: Vec<Model> = Vec::new();
        let mut problems: Vec<Arc<Problem>> = Vec::new();
        for mut recipe in recipes.iter().cloned() {
            self.arrange(&mut recipe.handling);
            let problem = match problems
                .iter()
                .find(|problem| problem.handling == recipe.handling)
            {
                Some(problem) => problem.clone(),
                None => Arc::new(Problem::new(
                    frame,
                    formula,
                    &recipe.handling,
                    self.fold_column().as_slice(),
                )?),
            };
            let kind = recipe.method.kind();
            let model = Model::fit(recipe, problem.clone(), &self.control)?;
            let earlier = models.iter().filter(|model| model.kind() == kind).count();
            models.push(if earlier == 0 {
                model
            } else {
                model.named(&format!("{kind}{}", earlier + 1))
            });
            problems.push(problem);
        }
        Ok(Entrant::all(models, problems))
    }

    /// Compares fitted models, by fitting their recipes again in each fold of `frame`, or of the frame that they were
    /// fitted to. With a [test frame](Self::test) they are scored as they are.
    pub fn run_fitted(&self, models: &[&Model], frame: Option<&Frame>) -> Result<Comparison> {
        ensure!(
            !models.is_empty(),
            "a comparison needs a model, or a formula"
        );
        let problems = shared_problems(
            models,
            frame,
            self.fold_column().as_slice(),
            self.test.is_none(),
        )?;
        let mut entrants = Entrant::all(
            models.iter().map(|&model| model.clone()).collect(),
            problems,
        );
        entrants
            .iter_mut()
            .for_each(|entrant| self.arrange(&mut entrant.recipe.handling));
        self.assemble(entrants, false)
    }

    /// Gives a model the comparison's groups and order, which its own inner folds then follow too.
    fn arrange(&self, handling: &mut Handling) {
        handling.groups = self.groups.clone().or(handling.groups.take());
        handling.order = self.order.clone().or(handling.order.take());
    }

    fn fold_column(&self) -> Option<&str> {
        if let Some(Folds::Column(name)) = &self.folds {
            Some(name)
        } else {
            None
        }
    }

    /// The folds, and the groups or the order that they respect.
    fn deal(&self, entrants: &[Entrant]) -> Result<(CrossValidation, Dependence)> {
        let Entrant { problem, rows, .. } = &entrants[0];
        let size = observations(&entrants[0])?;
        let groups = entrants
            .iter()
            .find_map(|entrant| entrant.recipe.handling.groups.as_deref());
        let order = entrants
            .iter()
            .find_map(|entrant| entrant.recipe.handling.order.as_deref());
        let validation = |partitions, observations| CrossValidation {
            partitions: Arc::new(partitions),
            observations,
            set_aside: Vec::new(),
        };
        let folds = match &self.folds {
            Some(Folds::Column(name)) => {
                ensure!(
                    self.repeats.is_none_or(|repeats| repeats == 1)
                        && self.groups.is_none()
                        && self.order.is_none(),
                    "`folds={name}` fixes the folds, so `repeats=`, `groups=` and `order=` cannot change them; leave those out"
                );
                let partition = Partition::by_column(rows, &problem.frame, name)?;
                return Ok((validation(vec![partition], size), Dependence::default()));
            }
            Some(Folds::Count(folds)) => Some(*folds),
            None => None,
        };
        let dependence = Dependence::of(problem, groups, order)?;
        let seed = self.seed.unwrap_or(DEFAULT_SEED);
        let deal = |repeat| Partition::new(rows, &dependence, folds, seed, repeat);
        let first = deal(0)?;
        let independent = group_count(&dependence, rows).map_or(size, |groups| groups as f64);
        // With a fold for each row or group, or in order of time, every deal is the same.
        let is_fixed = dependence.is_ordered() || first.len() as f64 >= independent;
        let repeats = match self.repeats {
            Some(0) => bail!("`repeats=` must be 1 or more"),
            Some(2..) if is_fixed => {
                bail!("these folds can be dealt in only one way; leave out `repeats=`")
            }
            Some(repeats) => repeats,
            None if is_fixed => 1,
            None => usual_repeats(entrants, size),
        };
        limits::at_most(
            repeats.saturating_mul(first.len()),
            limits::FOLDS,
            "folds in all",
            "lower `repeats=`",
        )?;
        limits::fits_in_memory(
            repeats as f64 * rows.len() as f64 / 4.0,
            "so many repeats",
            "lower `repeats=`",
        )?;
        let partitions = std::iter::once(Ok(first))
            .chain((1..repeats).map(deal))
            .collect::<Result<_>>()?;
        Ok((validation(partitions, independent), dependence))
    }

    fn holdout(&self, entrants: &[Entrant]) -> Result<(Holdout, Dependence)> {
        let Some(test) = &self.test else {
            return self
                .deal(entrants)
                .map(|(folds, dependence)| (Holdout::Folds(folds), dependence));
        };
        ensure!(
            self.folds.is_none() && self.repeats.is_none(),
            "`test=` takes the place of cross-validation; leave out `folds=` and `repeats=`"
        );
        Ok((
            Holdout::Test(TestFrame::new(test, entrants)?),
            Dependence::default(),
        ))
    }

    fn assemble(&self, entrants: Vec<Entrant>, fresh: bool) -> Result<Comparison> {
        let control = &self.control;
        let bytes = entrants[0].rows.len() as f64 * BYTES_PER_ROW;
        memory::claim(bytes, "this comparison", memory::FEWER_ROWS)?;
        let (holdout, dependence) = self.holdout(&entrants)?;
        let judgement = Judgement::of(entrants, holdout, fresh, control)?;
        let mut notes = notes(&judgement, &dependence);
        let reasons = match self.reasons {
            Some(false) => Vec::new(),
            _ => why::reasons(self, &judgement, control)?,
        };
        let Judgement {
            entrants,
            holdout,
            contest,
            verdict,
            ..
        } = judgement;
        let best = verdict.best();
        let giveaway = giveaway::find(&entrants[best], &contest, best, control)?;

        let Entrant { problem, rows, .. } = &entrants[0];
        let models: Vec<Model> = entrants
            .iter()
            .map(|entrant| entrant.model.clone())
            .collect();
        let lr_test = LrTest::of(&models, &mut notes, control)?;
        let name = |model: usize| models[model].name().to_owned();
        let scored = self.test.as_ref().unwrap_or(&problem.frame);
        let folds = if let Holdout::Folds(folds) = &holdout {
            Some(folds)
        } else {
            None
        };
        let size = match folds.map(|folds| folds.observations) {
            Some(groups) if dependence.group_of(0).is_some() => Size::Groups(groups),
            Some(observations) if observations > rows.len() as f64 => {
                Size::Observations(observations)
            }
            _ => Size::Rows(contest.rows as f64),
        };
        let wording = Wording {
            verdict: &verdict,
            contest: &contest,
            names: models.iter().map(Model::name).collect(),
            target: problem.formula.target.label(),
            size,
            giveaway: giveaway.as_ref(),
        };
        let assumption = assumption(&entrants[0], control)?;
        let agreement = match verdict.ranked[..] {
            [first, second, ..] if verdict.finding == Finding::Same => {
                let pair = [first, second].map(|place| models[place].clone());
                Some(why::agreement(
                    pair.each_ref(),
                    angle(&pair, control)?,
                    assumption.holds,
                ))
            }
            _ => None,
        };
        Ok(Comparison {
            contenders: models
                .iter()
                .zip(&contest.models)
                .map(|(model, record)| Contender::new(model.name(), record))
                .collect(),
            baseline: Contender::new("baseline", &contest.baseline),
            frame: scored.name().to_owned(),
            rows: contest.rows,
            folds: folds.map(CrossValidation::folds),
            repeats: folds.map(CrossValidation::repeats),
            arrangement: dependence.describe(),
            angle: angle(&models, control)?,
            assumption,
            bayes_error: scored
                .truth_of(&problem.formula.target)
                .map(|truth| truth.bayes_error()),
            difference: verdict.gap.difference,
            lr_test,
            finding: verdict.finding,
            winner: verdict.winner().map(name),
            ruled_out: verdict.ruled_out.iter().copied().map(name).collect(),
            verdict: wording.sentences(),
            reasons,
            agreement,
            giveaway: giveaway
                .map(|giveaway| giveaway.columns)
                .unwrap_or_default(),
            notes: gather_notes(&models, &notes),
            models,
            entrants,
            holdout,
        })
    }
}

fn assumption(Entrant { model, problem, .. }: &Entrant, control: &Control) -> Result<Assumption> {
    let encoding = Encoding::learn(problem, &problem.rows)?;
    let data = Data {
        design: &encoding.bind(&problem.inputs)?,
        rows: &problem.rows,
        control,
    };
    let left_out = if model.was_fitted_to(&problem.frame) {
        model.summary().left_out.as_slice()
    } else {
        &[]
    };
    let size = problem.rows.observations();
    Assumption::check(data, &encoding, left_out, size)
}

/// What was left out or decided in testing the models.
fn notes(judgement: &Judgement, dependence: &Dependence) -> Vec<String> {
    let Judgement {
        entrants,
        holdout,
        contest,
        ..
    } = judgement;
    let mut notes: Vec<String> = dependence
        .note()
        .into_iter()
        .chain(contest.notes.iter().cloned())
        .collect();
    let common = entrants[0].rows.len();
    if matches!(holdout, Holdout::Folds(_))
        && entrants
            .iter()
            .any(|entrant| entrant.problem.rows.len() > common)
    {
        notes.push(format!(
            "The scores are over the {} that every model can use.",
            counted(common, "row")
        ));
    }
    for (entrant, record) in entrants
        .iter()
        .zip(&contest.models)
        .filter(|(_, record)| record.unconverged_folds > 0)
    {
        notes.push(format!(
            "{} did not converge in {}.",
            entrant.model.name(),
            counted(record.unconverged_folds, "fold")
        ));
    }
    notes.extend(judgement.notes.iter().cloned());
    notes
}
