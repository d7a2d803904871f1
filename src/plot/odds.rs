//! `plot odds`: a forest plot of odds ratios.

use super::axis::{Axis, Scale};
use super::figure::{Figure, Key, Mark, Panel};
use super::layout::USUAL_SIZE;
use super::theme::{GREY, Marker, Shape, Stroke};
use super::{Chart, Plot, Series, leader, titled};
use crate::base::words::{count, counted, significant};
use crate::base::{Control, Result, ensure};
use crate::data::Frame;
use crate::data::encoding::Encoding;
use crate::model::{Coefficient, Model};
use std::collections::HashMap;

/// The names of more lines would overlap at the usual height.
const MAX_LINES: usize = 36;
/// The picture grows to give each line this many pixels, beside those of its title and caption.
const LINE_HEIGHT: usize = 19;
const SURROUND_HEIGHT: usize = 150;
/// The share of the panel's width that holds the numbers.
const NUMBERS_SHARE: f64 = 0.33;
/// So that one wild bar cannot flatten the rest, the axis stops at the first of these ratios and at
/// its inverse. For an estimate it goes as far as the second.
const MAX_BAR_RATIO: f64 = 1e3;
const MAX_RATIO: f64 = 1e6;

/// A forest plot: each term's odds ratio and its 95% interval on a logarithmic axis, with the
/// numbers beside them and a line for each reference level.
///
/// Its [`Series`] hold the odds ratios as `x`, and the terms' places in [`Model::terms`] as `y`.
#[derive(Clone, Copy, Debug, Default)]
pub struct OddsRatios;

/// A logarithm of an odds ratio.
#[derive(Clone, Copy)]
struct LogRatio {
    estimate: f64,
    interval: Option<(f64, f64)>,
}

enum Entry {
    Reference,
    LeftOut,
    /// The number of its set of ratios, and its value.
    Ratio(usize, LogRatio),
}

/// The lines of one term or reference level: one for each model and class that has it.
struct Term {
    name: String,
    entries: Vec<Entry>,
}

impl LogRatio {
    /// A class's weight less that of the first class, which only a penalty moves from zero.
    fn of(own: &Coefficient, first: Option<&Coefficient>) -> Option<Self> {
        let baseline = first.and_then(|first| first.estimate).unwrap_or(0.0);
        Some(Self {
            estimate: own.estimate? - baseline,
            interval: if baseline == 0.0 {
                own.interval()
            } else {
                None
            },
        })
    }

    fn extent(self) -> [f64; 2] {
        let (low, high) = self.interval.unwrap_or((self.estimate, self.estimate));
        [low, high]
    }

    /// `3.57 (1.27 to 10.0)`. A ratio per gram is so near 1 that it needs more decimals.
    fn spelt(self) -> String {
        const MAX_DECIMALS: f64 = 7.0;
        let [low, high] = self.extent();
        let reach = low.abs().max(high.abs());
        let decimals = if reach == 0.0 {
            2
        } else {
            (1.0 - reach.log10().floor()).clamp(2.0, MAX_DECIMALS) as usize
        };
        let spell = |logarithm: f64| match logarithm.exp() {
            ratio @ 0.1..10.0 => format!("{ratio:.decimals$}"),
            ratio @ ..0.1 => significant(ratio, 2),
            ratio => significant(ratio, 3),
        };
        match self.interval {
            Some(_) => format!(
                "{} ({} to {})",
                spell(self.estimate),
                spell(low),
                spell(high)
            ),
            None => spell(self.estimate),
        }
    }
}

/// `race: black`.
fn level_name(encoding: &Encoding, variable: usize, level: u32) -> String {
    let variable = &encoding.variables[variable];
    let levels = variable.levels().unwrap_or_default();
    let label = variable.expression.label();
    let name = match &variable.expression.names()[..] {
        [column]
            if ["factor(", "lump(", "cut("]
                .iter()
                .any(|f| label.starts_with(f)) =>
        {
            column.clone()
        }
        _ => label,
    };
    format!("{name}: {}", levels[level as usize])
}

/// Whether some input is in several terms, other than as the levels of one category.
fn shares_inputs(encoding: &Encoding) -> bool {
    let mut homes = HashMap::new();
    encoding.terms.iter().any(|parts| {
        let factors: Vec<_> = parts
            .iter()
            .map(|part| (part.variable, part.basis))
            .collect();
        let mut names = factors
            .iter()
            .flat_map(|&(variable, _)| encoding.variables[variable].expression.names());
        names.any(|name| *homes.entry(name).or_insert(factors.clone()) != factors)
    })
}

/// The terms of some models in the order of their formulas, and a set of ratios for each model and
/// each class after the first.
#[derive(Default)]
struct Forest {
    terms: Vec<Term>,
    places: HashMap<String, usize>,
    sets: Vec<Series>,
}

impl Forest {
    fn entries_of(&mut self, name: String) -> &mut Vec<Entry> {
        let place = *self.places.entry(name.clone()).or_insert(self.terms.len());
        if place == self.terms.len() {
            let entries = Vec::new();
            self.terms.push(Term { name, entries });
        }
        &mut self.terms[place].entries
    }

    fn add(
        &mut self,
        encoding: &Encoding,
        name: String,
        own: &[Coefficient],
        first: Option<&[Coefficient]>,
    ) {
        let set = self.sets.len();
        let mut series = Series {
            name,
            x: Vec::new(),
            y: Vec::new(),
        };
        // An offset's weight is given, not estimated.
        let offsets = encoding.offsets();
        let has_ratio = |column: &usize| !offsets.contains(column) && !encoding.is_spline(*column);
        for column in (1..own.len()).filter(has_ratio) {
            let indicator = encoding.indicator(column);
            if let Some((variable, 1)) = indicator {
                let entries = self.entries_of(level_name(encoding, variable, 0));
                if !entries
                    .iter()
                    .any(|entry| matches!(entry, Entry::Reference))
                {
                    entries.push(Entry::Reference);
                }
            }
            let name = match indicator {
                Some((variable, level)) => level_name(encoding, variable, level),
                None => own[column].term.clone(),
            };
            let ratio = LogRatio::of(&own[column], first.map(|first| &first[column]));
            let entry = ratio.map_or(Entry::LeftOut, |ratio| Entry::Ratio(set, ratio));
            self.entries_of(name).push(entry);
            if let Some(ratio) = ratio {
                series.x.push(ratio.estimate.exp());
                series.y.push(column as f64);
            }
        }
        self.sets.push(series);
    }

    fn of(models: &[&Model]) -> Result<Self> {
        let mut forest = Self::default();
        for model in models {
            let name = model.name();
            ensure!(
                model.has_odds(),
                "the weights of {name} are not log-odds, so it has no odds ratios; use `fit \
                 logistic`, or see its probabilities with `plot effect`"
            );
            match &model.coefficients().unwrap_or_default()[..] {
                [] => {}
                [only] => forest.add(model.encoding(), name.to_owned(), only, None),
                [first, others @ ..] => {
                    for own in others {
                        let class = &own[0].class;
                        let name = match models {
                            [_] => class.clone(),
                            _ => format!("{name}: {class}"),
                        };
                        forest.add(model.encoding(), name, own, Some(first));
                    }
                }
            }
        }
        ensure!(
            !forest.terms.is_empty(),
            "{} has no term with an odds ratio; fit it with some, or see a spline with `plot effect`",
            models[0].name()
        );
        Ok(forest)
    }
}

/// The panel of these named lines, from the top down, and whether it cuts any of them short.
fn panel(lines: &[(&str, &Entry)], label: String) -> (Panel, bool) {
    let clamped = |value: f64, ratio: f64| value.clamp(-ratio.ln(), ratio.ln());
    let mut ends = Vec::new();
    let mut extent = vec![0.0];
    for (_, entry) in lines {
        if let Entry::Ratio(_, ratio) = entry {
            ends.extend(ratio.extent());
            extent.extend(ratio.extent().map(|end| clamped(end, MAX_BAR_RATIO)));
            extent.push(clamped(ratio.estimate, MAX_RATIO));
        }
    }
    let bars = Axis::around("", extent);
    let is_cut = ends.iter().any(|end| !(bars.low..=bars.high).contains(end));
    let right = bars.low + (bars.high - bars.low) / (1.0 - NUMBERS_SHARE);
    let numbers = (bars.high + right) / 2.0;
    let top = lines.len() as f64;
    let upright = |x: f64| Mark::Line(vec![(x, -1.0), (x, top)], Stroke::thin(GREY));
    let mut marks = vec![upright(0.0), upright(bars.high)];
    for (place, (_, entry)) in lines.iter().rev().enumerate() {
        let y = place as f64;
        let text = match entry {
            Entry::Reference => {
                let marker = Marker::solid(GREY, Shape::Diamond, 3.5);
                marks.push(Mark::Points(vec![(0.0, y)], marker));
                "1 (reference)".to_owned()
            }
            Entry::LeftOut => "left out".to_owned(),
            Entry::Ratio(set, ratio) => {
                let marker = Marker::nth(*set, 4.0);
                let ends = ratio.extent().map(|end| (end.min(bars.high), y));
                marks.push(Mark::Line(ends.into(), Stroke::solid(marker.colour, 1.6)));
                if ratio.estimate < bars.high {
                    marks.push(Mark::Points(vec![(ratio.estimate, y)], marker));
                }
                ratio.spelt()
            }
        };
        marks.push(Mark::label((numbers, y), text));
    }
    let last_tick = bars.high;
    let x = Axis::between(label, bars.low, right).scaled(Scale::Logarithms { last_tick });
    let names = lines.iter().rev().map(|(name, _)| (*name).to_owned());
    (
        Panel::new(x, Axis::of_levels("", names.collect()), marks),
        is_cut,
    )
}

impl Chart for OddsRatios {
    fn draw_with(&self, models: &[&Model], frame: Option<&Frame>, _: &Control) -> Result<Plot> {
        let first = leader(models)?;
        ensure!(
            frame.is_none(),
            "odds ratios come from the fit, not from other rows; leave out `data=`"
        );
        let forest = Forest::of(models)?;
        let mut lines = Vec::new();
        for term in &forest.terms {
            lines.extend(term.entries.iter().map(|entry| (term.name.as_str(), entry)));
        }
        let total = lines.len();
        lines.truncate(MAX_LINES);
        let label = match first.classes() {
            [_, positive] => format!(
                "odds ratio of {} = {positive}",
                first.encoding().target.label()
            ),
            classes => format!("odds ratio against {}", classes[0]),
        };
        let (panel, is_cut) = panel(&lines, label + " (log scale)");

        let mut caption = format!(
            "{} of {}. A ratio is for one more unit of a number, or for a level against its \
             reference, with the other terms held fixed.",
            counted(first.rows(), "row"),
            first.frame_name()
        );
        let has_bar = |(_, entry): &(&str, &Entry)| matches!(entry, Entry::Ratio(_, ratio) if ratio.interval.is_some());
        if lines.iter().any(has_bar) {
            caption += " Bars and brackets are Wald 95% intervals.";
        }
        if is_cut {
            caption += " Some reach beyond the axis.";
        }
        if models.iter().any(|model| shares_inputs(model.encoding())) {
            caption += " An input in a spline or in several terms has no single ratio; an effect plot shows it whole.";
        }
        if total > MAX_LINES {
            caption += &format!(
                " These are the first {MAX_LINES} of {} lines.",
                count(total)
            );
        }
        let mut figure = Figure::new(titled("odds ratios", models), vec![panel]).caption(caption);
        if forest.sets.len() > 1 {
            for (number, set) in forest.sets.iter().enumerate() {
                figure = figure.key(&set.name, Key::Marker(Marker::nth(number, 4.0)));
            }
        }
        let (width, height) = USUAL_SIZE;
        let needed = SURROUND_HEIGHT + LINE_HEIGHT * lines.len();
        let plot = Plot {
            series: forest.sets,
            ..Plot::new(figure)
        };
        plot.sized(width as usize, needed.max(height as usize))
    }
}
