//! What the builder's calls take and give.

use std::ffi::c_uint;

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// The default is no handle, which the builder refuses.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub struct $name {
            pub(crate) id: u64,
        }
    )*};
}
pub(super) use handles;

macro_rules! flags {
    ($(#[$doc:meta])* $name:ident { $($(#[$flag_doc:meta])* $flag:ident = $bit:literal;)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub(crate) c_uint);

        impl $name {
            /// No flag.
            pub const NONE: Self = Self(0);
            $($(#[$flag_doc])* pub const $flag: Self = Self(1 << $bit);)*
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            #[inline]
            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl std::ops::BitOrAssign for $name {
            #[inline]
            fn bitor_assign(&mut self, other: Self) {
                self.0 |= other.0;
            }
        }
    };
}
pub(super) use flags;

handles! {
    /// A scalar, a vector, or an aggregate that lasts until its builder is reset.
    Type;
    /// A function or a datum, by name. It lasts until its builder is reset.
    Symbol;
    /// An SSA value or a constant. It lasts until its function is ended.
    Value;
    /// A basic block. It lasts until its function is ended.
    Block;
    /// A scalar that may be set many times. It lasts until its function is ended.
    Variable;
}

impl Type {
    /// A 32-bit integer. Each operation says whether it is signed.
    pub const I32: Self = Self { id: 1 };
    /// A 64-bit integer.
    pub const I64: Self = Self { id: 2 };
    /// A single-precision float.
    pub const F32: Self = Self { id: 3 };
    /// A double-precision float.
    pub const F64: Self = Self { id: 4 };
    /// An address, which is an `I64`.
    pub const PTR: Self = Self::I64;
    /// An `I32` that is stored, passed or converted as an `i8`.
    pub const I8: Self = Self { id: 5 };
    /// The same, as a `u8`.
    pub const U8: Self = Self { id: 6 };
    /// The same, as an `i16`.
    pub const I16: Self = Self { id: 7 };
    /// The same, as a `u16`.
    pub const U16: Self = Self { id: 8 };
    /// The same, as a `u32`.
    pub const U32: Self = Self { id: 9 };
    /// An `I64` that is converted as a `u64`.
    pub const U64: Self = Self { id: 10 };
    /// In a signature, no result.
    pub const VOID: Self = Self { id: 11 };
    /// In a signature, a pointer in a register that C's arguments never use.
    pub const ENV: Self = Self { id: 12 };
    /// In a signature, C's `...`.
    pub const ELLIPSIS: Self = Self { id: 13 };
    /// An `I64` that follows its object when a collector moves it.
    pub const REF: Self = Self { id: 14 };
    /// A vector of 16 integers of 8 bits.
    pub const I8X16: Self = Self { id: 15 };
    /// A vector of 8 integers of 16 bits.
    pub const I16X8: Self = Self { id: 16 };
    /// A vector of 4 integers of 32 bits.
    pub const I32X4: Self = Self { id: 17 };
    /// A vector of 2 integers of 64 bits.
    pub const I64X2: Self = Self { id: 18 };
    /// A vector of 4 singles.
    pub const F32X4: Self = Self { id: 19 };
    /// A vector of 2 doubles.
    pub const F64X2: Self = Self { id: 20 };
    /// A vector of 32 integers of 8 bits.
    pub const I8X32: Self = Self { id: 21 };
    /// A vector of 16 integers of 16 bits.
    pub const I16X16: Self = Self { id: 22 };
    /// A vector of 8 integers of 32 bits.
    pub const I32X8: Self = Self { id: 23 };
    /// A vector of 4 integers of 64 bits.
    pub const I64X4: Self = Self { id: 24 };
    /// A vector of 8 singles.
    pub const F32X8: Self = Self { id: 25 };
    /// A vector of 4 doubles.
    pub const F64X4: Self = Self { id: 26 };
}

flags! {
    /// A symbol's linkage, its attributes (`docs/attributes.md`) and its promises (`docs/promises.md`).
    Flags {
        /// Other modules, and [`Code`](crate::backend::Code)'s lookups, can find the definition.
        EXPORT = 0;
        /// Data of which each thread has its own. It is needed at the first mention.
        THREAD = 1;
        /// Zeroed data, which other objects may define too.
        COMMON = 2;
        /// It may be in a shared library.
        EXTERN = 3;
        /// Another definition takes its place. If there is none, it is null.
        WEAK = 8;
        /// It is not seen outside its executable or shared library.
        HIDDEN = 9;
        /// Data that is never written.
        READ_ONLY = 10;
        /// It is inlined at every level, or compiling fails.
        ALWAYS_INLINE = 11;
        /// It is never inlined.
        NEVER_INLINE = 12;
        /// It does not return.
        NO_RETURN = 13;
        /// It may return again, as `setjmp` does.
        RETURNS_TWICE = 14;
        /// It is seldom called.
        COLD = 15;
        /// The promise `libc`.
        LIBC = 16;
        /// The promise `plain-memory`.
        PLAIN_MEMORY = 17;
        /// The promise `in-bounds`.
        IN_BOUNDS = 18;
        /// The promise `no-collector`.
        NO_COLLECTOR = 19;
        /// The promise `no-interposition`.
        NO_INTERPOSITION = 20;
    }
}

flags! {
    /// Promises that an exact result fits its type. If it does not, the value is undefined.
    NoWrap {
        /// As a signed integer.
        SIGNED = 0;
        /// As an unsigned one.
        UNSIGNED = 1;
    }
}

/// A comparison. A NaN makes all but `Ne` and `Unordered` false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum Condition {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`, of signed integers or floats.
    Lt,
    /// `<=`, of signed integers or floats.
    Le,
    /// `>`, of signed integers or floats.
    Gt,
    /// `>=`, of signed integers or floats.
    Ge,
    /// `<`, of unsigned integers.
    Ult,
    /// `<=`, of unsigned integers.
    Ule,
    /// `>`, of unsigned integers.
    Ugt,
    /// `>=`, of unsigned integers.
    Uge,
    /// Neither float is a NaN.
    Ordered,
    /// Either float is a NaN.
    Unordered,
}

/// An operation that may overflow.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum Overflow {
    /// Signed addition.
    Sadd,
    /// Unsigned addition.
    Uadd,
    /// Signed subtraction.
    Ssub,
    /// Unsigned subtraction.
    Usub,
    /// Signed multiplication.
    Smul,
    /// Unsigned multiplication.
    Umul,
}

/// How the lanes of a vector are joined into one. Floats have the first three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum Reduction {
    /// The sum.
    Add,
    /// The least, as signed.
    Min,
    /// The greatest, as signed.
    Max,
    /// The least, as unsigned.
    Umin,
    /// The greatest, as unsigned.
    Umax,
    /// The bits that all have.
    And,
    /// The bits that any has.
    Or,
    /// The bits that an odd number have.
    Xor,
}

/// C11's memory orders, which are also Rust's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum Order {
    /// The access is atomic, and orders no other.
    Relaxed,
    /// Not for a store.
    Acquire,
    /// Not for a load.
    Release,
    /// Only for an update, a swap or a fence.
    AcqRel,
    /// All threads see such accesses in one order.
    SeqCst,
}

/// What an atomic update stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum Update {
    /// `value`
    Exchange,
    /// `old + value`
    Add,
    /// `old - value`
    Sub,
    /// `old & value`
    And,
    /// `old | value`
    Or,
    /// `old ^ value`
    Xor,
}

/// An argument, and how it is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Arg {
    pub(crate) r#type: Type,
    pub(crate) value: Value,
}

impl Arg {
    /// Stands before the unnamed arguments of a variadic function.
    pub const ELLIPSIS: Self = Self::new(Type::ELLIPSIS, Value { id: 0 });

    /// For an aggregate, `value` is its address.
    pub const fn new(ty: Type, value: Value) -> Self {
        Self { r#type: ty, value }
    }
}

/// One way out of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Case {
    /// It is wrapped to the type that is switched on.
    pub value: i64,
    /// Where it goes.
    pub block: Block,
    /// Only [`switch_weighted`](super::Builder::switch_weighted) reads it.
    pub weight: u32,
}

impl Case {
    /// A case with no weight.
    pub const fn new(value: i64, block: Block) -> Self {
        Self { value, block, weight: 0 }
    }
}
