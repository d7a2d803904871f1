//! The integration tests. They are one program, since each program costs a long link.

mod calibrated;
mod columns;
mod comparing;
mod contract;
mod documents;
mod face;
mod family;
mod files;
mod formats;
mod formulas;
mod frames;
mod handover;
mod holding_out;
mod improving;
mod large;
mod library;
mod logistic;
mod manuscript;
mod markup;
mod new_rows;
mod numerics;
mod penalties;
mod plot_options;
mod plots;
mod predictions;
mod program;
mod reading;
mod reasons;
mod safety;
mod saved_models;
mod saved_work;
mod scripts;
mod searching;
mod spelling;
#[cfg(unix)]
mod staying_alive;
mod support;
mod tables;
#[cfg(unix)]
mod terminal;
mod verdicts;
mod walkthroughs;
mod why_plot;
