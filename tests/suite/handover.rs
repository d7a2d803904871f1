//! What cannot be saved as code. `tests/test_handover.py` runs the code that can.

use logitlab::handover::Language;
use logitlab::prelude::*;

const LANGUAGES: [Language; 3] = [Language::Sql, Language::Python, Language::Rust];

fn penguins() -> Frame {
    load("penguins").unwrap()
}

fn fitted(formula: &str, frame: &Frame) -> Model {
    Lda::default().fit(frame, formula).unwrap()
}

fn refusal(model: &Model, language: Language) -> String {
    model.to_code(language).unwrap_err().message().to_owned()
}

#[test]
fn a_model_that_is_not_linear_is_refused() {
    let model = Qda::default()
        .fit(&penguins(), "sex ~ body_mass_g")
        .unwrap();
    for language in LANGUAGES {
        let message = refusal(&model, language);
        assert!(
            message.contains("is qda") && message.contains(".json"),
            "{message}"
        );
    }
}

#[test]
fn a_refusal_names_the_function_and_its_advice_works() {
    let call = r#"number(if(island == "Dream", "$1", "$2"))"#;
    let model = fitted(&format!("sex ~ body_mass_g + {call}"), &penguins());
    let derived = penguins().derive("price", call).unwrap();
    let mended = fitted("sex ~ body_mass_g + price", &derived);
    for language in LANGUAGES {
        let message = refusal(&model, language);
        assert!(message.contains("the function `number`"), "{message}");
        assert!(
            message.contains(&format!("derive NAME as {call}")),
            "{message}"
        );
        assert!(mended.to_code(language).unwrap().contains("\"price\""));
    }
}

#[test]
fn the_order_of_texts_is_refused() {
    let model = fitted(r#"sex ~ body_mass_g + I(island < "Dream")"#, &penguins());
    assert!(refusal(&model, Language::Python).contains("`<` between texts"));
}

#[test]
fn only_sql_refuses_to_recase_other_alphabets() {
    let model = fitted(
        r#"sex ~ lower(if(island == "Dream", "É", "b"))"#,
        &penguins(),
    );
    assert!(refusal(&model, Language::Sql).contains("`lower`"));
    assert!(model.to_code(Language::Rust).is_ok());
}

#[test]
fn a_loaded_model_does_not_guess_the_types_of_compared_columns() {
    let model = fitted("sex ~ I(bill_length_mm > 2.5 * bill_depth_mm)", &penguins());
    let reloaded = |model: &Model| Model::from_json(&model.to_json().unwrap()).unwrap();
    assert!(reloaded(&model).to_code(Language::Sql).is_ok());
    let model = fitted("sex ~ body_mass_g + I(species == island)", &penguins());
    assert!(model.to_code(Language::Sql).is_ok());
    assert!(refusal(&reloaded(&model), Language::Sql).contains("columns' types"));
}
