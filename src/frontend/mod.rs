//! The front ends: the command line, the REPL, the Jupyter kernel and the Rust host. Only this
//! module prints.

mod caps;
mod cli;
mod console;
mod graphics;
mod highlight;
mod interrupt;
mod kernel;
mod query;
mod repl;
mod rust;

pub use cli::main;
