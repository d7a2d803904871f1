//! Held-out scores with their uncertainty, from folds or from a test frame.

use super::metrics::{Ranking, Tally, mean_and_sd, mean_auc, row_scores};
use super::{Difference, Score};
use crate::base::words::counted;
use crate::base::{Control, Result, ensure};
use crate::data::Frame;
use crate::data::folds::Partition;
use crate::data::problem::Problem;
use crate::model::{Model, Purpose, Scores};
use crate::numeric::special::{Z_95, t_95};
use crate::numeric::{Data, Rows, Subset, map_tasks};
use std::sync::Arc;

/// A model's or the baseline's record on rows that it did not see.
pub(super) struct Record {
    /// Accuracy, log loss, Brier score and AUC.
    pub scores: [Option<Score>; 4],
    /// The error rate and the log loss of each unit that is paired across models: a fold, or a test row.
    units: Vec<[f64; 2]>,
    pub separated_folds: Option<usize>,
    pub unconverged_folds: usize,
}

/// The records of the models and then of the baseline.
pub(super) struct Contest {
    pub records: Vec<Record>,
    pub rows: usize,
    /// The test rows and their number of observations. Without them, the units are folds.
    test: Option<(Rows, f64)>,
    pub notes: Vec<String>,
}

/// Half the 95% interval of a mean over k folds: t(k − 1)·sd·√(1/k + 1/(k − 1)). The second term allows for the
/// training rows that folds share (Nadeau and Bengio).
fn fold_margin(values: &[f64]) -> f64 {
    let k = values.len() as f64;
    t_95(k - 1.0) * mean_and_sd(values).1 * (1.0 / k + 1.0 / (k - 1.0)).sqrt()
}

/// The same scores for `rows` rows: the log of each class's share of `totals`.
fn baseline_scores(totals: &[f64], rows: usize) -> Scores {
    let row: Vec<f64> = totals.iter().map(|total| (total / totals.iter().sum::<f64>()).ln()).collect();
    Scores { classes: totals.len(), probabilistic: true, values: row.repeat(rows) }
}

/// The rows that every list has, in each list's own labelling.
pub(crate) fn common_rows(lists: &[&Rows], table_rows: usize) -> Vec<Rows> {
    if lists.iter().all(|rows| rows.len() == lists[0].len() && rows.index() == lists[0].index()) {
        return lists.iter().map(|&rows| rows.clone()).collect();
    }
    let mut votes = vec![0; table_rows];
    lists.iter().for_each(|rows| (0..rows.len()).for_each(|position| votes[rows.row(position)] += 1));
    lists.iter().map(|rows| rows.filter(|position| votes[rows.row(position)] == lists.len())).collect()
}

/// One model's result in one fold.
struct Outcome {
    tally: Tally,
    auc: Option<f64>,
    /// Kept only when the AUC must be pooled.
    rankings: Vec<Ranking>,
    separated: Option<bool>,
    converged: bool,
}

impl Record {
    fn over_folds(outcomes: &[&Outcome]) -> Self {
        let pooled = outcomes[1..].iter().fold(outcomes[0].tally.clone(), |sum, outcome| sum.plus(&outcome.tally));
        let score = |which: usize| {
            let by_fold: Vec<f64> = outcomes.iter().filter_map(|outcome| outcome.tally.mean(which)).collect();
            pooled.mean(which).map(|value| Score { value, margin: Some(fold_margin(&by_fold)) })
        };
        let auc = match outcomes.iter().map(|outcome| outcome.auc).collect::<Option<Vec<f64>>>() {
            Some(areas) => Some(Score { value: mean_and_sd(&areas).0, margin: Some(fold_margin(&areas)) }),
            None => {
                let mut rankings = vec![Ranking::default(); outcomes[0].rankings.len()];
                outcomes.iter().for_each(|outcome| {
                    rankings.iter_mut().zip(&outcome.rankings).for_each(|(all, more)| all.absorb(more))
                });
                mean_auc(rankings.into_iter()).map(|value| Score { value, margin: None })
            }
        };
        Self {
            scores: [score(0), score(1), score(2), auc],
            units: outcomes
                .iter()
                .map(|Outcome { tally, .. }| [1.0 - tally.sums[0] / tally.total, tally.sums[1] / tally.total])
                .collect(),
            separated_folds: outcomes.iter().map(|outcome| outcome.separated.map(usize::from)).sum(),
            unconverged_folds: outcomes.iter().filter(|outcome| !outcome.converged).count(),
        }
    }

    fn over_rows(scores: &Scores, rows: &Rows, size: f64, threshold: f64) -> Self {
        let (tally, cut) = (Tally::of(scores, rows, threshold), scores.cut(threshold));
        let score = |which: usize| {
            let variance = |mean: f64| (tally.squares[which] / tally.total - mean * mean).max(0.0) / (size - 1.0);
            tally.mean(which).map(|value| Score { value, margin: Some(t_95(size - 1.0) * variance(value).sqrt()) })
        };
        // Hanley and McNeil's standard error, which holds for two classes.
        let auc_margin =
            |a: f64| match rows.class_totals().iter().map(|total| total * size / tally.total).collect::<Vec<_>>()[..] {
                [n0, n1] => {
                    let spread = a * (1.0 - a)
                        + (n1 - 1.0) * (a / (2.0 - a) - a * a)
                        + (n0 - 1.0) * (2.0 * a * a / (1.0 + a) - a * a);
                    Some(Z_95 * (spread / (n0 * n1)).sqrt())
                }
                _ => None,
            };
        let auc = mean_auc(Ranking::for_auc(scores, rows)).map(|value| Score { value, margin: auc_margin(value) });
        let unit = |(row, &label): (&[f64], &u32)| {
            let [hit, log_loss, _] = row_scores(row, label as usize, Scores::decide(row, cut));
            [1.0 - hit, log_loss]
        };
        let units = scores.rows().zip(rows.labels()).map(unit).collect();
        Self { scores: [score(0), score(1), score(2), auc], units, separated_folds: None, unconverged_folds: 0 }
    }
}

impl Contest {
    /// Fits every recipe afresh in every fold. `rows` holds the common rows, once for each model.
    pub fn over_folds(
        models: &[Model],
        problems: &[Arc<Problem>],
        rows: &[Rows],
        partition: &Partition,
        control: &Control,
    ) -> Result<Self> {
        let (recipes, pool_auc) =
            (models.iter().map(Model::recipe).collect::<Vec<_>>(), !partition.spreads_classes(&rows[0]));
        let run_fold = |fold: usize, control: &Control| {
            let (first, mut outcomes) = (partition.fold(fold, &rows[0]), Vec::new());
            // The test rows by the terms of a model that was fitted to all the rows. Models of one problem share them.
            let mut held_out: Option<Subset> = None;
            for (number, (recipe, problem)) in recipes.iter().zip(problems).enumerate() {
                let (train, test) =
                    if problem.classes == problems[0].classes { &first } else { &partition.fold(fold, &rows[number]) };
                let context = || format!("fitting {} without fold {}", models[number].name(), partition.names[fold]);
                let whole = models[number].training().ok().filter(|training| Arc::ptr_eq(&training.problem, problem));
                if number == 0 || !Arc::ptr_eq(problem, &problems[number - 1]) || held_out.is_none() {
                    drop(held_out);
                    held_out = whole.map(|whole| whole.data(control).with_rows(test).compact(problem.frame.rows()));
                }
                let held_out = held_out.as_ref().filter(|_| whole.is_some());
                let purpose =
                    held_out.map_or(Purpose::Trial, |held_out| Purpose::Fold { of: &models[number], held_out });
                let (encoding, design, estimate) =
                    recipe.train(problem, train, purpose, control).map_err(|error| error.during(context()))?;
                let same_terms = held_out.filter(|_| encoding.variables == models[number].encoding().variables);
                let scored =
                    same_terms.map_or(Data { design: &design, rows: test, control }, |rows| rows.data(control));
                let scores = estimate.parameters.scores(scored)?;
                let rankings = Ranking::for_auc(&scores, test);
                let (auc, rankings) =
                    if pool_auc { (None, rankings.collect()) } else { (mean_auc(rankings), Vec::new()) };
                let (separated, converged) = (estimate.summary.separated, estimate.summary.converged);
                outcomes.push(Outcome {
                    tally: Tally::of(&scores, test, recipe.threshold),
                    auc,
                    rankings,
                    separated,
                    converged,
                });
            }
            // The baseline scores all rows of a class alike, so one row for each class stands for them.
            let (train, test) = &first;
            let classes = test.classes();
            let by_class =
                Rows::new(None, Arc::new((0..classes as u32).collect()), Some(test.class_totals().to_vec()), classes);
            let tally = Tally::of(&baseline_scores(train.class_totals(), classes), &by_class, 0.5);
            outcomes.push(Outcome { tally, auc: Some(0.5), rankings: Vec::new(), separated: None, converged: true });
            Ok(outcomes)
        };
        let cells = rows[0].len() * models.iter().map(|model| model.encoding().terms.len() + 1).max().unwrap_or(1);
        let folds = map_tasks("cross-validating", partition.len(), cells, control, run_fold)?;
        let record =
            |number: usize| Record::over_folds(&folds.iter().map(|outcomes| &outcomes[number]).collect::<Vec<_>>());
        let notes = pool_auc
            .then(|| "Some fold lacks a class, so the AUC is pooled over the folds.".to_owned())
            .into_iter()
            .collect();
        Ok(Self { records: (0..=models.len()).map(record).collect(), rows: rows[0].len(), test: None, notes })
    }

    /// Scores the fitted models on the rows of `test` that all of them can score.
    pub fn on_test(models: &[Model], training_totals: &[f64], test: &Frame, control: &Control) -> Result<Self> {
        let apply = |model: &Model| model.encoding().apply_labelled(test, model.recipe().handling.weight_column());
        let applied = models.iter().map(apply).collect::<Result<Vec<_>>>()?;
        let rows = common_rows(&applied.iter().map(|(_, rows, _)| rows).collect::<Vec<_>>(), test.rows());
        let counts = rows[0].weights().is_none_or(|weights| weights.iter().all(|weight| weight.fract() == 0.0));
        let size = if counts { rows[0].total() } else { rows[0].len() as f64 };
        ensure!(
            size >= 2.0,
            "`{}` has {} that every model can score; a comparison needs more",
            test.name(),
            counted(rows[0].len(), "row")
        );
        let (mut records, mut notes) = (Vec::new(), Vec::new());
        for ((model, (design, _, more)), rows) in models.iter().zip(applied).zip(&rows) {
            let scores = model.parameters().scores(Data { design: &design, rows, control })?;
            records.push(Record::over_rows(&scores, rows, size, model.recipe().threshold));
            notes.extend(more);
        }
        records.push(Record::over_rows(&baseline_scores(training_totals, rows[0].len()), &rows[0], size, 0.5));
        if models.iter().any(|model| model.was_fitted_to(test)) {
            notes.push("The test rows are the training rows, so the scores flatter the models; leave out `test=` to cross-validate.".into());
        }
        Ok(Self { records, rows: rows[0].len(), test: Some((rows[0].clone(), size)), notes })
    }

    /// Record `a`'s log loss (or else its error rate) minus record `b`'s, unit by unit.
    pub fn difference(&self, a: usize, b: usize, log_loss: bool) -> Difference {
        let pairs = self.records[a].units.iter().zip(&self.records[b].units);
        let gaps: Vec<f64> = pairs.map(|(a, b)| a[usize::from(log_loss)] - b[usize::from(log_loss)]).collect();
        let (estimate, margin) = match &self.test {
            None => (mean_and_sd(&gaps).0, fold_margin(&gaps)),
            Some((rows, size)) => {
                let mean_of = |value: &dyn Fn(f64) -> f64| {
                    gaps.iter().enumerate().map(|(p, &gap)| rows.weight(p) * value(gap)).sum::<f64>() / rows.total()
                };
                let mean = mean_of(&|gap| gap);
                (mean, t_95(size - 1.0) * (mean_of(&|gap| (gap - mean).powi(2)) / (size - 1.0)).sqrt())
            }
        };
        Difference { estimate, low: estimate - margin, high: estimate + margin }
    }
}
