//! Saved models: every format version, and files that are damaged.
