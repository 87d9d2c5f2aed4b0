//! The builder's calls that take only handles and numbers. One row declares each, and its method.

use super::{
    Block, Builder, Condition, DebugType, Flags, NoWrap, Order, Overflow, Reduction, Symbol, Type,
    Update, Value, Variable,
};
use crate::sys::backend as c;

macro_rules! c_name {
    (ret) => {
        "phial_return"
    };
    ($name:ident) => {
        concat!("phial_", stringify!($name))
    };
}

macro_rules! methods {
    ($($(#[$doc:meta])* fn $name:ident($($param:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        impl Builder {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(&self, $($param: $type),*) $(-> $result)? {
                unsafe extern "C" {
                    #[link_name = c_name!($name)]
                    fn $name(b: *mut c::Builder, $($param: $type),*) $(-> $result)?;
                }
                // SAFETY: the library checks every handle and number.
                unsafe { $name(self.raw(), $($param),*) }
            }
        )*}

        #[cfg(test)]
        pub const PROTOTYPES: &[c::Prototype] = &[$(
            (c_name!($name), &["*mut Builder", $(stringify!($type)),*], stringify!($($result)?))
        ),*];
    };
}

methods! {
    // ---- Types and data

    /// As a member, an array; alone, a structure that holds one.
    fn array_type(element: Type, count: u64) -> Type;
    /// An aggregate whose members are not known.
    fn opaque_type(size: u64, align: u32) -> Type;
    /// In bytes, and the same on every target.
    fn size_of(ty: Type) -> u64;
    /// In bytes, and the same on every target.
    fn align_of(ty: Type) -> u32;
    /// The offset of a member or an element, which count from 0.
    fn offset_of(ty: Type, member: u64) -> u64;
    /// Adds an integer to the open datum.
    fn data_int(ty: Type, value: i64);
    /// Adds a float to the open datum.
    fn data_float(ty: Type, value: f64);
    /// Adds zeroed bytes to the open datum.
    fn data_zeros(size: u64);
    /// Adds an address to the open datum: a `PTR`, or 32 bits if it will fit.
    fn data_address(ty: Type, symbol: Symbol, offset: i64);
    /// Ends the open datum.
    fn end_data();

    // ---- Functions and blocks

    /// A parameter of the open function.
    fn param(index: usize) -> Value;
    /// Checks that each block ends in a terminator, and that each value dominates its uses.
    fn end_function();
    /// The source place of the operations from now on. Both count from 1, and `column` may be 0.
    fn set_line(line: u32, column: u32);
    /// A block, to be entered at any time.
    fn new_block() -> Block;
    /// Operations now go at the end of `block`, which has no terminator yet.
    fn enter(block: Block);
    /// A terminator that goes to any block but the entry.
    fn jump(target: Block);
    /// A terminator. A condition is an integer of either width, and true unless it is 0.
    fn branch(condition: Value, if_true: Block, if_false: Block);
    /// The same, with weights that say by their ratio how often each way is taken.
    fn branch_weighted(
        condition: Value, if_true: Block, true_weight: u32, if_false: Block, false_weight: u32
    );
    /// A terminator that returns `value`.
    #[doc(alias = "return")]
    fn ret(value: Value);
    /// A terminator that returns nothing.
    fn return_void();
    /// A terminator that stops the program.
    fn trap();
    /// The address of a block, for [`jump_indirect`](Self::jump_indirect).
    fn block_symbol(block: Block) -> Symbol;

    // ---- Variables and phis

    /// The variable's value here.
    fn get(variable: Variable) -> Value;
    /// Assigns the variable.
    fn set(variable: Variable, value: Value);
    /// A phi at the start of the current block. It needs an input from each predecessor.
    fn phi(ty: Type) -> Value;
    /// Gives a phi one input, at any time before its function is ended.
    fn phi_input(phi: Value, from: Block, value: Value);

    // ---- Constants

    /// A constant, which serves in all blocks of the open function.
    fn i32(value: i32) -> Value;
    /// A constant.
    fn i64(value: i64) -> Value;
    /// A constant.
    fn f32(value: f32) -> Value;
    /// A constant.
    fn f64(value: f64) -> Value;
    /// A constant: `value`, wrapped to any integer type.
    fn int(ty: Type, value: i64) -> Value;
    /// A constant: the symbol's address.
    fn address_of(symbol: Symbol) -> Value;
    /// `I32`, `I64`, `F32`, `F64`, `REF` or a vector.
    fn type_of(value: Value) -> Type;

    // ---- Arithmetic

    /// `x + y`. Here and below, the operands and the result have one type, and integers wrap.
    fn add(x: Value, y: Value) -> Value;
    /// `x - y`
    fn sub(x: Value, y: Value) -> Value;
    /// `x * y`
    fn mul(x: Value, y: Value) -> Value;
    /// `x / y`, of signed integers or floats.
    fn div(x: Value, y: Value) -> Value;
    /// `-x`
    fn neg(x: Value) -> Value;
    /// `x / y`, of unsigned integers.
    fn udiv(x: Value, y: Value) -> Value;
    /// `x % y`, of signed integers.
    fn rem(x: Value, y: Value) -> Value;
    /// `x % y`, of unsigned integers.
    fn urem(x: Value, y: Value) -> Value;
    /// `x & y`
    fn and(x: Value, y: Value) -> Value;
    /// `x | y`
    fn or(x: Value, y: Value) -> Value;
    /// `x ^ y`
    fn xor(x: Value, y: Value) -> Value;
    /// `x << count`. A count has either width, and is taken modulo that of `x`.
    fn shl(x: Value, count: Value) -> Value;
    /// `x >> count`, with zeros shifted in.
    fn shr(x: Value, count: Value) -> Value;
    /// `x >> count`, with copies of the sign shifted in.
    fn sar(x: Value, count: Value) -> Value;
    /// Rotates left.
    fn rotl(x: Value, count: Value) -> Value;
    /// Rotates right.
    fn rotr(x: Value, count: Value) -> Value;
    /// An `I32` that is 1 or 0.
    fn compare(condition: Condition, x: Value, y: Value) -> Value;
    /// C's `(to)(from)x`, between any two scalars.
    fn convert(to: Type, from: Type, x: Value) -> Value;
    /// The same bits: an `I32` as an `F32`, an `I64` as an `F64`, or the other way.
    fn bitcast(x: Value) -> Value;
    /// The result. The block ends by going to `on_overflow` if it does not fit, and otherwise to a
    /// new block, which is entered.
    fn checked(operation: Overflow, x: Value, y: Value, on_overflow: Block) -> Value;
    /// `x + y`, with a promise.
    fn add_no_wrap(x: Value, y: Value, flags: NoWrap) -> Value;
    /// `x - y`, with a promise.
    fn sub_no_wrap(x: Value, y: Value, flags: NoWrap) -> Value;
    /// `x * y`, with a promise.
    fn mul_no_wrap(x: Value, y: Value, flags: NoWrap) -> Value;
    /// `x << count`, with a promise.
    fn shl_no_wrap(x: Value, count: Value, flags: NoWrap) -> Value;
    /// The high half of a signed product.
    fn mulh(x: Value, y: Value) -> Value;
    /// The high half of an unsigned product.
    fn umulh(x: Value, y: Value) -> Value;
    /// The number of leading zeros, which for 0 is the width.
    fn clz(x: Value) -> Value;
    /// The number of trailing zeros, which for 0 is the width.
    fn ctz(x: Value) -> Value;
    /// The number of ones.
    fn popcnt(x: Value) -> Value;
    /// The bytes reversed.
    fn bswap(x: Value) -> Value;
    /// The lesser of two unsigned integers.
    fn umin(x: Value, y: Value) -> Value;
    /// The greater of two unsigned integers.
    fn umax(x: Value, y: Value) -> Value;
    /// The lesser of two signed integers or floats. A NaN gives a NaN, and -0 is less than +0.
    fn min(x: Value, y: Value) -> Value;
    /// The greater, by the same rules.
    fn max(x: Value, y: Value) -> Value;
    /// The magnitude of a signed integer or a float.
    fn abs(x: Value) -> Value;
    /// The square root of a float.
    fn sqrt(x: Value) -> Value;
    /// Rounds a float down.
    fn floor(x: Value) -> Value;
    /// Rounds a float up.
    fn ceil(x: Value) -> Value;
    /// Rounds a float towards 0.
    fn trunc(x: Value) -> Value;
    /// Rounds a float to the nearest integer, and a tie to the even one.
    fn nearest(x: Value) -> Value;
    /// The magnitude of `x` with the sign of `y`.
    fn copysign(x: Value, y: Value) -> Value;
    /// One of two values of any one type.
    fn select(condition: Value, if_true: Value, if_false: Value) -> Value;

    // ---- Vectors, which the arithmetic above takes too

    /// `x` in every lane. `docs/vectors.md` has the exact rules of all these.
    fn splat(ty: Type, x: Value) -> Value;
    /// The same bits, as another vector of their size.
    fn as_vector(ty: Type, v: Value) -> Value;
    /// One lane. One of 8 or 16 bits is extended by zeros.
    fn extract(v: Value, lane: u32) -> Value;
    /// The same, extended by its sign.
    fn sextract(v: Value, lane: u32) -> Value;
    /// `v` with `x` in one lane.
    fn insert(v: Value, x: Value, lane: u32) -> Value;
    /// For each byte `n` of `y`, byte `n` of `x`, or 0 if there is none.
    fn swizzle(x: Value, y: Value) -> Value;
    /// 256 bits from two halves, or an `I64X2` from two `I64`s.
    fn join(low: Value, high: Value) -> Value;
    /// The low half of 256 bits.
    fn low(x: Value) -> Value;
    /// The high half of 256 bits.
    fn high(x: Value) -> Value;
    /// `!x`, of a vector.
    fn not(x: Value) -> Value;
    /// `x & !y`, of vectors.
    fn andnot(x: Value, y: Value) -> Value;
    /// The bits of `x` where `mask` has ones, and elsewhere those of `y`.
    fn blend(mask: Value, x: Value, y: Value) -> Value;
    /// The greater less the lesser, of signed lanes.
    fn absdiff(x: Value, y: Value) -> Value;
    /// The same, of unsigned lanes.
    fn uabsdiff(x: Value, y: Value) -> Value;
    /// The saturated sum of signed lanes of 8 or 16 bits.
    fn addsat(x: Value, y: Value) -> Value;
    /// The same, of unsigned lanes.
    fn uaddsat(x: Value, y: Value) -> Value;
    /// The saturated difference of signed lanes of 8 or 16 bits.
    fn subsat(x: Value, y: Value) -> Value;
    /// The same, of unsigned lanes.
    fn usubsat(x: Value, y: Value) -> Value;
    /// `(x + y + 1) / 2`, of unsigned lanes of 8 or 16 bits.
    fn uavg(x: Value, y: Value) -> Value;
    /// `(x * y + 0x4000) >> 15`, saturated, of lanes of 16 bits.
    fn mulq15(x: Value, y: Value) -> Value;
    /// `if y < x { y } else { x }`, of float lanes.
    fn pmin(x: Value, y: Value) -> Value;
    /// `if x < y { y } else { x }`, of float lanes.
    fn pmax(x: Value, y: Value) -> Value;
    /// Floats from signed lanes of their width.
    fn itof(x: Value) -> Value;
    /// The same, from unsigned lanes.
    fn uitof(x: Value) -> Value;
    /// Signed lanes from floats of their width, as `as` converts.
    fn ftoi(x: Value) -> Value;
    /// The same, to unsigned lanes.
    fn ftoui(x: Value) -> Value;
    /// The low half of the signed or single lanes, at twice the width.
    fn widenlow(x: Value) -> Value;
    /// The same, of the high half.
    fn widenhigh(x: Value) -> Value;
    /// The low half of the unsigned lanes, at twice the width.
    fn uwidenlow(x: Value) -> Value;
    /// The same, of the high half.
    fn uwidenhigh(x: Value) -> Value;
    /// The exact products of the low half of the signed lanes.
    fn mullow(x: Value, y: Value) -> Value;
    /// The same, of the high half.
    fn mulhigh(x: Value, y: Value) -> Value;
    /// The exact products of the low half of the unsigned lanes.
    fn umullow(x: Value, y: Value) -> Value;
    /// The same, of the high half.
    fn umulhigh(x: Value, y: Value) -> Value;
    /// The exact sums of neighbouring signed lanes.
    fn addpairs(x: Value) -> Value;
    /// The same, of unsigned lanes.
    fn uaddpairs(x: Value) -> Value;
    /// The sums of the products of neighbouring signed lanes of 16 bits.
    fn dot(x: Value, y: Value) -> Value;
    /// The lanes of `x` and then of `y`, cut or rounded to half the width.
    fn narrow(x: Value, y: Value) -> Value;
    /// The same, of signed lanes, saturated.
    fn narrowsat(x: Value, y: Value) -> Value;
    /// The same, saturated to the unsigned range.
    fn unarrowsat(x: Value, y: Value) -> Value;
    /// A scalar made of all the lanes.
    fn reduce(reduction: Reduction, v: Value) -> Value;
    /// An `I32` whose bit `i` is the top bit of lane `i`.
    fn bitmask(x: Value) -> Value;
    /// An `I32` that is 1 if any integer lane is not 0.
    fn any(x: Value) -> Value;
    /// An `I32` that is 1 if no integer lane is 0.
    fn all(x: Value) -> Value;

    // ---- Memory

    /// The scalar at `address + offset`.
    fn load_at(ty: Type, address: Value, offset: i64) -> Value;
    /// Stores a scalar, or the low bytes of a wider integer.
    fn store_at(ty: Type, address: Value, offset: i64, value: Value);
    /// Copies bytes between two places that are the same or do not overlap.
    fn blit(to: Value, from: Value, size: u32);
    /// The address of a part of the frame. `align` is at most 16, and 0 stands for that.
    fn slot(size: u32, align: u32) -> Value;
    /// Grows the stack each time that it runs, by an `I64` of bytes, until the return.
    fn alloca(size: Value) -> Value;
    /// Starts a `va_list`, for which 32 bytes aligned to 8 are enough.
    fn va_start(list: Value);
    /// The next unnamed argument.
    fn va_arg(ty: Type, list: Value) -> Value;
    /// A load that is made exactly as written, in order.
    fn volatile_load(ty: Type, address: Value, offset: i64) -> Value;
    /// A store that is made exactly as written, in order.
    fn volatile_store(ty: Type, address: Value, offset: i64, value: Value);
    /// Loads an integer whose address is a multiple of its size.
    fn atomic_load(ty: Type, address: Value, order: Order) -> Value;
    /// Stores such an integer.
    fn atomic_store(ty: Type, address: Value, value: Value, order: Order);
    /// Returns the old value.
    fn atomic_update(update: Update, ty: Type, address: Value, value: Value, order: Order) -> Value;
    /// Returns the old value. The swap took place exactly if that is `expected`.
    fn compare_and_swap(
        ty: Type, address: Value, expected: Value, desired: Value, order: Order
    ) -> Value;
    /// With `Relaxed` it holds back only the compiler.
    fn fence(order: Order);
    /// Promises `PLAIN_MEMORY`, `IN_BOUNDS` or both of the load, store or blit that was just added.
    fn promise_access(promises: Flags);

    // ---- Collectors and exceptions

    /// Makes a `REF` of an `I64` that is an object's address, null, or a tagged one.
    fn reference(value: Value) -> Value;
    /// Says that a collector may run in the call that was just added.
    fn mark_safepoint();
    /// The unwinder's object for the exception that last landed in this function.
    fn exception() -> Value;
    /// Which of its call's types caught it, from 1; or 0 if it must be resumed.
    fn selector() -> Value;
    /// A terminator that calls `_Unwind_Resume`.
    fn resume(exception: Value);
    /// Names the open function's personality routine, by the address of a symbol.
    fn set_personality(routine: Value);

    // ---- Debuggers

    /// A pointer type. With the default for `target`, it is C's `void *`.
    fn debug_pointer(target: DebugType) -> DebugType;
    /// An array type.
    fn debug_array(element: DebugType, count: u64) -> DebugType;
    /// Opens a scope, and returns its number. The function's own is 0.
    fn debug_begin_scope() -> u32;
    /// Goes back to the scope around the open one.
    fn debug_end_scope();
    /// Opens a scope again.
    fn debug_resume_scope(scope: u32);
}
