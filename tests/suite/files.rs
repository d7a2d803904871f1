//! Files as people save them give the same table as a clean one, or a message that names the cause.

use crate::documents::root;
use crate::support::*;
use logitlab::data::{Cell, DateOrder, Decimal};
use logitlab::prelude::*;
use std::io::Write;

pub fn read(options: Load, bytes: impl AsRef<[u8]>) -> logitlab::Result<Frame> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("my table.txt");
    std::fs::write(&path, bytes)?;
    options.read(path)
}

pub fn plain(text: &str) -> Frame {
    read(Load::default(), text).unwrap_or_else(|error| panic!("{text}: {error}"))
}

/// The cells as text, without any row index.
pub fn cells(frame: &Frame) -> Vec<Vec<String>> {
    let spelt = |cell: Cell| match cell {
        Cell::Integer(value) => format!("{:?}", Cell::Number(value as f64)),
        other => format!("{other:?}"),
    };
    let skipped = usize::from(frame.notes().iter().any(|note| note.contains("row index")));
    (0..frame.rows())
        .map(|row| {
            frame
                .row(row)
                .unwrap()
                .into_iter()
                .skip(skipped)
                .map(spelt)
                .collect()
        })
        .collect()
}

/// Every way of writing a clean CSV that changes nothing, by name.
fn rewritings(clean: &str) -> Vec<(&'static str, Vec<u8>)> {
    let each = |change: &dyn Fn(usize, &str) -> String| {
        clean
            .lines()
            .enumerate()
            .map(|(number, line)| change(number, line) + "\n")
            .collect::<String>()
    };
    let (semicolons, blank) = (
        clean.replace(',', ";"),
        ",".repeat(clean.lines().next().unwrap().matches(',').count()),
    );
    let quoted = each(&|_, line| format!("\"{}\"", line.replace(',', "\",\"")));
    let indexed = |name: &str| {
        each(&|number, line| {
            if number == 0 {
                format!("{name}{line}")
            } else {
                format!("{number},{line}")
            }
        })
    };
    let mut texts = vec![
        ("clean", clean.to_owned()),
        ("decimal commas", semicolons.replace('.', ",")),
        (
            "decimal commas and tabs",
            clean.replace(',', "\t").replace('.', ","),
        ),
        ("quoted decimal commas", quoted.replace('.', ",")),
        ("pipes", clean.replace(',', "|")),
        ("spaces", clean.replace(',', " ")),
        (
            "aligned",
            each(&|_, line| line.split(',').map(|cell| format!("{cell:>19}")).collect()),
        ),
        ("marked", format!("\u{feff}{clean}")),
        ("CRLF", clean.replace('\n', "\r\n")),
        ("CR", clean.replace('\n', "\r")),
        ("a sep line", format!("sep=;\n{semicolons}")),
        ("a title", format!("Field notes, first season\n\n{clean}")),
        (
            "a title over semicolons",
            format!("Field notes, first season, all sites\nExported 2024-01-31\n\n{semicolons}"),
        ),
        (
            "a padded title",
            format!(
                "Field notes{blank}\n{blank}\nExported:,today{}\n{clean}",
                &blank[1..]
            ),
        ),
        (
            "comments",
            format!("# from the \"old\" survey\n# units: mm, g\n{clean}"),
        ),
        (
            "empty rows",
            each(&|number, line| {
                if number % 50 == 7 {
                    format!("{line}\n\n{blank}\n  ")
                } else {
                    line.to_owned()
                }
            }),
        ),
        ("trailing separators", each(&|_, line| format!("{line},"))),
        (
            "trailing separators below the header",
            each(&|number, line| format!("{line}{}", if number > 0 { "," } else { "" })),
        ),
        ("padding", clean.replace(',', " , ")),
        ("padded quotes", quoted.replace(',', ", ")),
        ("a pandas index", indexed(",")),
        ("an R index", indexed("")),
        ("a footer", format!("{clean}\nSource: the survey\n")),
        (
            "a padded footer",
            format!("{clean}{blank}\nSource: the survey{blank}\nChecked twice{blank}\n"),
        ),
        ("no header", clean.split_once('\n').unwrap().1.to_owned()),
        ("quoted", quoted),
    ];
    texts.extend(
        ["", "N/A", "#N/A", "NaN", "NULL", "?"]
            .map(|marker| ("missing markers", clean.replace("NA", marker))),
    );
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(clean.as_bytes()).unwrap();
    let utf16 = format!("\u{feff}{}", clean.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    texts
        .into_iter()
        .map(|(name, text)| (name, text.into_bytes()))
        .chain([("gzip", zipped.finish().unwrap()), ("UTF-16", utf16)])
        .collect()
}

#[test]
fn every_rewriting_of_iris_and_penguins_loads_the_same() -> Test {
    let mut faults = Vec::new();
    // Repeated, a table is large enough for the other parser.
    for (name, copies) in [("iris", 1), ("penguins", 1), ("penguins", 20)] {
        let text = std::fs::read_to_string(root().join(format!("src/data/tables/{name}.csv")))?;
        let ((header, body), original) = (text.split_once('\n').unwrap(), load(name)?);
        let expected = vec![cells(&original); copies].concat();
        for (way, bytes) in rewritings(&format!("{header}\n{}", body.repeat(copies))) {
            let outcome = read(Load::default(), bytes);
            let right = |frame: &Frame| {
                cells(frame) == expected
                    && (way == "no header" || frame.columns().ends_with(&original.columns()))
            };
            faults.extend((!outcome.as_ref().is_ok_and(right)).then(|| {
                format!(
                    "{name} × {copies}, {way}: {:?}",
                    outcome.map(|frame| frame.notes().to_vec())
                )
            }));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

#[test]
fn small_and_odd_tables_keep_their_rows_and_names() {
    let shape = |text: &str| {
        format!(
            "{} {:?} {:?}",
            plain(text).rows(),
            plain(text).columns(),
            plain(text).types()
        )
        .replace('"', "")
    };
    let cases = [
        ("body mass\n1.5\n2.5\n", "2 [body mass] [number]"),
        ("name\nAnn Lee\nBo\nCy de Vries\n", "3 [name] [text]"),
        ("when\n2024/01/31\n2024/02/01\n", "2 [when] [date]"),
        ("a;b\n1,5;2,5\n3,5;4,25\n", "2 [a, b] [number, number]"),
        ("1,5;2,5\n3,5;4,25\n", "2 [V1, V2] [number, number]"),
        ("a,b\n", "0 [a, b] [text, text]"),
        (
            "x,x,,y\n1,2,3,a\n4,5,6,b\n",
            "2 [x, x_2, V3, y] [integer, integer, integer, text]",
        ),
        (
            "0,1,2\n0.5,1.5,0\n0.25,2.5,1\n",
            "2 [0, 1, 2] [number, number, integer]",
        ),
        (
            "place,2019,2020\nOslo,5,6\nBern,7,8\n",
            "2 [place, 2019, 2020] [text, integer, integer]",
        ),
        ("y,n,y\nn,n,y\ny,y,y\n", "3 [V1, V2, V3] [text, text, text]"),
        (
            "pet,size\nNone,big\ncat,small\n",
            "2 [pet, size] [text, text]",
        ),
        ("#,x\n1,2.5\n2,3.5\n", "2 [#, x] [integer, number]"),
        (
            "Site:,North\nYear:,2024\n\nx,y\n1,a\n2,b\n3,a\n",
            "3 [x, y] [integer, text]",
        ),
        (
            "g,x,z\n,mm,kg\na,1,2\nb,3,4\nb,1,1\nTotal,5,7\n",
            "3 [g, x, z] [text, integer, integer]",
        ),
        (
            "size,,\nx,z,g\n1,2,a\n3,4,b\n5,6,b\n",
            "3 [x, z, g] [integer, integer, text]",
        ),
        (
            "g,x,z\na,1,2\nb,3,4\nc,,\n",
            "3 [g, x, z] [text, integer, integer]",
        ),
        (
            "{\"x\": NaN, \"s\": \"NaN!\"}\n{\"x\": 1.5, \"s\": \"b\"}\n",
            "2 [x, s] [number, text]",
        ),
        ("g,x\na,1\nb,3\nTotal,9\n", "3 [g, x] [text, integer]"),
        (
            "x,note\n1,5\" tall\n2,\"two\nlines\"\n3,c\n",
            "3 [x, note] [integer, text]",
        ),
        (
            "t,ok\n2024-01-31T10:00:00Z,TRUE\n2024-02-01 11:30,false\n",
            "2 [t, ok] [datetime, boolean]",
        ),
    ];
    let faults: Vec<_> = cases
        .iter()
        .map(|(text, expected)| (text, shape(text), expected))
        .filter(|(_, got, expected)| got != **expected)
        .collect();
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn an_unclear_column_follows_the_file_or_cannot_be_used() -> Test {
    let first = |frame: Frame| {
        frame
            .derive("it", "n + 0")
            .and_then(|frame| frame.numbers("it"))
            .map(|values| values[0])
    };
    assert_eq!(first(plain("n;x\n1,000;2,5\n2,000;3\n"))?, 1.0);
    assert_eq!(first(plain("n;x\n1,000;2.5\n2,000;3\n"))?, 1000.0);
    assert_eq!(first(plain("n;x\n1.000;2,5\n2.000;3\n"))?, 1000.0);
    assert_eq!(first(plain("n,x\n1.000,2\n2.000,3\n"))?, 1.0);
    let (number, date) = (
        "n;x\n1,000;a\n2,000;b\n",
        "n,x\n01/02/1970,a\n03/04/1970,b\n",
    );
    assert!(first(plain(number)).is_err_and(|error| error.message().contains("decimal=")));
    assert!(first(plain(date)).is_err_and(|error| error.message().contains("dates=")));
    assert_eq!(
        first(read(Load::default().decimal(Decimal::Point), number)?)?,
        1000.0
    );
    assert_eq!(
        first(read(Load::default().dates(DateOrder::DayFirst), date)?)?,
        31.0
    );
    Ok(())
}

#[test]
fn options_override_each_decision() -> Test {
    let options = Load::default()
        .skip(1)
        .sep(':')
        .header(false)
        .index(true)
        .na(&["-"])
        .text(&["V3"])
        .encoding("latin1");
    let frame = read(options, b"skipped\n1:NA:007\n2:caf\xe9:-\n")?;
    assert_eq!(
        cells(&frame),
        [
            ["Text(\"NA\")", "Text(\"007\")"],
            ["Text(\"café\")", "Missing"]
        ]
    );
    Ok(())
}

#[test]
fn a_late_change_or_fault_in_a_large_file_is_found() -> Test {
    let large = |last: &str| format!("x,y,z\n{}{last}\n1,a,2\n", "1,a,2\n".repeat(60_000));
    assert_eq!(plain(&large("2.5,a,2")).numbers("x")?[60_000], 2.5);
    assert!(plain(&large("2,a")).notes()[1].contains("line 60002"));
    for (fault, cause) in [
        ("1,a,2,3", "line 60002 has 4 fields"),
        ("1,\"a,2", "quote on line 60002"),
    ] {
        assert!(
            read(Load::default(), large(fault)).is_err_and(|error| error.message().contains(cause)),
            "{cause}"
        );
    }
    Ok(())
}

#[test]
fn what_is_no_table_is_refused_with_its_cause() {
    let cases: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (
            b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01\0\0\0\x01",
            "not text",
        ),
        (b"PAR1\x15\0broken", "damaged"),
        (b"PK\x03\x04broken", "workbook"),
        (b"\x1f\x8bbroken", "unpacked"),
        (b"{\"x\": 1}\n{\"x\": \n", "line 2"),
        (b"x,y\n1,5,a\n1,25,b\n2,5,a\n", "line 2"),
    ];
    for (bytes, cause) in cases {
        let outcome = read(Load::default(), bytes);
        assert!(
            outcome
                .as_ref()
                .is_err_and(|error| error.message().contains(cause)),
            "{cause}: {outcome:?}"
        );
    }
}

#[test]
fn text_that_is_not_categories_is_refused_unless_it_is_wrapped() -> Test {
    let rows = (0..150).map(|row| {
        format!(
            "T{row},{},{},{}\n",
            if row == 9 {
                "4o.5".into()
            } else {
                format!("{row}.5")
            },
            ["yes", "no", "Yes"][row % 3],
            row % 2
        )
    });
    let frame = plain(&format!("id,mass,answer,y\n{}", rows.collect::<String>()));
    for (input, cause, remedy) in [
        ("id", "identifier", "lump"),
        ("mass", "row 10: \"4o.5\"", "number"),
        ("answer", "\"Yes\" and \"yes\"", "lower"),
    ] {
        assert!(
            Lda::default()
                .fit(&frame, &format!("y ~ {input}"))
                .is_err_and(|error| error.message().contains(cause)),
            "{input}"
        );
        Lda::default().fit(&frame, &format!("y ~ factor({input})"))?;
        Lda::default().fit(&frame, &format!("y ~ {remedy}({input})"))?;
    }
    Ok(())
}
