//! The functions that say how a whole input of a formula is to be coded, and their arguments.

use crate::base::{Result, bail};
use crate::syntax::{Expr, Node};

/// The rows below which `lump` pools a level, unless it is given a `min`.
const DEFAULT_MIN_ROWS: f64 = 10.0;
/// A spline with three columns can bend twice, which suits most inputs.
const DEFAULT_DF: usize = 3;
/// A curve with more columns than this follows noise, and its knots slow every pass.
const MAX_DF: f64 = 50.0;

/// What a wrapper does with the values inside it.
#[derive(PartialEq)]
pub(super) enum Treatment {
    /// Levels with fewer rows than `min_rows` are pooled.
    Categories {
        min_rows: f64,
    },
    Cut {
        breaks: Vec<f64>,
    },
    Scale,
    Spline {
        df: usize,
    },
    Offset,
}

/// What `factor(x)`, `spline(x, df=3)` or the like asks for.
pub(super) struct Wrapper<'a> {
    pub inner: &'a Expr,
    pub treatment: Treatment,
    /// The level to put first.
    pub base: Option<String>,
}

impl Wrapper<'_> {
    pub fn gives_categories(&self) -> bool {
        matches!(
            self.treatment,
            Treatment::Categories { .. } | Treatment::Cut { .. }
        )
    }
}

/// A level as it is spelt among a column's levels.
fn level(value: &Expr) -> Option<String> {
    match &value.node {
        Node::Flag(flag) => Some(flag.to_string()),
        Node::Text(text) | Node::Name(text) => Some(text.clone()),
        _ => value.as_number().map(|number| number.to_string()),
    }
}

/// The numbers of a list, if they ascend.
fn breaks(list: &Expr) -> Option<Vec<f64>> {
    let breaks: Vec<f64> = match &list.node {
        Node::List(items) => items.iter().map(Expr::as_number).collect::<Option<_>>()?,
        // R takes a lone number for the number of intervals, so either reading would surprise.
        _ => return None,
    };
    (!breaks.is_empty() && breaks.is_sorted_by(|a, b| a < b)).then_some(breaks)
}

/// The wrapper that a call stands for, if it is well formed.
fn parse<'a>(
    function: &str,
    arguments: &'a [Expr],
    options: &[(String, Expr)],
) -> Option<Wrapper<'a>> {
    let (inner, rest) = arguments.split_first()?;
    let (bases, options): (Vec<_>, Vec<_>) = options.iter().partition(|(key, _)| key == "base");
    let base = match bases[..] {
        [] => None,
        [(_, value)] => Some(level(value)?),
        _ => return None,
    };
    // Each function has at most one setting besides `base`, which may go by name or by place.
    let (key, setting) = match (rest, &options[..]) {
        ([], []) => (None, None),
        ([value], []) => (None, Some(value)),
        ([], [(key, value)]) => (Some(key.as_str()), Some(value)),
        _ => return None,
    };
    let treatment = match (function, key, setting) {
        ("factor", _, None) => Treatment::Categories { min_rows: 0.0 },
        ("lump", _, None) => Treatment::Categories {
            min_rows: DEFAULT_MIN_ROWS,
        },
        ("lump", Some("min"), Some(min)) => Treatment::Categories {
            min_rows: min.as_number().filter(|min| *min >= 1.0)?,
        },
        ("cut", None | Some("breaks"), Some(list)) => Treatment::Cut {
            breaks: breaks(list)?,
        },
        ("scale", _, None) => Treatment::Scale,
        ("offset", _, None) => Treatment::Offset,
        ("spline", _, None) => Treatment::Spline { df: DEFAULT_DF },
        ("spline", None | Some("df"), Some(df)) => {
            let is_allowed = |df: &f64| (1.0..=MAX_DF).contains(df) && df.fract() == 0.0;
            Treatment::Spline {
                df: df.as_number().filter(is_allowed)? as usize,
            }
        }
        _ => return None,
    };
    let wrapper = Wrapper {
        inner,
        treatment,
        base,
    };
    (wrapper.base.is_none() || wrapper.gives_categories()).then_some(wrapper)
}

/// The wrapper that `expr` is, if it is one.
pub(super) fn wrapper(expr: &Expr) -> Result<Option<Wrapper<'_>>> {
    let Node::Call {
        function,
        arguments,
        options,
    } = &expr.node
    else {
        return Ok(None);
    };
    let usage = match function.as_str() {
        "factor" => "`factor(x)`, or `factor(x, base=\"a\")` to choose the reference level",
        "lump" => "`lump(x, min=10)`, with a `min` of 1 or more",
        "cut" => "`cut(x, [18, 65])`, with a list of rising numbers",
        "scale" => "`scale(x)`",
        "offset" => "`offset(x)`",
        "spline" => &format!("`spline(x, df=3)`, with a whole `df` from 1 to {MAX_DF}"),
        _ => return Ok(None),
    };
    let Some(mut outer) = parse(function, arguments, options) else {
        bail!(at expr.span, "write it as {usage}")
    };
    // `factor` around a `cut` only chooses its reference level.
    if function == "factor"
        && let Some(inner) = wrapper(outer.inner)?
        && inner.gives_categories()
    {
        outer = Wrapper {
            base: outer.base.or(inner.base),
            ..inner
        };
    }
    Ok(Some(outer))
}

/// What the wrapper that `expr` is does, if it is one.
pub(super) fn treatment(expr: &Expr) -> Result<Option<Treatment>> {
    Ok(wrapper(expr)?.map(|wrapper| wrapper.treatment))
}

/// The reference level that `expr` asks for.
pub(super) fn base(expr: &Expr) -> Result<Option<String>> {
    Ok(wrapper(expr)?.and_then(|wrapper| wrapper.base))
}

/// A `factor`, `cut` or `spline` without its settings, as in `cut(age)`, if it has any.
pub(super) fn abbreviated(expr: &Expr) -> Option<String> {
    let wrapper = wrapper(expr).ok()??;
    let function = match wrapper.treatment {
        Treatment::Categories { min_rows: 0.0 } if wrapper.base.is_some() => "factor",
        Treatment::Cut { .. } => "cut",
        Treatment::Spline { .. } => "spline",
        _ => return None,
    };
    Some(format!("{function}({})", wrapper.inner))
}

/// `expr` without any wrapper around it.
pub(super) fn unwrapped(expr: &Expr) -> Result<&Expr> {
    Ok(wrapper(expr)?.map_or(expr, |wrapper| wrapper.inner))
}
