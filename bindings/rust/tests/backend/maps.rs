use std::sync::OnceLock;

use phial::backend::{Code, Level, Options};
use phial::build::{Builder, Flags, Type};
use phial::jit::Heap;
use phial::maps::{Frame, GuardHome, GuardType, Linked, Section};

use crate::{call, link};

#[test]
fn a_collector_moves_the_references_of_every_frame() {
    phial::runtime_function! {
        /// Returns the number of roots. It has all the parameters that it may, to test their order.
        fn collect(caller: Frame, heap: *const Heap, scale: f64, tens: u8, ones: i64) -> f64 {
            // SAFETY: the test keeps the heap, and a section may be empty.
            let maps = unsafe { ((Linked, Section::new(&[])), &*heap) };
            let mut count = 0.0;
            for root in caller.roots(&maps) {
                // SAFETY: its frame is waiting.
                unsafe { *root = (*root).wrapping_byte_offset(10 * tens as isize + ones as isize) };
                count += scale;
            }
            count
        }
    }
    let heap = Heap::new().unwrap();
    let mut b = Builder::new();
    let inner = b.begin_function("inner", Flags::NEVER_INLINE, Type::I64, &[Type::REF]);
    let args = [b.host_pointer(&heap), b.f64(1e6), b.i32(4), b.i64(2)];
    let count = b.safepoint_call(Type::F64, b.host_function(collect as _), &args);
    b.ret(b.add(b.convert(Type::I64, Type::F64, count), b.param(0)));
    b.end_function();
    b.begin_function("outer", Flags::EXPORT, Type::I64, &[Type::REF, Type::REF]);
    let rest = b.safepoint_call(Type::I64, b.address_of(inner), &[b.param(0)]);
    b.ret(b.add(rest, b.mul(b.param(1), b.i64(1000))));
    b.end_function();

    for level in [Level::Unoptimised, Level::Optimised, Level::Aggressive] {
        let code = heap.context().link(&mut b, &Options { level, ..Options::default() }).unwrap();
        assert_eq!(call!(code, "outer" as fn(i64, i64) -> i64, 100, 200), 2_242_142);
    }
}

#[test]
fn a_handler_reads_its_guards_values() {
    static CODE: OnceLock<Code> = OnceLock::new();
    phial::runtime_function! {
        fn handler(caller: Frame, id: u32) -> i64 {
            let values = caller.guard_values(CODE.get().unwrap());
            assert_eq!(values.len(), 3);
            let values = values.map(|it| (it.r#type, it.bits, it.home == GuardHome::Constant));
            let expected = [
                (GuardType::F64, 2.5f64.to_bits(), false),
                (GuardType::I32, u32::MAX.into(), true),
                (GuardType::Ref, 4096, false),
            ];
            assert_eq!(values.collect::<Vec<_>>(), expected);
            id.into()
        }
    }
    let mut b = Builder::new();
    b.begin_function("f", Flags::EXPORT, Type::I64, &[Type::I32, Type::F64, Type::REF]);
    b.guard(b.param(0), 7, b.host_function(handler as _), &[b.param(1), b.i32(-1), b.param(2)]);
    b.ret(b.i64(0));
    b.end_function();

    let code = CODE.get_or_init(|| link(&mut b));
    assert_eq!(
        [1, 0].map(|ok| call!(code, "f" as fn(i32, f64, i64) -> i64, ok, 2.5, 4096)),
        [0, 7]
    );
}
