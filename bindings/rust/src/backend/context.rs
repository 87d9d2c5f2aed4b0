use std::borrow::Cow;
use std::ffi::c_void;
use std::io::Write;
use std::ptr::{self, NonNull};

use super::callbacks::{with_resolver, with_writer};
use super::input::RawInput;
use super::{Code, Error, Format, Input, Options, Stats, allocated};
use crate::build::Builder;
use crate::jit::Heap;
use crate::sys::{self, API_VERSION, backend as c};

/// The compiler's memory. It is kept between calls, so a JIT should keep one for each thread.
#[derive(Debug)]
pub struct Context {
    raw: NonNull<c::Context>,
    /// None while it loads into a heap of its own.
    heap: Option<Heap>,
    dump: Vec<u8>,
}

// SAFETY: a context belongs to no thread.
unsafe impl Send for Context {}

impl Context {
    /// A context that loads into a heap of its own.
    pub fn new() -> Self {
        // SAFETY: null stands for malloc and free.
        let raw = allocated(unsafe { c::phial_new(ptr::null()) });
        Self { raw, heap: None, dump: Vec::new() }
    }

    /// Loads into `heap` from now on; with none, into a new one of its own.
    pub fn use_heap(&mut self, heap: Option<&Heap>) {
        // SAFETY: both are live.
        unsafe { c::phial_use_heap(self.raw(), heap.map_or(ptr::null_mut(), Heap::raw)) };
        self.heap = heap.cloned();
    }

    /// Writes assembly or an object. After a failure, whatever was written is useless.
    ///
    /// `output` is `Send` since any of the [`Options::threads`] may write to it.
    pub fn compile<'a>(
        &mut self,
        input: impl Into<Input<'a>>,
        options: &Options,
        format: Format,
        mut output: impl Write + Send,
    ) -> Result<(), Error> {
        with_writer(&mut output, |writer| {
            // SAFETY: all of it outlasts the call, and nothing else can reach the context meanwhile.
            self.run(input.into(), options, |context, input, options| unsafe {
                match input {
                    RawInput::Built(b) => {
                        c::phial_builder_compile_v(API_VERSION, context, b, options, format, writer)
                    }
                    RawInput::Sources(all) => {
                        let (first, count) = (all.as_ptr(), all.len());
                        c::phial_compile_v(
                            API_VERSION,
                            context,
                            first,
                            count,
                            options,
                            format,
                            writer,
                        )
                    }
                }
            })
        })
    }

    /// Compiles into memory. It runs nothing, not even constructors: see [`Code::start`].
    ///
    /// The module may use its heap's [entries](crate::jit::Entry), `memcpy`, `memmove` and `memset`.
    pub fn link<'a>(
        &mut self,
        input: impl Into<Input<'a>>,
        options: &Options,
    ) -> Result<Code, Error> {
        self.link_raw(input.into(), options, None)
    }

    /// The same, where `resolve` gives the address of each other symbol that the module uses and does
    /// not define. It may compile with another context.
    ///
    /// ```
    /// # use phial::backend::{Context, Options};
    /// extern "C" fn seven() -> i32 {
    ///     7
    /// }
    /// let il = "export function w $f() {\n@start\n  %x =w call $seven()\n  ret %x\n}\n";
    /// let code = Context::new().link_with(il, &Options::default(), |name| match name {
    ///     "seven" => Some(seven as _),
    ///     _ => None,
    /// })?;
    /// // SAFETY: that is its signature, and that of what it calls.
    /// assert_eq!(unsafe { code.function::<fn() -> i32>("f").unwrap().call() }, 7);
    /// # Ok::<(), phial::backend::Error>(())
    /// ```
    pub fn link_with<'a>(
        &mut self,
        input: impl Into<Input<'a>>,
        options: &Options,
        mut resolve: impl FnMut(&str) -> Option<*const c_void>,
    ) -> Result<Code, Error> {
        with_resolver(&mut resolve, |resolver| self.link_raw(input.into(), options, Some(resolver)))
    }

    fn link_raw(
        &mut self,
        input: Input,
        options: &Options,
        resolver: Option<&c::Resolver>,
    ) -> Result<Code, Error> {
        let (resolver, mut code) = (resolver.map_or(ptr::null(), ptr::from_ref), ptr::null_mut());
        // SAFETY: as in `compile`. The library only copies the addresses that it is given.
        self.run(input, options, |context, input, options| unsafe {
            match input {
                RawInput::Built(b) => {
                    c::phial_builder_link_v(API_VERSION, context, b, options, resolver, &mut code)
                }
                RawInput::Sources(all) => {
                    let (first, count) = (all.as_ptr(), all.len());
                    c::phial_link_v(
                        API_VERSION,
                        context,
                        first,
                        count,
                        options,
                        resolver,
                        &mut code,
                    )
                }
            }
        })?;
        // SAFETY: the library has just made it, in that heap.
        Ok(unsafe { Code::own(code, self.heap.clone()) })
    }

    /// Writes the module as IL that compiles to the same code, for a bug report.
    pub fn print(&mut self, builder: &mut Builder, mut output: impl Write) -> Result<(), Error> {
        builder.check_strings()?;
        with_writer(&mut output, |writer| {
            // SAFETY: as in `compile`. It writes on this thread.
            self.outcome(unsafe { c::phial_builder_print(self.raw(), builder.raw(), writer) })
        })
    }

    /// Writes a line for each function. Append them to `/tmp/perf-PID.map` for `perf`.
    pub fn write_perf_map(&mut self, code: &Code, mut output: impl Write) -> Result<(), Error> {
        with_writer(&mut output, |writer| {
            // SAFETY: as in `print`.
            self.outcome(unsafe { c::phial_write_perf_map(self.raw(), code.raw(), writer) })
        })
    }

    /// Writes the counts so far of code that was linked with [`Options::profile_generate`], for
    /// [`Options::profile`]. The code may still be running.
    ///
    /// # Safety
    ///
    /// This runs a function that phial adds to such a module. So the module must not itself define a
    /// symbol whose name starts with `phial.`.
    pub unsafe fn write_profile(
        &mut self,
        code: &Code,
        mut output: impl Write,
    ) -> Result<(), Error> {
        with_writer(&mut output, |writer| {
            // SAFETY: as in `print`, and the caller vouches for the rest.
            self.outcome(unsafe { c::phial_write_profile(self.raw(), code.raw(), writer) })
        })
    }

    /// The last compilation's warnings, as lines that are ready to print.
    pub fn warnings(&self) -> Cow<'_, str> {
        // SAFETY: they last until the next compilation, which the borrow rules out.
        unsafe { c::string(c::phial_warnings(self.raw())) }
    }

    /// What the last compilation wrote for [`Options::dump`].
    pub fn dump(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.dump)
    }

    /// None unless the last compilation had [`Options::stats`], and succeeded.
    pub fn stats(&self) -> Option<Stats> {
        // SAFETY: as in `warnings`.
        unsafe { c::phial_last_stats(self.raw()).as_ref().map(|stats| Stats::copy(stats)) }
    }

    fn raw(&self) -> *mut c::Context {
        self.raw.as_ptr()
    }

    #[inline]
    fn run(
        &mut self,
        input: Input,
        options: &Options,
        call: impl FnOnce(*mut c::Context, RawInput, &c::Options) -> sys::Status,
    ) -> Result<(), Error> {
        let context = self.raw();
        self.dump.clear();
        let status = with_writer(&mut self.dump, |dump| {
            let dump = c::OptionalWriter { write: Some(dump.write), user: dump.user };
            options
                .with_raw(dump, |options| input.with_raw(|input| call(context, input, options)))?
        })?;
        self.outcome(status)
    }

    #[inline]
    fn outcome(&self, status: sys::Status) -> Result<(), Error> {
        // SAFETY: the message lasts until the next call on the context.
        unsafe { Error::check(status, || c::phial_error(self.raw())) }
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: it came from `phial_new`, and loaded code does not need it.
        unsafe { c::phial_free(self.raw()) }
    }
}
