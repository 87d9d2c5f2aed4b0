//! Compiling a [`Builder`](crate::build::Builder)'s module, or IL, to assembly, an object or
//! callable code. `docs/library.md` is the manual.
//!
//! ```
//! use phial::backend::{Context, Format, Options};
//!
//! let il = "export function w $one() {\n@start\n  ret 1\n}\n";
//! let options = Options { target: Some("arm64"), ..Options::default() };
//! let mut object = Vec::new();
//! Context::new().compile(il, &options, Format::Object, &mut object)?;
//! assert!(object.starts_with(b"\x7fELF"));
//! # Ok::<(), phial::backend::Error>(())
//! ```

use std::alloc::{Layout, handle_alloc_error};
use std::ffi::{CStr, c_char};
use std::ptr::NonNull;

use crate::sys::backend as c;

mod callbacks;
mod code;
mod context;
mod error;
mod input;
mod options;
mod stats;

pub(crate) use code::Image;
pub use code::{Code, Function};
pub use context::Context;
pub use error::Error;
pub use input::{Input, Source};
pub use options::{Format, FramePointer, Level, Options};
pub use stats::{Executed, FunctionStats, Stats};

/// The targets that are built in.
pub fn targets() -> impl Iterator<Item = &'static str> {
    names(c::phial_target_name)
}

/// The pipeline's steps in order, for [`Options::dump`].
pub fn steps() -> impl Iterator<Item = &'static str> {
    names(c::phial_step_name)
}

/// Those of the steps that [`Options::disable`] can name.
pub fn passes() -> impl Iterator<Item = &'static str> {
    names(c::phial_pass_name)
}

/// The target whose code this machine runs, if it is built in.
pub fn host_target() -> Option<&'static str> {
    // SAFETY: it gives a constant or null.
    unsafe { name(c::phial_host_target()) }
}

fn names(nth: unsafe extern "C" fn(usize) -> *const c_char) -> impl Iterator<Item = &'static str> {
    // SAFETY: each of the three gives a constant, or null past the last.
    (0..).map_while(move |index| unsafe { name(nth(index)) })
}

/// # Safety
///
/// `text` must be null or a string constant.
unsafe fn name(text: *const c_char) -> Option<&'static str> {
    // SAFETY: the caller vouches for it.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str().expect("names are ASCII"))
}

/// A handle that is null only when `malloc` has failed.
pub(crate) fn allocated<T>(handle: *mut T) -> NonNull<T> {
    NonNull::new(handle).unwrap_or_else(|| handle_alloc_error(Layout::new::<usize>()))
}
