//! Repeated cross-validation: every model is fitted afresh in every fold, and scored on the rows that it left out.

use super::Score;
use super::entrant::Entrant;
use super::metrics::{Metric, Ranking, Tally, mean_and_sd, mean_auc};
use super::record::{Contest, Losses, Record, Units, auc_margin, baseline_scores, loss_cap};
use crate::base::{Control, Result};
use crate::data::folds::Partition;
use crate::model::{Purpose, Recipe, Scores, Summary, Trained};
use crate::numeric::{Data, Rows, Subset, map_tasks};
use std::f64::consts::SQRT_2;
use std::sync::Arc;

/// The folds of a comparison.
#[derive(Clone)]
pub(super) struct CrossValidation {
    /// One for each repeat, each with as many folds.
    pub partitions: Arc<Vec<Partition>>,
    /// How many independent observations the rows stand for: rows, counts or groups.
    pub observations: f64,
    /// Rows of the frame that are neither trained on nor tested.
    pub set_aside: Vec<usize>,
}

/// One model's predictions of one fold's test rows.
struct Predictions {
    scores: Scores,
    test: Rows,
    summary: Summary,
}

/// What is kept of [`Predictions`] to make a record.
struct FoldResult {
    tally: Tally,
    capped_log_loss: f64,
    ranking: FoldRanking,
    separated: Option<bool>,
    converged: bool,
    fallback: bool,
}

enum FoldRanking {
    /// The fold's own AUC.
    Area(Option<f64>),
    /// Some fold lacks a class, so the rankings are kept to be pooled.
    Kept(Vec<Ranking>),
}

/// The results in one fold.
struct Fold {
    models: Vec<FoldResult>,
    baseline: FoldResult,
    test_rows: usize,
}

impl FoldResult {
    fn of(
        Predictions {
            scores,
            test,
            summary,
        }: Predictions,
        threshold: f64,
        cap: f64,
        pool_auc: bool,
    ) -> Self {
        let capped = |(position, row): (usize, &[f64])| {
            test.weight(position) * (-row[test.labels()[position] as usize]).min(cap)
        };
        let rankings = Ranking::for_auc(&scores, &test);
        Self {
            tally: Tally::of(&scores, &test, threshold),
            capped_log_loss: scores.rows().enumerate().map(capped).sum::<f64>() / test.total(),
            ranking: if pool_auc {
                FoldRanking::Kept(rankings.collect())
            } else {
                FoldRanking::Area(mean_auc(rankings))
            },
            separated: summary.separated,
            converged: summary.converged,
            fallback: summary.fallback,
        }
    }

    /// The baseline scores all rows of a class alike, so one row for each class stands for them.
    fn of_baseline(train: &Rows, test: &Rows, cap: f64) -> Self {
        let classes = test.classes();
        let labels = Arc::new((0..classes as u32).collect());
        let predictions = Predictions {
            scores: baseline_scores(train.class_totals(), classes),
            test: Rows::new(None, labels, Some(test.class_totals().to_vec()), classes),
            summary: Summary {
                converged: true,
                ..Summary::default()
            },
        };
        Self {
            ranking: FoldRanking::Area(Some(0.5)),
            ..Self::of(predictions, 0.5, cap, false)
        }
    }

    fn losses(&self) -> Losses {
        Losses {
            error_rate: 1.0 - self.tally.accuracy(),
            log_loss: self.tally.sums.log_loss / self.tally.total,
            capped_log_loss: self.capped_log_loss,
        }
    }
}

/// The AUC of one repeat's folds, taken together.
fn pooled_auc(folds: &[&FoldResult]) -> Option<f64> {
    let mut pooled: Vec<Ranking> = Vec::new();
    for fold in folds {
        let FoldRanking::Kept(rankings) = &fold.ranking else {
            return None;
        };
        pooled.resize_with(rankings.len(), Ranking::default);
        pooled
            .iter_mut()
            .zip(rankings)
            .for_each(|(all, more)| all.absorb(more));
    }
    mean_auc(pooled.into_iter())
}

impl CrossValidation {
    pub fn folds(&self) -> usize {
        self.partitions[0].len()
    }

    pub fn repeats(&self) -> usize {
        self.partitions.len()
    }

    /// The training rows and the test rows of a fold. Folds are numbered on through the repeats.
    fn split(&self, number: usize, rows: &Rows) -> (Rows, Rows) {
        let (train, test) =
            self.partitions[number / self.folds()].fold(number % self.folds(), rows);
        if self.set_aside.is_empty() {
            return (train, test);
        }
        let rest =
            |rows: Rows| rows.filter(|position| !self.set_aside.contains(&rows.row(position)));
        (rest(train), rest(test))
    }

    /// Fits each entrant to a fold's training rows, and hands its predictions to `keep`. Returns what was kept, and the
    /// first entrant's training and test rows.
    fn run_fold<T>(
        &self,
        number: usize,
        entrants: &[Entrant],
        control: &Control,
        keep: impl Fn(&Entrant, Predictions) -> T,
    ) -> Result<(Vec<T>, (Rows, Rows))> {
        let first = self.split(number, &entrants[0].rows);
        let mut kept = Vec::new();
        // Entrants of one problem share the copy of its test rows.
        for entrants in entrants.chunk_by(|a, b| Arc::ptr_eq(&a.problem, &b.problem)) {
            let Entrant { problem, rows, .. } = &entrants[0];
            let (train, test) = if kept.is_empty() {
                &first
            } else {
                &self.split(number, rows)
            };
            let mut held_out: Option<Subset> = None;
            for entrant in entrants {
                let whole = entrant
                    .model
                    .training()
                    .ok()
                    .filter(|training| Arc::ptr_eq(&training.problem, problem));
                let held_out = whole.map(|whole| {
                    &*held_out.get_or_insert_with(|| {
                        whole
                            .data(control)
                            .with_rows(test)
                            .compact(problem.frame.rows())
                    })
                });
                let predictions =
                    predict(entrant, train, test, held_out, control).map_err(|error| {
                        let fold = &self.partitions[0].names[number % self.folds()];
                        error.during(format!(
                            "fitting {} without fold {fold}",
                            entrant.model.name()
                        ))
                    })?;
                kept.push(keep(entrant, predictions));
            }
        }
        Ok((kept, first))
    }

    /// Runs `job` on every fold of every repeat.
    fn map_folds<T: Send>(
        &self,
        entrants: &[Entrant],
        control: &Control,
        job: impl Fn(usize, &Control) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let width = entrants
            .iter()
            .map(|entrant| entrant.model.encoding().terms.len() + 1)
            .max()
            .unwrap_or(1);
        map_tasks(
            "cross-validating",
            self.folds() * self.repeats(),
            entrants[0].rows.len() * width,
            control,
            job,
        )
    }

    pub fn contest(&self, entrants: &[Entrant], control: &Control) -> Result<Contest> {
        let rows = &entrants[0].rows;
        let pool_auc = !self
            .partitions
            .iter()
            .all(|partition| partition.spreads_classes(rows));
        let cap = loss_cap(rows.observations());
        let mut folds = self.map_folds(entrants, control, |number, control| {
            let keep = |entrant: &Entrant, found| {
                FoldResult::of(found, entrant.recipe.threshold, cap, pool_auc)
            };
            let (models, (train, test)) = self.run_fold(number, entrants, control, keep)?;
            Ok(Fold {
                models,
                baseline: FoldResult::of_baseline(&train, &test, cap),
                test_rows: test.len(),
            })
        })?;
        // A row's counts may be dealt to several folds, and the earliest rows of ordered folds are in none.
        let tested = folds[..self.folds()]
            .iter()
            .map(|fold| fold.test_rows)
            .sum::<usize>();
        // A fold may have held nothing but a row that is set aside.
        folds.retain(|fold| fold.test_rows > 0);

        let class_sizes: Vec<f64> = rows
            .class_totals()
            .iter()
            .map(|total| total * self.observations / rows.total())
            .collect();
        let record = |results: Vec<&FoldResult>| self.record(&results, &class_sizes);
        let models = (0..entrants.len())
            .map(|place| record(folds.iter().map(|fold| &fold.models[place]).collect()));
        let note = pool_auc
            .then(|| "Some fold lacks a class, so the AUC is pooled over the folds.".to_owned());
        Ok(Contest {
            models: models.collect(),
            baseline: record(folds.iter().map(|fold| &fold.baseline).collect()),
            units: Units::Folds(self.folds()),
            rows: tested.min(rows.len() - self.set_aside.len()),
            notes: note.into_iter().collect(),
        })
    }

    fn record(&self, results: &[&FoldResult], class_sizes: &[f64]) -> Record {
        let units = Units::Folds(self.folds());
        let pooled = results[1..]
            .iter()
            .fold(results[0].tally.clone(), |sum, result| {
                sum.plus(&result.tally)
            });
        let score = |metric: Metric| {
            let by_fold: Vec<f64> = results
                .iter()
                .filter_map(|result| result.tally.mean(metric))
                .collect();
            pooled.mean(metric).map(|value| Score {
                value,
                margin: Some(units.mean_and_margin(&by_fold).1),
            })
        };
        let own_area = |result: &&FoldResult| {
            if let FoldRanking::Area(area) = result.ranking {
                area
            } else {
                None
            }
        };
        let by_fold: Vec<f64> = results.iter().filter_map(own_area).collect();
        let by_repeat: Vec<f64> = results
            .chunks(results.len() / self.repeats())
            .filter_map(pooled_auc)
            .collect();
        let auc = if !by_fold.is_empty() {
            let (value, margin) = units.mean_and_margin(&by_fold);
            Some(Score {
                value,
                margin: Some(margin),
            })
        } else if !by_repeat.is_empty() {
            // Shared training rows about double the variance, as they do in the interval over folds.
            let value = mean_and_sd(&by_repeat).0;
            Some(Score {
                value,
                margin: Some(SQRT_2 * auc_margin(value, class_sizes)),
            })
        } else {
            None
        };
        Record {
            accuracy: score(Metric::Accuracy).expect("every model has an accuracy"),
            log_loss: score(Metric::LogLoss),
            brier: score(Metric::Brier),
            auc,
            losses: results.iter().map(|result| result.losses()).collect(),
            separated_folds: results
                .iter()
                .map(|result| result.separated.map(usize::from))
                .sum(),
            unconverged_folds: results.iter().filter(|result| !result.converged).count(),
            fallback: results.iter().any(|result| result.fallback),
        }
    }

    /// An entrant's predictions in every fold, one after another. The repeats share each row's weight between them.
    pub fn predictions(&self, entrant: &Entrant, control: &Control) -> Result<(Scores, Rows)> {
        let entrants = std::slice::from_ref(entrant);
        let folds = self.map_folds(entrants, control, |number, control| {
            Ok(self
                .run_fold(number, entrants, control, |_, predictions| predictions)?
                .0)
        })?;
        let classes = entrant.rows.classes();
        let mut all = Scores {
            classes,
            probabilistic: true,
            values: Vec::new(),
        };
        let mut labels = Vec::new();
        let mut weights = Vec::new();
        for Predictions { scores, test, .. } in folds.into_iter().flatten() {
            all.probabilistic = scores.probabilistic;
            all.values.extend(scores.values);
            labels.extend(test.labels());
            weights.extend(
                (0..test.len()).map(|position| test.weight(position) / self.repeats() as f64),
            );
        }
        Ok((
            all,
            Rows::new(None, Arc::new(labels), Some(weights), classes),
        ))
    }
}

/// Fits an entrant to `train` and scores `test`. `held_out` is `test` by the terms of the entrant's own model.
fn predict(
    entrant: &Entrant,
    train: &Rows,
    test: &Rows,
    held_out: Option<&Subset>,
    control: &Control,
) -> Result<Predictions> {
    let Entrant {
        model,
        recipe,
        problem,
        ..
    } = entrant;
    let whole = model
        .training()
        .ok()
        .and_then(|training| training.warm_start.as_ref());
    let purpose = whole
        .zip(held_out)
        .map_or(Purpose::Trial, |(whole, held_out)| Purpose::Fold {
            whole,
            held_out,
        });
    let mut trained = recipe.train(problem, train, purpose, control)?;
    if let Some(method) = entrant.tuned.clone()
        && trained.estimate.summary.fallback
    {
        let separated = trained.estimate.summary.separated;
        trained = Recipe {
            method,
            ..recipe.clone()
        }
        .train(problem, train, Purpose::Trial, control)?;
        trained.estimate.summary.separated = separated;
    }
    let Trained {
        encoding,
        design,
        estimate,
    } = trained;
    let data = match held_out {
        Some(copy) if encoding.variables == model.encoding().variables => copy.data(control),
        _ => Data {
            design: &design,
            rows: test,
            control,
        },
    };
    Ok(Predictions {
        scores: estimate.parameters.scores(data)?,
        test: test.clone(),
        summary: estimate.summary,
    })
}
