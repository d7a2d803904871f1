//! The coordinates in which a fit is solved, and the way back to the terms' own units.

use super::tuning::MAX_MEAN_SHIFT;
use crate::model::affine::Affine;
use crate::numeric::{Basis, Combination, Data, Design, Standardizer, Vector};

/// Which columns are kept, how each is centred and scaled, and how many weight vectors there are.
/// It never changes: each method that moves it gives a new one.
#[derive(Clone)]
pub(crate) struct Coordinates {
    /// The kept columns of the task's design, the intercept first.
    pub columns: Vec<usize>,
    /// One fewer than the classes, or one for each.
    pub vectors: usize,
    /// The columns whose weight is held at 1.
    pub offsets: Vec<usize>,
    /// The kept columns' moments.
    pub moments: Standardizer,
    /// For each of the task's columns, what is subtracted from it.
    centre: Vec<f64>,
    /// For each of the task's columns, what it is then divided by.
    units: Vec<f64>,
    /// What stands in for each column that earlier ones all but determine.
    combinations: Vec<Combination>,
    /// Whether indicators are centred too, which makes them slower to read.
    centres_indicators: bool,
}

/// For each column, the lower quartile, the median and the upper quartile of five spread rows.
fn rough_quartiles(data: Data) -> Vec<[f64; 3]> {
    let probe = |fifth: usize| {
        data.design
            .raw_row(data.rows.row((2 * fifth + 1) * data.rows.len() / 10))
    };
    let rows: [Vec<f64>; 5] = std::array::from_fn(probe);
    let quartiles = |column: usize| {
        let mut values = rows.each_ref().map(|row| row[column]);
        values.sort_unstable_by(f64::total_cmp);
        [values[1], values[2], values[3]]
    };
    (0..data.design.width()).map(quartiles).collect()
}

impl Coordinates {
    /// Every column that varies and is no offset, standardised.
    pub fn new(standardizer: &Standardizer, classes: usize, offsets: Vec<usize>) -> Self {
        let mut free = standardizer.varying();
        free.retain(|column| !offsets.contains(column));
        let every_column = Self {
            offsets,
            columns: (0..standardizer.sd.len()).collect(),
            vectors: classes - 1,
            moments: standardizer.clone(),
            centre: standardizer.mean.clone(),
            units: standardizer
                .sd
                .iter()
                .map(|&sd| if sd > 0.0 { sd } else { 1.0 })
                .collect(),
            combinations: Vec::new(),
            centres_indicators: false,
        };
        every_column.keeping(&free)
    }

    /// With a column centred at its median wherever that is far from its mean.
    pub fn robustly_centred(mut self, data: Data) -> Self {
        for (centre, [low, median, high]) in self.centre.iter_mut().zip(rough_quartiles(data)) {
            if (*centre - median).abs() > MAX_MEAN_SHIFT * (high - low) {
                *centre = median;
            }
        }
        self
    }

    /// With only the kept columns at these ascending places.
    pub fn keeping(&self, places: &[usize]) -> Self {
        let pick = |values: &[f64]| places.iter().map(|&place| values[place]).collect();
        Self {
            columns: places.iter().map(|&place| self.columns[place]).collect(),
            moments: Standardizer {
                mean: pick(&self.moments.mean),
                sd: pick(&self.moments.sd),
            },
            ..self.clone()
        }
    }

    /// With only a basis's columns, each replaced as the basis has it.
    pub fn in_basis(&self, basis: Basis) -> Self {
        let places =
            (0..self.columns.len()).filter(|&place| basis.columns.contains(&self.columns[place]));
        let mut kept = self.keeping(&places.collect::<Vec<_>>());
        for (&(column, _), &size) in basis.combinations.iter().zip(&basis.sizes) {
            kept.units[column] = size;
        }
        Self {
            combinations: basis.combinations,
            ..kept
        }
    }

    /// With a weight vector for every class, if there are more than two.
    pub fn for_every_class(&self) -> Self {
        Self {
            vectors: self.vectors + usize::from(self.vectors > 1),
            ..self.clone()
        }
    }

    /// The textbook's coordinates for gradient descent: a vector for every class, and terms that are
    /// either all standardised or all as they come.
    pub fn for_descent(&self, standardised: bool) -> Self {
        let mut centre = vec![0.0; self.centre.len()];
        let mut units = vec![1.0; self.centre.len()];
        if standardised {
            for (place, &column) in self.columns.iter().enumerate() {
                centre[column] = self.moments.mean[place];
                units[column] = self.moments.sd[place];
            }
        }
        Self {
            centre,
            units,
            combinations: Vec::new(),
            centres_indicators: standardised,
            ..self.for_every_class()
        }
    }

    /// The number of parameters.
    pub fn dimension(&self) -> usize {
        self.columns.len() * self.vectors
    }

    /// Whether every kept column is a term as it stands.
    pub fn has_plain_terms(&self) -> bool {
        self.combinations.is_empty()
    }

    /// Every column of a design with the task's terms, centred and scaled.
    pub fn standardised(&self, raw: &Design) -> Design {
        raw.clone()
            .centred(&self.centre)
            .combined(&self.combinations)
            .in_units(&self.units)
    }

    /// The kept columns of a design with the task's terms.
    pub fn design(&self, raw: &Design) -> Design {
        let design = self
            .standardised(raw)
            .select(&self.columns)
            .with_offsets(raw, &self.offsets);
        if self.centres_indicators {
            return design.without_lookups().centred(&self.moments.mean);
        }
        design
    }

    /// θ as weights of the terms in their own units. `design` is [`Self::design`] of `raw`.
    pub fn affine(&self, raw: &Design, design: &Design, theta: &[f64]) -> Affine {
        let mut affine = Affine::from_design(design, &self.columns, raw.width(), theta);
        for &column in &self.offsets {
            affine.weights[0][column] = 1.0;
        }
        if self.has_plain_terms() {
            return affine;
        }
        affine.expanded(
            &self.combinations,
            raw.clone().centred(&self.centre).centre(),
        )
    }

    /// θ for b and w in the terms' own units: one row of them, or one for each of several classes.
    pub fn theta(&self, raw: &Design, classes: usize, start: &[f64]) -> Vector {
        let design = self.design(raw);
        let only_kept = |row: &[f64]| {
            let mut kept = vec![0.0; row.len()];
            self.columns
                .iter()
                .for_each(|&column| kept[column] = row[column]);
            kept
        };
        let given = Affine {
            centre: vec![0.0; raw.width()],
            weights: start.chunks(raw.width()).map(only_kept).collect(),
        };
        let mut centre = raw.clone().centred(&self.centre).centre().to_vec();
        if self.centres_indicators {
            centre.clone_from(&self.centre);
        }
        let mut weights = given.per_class(&centre, classes);
        // A combination holds its own column once and no later one, so they unwind from the last.
        for (column, combination) in self.combinations.iter().rev() {
            for mut output in weights.column_iter_mut() {
                let weight = output[*column];
                output.axpy(-weight, &Vector::from_column_slice(combination), 1.0);
                output[*column] = weight;
            }
        }
        let width = self.columns.len();
        Vector::from_fn(self.dimension(), |i, _| {
            let (vector, place) = (i / width, i % width);
            let row = weights.row(self.columns[place]);
            let weight = if self.vectors == classes {
                row[vector]
            } else {
                row[vector + 1] - row[0]
            };
            weight / design.scale()[place]
        })
    }
}
