//! The C declarations that have no safe twin, because they hold pointers.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::slice;

use crate::{
    Allocator, Block, Edge, Edit, Inst, Loc, MAX_CLASSES, Operand, Range, Root, Size, Split,
    StackMap, Stats, Value,
};

#[cfg(feature = "backend")]
pub mod backend;
#[cfg(test)]
mod layout;

pub const API_VERSION: c_uint = 1;
pub const DUMP_FILE: c_int = 0;
pub const DUMP_FUNCTION: c_int = 1;

pub type Status = c_int;
pub const OK: Status = 0;
pub const ERR_MEMORY: Status = 2;
pub const ERR_CHECK: Status = 4;

#[repr(C)]
pub struct Ra {
    _opaque: [u8; 0],
}

#[derive(Debug)]
#[repr(C)]
pub struct Class {
    pub name: *const c_char,
    pub reg_names: *const *const c_char,
    pub order: *const u8,
    pub num_regs: u32,
    pub num_order: u32,
    pub callee_saved: u64,
    pub save_cost: u32,
    pub spill_size: u32,
    pub spill_align: u32,
    pub num_cells: u32,
}

#[derive(Debug)]
#[repr(C)]
pub struct Overlap {
    pub units: *const u64,
    pub file: u32,
}

#[repr(C)]
pub struct Machine {
    pub name: *const c_char,
    pub classes: *const Class,
    pub subsets: *const u64,
    pub num_classes: u32,
    pub num_subsets: u32,
    pub overlaps: *const Overlap,
}

#[repr(C)]
pub struct Func {
    pub machine: *const Machine,
    pub values: *const Value,
    pub blocks: *const Block,
    pub insts: *const Inst,
    pub operands: *const Operand,
    pub edges: *const Edge,
    pub params: *const u32,
    pub args: *const u32,
    pub clobbers: *const u64,
    pub num_values: u32,
    pub num_blocks: u32,
    pub num_insts: u32,
    pub num_operands: u32,
    pub num_edges: u32,
    pub num_params: u32,
    pub num_args: u32,
    pub num_clobber_sets: u32,
    pub flags: u32,
    pub sizes: *const Size,
    pub anchors: *const u32,
    pub def_edges: *const u32,
    pub edge_clobbers: *const u32,
    pub edge_frequencies: *const f32,
}

#[repr(C)]
pub struct Result {
    pub locs: *const Loc,
    pub edits: *const Edit,
    pub splits: *const Split,
    pub edge_edits: *const Edit,
    pub num_edits: u32,
    pub num_splits: u32,
    pub num_edge_edits: u32,
    pub frame_size: u32,
    pub frame_align: u32,
    pub saved: [u64; MAX_CLASSES],
    pub stats: Stats,
    pub stack_maps: *const StackMap,
    pub roots: *const Root,
    pub num_stack_maps: u32,
    pub num_roots: u32,
}

#[repr(C)]
pub struct Options {
    pub allocator: Allocator,
    pub max_graph_edges: u32,
    pub frequencies_are_guesses: bool,
    pub skip_stats: bool,
    pub trusted: bool,
    pub dominators: *const u32,
    pub loops: *const c_void,
    pub num_loops: u32,
}

#[repr(C)]
pub struct Writer {
    pub write: unsafe extern "C" fn(user: *mut c_void, bytes: *const c_void, size: usize) -> bool,
    pub user: *mut c_void,
}

unsafe extern "C" {
    pub fn phial_ra_new(memory: *const c_void) -> *mut Ra;
    pub fn phial_ra_free(ra: *mut Ra);
    pub fn phial_ra_run_v(
        version: c_uint,
        ra: *mut Ra,
        func: &Func,
        options: &Options,
        result: &mut *const Result,
    ) -> Status;
    pub fn phial_ra_error(ra: *const Ra) -> *const c_char;
    pub fn phial_ra_error_inst(ra: *const Ra) -> u32;
    pub fn phial_ra_check_v(version: c_uint, ra: *mut Ra, func: &Func, result: &Result) -> Status;
    pub fn phial_ra_ranges_v(
        version: c_uint,
        ra: *mut Ra,
        func: &Func,
        result: &Result,
        ranges: &mut *const Range,
        num_ranges: &mut u32,
    ) -> Status;
    pub fn phial_ra_dump_v(
        version: c_uint,
        ra: *mut Ra,
        func: &Func,
        result: Option<&Result>,
        names: *const c_void,
        writer: &Writer,
        part: c_int,
    ) -> Status;
}

/// An array's length. One that does not fit becomes a length that the library refuses.
#[inline]
pub fn count<T>(items: &[T]) -> u32 {
    items.len().try_into().unwrap_or(u32::MAX)
}

/// An optional array: null if it is empty.
pub fn optional<T>(items: &[T]) -> *const T {
    if items.is_empty() { std::ptr::null() } else { items.as_ptr() }
}

/// A C array, whose pointer may be null if it is empty.
///
/// # Safety
///
/// `first` must lead to `count` items that stay as they are for `'a`.
pub unsafe fn items<'a, T>(first: *const T, count: usize) -> &'a [T] {
    if count == 0 {
        return &[];
    }
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts(first, count) }
}
