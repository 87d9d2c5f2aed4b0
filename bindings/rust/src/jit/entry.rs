use std::borrow::Cow;
use std::collections::hash_map;
use std::ffi::c_void;
use std::sync::{Arc, Mutex, Weak};
use std::{fmt, mem, ptr};

use super::heap::Shared;
use super::{Heap, lock};
use crate::backend::{Context, Error, Function, Image};
use crate::sys::backend::{self as c, Text};

/// What an entry leads to. One that is made from a [`Function`] keeps that function's code.
#[derive(Clone, Debug)]
pub struct Definition {
    address: *const c_void,
    _image: Option<Arc<Image>>,
    heap: Option<Heap>,
}

// SAFETY: it is an address, and what keeps it good, which is `Send` and `Sync`.
unsafe impl Send for Definition {}
// SAFETY: as above.
unsafe impl Sync for Definition {}

impl Definition {
    /// An `extern "C" fn` of the client's, which is given as `name as _`.
    pub fn host(function: *const c_void) -> Self {
        Self { address: function, _image: None, heap: None }
    }

    /// As `heap` keeps it, which is without keeping itself.
    fn within(mut self, heap: &Heap) -> Self {
        self.heap.take_if(|own| own == heap);
        self
    }
}

impl<F> From<Function<'_, F>> for Definition {
    fn from(function: Function<F>) -> Self {
        Self {
            address: function.address(),
            _image: function.image.cloned(),
            heap: function.heap.cloned(),
        }
    }
}

type Binder = Box<dyn FnMut(&mut Context, &str) -> Definition + Send>;

/// What a heap keeps for each entry.
pub(super) struct Binding {
    heap: Weak<Shared>,
    binder: Option<Mutex<Binder>>,
    /// The definition, and whatever a binder that it overtook has returned since.
    current: Mutex<Vec<Definition>>,
}

/// Returning null makes the call trap. A panic aborts, since other callers wait for this one.
unsafe extern "C" fn bind(binding: *mut c_void, entry: *mut c::Entry) -> c::Function {
    // SAFETY: the heap keeps both while the entry can be called.
    let (binding, name) =
        unsafe { (&*binding.cast::<Binding>(), c::string(c::phial_entry_name(entry))) };
    let (Some(binder), Some(heap)) = (&binding.binder, binding.heap.upgrade().map(Heap)) else {
        return ptr::null();
    };
    let definition = heap.with_context(|context| lock(binder)(context, &name)).within(&heap);
    let address = definition.address;
    lock(&binding.current).push(definition);
    address
}

/// # Entries
impl Heap {
    /// Makes an entry with no definition, whose calls trap until it has one. Code that is loaded later
    /// and uses `name` without defining it gets the entry. It fails if the name is taken.
    pub fn declare(&self, name: Option<&str>) -> Result<Entry, Error> {
        self.add_entry(name, None)
    }

    /// The same, where a call of the entry while it has no definition gets one from `bind`.
    ///
    /// `bind` runs on the calling thread, and once however many threads arrive. It is lent a context
    /// that loads into this heap, and the entry's name. It must not call the entry, and a panic in it
    /// aborts the process: to report a failure, it returns a function that does. If it owns anything
    /// that keeps the heap, the heap is never freed.
    pub fn declare_lazy(
        &self,
        name: Option<&str>,
        bind: impl FnMut(&mut Context, &str) -> Definition + Send + 'static,
    ) -> Result<Entry, Error> {
        self.add_entry(name, Some(Box::new(bind)))
    }

    fn add_entry(&self, name: Option<&str>, binder: Option<Binder>) -> Result<Entry, Error> {
        let text = name.map(|name| Text::new(name).ok_or_else(|| Error::nul_in("an entry's name")));
        let text = text.transpose()?;
        let (heap, binder) = (Arc::downgrade(&self.0), binder.map(Mutex::new));
        let binding = Arc::new(Binding { heap, binder, current: Mutex::default() });
        let binder = c::Binder { bind, user: Arc::as_ptr(&binding).cast_mut().cast() };

        let mut entries = lock(&self.0.entries);
        // SAFETY: if the entry is new, and so has this binder, `entries` keeps the binding.
        let raw = unsafe { c::phial_heap_declare(self.raw(), Text::optional(&text), &binder) };
        if raw.is_null() {
            return Err(Error::Memory);
        }
        let hash_map::Entry::Vacant(place) = entries.entry(raw.addr()) else {
            let name = name.unwrap_or_default();
            return Err(Error::input(format_args!("the heap already has an entry ${name}")));
        };
        place.insert(binding.clone());
        Ok(Entry { raw, binding, heap: self.clone() })
    }
}

/// A function whose address is fixed and whose code is not.
///
/// Dropping this handle leaves the entry in its heap, for the code that calls it.
pub struct Entry {
    raw: *mut c::Entry,
    binding: Arc<Binding>, // dropped first, since its definitions do not keep the heap
    heap: Heap,
}

// SAFETY: any thread may make any call on an entry, at any time.
unsafe impl Send for Entry {}
// SAFETY: as above.
unsafe impl Sync for Entry {}

impl Entry {
    /// Empty if it has none.
    pub fn name(&self) -> Cow<'_, str> {
        // SAFETY: the name lasts as long as the entry.
        unsafe { c::string(c::phial_entry_name(self.raw)) }
    }

    /// The entry as a function, whose address never changes.
    #[inline]
    pub fn function<F>(&self) -> Function<'_, F> {
        // SAFETY: the entry is live.
        Function::new(unsafe { c::phial_entry_function(self.raw) }, None, Some(&self.heap))
    }

    /// Calls that start from now on reach `definition`. Those that have started go on in the old one.
    pub fn define(&self, definition: impl Into<Definition>) -> Replaced {
        self.replace(Some(definition.into().within(&self.heap)))
    }

    /// The next call goes to the binder again.
    pub fn undefine(&self) -> Replaced {
        self.replace(None)
    }

    fn replace(&self, definition: Option<Definition>) -> Replaced {
        let mut current = lock(&self.binding.current);
        let address = definition.as_ref().map_or(ptr::null(), |definition| definition.address);
        // SAFETY: the entry is live, and the library only stores the address.
        unsafe { c::phial_entry_define(self.raw, address) };
        let old = mem::replace(&mut *current, Vec::from_iter(definition));
        Replaced { old, heap: self.heap.clone() }
    }

    /// Frees the entry and its name before the heap goes, and lets go of its binder and definition.
    ///
    /// # Safety
    ///
    /// No call of it may be in progress, and nothing may call it any more.
    pub unsafe fn free(self) {
        let mut entries = lock(&self.heap.0.entries);
        // SAFETY: this is its only handle, and the caller vouches for the rest.
        unsafe { c::phial_entry_free(self.raw) };
        entries.remove(&self.raw.addr());
    }
}

impl fmt::Debug for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Entry").field(&self.name()).finish()
    }
}

/// An entry's old definition, in which calls may still be running. If this is dropped, the heap keeps
/// the old code until it goes itself.
#[derive(Debug)]
pub struct Replaced {
    old: Vec<Definition>,
    heap: Heap,
}

impl Replaced {
    /// Lets go of the old definition. Its code is freed unless something else keeps it.
    ///
    /// # Safety
    ///
    /// Every call of the entry that started before it was redefined must have returned.
    pub unsafe fn free(mut self) {
        self.old.clear();
    }
}

impl Drop for Replaced {
    fn drop(&mut self) {
        if !self.old.is_empty() {
            lock(&self.heap.0.retired).append(&mut self.old);
        }
    }
}
