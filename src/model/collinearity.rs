//! Which columns each term of a formula has, and how far the other terms inflate its variance.

use super::summary::{EstimatorKind, Summary};
use crate::base::words::{brief, listed};
use crate::base::{Control, Result};
use crate::data::encoding::Encoding;
use crate::data::formula::{Atom, Formula};
use crate::numeric::{Cholesky, Matrix, product};
use std::collections::{BTreeSet, HashMap};

/// The usual rule of thumb: past this, a standard error is over three times what it would be alone.
const STRONG_INFLATION: f64 = 10.0;
/// Past this many weights, inverting their covariance would slow a fit noticeably.
const MAX_NOTED_WEIGHTS: usize = 500;
/// How the note starts.
pub(crate) const COLLINEAR: &str = "Strongly collinear with other inputs";

/// A term as the formula has it, such as a categorical input with all its levels.
pub(crate) struct FormulaTerm {
    pub name: String,
    /// The numbers of the formula's atoms that it multiplies.
    pub atoms: Vec<usize>,
    /// Its columns that have an estimate, ascending.
    pub columns: Vec<usize>,
}

fn atom_name(formula: &Formula, atom: &Atom) -> String {
    let inputs: BTreeSet<usize> = atom.monomials.iter().flatten().copied().collect();
    let labels: Vec<String> = inputs.iter().map(|&i| formula.inputs[i].label()).collect();
    let degree = atom.monomials.iter().map(Vec::len).max().unwrap_or(1);
    if atom.polynomial {
        format!("poly({}, {degree})", labels.join(", "))
    } else {
        labels.join(", ")
    }
}

/// The columns that have an estimate, the intercept first.
pub(crate) fn estimated_columns(encoding: &Encoding, summary: &Summary) -> Vec<usize> {
    let offsets = encoding.offsets();
    (0..=encoding.terms.len())
        .filter(|column| {
            summary.left_out.binary_search(column).is_err() && !offsets.contains(column)
        })
        .collect()
}

impl FormulaTerm {
    pub fn all(formula: &Formula, encoding: &Encoding, summary: &Summary) -> Vec<Self> {
        // A column is known by its variables, which are one monomial of each of its term's atoms.
        let mut owners = HashMap::new();
        let mut terms = Vec::new();
        for (number, atoms) in formula.terms.iter().enumerate() {
            let mut products = vec![Vec::new()];
            for &atom in atoms {
                let monomials = &formula.atoms[atom].monomials;
                products = (products.iter())
                    .flat_map(|start| monomials.iter().map(move |end| [&start[..], end].concat()))
                    .collect();
            }
            for variables in products {
                owners.entry(variables).or_insert(number);
            }
            let names = atoms.iter().map(|&a| atom_name(formula, &formula.atoms[a]));
            terms.push(Self {
                name: names.collect::<Vec<_>>().join(":"),
                atoms: atoms.clone(),
                columns: Vec::new(),
            });
        }
        for &column in &estimated_columns(encoding, summary)[1..] {
            let parts = encoding.terms[column - 1].iter();
            let variables: Vec<usize> = parts.map(|part| part.variable).collect();
            if let Some(&owner) = owners.get(&variables) {
                terms[owner].columns.push(column);
            }
        }
        // An offset has no weight to test.
        let offsets: Vec<String> = encoding
            .offsets()
            .into_iter()
            .map(|c| encoding.name(c))
            .collect();
        terms.retain(|term| !offsets.contains(&term.name));
        terms
    }

    /// The names of the frame's columns that it reads.
    fn sources(&self, formula: &Formula) -> BTreeSet<String> {
        (self.atoms.iter())
            .flat_map(|&atom| formula.atoms[atom].monomials.iter().flatten())
            .flat_map(|&input| formula.inputs[input].names())
            .collect()
    }
}

/// The rows of a covariance's root that hold these columns' weights, for every output.
pub(crate) fn places(root: &Matrix, width: usize, columns: &[usize]) -> Vec<usize> {
    (0..root.nrows() / width)
        .flat_map(|output| columns.iter().map(move |column| output * width + column))
        .collect()
}

/// The factor of the covariance R·Rᵀ of some rows of a root R.
pub(crate) fn covariance_of(root: &Matrix, rows: &[usize], control: &Control) -> Result<Cholesky> {
    let root = root.select_rows(rows);
    let covariance = product(&root, &root.transpose(), control)?;
    Cholesky::new(covariance, Cholesky::SINGULAR, control)
}

/// Fox and Monette's generalised variance inflation factor of each group of columns, which is
/// det(Σ_gg)·det((Σ⁻¹)_gg) for the covariance Σ of all the groups' weights. With several outputs it
/// is the geometric mean over them. It is NaN for an empty group, or if Σ is singular.
pub(crate) fn inflation(
    root: &Matrix,
    width: usize,
    groups: &[&[usize]],
    control: &Control,
) -> Result<Vec<f64>> {
    let groups: Vec<Vec<usize>> = groups.iter().map(|g| places(root, width, g)).collect();
    let all = groups.concat();
    if all.is_empty() {
        return Ok(vec![f64::NAN; groups.len()]);
    }
    let whole = covariance_of(root, &all, control)?;
    let inverse_root = whole.whitener(control)?;
    let outputs = (root.nrows() / width) as f64;
    let mut end = 0;
    let factor = |group: &Vec<usize>| {
        if group.is_empty() || !whole.is_full_rank() {
            return Ok(f64::NAN);
        }
        let within_all: Vec<usize> = (end..end + group.len()).collect();
        end += group.len();
        let covariance = covariance_of(root, group, control)?;
        let precision = covariance_of(&inverse_root, &within_all, control)?;
        Ok(((covariance.log_determinant() + precision.log_determinant()) / outputs).exp())
    };
    groups.iter().map(factor).collect()
}

/// Terms that are collinear by construction, since they read the same columns of the frame.
#[derive(Default)]
struct Family {
    sources: BTreeSet<String>,
    columns: Vec<usize>,
}

fn families(formula: &Formula, terms: &[FormulaTerm]) -> Vec<Family> {
    let mut families: Vec<Family> = Vec::new();
    for term in terms.iter().filter(|term| !term.columns.is_empty()) {
        let mut joined = Family {
            sources: term.sources(formula),
            columns: term.columns.clone(),
        };
        let own = joined.sources.clone();
        for family in families.extract_if(.., |family| !family.sources.is_disjoint(&own)) {
            joined.sources.extend(family.sources);
            joined.columns.extend(family.columns);
        }
        families.push(joined);
    }
    families
}

/// A note that names the inputs that the others all but determine, if there are any.
pub(super) fn note(
    formula: &Formula,
    encoding: &Encoding,
    summary: &Summary,
    control: &Control,
) -> Result<Option<String>> {
    let Some(covariance) = &summary.covariance else {
        return Ok(None);
    };
    // A penalty is itself the remedy.
    if summary.estimator == EstimatorKind::Ridge || summary.parameter_count > MAX_NOTED_WEIGHTS {
        return Ok(None);
    }
    let families = families(formula, &FormulaTerm::all(formula, encoding, summary));
    let groups: Vec<&[usize]> = families.iter().map(|f| &f.columns[..]).collect();
    let factors = inflation(&covariance.root, encoding.terms.len() + 1, &groups, control)?;
    let mut strong: Vec<(&Family, f64)> = (families.iter().zip(factors))
        .map(|(family, factor)| (family, factor.powf(1.0 / family.columns.len() as f64)))
        .filter(|(_, per_column)| *per_column > STRONG_INFLATION)
        .collect();
    if strong.is_empty() {
        return Ok(None);
    }
    strong.sort_by(|(_, a), (_, b)| b.total_cmp(a));
    let named = strong.iter().map(|(family, factor)| {
        let sources: Vec<&str> = family.sources.iter().map(String::as_str).collect();
        let each = if family.columns.len() > 1 {
            " a column"
        } else {
            ""
        };
        format!(
            "{} (VIF {}{each})",
            sources.join(" with "),
            brief(*factor, 3)
        )
    });
    Ok(Some(format!(
        "{COLLINEAR}: {}. Their separate weights are poorly known, which does little harm to \
         predictions. To read the weights, leave one of them out.",
        listed(named, 3)
    )))
}
