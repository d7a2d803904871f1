//! `plot coef`: the weights of linear models, on a scale that lets terms be compared.

use super::axis::Axis;
use super::figure::{Figure, Key, Mark, Panel};
use super::theme::{GREY, Marker, Stroke};
use super::view::class_keys;
use super::{Chart, Plot, Statistic, leader, titled};
use crate::base::words::{count, counted};
use crate::base::{Control, Result, bail, ensure};
use crate::data::Frame;
use crate::model::Model;
use crate::numeric::{Data, Pick, Standardizer};
use std::collections::HashMap;

/// The names of more terms would overlap.
const MAX_TERMS: usize = 24;
/// With more points in a panel than these, markers shrink, and then intervals are left out.
const MAX_LARGE_MARKERS: usize = 60;
const MAX_INTERVALS: usize = 80;

/// Each term's weight with its 95% interval: for one standard deviation of a number, or for a level
/// against its baseline. A number with only two values, such as 0 and 1, counts as two levels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coefficients;

struct Entry {
    term: String,
    model: usize,
    /// Its row of the model's coefficients.
    output: usize,
    value: f64,
    interval: Option<(f64, f64)>,
}

/// The change in each column that its weight is drawn for. It follows from the column's values, so
/// a yes or no ranks the same whether it is stored as text, as a boolean or as a number.
fn units(model: &Model, data: Data) -> Result<Vec<f64>> {
    let mut units = Standardizer::of(data)?.sd;
    for (column, unit) in units.iter_mut().enumerate().skip(1) {
        data.control.check()?;
        if model.encoding().indicator(column).is_some() {
            *unit = 1.0;
        } else if let Some(gap) = gap_of_two_values(data, column) {
            *unit = gap;
        }
    }
    Ok(units)
}

/// The distance between a column's values, if it has just two. It stops reading at a third.
fn gap_of_two_values(data: Data, column: usize) -> Option<f64> {
    const PIECE: usize = 512;
    let mut seen = Vec::new();
    let mut values = [0.0; PIECE];
    for start in (0..data.rows.len()).step_by(PIECE) {
        let rows: Vec<u32> = (start..data.rows.len().min(start + PIECE))
            .map(|position| data.rows.row(position) as u32)
            .collect();
        let values = &mut values[..rows.len()];
        data.design.read(column, Pick::Scattered(&rows), values);
        for &value in &*values {
            if !seen.contains(&value) {
                if seen.len() == 2 {
                    return None;
                }
                seen.push(value);
            }
        }
    }
    Some((seen.get(1)? - seen[0]).abs())
}

fn entries(
    number: usize,
    model: &Model,
    frame: Option<&Frame>,
    control: &Control,
) -> Result<Vec<Entry>> {
    let Some(rows) = model.coefficients() else {
        bail!(
            "{} is not linear, so it has no weights to draw; leave it out",
            model.name()
        )
    };
    let units = match frame {
        Some(frame) => {
            let (design, rows, _) = model.encoding().apply_labelled(frame, None)?;
            let data = Data {
                design: &design,
                rows: &rows,
                control,
            };
            units(model, data)?
        }
        None => units(model, model.training()?.data(control))?,
    };
    let mut entries = Vec::new();
    for (column, term) in model.terms().into_iter().enumerate().skip(1) {
        let unit = units[column];
        entries.extend(rows.iter().enumerate().filter_map(|(output, row)| {
            let interval = row[column]
                .interval()
                .map(|(low, high)| (low * unit, high * unit));
            Some(Entry {
                term: term.clone(),
                model: number,
                output,
                value: row[column].estimate? * unit,
                interval,
            })
        }));
    }
    Ok(entries)
}

impl Chart for Coefficients {
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot> {
        let classes = leader(models)?.classes();
        let all = models
            .iter()
            .enumerate()
            .map(|(number, model)| entries(number, model, frame, control))
            .collect::<Result<Vec<_>>>()?;
        let all: Vec<&Entry> = all.iter().flatten().collect();
        ensure!(
            !all.is_empty(),
            "{} has no terms, so it has no weights to draw; fit it with some",
            models[0].name()
        );
        let mut largest: Vec<&Entry> = all.clone();
        largest.sort_by(|a, b| b.value.abs().total_cmp(&a.value.abs()));
        let mut rank = HashMap::new();
        let mut names = Vec::new();
        for entry in largest {
            if !rank.contains_key(&entry.term) {
                rank.insert(&entry.term, names.len());
                names.push(entry.term.clone());
            }
        }
        let total = names.len();
        let shown = total.min(MAX_TERMS);
        let binary = classes.len() == 2;
        names.truncate(shown);
        names.reverse();

        // With two classes the models share a panel. With more, each has its own and the classes
        // share it.
        let groups = if binary { models.len() } else { classes.len() };
        let panel = |number: usize| {
            let mut marks = vec![Mark::Line(
                vec![(0.0, -1.0), (0.0, shown as f64)],
                Stroke::thin(GREY),
            )];
            let mut extent = vec![0.0];
            for entry in all
                .iter()
                .filter(|entry| rank[&entry.term] < shown && (binary || entry.model == number))
            {
                let group = if binary { entry.model } else { entry.output };
                let y = (shown - 1 - rank[&entry.term]) as f64
                    - (0.6 / groups as f64).min(0.2) * (group as f64 - (groups - 1) as f64 / 2.0);
                let marker = Marker::nth(
                    group,
                    if shown * groups > MAX_LARGE_MARKERS {
                        2.6
                    } else {
                        4.0
                    },
                );
                if shown * groups <= MAX_INTERVALS
                    && let Some((low, high)) = entry.interval
                {
                    marks.push(Mark::Line(
                        vec![(low, y), (high, y)],
                        Stroke::solid(marker.colour, 1.6),
                    ));
                    extent.extend([low, high]);
                }
                marks.push(Mark::Points(vec![(entry.value, y)], marker));
                extent.push(entry.value);
            }
            let title = if binary {
                String::new()
            } else {
                models[number].name().to_owned()
            };
            let label = if binary {
                format!("weight towards {}", classes[1])
            } else {
                "weight".into()
            };
            Panel {
                title,
                ..Panel::new(
                    Axis::around(label, extent),
                    Axis::of_levels("", names.clone()),
                    marks,
                )
            }
        };
        let model_keys = || {
            models
                .iter()
                .enumerate()
                .map(|(number, model)| {
                    (
                        model.name().to_owned(),
                        Key::Marker(Marker::of_class(number, 0)),
                    )
                })
                .collect()
        };
        let caption = format!(
            "{} of {}. A weight is for one standard deviation of a number, or for a level against \
             its baseline. A number with only two values counts as two levels. Bars, where a fit \
             has them, are 95% intervals.{}",
            counted(models[0].rows(), "row"),
            models[0].frame_name(),
            if shown < total {
                format!(" These are the largest {shown} of {} terms.", count(total))
            } else {
                String::new()
            }
        );
        let panels = (0..if binary { 1 } else { models.len() })
            .map(panel)
            .collect();
        let statistic = |entry: &&Entry| {
            let mut name = format!("{}: {}", models[entry.model].name(), entry.term);
            if !binary {
                name += &format!(": {}", classes[entry.output]);
            }
            Statistic {
                name,
                measure: "weight",
                value: entry.value,
                interval: entry.interval,
            }
        };
        let statistics = all.iter().map(statistic).collect();
        let figure = Figure {
            title: titled("weights", models),
            caption,
            panels,
            legend: if binary {
                model_keys()
            } else {
                class_keys(classes)
            },
        };
        Ok(Plot {
            statistics,
            ..Plot::new(figure)
        })
    }
}
