//! Sorts Polars' many types into the few kinds that matter here.

use polars::prelude::DataType;

/// What a column's type means to an expression or a model.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Number,
    Flag,
    Date,
    Text,
    /// Lists, structures and bytes, which can be carried along but not computed with.
    Other,
}

pub(crate) fn kind_of(dtype: &DataType) -> Kind {
    match dtype {
        DataType::Boolean => Kind::Flag,
        DataType::Date | DataType::Datetime(..) => Kind::Date,
        DataType::String | DataType::Categorical(..) | DataType::Enum(..) => Kind::Text,
        DataType::Decimal(..) | DataType::Duration(_) | DataType::Time | DataType::Null => {
            Kind::Number
        }
        _ if dtype.is_primitive_numeric() => Kind::Number,
        _ => Kind::Other,
    }
}
