use crate::sys::{self, backend as c};

/// What a compilation spent its time on, and what came of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Stats {
    /// Each step's name, and its seconds, summed over functions and threads.
    pub steps: Vec<(String, f64)>,
    /// The functions in the output, in its order.
    pub functions: Vec<FunctionStats>,
}

/// What came of one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionStats {
    /// Its name.
    pub name: String,
    /// How good its allocation is.
    pub allocation: crate::Stats,
    /// In bytes, with the saved registers.
    pub frame_size: u32,
    /// Of machine code.
    pub num_insts: u32,
    /// What a profile says that it executes, if one has its counts.
    pub executed: Option<Executed>,
    /// The allocator was [`Allocator::Local`](crate::Allocator::Local).
    pub local: bool,
}

/// How often a function and its allocator's edits ran in a profile's runs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Executed {
    /// Calls of it, where it is not inlined.
    pub calls: f64,
    /// Moves between registers.
    pub moves: f64,
    /// Stores to spill slots.
    pub stores: f64,
    /// Reloads from them.
    pub reloads: f64,
    /// Values that were computed again.
    pub recomputations: f64,
}

impl Stats {
    /// # Safety
    ///
    /// `raw` must be what the library last gave for its context.
    pub(super) unsafe fn copy(raw: &c::Stats) -> Self {
        // SAFETY: it states each array's length, and all that they point to lasts as long as it does.
        unsafe {
            let step = |step: &c::StepStats| (c::string(step.name).into(), step.seconds);
            let function = |function: &c::FunctionStats| FunctionStats {
                name: c::string(function.name).into(),
                allocation: function.allocation,
                frame_size: function.frame_size,
                num_insts: function.num_insts,
                executed: function.executed.as_ref().copied(),
                local: function.local,
            };
            Self {
                steps: sys::items(raw.steps, raw.num_steps).iter().map(step).collect(),
                functions: sys::items(raw.functions, raw.num_functions)
                    .iter()
                    .map(function)
                    .collect(),
            }
        }
    }
}
