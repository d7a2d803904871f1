//! How well the rows meet LDA's assumption: Gaussian classes with one covariance.

use crate::base::words::counted;
use crate::base::{Control, Result};
use crate::data::encoding::Encoding;
use crate::numeric::special::chi_squared_tail;
use crate::numeric::{Cholesky, ClassMoments, Data, Matrix, Scatter, Vector};

/// A departure too small to show in this many rows is too small to matter.
const MAX_ROWS: usize = 5_000;
const MAX_TERMS: usize = 100;
/// A class with fewer rows says too little about its shape.
const MIN_CLASS: f64 = 8.0;

/// How well an assumption holds.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    /// No departure was detected.
    Well,
    /// There is a clear but mild departure, or too few rows to tell.
    Roughly,
    /// There is a large one.
    Poorly,
}

/// The two halves of the shared-Gaussian assumption, each with the evidence in words.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Assumption {
    /// The worse of the two halves.
    pub holds: Holds,
    /// Whether the classes have the same covariance.
    pub spread: String,
    /// Whether the inputs are Gaussian within each class.
    pub shape: String,
    /// The p-value of Box's M test of equal covariances, if every class's covariance could be inverted.
    pub box_m_p: Option<f64>,
}

/// One term within one class. Column 0 stands for the direction in which the class's terms vary most together, where
/// clusters show that no single term reveals.
struct Shape {
    column: usize,
    class: usize,
    size: f64,
    sd: f64,
    skewness: f64,
    excess_kurtosis: f64,
}

fn shapes(data: Data, columns: &[usize], sizes: &[f64]) -> Vec<Shape> {
    let (x, rows, mut shapes) = (data.to_matrix(), data.rows, Vec::new());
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
            let chief = (0..20).fold(standardised[0].clone(), |scores, _| {
                &z * z.tr_mul(&scores.component_mul(&shares))
            });
            measure(0, chief);
        }
    }
    shapes
}

/// Box's M = (n − K)·ln|S| − Σ(nₖ − 1)·ln|Sₖ| with its χ² approximation. Returns the p-value, and M for each row and term.
fn box_m(data: Data, sizes: &[f64], control: &Control) -> Result<Option<(f64, f64)>> {
    let (p, k) = ((data.design.width() - 1) as f64, sizes.len() as f64);
    if sizes.iter().any(|&size| size <= p + 1.0) {
        return Ok(None);
    }
    let (scatters, freedom) = (
        ClassMoments::of(data, Scatter::PerClass)?.scatters,
        sizes.iter().sum::<f64>() - k,
    );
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
    let (statistic, degrees) = (m * (1.0 - correction), (k - 1.0) * p * (p + 1.0) / 2.0);
    Ok(Some((
        chi_squared_tail(statistic, degrees),
        (statistic - degrees) / (freedom * p),
    )))
}

fn check_spread(
    shapes: &[Shape],
    test: Option<(f64, f64)>,
    encoding: &Encoding,
) -> (Holds, String) {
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
    let Some((wide, narrow)) = pairs.max_by(|a, b| (a.0.sd / a.1.sd).total_cmp(&(b.0.sd / b.1.sd)))
    else {
        return (
            Holds::Roughly,
            "too few rows or numeric inputs to tell".into(),
        );
    };
    let (ratio, name) = (wide.sd / narrow.sd, encoding.name(wide.column));
    let (wide_class, narrow_class) = (
        &encoding.classes[wide.class],
        &encoding.classes[narrow.class],
    );
    let example = match ratio.is_finite() {
        true => {
            format!("{name} varies {ratio:.1} times as much in {wide_class} as in {narrow_class}")
        }
        false => format!("{name} varies in {wide_class} but not in {narrow_class}"),
    };
    let p_value = |p: f64| {
        if p < 0.001 {
            "p < 0.001".to_owned()
        } else {
            format!("p = {}", crate::base::words::significant(p, 2))
        }
    };
    match test {
        Some((p, _)) if p >= 0.01 => (
            Holds::Well,
            format!(
                "no clear difference between the classes (Box's M, {})",
                p_value(p)
            ),
        ),
        Some((p, size)) => {
            let holds = if ratio > 2.0 || size > 0.25 {
                Holds::Poorly
            } else {
                Holds::Roughly
            };
            let evidence = if ratio >= 1.15 {
                example
            } else {
                "the inputs correlate differently in the classes".into()
            };
            (holds, format!("{evidence} (Box's M, {})", p_value(p)))
        }
        None => (
            if ratio > 2.0 {
                Holds::Poorly
            } else {
                Holds::Roughly
            },
            example,
        ),
    }
}

fn check_shape(shapes: &[Shape], categorical: usize, encoding: &Encoding) -> (Holds, String) {
    // Departures are measured in units at which 1 is large, and count only past 3.5 standard errors.
    let departures = shapes.iter().flat_map(|shape| {
        let tails = if shape.excess_kurtosis > 0.0 {
            ("has heavy tails", 4.0)
        } else {
            ("is flat or has two humps", 1.4)
        };
        [
            ("is skewed", "skewness", shape.skewness, 1.0, 6.0),
            (
                tails.0,
                "excess kurtosis",
                shape.excess_kurtosis,
                tails.1,
                24.0,
            ),
        ]
        .map(|(what, statistic, value, large, variance)| {
            (
                shape,
                what,
                statistic,
                value,
                value.abs() / large,
                value.abs() / (variance / shape.size).sqrt(),
            )
        })
    });
    let worst = departures
        .filter(|&(.., size, z)| z > 3.5 && size > 0.3)
        .max_by(|a, b| a.4.total_cmp(&b.4));
    let indicators = (categorical > 0).then(|| {
        format!(
            "{} from categories cannot be Gaussian",
            counted(categorical, "term")
        )
    });
    match worst {
        Some((shape, what, statistic, value, size, _)) => {
            let name = if shape.column == 0 {
                "a mix of the inputs".to_owned()
            } else {
                encoding.name(shape.column)
            };
            let class = &encoding.classes[shape.class];
            let also = indicators.map_or_else(String::new, |text| format!("; {text}"));
            (
                if size >= 1.0 {
                    Holds::Poorly
                } else {
                    Holds::Roughly
                },
                format!("{name} {what} in {class} ({statistic} {value:.1}){also}"),
            )
        }
        None if shapes.is_empty() => indicators
            .map_or((Holds::Roughly, "too few rows to tell".into()), |text| {
                (Holds::Poorly, text)
            }),
        None => indicators.map_or(
            (
                Holds::Well,
                "no input is clearly skewed or heavy-tailed within a class".into(),
            ),
            |text| (Holds::Roughly, text),
        ),
    }
}

impl Assumption {
    /// `size` is the number of observations that the rows stand for; `left_out` are columns that the model ignores.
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
        let columns: Vec<usize> = std::iter::once(0)
            .chain(numeric.into_iter().take(MAX_TERMS))
            .collect();
        let (design, rows) = (
            data.design.select(&columns),
            data.rows
                .spread_sample(MAX_ROWS, MAX_ROWS / (2 * data.rows.classes()), 1),
        );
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
        let ((same, spread), (normal, shape)) = (
            check_spread(&shapes, test, encoding),
            check_shape(&shapes, categorical.len(), encoding),
        );
        Ok(Self {
            holds: if same > normal { same } else { normal },
            spread,
            shape,
            box_m_p: test.map(|(p, _)| p),
        })
    }
}
