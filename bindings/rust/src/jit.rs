//! A heap that contexts and threads share, and functions that are compiled when first called, or
//! redefined. `docs/jit.md` is the manual.
//!
//! ```
//! use phial::backend::{Context, Options};
//! use phial::jit::{Definition, Heap};
//!
//! fn constant(context: &mut Context, name: &str, value: i32) -> Definition {
//!     let il = format!("export function w ${name}() {{\n@start\n  ret {value}\n}}\n");
//!     let code = context.link(il.as_str(), &Options::default()).unwrap();
//!     code.function::<fn() -> i32>(name).unwrap().into()
//! }
//!
//! let heap = Heap::new()?;
//! let entry = heap.declare_lazy(Some("answer"), |context, name| constant(context, name, 41))?;
//! let answer = entry.function::<fn() -> i32>();
//! // SAFETY: each definition has that signature, and only returns a number.
//! assert_eq!(unsafe { answer.call() }, 41);
//!
//! let old = entry.define(constant(&mut heap.context(), "answer", 42));
//! // SAFETY: no call of the entry is in progress.
//! unsafe { old.free() };
//! // SAFETY: as above.
//! assert_eq!(unsafe { answer.call() }, 42);
//! # Ok::<(), phial::backend::Error>(())
//! ```
//!
//! # What keeps what
//!
//! A [`Code`](crate::backend::Code), a [`Context`](crate::backend::Context) and an [`Entry`] each
//! keep their [`Heap`]. A heap keeps its entries, since any of its code may call them, and each entry
//! keeps its binder and its definition. So nothing that a call can reach is freed, until all of those
//! are dropped, or until the client says that it may be: [`Replaced::free`] and [`Entry::free`].

mod entry;
mod heap;

pub use entry::{Definition, Entry, Replaced};
pub use heap::{Found, Heap, HeapOptions, PageSource, Pages};

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here guards anything that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
