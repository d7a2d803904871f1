//! Which model suits the data, and why.

use super::cross_validation::{Contest, common_rows};
use super::{Assumption, Difference, verdict};
use crate::base::words::{counted, listed};
use crate::base::{Control, DEFAULT_SEED, Result, bail, ensure, setters};
use crate::data::folds::Partition;
use crate::data::problem::Problem;
use crate::data::{Folds, Frame};
use crate::model::{Lda, Logistic, Model, Recipe};
use crate::numeric::{Data, Matrix, Spread};
use crate::syntax::{Expr, parse_expression};
use std::sync::Arc;

const DEFAULT_FOLDS: usize = 10;

/// How to compare models. By default: LDA against logistic regression, over ten stratified folds.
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
    test: Option<Frame>,
    seed: Option<u64>,
    control: Control,
}

/// A held-out score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Score {
    /// The score.
    pub value: f64,
    /// Half the width of its 95% interval, if that can be told.
    pub margin: Option<f64>,
}

/// The held-out scores of a model, or of the baseline.
#[derive(Clone, Debug)]
pub struct Contender {
    /// The model's name.
    pub name: String,
    /// The share of rows whose class is predicted.
    pub accuracy: Score,
    /// The mean of −ln P(true class).
    pub log_loss: Option<Score>,
    /// The mean of (p − y)².
    pub brier: Option<Score>,
    /// The area under the ROC curve, as a mean over the folds.
    pub auc: Option<Score>,
    /// In how many folds the classes were separated, for a model that finds out.
    pub separated_folds: Option<usize>,
}

/// The outcome of a [`Compare`].
#[derive(Clone)]
pub struct Comparison {
    /// The models, fitted to all their rows.
    pub models: Vec<Model>,
    /// Their held-out scores, in the same order.
    pub contenders: Vec<Contender>,
    /// The scores of always predicting the training class frequencies.
    pub baseline: Contender,
    /// The name of the frame whose rows were scored.
    pub frame: String,
    /// How many rows were scored.
    pub rows: usize,
    /// The number of folds, unless a test frame was scored.
    pub folds: Option<usize>,
    /// The angle in degrees between the first two linear models' w, on standardised terms, if they share their terms.
    pub angle: Option<f64>,
    /// How well the shared-Gaussian assumption holds for the first model's terms.
    pub assumption: Assumption,
    /// The least error rate that any classifier can reach, if the rows were simulated.
    pub bayes_error: Option<f64>,
    /// The best model's log loss minus the runner-up's.
    pub difference: Difference,
    /// The best model's name, if it is detectably better than both the runner-up and the baseline.
    pub winner: Option<String>,
    /// The finding, in one sentence.
    pub verdict: String,
    /// What was left out or decided on the way.
    pub notes: Vec<String>,
}

impl Frame {
    /// Compares LDA with logistic regression on a formula such as `y ~ a + b`. [`Compare`] has the options.
    pub fn compare(&self, formula: &str) -> Result<Comparison> {
        Compare::default().run(self, formula)
    }
}

/// The angle between two models' weights on standardised terms, with each term's weights centred over the classes.
fn angle(models: &[Model], control: &Control) -> Result<Option<f64>> {
    let mut linear = models.iter().filter_map(|model| Some((model, model.parameters().rule().linear()?)));
    let Some(((first, a), (second, b))) = linear.next().zip(linear.next()) else { return Ok(None) };
    let (Ok(training), true) =
        (first.training(), first.terms() == second.terms() && first.classes() == second.classes())
    else {
        return Ok(None);
    };
    let sd = Spread::of(training.data(control))?.sd;
    let direction = |weights: Matrix| {
        weights.map_with_location(|j, _, weight| (weight - weights.row(j).mean()) * sd[j]).normalize()
    };
    let [a, b] = [a, b].map(|affine| direction(affine.per_class(&affine.centre, first.classes().len())));
    // The half-angle form keeps its digits when the two nearly agree.
    Ok(Some(2.0 * (&a - &b).norm().atan2((&a + &b).norm()).to_degrees()).filter(|angle| angle.is_finite()))
}

/// The models' notes, each said once, with the model's name unless all share it.
fn gather_notes(models: &[Model], more: &[String]) -> Vec<String> {
    let mut notes: Vec<String> = Vec::new();
    let own = models.iter().flat_map(|model| {
        let attributed = |note: &String| match models.iter().all(|other| other.notes().contains(note)) {
            true => note.clone(),
            false => format!("{}: {note}", model.name()),
        };
        model.notes().iter().map(attributed).collect::<Vec<_>>()
    });
    for note in own.chain(more.iter().cloned()) {
        if !notes.contains(&note) {
            notes.push(note);
        }
    }
    notes
}

/// Each fitted model's formula read from `frame`, or from its own, once it is known that their scores can be compared.
pub(super) fn shared_problems(
    models: &[&Model],
    frame: Option<&Frame>,
    reserved: &[&str],
    same_frame: bool,
) -> Result<Vec<Arc<Problem>>> {
    let problem_of = |model: &&Model| match frame {
        Some(frame) if !model.was_fitted_to(frame) => {
            Ok(Arc::new(Problem::new(frame, &model.encoding().formula, &model.recipe().handling, reserved)?))
        }
        _ => Ok(model.training()?.problem.clone()),
    };
    let problems = models.iter().map(problem_of).collect::<Result<Vec<_>>>()?;
    for (model, problem) in models.iter().zip(&problems).skip(1) {
        let pair = listed([models[0].name(), model.name()], 2);
        let (first, sorted) =
            (&problems[0], |classes: &[String]| classes.iter().cloned().collect::<std::collections::BTreeSet<_>>());
        ensure!(
            problem.formula.target == first.formula.target && sorted(&problem.classes) == sorted(&first.classes),
            "{pair} predict different targets or classes, so their scores cannot be compared; fit both to one"
        );
        ensure!(
            !same_frame || problem.frame.is(&first.frame),
            "{pair} were fitted to different frames; name one with `data=`"
        );
        ensure!(
            problem.handling.weight_column() == first.handling.weight_column(),
            "{pair} weigh the rows differently, so their scores cannot be compared; give both the same `weights=`"
        );
    }
    Ok(problems)
}

impl Compare {
    setters! {
        /// A number of folds, or the name of a column that gives each row's fold.
        folds: Some(impl Into<Folds>),
        /// Scores on this frame in place of cross-validating.
        test: Some(Frame),
        /// Another seed gives other folds.
        seed: Some(u64),
        /// Lets another thread watch and stop the work.
        control: (Control),
    }

    /// Adds a model to compare. Without any, they are LDA and logistic regression.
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
        let recipes = if self.recipes.is_empty() {
            vec![Lda::default().into(), Logistic::default().into()]
        } else {
            self.recipes.clone()
        };
        ensure!(recipes.len() >= 2, "a comparison needs two or more models, as in `models=[lda, logistic]`");
        let (mut models, mut problems) = (Vec::<Model>::new(), Vec::<Arc<Problem>>::new());
        for recipe in recipes {
            let problem = match problems.iter().find(|problem| problem.handling == recipe.handling) {
                Some(problem) => problem.clone(),
                None => Arc::new(Problem::new(frame, formula, &recipe.handling, self.fold_column().as_slice())?),
            };
            let (kind, model) = (recipe.method.kind(), Model::fit(recipe, problem.clone(), &self.control)?);
            let earlier = models.iter().filter(|model| model.kind() == kind).count();
            models.push(if earlier == 0 { model } else { model.named(&format!("{kind}{}", earlier + 1)) });
            problems.push(problem);
        }
        self.judge(models, &problems)
    }

    /// Compares fitted models, by fitting their recipes again in each fold of `frame`, or of the frame that they were
    /// fitted to. With a [test frame](Self::test) they are scored as they are.
    pub fn run_fitted(&self, models: &[&Model], frame: Option<&Frame>) -> Result<Comparison> {
        ensure!(models.len() >= 2, "a comparison needs two or more models, or a formula");
        let problems = shared_problems(models, frame, self.fold_column().as_slice(), self.test.is_none())?;
        self.judge(models.iter().map(|&model| model.clone()).collect(), &problems)
    }

    fn fold_column(&self) -> Option<&str> {
        if let Some(Folds::Column(name)) = &self.folds { Some(name) } else { None }
    }

    fn cross_validate(&self, models: &[Model], problems: &[Arc<Problem>]) -> Result<(Contest, usize)> {
        let first = &problems[0];
        let rows = common_rows(&problems.iter().map(|problem| &problem.rows).collect::<Vec<_>>(), first.frame.rows());
        let counts = first.weights_are_counts;
        let mut sizes = vec![0.0; rows[0].classes()];
        rows[0]
            .labels()
            .iter()
            .enumerate()
            .for_each(|(p, &label)| sizes[label as usize] += if counts { rows[0].weight(p) } else { 1.0 });
        if let Some(class) = sizes.iter().position(|&size| size < 2.0) {
            bail!(
                "the class \"{}\" has {}, so it cannot be both learnt and tested; `filter` it out, or merge it with another",
                first.classes[class],
                counted(sizes[class] as usize, "usable row")
            );
        }
        let dependence = crate::data::groups::Dependence::of(first, None, None)?;
        let random = |folds: usize| {
            Partition::new(&rows[0], &dependence, Some(folds), counts, self.seed.unwrap_or(DEFAULT_SEED), 0)
        };
        let partition = match &self.folds {
            Some(Folds::Column(name)) => Partition::by_column(&rows[0], &first.frame, name)?,
            Some(Folds::Count(folds)) => random(*folds)?,
            None => random(DEFAULT_FOLDS.min(sizes.iter().sum::<f64>() as usize))?,
        };
        let mut contest = Contest::over_folds(models, problems, &rows, &partition, &self.control)?;
        if problems.iter().any(|problem| problem.rows.len() > contest.rows) {
            contest
                .notes
                .push(format!("The scores are over the {} that every model can use.", counted(contest.rows, "row")));
        }
        for (model, record) in models.iter().zip(&contest.records).filter(|(_, record)| record.unconverged_folds > 0) {
            contest.notes.push(format!(
                "{} did not converge in {}.",
                model.name(),
                counted(record.unconverged_folds, "fold")
            ));
        }
        Ok((contest, partition.len()))
    }

    fn judge(&self, models: Vec<Model>, problems: &[Arc<Problem>]) -> Result<Comparison> {
        let (first, control) = (&problems[0], &self.control);
        let (contest, folds) = match &self.test {
            Some(_) if self.folds.is_some() => bail!("`test=` takes the place of cross-validation; leave out `folds=`"),
            Some(test) => (Contest::on_test(&models, first.rows.class_totals(), test, control)?, None),
            None => self.cross_validate(&models, problems).map(|(contest, folds)| (contest, Some(folds)))?,
        };
        let encoding = crate::data::encoding::Encoding::learn(first, &first.rows)?;
        let data = Data { design: &encoding.bind(&first.inputs)?, rows: &first.rows, control };
        let left_out =
            if models[0].was_fitted_to(&first.frame) { models[0].summary().left_out.as_slice() } else { &[] };
        let size = if first.weights_are_counts { first.rows.total() } else { first.rows.len() as f64 };

        let contender = |number: usize, name: &str| {
            let (record, unknown) = (&contest.records[number], Score { value: f64::NAN, margin: None });
            let [accuracy, log_loss, brier, auc] = record.scores;
            Contender {
                name: name.to_owned(),
                accuracy: accuracy.unwrap_or(unknown),
                log_loss,
                brier,
                auc,
                separated_folds: record.separated_folds,
            }
        };
        let verdict = verdict::judge(&models, &contest);
        Ok(Comparison {
            contenders: models.iter().enumerate().map(|(number, model)| contender(number, model.name())).collect(),
            baseline: contender(models.len(), "baseline"),
            frame: self.test.as_ref().unwrap_or(&first.frame).name().to_owned(),
            rows: contest.rows,
            folds,
            angle: angle(&models, control)?,
            assumption: Assumption::check(data, &encoding, left_out, size)?,
            bayes_error: self
                .test
                .as_ref()
                .unwrap_or(&first.frame)
                .truth_of(&first.formula.target)
                .map(|truth| truth.bayes_error()),
            difference: verdict.difference,
            winner: verdict.winner.map(|best| models[best].name().to_owned()),
            verdict: verdict.sentence,
            notes: gather_notes(&models, &contest.notes),
            models,
        })
    }
}
