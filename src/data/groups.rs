//! Rows that belong together, and so are never parted for testing.
