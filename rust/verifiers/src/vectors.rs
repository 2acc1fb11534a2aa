//! Compiles plain loops once for each instruction set.

/// Runs `kernel` with the instructions of `arch`. It, and all that it calls, must be
/// `#[inline(always)]`.
///
/// The bound makes the closure `FnOnce`. Any other kind would be called through a shim that is
/// not inlined, and would silently lose its vector instructions.
#[inline(always)]
pub fn vectorized<T>(arch: pulp::Arch, kernel: impl FnOnce() -> T) -> T {
    arch.dispatch(kernel)
}
