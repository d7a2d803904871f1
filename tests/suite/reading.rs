//! What typed files say of their cells, and the exports of other programs.

use crate::files::{cells, plain, read};
use crate::support::*;
use logitlab::prelude::*;

/// Checks that a file gives the same names and cells as a clean CSV, and returns its notes.
#[track_caller]
fn same(file: &str, clean: &str) -> String {
    let (frame, expected) = (plain(file), plain(clean));
    assert_eq!(
        (frame.columns(), cells(&frame)),
        (expected.columns(), cells(&expected)),
        "{file}"
    );
    frame.notes().join(" ")
}

#[test]
fn json_keeps_its_numbers_and_its_codes() -> Test {
    let records = [
        r#"{"dose": 1.125, "typed": "1,5", "zip": "01234", "code": "7", "day": "2024-01-31"}"#,
        r#"{"dose": "NA", "typed": "2,5", "zip": "90210", "code": "8", "day": "2024-02-01"}"#,
    ];
    let clean =
        "dose,typed,zip,code,day\n1.125,1.5,'01234,'7,2024-01-31\nNA,2.5,'90210,'8,2024-02-01\n";
    assert!(
        same(&records.join("\n"), clean).contains("digits stored as text kept so in zip and code")
    );
    same(&format!("[{}]", records.join(",")), clean);
    same(
        &format!("{{\"count\": 2, \"results\": [{}]}}", records.join(",")),
        clean,
    );
    // Where everything is in quotes, they say nothing.
    same(
        r#"[{"n": "7", "zip": "01"}, {"n": "8", "zip": "22"}]"#,
        "n,zip\n7,'01\n8,'22\n",
    );
    let marked = read(
        Load::default().na(&["-9"]),
        r#"[{"n": -9, "x": 1}, {"n": 2, "x": 3}]"#,
    )?;
    assert_eq!(cells(&marked), cells(&plain("n,x\nNA,1\n2,3\n")));
    Ok(())
}

#[test]
fn json_of_other_shapes_is_the_same_table() {
    for file in [
        r#"{"x": {"0": 1.5, "1": null}, "y": {"0": "a", "1": "b\" NaN"}}"#,
        r#"{"0": {"x": 1.5, "y": "a"}, "1": {"y": "b\" NaN"}}"#,
        r#"{"y": ["a", "b\" NaN"], "x": [1.5, NaN]}"#,
        r#"{"columns": ["x", "y"], "data": [[1.5, "a"], [null, "b\" NaN"]]}"#,
        r#"[["x", "y"], [1.5, "a"], [null, "b\" NaN"]]"#,
    ] {
        let is_swapped = file.starts_with("{\"y");
        same(
            file,
            if is_swapped {
                "y,x\na,1.5\nb\" NaN,NA\n"
            } else {
                "x,y\n1.5,a\nNA,b\" NaN\n"
            },
        );
    }
    same("[[1, 2], [3, 4]]", "V1,V2\n1,2\n3,4\n");
    same(r#"{"x": 1, "y": "a"}"#, "x,y\n1,a\n");
    let broken = read(Load::default(), "[{\"x\": 1},\n]");
    assert!(broken.is_err_and(|error| error.message().contains("trailing comma at line 2")));
    let uneven = read(Load::default(), r#"{"x": [1, 2], "y": [3]}"#);
    assert!(uneven.is_err_and(|error| error.message().contains("differ in length")));
}

#[test]
fn a_dot_is_missing_only_among_numbers() {
    let notes = same(
        "x,mark\n.,a\n1.5,.\n.,b\n2,a\n",
        "x,mark\nNA,a\n1.5,'.\nNA,b\n2,a\n",
    );
    assert!(notes.contains("dot taken as missing in x."), "{notes}");
}

#[test]
fn na_in_text_is_reported_and_can_be_kept() -> Test {
    // The larger file goes to the other parser.
    for copies in [1, 30_000] {
        let file = format!(
            "region,x\n{}NA,NA\nNA,3\n",
            "EU,1.5\nAS,2.5\n".repeat(copies)
        );
        let notes = plain(&file).notes().join(" ");
        assert!(
            notes.contains("NA taken as missing in region (`na=\"\"`"),
            "{notes}"
        );
        let kept = read(Load::default().na(&[""]), &file)?;
        assert_eq!(cells(&kept)[2 * copies], ["Text(\"NA\")", "Missing"]);
        assert_eq!(kept.numbers("x")?[0], 1.5);
    }
    assert!(
        !plain("region,x\nEU,NA\n,2\n")
            .notes()
            .join(" ")
            .contains("NA taken")
    );
    Ok(())
}

#[test]
fn surveys_lose_their_extra_headings() {
    let codes = r#""{""ImportId"":""QID1""}","{""ImportId"":""QID2""}""#;
    same(
        &format!("Q1,Q2\nYour age?,Agree?\n{codes}\n31,yes\n45,no\n"),
        "Q1,Q2\n31,yes\n45,no\n",
    );
    same(
        &format!("Q1,Q2\nPet?,Agree?\n{codes}\ncat,yes\n"),
        "Q1,Q2\ncat,yes\n",
    );
    same(
        "Respondent ID,Age,Pets,,Agree\n,Open-Ended Response,Cat,Dog,Response\n11,31,Cat,,yes\n12,45,,Dog,no\n",
        "Respondent ID,Age,Pets Cat,Pets Dog,Agree\n11,31,Cat,,yes\n12,45,,Dog,no\n",
    );
}

#[test]
fn a_header_may_be_one_field_short_or_long() {
    same(
        "x,z\nSKY,1.5,2\nGRASS,2.5,3\nSKY,3.5,4\n",
        "V1,x,z\nSKY,1.5,2\nGRASS,2.5,3\nSKY,3.5,4\n",
    );
    assert!(!same("x,y,\n1,a\n2,b\n", "x,y\n1,a\n2,b\n").contains("ends early"));
    // An unquoted comma in a number or in a text is not a missing name.
    for file in [
        "g,x\na,1,5\nb,2,25\na,3,5\n",
        "city,x\nParis, TX,1.5\nParis, FR,2.5\nRome, IT,3.5\n",
    ] {
        assert!(
            read(Load::default(), file).is_err_and(|error| error.message().contains("line 2")),
            "{file}"
        );
    }
}

#[test]
fn half_hour_offsets_become_utc() {
    same(
        "t\n2024-01-31T10:00:00+05:30\n2024-01-31 10:00:00.5 -0330\n2024-01-31 10:00+05:45\n",
        "t\n2024-01-31 04:30:00\n2024-01-31 13:30:00.5\n2024-01-31 04:15:00\n",
    );
}

#[test]
fn a_legacy_encoding_is_found_wherever_its_letters_lie() -> Test {
    let start = format!("x,place\n{}", "1,Oslo\n".repeat(20_000));
    let late = [start.as_bytes(), b"2,Besan\xe7on\n3,Z\xfcrich\n"].concat();
    let throughout = [b"x,place\n", &b"3,Z\xfcrich\n".repeat(20_000)[..]].concat();
    for bytes in [late, throughout] {
        assert_eq!(
            cells(&read(Load::default(), bytes)?).last().unwrap()[1],
            "Text(\"Zürich\")"
        );
    }
    Ok(())
}
