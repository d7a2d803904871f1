//! The two ways to score models on rows that they did not see: folds, or a test frame.

use super::cross_validation::CrossValidation;
use super::entrant::{Entrant, common_rows};
use super::record::{Contest, Record, Units, baseline_scores};
use crate::base::words::counted;
use crate::base::{Control, Result, ensure};
use crate::data::Frame;
use crate::model::{Model, Scores};
use crate::numeric::{Data, Rows, Subset};

#[derive(Clone)]
pub(super) enum Holdout {
    Folds(CrossValidation),
    Test(TestFrame),
}

/// A frame on which fitted models are scored as they are.
#[derive(Clone)]
pub(super) struct TestFrame {
    pub frame: Frame,
    /// The rows that every model can score, but for any that are set aside.
    kept: Vec<bool>,
    notes: Vec<String>,
}

impl TestFrame {
    pub fn new(frame: &Frame, entrants: &[Entrant]) -> Result<Self> {
        let frame = &entrants[0].model.encoding().by_outcome(frame)?;
        let mut lists = Vec::new();
        let mut notes = Vec::new();
        for Entrant { model, recipe, .. } in entrants {
            let (_, rows, more) = model
                .encoding()
                .apply_labelled(frame, recipe.handling.weight_column())?;
            lists.push(rows);
            notes.extend(more);
        }
        if entrants
            .iter()
            .any(|entrant| entrant.model.was_fitted_to(frame))
        {
            notes.push(
                "The test rows are the training rows, so the scores flatter the models; leave out `test=` to cross-validate."
                    .into(),
            );
        }
        let rows = common_rows(&lists.iter().collect::<Vec<_>>(), frame.rows()).swap_remove(0);
        let mut kept = vec![false; frame.rows()];
        (0..rows.len()).for_each(|position| kept[rows.row(position)] = true);
        Ok(Self {
            frame: frame.clone(),
            kept,
            notes,
        })
    }

    /// The test rows by a model's terms.
    pub fn read(&self, model: &Model) -> Result<Subset> {
        let (design, rows, _) = model
            .encoding()
            .apply_labelled(&self.frame, model.recipe().handling.weight_column())?;
        Ok(Subset {
            design,
            rows: rows.filter(|position| self.kept[rows.row(position)]),
        })
    }

    fn predictions(&self, model: &Model, control: &Control) -> Result<(Scores, Rows)> {
        let Subset { design, rows } = self.read(model)?;
        Ok((
            model.parameters().scores(Data {
                design: &design,
                rows: &rows,
                control,
            })?,
            rows,
        ))
    }

    fn contest(&self, entrants: &[Entrant], control: &Control) -> Result<Contest> {
        let first = &entrants[0];
        let rows = self.read(&first.model)?.rows;
        let rows = rows.with_counts(first.rows.are_counts());
        let size = rows.observations();
        ensure!(
            size >= 2.0,
            "`{}` has {} that every model can score; a comparison needs more",
            self.frame.name(),
            counted(rows.len(), "row")
        );
        let record = |Entrant { model, recipe, .. }: &Entrant| {
            let (scores, rows) = self.predictions(model, control)?;
            Ok(Record {
                fallback: model.summary().fallback,
                ..Record::over_rows(&scores, &rows, size, recipe.threshold)
            })
        };
        let guesses = baseline_scores(first.problem.rows.class_totals(), rows.len());
        Ok(Contest {
            models: entrants.iter().map(record).collect::<Result<_>>()?,
            baseline: Record::over_rows(&guesses, &rows, size, 0.5),
            rows: rows.len(),
            units: Units::Rows { rows, size },
            notes: self.notes.clone(),
        })
    }
}

impl Holdout {
    pub fn contest(&self, entrants: &[Entrant], control: &Control) -> Result<Contest> {
        match self {
            Self::Folds(folds) => folds.contest(entrants, control),
            Self::Test(test) => test.contest(entrants, control),
        }
    }

    /// The predictions behind an entrant's record. They are made again when wanted, since keeping them would take
    /// memory from every comparison.
    pub fn predictions(&self, entrant: &Entrant, control: &Control) -> Result<(Scores, Rows)> {
        match self {
            Self::Folds(folds) => folds.predictions(entrant, control),
            Self::Test(test) => test.predictions(&entrant.model, control),
        }
    }

    /// The same folds or test rows, less these rows of the frame.
    pub fn without(&self, rows: &[usize]) -> Self {
        let mut rest = self.clone();
        match &mut rest {
            Self::Folds(folds) => folds.set_aside.extend(rows),
            Self::Test(test) => rows.iter().for_each(|&row| test.kept[row] = false),
        }
        rest
    }
}
