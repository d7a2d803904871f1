//! The integration tests. They are one program, since each program costs a long link.

mod comparing;
mod contract;
mod documents;
mod logistic;
mod plots;
mod program;
mod scripts;
mod support;
#[cfg(unix)]
mod terminal;
