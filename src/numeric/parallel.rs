//! Runs jobs on threads when they are large enough to gain by it. Results keep their order.

use crate::base::{Control, Result};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Above this many cells a job's own passes keep the threads busy, so running several jobs at once
/// would only multiply the memory in use.
const MAX_CONCURRENT_CELLS: usize = 2_000_000;

/// Runs `work(number, piece)` on pieces of this size in parallel. One piece starts no threads,
/// which costs more than a small table's whole fit.
pub(crate) fn map_pieces<T: Send, R: Send>(
    all: &mut [T],
    size: usize,
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    if all.len() <= size {
        return vec![work(0, all)];
    }
    all.par_chunks_mut(size)
        .enumerate()
        .map(|(number, piece)| work(number, piece))
        .collect()
}

/// `work` on each item in order, on threads only if the job `is_large` enough to pay for starting
/// them.
pub(crate) fn map_items<T: Sync, R: Send>(
    items: &[T],
    is_large: bool,
    work: impl Fn(&T) -> R + Sync + Send,
) -> Vec<R> {
    if is_large {
        items.par_iter().map(work).collect()
    } else {
        items.iter().map(work).collect()
    }
}

/// Runs numbered jobs (folds, draws, restarts) with progress, and returns their results in order.
/// Jobs over many `cells` run one after another, since their passes are threaded already and each
/// job holds memory.
pub(crate) fn map_tasks<T: Send>(
    task: &str,
    count: usize,
    cells: usize,
    control: &Control,
    job: impl Fn(usize, &Control) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let done = AtomicUsize::new(0);
    let quiet = control.quiet();
    control.report(task, 0, count);
    let run = |number| {
        control.check()?;
        let result = job(number, &quiet);
        control.report(task, done.fetch_add(1, Ordering::Relaxed) + 1, count);
        result
    };
    if cells > MAX_CONCURRENT_CELLS {
        return (0..count).map(run).collect();
    }
    // Collected in two steps so that the error reported is the first in order, whichever thread met
    // one first.
    let results: Vec<Result<T>> = (0..count).into_par_iter().map(run).collect();
    // A job that found no room beside the others may find it alone.
    let retried = |(number, result): (usize, Result<T>)| match result {
        Err(error) if error.is_out_of_memory() => job(number, &quiet),
        result => result,
    };
    results.into_iter().enumerate().map(retried).collect()
}
