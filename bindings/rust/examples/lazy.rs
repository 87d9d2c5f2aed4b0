//! A JIT for formulas in reverse Polish notation, which may call each other. Each is compiled when it
//! is first called, and one is then redefined under its callers.

use phial::backend::{Context, Error, Options};
use phial::build::{Builder, Flags, Overflow, Type};
use phial::jit::{Definition, Entry, Heap};

type Formula = fn(i64) -> i64;

/// A word is `x`, a number, an operator, or the name of a formula. Overflow gives `i64::MIN`.
fn compile(context: &mut Context, name: &str, text: &str) -> Result<Definition, Error> {
    println!("compiling {name} = {text}");
    let mut b = Builder::new();
    b.begin_function(name, Flags::EXPORT, Type::I64, &[Type::I64]);
    let overflow = b.new_block();
    let mut stack = Vec::new();
    for word in text.split_whitespace() {
        // The builder refuses the default handle, so it reports a missing operand too.
        let mut pop = || stack.pop().unwrap_or_default();
        let value = match (word, word.parse()) {
            ("x", _) => b.param(0),
            ("+", _) => b.checked(Overflow::Sadd, pop(), pop(), overflow),
            ("*", _) => b.checked(Overflow::Smul, pop(), pop(), overflow),
            (_, Ok(number)) => b.i64(number),
            _ => b.call(Type::I64, b.address_of(b.declare(word, Flags::NONE)), &[pop()]),
        };
        stack.push(value);
    }
    b.ret(stack.pop().unwrap_or_default());
    b.enter(overflow);
    b.ret(b.i64(i64::MIN));
    b.end_function();

    let code = context.link(&mut b, &Options::default())?;
    Ok(code.function::<Formula>(name).expect("it is exported").into())
}

fn declare(heap: &Heap, name: &str, text: &'static str) -> Result<Entry, Error> {
    heap.declare_lazy(Some(name), |context, name| {
        compile(context, name, text).expect("it is valid")
    })
}

fn evaluate(formula: &Entry, x: i64) -> i64 {
    // SAFETY: every entry is a `Formula`, which touches no memory.
    let result = unsafe { formula.function::<Formula>().call(x) };
    println!("{}({x}) = {result}", formula.name());
    result
}

fn main() -> Result<(), Error> {
    let heap = Heap::new()?;
    let power = declare(&heap, "power", "x x *")?;
    let sum = declare(&heap, "sum", "x power x 1 + power +")?;
    declare(&heap, "unused", "x 2 *")?;

    assert_eq!(evaluate(&sum, 3), 9 + 16);
    assert_eq!(evaluate(&power, 1 << 32), i64::MIN);
    power.define(compile(&mut heap.context(), "power", "x x x * *")?);
    assert_eq!(evaluate(&sum, 3), 27 + 64);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
