//! From a return address to its map.

use std::ffi::c_void;
use std::ptr::NonNull;

use crate::backend::Code;
use crate::jit::Heap;
use crate::sys::backend as c;

/// What is known of one safepoint or guard. It is good as long as its code is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Map(NonNull<c::Map>);

impl Map {
    fn new(raw: *const c::Map) -> Option<Self> {
        NonNull::new(raw.cast_mut()).map(Self)
    }

    pub(super) fn raw(self) -> *const c::Map {
        self.0.as_ptr()
    }
}

/// Where maps are looked up. A pair looks in one and then in the other.
///
/// # Safety
///
/// `find_map` must return only what another implementation has returned for that address.
pub unsafe trait Maps {
    /// The map of the call that returns to this address, if it has one. During a walk, a panic here
    /// aborts the process.
    ///
    /// # Safety
    ///
    /// The code that holds the address, if any does, must not be freed meanwhile.
    unsafe fn find_map(&self, return_address: *const c_void) -> Option<Map>;
}

// SAFETY: the library looks it up.
unsafe impl Maps for Heap {
    unsafe fn find_map(&self, return_address: *const c_void) -> Option<Map> {
        // SAFETY: the heap is live, and the caller vouches for the code.
        Map::new(unsafe { c::phial_find_loaded_map(self.raw().cast(), return_address) })
    }
}

/// All the maps of the heap that holds the code, which may be a context's own.
// SAFETY: the library looks it up.
unsafe impl Maps for Code {
    unsafe fn find_map(&self, return_address: *const c_void) -> Option<Map> {
        // SAFETY: the heap lasts as long as this code, and the caller vouches for the other.
        Map::new(unsafe {
            c::phial_find_loaded_map(c::phial_code_heap(self.raw()).cast(), return_address)
        })
    }
}

/// The maps of the objects that were linked into this executable or library, where that is ELF.
#[cfg(all(unix, not(target_vendor = "apple")))]
#[derive(Clone, Copy, Debug)]
pub struct Linked;

#[cfg(all(unix, not(target_vendor = "apple")))]
// SAFETY: the library looks it up.
unsafe impl Maps for Linked {
    unsafe fn find_map(&self, return_address: *const c_void) -> Option<Map> {
        // SAFETY: the linker gives the section's bounds.
        Map::new(unsafe { c::phial_rust_find_linked_map(return_address) })
    }
}

/// Any section of maps, such as a shared library's.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a>(&'a [u8]);

impl<'a> Section<'a> {
    /// # Safety
    ///
    /// `contents` must be the whole of a section `phial_maps`, where it was loaded with its code.
    pub unsafe fn new(contents: &'a [u8]) -> Self {
        Self(contents)
    }
}

// SAFETY: the library looks it up.
unsafe impl Maps for Section<'_> {
    unsafe fn find_map(&self, return_address: *const c_void) -> Option<Map> {
        let bounds = self.0.as_ptr_range();
        // SAFETY: the caller of `new` vouched for it.
        Map::new(unsafe {
            c::phial_rust_find_map(bounds.start.cast(), bounds.end.cast(), return_address)
        })
    }
}

// SAFETY: it returns what another does.
unsafe impl<M: Maps + ?Sized> Maps for &M {
    unsafe fn find_map(&self, return_address: *const c_void) -> Option<Map> {
        // SAFETY: the caller's promise is the same.
        unsafe { M::find_map(self, return_address) }
    }
}

// SAFETY: it returns what another does.
unsafe impl<A: Maps, B: Maps> Maps for (A, B) {
    unsafe fn find_map(&self, return_address: *const c_void) -> Option<Map> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.0.find_map(return_address).or_else(|| self.1.find_map(return_address)) }
    }
}
