//! The program's faces: the command line and the REPL. Only this module prints.

mod cli;
mod console;
mod graphics;
mod highlight;
mod interrupt;
mod repl;

pub use cli::main;
