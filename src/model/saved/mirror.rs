//! Declares a type of the saved format together with its conversions to and from the internal type that it mirrors.
//!
//! The conversions name every field and variant, so a change to an internal type fails to compile here and cannot
//! change the format unnoticed. A type whose two forms differ implements [`Mirror`] by hand.

/// The saved form of an internal type.
pub(super) trait Mirror {
    type Internal;

    fn save(internal: &Self::Internal) -> Self;

    fn load(self) -> Self::Internal;
}

macro_rules! saved_as_itself {
    ($($kind:ty),*) => {$(
        impl Mirror for $kind {
            type Internal = Self;

            fn save(internal: &Self) -> Self {
                internal.clone()
            }

            fn load(self) -> Self {
                self
            }
        }
    )*};
}

saved_as_itself!(
    bool,
    u32,
    u64,
    usize,
    f64,
    String,
    (String, f64),
    (usize, Vec<f64>)
);

impl<T: Mirror> Mirror for Option<T> {
    type Internal = Option<T::Internal>;

    fn save(internal: &Self::Internal) -> Self {
        internal.as_ref().map(T::save)
    }

    fn load(self) -> Self::Internal {
        self.map(T::load)
    }
}

impl<T: Mirror> Mirror for Vec<T> {
    type Internal = Vec<T::Internal>;

    fn save(internal: &Self::Internal) -> Self {
        internal.iter().map(T::save).collect()
    }

    fn load(self) -> Self::Internal {
        self.into_iter().map(T::load).collect()
    }
}

/// Declares structs, each as `struct Saved for Internal { field: Type, … }`. The internal fields that are listed after
/// `unsaved` are left out of the file, and get their defaults on loading.
///
/// An unknown field is refused, since a model that ignored a part of its file might predict wrongly.
macro_rules! mirror_structs {
    ($(
        $(#[$attribute:meta])*
        struct $name:ident for $internal:ty {
            $($(#[$field_attribute:meta])* $field:ident: $kind:ty,)*
        } $(unsaved { $($unsaved:ident),* })?
    )*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(deny_unknown_fields)]
        $(#[$attribute])*
        pub(super) struct $name {
            $($(#[$field_attribute])* pub $field: $kind,)*
        }

        impl Mirror for $name {
            type Internal = $internal;

            fn save(internal: &$internal) -> Self {
                let Self::Internal { $($field,)* $($($unsaved: _,)*)? } = internal;
                Self { $($field: Mirror::save($field),)* }
            }

            fn load(self) -> $internal {
                Self::Internal {
                    $($field: self.$field.load(),)*
                    $($($unsaved: Default::default(),)*)?
                }
            }
        }
    )*};
}

/// Declares enums, each as `enum Saved for Internal { Plain, Wrapping(name: Type), WithFields { field: Type }, … }`.
/// The file spells the variants in snake case.
macro_rules! mirror_enums {
    ($(
        $(#[$attribute:meta])*
        enum $name:ident for $internal:ty {
            $($variant:ident $(($value:ident: $value_kind:ty))? $({ $($field:ident: $kind:ty),* })?,)*
        }
    )*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(rename_all = "snake_case", deny_unknown_fields)]
        $(#[$attribute])*
        pub(super) enum $name {
            $($variant $(($value_kind))? $({ $($field: $kind),* })?,)*
        }

        impl Mirror for $name {
            type Internal = $internal;

            fn save(internal: &$internal) -> Self {
                match internal {$(
                    Self::Internal::$variant $(($value))? $({ $($field),* })? => {
                        Self::$variant $((Mirror::save($value)))? $({ $($field: Mirror::save($field)),* })?
                    }
                )*}
            }

            fn load(self) -> $internal {
                match self {$(
                    Self::$variant $(($value))? $({ $($field),* })? => {
                        Self::Internal::$variant $(($value.load()))? $({ $($field: $field.load()),* })?
                    }
                )*}
            }
        }
    )*};
}

pub(super) use {mirror_enums, mirror_structs};
