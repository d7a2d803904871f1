//! The verb that searches for a better model.

use super::models::promptly;
use super::{DATA, Outcome, SEED, Verb};
use crate::analysis::Improve;
use crate::base::Result;
use crate::session::call::{Call, With};
use crate::session::options::{SHARED, recipe};
use crate::syntax::Expr;

pub(super) const VERB: Verb = Verb {
    options: &[&[DATA, SEED], SHARED],
    ..Verb::new(
        "improve",
        "FORMULA",
        "Search for a better model than plain logistic regression.",
        "better = improve sex ~ bill_depth_mm + body_mass_g",
        improve,
    )
};

fn improve(call: &mut Call) -> Result<Outcome> {
    let [formula] = call.exactly()?;
    if formula.as_formula().is_none() {
        return Err(call.usage());
    }
    let frame = call.frame()?;
    let fit = Verb::named("fit").expect("`fit` is in the table");
    let logistic = fit.kind(&Expr::name("logistic"))?;
    let plan = Improve::sharing(recipe(call, logistic, &frame, formula)?)
        .control(call.control.clone())
        .with(call.seed()?, Improve::seed);
    let formula = formula.clone();
    let mut improvement = promptly(call, frame, move |frame, _| {
        plan.run_formula(frame, &formula)
    })?;
    if let Some(data) = call.option("data") {
        improvement.statement += &format!(" data={data}");
    }
    Ok(Outcome::Improved(improvement))
}
