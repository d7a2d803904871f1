//! A formula read from a frame: the inputs, the classes, and the rows that can be used, with their
//! weights.

use super::Frame;
use super::coded::Coded;
use super::deal::Deck;
use super::default_groups::Evidence;
use super::flaw::{Flaw, Origin};
use super::formula::{Formula, Substitutes};
use super::groups::{Dependence, Structure};
use super::handling::{Handling, Missing};
use super::input::{Input, read_target};
use super::row_mask::RowMask;
use super::trials::{Trials, split_note};
use super::usable::Screening;
use super::wrapper;
use crate::base::words::{count, counted, listed, suggestion};
use crate::base::{Error, Result, bail, ensure, memory};
use crate::numeric::Rows;
use crate::syntax::Expr;
use polars::prelude::PlHashMap;
use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// A row's class, its place among the usable rows, its weight, and its key in the search for
/// identifiers.
const BYTES_PER_ROW: f64 = 24.0;

/// A formula read from a frame, ready for any model to be fitted.
pub(crate) struct Problem {
    /// With `trials=`, its rows are split by outcome.
    pub frame: Frame,
    pub formula: Formula,
    pub handling: Handling,
    /// One for each of the formula's inputs.
    pub inputs: Vec<Input>,
    pub classes: Vec<String>,
    pub rows: Rows,
    /// The frame's rows that are complete. Unlike `rows`, it counts those of weight zero.
    pub rows_used: usize,
    /// The columns that `.` left out as identifiers, in the frame's order.
    pub identifiers: Vec<String>,
    /// The dependence for each `[groups, order]` asked for so far, since every inner fold asks
    /// again.
    pub dependences: Mutex<PlHashMap<[Option<String>; 2], Dependence>>,
    pub notes: Vec<String>,
}

/// The most flawed inputs that a refusal explains one by one.
const MAX_EXPLAINED: usize = 5;

/// Fails if the formula names inputs that cannot be used, with all the causes and a formula that is
/// free of them.
fn check_named_inputs(
    frame: &Frame,
    formula: &Formula,
    screening: &Screening,
    also: Option<&Error>,
) -> Result<()> {
    let refused = screening.refused();
    let Some((first, _)) = refused.first() else {
        return Ok(());
    };
    let mut causes: Vec<String> = refused
        .iter()
        .take(MAX_EXPLAINED)
        .map(|(expr, flaw)| flaw.explained(expr))
        .collect();
    if let Some(rest) = refused.get(MAX_EXPLAINED..).filter(|rest| !rest.is_empty()) {
        causes.push(format!(
            "Nor can {} be used",
            listed(rest.iter().map(|(expr, _)| expr.label()), MAX_EXPLAINED)
        ));
    }
    if refused
        .iter()
        .any(|(_, flaw)| matches!(flaw, Flaw::Gaps { .. }))
    {
        causes.push(
            "Over half of the rows would be left out, unless you add `missing=impute`; \
             `missing=drop` allows it"
                .into(),
        );
    }
    causes.extend(also.map(|error| format!("Besides, {error}")));
    let substitutes = screening.substitutes(Origin::Named);
    let mut lead = if also.is_some() {
        "With that, this works"
    } else {
        "This works"
    }
    .to_owned();
    let is_removed = |expr: &&Expr| {
        substitutes
            .get(&expr.to_string())
            .is_some_and(Option::is_none)
    };
    let removed: Vec<String> = refused
        .iter()
        .map(|(expr, _)| *expr)
        .filter(is_removed)
        .map(Expr::label)
        .collect();
    if !removed.is_empty() {
        lead += &format!(", without {}", listed(removed, MAX_EXPLAINED));
    }
    let error = Error::new(format!("{}. {lead}:", causes.join(". "))).at(&first.span);
    Err(error.mended(&formula.source.span, &formula.mended(frame, &substitutes)?))
}

/// The place among `levels` of the reference level that `expr` asks for.
fn place_of_base(expr: &Expr, base: &str, levels: &[String]) -> Result<usize> {
    let Some(place) = levels.iter().position(|level| level == base) else {
        bail!(
            at expr.span,
            "`base=`: no usable row has the level \"{base}\"; {}",
            suggestion(base, levels.iter().map(String::as_str))
        );
    };
    Ok(place)
}

/// Fails if an input asks for a reference level that none of `rows` has. A fold may lack it.
fn check_bases(formula: &Formula, inputs: &[Input], rows: &Rows) -> Result<()> {
    for (expr, input) in formula.inputs.iter().zip(inputs) {
        if let (Some(base), Input::Categories(coded)) = (wrapper::base(expr)?, input) {
            let codes: BTreeSet<u32> = (0..rows.len()).map(|p| coded.codes[rows.row(p)]).collect();
            let levels: Vec<String> = codes
                .into_iter()
                .filter_map(|code| coded.levels.get(code as usize).cloned())
                .collect();
            place_of_base(expr, &base, &levels)?;
        }
    }
    Ok(())
}

/// The target's classes, with any `positive=` last. As in R, a level that no usable row has is no
/// class.
fn find_classes(
    frame: &Frame,
    formula: &Formula,
    handling: &Handling,
    target: &Coded,
    mask: &RowMask,
    weights: Option<&[f64]>,
) -> Result<Vec<String>> {
    let mut present = vec![mask.usable.is_none() && weights.is_none(); target.levels.len()];
    if present.contains(&false) {
        let takes_part = |row: &usize| {
            mask.usable.as_ref().is_none_or(|usable| usable[*row])
                && weights.is_none_or(|weights| weights[*row] > 0.0)
        };
        for row in (0..frame.rows()).filter(takes_part) {
            present[target.codes[row] as usize] = true;
        }
    }
    let mut classes: Vec<String> = target
        .levels
        .iter()
        .zip(present)
        .filter(|(_, present)| *present)
        .map(|(level, _)| level.clone())
        .collect();
    let name = formula.target.label();
    match classes.as_slice() {
        [] => bail!(
            "every usable row of `{}` has weight zero; check `weights=`",
            frame.name()
        ),
        [only] => {
            bail!(
                at formula.target.span,
                "`{name}` has only one class, \"{only}\", in the usable rows of {}; a classifier \
                 needs rows of two or more",
                frame.name()
            )
        }
        _ => {}
    }
    if let Some(base) = wrapper::base(&formula.target)? {
        let place = place_of_base(&formula.target, &base, &classes)?;
        classes[..=place].rotate_right(1);
    }
    if let Some(positive) = &handling.positive {
        let Some(place) = classes.iter().position(|class| class == positive) else {
            bail!(
                "`positive=`: `{name}` has no class \"{positive}\"; {}",
                suggestion(positive, classes.iter().map(String::as_str))
            );
        };
        classes[place..].rotate_left(1);
    }
    Ok(classes)
}

impl Problem {
    /// `reserved` names other columns that `.` must leave out.
    pub fn new(
        frame: &Frame,
        formula: &Expr,
        handling: &Handling,
        reserved: &[&str],
    ) -> Result<Self> {
        let frame = &frame.unsplit();
        let groups = handling
            .groups
            .as_deref()
            .filter(|word| Dependence::names_a_column(frame, word));
        let options = handling
            .weight_column()
            .into_iter()
            .chain(groups)
            .chain(handling.trials.as_deref());
        let reserved: Vec<&str> = reserved.iter().copied().chain(options).collect();
        memory::claim(
            frame.rows() as f64 * BYTES_PER_ROW,
            "preparing the rows",
            memory::FEWER_ROWS,
        )?;
        let mut formula = Formula::expand(formula, frame, &reserved, &Substitutes::default())?;
        ensure!(
            frame.rows() > 0,
            "`{}` has no rows; check the `filter` that made it",
            frame.name()
        );
        let mut mask = RowMask::new(frame.rows());
        let trials = handling
            .trials
            .as_deref()
            .map(|column| Trials::read(frame, &formula.target, column, &mut mask))
            .transpose()?;
        let mut target = match &trials {
            Some(trials) => trials.commoner(),
            None => read_target(frame, &formula.target)?,
        };
        ensure!(
            !target.levels.is_empty(),
            at formula.target.span,
            "`{}` is missing in every row; predict another column",
            formula.target.label()
        );
        let mut screening = Screening::new(frame, &formula)?;

        if trials.is_none() {
            mask.drop_missing(
                || formula.target.label(),
                &Input::Categories(target.clone()),
            );
        }
        let mut weights = handling
            .weight_column()
            .map(|name| mask.read_weights(frame, name))
            .transpose()?;
        let weights_are_counts = handling.are_counts(weights.as_deref());
        if handling.missing.is_none() {
            screening.limit_gaps(&target, mask.usable.as_deref());
        }
        check_named_inputs(
            frame,
            &formula,
            &screening,
            weights_are_counts.as_ref().err(),
        )?;
        let weights_are_counts = weights_are_counts?;

        let mut notes: Vec<String> = screening
            .left_out_note()
            .into_iter()
            .chain(screening.mended_note())
            .collect();
        let substitutes = screening.substitutes(Origin::Dot);
        if !substitutes.is_empty() {
            formula = Formula::expand(&formula.source, frame, &reserved, &substitutes)?;
            ensure!(
                !formula.inputs.is_empty(),
                "no input is left to predict from. {}",
                notes.join(" ")
            );
        }
        let identifiers = screening.identifiers();
        let mut inputs = screening.into_inputs(frame, &formula.inputs)?;

        let mut filled = RowMask::new(frame.rows());
        for (expr, input) in formula.inputs.iter().zip(&inputs) {
            let gaps = if handling.missing == Some(Missing::Impute) {
                &mut filled
            } else {
                &mut mask
            };
            gaps.drop_missing(|| expr.label(), input);
        }
        let rows_used = mask.usable_count();
        if let Some(gaps) = mask.gaps() {
            let lost = format!(
                "{} of {}",
                count(frame.rows() - rows_used),
                counted(frame.rows(), "row")
            );
            ensure!(
                rows_used > 0,
                "no row is complete; values are missing in {gaps}. Leave such columns out, or add \
                 `missing=impute`"
            );
            notes.push(format!("Left out {lost} for missing values in {gaps}."));
        }
        notes.extend(filled.gaps().map(|gaps| {
            format!(
                "Filled in missing values of {gaps} with the training median or commonest level."
            )
        }));

        let mut frame = frame.clone();
        if let Some(trials) = trials {
            let outcomes = trials.split(&frame)?;
            ensure!(
                !outcomes.sources.is_empty(),
                "no row of `{}` has any trials; check `trials=`",
                frame.name()
            );
            for input in &mut inputs {
                *input = input.take(&outcomes.sources)?;
            }
            mask = mask.take(&outcomes.sources);
            frame = outcomes.frame;
            target = outcomes.target;
            weights = Some(outcomes.counts);
        }

        let classes = find_classes(
            &frame,
            &formula,
            handling,
            &target,
            &mask,
            weights.as_deref(),
        )?;
        let class_of_code = target.places_in(&classes);
        let rows = mask
            .into_rows(&target.codes, &class_of_code, classes.len(), weights)
            .with_counts(weights_are_counts);
        check_bases(&formula, &inputs, &rows)?;
        if handling.trials.is_some() {
            notes.push(split_note(&rows));
        }

        // From here on the formula may outlive the statement that it was written in.
        for expr in formula
            .inputs
            .iter_mut()
            .chain([&mut formula.target, &mut formula.source])
        {
            expr.walk(&mut |part| part.span = 0..0);
        }
        Ok(Self {
            frame,
            formula,
            handling: handling.clone(),
            inputs,
            classes,
            rows,
            rows_used,
            dependences: Default::default(),
            identifiers,
            notes,
        })
    }
}

impl Dependence {
    /// The dependence among a problem's rows. `groups` and `order` take the place of the problem's
    /// own.
    pub fn of(problem: &Problem, groups: Option<&str>, order: Option<&str>) -> Result<Self> {
        let Handling {
            groups: own_groups,
            order: own_order,
            ..
        } = &problem.handling;
        let [groups, order] = match (groups, order) {
            (None, None) => [own_groups.as_deref(), own_order.as_deref()],
            _ => [groups, order],
        };
        let request = [groups, order].map(|name| name.map(str::to_owned));
        let cache = || {
            problem
                .dependences
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(known) = cache().get(&request) {
            return Ok(known.clone());
        }
        let evidence = Evidence {
            frame: &problem.frame,
            identifiers: &problem.identifiers,
            inputs: &problem.inputs,
            rows: &problem.rows,
            classes: &problem.classes,
        };
        let dependence = match Self::requested(&problem.frame, &problem.rows, groups, order)? {
            Some(dependence) => dependence,
            None => evidence.default_dependence()?,
        };
        if !dependence.is_default
            && let Structure::Groups(groups) = &dependence.structure
            && let Some(name) = &dependence.column
            && let Some(&class) = Deck::new(&problem.rows, groups).confined_classes().first()
        {
            bail!(
                "every row of the class \"{}\" has the same `{name}`, so with `groups={}` it \
                 cannot be both learnt and tested; `filter` the class out, or group by a column \
                 with more values",
                problem.classes[class],
                Expr::name(name)
            );
        }
        cache().insert(request, dependence.clone());
        Ok(dependence)
    }
}
