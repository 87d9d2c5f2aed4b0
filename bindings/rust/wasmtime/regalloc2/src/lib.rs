//! regalloc2, with a way to replace its allocator.
//!
//! Everything here is regalloc2's own except [`run_with_ctx`], the one entry that Cranelift calls.
//! The replacement is chosen at run time, so changing it does not compile Cranelift again.

use std::sync::OnceLock;

pub use upstream::*;

/// An allocator, which overwrites the [`Output`] that it is given.
pub type Replacement = fn(&dyn Function, &MachineEnv, &mut Output) -> Result<(), RegAllocError>;

static REPLACEMENT: OnceLock<Replacement> = OnceLock::new();

/// Sends every later [`run_with_ctx`] to `allocator`.
///
/// # Panics
///
/// If the allocator has already been replaced.
pub fn replace_allocator(allocator: Replacement) {
    let first = REPLACEMENT.set(allocator).is_ok();
    assert!(first, "the allocator can be replaced only once");
}

/// Runs the replacement if there is one, and regalloc2 if not.
pub fn run_with_ctx<'a, F: Function>(
    func: &F,
    env: &MachineEnv,
    options: &RegallocOptions,
    ctx: &'a mut Ctx,
) -> Result<&'a Output, RegAllocError> {
    match REPLACEMENT.get() {
        Some(allocator) => allocator(func, env, &mut ctx.output).map(|()| &ctx.output),
        None => upstream::run_with_ctx(func, env, options, ctx),
    }
}
