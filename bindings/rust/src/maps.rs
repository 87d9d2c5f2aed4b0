//! Stack maps: how a collector finds the references in compiled code's frames, and how a guard's
//! handler reads its values. `docs/collectors.md` is the manual.
//!
//! ```
//! use std::sync::LazyLock;
//!
//! use phial::backend::Options;
//! use phial::build::{Builder, Flags, Type};
//! use phial::jit::Heap;
//! use phial::maps::Frame;
//!
//! static HEAP: LazyLock<Heap> = LazyLock::new(|| Heap::new().unwrap());
//!
//! phial::runtime_function! {
//!     /// Moves every object up by `distance`.
//!     fn collect(caller: Frame, distance: usize) {
//!         for root in caller.roots(&*HEAP) {
//!             // SAFETY: a root is a place in a frame that waits for this call.
//!             unsafe { *root = (*root).wrapping_byte_add(distance) };
//!         }
//!     }
//! }
//!
//! let mut b = Builder::new();
//! b.begin_function("keep", Flags::EXPORT, Type::REF, &[Type::REF]);
//! b.safepoint_call(Type::VOID, b.host_function(collect as _), &[b.i64(16)]);
//! b.ret(b.param(0));
//! b.end_function();
//!
//! let code = HEAP.context().link(&mut b, &Options::default())?;
//! // SAFETY: that is its signature, and it never loads through the reference.
//! assert_eq!(unsafe { code.function::<fn(usize) -> usize>("keep").unwrap().call(4096) }, 4112);
//! # Ok::<(), phial::backend::Error>(())
//! ```

use std::ffi::{c_uint, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ptr;

use crate::sys::backend as c;

mod caller;
mod finders;

#[doc(hidden)]
pub use caller::Scalar;
#[cfg(all(unix, not(target_vendor = "apple")))]
pub use finders::Linked;
pub use finders::{Map, Maps, Section};

/// A function that is waiting for a call to return, and for `'a` goes on waiting.
/// [`runtime_function!`](crate::runtime_function) gives one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Frame<'a> {
    pub(crate) return_address: *const c_void,
    pub(crate) pointer: *mut *mut c_void,
    waiting: PhantomData<&'a ()>,
}

// SAFETY: any thread may walk the frames of one that is waiting.
unsafe impl Send for Frame<'_> {}
// SAFETY: as above.
unsafe impl Sync for Frame<'_> {}

impl<'a> Frame<'a> {
    /// A frame from its two parts, such as one that a run time has kept in a list.
    ///
    /// # Safety
    ///
    /// They must be those of a call that does not return during `'a`.
    pub unsafe fn from_parts(return_address: *const c_void, pointer: *mut *mut c_void) -> Self {
        Self { return_address, pointer, waiting: PhantomData }
    }

    /// Where its call returns to.
    pub fn return_address(self) -> *const c_void {
        self.return_address
    }

    /// What its frame register held at the call.
    pub fn pointer(self) -> *mut *mut c_void {
        self.pointer
    }

    /// The places of the live references in this frame and its callers, up to the first call that has
    /// no map. Each comes once, and may be written. It may hold null or a tagged integer.
    pub fn roots<M: Maps>(self, maps: &'a M) -> Roots<'a> {
        // SAFETY: the frame is waiting, and `Maps` gives only the map of its call.
        let walk = unsafe { c::phial_rust_walk_from(self, find::<M>, erase(maps)) };
        Roots { walk, borrowed: PhantomData }
    }

    /// The values of the guard whose handler this frame has called, in the order in which it lists
    /// them. There are none for any other call.
    pub fn guard_values<M: Maps>(self, maps: &'a M) -> GuardValues<'a> {
        // SAFETY: as in `roots`.
        let values = unsafe { c::phial_rust_guard_values_of(self, find::<M>, erase(maps)) };
        GuardValues { values, borrowed: PhantomData }
    }
}

fn erase<M>(maps: &M) -> *mut c_void {
    ptr::from_ref(maps).cast_mut().cast()
}

unsafe extern "C" fn find<M: Maps>(maps: *mut c_void, address: *const c_void) -> *const c::Map {
    // SAFETY: the walk borrows `maps`, and asks only of calls that are waiting.
    unsafe { (*maps.cast::<M>()).find_map(address) }.map_or(ptr::null(), Map::raw)
}

/// What [`Frame::roots`] returns.
pub struct Roots<'a> {
    walk: c::Walk,
    borrowed: PhantomData<&'a ()>,
}

impl<'a> Roots<'a> {
    /// The frame of the last root; in the end, the first that has no map.
    pub fn frame(&self) -> Frame<'a> {
        self.walk.frame
    }
}

impl Iterator for Roots<'_> {
    type Item = *mut *mut c_void;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: the frames and the maps are borrowed.
        let root = unsafe { c::phial_rust_next_root(&mut self.walk) };
        (!root.is_null()).then_some(root)
    }
}

/// The type of a guard's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum GuardType {
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A single-precision float.
    F32,
    /// A double-precision float.
    F64,
    /// A reference, which is also a root.
    Ref,
}

/// Where a value was when its guard failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum GuardHome {
    /// Nowhere.
    Constant,
    /// In the frame.
    Slot,
    /// In a register, which the guard's exit has saved in the frame.
    Register,
}

/// One of a guard's values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct GuardValue {
    /// Its type.
    pub r#type: GuardType,
    /// Where it was.
    pub home: GuardHome,
    /// Its register as DWARF numbers it, if that is its home.
    pub reg: c_uint,
    /// Where it is in the frame. Null for a constant.
    pub place: *mut *mut c_void,
    /// Its bits when it was read. Those of an `I32` or an `F32` are zero-extended.
    pub bits: u64,
}

/// What [`Frame::guard_values`] returns.
pub struct GuardValues<'a> {
    values: c::GuardValues,
    borrowed: PhantomData<&'a ()>,
}

impl Iterator for GuardValues<'_> {
    type Item = GuardValue;

    fn next(&mut self) -> Option<GuardValue> {
        let mut value = MaybeUninit::uninit();
        // SAFETY: the frame and its map are borrowed, and `value` is filled if there is one.
        unsafe {
            c::phial_rust_next_guard_value(&mut self.values, value.as_mut_ptr())
                .then(|| value.assume_init())
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.values.count as usize, Some(self.values.count as usize))
    }
}

impl ExactSizeIterator for GuardValues<'_> {}
