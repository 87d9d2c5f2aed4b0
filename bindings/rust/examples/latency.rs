//! `latency OPERATIONS REPEATS` compiles and frees the `straight` program of `bench/jit_program.h`
//! so many times, as `bench/jit_phial.c` does in C. Count its instructions to see what the crate adds.

use std::{env, process};

use phial::backend::{Context, Error, Options};
use phial::build::{Builder, Flags, Type, Value};

/// Step `i` makes value `i + 2`; the first two are the parameters.
#[derive(Clone, Copy)]
enum Step {
    Binary(u32, usize, usize),
    AddConstant(usize, u32),
    ShiftRight(usize, u32),
    Load(u32),
    Store(usize, u32),
}

/// The steps, and the value that is returned.
fn write_program(operations: usize) -> (Vec<Step>, usize) {
    let mut random = operations as u64;
    let mut below = |limit: u32| {
        random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (random >> 33) as u32 % limit
    };
    let (mut steps, mut recent, mut last) = (Vec::new(), [1; 8], 1);
    while steps.len() < operations {
        let (mut other, choice, k) = (recent[below(8) as usize], below(16), below(64));
        if choice < 4 && operations - steps.len() >= 2 {
            steps.push(Step::Load(k));
            other = steps.len() + 1;
        }
        steps.push(match choice {
            15 => Step::Store(last, k),
            ..12 if other != last => Step::Binary(k % 4, last, other),
            _ if k % 4 == 0 => Step::ShiftRight(last, 1 + k / 8),
            _ => Step::AddConstant(last, 1 + k / 8),
        });
        if choice != 15 {
            recent[below(8) as usize] = last;
            last = steps.len() + 1;
        }
    }
    (steps, last)
}

fn build_step(b: &Builder, values: &[Value], step: Step) -> Value {
    match step {
        Step::Binary(0, x, y) => b.add(values[x], values[y]),
        Step::Binary(1, x, y) => b.sub(values[x], values[y]),
        Step::Binary(2, x, y) => b.mul(values[x], values[y]),
        Step::Binary(_, x, y) => b.xor(values[x], values[y]),
        Step::AddConstant(x, k) => b.add(values[x], b.i64(k.into())),
        Step::ShiftRight(x, k) => b.shr(values[x], b.i32(k as i32)),
        Step::Load(k) => b.load_at(Type::I64, values[0], 8 * i64::from(k)),
        Step::Store(x, k) => {
            b.store_at(Type::I64, values[0], 8 * i64::from(k), values[x]);
            Value::default()
        }
    }
}

fn main() -> Result<(), Error> {
    let numbers: Vec<usize> = env::args().skip(1).map_while(|arg| arg.parse().ok()).collect();
    let [operations, repeats] = numbers[..] else {
        eprintln!("usage: latency OPERATIONS REPEATS");
        process::exit(1);
    };
    let (steps, result) = write_program(operations);
    let (mut context, mut b, mut values) = (Context::new(), Builder::new(), Vec::new());
    for _ in 0..=repeats {
        b.reset();
        b.begin_function("f", Flags::EXPORT, Type::I64, &[Type::PTR, Type::I64]);
        values.clear();
        values.extend([b.param(0), b.param(1)]);
        for &step in &steps {
            values.push(build_step(&b, &values, step));
        }
        b.ret(values[result]);
        b.end_function();
        let code = context.link(&mut b, &Options::default())?;
        code.function::<fn(*mut i64, i64) -> i64>("f").expect("it is exported");
    }
    Ok(())
}
