//! How well the rows meet LDA's assumption: Gaussian classes with one covariance.

use crate::base::words::{counted, significant};
use crate::base::{Control, Result};
use crate::data::encoding::Encoding;
use crate::numeric::special::chi_squared_tail;
use crate::numeric::{Cholesky, ClassMoments, Data, Matrix, Scatter, Vector};

/// A departure too small to show in this many rows is too small to matter.
const MAX_ROWS: usize = 5_000;
/// Box's M factors a covariance for each class, at a cost that is cubic in the terms.
const MAX_TERMS: usize = 100;
/// A class with fewer rows says too little about its shape.
const MIN_CLASS: f64 = 8.0;
/// The power iteration needs only a rough first principal component.
const POWER_ITERATIONS: usize = 20;
/// Box's M also reacts to heavy tails, so it is held to a stricter level than the usual 5%.
const BOX_M_LEVEL: f64 = 0.01;
/// A smaller p-value is reported only as being below this.
const MIN_SHOWN_P: f64 = 0.001;
/// The usual rule of thumb: one standard deviation that is twice another is a large difference.
const LARGE_SD_RATIO: f64 = 2.0;
/// A smaller ratio prints as 1.1 or 1.0, which would not explain a significant test.
const MIN_QUOTED_SD_RATIO: f64 = 1.15;
/// A [`BoxM::effect_size`] above this is large even if no single input's spread differs much.
const LARGE_BOX_M_EFFECT: f64 = 0.25;
/// What counts as a large skewness, and as a large excess kurtosis in each direction. Excess
/// kurtosis cannot go below −2, so less of it counts on that side.
const LARGE_SKEWNESS: f64 = 1.0;
const LARGE_POSITIVE_KURTOSIS: f64 = 4.0;
const LARGE_NEGATIVE_KURTOSIS: f64 = 1.4;
/// In n Gaussian rows, the sample skewness has variance about 6/n and the kurtosis 24/n.
const SKEWNESS_VARIANCE: f64 = 6.0;
const KURTOSIS_VARIANCE: f64 = 24.0;
/// Every term is tested in every class, so a departure must be this many standard errors.
const MIN_DEPARTURE_Z: f64 = 3.5;
/// With many rows a harmless departure is significant, so it must also be this share of a large
/// one.
const MIN_DEPARTURE_SIZE: f64 = 0.3;

/// How well an assumption holds.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Holds {
    /// No departure was detected.
    Well,
    /// There is a clear but mild departure, or too few rows to tell.
    Roughly,
    /// There is a large one.
    Poorly,
}

impl Holds {
    /// The grade of a departure that has been detected.
    fn after_departure(is_large: bool) -> Self {
        if is_large {
            Self::Poorly
        } else {
            Self::Roughly
        }
    }
}

/// The two halves of the shared-Gaussian assumption, each with the evidence in words.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Assumption {
    /// The worse of the two halves.
    pub holds: Holds,
    /// Whether the classes have the same covariance.
    pub spread: String,
    /// Whether the inputs are Gaussian within each class.
    pub shape: String,
    /// The p-value of Box's M test of equal covariances, if every class's covariance could be
    /// inverted.
    pub box_m_p: Option<f64>,
}

/// The moments of one term within one class. Column 0 stands for the class's first principal
/// component, which can show clusters that no single term reveals.
struct Shape {
    column: usize,
    class: usize,
    size: f64,
    sd: f64,
    skewness: f64,
    excess_kurtosis: f64,
}

/// Those of `columns` that take just two values. Like a category's indicators they are no
/// measurements: their skewness and kurtosis only restate how rare one value is.
fn flags(data: Data, columns: &[usize]) -> Vec<usize> {
    let x = data.with_design(&data.design.select(columns)).to_matrix();
    let is_flag = |place: &usize| {
        let values = x.column(*place);
        let low = values.min();
        let high = values.max();
        low < high && values.iter().all(|&value| value == low || value == high)
    };
    (1..columns.len())
        .filter(is_flag)
        .map(|place| columns[place])
        .collect()
}

fn shapes(data: Data, columns: &[usize], sizes: &[f64]) -> Vec<Shape> {
    let x = data.to_matrix();
    let rows = data.rows;
    let mut shapes = Vec::new();
    for (class, &size) in sizes
        .iter()
        .enumerate()
        .filter(|(_, size)| **size >= MIN_CLASS)
    {
        let members: Vec<usize> = (0..rows.len())
            .filter(|&position| rows.labels()[position] as usize == class)
            .collect();
        let shares = Vector::from_fn(members.len(), |i, _| {
            rows.weight(members[i]) / rows.class_totals()[class]
        });
        // Records a shape, and gives the standardised values.
        let mut measure = |column: usize, mut values: Vector| {
            values.add_scalar_mut(-values[0]);
            values.add_scalar_mut(-values.dot(&shares));
            let sd = values.component_mul(&values).dot(&shares).sqrt();
            values *= if sd > 0.0 { 1.0 / sd } else { 0.0 };
            let moment = |power: i32| values.map(|z| z.powi(power)).dot(&shares);
            shapes.push(Shape {
                column,
                class,
                size,
                sd,
                skewness: moment(3),
                excess_kurtosis: moment(4) - 3.0 * moment(2),
            });
            values
        };
        let standardised: Vec<Vector> = (1..columns.len())
            .map(|place| measure(columns[place], x.column(place).select_rows(&members)))
            .collect();
        if standardised.len() > 1 {
            let z = Matrix::from_columns(&standardised);
            let principal_component = (0..POWER_ITERATIONS)
                .fold(standardised[0].clone(), |scores, _| {
                    &z * z.tr_mul(&scores.component_mul(&shares))
                });
            measure(0, principal_component);
        }
    }
    shapes
}

/// The result of Box's M test of equal covariances.
#[derive(Clone, Copy)]
struct BoxM {
    p_value: f64,
    /// How far the statistic exceeds its expected value, for each row and term.
    effect_size: f64,
}

/// Box's M = (n − K)·ln|S| − Σ(nₖ − 1)·ln|Sₖ| with its χ² approximation. Returns `None` if a
/// class's covariance is singular.
fn box_m(data: Data, sizes: &[f64], control: &Control) -> Result<Option<BoxM>> {
    let p = (data.design.width() - 1) as f64;
    let k = sizes.len() as f64;
    if sizes.iter().any(|&size| size <= p + 1.0) {
        return Ok(None);
    }
    let scatters = ClassMoments::of(data, Scatter::PerClass)?.scatters;
    let freedom = sizes.iter().sum::<f64>() - k;
    let mut m = 0.0;
    let groups = scatters
        .iter()
        .cloned()
        .zip(sizes.iter().map(|size| -(size - 1.0)))
        .chain([(scatters.iter().sum(), freedom)]);
    for (scatter, signed_freedom) in groups {
        let factor = Cholesky::new(
            scatter.remove_row(0).remove_column(0) / signed_freedom.abs(),
            Cholesky::ALIASED,
            control,
        )?;
        if !factor.is_full_rank() {
            return Ok(None);
        }
        m += signed_freedom * factor.log_determinant();
    }
    let correction = (sizes.iter().map(|size| 1.0 / (size - 1.0)).sum::<f64>() - 1.0 / freedom)
        * (2.0 * p * p + 3.0 * p - 1.0)
        / (6.0 * (p + 1.0) * (k - 1.0));
    let statistic = m * (1.0 - correction);
    let degrees = (k - 1.0) * p * (p + 1.0) / 2.0;
    Ok(Some(BoxM {
        p_value: chi_squared_tail(statistic, degrees),
        effect_size: (statistic - degrees) / (freedom * p),
    }))
}

fn check_spread(shapes: &[Shape], test: Option<BoxM>, encoding: &Encoding) -> (Holds, String) {
    let widest = |narrow: &Shape| {
        shapes
            .iter()
            .filter(|other| other.column == narrow.column)
            .max_by(|a, b| a.sd.total_cmp(&b.sd))
    };
    let pairs = shapes
        .iter()
        .filter_map(|narrow| Some((widest(narrow)?, narrow)))
        .filter(|(wide, narrow)| wide.column > 0 && wide.sd > narrow.sd);
    let sd_ratio = |(wide, narrow): &(&Shape, &Shape)| wide.sd / narrow.sd;
    let Some((wide, narrow)) = pairs.max_by(|a, b| sd_ratio(a).total_cmp(&sd_ratio(b))) else {
        return (
            Holds::Roughly,
            "too few rows or numeric inputs to tell".into(),
        );
    };
    let ratio = wide.sd / narrow.sd;
    let name = encoding.name(wide.column);
    let wide_class = &encoding.classes[wide.class];
    let narrow_class = &encoding.classes[narrow.class];
    let example = if ratio.is_finite() {
        format!("{name} varies {ratio:.1} times as much in {wide_class} as in {narrow_class}")
    } else {
        format!("{name} varies in {wide_class} but not in {narrow_class}")
    };
    let Some(test) = test else {
        return (Holds::after_departure(ratio > LARGE_SD_RATIO), example);
    };
    let p_value = if test.p_value < MIN_SHOWN_P {
        format!("p < {MIN_SHOWN_P}")
    } else {
        format!("p = {}", significant(test.p_value, 2))
    };
    if test.p_value >= BOX_M_LEVEL {
        let evidence = format!("no clear difference between the classes (Box's M, {p_value})");
        return (Holds::Well, evidence);
    }
    let is_large = ratio > LARGE_SD_RATIO || test.effect_size > LARGE_BOX_M_EFFECT;
    let evidence = if ratio >= MIN_QUOTED_SD_RATIO {
        example
    } else {
        "the inputs correlate differently in the classes".into()
    };
    (
        Holds::after_departure(is_large),
        format!("{evidence} (Box's M, {p_value})"),
    )
}

/// One way in which a term's distribution within a class differs from a Gaussian.
struct Departure<'a> {
    shape: &'a Shape,
    description: &'static str,
    statistic: &'static str,
    value: f64,
    /// The statistic's size, in units at which 1 is large.
    size: f64,
    /// The statistic's size, in standard errors.
    z: f64,
}

impl Shape {
    fn departures(&self) -> [Departure<'_>; 2] {
        let skew = Departure {
            shape: self,
            description: "is skewed",
            statistic: "skewness",
            value: self.skewness,
            size: self.skewness.abs() / LARGE_SKEWNESS,
            z: self.skewness.abs() / (SKEWNESS_VARIANCE / self.size).sqrt(),
        };
        let (description, large) = if self.excess_kurtosis > 0.0 {
            ("has heavy tails", LARGE_POSITIVE_KURTOSIS)
        } else {
            ("is flat or has two humps", LARGE_NEGATIVE_KURTOSIS)
        };
        let tails = Departure {
            shape: self,
            description,
            statistic: "excess kurtosis",
            value: self.excess_kurtosis,
            size: self.excess_kurtosis.abs() / large,
            z: self.excess_kurtosis.abs() / (KURTOSIS_VARIANCE / self.size).sqrt(),
        };
        [skew, tails]
    }
}

fn check_shape(
    shapes: &[Shape],
    categorical: usize,
    flags: usize,
    encoding: &Encoding,
) -> (Holds, String) {
    let worst = shapes
        .iter()
        .flat_map(Shape::departures)
        .filter(|departure| departure.z > MIN_DEPARTURE_Z && departure.size > MIN_DEPARTURE_SIZE)
        .max_by(|a, b| a.size.total_cmp(&b.size));
    let mut discrete = Vec::new();
    if categorical > 0 {
        discrete.push(format!("{} from categories", counted(categorical, "term")));
    }
    if flags > 0 {
        discrete.push(counted(flags, "two-valued term"));
    }
    let indicators =
        (!discrete.is_empty()).then(|| format!("{} cannot be Gaussian", discrete.join(" and ")));
    let Some(Departure {
        shape,
        description,
        statistic,
        value,
        size,
        ..
    }) = worst
    else {
        return match indicators {
            Some(text) => (Holds::after_departure(shapes.is_empty()), text),
            None if shapes.is_empty() => (Holds::Roughly, "too few rows to tell".into()),
            None => (
                Holds::Well,
                "no input is clearly skewed or heavy-tailed within a class".into(),
            ),
        };
    };
    let name = if shape.column == 0 {
        "a mix of the inputs".to_owned()
    } else {
        encoding.name(shape.column)
    };
    let class = &encoding.classes[shape.class];
    let also = indicators.map_or_else(String::new, |text| format!("; {text}"));
    (
        Holds::after_departure(size >= 1.0),
        format!("{name} {description} in {class} ({statistic} {value:.1}){also}"),
    )
}

impl Assumption {
    /// `size` is the number of observations that the rows stand for; `left_out` are columns that
    /// the model ignores.
    pub(super) fn check(
        data: Data,
        encoding: &Encoding,
        left_out: &[usize],
        size: f64,
    ) -> Result<Self> {
        let (numeric, categorical): (Vec<usize>, Vec<usize>) = (1..data.design.width())
            .filter(|column| left_out.binary_search(column).is_err())
            .partition(|&column| {
                encoding.terms[column - 1]
                    .iter()
                    .all(|part| part.level.is_none())
            });
        let rows = data
            .rows
            .spread_sample(MAX_ROWS, MAX_ROWS / (2 * data.rows.classes()), 1);
        let mut columns: Vec<usize> = std::iter::once(0)
            .chain(numeric.into_iter().take(MAX_TERMS))
            .collect();
        let flags = flags(data.with_rows(&rows), &columns);
        columns.retain(|column| !flags.contains(column));
        let design = data.design.select(&columns);
        let sizes: Vec<f64> = rows
            .class_totals()
            .iter()
            .map(|total| total * size / data.rows.total())
            .collect();
        let sample = data.with_design(&design).with_rows(&rows);
        let shapes = shapes(sample, &columns, &sizes);
        let test = if columns.len() > 1 {
            box_m(sample, &sizes, data.control)?
        } else {
            None
        };
        let (same, spread) = check_spread(&shapes, test, encoding);
        let (normal, shape) = check_shape(&shapes, categorical.len(), flags.len(), encoding);
        Ok(Self {
            holds: if same > normal { same } else { normal },
            spread,
            shape,
            box_m_p: test.map(|test| test.p_value),
        })
    }
}
