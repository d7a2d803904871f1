//! SQL, as SQLite reads it. Each stage of steps is a common table expression.

use super::dialect::Dialect;
use super::program::{Kind, Scoring};

/// Each operation that is not SQLite's function of that name, with `$0`, `$1` and `$2` for its
/// arguments. SQLite gives NULL for some results that are infinite, and so must not be filled in.
#[rustfmt::skip]
const TEMPLATES: &[(&str, &str)] = &[
    // A plain CAST would read any text, such as an empty cell, as zero.
    ("read_number", "CASE WHEN CAST($0 AS NUMERIC) = $0 THEN CAST($0 AS REAL) END"),
    ("read_date_or_flag", "CASE WHEN CAST($0 AS NUMERIC) = $0 THEN CAST($0 AS REAL) \
        WHEN lower($0) IN ('false', 'true') THEN lower($0) = 'true' \
        ELSE round((julianday($0) - 2440587.5) * 86400000) / 86400000 END"),
    // Joining on nothing sheds the column's collation, which might ignore case.
    ("read_text", "($0 || '')"),
    ("log", "CASE WHEN $0 = 0 THEN -1e999 ELSE ln($0) END"),
    ("log1p", "CASE WHEN $0 = -1 THEN -1e999 WHEN 1 + $0 = 1 THEN $0 \
        ELSE ln(1 + $0) * ($0 / ((1 + $0) - 1)) END"),
    // Some versions miss the whole number at an exact power, which `floor` would show.
    ("log2", "CASE WHEN $0 = 0 THEN -1e999 WHEN $0 = power(2, round(log2($0))) \
        THEN round(log2($0)) ELSE log2($0) END"),
    ("log10", "CASE WHEN $0 = 0 THEN -1e999 WHEN $0 = power(10, round(log10($0))) \
        THEN round(log10($0)) ELSE log10($0) END"),
    ("sigmoid", "(1 / (1 + exp(0 - $0)))"),
    ("absolute", "abs($0)"),
    ("nearest", "CASE WHEN $0 - floor($0) = 0.5 THEN 2 * round($0 / 2.0) ELSE round($0) END"),
    ("smaller", "min($0, $1)"),
    ("larger", "max($0, $1)"),
    ("remainder", "CASE WHEN mod($0, $1) < 0 THEN mod($0, $1) + abs($1) ELSE mod($0, $1) END"),
    ("divide", "CASE WHEN $1 = 0 THEN $0 * 1e999 ELSE 1.0 * $0 / $1 END"),
    ("year", "(strftime('%Y', floor($0) + 2440587.5) + 0.0)"),
    ("month", "(strftime('%m', floor($0) + 2440587.5) + 0.0)"),
    ("day", "(strftime('%d', floor($0) + 2440587.5) + 0.0)"),
    ("weekday", "(strftime('%w', floor($0) + 2440586.5) + 1.0)"),
    ("upper", "upper(replace($0, 'ß', 'SS'))"),
    ("equal", "($0 = $1)"),
    ("unequal", "($0 <> $1)"),
    ("below", "($0 < $1)"),
    ("at_most", "($0 <= $1)"),
    ("above", "($0 > $1)"),
    ("at_least", "($0 >= $1)"),
    ("both", "($0 AND $1)"),
    ("either", "($0 OR $1)"),
    ("is_missing", "($0 IS NULL)"),
    ("choose", "CASE $0 WHEN 1 THEN $1 WHEN 0 THEN $2 END"),
    ("finite", "CASE WHEN abs($0) < 1e999 THEN $0 END"),
];

pub(super) struct Sql;

fn template(operation: &str) -> Option<&'static str> {
    let (_, template) = TEMPLATES.iter().find(|(name, _)| *name == operation)?;
    Some(template)
}

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Dialect for Sql {
    fn comment_mark(&self) -> &'static str {
        "--"
    }

    fn missing(&self) -> &'static str {
        "NULL"
    }

    fn text(&self, text: &str) -> String {
        let mut quoted = String::from("'");
        for c in text.chars() {
            match c {
                '\'' => quoted += "''",
                _ if c.is_control() => quoted += &format!("' || char({}) || '", u32::from(c)),
                _ => quoted.push(c),
            }
        }
        if text.contains(char::is_control) {
            format!("({quoted}')")
        } else {
            quoted + "'"
        }
    }

    fn column(&self, reader: &str, name: &str) -> String {
        // Without the table's name, SQLite would read the name of an absent column as text.
        self.call(reader, &[&format!("data.{}", identifier(name))])
    }

    fn reference(&self, name: &str, _: Kind) -> String {
        format!("_{name}")
    }

    fn call(&self, operation: &str, arguments: &[&str]) -> String {
        let Some(template) = template(operation) else {
            return format!("{operation}({})", arguments.join(", "));
        };
        // One pass over the template leaves alone any `$` in the arguments.
        let mut pieces = template.split('$');
        let mut source = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let place = usize::from(piece.as_bytes()[0] - b'0');
            source += arguments.get(place).unwrap_or(&"NULL");
            source += &piece[1..];
        }
        source
    }

    fn repeats_arguments(&self, operation: &str) -> bool {
        template(operation).is_some_and(|template| template.matches("$0").count() > 1)
    }

    fn recases_unicode(&self) -> bool {
        false
    }

    fn position(&self, value: &str, choices: &[String], otherwise: &str) -> String {
        let mut source = format!("CASE WHEN {value} IS NULL THEN NULL");
        for (place, choice) in choices.iter().enumerate() {
            source += &format!("\n    WHEN {value} = {choice} THEN {place}");
        }
        source + &format!("\n    ELSE {otherwise} END")
    }

    fn file(&self, scoring: &Scoring) -> String {
        let mut file = self.comments(&scoring.heading);
        file += "-- It reads the table or view `data`, in SQLite 3.35 or later.\n\
                 -- Add any column of `data`, such as a key, to the last SELECT.\n";
        let mut table = "data".to_owned();
        let stages = scoring.steps.iter().map(|step| step.stage).max();
        for stage in 1..=stages.unwrap_or(0) {
            file += if stage == 1 { "WITH " } else { ", " };
            // Otherwise SQLite would work a step out again at each use.
            file += &format!("stage_{stage} AS MATERIALIZED (\n  SELECT\n");
            for step in scoring.steps.iter().filter(|step| step.stage == stage) {
                // Indenting a column's reader would change a name that holds a line break.
                let statement = format!("{} AS _{},", step.source, step.name);
                if stage == 1 {
                    file += &format!("    {statement}\n");
                } else {
                    file += &self.step(step, &statement);
                }
            }
            // Of two columns with one name SQLite takes the first, so the steps come first.
            file += &format!("    *\n  FROM {table}\n)");
            table = format!("stage_{stage}");
        }
        file += &format!("\nSELECT\n  CASE {}", scoring.predicted);
        for (place, class) in scoring.classes.iter().enumerate() {
            file += &format!(" WHEN {place} THEN {}", self.text(class));
        }
        file += " END AS predicted";
        for (name, value) in &scoring.probabilities {
            file += &format!(",\n  {value} AS {}", identifier(name));
        }
        file + &format!("\nFROM {table};\n")
    }
}
