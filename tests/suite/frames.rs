//! Renaming, sorting, counting, summaries and a paper's first table.
