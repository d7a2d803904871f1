//! Exported code against predict.
