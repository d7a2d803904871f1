//! Times a fit and a comparison through the library, for `benches/scale.py`. It prints their median seconds as JSON.

use logitlab::prelude::*;
use std::time::Instant;

fn median_seconds<T>(work: impl Fn() -> logitlab::Result<T>) -> logitlab::Result<f64> {
    let once = |_| {
        let start = Instant::now();
        work().map(|_| start.elapsed().as_secs_f64())
    };
    let mut times = (0..11).map(once).collect::<logitlab::Result<Vec<f64>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[times.len() / 2])
}

fn main() -> logitlab::Result<()> {
    // Cargo passes `--bench` too.
    let file = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"));
    let (frame, formula) = match file {
        Some(file) => (load(file)?, "y ~ ."),
        None => (load("wdbc")?, "diagnosis ~ ."),
    };
    let fit = median_seconds(|| {
        Logistic::default()
            .se(StandardErrors::None)
            .fit(&frame, formula)
    })?;
    println!("[{fit}, {}]", median_seconds(|| frame.compare(formula))?);
    Ok(())
}
