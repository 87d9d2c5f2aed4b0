//! The builder's calls that take a list, a string or a pointer, or give more than a handle.

use std::ffi::c_void;

use super::{Arg, Block, Builder, Case, Flags, Overflow, Symbol, Type, Value, Variable, call};
use crate::sys::backend::Text;

/// # Types, symbols and data
impl Builder {
    /// A structure that is laid out and passed as in C. `align` is the least alignment, or 0.
    pub fn struct_type(&self, members: &[Type], align: u32) -> Type {
        call!(self.phial_struct_type(members.as_ptr(), members.len(), align))
    }

    /// The same, for a union.
    pub fn union_type(&self, members: &[Type], align: u32) -> Type {
        call!(self.phial_union_type(members.as_ptr(), members.len(), align))
    }

    /// The symbol of this name, which may be defined earlier, later or elsewhere.
    #[inline]
    #[track_caller]
    pub fn declare(&self, name: &str, flags: Flags) -> Symbol {
        call!(self.phial_declare(self.text(name).as_ptr(), flags))
    }

    /// Puts a definition that has been begun in a section. `flags` are the assembler's.
    #[track_caller]
    pub fn set_section(&self, symbol: Symbol, name: &str, flags: Option<&str>) {
        let (name, flags) = (self.text(name), self.optional_text(flags));
        call!(self.phial_set_section(symbol, name.as_ptr(), Text::optional(&flags)))
    }

    /// Opens a datum, whose items follow one another with no padding. An `align` of 0 is 8.
    #[track_caller]
    pub fn begin_data(&self, name: &str, flags: Flags, align: u32) -> Symbol {
        call!(self.phial_begin_data(self.text(name).as_ptr(), flags, align))
    }

    /// Adds bytes to the open datum.
    pub fn data_bytes(&self, bytes: &[u8]) {
        call!(self.phial_data_bytes(bytes.as_ptr().cast(), bytes.len()))
    }

    /// Defines a C string, under a name of its own, at any time.
    #[track_caller]
    pub fn string(&self, text: &str) -> Symbol {
        call!(self.phial_string(self.text(text).as_ptr()))
    }

    #[track_caller]
    fn optional_text(&self, text: Option<&str>) -> Option<Text> {
        Some(self.text(text?))
    }
}

/// # Functions, calls and control flow
impl Builder {
    /// Opens a function at its entry block. `params` may hold one `ENV`, and end with `ELLIPSIS`.
    #[inline]
    #[track_caller]
    pub fn begin_function(
        &self,
        name: &str,
        flags: Flags,
        result: Type,
        params: &[Type],
    ) -> Symbol {
        let name = self.text(name);
        call!(self.phial_begin_function(
            name.as_ptr(),
            flags,
            result,
            params.as_ptr(),
            params.len()
        ))
    }

    /// The source file, until the next is set. All of a function's lines are in one.
    #[track_caller]
    pub fn set_file(&self, path: &str) {
        call!(self.phial_set_file(self.text(path).as_ptr()))
    }

    /// None after a terminator, until a block is entered; and after a mistake.
    #[inline]
    pub fn current_block(&self) -> Option<Block> {
        let block = call!(self.phial_current_block());
        (block != Block::default()).then_some(block)
    }

    /// A scalar that may be set in any blocks; phial builds the SSA form. `name` is for warnings.
    #[inline]
    #[track_caller]
    pub fn new_variable(&self, ty: Type, name: Option<&str>) -> Variable {
        call!(self.phial_new_variable(ty, Text::optional(&self.optional_text(name))))
    }

    /// An address in this process, as a constant.
    #[inline]
    pub fn host_pointer<T>(&self, pointer: *const T) -> Value {
        call!(self.phial_host_pointer(pointer.cast()))
    }

    /// The same, for an `extern "C" fn`, which is given as `name as _`.
    #[inline]
    #[expect(clippy::not_unsafe_ptr_arg_deref, reason = "the address is only copied")]
    pub fn host_function(&self, function: *const c_void) -> Value {
        call!(self.phial_host_function(function))
    }

    /// The wrapped result, and an `I32` that is 1 if the exact one does not fit, and else 0.
    #[inline]
    pub fn overflows(&self, operation: Overflow, x: Value, y: Value) -> (Value, Value) {
        let mut wrapped = Value::default();
        let overflows = call!(self.phial_overflows(operation, x, y, &mut wrapped));
        (wrapped, overflows)
    }

    /// A vector of one scalar for each lane.
    pub fn vector(&self, ty: Type, lanes: &[Value]) -> Value {
        call!(self.phial_vector(ty, lanes.as_ptr(), lanes.len()))
    }

    /// For each lane of the result, the number of a lane of `x` and `y` in a row.
    pub fn shuffle(&self, x: Value, y: Value, lanes: &[u8]) -> Value {
        call!(self.phial_shuffle(x, y, lanes.as_ptr(), lanes.len()))
    }

    /// Calls any address by the target's C convention. For `VOID`, the result is no handle.
    #[inline]
    pub fn call(&self, result: Type, callee: Value, args: &[Value]) -> Value {
        call!(self.phial_call(result, callee, args.as_ptr(), args.len()))
    }

    /// The same, where an argument is narrow, an aggregate or `ENV`, or the callee is variadic.
    #[inline]
    pub fn call_typed(&self, result: Type, callee: Value, args: &[Arg]) -> Value {
        call!(self.phial_call_typed(result, callee, args.as_ptr(), args.len()))
    }

    /// A call during which a collector may run.
    #[inline]
    pub fn safepoint_call(&self, result: Type, callee: Value, args: &[Value]) -> Value {
        let value = self.call(result, callee, args);
        self.mark_safepoint();
        value
    }

    /// Gives several results to a function that was begun with `VOID`, before any call or
    /// terminator.
    pub fn set_results(&self, types: &[Type]) {
        call!(self.phial_set_results(types.as_ptr(), types.len()))
    }

    /// A terminator that returns those results.
    pub fn return_values(&self, values: &[Value]) {
        call!(self.phial_return_values(values.as_ptr(), values.len()))
    }

    /// Calls such a function, and returns a value for each of `types`.
    pub fn call_results(&self, types: &[Type], callee: Value, args: &[Arg]) -> Vec<Value> {
        let mut results = vec![Value::default(); types.len()];
        let (count, to) = (results.len(), results.as_mut_ptr());
        call!(self.phial_call_results(
            types.as_ptr(),
            count,
            callee,
            args.as_ptr(),
            args.len(),
            to
        ));
        results
    }

    /// A terminator that gives up the frame, and calls a function that has this one's results.
    #[inline]
    pub fn tail_call(&self, callee: Value, args: &[Arg]) {
        call!(self.phial_tail_call(callee, args.as_ptr(), args.len()))
    }

    /// A terminator. The cases are in any order, and no two are equal.
    #[inline]
    pub fn switch(&self, value: Value, otherwise: Block, cases: &[Case]) {
        call!(self.phial_switch(value, otherwise, cases.as_ptr(), cases.len()))
    }

    /// The same, with the cases' weights, and `weight` for `otherwise`.
    #[inline]
    pub fn switch_weighted(&self, value: Value, otherwise: Block, weight: u32, cases: &[Case]) {
        call!(self.phial_switch_weighted(value, otherwise, weight, cases.as_ptr(), cases.len()))
    }

    /// A terminator that goes to the address of one of `targets`; with none, of any block that has
    /// a symbol.
    #[inline]
    pub fn jump_indirect(&self, address: Value, targets: &[Block]) {
        call!(self.phial_jump_indirect(address, targets.as_ptr(), targets.len()))
    }

    /// If `condition` is 0, the function returns what `handler(id)` does. The handler can read
    /// `values`: see [`maps`](crate::maps).
    #[inline]
    pub fn guard(&self, condition: Value, id: u32, handler: Value, values: &[Value]) {
        call!(self.phial_guard(condition, id, handler, values.as_ptr(), values.len()))
    }

    /// Gives the call that was just added a landing block, and enters a new block for its return.
    /// It catches `types`, which are addresses of symbols, or 0 for any. With none it only cleans up.
    pub fn unwind_to(&self, landing: Block, types: &[Value]) {
        call!(self.phial_unwind_to(landing, types.as_ptr(), types.len()))
    }
}
