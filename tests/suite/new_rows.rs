//! Applying a model to new rows, and models that stay sane on awkward training rows.
