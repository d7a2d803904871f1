//! Seeded tables, and ways to run statements.

use logitlab::polars::prelude::{NamedFrom, Series};
use logitlab::prelude::*;
use logitlab::session::Session;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::Value as Json;
use std::path::Path;
use std::process::Command;

pub type Test = Result<(), Box<dyn std::error::Error>>;

pub struct Draws(Xoshiro256PlusPlus);

impl Draws {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn normals(&mut self, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.0.sample(StandardNormal)).collect()
    }

    /// A table of `inputs` (x0, x1, ...) and a `y` of 0 or 1 with the given log-odds.
    pub fn labelled(&mut self, inputs: &[Vec<f64>], log_odds: impl Fn(&[f64]) -> f64) -> Frame {
        let mut label = |row: usize| {
            let x: Vec<f64> = inputs.iter().map(|input| input[row]).collect();
            i64::from(self.0.random::<f64>() < 1.0 / (1.0 + (-log_odds(&x)).exp()))
        };
        let y = Series::new(
            "y".into(),
            (0..inputs[0].len()).map(&mut label).collect::<Vec<_>>(),
        );
        let columns = inputs
            .iter()
            .enumerate()
            .map(|(j, values)| Series::new(format!("x{j}").into(), values));
        Frame::from_columns(columns.chain([y])).expect("the columns are equally long")
    }

    /// [`Self::labelled`] with standard normal inputs.
    pub fn table(
        &mut self,
        rows: usize,
        columns: usize,
        log_odds: impl Fn(&[f64]) -> f64,
    ) -> Frame {
        let inputs: Vec<Vec<f64>> = (0..columns).map(|_| self.normals(rows)).collect();
        self.labelled(&inputs, log_odds)
    }
}

#[track_caller]
pub fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    for (place, (got, want)) in got.iter().zip(want).enumerate() {
        let close =
            (got - want).abs() <= tolerance * want.abs().max(1e-3) || got.is_nan() && want.is_nan();
        assert!(close, "entry {place} is {got}, not {want}");
    }
}

/// A linear model's coefficients, row after row, with NaN for those left out.
pub fn estimates(model: &Model) -> Vec<f64> {
    model
        .coefficients()
        .into_iter()
        .flatten()
        .flatten()
        .map(|c| c.estimate.unwrap_or(f64::NAN))
        .collect()
}

pub fn std_errs(model: &Model) -> Vec<f64> {
    model
        .coefficients()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|c| c.std_err)
        .collect()
}

/// The JSON of the last value that a script shows.
#[track_caller]
pub fn last(script: &str) -> Json {
    let outputs = Session::default()
        .run(script)
        .unwrap_or_else(|error| panic!("{script}: {error}"));
    outputs
        .last()
        .expect("the script shows something")
        .value
        .json(0.0)
}

/// The program, in `folder` and with no settings from the user's environment.
pub fn program(folder: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_logitlab"));
    command
        .current_dir(folder)
        .env("LOGITLAB_HISTORY", folder.join("history"))
        .env("TERM", "xterm");
    for name in [
        "NO_COLOR",
        "CLICOLOR_FORCE",
        "LOGITLAB_GRAPHICS",
        "TMUX",
        "TERM_PROGRAM",
        "LC_TERMINAL",
    ] {
        command.env_remove(name);
    }
    command
}

/// Writes a frame as Parquet, for the program to load.
pub fn write_parquet(frame: &Frame, path: &Path) -> Test {
    logitlab::polars::prelude::ParquetWriter::new(std::fs::File::create(path)?)
        .finish(&mut frame.table().clone())?;
    Ok(())
}
