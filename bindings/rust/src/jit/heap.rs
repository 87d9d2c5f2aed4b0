use std::collections::HashMap;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};
use std::{fmt, ptr};

use super::entry::Binding;
use super::{Definition, lock};
use crate::backend::{Code, Context, Error, host_target};
use crate::sys::{API_VERSION, backend as c};

/// A range of addresses: code, and straight after it data. All four are multiples of the page size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Pages {
    /// Where the code can be read and executed.
    pub start: *mut c_void,
    /// Where it can be written.
    pub writable: *mut c_void,
    /// In bytes.
    pub code_size: usize,
    /// Of the bytes after the code, which can be read and written.
    pub data_size: usize,
}

/// The client's memory for a heap's code and data. Its methods are called one at a time, from any
/// thread. A panic in one aborts the process.
///
/// # Safety
///
/// The pages must be as [`Pages`] says, and used by nothing else until they are unmapped. Neither
/// method may use the heap.
pub unsafe trait PageSource: Send {
    /// Sets the two addresses for the given sizes, or returns false. The contents may be anything.
    fn map(&mut self, pages: &mut Pages) -> bool;

    /// Takes pages back.
    ///
    /// # Safety
    ///
    /// They must be from `map`, and no longer in use.
    unsafe fn unmap(&mut self, pages: &Pages);
}

/// How a heap gets its memory.
#[derive(Default)]
pub struct HeapOptions {
    /// The client's pages, in place of the system's.
    pub pages: Option<Box<dyn PageSource>>,
    /// Tell gdb of each load, which then has pages of its own.
    pub debugger: bool,
}

/// The function at an address.
#[derive(Clone, Copy, Debug)]
pub struct Found<'a> {
    /// Its name.
    pub name: &'a CStr,
    /// Its first instruction.
    pub start: *const c_void,
    /// In bytes.
    pub size: usize,
    code: *mut c::Code,
}

impl Found<'_> {
    /// Whether it is one of that code's functions.
    pub fn is_in(&self, code: &Code) -> bool {
        self.code == code.raw()
    }
}

/// Holds code in memory. A clone is the same heap, and any thread may use it.
#[derive(Clone)]
pub struct Heap(pub(super) Arc<Shared>);

/// The fields are dropped in order: what holds the C heap, the heap, and last the source of its pages.
pub(super) struct Shared {
    /// By the address of the `phial_entry`.
    pub entries: Mutex<HashMap<usize, Arc<Binding>>>,
    /// Definitions that were replaced, and that the client has not said may be freed.
    pub retired: Mutex<Vec<Definition>>,
    /// For binders. While one waits here it has no heap, so that there is no cycle.
    idle: Mutex<Vec<Context>>,
    raw: RawHeap,
    _pages: Option<Arc<LockedPages>>,
}

type LockedPages = Mutex<Box<dyn PageSource>>;

struct RawHeap(*mut c::Heap);

// SAFETY: any thread may make any call on a heap, at any time.
unsafe impl Send for RawHeap {}
// SAFETY: as above.
unsafe impl Sync for RawHeap {}

impl Drop for RawHeap {
    fn drop(&mut self) {
        // SAFETY: this is the hold that `phial_heap_new` gave.
        unsafe { c::phial_heap_free(self.0) }
    }
}

impl Heap {
    /// A heap with pages from the system. It fails if this machine runs no target's code.
    pub fn new() -> Result<Self, Error> {
        Self::with_options(HeapOptions::default())
    }

    /// The same, with options.
    pub fn with_options(options: HeapOptions) -> Result<Self, Error> {
        host_target().ok_or_else(|| Error::input("this machine runs no target's code"))?;
        let pages = options.pages.map(|pages| Arc::new(Mutex::new(pages)));
        let source = page_source(pages.as_deref());
        let options =
            c::HeapOptions { memory: ptr::null(), pages: source, debugger: options.debugger };
        // SAFETY: all that holds the C heap keeps `Shared` or is kept by it, so `pages` outlasts it.
        let raw = RawHeap(unsafe { c::phial_heap_new_v(API_VERSION, &options) });
        if raw.0.is_null() {
            return Err(Error::Memory);
        }
        let (entries, retired, idle) = Default::default();
        Ok(Self(Arc::new(Shared { entries, retired, idle, raw, _pages: pages })))
    }

    /// A new context that loads into this heap.
    pub fn context(&self) -> Context {
        let mut context = Context::new();
        context.use_heap(Some(self));
        context
    }

    /// The function with an instruction at `address`. For a return address, subtract 1. It takes no
    /// lock and allocates nothing, so a signal handler may call it.
    ///
    /// # Safety
    ///
    /// The code that holds the address, if any does, must not be freed during the call, nor while the
    /// result is in use.
    pub unsafe fn find(&self, address: *const c_void) -> Option<Found<'_>> {
        let mut found = MaybeUninit::uninit();
        // SAFETY: the caller vouches for the code, and the library fills `found` if it returns true.
        unsafe {
            c::phial_heap_find(self.raw(), address, found.as_mut_ptr()).then(|| {
                let c::Found { code, name, start, size } = found.assume_init();
                Found { name: CStr::from_ptr(name), start, size, code }
            })
        }
    }

    pub(crate) fn raw(&self) -> *mut c::Heap {
        self.0.raw.0
    }

    /// Lends `work` a warm context that loads into this heap.
    pub(super) fn with_context<T>(&self, work: impl FnOnce(&mut Context) -> T) -> T {
        let mut context = lock(&self.0.idle).pop().unwrap_or_default();
        context.use_heap(Some(self));
        let result = work(&mut context);
        context.use_heap(None);
        lock(&self.0.idle).push(context);
        result
    }
}

fn page_source(pages: Option<&LockedPages>) -> c::PageSource {
    unsafe extern "C" fn map(source: *mut c_void, pages: *mut Pages) -> bool {
        // SAFETY: `source` is the one below, and the library passes its own `pages`.
        unsafe { lock(&*source.cast::<LockedPages>()).map(&mut *pages) }
    }
    unsafe extern "C" fn unmap(source: *mut c_void, pages: *const Pages) {
        // SAFETY: as above, and it gives back only what it has done with.
        unsafe { lock(&*source.cast::<LockedPages>()).unmap(&*pages) }
    }
    match pages.map(|pages| ptr::from_ref(pages).cast_mut().cast()) {
        Some(user) => c::PageSource { map: Some(map), unmap: Some(unmap), user },
        None => c::PageSource { map: None, unmap: None, user: ptr::null_mut() },
    }
}

impl PartialEq for Heap {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Heap {}

impl fmt::Debug for Heap {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Heap").field(&self.raw()).finish()
    }
}
