//! The declarations of the back end's headers. The builder's calls that take only handles and
//! numbers are declared with their methods.
//!
//! A type's name here is its name in C, less `phial_`: `layout` relies on that.

use std::ffi::{CString, c_char, c_int, c_uint, c_void};

use super::{Status, Writer};
use crate::backend::{Executed, Format, FramePointer};
use crate::build::{
    Arg, Block, Case, DebugFlags, DebugKind, DebugType, Flags, Overflow, Symbol, Type, Value,
    Variable,
};
use crate::maps::{Frame, GuardValue};
use crate::{Allocator, Stats as RaStats};

pub const ERR_OUTPUT: Status = 3;

macro_rules! opaque {
    ($($name:ident)*) => {$(
        #[repr(C)]
        pub struct $name {
            _opaque: [u8; 0],
        }
    )*};
}

opaque!(Builder Code Context Entry Heap Map Memory);

/// `phial_function`, which Rust only passes on.
pub type Function = *const c_void;
pub type MapFinder = unsafe extern "C" fn(user: *mut c_void, address: *const c_void) -> *const Map;

#[repr(C)]
pub struct Source {
    pub name: *const c_char,
    pub text: *const c_char,
    pub size: usize,
}

/// A writer that may be absent.
#[repr(C)]
pub struct OptionalWriter {
    pub write: Option<unsafe extern "C" fn(*mut c_void, *const c_void, usize) -> bool>,
    pub user: *mut c_void,
}

#[repr(C)]
pub struct Options {
    pub target: *const c_char,
    pub unoptimised: bool,
    pub check: bool,
    pub stats: bool,
    pub annotate: bool,
    pub allocator: Allocator,
    pub always_scan: bool,
    pub max_regs: c_uint,
    pub threads: c_uint,
    pub dump: *const c_char,
    pub dump_writer: OptionalWriter,
    pub explain: OptionalWriter,
    pub profile_generate: bool,
    pub profile: *const Source,
    pub aggressive: bool,
    pub assume: *const c_char,
    pub frame_pointer: FramePointer,
    pub disable: *const c_char,
    pub debug_dir: *const c_char,
    pub cpu: *const c_char,
}

#[repr(C)]
pub struct Resolver {
    pub resolve: unsafe extern "C" fn(user: *mut c_void, name: *const c_char) -> *const c_void,
    pub user: *mut c_void,
}

#[repr(C)]
pub struct StepStats {
    pub name: *const c_char,
    pub seconds: f64,
}

#[repr(C)]
pub struct FunctionStats {
    pub name: *const c_char,
    pub allocation: RaStats,
    pub frame_size: u32,
    pub num_insts: u32,
    pub executed: *const Executed,
    pub local: bool,
}

#[repr(C)]
pub struct Stats {
    pub steps: *const StepStats,
    pub functions: *const FunctionStats,
    pub num_steps: usize,
    pub num_functions: usize,
}

#[repr(C)]
pub struct DebugMember {
    pub r#type: DebugType,
    pub name: *const c_char,
    pub value: i64,
}

#[repr(C)]
pub struct PageSource {
    pub map: Option<unsafe extern "C" fn(*mut c_void, *mut crate::jit::Pages) -> bool>,
    pub unmap: Option<unsafe extern "C" fn(*mut c_void, *const crate::jit::Pages)>,
    pub user: *mut c_void,
}

#[repr(C)]
pub struct HeapOptions {
    pub memory: *const Memory,
    pub pages: PageSource,
    pub debugger: bool,
}

#[repr(C)]
pub struct Binder {
    pub bind: unsafe extern "C" fn(user: *mut c_void, entry: *mut Entry) -> Function,
    pub user: *mut c_void,
}

#[repr(C)]
pub struct Found {
    pub code: *mut Code,
    pub name: *const c_char,
    pub start: *const c_void,
    pub size: usize,
}

#[repr(C)]
pub struct Walk {
    pub frame: Frame<'static>,
    pub find: MapFinder,
    pub user: *mut c_void,
    pub next: *const u8,
    pub roots_left: u64,
}

#[repr(C)]
pub struct GuardValues {
    pub frame: Frame<'static>,
    pub next: *const u8,
    pub count: u64,
}

/// Declares C functions, and lists them for `layout` to check.
macro_rules! functions {
    ($(fn $name:ident($($param:ident: $type:ty),* $(,)?) $(-> $result:ty)?;)*) => {
        unsafe extern "C" {
            $(pub fn $name($($param: $type),*) $(-> $result)?;)*
        }

        #[cfg(test)]
        pub const PROTOTYPES: &[Prototype] =
            &[$((stringify!($name), &[$(stringify!($type)),*], stringify!($($result)?))),*];
    };
}

/// A function's name in C, and the Rust types of its parameters and its result.
#[cfg(test)]
pub type Prototype = (&'static str, &'static [&'static str], &'static str);

functions! {
    // <phial/phial.h>
    fn phial_target_name(index: usize) -> *const c_char;
    fn phial_step_name(index: usize) -> *const c_char;
    fn phial_pass_name(index: usize) -> *const c_char;
    fn phial_host_target() -> *const c_char;
    fn phial_new(memory: *const Memory) -> *mut Context;
    fn phial_free(context: *mut Context);
    fn phial_error(context: *const Context) -> *const c_char;
    fn phial_warnings(context: *const Context) -> *const c_char;
    fn phial_last_stats(context: *const Context) -> *const Stats;
    fn phial_compile_v(
        version: c_uint, context: *mut Context, sources: *const Source, count: usize,
        options: *const Options, format: Format, writer: *const Writer,
    ) -> Status;
    fn phial_link_v(
        version: c_uint, context: *mut Context, sources: *const Source, count: usize,
        options: *const Options, resolver: *const Resolver, code: *mut *mut Code,
    ) -> Status;
    fn phial_code_start(code: *mut Code, argc: c_int, argv: *mut *mut c_char, envp: *mut *mut c_char);
    fn phial_code_function(code: *const Code, name: *const c_char) -> Function;
    fn phial_code_data(code: *const Code, name: *const c_char) -> *mut c_void;
    fn phial_write_perf_map(context: *mut Context, code: *const Code, to: *const Writer) -> Status;
    fn phial_write_profile(context: *mut Context, code: *const Code, to: *const Writer) -> Status;
    fn phial_code_stop(code: *mut Code);
    fn phial_code_free(code: *mut Code);

    // <phial/build.h>
    fn phial_builder_new(memory: *const Memory) -> *mut Builder;
    fn phial_builder_free(b: *mut Builder);
    fn phial_builder_reset(b: *mut Builder);
    fn phial_builder_status(b: *const Builder) -> Status;
    fn phial_builder_error(b: *mut Builder) -> *const c_char;
    fn phial_builder_compile_v(
        version: c_uint, context: *mut Context, b: *const Builder, options: *const Options,
        format: Format, writer: *const Writer,
    ) -> Status;
    fn phial_builder_link_v(
        version: c_uint, context: *mut Context, b: *const Builder, options: *const Options,
        resolver: *const Resolver, code: *mut *mut Code,
    ) -> Status;
    fn phial_builder_print(context: *mut Context, b: *const Builder, to: *const Writer) -> Status;
    fn phial_struct_type(b: *mut Builder, members: *const Type, count: usize, align: u32) -> Type;
    fn phial_union_type(b: *mut Builder, members: *const Type, count: usize, align: u32) -> Type;
    fn phial_declare(b: *mut Builder, name: *const c_char, flags: Flags) -> Symbol;
    fn phial_set_section(b: *mut Builder, symbol: Symbol, name: *const c_char, flags: *const c_char);
    fn phial_begin_data(b: *mut Builder, name: *const c_char, flags: Flags, align: u32) -> Symbol;
    fn phial_data_bytes(b: *mut Builder, bytes: *const c_void, size: usize);
    fn phial_string(b: *mut Builder, text: *const c_char) -> Symbol;
    fn phial_begin_function(
        b: *mut Builder, name: *const c_char, flags: Flags, result: Type, params: *const Type,
        count: usize,
    ) -> Symbol;
    fn phial_set_file(b: *mut Builder, path: *const c_char);
    fn phial_current_block(b: *mut Builder) -> Block;
    fn phial_new_variable(b: *mut Builder, ty: Type, name: *const c_char) -> Variable;
    fn phial_host_pointer(b: *mut Builder, pointer: *const c_void) -> Value;
    fn phial_host_function(b: *mut Builder, function: Function) -> Value;
    fn phial_call(
        b: *mut Builder, result: Type, callee: Value, args: *const Value, count: usize,
    ) -> Value;
    fn phial_call_typed(
        b: *mut Builder, result: Type, callee: Value, args: *const Arg, count: usize,
    ) -> Value;
    fn phial_overflows(
        b: *mut Builder, operation: Overflow, x: Value, y: Value, wrapped: *mut Value,
    ) -> Value;
    fn phial_vector(b: *mut Builder, ty: Type, lanes: *const Value, count: usize) -> Value;
    fn phial_shuffle(b: *mut Builder, x: Value, y: Value, lanes: *const u8, count: usize) -> Value;
    fn phial_switch(b: *mut Builder, value: Value, otherwise: Block, cases: *const Case, count: usize);
    fn phial_switch_weighted(
        b: *mut Builder, value: Value, otherwise: Block, weight: u32, cases: *const Case,
        count: usize,
    );
    fn phial_jump_indirect(b: *mut Builder, address: Value, targets: *const Block, count: usize);
    fn phial_set_results(b: *mut Builder, types: *const Type, count: usize);
    fn phial_return_values(b: *mut Builder, values: *const Value, count: usize);
    fn phial_call_results(
        b: *mut Builder, types: *const Type, num_results: usize, callee: Value, args: *const Arg,
        num_args: usize, results: *mut Value,
    );
    fn phial_tail_call(b: *mut Builder, callee: Value, args: *const Arg, count: usize);
    fn phial_guard(
        b: *mut Builder, condition: Value, id: u32, handler: Value, values: *const Value,
        count: usize,
    );
    fn phial_unwind_to(b: *mut Builder, landing: Block, types: *const Value, count: usize);
    fn phial_debug_scalar(
        b: *mut Builder, kind: DebugKind, name: *const c_char, size: u32,
    ) -> DebugType;
    fn phial_debug_alias(b: *mut Builder, name: *const c_char, ty: DebugType) -> DebugType;
    fn phial_debug_enum(
        b: *mut Builder, name: *const c_char, size: u32, members: *const DebugMember, count: usize,
    ) -> DebugType;
    fn phial_debug_incomplete(b: *mut Builder, name: *const c_char) -> DebugType;
    fn phial_debug_struct(
        b: *mut Builder, ty: DebugType, size: u64, members: *const DebugMember, count: usize,
    );
    fn phial_debug_union(
        b: *mut Builder, ty: DebugType, size: u64, members: *const DebugMember, count: usize,
    );
    fn phial_debug_data(b: *mut Builder, data: Symbol, ty: DebugType, name: *const c_char);
    fn phial_debug_value(
        b: *mut Builder, value: Value, ty: DebugType, name: *const c_char, flags: DebugFlags,
    );
    fn phial_debug_variable(
        b: *mut Builder, variable: Variable, ty: DebugType, name: *const c_char, flags: DebugFlags,
    );

    // <phial/jit.h>
    fn phial_heap_new_v(version: c_uint, options: *const HeapOptions) -> *mut Heap;
    fn phial_heap_free(heap: *mut Heap);
    fn phial_use_heap(context: *mut Context, heap: *mut Heap);
    fn phial_code_heap(code: *const Code) -> *mut Heap;
    fn phial_heap_declare(heap: *mut Heap, name: *const c_char, binder: *const Binder) -> *mut Entry;
    fn phial_entry_name(entry: *const Entry) -> *const c_char;
    fn phial_entry_function(entry: *const Entry) -> Function;
    fn phial_entry_define(entry: *mut Entry, function: Function);
    fn phial_entry_free(entry: *mut Entry);
    fn phial_heap_find(heap: *mut Heap, address: *const c_void, found: *mut Found) -> bool;
    fn phial_find_loaded_map(heap: *mut c_void, address: *const c_void) -> *const Map;

    // <phial/maps.h>, by way of c/maps.h
    fn phial_rust_find_map(
        start: *const c_void, end: *const c_void, address: *const c_void,
    ) -> *const Map;
    fn phial_rust_find_linked_map(address: *const c_void) -> *const Map;
    fn phial_rust_walk_from(frame: Frame, find: MapFinder, user: *mut c_void) -> Walk;
    fn phial_rust_next_root(walk: *mut Walk) -> *mut *mut c_void;
    fn phial_rust_guard_values_of(frame: Frame, find: MapFinder, user: *mut c_void) -> GuardValues;
    fn phial_rust_next_guard_value(values: *mut GuardValues, value: *mut GuardValue) -> bool;
}

const SHORT: usize = 48;

/// A string with a terminator. A short one, as most names are, is not allocated.
pub enum Text {
    Short([u8; SHORT]),
    Long(CString),
}

impl Text {
    /// None if `text` has a NUL in it.
    #[inline]
    pub fn new(text: &str) -> Option<Self> {
        if text.len() >= SHORT {
            return CString::new(text).ok().map(Self::Long);
        }
        let mut bytes = [0; SHORT];
        bytes[..text.len()].copy_from_slice(text.as_bytes());
        (!text.bytes().any(|byte| byte == 0)).then_some(Self::Short(bytes))
    }

    /// It is good until `self` is moved.
    #[inline]
    pub fn as_ptr(&self) -> *const c_char {
        match self {
            Self::Short(bytes) => bytes.as_ptr().cast(),
            Self::Long(text) => text.as_ptr(),
        }
    }

    /// Null for none.
    #[inline]
    pub fn optional(text: &Option<Self>) -> *const c_char {
        text.as_ref().map_or(std::ptr::null(), Self::as_ptr)
    }
}

/// A C string, with whatever is not UTF-8 replaced.
///
/// # Safety
///
/// `text` must have a terminator, and stay as it is for `'a`.
pub unsafe fn string<'a>(text: *const c_char) -> std::borrow::Cow<'a, str> {
    // SAFETY: the caller vouches for it.
    unsafe { std::ffi::CStr::from_ptr(text) }.to_string_lossy()
}
