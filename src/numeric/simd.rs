//! Chooses the instruction set once, at run time.

use pulp::Arch;
use std::sync::OnceLock;

/// The widest instructions that the processor has, unless `LOGITLAB_SIMD` (`avx2` or `portable`)
/// asks for less.
pub(crate) fn arch() -> Arch {
    static CHOSEN: OnceLock<Arch> = OnceLock::new();
    *CHOSEN.get_or_init(|| match std::env::var("LOGITLAB_SIMD").as_deref() {
        Ok("portable") => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Ok("avx2") => pulp::x86::V3::try_new().map_or(Arch::Scalar, Arch::V3),
        _ => Arch::new(),
    })
}

/// Whether those instructions multiply and add in one step.
pub(super) fn fuses() -> bool {
    !matches!(arch(), Arch::Scalar)
}

/// The entry point of [`vectorised!`].
#[inline(always)]
pub(crate) fn dispatch<R>(work: impl FnOnce() -> R) -> R {
    arch().dispatch(work)
}

/// Compiles plain loops once for each instruction set and runs the best copy. What they call must
/// be inlined, or it runs on the oldest instructions: a closure with a long body is not, so write
/// `for` loops around one.
macro_rules! vectorised {
    ($($body:tt)*) => {
        $crate::numeric::dispatch(#[inline(always)] || { $($body)* })
    };
}
pub(crate) use vectorised;
