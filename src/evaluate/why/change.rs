//! A change to a comparison of two models, and the `compare` statement that makes it.

use crate::data::formula::Formula;
use crate::model::{Method, Recipe, Ridge, Shrinkage};
use crate::syntax::{Expr, quote_name};

/// What an experiment does to both models.
#[derive(Clone)]
pub(super) enum Change {
    /// Leaves out every term that reads one of these columns.
    Without(Vec<String>),
    /// Puts a term, such as `log(x)`, in the place of a column.
    Replace {
        column: String,
        term: String,
    },
    Calibrate,
    /// Lets the training rows choose a penalty or a shrinkage.
    Regularise,
}

/// Whether an input reads this column.
pub(super) fn reads(input: &Expr, column: &str) -> bool {
    input.names().iter().any(|name| name == column)
}

/// ` - x - x:z`: what takes a column's terms out of a formula.
fn subtraction(formula: &Formula, column: &str) -> String {
    if !reads(&formula.source, column) && formula.terms.iter().all(|term| term.len() == 1) {
        return format!(" - {}", quote_name(column));
    }
    let inputs_of = |term: &Vec<usize>| -> Vec<&Expr> {
        let monomials = term.iter().flat_map(|&atom| &formula.atoms[atom].monomials);
        monomials.flatten().map(|&i| &formula.inputs[i]).collect()
    };
    let terms = formula.terms.iter().map(inputs_of);
    terms
        .filter(|inputs| inputs.iter().any(|input| reads(input, column)))
        .map(|inputs| {
            let parts: Vec<String> = inputs.iter().map(ToString::to_string).collect();
            format!(" - {}", parts.join(":"))
        })
        .collect()
}

impl Change {
    /// The changed formula written afresh, which is shorter, if the old one only adds up its inputs.
    fn rewritten(&self, formula: &Formula) -> Option<String> {
        let sum = |inputs: Vec<String>| format!("{} ~ {}", formula.target, inputs.join(" + "));
        if sum(formula.inputs.iter().map(Expr::to_string).collect()) != formula.source.to_string() {
            return None;
        }
        let (gone, added) = match self {
            Self::Without(columns) => (&columns[..], None),
            Self::Replace { column, term } => (std::slice::from_ref(column), Some(term.clone())),
            Self::Calibrate | Self::Regularise => return None,
        };
        let stays = |input: &&Expr| !gone.iter().any(|column| reads(input, column));
        let staying = formula.inputs.iter().filter(stays).map(Expr::to_string);
        let inputs: Vec<String> = staying.chain(added).collect();
        (!inputs.is_empty()).then(|| sum(inputs))
    }

    pub fn formula(&self, formula: &Formula) -> String {
        if let Some(rewritten) = self.rewritten(formula) {
            return rewritten;
        }
        let edit = match self {
            Self::Without(columns) => columns
                .iter()
                .map(|column| subtraction(formula, column))
                .collect(),
            Self::Replace { column, term } => format!("{} + {term}", subtraction(formula, column)),
            Self::Calibrate | Self::Regularise => String::new(),
        };
        format!("{}{edit}", formula.source)
    }

    pub fn recipe(&self, recipe: &Recipe) -> Recipe {
        let mut recipe = recipe.clone();
        match (self, &recipe.method) {
            (Self::Calibrate, _) => recipe.calibrate = true,
            (Self::Regularise, Method::Logistic(_) | Method::Probit(_)) => {
                recipe = recipe.l2(Ridge::CrossValidated);
            }
            (Self::Regularise, Method::Lda(_) | Method::Qda(_)) => {
                recipe = recipe.shrinkage(Shrinkage::Auto);
            }
            _ => {}
        }
        recipe
    }
}

/// Whether `compare` would hand this option to a model of this kind.
fn receives(method: &Method, key: &str) -> bool {
    let kinds: &[&str] = match key {
        "priors" => &["lda", "qda", "bayes"],
        "covariance" | "shrinkage" => &["lda", "qda"],
        "smoothing" => &["bayes"],
        "hidden" => &["cascade"],
        "l2" | "steps" | "seed" => &["logistic", "probit", "cascade"],
        "l1" | "estimator" | "se" => &["logistic", "probit"],
        "solver" | "rate" | "scale" | "batch" | "start" | "loss" => &["logistic"],
        _ => return true,
    };
    kinds.contains(&method.kind())
}

/// The statement that compares two recipes, unless they differ in an option that `compare` would
/// give to both. `testing` has the options that say how the rows are held out.
pub(super) fn statement(
    formula: &str,
    recipes: &[Recipe; 2],
    testing: &[(&'static str, String)],
) -> Option<String> {
    let mut options = Vec::new();
    let kinds = recipes.each_ref().map(|recipe| recipe.method.kind());
    if kinds != ["lda", "logistic"] {
        options.push(("models", format!("[{}]", kinds.join(", "))));
    }
    for option in recipes.iter().flat_map(Recipe::options) {
        let agrees = |recipe: &Recipe| {
            !receives(&recipe.method, option.0) || recipe.options().contains(&option)
        };
        if !recipes.iter().all(agrees) {
            return None;
        }
        options.push(option);
    }
    let mut statement = format!("compare {formula}");
    let mut written = Vec::new();
    for (key, value) in testing.iter().chain(&options) {
        if !written.contains(key) {
            written.push(key);
            statement += &format!(" {key}={value}");
        }
    }
    Some(statement)
}
