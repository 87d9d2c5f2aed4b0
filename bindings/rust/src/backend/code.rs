use std::ffi::{CStr, c_char, c_int, c_void};
use std::marker::PhantomData;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::{fmt, mem};

use crate::jit::Heap;
use crate::sys::backend::{self as c, Text};

/// A `phial_code`. An entry that it defines shares it, without holding on to their heap.
#[derive(Debug)]
pub(crate) struct Image(*mut c::Code);

// SAFETY: any thread may use or free it. Only `start` and `stop` change it, through `&mut Code`.
unsafe impl Send for Image {}
// SAFETY: as above.
unsafe impl Sync for Image {}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: a call of it borrows an owner. Only an unsafe `start` makes this run destructors.
        unsafe { c::phial_code_free(self.0) }
    }
}

/// Code and data in this process. It outlives its context and its builder, and keeps its heap.
#[derive(Debug)]
pub struct Code {
    image: Arc<Image>, // dropped first, since its destructors may call the heap's entries
    heap: Option<Heap>,
}

impl Code {
    /// # Safety
    ///
    /// `raw` must be new, and in `heap` if there is one.
    pub(super) unsafe fn own(raw: *mut c::Code, heap: Option<Heap>) -> Self {
        Self { image: Arc::new(Image(raw)), heap }
    }

    pub(crate) fn raw(&self) -> *mut c::Code {
        self.image.0
    }

    /// The function that is exported as `name`. `F` is its signature, written as `fn(i32) -> i32`.
    #[inline]
    pub fn function<F>(&self, name: &str) -> Option<Function<'_, F>> {
        // SAFETY: the code is live.
        let address = unsafe { c::phial_code_function(self.raw(), Text::new(name)?.as_ptr()) };
        (!address.is_null()).then(|| Function::new(address, Some(&self.image), self.heap.as_ref()))
    }

    /// The data that is exported as `name`; if it is thread-local, this thread's copy. The address is
    /// good until the code is dropped.
    pub fn data<T>(&self, name: &str) -> Option<NonNull<T>> {
        // SAFETY: the code is live.
        NonNull::new(unsafe { c::phial_code_data(self.raw(), Text::new(name)?.as_ptr()) }.cast())
    }

    /// Runs the constructors, those in `.init_array`, unless the code is started already. They are
    /// passed `args` and `environment` as C's `main` is, but only for the time of the call.
    ///
    /// # Safety
    ///
    /// As for [`Function`]'s `call`, both for the constructors and for the destructors. Those run at
    /// [`stop`](Self::stop), or else on whichever thread frees the code. While it defines an entry,
    /// that may be as the heap goes, when they must not call any entry.
    pub unsafe fn start(&mut self, args: &[&CStr], environment: &[&CStr]) {
        let list = |strings: &[&CStr]| -> Vec<*mut c_char> {
            strings
                .iter()
                .map(|string| string.as_ptr().cast_mut())
                .chain([ptr::null_mut()])
                .collect()
        };
        let argc = c_int::try_from(args.len()).expect("too many arguments");
        // SAFETY: both lists end with null, and the caller vouches for the code.
        unsafe {
            c::phial_code_start(
                self.raw(),
                argc,
                list(args).as_mut_ptr(),
                list(environment).as_mut_ptr(),
            )
        }
    }

    /// Runs the destructors, if the code is started and not yet stopped.
    pub fn stop(&mut self) {
        // SAFETY: the caller of `start` vouched for them.
        unsafe { c::phial_code_stop(self.raw()) }
    }
}

/// A function in memory, whose signature is `F`. It cannot outlive its code:
///
/// ```compile_fail,E0505
/// # use phial::backend::{Context, Options};
/// let code = Context::new().link("", &Options::default()).unwrap();
/// let f = code.function::<fn()>("f").unwrap();
/// drop(code);
/// unsafe { f.call() };
/// ```
///
/// It has a method `call` if `F` is a plain `fn` of up to twelve parameters, none a reference.
pub struct Function<'a, F> {
    address: *const c_void,
    pub(crate) image: Option<&'a Arc<Image>>,
    pub(crate) heap: Option<&'a Heap>,
    signature: PhantomData<fn() -> F>,
}

// SAFETY: it is an address, and references to what is `Sync`.
unsafe impl<F> Send for Function<'_, F> {}
// SAFETY: as above.
unsafe impl<F> Sync for Function<'_, F> {}

impl<'a, F> Function<'a, F> {
    pub(crate) fn new(
        address: *const c_void,
        image: Option<&'a Arc<Image>>,
        heap: Option<&'a Heap>,
    ) -> Self {
        Self { address, image, heap, signature: PhantomData }
    }

    /// Its address, for a resolver, for the builder, or to call it in some other way.
    pub fn address(self) -> *const c_void {
        self.address
    }
}

impl<F> Clone for Function<'_, F> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<F> Copy for Function<'_, F> {}

impl<F> fmt::Debug for Function<'_, F> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Function").field(&self.address).finish()
    }
}

/// Defines `call` for these parameters, and for each shorter list.
macro_rules! callable {
    (@one $($arg:ident: $type:ident),*) => {
        impl<$($type,)* R> Function<'_, fn($($type),*) -> R> {
            /// Calls it by the C convention. A panic in an `extern "C-unwind"` function that it
            /// calls unwinds through it.
            ///
            /// # Safety
            ///
            /// The signature must be the function's. What it does must be sound, and keep the
            /// promises that it was compiled with. Each address that it was given, by a resolver or
            /// as a constant, must still be good if it is used.
            #[inline]
            #[allow(clippy::too_many_arguments)]
            pub unsafe fn call(self, $($arg: $type),*) -> R {
                type Address = *const c_void;
                // SAFETY: the borrow keeps the code, and the caller vouches for the rest.
                unsafe {
                    mem::transmute::<Address, extern "C-unwind" fn($($type),*) -> R>(self.address)($($arg),*)
                }
            }
        }
    };
    ([$($arg:ident: $type:ident),*]) => {
        callable!(@one $($arg: $type),*);
    };
    ([$($arg:ident: $type:ident),*] $next:ident: $next_type:ident $($rest:tt)*) => {
        callable!(@one $($arg: $type),*);
        callable!([$($arg: $type,)* $next: $next_type] $($rest)*);
    };
}

callable!([] a: A b: B c: C d: D e: E f: F g: G h: H i: I j: J k: K l: L);
