//! What every other module needs: errors, cancellation, limits, free memory, wording and safe
//! writes.

pub mod control;
pub mod error;
pub mod files;
pub mod limits;
pub(crate) mod memory;
pub mod words;

pub use control::{Control, Progress};
pub use error::{Error, ErrorKind, Result, Span};
pub(crate) use error::{bail, ensure};

use rand::SeedableRng;

/// The one random generator. Its output is fixed by its algorithm, so a seed repeats on every
/// platform.
pub(crate) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// The seed used wherever none is given.
pub const DEFAULT_SEED: u64 = 1;

/// An independent generator for each `stream` of a `seed`, so parallel draws do not depend on their
/// order.
pub(crate) fn random(seed: u64, stream: u64) -> Random {
    Random::seed_from_u64(seed.wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(32) ^ stream)
}

/// Writes a chainable setter for each listed field: `name: Type` stores the value,
/// `name: Some(Type)` wraps it.
macro_rules! setters {
    ($($(#[$doc:meta])* $field:ident: $($wrap:ident)? ($kind:ty)),* $(,)?) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $field(mut self, $field: $kind) -> Self {
            self.$field = $($wrap)?($field.into());
            self
        }
    )*};
}
pub(crate) use setters;
