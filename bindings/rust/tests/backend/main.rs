//! The back end through its safe interface. It is one program, since each takes time to link.

mod builder;
mod compiling;
mod heaps;
mod maps;

use phial::backend::{Code, Context, Options};
use phial::build::Builder;

fn link(b: &mut Builder) -> Code {
    Context::new().link(b, &Options { check: true, ..Options::default() }).unwrap()
}

/// IL for a `fn() -> i32`.
fn constant(name: &str, value: i32) -> String {
    format!("export function w ${name}() {{\n@start\n ret {value}\n}}\n")
}

/// Calls an exported function by its signature.
macro_rules! call {
    ($code:expr, $name:literal as $signature:ty $(, $arg:expr)*) => {{
        let code = &$code;
        let function = code.function::<$signature>($name).unwrap();
        // SAFETY: each test has just built the function, to that signature.
        unsafe { function.call($($arg),*) }
    }};
}
use call;
