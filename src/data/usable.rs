//! Reads a formula's inputs, and decides which columns `.` stands for.

use super::Frame;
use super::coded::Coded;
use super::flaw::{Flaw, MAX_PLAIN_LEVELS, Origin, applied};
use super::formula::{Formula, Substitutes};
use super::identifiers::is_named_identifier;
use super::input::Input;
use super::kind::{Kind, kind_of};
use crate::base::Result;
use crate::base::words::{count, listed};
use crate::numeric::MISSING;
use crate::syntax::Expr;
use polars::prelude::{PlHashMap, Series};

/// The first rows of a long column of text, which show an identifier without the cost of sorting
/// all its values.
const SAMPLE_ROWS: usize = 20_000;

/// Gaps may halve a small class, but must leave it a row to learn from and a row to test.
const MIN_CLASS_ROWS: usize = 2;

/// Gaps must leave a large class a row for each of the usual ten folds.
const AMPLE_CLASS_ROWS: usize = 10;

/// The note names at most this many columns for each reason, and counts the rest.
const MAX_NAMED: usize = 50;

/// The flaw that shows in a column's name, its place or its first rows.
fn evident_flaw(frame: &Frame, column: &Series) -> Result<Option<Flaw>> {
    let name = Some(column.name().as_str());
    let is_text = kind_of(column.dtype()) == Kind::Text;
    if is_named_identifier(column)? {
        return Ok(Some(Flaw::IdentifierName { is_text }));
    }
    if frame
        .facts
        .row_index
        .iter()
        .any(|index| index == column.name().as_str())
        || frame.facts.row_counter.as_deref() == name
    {
        return Ok(Some(Flaw::RowNumbers { is_text }));
    }
    if !is_text || column.len() <= SAMPLE_ROWS || frame.facts.unclear(column.name()).is_some() {
        return Ok(None);
    }
    let sample = column.head(Some(SAMPLE_ROWS));
    let coded = Coded::of(&sample)?;
    if coded.levels.len() <= MAX_PLAIN_LEVELS {
        return Ok(None);
    }
    let flaw = Flaw::of_text(&coded, sample.len() - sample.null_count(), Origin::Dot);
    Ok(flaw.filter(|flaw| matches!(flaw, Flaw::Identifier | Flaw::FreeText | Flaw::ManyLevels)))
}

fn examine(frame: &Frame, expr: &Expr, origin: Origin) -> Result<Result<Input, Flaw>> {
    if origin == Origin::Dot
        && let Some(flaw) = evident_flaw(frame, frame.column(&expr.label())?)?
    {
        return Ok(Err(flaw));
    }
    Input::examine(frame, expr, origin)
}

/// The columns that only name rows or groups of rows, in the frame's order.
pub(crate) fn identifier_columns(frame: &Frame) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for name in frame.columns() {
        if examine(frame, &Expr::name(name), Origin::Dot)?.is_err_and(|flaw| flaw.is_identifier()) {
            found.push(name.to_owned());
        }
    }
    Ok(found)
}

/// One of a formula's inputs, and what became of it.
struct Candidate {
    expr: Expr,
    origin: Origin,
    /// What is read for it, which is another expression if it was mended, and nothing if it cannot
    /// be used.
    reading: Option<(Expr, Input)>,
    flaw: Option<Flaw>,
    /// Whether the formula converts this column itself, as in `. + factor(x)`, so that `.` has
    /// nothing to add or say.
    is_taken_over: bool,
}

impl Candidate {
    fn read(frame: &Frame, formula: &Formula, expr: &Expr) -> Result<Self> {
        let origin = formula.origin(expr);
        let mut candidate = Self {
            expr: expr.clone(),
            origin,
            reading: None,
            flaw: None,
            is_taken_over: false,
        };
        match examine(frame, expr, origin)? {
            Ok(input) => candidate.reading = Some((expr.clone(), input)),
            Err(flaw) => {
                candidate.is_taken_over = origin == Origin::Dot && formula.converts(&expr.label());
                if !candidate.is_taken_over
                    && let Some(mended) = flaw.mended(expr)
                {
                    candidate.reading = Input::examine(frame, &mended, Origin::Named)?
                        .ok()
                        .map(|input| (mended, input));
                }
                candidate.flaw = Some(flaw);
            }
        }
        Ok(candidate)
    }

    /// The term that brings a left-out column back, if the user may well want it.
    fn comeback(&self) -> Option<Expr> {
        match self.flaw.as_ref()? {
            Flaw::IdentifierName { is_text: false } | Flaw::RowNumbers { is_text: false } => {
                Some(self.expr.clone())
            }
            Flaw::ManyLevels => Some(applied("lump", &self.expr)),
            _ => None,
        }
    }
}

/// The rows that are still complete as inputs with gaps are taken in, one at a time.
struct CompleteRows {
    /// Each row's class, or [`MISSING`] once it is incomplete.
    classes: Vec<u32>,
    sizes: Vec<usize>,
    min_sizes: Vec<usize>,
    min_total: usize,
}

impl CompleteRows {
    fn new(target: &Coded, usable: Option<&[bool]>) -> Self {
        let class = |(row, &code): (usize, &u32)| {
            if usable.is_none_or(|usable| usable[row]) {
                code
            } else {
                MISSING
            }
        };
        let classes: Vec<u32> = target.codes.iter().enumerate().map(class).collect();
        let mut sizes = vec![0; target.levels.len()];
        for &class in classes.iter().filter(|&&class| class != MISSING) {
            sizes[class as usize] += 1;
        }
        let min_sizes = sizes
            .iter()
            .map(|size| (size / 2).clamp(MIN_CLASS_ROWS, AMPLE_CLASS_ROWS))
            .collect();
        let min_total = sizes.iter().sum::<usize>().div_ceil(2);
        Self {
            classes,
            sizes,
            min_sizes,
            min_total,
        }
    }

    /// Takes in an input unless that leaves under half of the rows or, if `guards_classes`, too few
    /// of a class.
    fn admit(&mut self, input: &Input, guards_classes: bool) -> bool {
        let mut lost = input.missing_rows();
        lost.retain(|&row| self.classes[row] != MISSING);
        let mut sizes = self.sizes.clone();
        for &row in &lost {
            sizes[self.classes[row] as usize] -= 1;
        }
        let starves = |class: usize| sizes[class] < self.sizes[class].min(self.min_sizes[class]);
        if sizes.iter().sum::<usize>() < self.min_total
            || guards_classes && (0..sizes.len()).any(starves)
        {
            return false;
        }
        for &row in &lost {
            self.classes[row] = MISSING;
        }
        self.sizes = sizes;
        true
    }
}

/// A formula's inputs as they were found in a frame.
pub(super) struct Screening {
    candidates: Vec<Candidate>,
}

impl Screening {
    pub fn new(frame: &Frame, formula: &Formula) -> Result<Self> {
        let candidates = formula
            .inputs
            .iter()
            .map(|expr| Candidate::read(frame, formula, expr));
        Ok(Self {
            candidates: candidates.collect::<Result<_>>()?,
        })
    }

    /// Sets aside the inputs with the most gaps, until half of the `usable` rows and every class
    /// remain.
    pub fn limit_gaps(&mut self, target: &Coded, usable: Option<&[bool]>) {
        let gaps = |candidate: &Candidate| {
            candidate
                .reading
                .as_ref()
                .map_or(0, |(_, input)| input.missing_count())
        };
        let mut gappy: Vec<(usize, &mut Candidate)> = self
            .candidates
            .iter_mut()
            .map(|candidate| (gaps(candidate), candidate))
            .filter(|(gaps, _)| *gaps > 0)
            .collect();
        if gappy.is_empty() {
            return;
        }
        // Inputs that the formula names are admitted first, and then those with the fewest gaps, so
        // that as many as possible stay.
        gappy.sort_by_key(|(gaps, candidate)| (candidate.origin == Origin::Dot, *gaps));
        let mut complete = CompleteRows::new(target, usable);
        for (rows, candidate) in gappy {
            let guards_classes = candidate.origin == Origin::Dot;
            if candidate
                .reading
                .take_if(|(_, input)| !complete.admit(input, guards_classes))
                .is_some()
            {
                candidate.flaw = Some(Flaw::Gaps { rows });
            }
        }
    }

    /// The flawed inputs of one origin, with their flaws.
    fn flawed(&self, origin: Origin) -> impl Iterator<Item = (&Candidate, &Flaw)> {
        let of_origin = self
            .candidates
            .iter()
            .filter(move |candidate| candidate.origin == origin);
        of_origin.filter_map(|candidate| Some((candidate, candidate.flaw.as_ref()?)))
    }

    /// The inputs that the formula names and that cannot be used as they are.
    pub fn refused(&self) -> Vec<(&Expr, &Flaw)> {
        self.flawed(Origin::Named)
            .map(|(candidate, flaw)| (&candidate.expr, flaw))
            .collect()
    }

    /// What takes the place of each flawed input of one origin.
    pub fn substitutes(&self, origin: Origin) -> Substitutes {
        let substitute =
            |candidate: &Candidate| candidate.reading.as_ref().map(|(expr, _)| expr.clone());
        self.flawed(origin)
            .map(|(candidate, _)| (candidate.expr.to_string(), substitute(candidate)))
            .collect()
    }

    /// The columns that `.` leaves out as identifiers.
    pub fn identifiers(&self) -> Vec<String> {
        let identifiers = self
            .flawed(Origin::Dot)
            .filter(|(_, flaw)| flaw.is_identifier());
        identifiers
            .map(|(candidate, _)| candidate.expr.label())
            .collect()
    }

    fn left_out(&self) -> impl Iterator<Item = (&Candidate, &Flaw)> {
        self.flawed(Origin::Dot)
            .filter(|(candidate, _)| candidate.reading.is_none() && !candidate.is_taken_over)
    }

    /// Names all the columns that `.` leaves out, by their reasons.
    pub fn left_out_note(&self) -> Option<String> {
        let mut groups: Vec<(Reason, Vec<String>)> = Vec::new();
        let mut details = Vec::new();
        for (candidate, flaw) in self.left_out() {
            let reason = reason(flaw);
            let name = match flaw {
                Flaw::Gaps { rows } => format!("{} ({})", candidate.expr.label(), count(*rows)),
                _ => candidate.expr.label(),
            };
            match groups.iter_mut().find(|(known, _)| *known == reason) {
                Some((_, names)) => names.push(name),
                None => {
                    groups.push((reason, vec![name]));
                    // These may be real measurements, so the first of each kind shows how to get it
                    // back.
                    if matches!(
                        flaw,
                        Flaw::Unclear(_)
                            | Flaw::Infinite { .. }
                            | Flaw::Numbers { .. }
                            | Flaw::MixedUnits(..)
                    ) {
                        details.push(flaw.explained(&candidate.expr));
                    }
                }
            }
        }
        if groups.is_empty() {
            return None;
        }
        if let Some(term) = self
            .left_out()
            .find_map(|(candidate, _)| candidate.comeback())
        {
            let mark = if term.to_string().contains('`') {
                ""
            } else {
                "`"
            };
            details.push(format!(
                "Naming a column, as in {mark}. + {term}{mark}, brings it back"
            ));
        }
        if self
            .left_out()
            .any(|(_, flaw)| matches!(flaw, Flaw::Gaps { .. }))
        {
            details.push("With `missing=impute`, gaps are filled in instead".to_owned());
        }
        let clause = |(reason, names): &(Reason, Vec<String>)| {
            format!(
                "{}, {}",
                listed(names, MAX_NAMED),
                if names.len() == 1 {
                    reason.one
                } else {
                    reason.many
                }
            )
        };
        details.insert(
            0,
            format!(
                "`.` leaves out {}",
                groups.iter().map(clause).collect::<Vec<_>>().join("; ")
            ),
        );
        Some(details.join(". ") + ".")
    }

    /// Names the columns that `.` reads in another way than they are stored.
    pub fn mended_note(&self) -> Option<String> {
        let clause = |(candidate, flaw): (&Candidate, &Flaw)| {
            let (mended, _) = candidate.reading.as_ref()?;
            let effect = match flaw {
                Flaw::Case {
                    first,
                    second,
                    are_codes: true,
                } => format!("\"{first}\" and \"{second}\" stay apart"),
                Flaw::Case { first, second, .. } => {
                    format!("\"{first}\" and \"{second}\" are one label")
                }
                Flaw::Numbers { cell, .. } => match super::files::quantity(cell) {
                    Some(value) => format!("\"{cell}\" is {value}"),
                    None => format!("\"{cell}\" is missing"),
                },
                _ => return None,
            };
            Some(format!(
                "{} as `{mended}`, so that {effect}",
                candidate.expr.label()
            ))
        };
        let clauses: Vec<String> = self.flawed(Origin::Dot).filter_map(clause).collect();
        (!clauses.is_empty()).then(|| format!("`.` reads {}.", listed(clauses, MAX_NAMED)))
    }

    /// The values of `inputs`, each of which was screened or took the place of one that was.
    pub fn into_inputs(self, frame: &Frame, inputs: &[Expr]) -> Result<Vec<Input>> {
        let readings = self
            .candidates
            .into_iter()
            .filter_map(|candidate| candidate.reading);
        let mut read: PlHashMap<String, Input> = readings
            .map(|(expr, input)| (expr.to_string(), input))
            .collect();
        inputs
            .iter()
            .map(|expr| {
                read.remove(&expr.to_string())
                    .map_or_else(|| Input::read(frame, expr), Ok)
            })
            .collect()
    }
}

/// Why `.` leaves out columns, as it is said after one name and after many.
#[derive(PartialEq)]
struct Reason {
    one: &'static str,
    many: &'static str,
}

fn reason(flaw: &Flaw) -> Reason {
    let (one, many) = match flaw {
        Flaw::IdentifierName { .. } => ("an identifier", "identifiers"),
        Flaw::Identifier => (
            "which seldom repeats, like an identifier",
            "which seldom repeat, like identifiers",
        ),
        Flaw::RowNumbers { is_text: true } => {
            ("which only names the rows", "which only name the rows")
        }
        Flaw::RowNumbers { is_text: false } => {
            ("which only numbers the rows", "which only number the rows")
        }
        Flaw::FreeText => ("free text", "free text"),
        Flaw::ManyLevels => (
            "which has too many categories",
            "which have too many categories",
        ),
        Flaw::Empty => ("which is empty", "which are empty"),
        Flaw::OtherType => (
            "which holds neither numbers nor text",
            "which hold neither numbers nor text",
        ),
        Flaw::Infinite { .. } => ("which has an infinite value", "which have infinite values"),
        Flaw::Gaps { .. } => ("for its missing values", "for their missing values"),
        Flaw::Unclear(_) | Flaw::Numbers { .. } | Flaw::MixedUnits(..) | Flaw::Case { .. } => {
            ("which could be misread", "which could be misread")
        }
    };
    Reason { one, many }
}
