//! A linear model as code that needs no library.
