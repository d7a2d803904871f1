//! The library as a Rust program uses it.
