//! The verbs that predict with a model, explain it and score it.

use super::frames::typed_column;
use super::models::promptly;
use super::{DATA, Opt, Outcome, Verb, opt};
use crate::analysis::{Predict, Thresholds};
use crate::base::words::suggestion;
use crate::base::{Result, bail, ensure};
use crate::data::Frame;
use crate::display::Value;
use crate::evaluate::{Comparison, Costs};
use crate::model::Model;
use crate::session::call::{Call, With, items};
use crate::session::options::THRESHOLD;
use crate::syntax::{Expr, Name};

const COSTS: Opt = opt(
    "costs",
    "[1, 4]",
    "what a false alarm and a miss cost, which sets the threshold",
);

pub(super) const VERBS: &[Verb] = &[
    Verb {
        options: &[&[
            DATA,
            THRESHOLD,
            COSTS,
            opt("keep", "true|false", "put the frame's own columns first"),
            opt(
                "interval",
                "true|false",
                "add the confidence interval of the probability",
            ),
            opt("level", "0.95", "the interval's confidence level"),
            opt(
                "reasons",
                "N",
                "add the inputs that move each row's log-odds most",
            ),
            opt(
                Opt::ANY,
                "50",
                "an input's value, to predict a typed row; inputs left out take typical values",
            ),
        ]],
        ..Verb::new(
            "predict",
            "MODEL",
            "Give each row's predicted class and probabilities.",
            "predict logistic keep=true",
            predict,
        )
    },
    Verb {
        options: &[&[DATA, THRESHOLD, COSTS]],
        ..Verb::new(
            "evaluate",
            "MODEL",
            "Score a model and show its confusion matrix.",
            "evaluate lda",
            evaluate,
        )
    },
    Verb {
        options: &[&[
            opt(
                "data",
                "FRAME",
                "the rows to score, in place of the current frame or, after `compare`, the \
                 held-out ones",
            ),
            opt(
                "costs",
                "[1, 4]",
                "what a false alarm and a miss cost; adds the mean cost",
            ),
            opt("at", "[0.1, 0.25]", "the thresholds to list"),
            opt(
                "all",
                "true|false",
                "list every threshold that changes a prediction",
            ),
        ]],
        ..Verb::new(
            "thresholds",
            "MODEL",
            "Show what each threshold would catch, miss and cost.",
            "thresholds logistic costs=[1, 4]",
            thresholds,
        )
    },
    Verb {
        options: &[&[
            opt(
                "row",
                "N",
                "show what each input adds to this row's log-odds, counting from 1",
            ),
            DATA,
        ]],
        ..Verb::new(
            "explain",
            "MODEL",
            "Show the working behind a model, a comparison or one prediction.",
            "explain lda",
            explain,
        )
    },
];

fn costs(call: &Call) -> Result<Option<Costs>> {
    let expected = "the costs of a false alarm and of a miss, such as [1, 4]";
    let costs = call.converted("costs", expected, |value| match items(value) {
        [false_alarm, miss] => Some(Costs::new(false_alarm.as_number()?, miss.as_number()?)),
        _ => None,
    })?;
    ensure!(
        costs.is_none() || call.option("threshold").is_none(),
        "`costs=` sets the threshold, so leave out `threshold=`; `thresholds` gives the cost at \
         any other"
    );
    costs.transpose()
}

type Options = Vec<(Name, Expr)>;

/// Parts the options of `predict` into its settings and the inputs of a typed row.
fn settings_and_inputs(call: &Call, model: &Model) -> Result<(Options, Options)> {
    /// These are settings even if an input has the same name.
    const RESERVED: [&str; 3] = ["data", "threshold", "keep"];
    let inputs = model.input_columns();
    let keys = || {
        let keys = call.verb.all_options().map(|option| option.key);
        keys.filter(|&key| key != Opt::ANY)
    };
    let has_frame = call.option("data").is_some();
    let mut settings = Vec::new();
    let mut typed = Vec::new();
    for option @ (key, _) in call.options {
        let name = key.text.as_str();
        let is_setting = keys().any(|key| key == name);
        let is_input = inputs
            .iter()
            .any(|input| input.to_lowercase() == name.to_lowercase());
        if is_setting && (!is_input || has_frame || RESERVED.contains(&name)) {
            settings.push(option.clone());
        } else if is_input {
            ensure!(
                !has_frame,
                at key.span,
                "`{name}=` types a row in place of a frame, so leave out either it or `data=`"
            );
            typed.push(option.clone());
        } else {
            let remedy = suggestion(name, inputs.iter().map(String::as_str).chain(keys()));
            bail!(
                at key.span,
                "`predict` has no option `{name}=`, and `{}` has no such input; {remedy}",
                model.name()
            );
        }
    }
    Ok((settings, typed))
}

/// The typed inputs as a frame. A list makes several rows, and a lone value holds for them all.
fn typed_frame(inputs: &[(Name, Expr)]) -> Result<Frame> {
    let lengths = inputs.iter().map(|(_, values)| items(values).len());
    let rows = lengths.max().unwrap_or(0).max(1);
    let column = |(name, values): &(Name, Expr)| {
        let column = typed_column(&name.text, values)?;
        match column.len() {
            1 => Ok(column.new_from_index(0, rows)),
            length if length == rows => Ok(column),
            _ => bail!(
                at values.span,
                "give `{}=` one value, or a list as long as any other",
                name.text
            ),
        }
    };
    Frame::from_columns(inputs.iter().map(column).collect::<Result<Vec<_>>>()?)
}

fn predict(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    let (settings, inputs) = settings_and_inputs(call, &model)?;
    let call = Call {
        session: call.session,
        options: &settings,
        ..*call
    };
    let plan = Predict::default()
        .control(call.control.clone())
        .with(call.flag("keep")?, Predict::keep)
        .with(call.flag("interval")?, Predict::interval)
        .with(call.number("level")?, Predict::level)
        .with(call.whole("reasons")?, Predict::reasons)
        .with(costs(&call)?, Predict::costs);
    Ok(Outcome::Shown(if inputs.is_empty() {
        promptly(&call, call.frame()?, move |frame, _| {
            plan.run(&model, frame)
        })?
        .into()
    } else {
        let given = typed_frame(&inputs)?;
        let run = move || plan.run_typed(&model, &given);
        Value::Table(call.control.abandonable(run)?)
    }))
}

fn evaluate(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    let costs = costs(call)?;
    let evaluation = promptly(call, call.frame()?, move |frame, control| match costs {
        Some(costs) => model.evaluate_at_costs(frame, costs, control),
        None => model.evaluate_with(frame, control),
    })?;
    Ok(Outcome::Shown(evaluation.into()))
}

fn thresholds(call: &mut Call) -> Result<Outcome> {
    let model = call.model()?;
    let plan = Thresholds::default()
        .control(call.control.clone())
        .with(call.numbers("at")?.as_deref(), Thresholds::at)
        .with(call.flag("all")?, Thresholds::all)
        .with(costs(call)?, Thresholds::costs);
    let table = match call.comparison_of(call.arguments, &[&model]) {
        Some(comparison) if call.option("data").is_none() => {
            let comparison = comparison.clone();
            let run = move || plan.run_compared(&model, &comparison);
            call.control.abandonable(run)?
        }
        _ => promptly(call, call.frame()?, move |frame, _| plan.run(&model, frame))?,
    };
    Ok(Outcome::Shown(Value::Table(table)))
}

/// The comparison that the argument names, or with none the latest, unless a fit has followed it.
fn named_comparison<'a>(call: &'a Call) -> Option<&'a Comparison> {
    let variables = &call.session.variables;
    match call.arguments {
        [] => variables.last_comparison.as_deref().filter(|comparison| {
            let mut latest = variables.last_models.iter();
            latest.all(|model| comparison.includes(model))
        }),
        [name] => match variables.get(name.as_word()?)? {
            Value::Comparison(comparison) => Some(comparison),
            _ => None,
        },
        _ => None,
    }
}

fn explain(call: &mut Call) -> Result<Outcome> {
    if call.options.is_empty()
        && let Some(comparison) = named_comparison(call)
    {
        return Ok(Outcome::Shown(comparison.explain().into()));
    }
    let model = call.model()?;
    let Some(row) = call.whole("row")? else {
        ensure!(
            call.option("data").is_none(),
            "`data=` holds the row to explain; say which, as in `row=1`"
        );
        let explanation = call.control.abandonable(move || model.explain())?;
        return Ok(Outcome::Shown(explanation.into()));
    };
    let table = promptly(call, call.frame()?, move |frame, control| {
        model.explain_row_with(frame, row, control)
    })?;
    Ok(Outcome::Shown(Value::Table(table)))
}
