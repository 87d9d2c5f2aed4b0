//! The phial register allocator, and with the feature `backend`, the compiler that is built on it.
//!
//! For the compiler, start at the module `build`, which makes what `backend` compiles. `jit` has the
//! code heap, and `maps` what a collector needs. The rest of this page is about the allocator.
//!
//! Describe a [`Machine`] and a [`Function`], run a [`Context`] on them, and read the
//! [`Allocation`]. The types mirror those of `<phial/regalloc.h>`, which states the whole contract,
//! and the C library reads them in place. It validates what it is given, so a malformed function
//! is an [`Error`].
//!
//! A compiler that already speaks regalloc2 needs only [`adapter::Adapter`].
//!
//! ```
//! use phial::{Class, Context, Function, Loc, Machine, Operand, Options};
//!
//! let machine = Machine::new(vec![Class::new(vec![0, 1, 2], 8)], vec![]);
//!
//! // The argument arrives in register 1, and is returned in register 0.
//! let mut func = Function::default();
//! let x = func.add_value(0, 0);
//! func.add_block(&[]);
//! func.add_inst(&[Operand::writing(x).fixed(1)], 0, &[]);
//! func.add_inst(&[Operand::reading(x).fixed(0)], 0, &[]);
//!
//! let mut context = Context::new();
//! let mut allocation = context.run(&machine, &func, Options::default())?;
//! allocation.check()?;
//! let [edit] = allocation.edits() else { panic!("one move is enough") };
//! assert_eq!((edit.from, edit.to), (Loc::reg(0, 1), Loc::reg(0, 0)));
//! # Ok::<(), phial::Error>(())
//! ```

#[cfg(feature = "regalloc2")]
pub mod adapter;
#[cfg(feature = "backend")]
pub mod backend;
#[cfg(feature = "backend")]
pub mod build;
mod context;
mod function;
#[cfg(feature = "backend")]
pub mod jit;
mod machine;
#[cfg(feature = "backend")]
pub mod maps;
mod result;
mod sys;

pub use context::{Allocation, Context, Error, ErrorKind, Options};
pub use function::{Block, Constraint, Edge, Function, Inst, Operand, Role, Size, Value};
pub use machine::{Class, Machine};
pub use result::{
    Allocator, Edit, EditKind, Loc, LocKind, Range, Reason, Root, Split, StackMap, Stats,
};

/// No index. As an edge's argument, an undefined value.
pub const NONE: u32 = u32::MAX;

/// The most register classes that a machine can have.
pub const MAX_CLASSES: usize = 8;

/// The most registers that a class can have.
pub const MAX_REGS: u32 = 64;
