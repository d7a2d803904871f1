//! Renaming, sorting, counting, summaries and a paper's first table.

use crate::support::*;
use logitlab::data::{Cell, Load};
use logitlab::prelude::*;
use logitlab::session::Session;

/// A frame's rows, each as its cells between bars.
fn lines(frame: &Frame) -> Vec<String> {
    let spelt = |cell| match cell {
        Cell::Text(text) => text,
        Cell::Integer(value) => value.to_string(),
        Cell::Number(value) => value.to_string(),
        Cell::Flag(flag) => flag.to_string(),
        _ => "NA".to_owned(),
    };
    (0..frame.rows())
        .filter_map(|row| frame.row(row))
        .map(|cells| cells.into_iter().map(spelt).collect::<Vec<_>>().join("|"))
        .collect()
}

fn read(text: &str, options: Load) -> logitlab::Result<Frame> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.csv");
    std::fs::write(&path, text)?;
    options.read(path)
}

fn small() -> logitlab::Result<Frame> {
    read(
        "x,g,k\n4,b,0\n,a,1\n1,b,1\n9,,0\n2.5,a,1\n1,a,0\n",
        Load::default(),
    )
}

fn error_of(script: &str) -> String {
    Session::default()
        .run(script)
        .err()
        .expect("an error")
        .to_string()
}

#[test]
fn sorting_is_stable_and_puts_missing_values_last() -> Test {
    let sorted = |keys: &[&str]| small()?.sort(keys).map(|frame| lines(&frame).join(" "));
    assert_eq!(sorted(&["x"])?, "1|b|1 1|a|0 2.5|a|1 4|b|0 9|NA|0 NA|a|1");
    assert_eq!(sorted(&["-x"])?, "9|NA|0 4|b|0 2.5|a|1 1|b|1 1|a|0 NA|a|1");
    let both = "2.5|a|1 1|a|0 NA|a|1 4|b|0 1|b|1 9|NA|0";
    assert_eq!(sorted(&["g", "-x"])?, both);
    assert_eq!(sorted(&["g -x"])?, both);
    assert_eq!(sorted(&["g", "g", "-x"])?, both);
    assert!(sorted(&["-abs(x - 6)"])?.starts_with("1|b|1 1|a|0 2.5|a|1 9|NA|0"));
    // Sorting the other way must not keep the reverse of the ties' order.
    assert_eq!(
        lines(&small()?.sort(&["x"])?.sort(&["-x"])?).join(" "),
        sorted(&["-x"])?
    );
    Ok(())
}

#[test]
fn a_renamed_column_keeps_its_place_and_what_is_known_of_it() -> Test {
    assert_eq!(
        small()?.rename("g", "my group")?.columns(),
        ["x", "my group", "k"]
    );
    assert!(error_of("load iris; rename sepal_width as species").contains("`select -species`"));
    last("load iris; select -species; rename sepal_width as species");
    let unclear = read("day,y\n01/02/2024,0\n03/04/2024,1\n", Load::default())?;
    let error = unclear.rename("day", "when")?.sort(&["when"]).err();
    assert!(error.is_some_and(|error| error.to_string().contains("dates=dmy")));
    let simulated = Simulate::new(Pattern::Gaussian).rows(20).draw()?;
    assert!(simulated.rename("x1", "a")?.bayes_error().is_none());
    Ok(())
}

#[test]
fn counts_include_missing_values_and_shares_add_up_along_a_line() -> Test {
    let frame = small()?;
    assert_eq!(lines(&frame.count("k")?), ["0|3|0.5", "1|3|0.5"]);
    let cross = frame.count_across("g", "k")?;
    assert_eq!(
        cross.columns(),
        ["g", "rows", "n_0", "n_1", "share_0", "share_1"]
    );
    assert_eq!(lines(&cross)[1..], ["b|2|1|1|0.5|0.5", "NA|1|1|0|1|0"]);
    assert_close(&cross.numbers("share_1")?, &[2.0 / 3.0, 0.5, 0.0], 1e-12);
    assert_eq!(
        frame.count_across("k", "g")?.numbers("n_missing")?,
        [1.0, 0.0]
    );
    assert_eq!(
        frame.rename("g", "rows")?.count("rows")?.columns(),
        ["rows", "rows_", "share"]
    );
    assert_eq!(frame.filter("x > 99")?.count_across("g", "k")?.rows(), 0);
    Ok(())
}

#[test]
fn summaries_skip_missing_values() -> Test {
    // The values are 1, 1, 2.5, 4 and 9, whose squares about the mean of 3.5 add up to 44.
    for (expression, want) in [
        ("mean(x)", 3.5),
        ("sd(x)", 11f64.sqrt()),
        ("median(x)", 2.5),
        ("quantile(x, 0.9)", 7.0),
        ("sum(x)", 17.5),
        ("sum(x > 2)", 3.0),
        ("mean(g == \"a\")", 0.6),
        ("sd(x + 1e9)", 11f64.sqrt()),
    ] {
        assert_close(
            &small()?.derive("s", expression)?.numbers("s")?,
            &[want; 6],
            1e-12,
        );
    }
    assert!(small()?.head(1).derive("s", "sd(x)")?.numbers("s")?[0].is_nan());
    assert!(error_of("load iris; derive q as quantile(sepal_width, 90)").contains("from 0 to 1"));
    Ok(())
}

#[test]
fn a_first_table_has_labelled_groups_with_sizes_shares_and_quartiles() -> Test {
    let table = small()?.describe_by("k")?;
    assert_eq!(table.columns(), ["column", "summary", "all", "k=0", "k=1"]);
    assert_eq!(
        lines(&table),
        [
            "|rows|6|3|3",
            "x|mean (sd)|3.50 (3.32)|4.67 (4.04)|1.75 (1.06)",
            "x|median [Q1, Q3]|2.50 [1.00, 4.00]|4.00 [2.50, 6.50]|1.75 [1.38, 2.13]",
            "x|(missing)|1|0|1",
            "g|a|3 (60.0%)|1 (50.0%)|2 (66.7%)",
            "g|b|2 (40.0%)|1 (50.0%)|1 (33.3%)",
            "g|(missing)|1|1|0",
        ]
    );
    let by_text = small()?.describe_by("g")?;
    assert_eq!(by_text.columns()[3..], ["g=a", "g=b", "g missing"]);
    assert_eq!(
        lines(&by_text)[5],
        "k|1|3 (50.0%)|2 (66.7%)|1 (50.0%)|0 (0.0%)"
    );
    Ok(())
}

#[test]
fn given_names_replace_a_header_or_stand_in_for_one() -> Test {
    let options = || Load::default().names(&["zip", "y"]).text(&["zip"]);
    for text in [
        "1234,0.5\n2345,1.5\n9876,2\n",
        "a,b\n1234,0.5\n2345,1.5\n9876,2\n",
    ] {
        let frame = read(text, options())?;
        assert_eq!(frame.columns(), ["zip", "y"]);
        assert_eq!(frame.types(), ["text", "number"]);
        assert_eq!(frame.rows(), 3);
    }
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("t.parquet");
    write_parquet(&small()?.select(&["k", "x"])?, &path)?;
    let frame = options().read(path)?;
    assert_eq!(frame.columns(), ["zip", "y"]);
    assert_eq!(frame.types(), ["text", "number"]);
    assert!(error_of("load iris names=[a, b]").contains("2 names, but the table has 5 columns"));
    assert!(error_of("load iris names=[a, b, c, a, y]").contains("`a` twice"));
    Ok(())
}
