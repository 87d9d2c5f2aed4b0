//! phial behind regalloc2's interface.
//!
//! An [`Adapter`] restates a [`regalloc2::Function`] and its [`MachineEnv`] in phial's terms, runs
//! the allocator, and restates the result as an [`Output`]. It makes no decision of its own.
//!
//! A `MachineEnv` does not say which registers are callee-saved. The adapter takes them to be the
//! non-preferred integer registers, as they are in Cranelift. Non-preferred registers of the other
//! classes are only tried last: on x86-64 they are merely those with longer encodings.

mod input;
mod output;
mod target;

use regalloc2::{MachineEnv, Output};

use crate::{Context, Error, ErrorKind, Function, Machine, Options, Stats};
use input::Translation;
use target::Target;

/// A replacement for [`regalloc2::Ctx`] and [`regalloc2::run_with_ctx`]. It keeps its memory
/// between runs.
#[derive(Default)]
pub struct Adapter {
    context: Context,
    target: Option<Target>,
    translation: Translation,
}

impl Adapter {
    /// An adapter with no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allocates `func`, and overwrites `output` with the result. After an error the contents of
    /// `output` mean nothing.
    ///
    /// As with regalloc2, critical edges must have been split: an `Output` has no way to do it.
    pub fn run<F: regalloc2::Function + ?Sized>(
        &mut self,
        func: &F,
        env: &MachineEnv,
        options: Options,
        output: &mut Output,
    ) -> Result<Stats, Error> {
        let target = Target::reuse(&mut self.target, func, env);
        let translation = &mut self.translation;
        translation.fill(func, target, &mut output.inst_alloc_offsets)?;

        let result = self.context.run(&target.machine, &translation.func, options);
        let mut allocation = result.map_err(|error| translation.restate(error))?;
        output::fill(translation, target, &allocation, output)?;
        let labels = func.debug_value_labels();
        if !labels.is_empty() {
            output::locate_labels(translation, target, labels, allocation.ranges()?, output);
        }
        Ok(allocation.stats())
    }

    /// What [`run`](Self::run) would give to the allocator: for a bug report, or a benchmark.
    pub fn translate<F: regalloc2::Function + ?Sized>(
        &mut self,
        func: &F,
        env: &MachineEnv,
    ) -> Result<(&Machine, &Function), Error> {
        let target = Target::reuse(&mut self.target, func, env);
        self.translation.fill(func, target, &mut Vec::new())?;
        Ok((&target.machine, &self.translation.func))
    }
}

#[cold]
fn invalid(inst: Option<usize>, cause: impl std::fmt::Display) -> Error {
    Error {
        kind: ErrorKind::Input,
        message: match inst {
            Some(inst) => format!("instruction {inst}: {cause}"),
            None => cause.to_string(),
        },
        inst: inst.map(|inst| inst as u32),
    }
}
