//! The training rows of one fit. Every fit, in an outer fold or an inner one, is given its task here,
//! which is what keeps held-out rows out of its encoding.

use super::summary::Summary;
use super::warm_start::{FoldStart, WarmStart};
use crate::base::{Control, Result, bail, memory};
use crate::data::encoding::Encoding;
use crate::data::folds::Partition;
use crate::data::groups::Dependence;
use crate::data::problem::Problem;
use crate::data::{Handling, Weights};
use crate::numeric::{Data, Design, Rows, Subset, map_tasks};

/// What any fit may keep for each row: its weight, its place in a sample or an inner fold, and a
/// value being sorted.
const TRAINING_BYTES_PER_ROW: f64 = 24.0;
/// From this many numbers on, a fold with a warm start reads its rows too few times to gain by
/// copying them together.
const MIN_UNCOPIED_CELLS: usize = 1 << 18;

/// What a fit is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// A model that someone will read, and may go on to cross-validate.
    Report,
    /// A fold of a table that was fitted whole. `held_out` is the other rows, by the whole's terms.
    Fold {
        whole: &'a WarmStart,
        held_out: &'a Subset,
    },
    /// Any other fit that will only score rows.
    Trial,
}

#[derive(Clone, Copy)]
pub(crate) struct Task<'a> {
    /// The terms in their own units. Every class has a row.
    pub data: Data<'a>,
    pub encoding: &'a Encoding,
    /// Whether anyone will read the fit. A fold needs no standard errors, history or notes.
    pub reported: bool,
    pub warm_start: Option<&'a FoldStart<'a>>,
    origin: Origin<'a>,
}

/// Where a task's rows come from.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub problem: &'a Problem,
    pub handling: &'a Handling,
    /// As the frame numbers and weighs them. The task's own may be a balanced or renumbered copy.
    pub rows: &'a Rows,
}

/// What was learnt from some training rows, and the design that it gives over the whole frame.
pub(crate) struct Trained<T> {
    pub encoding: Encoding,
    pub design: Design,
    pub estimate: T,
}

impl Origin<'_> {
    pub fn dependence(&self) -> Result<Dependence> {
        Dependence::of(
            self.problem,
            self.handling.groups.as_deref(),
            self.handling.order.as_deref(),
        )
    }

    pub fn is_balanced(&self) -> bool {
        self.handling.weights == Some(Weights::Balanced)
    }

    /// Some rows of the frame, weighted as a fit to the origin's rows weighs their classes.
    fn weighted(&self, rows: &Rows) -> Rows {
        if !self.is_balanced() {
            return rows.clone();
        }
        let share = self.rows.total() / self.rows.classes() as f64;
        let factors: Vec<f64> = self
            .rows
            .class_totals()
            .iter()
            .map(|total| share / total)
            .collect();
        rows.reweighted(&factors)
    }

    /// Learns an encoding from the rows alone, and hands `work` the task of fitting them.
    pub fn train<T>(
        self,
        purpose: Purpose,
        control: &Control,
        work: impl FnOnce(Task, &Design) -> Result<T>,
    ) -> Result<Trained<T>> {
        let problem = self.problem;
        if let Some(class) = self
            .rows
            .class_totals()
            .iter()
            .position(|&total| total == 0.0)
        {
            bail!(
                "no training row has the class \"{}\"; it needs more rows, or `filter` it out",
                problem.classes[class]
            );
        }
        memory::claim(
            self.rows.len() as f64 * TRAINING_BYTES_PER_ROW,
            "this fit",
            memory::FEWER_ROWS,
        )?;
        let encoding = Encoding::learn(problem, self.rows)?;
        let design = encoding.bind(&problem.inputs)?;
        let rows = self.weighted(self.rows);
        let warm_start = match purpose {
            Purpose::Fold { whole, held_out } => {
                whole.for_fold(&encoding, &rows, held_out, control)?
            }
            Purpose::Report | Purpose::Trial => None,
        };
        let data = Data {
            design: &design,
            rows: &rows,
            control,
        };
        let reads_in_place = matches!(purpose, Purpose::Report) || warm_start.is_some();
        let is_large = rows.len() * encoding.terms.len() >= MIN_UNCOPIED_CELLS;
        let copy = (!reads_in_place || !is_large).then(|| data.compact(problem.frame.rows()));
        let task = Task {
            data: copy.as_ref().map_or(data, |copy| copy.data(control)),
            encoding: &encoding,
            reported: matches!(purpose, Purpose::Report),
            warm_start: warm_start.as_ref(),
            origin: self,
        };
        let estimate = work(task, &design)?;
        Ok(Trained {
            encoding,
            design,
            estimate,
        })
    }
}

impl Task<'_> {
    /// Runs `job` on folds of this task's rows, to choose a setting. It gets each fold's own task and
    /// its test rows. Folds keep to the groups or the order of the rows, and one that cannot be both
    /// fitted and tested is skipped.
    pub fn map_inner_folds<T: Send>(
        &self,
        what: &str,
        seed: u64,
        job: impl Fn(Task, Data) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let partition = Partition::inner(self.origin.rows, &self.origin.dependence()?, seed)?;
        let run = |fold: usize, control: &Control| {
            let (train, test) = partition.fold(fold, self.origin.rows);
            if train.class_totals().contains(&0.0) || test.len() == 0 {
                return Ok(None);
            }
            let origin = Origin {
                rows: &train,
                ..self.origin
            };
            let rows = &origin.weighted(&test);
            let trained = origin.train(Purpose::Trial, control, |task, design| {
                job(
                    task,
                    Data {
                        design,
                        rows,
                        control,
                    },
                )
            })?;
            Ok(Some(trained.estimate))
        };
        let cells = self.data.rows.len() * self.data.design.width();
        let folds = map_tasks(what, partition.len(), cells, self.data.control, run)?;
        Ok(folds.into_iter().flatten().collect())
    }

    /// Whether the rows have neither groups nor an order.
    pub fn has_independent_rows(&self) -> Result<bool> {
        let dependence = self.origin.dependence()?;
        Ok(!dependence.is_ordered() && dependence.group_of(0).is_none())
    }

    /// The number of observations.
    pub fn size(&self) -> f64 {
        self.data.rows.observations()
    }

    /// The number of observations in a class.
    pub fn class_size(&self, class: usize) -> f64 {
        self.data.rows.weighted_class_size(class)
    }

    /// Notes that name the columns missing from `varying`, and those of it missing from `kept`. All are ascending.
    pub fn left_out(&self, varying: &[usize], kept: &[usize]) -> Summary {
        let lacks = |columns: &[usize], column: &usize| columns.binary_search(column).is_err();
        let left_out: Vec<usize> = (1..self.data.design.width())
            .filter(|column| lacks(kept, column))
            .collect();
        let (constant, aliased): (Vec<usize>, Vec<usize>) =
            left_out.iter().partition(|column| lacks(varying, column));
        let causes = [
            (constant, "constant"),
            (aliased, "determined by earlier terms"),
        ];
        let told = causes
            .into_iter()
            .filter(|(columns, _)| self.reported && !columns.is_empty());
        let notes = told
            .map(|(columns, cause)| {
                format!("Left out as {cause}: {}.", self.encoding.names(columns))
            })
            .collect();
        Summary {
            left_out,
            notes,
            converged: true,
            ..Summary::default()
        }
    }
}
