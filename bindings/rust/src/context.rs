//! Running the allocator.

use std::alloc::{Layout, handle_alloc_error};
use std::ffi::{CStr, c_void};
use std::fmt;
use std::ptr::{self, NonNull};

use crate::{
    Allocator, Edit, Function, Loc, MAX_CLASSES, Machine, NONE, Range, Root, Split, StackMap,
    Stats, sys,
};

/// How to allocate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Which allocator to run.
    pub allocator: Allocator,
    /// Above this, `Color` hands over to `Scan`. 0 means the library's default.
    pub max_graph_edges: u32,
    /// Makes `Best` compare costs by loop depth, and not by the function's frequencies.
    pub frequencies_are_guesses: bool,
}

impl Options {
    /// A safe interface cannot take its caller's word for a function, so none is `trusted`.
    fn raw(self) -> sys::Options {
        sys::Options {
            allocator: self.allocator,
            max_graph_edges: self.max_graph_edges,
            frequencies_are_guesses: self.frequencies_are_guesses,
            skip_stats: false,
            trusted: false,
            dominators: ptr::null(),
            loops: ptr::null(),
            num_loops: 0,
        }
    }
}

impl From<Allocator> for Options {
    fn from(allocator: Allocator) -> Self {
        Self { allocator, ..Self::default() }
    }
}

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The input is invalid, unsatisfiable, or past a stated limit.
    Input,
    /// Memory ran out.
    Memory,
    /// The checker found a wrong result.
    Check,
}

/// A failure. The context can be used again after one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What went wrong.
    pub kind: ErrorKind,
    /// The cause, as a line of text.
    pub message: String,
    /// The instruction at fault, if one is.
    pub inst: Option<u32>,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// The allocator's memory. It is kept between runs, so a warm context allocates nothing.
#[derive(Debug)]
pub struct Context(NonNull<sys::Ra>);

// SAFETY: the library has no globals, so a context belongs to no thread.
unsafe impl Send for Context {}

impl Context {
    /// A context that takes its memory from `malloc`.
    pub fn new() -> Self {
        // SAFETY: null stands for malloc and free.
        let ra = unsafe { sys::phial_ra_new(ptr::null()) };
        Self(NonNull::new(ra).unwrap_or_else(|| handle_alloc_error(Layout::new::<usize>())))
    }

    /// Gives a location to every operand of `func`. The same input gives the same result.
    pub fn run<'a>(
        &'a mut self,
        machine: &'a Machine,
        func: &'a Function,
        options: Options,
    ) -> Result<Allocation<'a>, Error> {
        let mut result = ptr::null();
        // SAFETY: each array comes with its length, and the library checks every index.
        let status = unsafe {
            sys::phial_ra_run_v(
                sys::API_VERSION,
                self.0.as_ptr(),
                &func.raw(&machine.raw()),
                &options.raw(),
                &mut result,
            )
        };
        self.outcome(status)?;
        // SAFETY: the result lasts until the next run, which the borrow of `self` rules out.
        let result = unsafe { &*result };
        Ok(Allocation { context: self, machine, func, result })
    }

    /// Appends `func` to `text` in the format that `phial-alloc` reads. If `text` is empty the
    /// machine goes first; if not, its functions must be for the same machine.
    pub fn dump(
        &mut self,
        machine: &Machine,
        func: &Function,
        text: &mut Vec<u8>,
    ) -> Result<(), Error> {
        self.dump_with(machine, func, None, text)
    }

    fn dump_with(
        &mut self,
        machine: &Machine,
        func: &Function,
        result: Option<&sys::Result>,
        text: &mut Vec<u8>,
    ) -> Result<(), Error> {
        unsafe extern "C" fn append(text: *mut c_void, bytes: *const c_void, size: usize) -> bool {
            // SAFETY: `text` is the vector below, and the library passes `size` bytes.
            unsafe { (*text.cast::<Vec<u8>>()).extend(sys::items(bytes.cast::<u8>(), size)) };
            true
        }
        let part = if text.is_empty() { sys::DUMP_FILE } else { sys::DUMP_FUNCTION };
        let writer = sys::Writer { write: append, user: ptr::from_mut(text).cast() };
        // SAFETY: as in `run`. A result is that of this function, and stays valid.
        let status = unsafe {
            sys::phial_ra_dump_v(
                sys::API_VERSION,
                self.0.as_ptr(),
                &func.raw(&machine.raw()),
                result,
                ptr::null(),
                &writer,
                part,
            )
        };
        self.outcome(status)
    }

    fn outcome(&self, status: sys::Status) -> Result<(), Error> {
        let kind = match status {
            sys::OK => return Ok(()),
            sys::ERR_MEMORY => ErrorKind::Memory,
            sys::ERR_CHECK => ErrorKind::Check,
            _ => ErrorKind::Input,
        };
        let ra = self.0.as_ptr();
        // SAFETY: the message is a C string that lasts until the next call on the context.
        let (message, inst) =
            unsafe { (CStr::from_ptr(sys::phial_ra_error(ra)), sys::phial_ra_error_inst(ra)) };
        Err(Error {
            kind,
            message: message.to_string_lossy().into_owned(),
            inst: (inst != NONE).then_some(inst),
        })
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: the context came from `phial_ra_new`, and nothing borrows it any more.
        unsafe { sys::phial_ra_free(self.0.as_ptr()) }
    }
}

/// The result of a run. It lives in the context's memory.
pub struct Allocation<'a> {
    context: &'a mut Context,
    machine: &'a Machine,
    func: &'a Function,
    result: &'a sys::Result,
}

impl<'a> Allocation<'a> {
    /// One location for each of the function's operands. They are nowhere in unreachable blocks.
    pub fn locs(&self) -> &'a [Loc] {
        // SAFETY: the result has one for each operand.
        unsafe { sys::items(self.result.locs, self.func.operands.len()) }
    }

    /// The code to insert before instructions: by instruction, then in the order in which it runs.
    pub fn edits(&self) -> &'a [Edit] {
        // SAFETY: the result states the length.
        unsafe { sys::items(self.result.edits, self.result.num_edits as usize) }
    }

    /// The edges that need blocks of their own, in order.
    pub fn splits(&self) -> &'a [Split] {
        // SAFETY: the result states the length.
        unsafe { sys::items(self.result.splits, self.result.num_splits as usize) }
    }

    /// The contents of those blocks.
    pub fn edge_edits(&self) -> &'a [Edit] {
        // SAFETY: the result states the length.
        unsafe { sys::items(self.result.edge_edits, self.result.num_edge_edits as usize) }
    }

    /// One for each reachable safepoint, in order.
    pub fn stack_maps(&self) -> &'a [StackMap] {
        // SAFETY: the result states the length.
        unsafe { sys::items(self.result.stack_maps, self.result.num_stack_maps as usize) }
    }

    /// The contents of those maps.
    pub fn roots(&self) -> &'a [Root] {
        // SAFETY: the result states the length.
        unsafe { sys::items(self.result.roots, self.result.num_roots as usize) }
    }

    /// The size of the spill area, in bytes.
    pub fn frame_size(&self) -> u32 {
        self.result.frame_size
    }

    /// The alignment of the spill area, in bytes.
    pub fn frame_align(&self) -> u32 {
        self.result.frame_align
    }

    /// For each class, the callee-saved registers that are written or clobbered.
    pub fn saved(&self) -> [u64; MAX_CLASSES] {
        self.result.saved
    }

    /// How good the allocation is.
    pub fn stats(&self) -> Stats {
        self.result.stats
    }

    /// Proves that every use reads the right value on every path, and every constraint holds.
    pub fn check(&mut self) -> Result<(), Error> {
        let ra = self.context.0.as_ptr();
        // SAFETY: as in `Context::run`. The result stays valid.
        let status = unsafe {
            sys::phial_ra_check_v(
                sys::API_VERSION,
                ra,
                &self.func.raw(&self.machine.raw()),
                self.result,
            )
        };
        self.context.outcome(status)
    }

    /// Like [`Context::dump`], with the result beside the function.
    pub fn dump(&mut self, text: &mut Vec<u8>) -> Result<(), Error> {
        self.context.dump_with(self.machine, self.func, Some(self.result), text)
    }

    /// Where each value lives, sorted by value and then by first instruction.
    pub fn ranges(&mut self) -> Result<&[Range], Error> {
        let (ra, machine) = (self.context.0.as_ptr(), self.machine.raw());
        let (mut ranges, mut count) = (ptr::null(), 0);
        // SAFETY: the result is that of this function, and stays valid.
        let status = unsafe {
            sys::phial_ra_ranges_v(
                sys::API_VERSION,
                ra,
                &self.func.raw(&machine),
                self.result,
                &mut ranges,
                &mut count,
            )
        };
        self.context.outcome(status)?;
        // SAFETY: they last until the next call on the context, which the borrow rules out.
        Ok(unsafe { sys::items(ranges, count as usize) })
    }
}
