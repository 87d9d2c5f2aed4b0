//! Writers and resolvers as the library calls them. A panic in one is caught, stops all further calls
//! of it, and goes on when the library has returned.

use std::any::Any;
use std::ffi::{CStr, c_char, c_void};
use std::io::{self, Write};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use super::Error;
use crate::sys::{self, backend as c};

#[derive(Default)]
struct HeldPanic(Option<Box<dyn Any + Send>>);

impl HeldPanic {
    fn attempt<T>(&mut self, work: impl FnOnce() -> T) -> Option<T> {
        if self.0.is_some() {
            return None;
        }
        panic::catch_unwind(AssertUnwindSafe(work)).map_err(|panic| self.0 = Some(panic)).ok()
    }

    #[inline]
    fn resume(self) {
        if let Some(panic) = self.0 {
            panic::resume_unwind(panic);
        }
    }
}

struct Sink<'a> {
    output: &'a mut dyn Write,
    error: Option<io::Error>,
    panic: HeldPanic,
}

/// Lends `work` a writer to `output`, which it may call from one thread at a time.
#[inline]
pub fn with_writer<T>(
    output: &mut dyn Write,
    work: impl FnOnce(&sys::Writer) -> Result<T, Error>,
) -> Result<T, Error> {
    unsafe extern "C" fn write(sink: *mut c_void, bytes: *const c_void, size: usize) -> bool {
        // SAFETY: `sink` is the one below, and the library passes `size` bytes.
        let (sink, bytes) = unsafe { (&mut *sink.cast::<Sink>(), sys::items(bytes.cast(), size)) };
        let outcome = sink.panic.attempt(|| sink.output.write_all(bytes));
        outcome
            .is_some_and(|outcome| outcome.map_err(|error| sink.error.get_or_insert(error)).is_ok())
    }
    let mut sink = Sink { output, error: None, panic: HeldPanic::default() };
    let outcome = work(&sys::Writer { write, user: (&raw mut sink).cast() });
    sink.panic.resume();
    sink.error.map_or(outcome, |error| Err(Error::Output(error)))
}

pub type Resolve<'a> = &'a mut dyn FnMut(&str) -> Option<*const c_void>;

/// Lends `work` a resolver. A name that is not UTF-8 is not found.
pub fn with_resolver<T>(resolve: Resolve, work: impl FnOnce(&c::Resolver) -> T) -> T {
    unsafe extern "C" fn ask(user: *mut c_void, name: *const c_char) -> *const c_void {
        // SAFETY: `user` is the pair below, and `name` lasts for this call.
        let ((resolve, panic), name) =
            unsafe { (&mut *user.cast::<(Resolve, HeldPanic)>(), CStr::from_ptr(name)) };
        panic.attempt(|| resolve(name.to_str().ok()?)).flatten().unwrap_or(ptr::null())
    }
    let mut user = (resolve, HeldPanic::default());
    let outcome = work(&c::Resolver { resolve: ask, user: (&raw mut user).cast() });
    user.1.resume();
    outcome
}
