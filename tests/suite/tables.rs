//! Tables of inference, against closed forms and R's values.
