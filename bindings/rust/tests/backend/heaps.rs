use std::sync::atomic::{AtomicBool, AtomicI32, Ordering::SeqCst};
use std::sync::{Arc, Barrier};
use std::{alloc, thread};

use phial::backend::{Code, Context, Error, Function, Options};
use phial::build::Builder;
use phial::jit::{Definition, Entry, Heap, HeapOptions, PageSource, Pages, Replaced};
use phial::maps::Frame;

use crate::{call, constant};

const _: () = {
    const fn send<T: Send>() {}
    const fn share<T: Send + Sync>() {}
    send::<(Builder, Context)>();
    share::<(Code, Function<fn()>, Heap, Entry, Definition, Replaced, Frame, Error)>();
};

fn load(context: &mut Context, value: i32) -> Code {
    context.link(constant("f", value).as_str(), &Options::default()).unwrap()
}

fn definition(context: &mut Context, value: i32) -> Definition {
    load(context, value).function::<fn() -> i32>("f").unwrap().into()
}

fn value_of(entry: &Entry) -> i32 {
    // SAFETY: every definition here has that signature.
    unsafe { entry.function::<fn() -> i32>().call() }
}

#[test]
fn code_keeps_the_entries_that_it_calls() {
    let witness = Arc::new(());
    let (heap, held) = (Heap::new().unwrap(), witness.clone());
    let bind = move |context: &mut Context, name: &str| {
        definition(context, (name.len() * Arc::strong_count(&held)) as i32)
    };
    heap.declare_lazy(Some("lazy"), bind).unwrap();
    let il = "export function w $g() {\n@start\n %x =w call $lazy()\n ret %x\n}\n";
    let code = heap.context().link(il, &Options::default()).unwrap();
    drop(heap);

    assert_eq!(call!(code, "g" as fn() -> i32), 8);
    drop(code);
    assert_eq!(Arc::strong_count(&witness), 1, "the heap is in no cycle with its definitions");
}

#[test]
fn a_binder_runs_once_for_all_threads_and_again_when_undefined() {
    let (heap, mut runs, barrier) = (Heap::new().unwrap(), 0, Barrier::new(4));
    let entry = heap.declare_lazy(None, move |context, _| {
        runs += 1;
        definition(context, runs)
    });
    let entry = entry.unwrap();
    for round in 1..4 {
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| {
                    barrier.wait();
                    assert_eq!(value_of(&entry), round);
                });
            }
        });
        // SAFETY: the callers have been joined.
        unsafe { entry.undefine().free() };
    }
}

#[test]
fn safe_code_may_redefine_under_a_running_caller() {
    let (heap, done) = (Heap::new().unwrap(), AtomicBool::new(false));
    let (entry, mut context) = (heap.declare(None).unwrap(), heap.context());
    entry.define(definition(&mut context, 0));
    thread::scope(|scope| {
        scope.spawn(|| {
            let mut last = 0;
            while !done.load(SeqCst) {
                let value = value_of(&entry);
                assert!((last..=200).contains(&value));
                last = value;
            }
        });
        for value in 1..=200 {
            entry.define(definition(&mut context, value));
        }
        done.store(true, SeqCst);
    });
    assert_eq!(value_of(&entry), 200);
}

#[test]
fn old_code_goes_only_when_the_client_says() {
    let heap = Heap::new().unwrap();
    let (entry, mut context) = (heap.declare(None).unwrap(), heap.context());
    let codes = [1, 2, 3].map(|value| load(&mut context, value));
    let functions = codes.each_ref().map(|code| code.function::<fn()>("f").unwrap());
    let addresses = functions.map(Function::address);
    // SAFETY: no other thread frees code, and no result is kept.
    let find = |address| unsafe { heap.find(address) };
    let found = find(addresses[0].wrapping_byte_add(1)).unwrap();
    assert_eq!((found.name, found.start), (c"f", addresses[0]));
    assert!(found.is_in(&codes[0]) && !found.is_in(&codes[1]));

    let [_, first, second] = functions.map(|function| entry.define(function));
    drop((codes, first));
    // SAFETY: the entry has not been called.
    unsafe { second.free() };
    assert_eq!(addresses.map(|address| find(address).is_some()), [true, false, true]);
    // SAFETY: as above.
    unsafe { entry.free() };
    assert!(find(addresses[2]).is_none());
}

#[test]
fn a_name_has_one_entry_until_it_is_freed() {
    extern "C" fn seven() -> i32 {
        7
    }
    let heap = Heap::new().unwrap();
    let entry = heap.declare(Some("f")).unwrap();
    entry.define(Definition::host(seven as _));
    assert!(matches!(heap.declare(Some("f")), Err(Error::Input(_))));
    assert!(matches!(heap.declare(Some("g\0")), Err(Error::Input(_))));
    assert_eq!((value_of(&entry), &*entry.name()), (7, "f"));
    // SAFETY: nothing else has its address.
    unsafe { entry.free() };

    let entry = heap.declare(Some("f")).unwrap();
    let other = Heap::new().unwrap();
    let lazy = other.declare_lazy(None, |context, _| definition(context, 8)).unwrap();
    entry.define(lazy.function::<fn() -> i32>());
    drop((lazy, other));
    assert_eq!(value_of(&entry), 8, "a definition keeps another heap");
}

/// Plain memory, so its code is never run. It counts the ranges that are out.
struct Ordinary(Arc<AtomicI32>);

fn layout_of(pages: &Pages) -> alloc::Layout {
    alloc::Layout::from_size_align(pages.code_size + pages.data_size, 1 << 16).unwrap()
}

// SAFETY: each range is an allocation of its own.
unsafe impl PageSource for Ordinary {
    fn map(&mut self, pages: &mut Pages) -> bool {
        self.0.fetch_add(1, SeqCst);
        // SAFETY: no range is empty.
        pages.start = unsafe { alloc::alloc(layout_of(pages)) }.cast();
        pages.writable = pages.start;
        !pages.start.is_null()
    }

    unsafe fn unmap(&mut self, pages: &Pages) {
        self.0.fetch_sub(1, SeqCst);
        // SAFETY: it is from `map`.
        unsafe { alloc::dealloc(pages.start.cast(), layout_of(pages)) }
    }
}

#[test]
fn the_source_of_pages_outlasts_all_that_uses_it() {
    let ranges = Arc::new(AtomicI32::new(0));
    let options = HeapOptions { pages: Some(Box::new(Ordinary(ranges.clone()))), debugger: false };
    let heap = Heap::with_options(options).unwrap();
    let mut context = heap.context();
    let entry = heap.declare(None).unwrap();
    entry.define(definition(&mut context, 1));
    let old = entry.define(definition(&mut context, 2));
    let last = definition(&mut context, 3);
    drop((heap, entry, context, old));
    assert_eq!((ranges.load(SeqCst), Arc::strong_count(&ranges)), (1, 2));
    drop(last);
    assert_eq!((ranges.load(SeqCst), Arc::strong_count(&ranges)), (0, 1));
}
