//! The builder: a module made by calls, with no text.
//!
//! ```
//! use phial::backend::{Context, Options};
//! use phial::build::{Builder, Flags, Type};
//!
//! let mut b = Builder::new();
//! b.begin_function("twice", Flags::EXPORT, Type::I32, &[Type::I32]);
//! b.ret(b.mul(b.param(0), b.i32(2)));
//! b.end_function();
//!
//! let code = Context::new().link(&mut b, &Options::default())?;
//! let twice = code.function::<fn(i32) -> i32>("twice").unwrap();
//! // SAFETY: that is its signature, and it only multiplies.
//! assert_eq!(unsafe { twice.call(21) }, 42);
//! # Ok::<(), phial::backend::Error>(())
//! ```
//!
//! Each method of [`Builder`] is the call of `<phial/build.h>` or `<phial/vectors.h>` that has its
//! name after `phial_`, except that `phial_return` is [`Builder::ret`]. `docs/builder.md` is the
//! manual.
//!
//! # Mistakes
//!
//! No method that builds fails or panics. The builder remembers the first mistake, such as a wrong
//! type or a handle that is stale or another builder's, and compiling reports it.
//!
//! ```
//! # use phial::backend::{Context, Options};
//! # use phial::build::{Builder, Flags, Type};
//! let mut b = Builder::new();
//! b.begin_function("sum", Flags::EXPORT, Type::I32, &[]);
//! b.ret(b.add(b.i32(1), b.i64(2)));
//! b.end_function();
//!
//! let error = Context::new().link(&mut b, &Options::default()).unwrap_err();
//! assert!(error.to_string().contains("phial_add() in $sum"));
//! ```

use std::cell::Cell;
use std::panic::Location;
use std::ptr::{self, NonNull};

use crate::backend::{Error, allocated};
use crate::sys::backend::{self as c, Text};

mod debug;
mod handles;
mod lists;
mod plain;

pub use debug::{DebugFlags, DebugKind, DebugMember, DebugType};
pub use handles::{
    Arg, Block, Case, Condition, Flags, NoWrap, Order, Overflow, Reduction, Symbol, Type, Update,
    Value, Variable,
};
#[cfg(test)]
pub(crate) use plain::PROTOTYPES as PLAIN_PROTOTYPES;

/// Holds one module.
///
/// Its methods take `&self` so that calls can nest, and so one thread at a time may use it:
///
/// ```compile_fail,E0277
/// fn share<T: Sync>() {}
/// share::<phial::build::Builder>();
/// ```
#[derive(Debug)]
pub struct Builder {
    raw: NonNull<c::Builder>,
    /// The caller that passed a string with a NUL in it, if that was the first mistake.
    bad_string: Cell<Option<&'static Location<'static>>>,
}

// SAFETY: a builder belongs to no thread.
unsafe impl Send for Builder {}

impl Builder {
    /// A builder with an empty module.
    pub fn new() -> Self {
        // SAFETY: null stands for malloc and free.
        let raw = allocated(unsafe { c::phial_builder_new(ptr::null()) });
        Self { raw, bad_string: Cell::new(None) }
    }

    /// Forgets the module and any mistake, and keeps the memory.
    #[inline]
    pub fn reset(&mut self) {
        self.bad_string.set(None);
        // SAFETY: the builder is live.
        unsafe { c::phial_builder_reset(self.raw()) }
    }

    /// The first mistake so far, for a client that would know of it before compiling.
    pub fn status(&self) -> Result<(), Error> {
        self.check_strings()?;
        // SAFETY: the builder is live, and its message lasts until it is reset.
        unsafe {
            Error::check(c::phial_builder_status(self.raw()), || c::phial_builder_error(self.raw()))
        }
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c::Builder {
        self.raw.as_ptr()
    }

    /// Reports the one kind of mistake that the library cannot see.
    #[inline]
    pub(crate) fn check_strings(&self) -> Result<(), Error> {
        match self.bad_string.get() {
            None => Ok(()),
            Some(caller) => Err(Error::nul_in(format_args!("a string at {caller}"))),
        }
    }

    #[inline]
    #[track_caller]
    fn text(&self, text: &str) -> Text {
        match Text::new(text) {
            Some(text) => text,
            None => self.refuse_string(Location::caller()),
        }
    }

    #[cold]
    fn refuse_string(&self, caller: &'static Location) -> Text {
        if self.status().is_ok() {
            self.bad_string.set(Some(caller));
        }
        Text::Long(c"?".into())
    }
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Builder {
    fn drop(&mut self) {
        // SAFETY: it came from `phial_builder_new`, and compiled code keeps nothing of it.
        unsafe { c::phial_builder_free(self.raw()) }
    }
}

/// Calls the library with a builder and further arguments.
///
/// The one reason for all such calls to be safe: the library checks every handle and number, reads
/// arrays and strings only during the call, and calls nothing back. So it is enough that each array
/// comes with its own length, and each string from a `Text` that outlasts the statement.
macro_rules! call {
    ($builder:ident.$function:ident($($arg:expr),*)) => {
        // SAFETY: see above.
        unsafe { $crate::sys::backend::$function($builder.raw(), $($arg),*) }
    };
}
use call;
