//! Applies an encoding to any frame, and says which rows it could not use, why, and how to mend
//! that.

use super::{Coding, Encoding, Transform, Variable};
use crate::base::words::{alternatives, brief, count, counted, listed};
use crate::base::{Error, Result, ensure};
use crate::data::Frame;
use crate::data::coded::Coded;
use crate::data::files::{look_typed, near_match, spellings};
use crate::data::input::{Input, read_values};
use crate::data::kind::{Kind, kind_of};
use crate::data::row_mask::RowMask;
use crate::data::trials::{Trials, split_note};
use crate::data::wrapper::unwrapped;
use crate::numeric::{Design, MISSING, Rows};
use crate::syntax::{Expr, Node, quote_name, quote_text};

/// The most levels that a message names.
const MAX_NAMED: usize = 5;
/// What became of a labelled frame's unusable rows.
const NOT_SCORED: &str = "could not be scored";

/// An encoding applied to a frame.
pub(crate) struct Applied {
    pub design: Design,
    pub mask: RowMask,
    remarks: Remarks,
}

#[derive(Default)]
struct Remarks {
    /// What made rows unusable, besides missing values, as phrases.
    causes: Vec<String>,
    /// How to make them usable, as sentences.
    remedies: Vec<String>,
    /// Each input that was filled in, with its value and its number of rows.
    filled: Vec<String>,
}

/// A column of categories in a new frame, with its levels spelt as the model spells them.
struct Matched<'a> {
    /// The column itself, without any `factor` or `lump` around it.
    source: &'a Expr,
    is_text: bool,
    coded: Coded,
    /// The codes of the values that more than one known level could be, each with those levels.
    ambiguous: Vec<(usize, Vec<&'a str>)>,
}

impl<'a> Matched<'a> {
    fn read(
        frame: &Frame,
        expr: &'a Expr,
        known: &'a [String],
        verbatim: &[String],
    ) -> Result<Self> {
        let source = unwrapped(expr)?;
        let (column, _) = read_values(frame, expr)?;
        let is_text = kind_of(column.dtype()) == Kind::Text;
        let mut coded = Coded::of(&column)?;
        let known_is_text = !look_typed(known) || verbatim.contains(&source.label());
        let mut ambiguous = Vec::new();
        for (code, candidates) in spellings(&coded.levels, is_text, known, known_is_text)
            .into_iter()
            .enumerate()
        {
            match candidates[..] {
                [] => {}
                [only] => coded.levels[code] = only.to_owned(),
                _ => ambiguous.push((code, candidates)),
            }
        }
        Ok(Self {
            source,
            is_text,
            coded,
            ambiguous,
        })
    }

    /// What is ambiguous and the remedy, if anything is.
    fn ambiguity(&self, frame: &Frame) -> Option<(String, String)> {
        let (code, candidates) = self.ambiguous.first()?;
        let candidates = alternatives(candidates.iter().map(|level| quote_text(level)));
        let columns: Vec<String> = self
            .source
            .names()
            .iter()
            .map(|name| quote_name(name))
            .collect();
        Some((
            format!(
                "{} is not text here, so {} could be {candidates}",
                self.source.label(),
                self.coded.levels[*code]
            ),
            format!(
                "Load {} with `text=[{}]` to keep the spelling.",
                frame.name(),
                columns.join(", ")
            ),
        ))
    }

    /// The codes of the levels that are not among `known`.
    fn unseen(&self, known: &[String]) -> Vec<usize> {
        let places = self.coded.places_in(known);
        (0..places.len())
            .filter(|&code| places[code] == MISSING)
            .collect()
    }

    /// How many of the `unseen` levels look like misspellings of known ones, and a sentence on how
    /// to respell them.
    fn near_misses(
        &self,
        frame: &Frame,
        unseen: &[usize],
        known: &[String],
    ) -> Option<(usize, String)> {
        // Each search reads all the known levels, and a statement that respells very many would
        // help nobody.
        const MAX_RESPELT: usize = 50;
        let levels = unseen
            .iter()
            .take(MAX_RESPELT)
            .map(|&code| &self.coded.levels[code]);
        let pairs: Vec<(String, String)> = levels
            .filter_map(|level| Some((quote_text(level), quote_text(near_match(level, known)?))))
            .collect();
        if pairs.is_empty() {
            return None;
        }
        let name = frame.name();
        let column = self.source;
        let differences = listed(
            pairs
                .iter()
                .map(|(new, known)| format!("{new} for {known}")),
            MAX_NAMED,
        );
        let remedy = if self.is_text && matches!(column.node, Node::Name(_)) {
            let nest = |rest: String, (new, known): &(String, String)| {
                format!("if({column} == {new}, {known}, {rest})")
            };
            let respelt = pairs.iter().rev().fold(column.to_string(), nest);
            let name = quote_name(name);
            format!(
                "To respell, run `{name} = derive {column} as {respelt} data={name} replace=true`. \
                 That makes {name} the current frame, so then name the training frame with `data=`."
            )
        } else {
            "Correct the spelling in its file.".to_owned()
        };
        Some((
            pairs.len(),
            format!("The frame {name} seems to have {differences}. {remedy}"),
        ))
    }

    /// Makes the rows with these codes unusable.
    fn drop(&self, codes: impl Iterator<Item = usize>, mask: &mut RowMask) {
        let mut dropped = vec![false; self.coded.levels.len()];
        for code in codes {
            dropped[code] = true;
        }
        for (usable, &code) in mask.usable_mut().iter_mut().zip(self.coded.codes.iter()) {
            *usable &= dropped.get(code as usize) != Some(&true);
        }
    }
}

impl Variable {
    /// `x with 3.5 (2 rows)`, if this fills in any of the input's values.
    fn filled(&self, input: &Input) -> Option<String> {
        let value = match (&self.coding, input) {
            (Coding::Number { fill: Some(_) }, Input::Numbers(column))
                if kind_of(column.dtype()) == Kind::Date =>
            {
                "its median".to_owned()
            }
            (Coding::Number { fill }, _) => brief((*fill)?, 6),
            (Coding::Category { levels, fill, .. }, _) => quote_text(&levels[(*fill)? as usize]),
        };
        let rows = input.missing_count();
        (rows > 0).then(|| {
            format!(
                "{} with {value} ({})",
                self.expression.label(),
                counted(rows, "row")
            )
        })
    }
}

impl Encoding {
    /// Reads the variables from any frame. Rows with a missing value, or an unseen or ambiguous
    /// level, are unusable.
    pub fn apply(&self, frame: &Frame) -> Result<Applied> {
        let mut mask = RowMask::new(frame.rows());
        let mut remarks = Remarks::default();
        let mut inputs = Vec::new();
        for (number, variable) in self.variables.iter().enumerate() {
            let input = match &variable.coding {
                Coding::Number { .. } => Input::read_as(frame, &variable.expression, false)?,
                Coding::Category { pooled, .. } => {
                    let matched = Matched::read(
                        frame,
                        &variable.expression,
                        variable.own_levels(),
                        &self.verbatim,
                    )?;
                    if let Some((cause, remedy)) = matched.ambiguity(frame) {
                        matched.drop(matched.ambiguous.iter().map(|(code, _)| *code), &mut mask);
                        remarks.causes.push(cause);
                        remarks.remedies.push(remedy);
                    }
                    if !pooled {
                        self.drop_unseen(number, &matched, frame, &mut mask, &mut remarks);
                    }
                    Input::Categories(matched.coded)
                }
            };
            if variable.imputes() {
                remarks.filled.extend(variable.filled(&input));
            } else {
                mask.drop_missing(|| variable.expression.label(), &input);
            }
            inputs.push(input);
        }
        if mask.gaps().is_some() {
            remarks.remedies.insert(
                0,
                "A fit with `missing=impute` fills in missing inputs.".into(),
            );
        }
        Ok(Applied {
            design: self.bind(&inputs)?,
            mask,
            remarks,
        })
    }

    /// Makes the rows unusable in which variable `number` has a level that the training rows
    /// lacked.
    fn drop_unseen(
        &self,
        number: usize,
        matched: &Matched,
        frame: &Frame,
        mask: &mut RowMask,
        remarks: &mut Remarks,
    ) {
        let variable = &self.variables[number];
        let known = variable.levels().unwrap_or_default();
        let mut unseen = matched.unseen(known);
        unseen.retain(|code| {
            matched
                .ambiguous
                .binary_search_by_key(code, |(code, _)| *code)
                .is_err()
        });
        if unseen.is_empty() {
            return;
        }
        matched.drop(unseen.iter().copied(), mask);
        let counts = matched.coded.counts();
        let named = unseen.iter().map(|&code| {
            format!(
                "\"{}\" ({})",
                matched.coded.levels[code],
                count(counts[code])
            )
        });
        let term = &variable.expression;
        let source = matched.source;
        remarks.causes.push(format!(
            "{} has levels unseen in training: {}",
            term.label(),
            listed(named, MAX_NAMED)
        ));

        if matches!(variable.transform, Some(Transform::Cut { .. })) {
            remarks.remedies.push(format!(
                "A fit with fewer breaks in `{term}`, so that no interval is empty, can predict them."
            ));
            return;
        }
        let (respelt, advice) = matched.near_misses(frame, &unseen, known).unzip();
        remarks.remedies.extend(advice);
        if respelt == Some(unseen.len()) {
            return;
        }
        let pooling = |lump: String| {
            format!("A fit with {lump} in place of `{term}` pools new levels with the rarest.")
        };
        remarks.remedies.push(match self.lump_minimums.get(number) {
            Some(Some(min)) => pooling(format!("`lump({source}, min={min})`")),
            Some(None) => format!("A fit without `{term}` can predict them."),
            None => pooling(format!(
                "`lump({source}, min=N)`, where N is more rows than the rarest level has,"
            )),
        });
    }

    /// The true classes of a frame, all of which the model must know.
    fn read_classes(&self, frame: &Frame) -> Result<Coded> {
        let matched = Matched::read(frame, &self.target, &self.classes, &self.verbatim)?;
        if let Some((cause, remedy)) = matched.ambiguity(frame) {
            return Err(Error::new(format!(
                "the classes of {} are unclear: {cause}. {remedy}",
                frame.name()
            )));
        }
        let unseen = matched.unseen(&self.classes);
        let Some(&first) = unseen.first() else {
            return Ok(matched.coded);
        };
        let remedy = match matched.near_misses(frame, &unseen, &self.classes) {
            Some((_, advice)) => advice,
            None if unseen.len() == matched.coded.levels.len() => {
                "Give both tables the same labels.".into()
            }
            None => "Leave those rows out with `filter`, or fit on rows that have it.".into(),
        };
        Err(Error::new(format!(
            "`{}` in {} has the class \"{}\", which the model never saw (it knows {}). {remedy}",
            self.target.label(),
            frame.name(),
            matched.coded.levels[first],
            listed(&self.classes, 8)
        )))
    }

    /// The frame to which the rows of [`Self::apply_labelled`] refer: `frame` itself, unless the
    /// target counts successes.
    pub fn by_outcome(&self, frame: &Frame) -> Result<Frame> {
        let Some(column) = &self.trials else {
            return Ok(frame.clone());
        };
        let frame = &frame.unsplit();
        let trials = Trials::read(frame, &self.target, column, &mut RowMask::new(frame.rows()))?;
        Ok(trials.split(frame)?.frame)
    }

    /// The design, rows and notes of a frame whose target counts successes among `column` trials.
    fn apply_to_trials(&self, frame: &Frame, column: &str) -> Result<(Design, Rows, Vec<String>)> {
        let mut applied = self.apply(frame)?;
        let trials = Trials::read(frame, &self.target, column, &mut applied.mask)?;
        let outcomes = trials.split(frame)?;
        let class_of_code = outcomes.target.places_in(&self.classes);
        ensure!(
            !class_of_code.contains(&MISSING),
            "the model's classes are not those of `trials=`; fit it again"
        );
        let rows = applied.mask.take(&outcomes.sources).into_rows(
            &outcomes.target.codes,
            &class_of_code,
            self.classes.len(),
            Some(outcomes.counts),
        );
        let mut notes = applied.notes(NOT_SCORED);
        notes.push(split_note(&rows));
        Ok((
            self.apply(&outcomes.frame)?.design,
            rows.with_counts(true),
            notes,
        ))
    }

    /// As [`Self::apply`], with the true classes and the weights too. Returns the design, the rows
    /// and any notes. The rows are those of [`Self::by_outcome`].
    pub fn apply_labelled(
        &self,
        frame: &Frame,
        weights: Option<&str>,
    ) -> Result<(Design, Rows, Vec<String>)> {
        let (design, rows, notes) = match &self.trials {
            Some(column) => self.apply_to_trials(&frame.unsplit(), column)?,
            None => self.apply_to_classes(frame, weights)?,
        };
        ensure!(
            rows.len() > 0,
            "no row of `{}` can be scored. {}",
            frame.name(),
            notes.join(" ")
        );
        Ok((design, rows, notes))
    }

    /// The design, rows and notes of a frame whose target is a class.
    fn apply_to_classes(
        &self,
        frame: &Frame,
        weights: Option<&str>,
    ) -> Result<(Design, Rows, Vec<String>)> {
        let mut applied = self.apply(frame)?;
        let target = self.read_classes(frame)?;
        applied
            .mask
            .drop_missing(|| self.target.label(), &Input::Categories(target.clone()));
        let mut notes = Vec::new();
        let weights = match weights {
            Some(name) if frame.column(name).is_ok() => {
                Some(applied.mask.read_weights(frame, name)?)
            }
            Some(name) => {
                notes.push(format!(
                    "{} has no weight column {name}, so each row counts once.",
                    frame.name()
                ));
                None
            }
            None => None,
        };
        notes.extend(applied.notes(NOT_SCORED));
        let class_of_code = target.places_in(&self.classes);
        let rows =
            applied
                .mask
                .into_rows(&target.codes, &class_of_code, self.classes.len(), weights);
        Ok((applied.design, rows, notes))
    }
}

impl Applied {
    /// Says how many rows are unusable (`fate` is the verb, such as "could not be scored"), why,
    /// and how to mend that; and what was filled in.
    pub fn notes(&self, fate: &str) -> Vec<String> {
        // More remedies than this would bury the causes, and the rest are told once these are
        // followed.
        const MAX_REMEDIES: usize = 3;
        let Remarks {
            causes,
            remedies,
            filled,
        } = &self.remarks;
        let gaps = self
            .mask
            .gaps()
            .map(|gaps| format!("values are missing in {gaps}"));
        let causes: Vec<String> = gaps.into_iter().chain(causes.iter().cloned()).collect();
        let mut notes = Vec::new();
        if !causes.is_empty() {
            let mut sentences = vec![format!(
                "{} {fate}: {}.",
                counted(self.mask.unusable_count(), "row"),
                causes.join("; ")
            )];
            sentences.extend(remedies.iter().take(MAX_REMEDIES).cloned());
            notes.push(sentences.join(" "));
        }
        if !filled.is_empty() {
            notes.push(format!(
                "Filled in missing values from the training rows: {}.",
                listed(filled, 6)
            ));
        }
        notes
    }
}
