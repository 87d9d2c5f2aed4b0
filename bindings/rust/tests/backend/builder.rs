//! The calls whose arguments the crate translates. The C compiler checks the others' types.

use std::panic;
use std::sync::atomic::{AtomicI64, Ordering};

use phial::backend::{Context, Error, Format, Options};
use phial::build::*;

use crate::{call, link};

#[test]
fn variables_make_a_loop() {
    let mut b = Builder::new();
    b.begin_function("factorial", Flags::EXPORT, Type::I64, &[Type::I64]);
    let (n, product) = (b.new_variable(Type::I64, Some("n")), b.new_variable(Type::I64, None));
    let (body, done) = (b.new_block(), b.new_block());
    b.set(n, b.param(0));
    b.set(product, b.i64(1));
    b.jump(body);
    assert_eq!(b.current_block(), None);
    b.enter(body);
    assert_eq!(b.current_block(), Some(body));
    b.set(product, b.mul(b.get(product), b.get(n)));
    b.set(n, b.sub(b.get(n), b.i64(1)));
    b.branch(b.compare(Condition::Gt, b.get(n), b.i64(1)), body, done);
    b.enter(done);
    b.ret(b.get(product));
    b.end_function();
    assert_eq!(call!(link(&mut b), "factorial" as fn(i64) -> i64, 10), 3_628_800);
}

#[test]
fn aggregates_are_passed_as_rust_passes_them() {
    #[repr(C)]
    struct Pair(i32, f64);
    extern "C" fn sum(pair: Pair) -> f64 {
        f64::from(pair.0) + pair.1
    }
    let mut b = Builder::new();
    let pair = b.struct_type(&[Type::I32, Type::F64], 0);
    assert_eq!((b.size_of(pair), b.align_of(pair), b.offset_of(pair, 1)), (16, 8, 8));
    assert_eq!(b.size_of(b.union_type(&[pair, b.array_type(Type::U8, 17)], 0)), 24);
    b.begin_function("f", Flags::EXPORT, Type::F64, &[pair]);
    b.store_at(Type::I32, b.param(0), 0, b.neg(b.load_at(Type::I32, b.param(0), 0)));
    b.ret(b.call_typed(Type::F64, b.host_function(sum as _), &[Arg::new(pair, b.param(0))]));
    b.end_function();
    assert_eq!(call!(link(&mut b), "f" as fn(Pair) -> f64, Pair(3, 0.5)), -2.5);
}

#[test]
fn data_and_a_variadic_call() {
    let mut b = Builder::new();
    let format = b.string("%s %g");
    let text = b.begin_data("text", Flags::EXPORT, 1);
    b.data_zeros(16);
    b.end_data();
    let word = b.begin_data("word", Flags::READ_ONLY, 1);
    b.data_bytes(b"pi\0");
    b.end_data();
    b.begin_function("f", Flags::EXPORT, Type::I32, &[]);
    let pointer = |symbol| Arg::new(Type::PTR, b.address_of(symbol));
    let args = [
        pointer(text),
        pointer(format),
        Arg::ELLIPSIS,
        pointer(word),
        Arg::new(Type::F64, b.f64(3.25)),
    ];
    b.ret(b.call_typed(Type::I32, b.address_of(b.declare("sprintf", Flags::NONE)), &args));
    b.end_function();

    unsafe extern "C" {
        fn sprintf(to: *mut std::ffi::c_char, format: *const std::ffi::c_char, ...) -> i32;
    }
    let code =
        Context::new().link_with(&mut b, &Options::default(), |_| Some(sprintf as _)).unwrap();
    assert_eq!(call!(code, "f" as fn() -> i32), 7);
    // SAFETY: the datum has 16 bytes.
    assert_eq!(unsafe { code.data::<[u8; 8]>("text").unwrap().read() }, *b"pi 3.25\0");
    assert_eq!(code.data::<u8>("word"), None);
}

#[test]
fn several_results_overflow_and_a_tail_call() {
    let mut b = Builder::new();
    let types = [Type::I32, Type::I32];
    let add = b.begin_function("add", Flags::NEVER_INLINE, Type::VOID, &types);
    b.set_results(&types);
    let (wrapped, overflows) = b.overflows(Overflow::Sadd, b.param(0), b.param(1));
    b.return_values(&[wrapped, overflows]);
    b.end_function();
    let next = b.begin_function("next", Flags::NONE, Type::VOID, &[Type::I32]);
    b.set_results(&types);
    b.tail_call(b.address_of(add), &[b.param(0), b.i32(1)].map(|x| Arg::new(Type::I32, x)));
    b.end_function();
    b.begin_function("saturating", Flags::EXPORT, Type::I32, &[Type::I32]);
    let results = b.call_results(&types, b.address_of(next), &[Arg::new(Type::I32, b.param(0))]);
    b.ret(b.select(results[1], b.param(0), results[0]));
    b.end_function();

    let code = link(&mut b);
    for x in [5, i32::MAX] {
        assert_eq!(call!(code, "saturating" as fn(i32) -> i32, x), x.saturating_add(1));
    }
}

#[test]
fn switches_and_an_indirect_jump() {
    let mut b = Builder::new();
    b.begin_function("f", Flags::EXPORT, Type::I32, &[Type::I32]);
    let [second, third, ten, twenty, thirty] = [(); 5].map(|()| b.new_block());
    b.switch(b.param(0), second, &[Case::new(1, ten)]);
    b.enter(second);
    b.switch_weighted(b.param(0), third, 1, &[Case { value: -2, block: twenty, weight: 9 }]);
    b.enter(third);
    b.jump_indirect(b.address_of(b.block_symbol(thirty)), &[ten, thirty]);
    for (block, value) in [(ten, 10), (twenty, 20), (thirty, 30)] {
        b.enter(block);
        b.ret(b.i32(value));
    }
    b.end_function();
    let code = link(&mut b);
    assert_eq!([1, -2, 3].map(|x| call!(code, "f" as fn(i32) -> i32, x)), [10, 20, 30]);
}

#[test]
fn a_panic_unwinds_through_a_landing_block() {
    static CLEANED: AtomicI64 = AtomicI64::new(0);
    extern "C-unwind" fn throw() {
        panic::resume_unwind(Box::new(7));
    }
    unsafe extern "C" {
        fn __gcc_personality_v0();
        fn _Unwind_Resume();
    }
    let mut b = Builder::new();
    b.begin_function("f", Flags::EXPORT, Type::VOID, &[]);
    let landing = b.new_block();
    b.call(Type::VOID, b.host_function(throw as _), &[]);
    b.unwind_to(landing, &[]);
    b.return_void();
    b.enter(landing);
    b.atomic_update(Update::Add, Type::I64, b.host_pointer(&CLEANED), b.i64(1), Order::SeqCst);
    b.resume(b.exception());
    b.end_function();

    let code = Context::new().link_with(&mut b, &Options::default(), |name| match name {
        "__gcc_personality_v0" => Some(__gcc_personality_v0 as _),
        "_Unwind_Resume" => Some(_Unwind_Resume as _),
        _ => None,
    });
    let code = code.unwrap();
    let panic = panic::catch_unwind(|| call!(code, "f" as fn())).unwrap_err();
    assert_eq!((panic.downcast_ref(), CLEANED.load(Ordering::SeqCst)), (Some(&7), 1));
}

#[test]
fn names_reach_the_debugger() {
    let long = "a_name_that_is_too_long_to_be_terminated_on_the_stack";
    let mut b = Builder::new();
    b.set_file("query.sql");
    let int = b.debug_scalar(DebugKind::Signed, "integer", 4);
    let colour = b.debug_alias("shade", b.debug_enum("colour", 4, &[("red", 1), (long, 2)]));
    let (point, either) = (b.debug_incomplete("point"), b.debug_incomplete("either"));
    let member = |name, ty, offset| DebugMember { name, ty, offset };
    b.debug_struct(point, 8, &[member("across", int, 0), member("tint", colour, 4)]);
    b.debug_union(either, 8, &[member("whole", point, 0)]);
    let origin = b.begin_data("origin", Flags::EXPORT, 4);
    b.data_zeros(8);
    b.end_data();
    b.set_section(origin, ".points", Some("aw"));
    b.debug_data(origin, either, "the_origin");
    b.begin_function("f", Flags::EXPORT, Type::I32, &[Type::I32]);
    b.set_line(1, 0);
    let total = b.new_variable(Type::I32, None);
    b.debug_value(b.param(0), int, "argument", DebugFlags::PARAM);
    b.debug_variable(total, int, "total", DebugFlags::NONE);
    b.set(total, b.abs(b.param(0)));
    b.ret(b.get(total));
    b.end_function();

    let mut object = Vec::new();
    Context::new().compile(&mut b, &Options::default(), Format::Object, &mut object).unwrap();
    let object = String::from_utf8_lossy(&object);
    let names = "query.sql integer shade colour red point across tint whole .points the_origin argument total";
    for name in names.split(' ').chain([long]) {
        assert!(object.contains(&format!("{name}\0")), "{name}");
    }
}

fn mistake(b: &mut Builder) -> String {
    let early = b.status().unwrap_err().to_string();
    let Err(Error::Input(message)) = Context::new().link(b, &Options::default()) else {
        panic!("it is refused");
    };
    assert!(message.contains(&early), "{message} / {early}");
    message
}

#[test]
fn handles_of_another_builder_or_from_before_a_reset_are_refused() {
    let (mut b, mut other) = (Builder::new(), Builder::new());
    b.begin_function("f", Flags::NONE, Type::I32, &[]);
    other.begin_function("f", Flags::NONE, Type::I32, &[]);
    let one = b.i32(1);
    other.ret(one);
    assert!(mistake(&mut other).contains("phial_return()"));
    b.reset();
    b.begin_function("f", Flags::NONE, Type::I32, &[]);
    b.neg(one);
    assert!(mistake(&mut b).contains("phial_neg()"));
    assert_eq!(b.call_results(&[Type::I32], one, &[]), [Value::default()]);
}

#[test]
fn a_nul_in_a_string_is_a_mistake_with_its_place() {
    let mut b = Builder::new();
    for name in ["a\0b".to_owned(), "a".repeat(100) + "\0"] {
        let (_, line) = (b.new_variable(Type::I32, Some(&name)), line!());
        b.declare("another\0", Flags::NONE);
        assert!(mistake(&mut b).contains(&format!("builder.rs:{line}:")));
        assert!(Context::new().print(&mut b, Vec::new()).is_err());
        b.reset();
        b.status().unwrap();
    }
    b.end_function();
    b.declare("later\0", Flags::NONE);
    assert!(mistake(&mut b).contains("phial_end_function()"));
}

#[test]
fn vectors_take_lists_of_lanes() {
    let mut b = Builder::new();
    b.begin_function("weigh", Flags::EXPORT, Type::I32, &[Type::I32]);
    let digits = b.vector(Type::I32X4, &[b.param(0), b.i32(2), b.i32(3), b.i32(4)]);
    let weights = b.vector(Type::I32X4, &[1000, 100, 10, 1].map(|n| b.i32(n)));
    let reversed = b.shuffle(digits, digits, &[3, 2, 5, 0]);
    b.ret(b.reduce(Reduction::Add, b.mul(reversed, weights)));
    b.end_function();
    assert_eq!(call!(link(&mut b), "weigh" as fn(i32) -> i32, 7), 4327);
}
