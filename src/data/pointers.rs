//! Calls that a formula refuses, each with what to write in its place.

use super::functions::is_summary;
use crate::base::{Error, Result};
use crate::syntax::{Expr, Node, Op};

/// What to tell someone who wrote this call in a formula, if it has no place there.
fn pointer(function: &str, arguments: &[Expr], options: &[(String, Expr)]) -> Option<String> {
    let x = arguments.first()?;
    let option = |name: &str| {
        let found = options.iter().find(|(key, _)| key == name);
        found.map(|(_, value)| value)
    };
    let instead = |spelling: String| format!("there is no function `{function}`; write {spelling}");
    Some(match function {
        "ns" | "bs" | "rcs" | "cr" | "s" => {
            let df = option("df").or(arguments.get(1)).and_then(Expr::as_number);
            instead(format!(
                "`spline({x}, df={})` for a natural cubic spline",
                df.unwrap_or(3.0)
            ))
        }
        "relevel" | "fct_relevel" => {
            let column = match &x.node {
                Node::Call {
                    function,
                    arguments,
                    ..
                } if function.ends_with("factor") => arguments.first()?,
                _ => x,
            };
            let base = option("ref").or(arguments.get(1));
            let base = base.map_or_else(|| "\"LEVEL\"".to_owned(), Expr::to_string);
            instead(format!("`factor({column}, base={base})`"))
        }
        "as.factor" | "as_factor" | "C" => instead(format!(
            "`factor({x})`, and add `base=\"LEVEL\"` inside it to choose the reference level"
        )),
        "as.numeric" => instead(format!("`number({x})`")),
        "standardize" => instead(format!("`scale({x})`")),
        "cbind" => match arguments.get(1).map(|failures| (failures, &failures.node)) {
            Some((_, Node::Chain(total, rest)))
                if matches!(total.node, Node::Name(_))
                    && matches!(&rest[..], [(Op::Subtract, last)] if last == x) =>
            {
                instead(format!("`{x}` as the target, and add `trials={total}`"))
            }
            second => format!(
                "there is no function `cbind`; run `derive total as {x} + {}`, then write `{x}` \
                 as the target and add `trials=total`",
                second?.0
            ),
        },
        _ if is_summary(function) => format!(
            "`{function}` cannot be part of a formula, since its value would change with the rows \
             that are tested or predicted; `scale({x})` standardises by the training rows, or you \
             can write the number itself, or make a column first with `derive`"
        ),
        _ => return None,
    })
}

/// Fails at the first call in `expr` that has no place in a formula.
pub(super) fn check_calls(expr: &Expr) -> Result<()> {
    let mut failure = None;
    expr.clone().walk(&mut |part| {
        if let Node::Call {
            function,
            arguments,
            options,
        } = &part.node
            && let Some(message) = pointer(function, arguments, options)
        {
            failure.get_or_insert(Error::new(message).at(&part.span));
        }
    });
    failure.map_or(Ok(()), Err)
}
