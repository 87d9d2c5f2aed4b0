//! Wasmtime's `run`, `compile` and `wast` commands, with phial as Cranelift's register allocator.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::{env, process};

use clap::{Parser, Subcommand};
use phial::Allocator;
use phial::adapter::Adapter;
use phial_bench::capture::{self, Record};
use regalloc2::{Algorithm, Function, MachineEnv, Output, RegAllocError, RegallocOptions};
use wasmtime::error::Context as _;
use wasmtime_cli::commands::{CompileCommand, RunCommand, WastCommand};

/// Wasmtime, with phial as Cranelift's register allocator
#[derive(Parser)]
#[command(name = "wasmtime")]
struct Arguments {
    /// One of phial's allocators, or `regalloc2` for stock Wasmtime
    #[arg(long, default_value = "scan", value_parser = ["scan", "color", "stack", "best", "local", "regalloc2"])]
    allocator: String,

    /// Save the functions that Cranelift wants allocated, for bench-regalloc
    #[arg(long, value_name = "FILE", conflicts_with = "allocator")]
    capture: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Runs a WebAssembly module
    Run(RunCommand),
    /// Compiles a WebAssembly module
    Compile(CompileCommand),
    /// Runs a WebAssembly test script
    Wast(WastCommand),
}

static ALLOCATOR: OnceLock<Allocator> = OnceLock::new();
static CAPTURE: OnceLock<Mutex<File>> = OnceLock::new();

thread_local! {
    static ADAPTER: RefCell<Adapter> = RefCell::default();
}

fn allocate(
    func: &dyn Function,
    env: &MachineEnv,
    output: &mut Output,
) -> Result<(), RegAllocError> {
    let options = (*ALLOCATOR.wait()).into();
    ADAPTER.with_borrow_mut(|adapter| match adapter.run(func, env, options, output) {
        Ok(_) => Ok(()),
        // Cranelift panics on any error, and regalloc2's errors have no room for the cause.
        Err(error) => match save_report(adapter, func, env) {
            Ok(path) => panic!("phial: {error}; the function is in {}", path.display()),
            Err(_) => panic!("phial: {error}"),
        },
    })
}

fn save_report(
    adapter: &mut Adapter,
    func: &dyn Function,
    env: &MachineEnv,
) -> wasmtime::Result<PathBuf> {
    let (machine, func) = adapter.translate(func, env)?;
    let mut text = Vec::new();
    phial::Context::new().dump(machine, func, &mut text)?;
    let path = env::temp_dir().join(format!("phial-{}.ra", process::id()));
    fs::write(&path, text)?;
    Ok(path)
}

fn capture(
    func: &dyn Function,
    env: &MachineEnv,
    output: &mut Output,
) -> Result<(), RegAllocError> {
    let record = capture::record(func, env);
    let written = CAPTURE.wait().lock().unwrap().write_all(&record);
    written.expect("cannot write the capture");

    // Cranelift needs some allocation to go on with.
    let options = RegallocOptions { algorithm: Algorithm::Fastalloc, ..RegallocOptions::default() };
    *output = regalloc2::run(&Record(&record).decode(), env, &options)?;
    Ok(())
}

fn main() -> wasmtime::Result<()> {
    let arguments = Arguments::parse();
    if let Some(path) = arguments.capture {
        let file =
            File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
        CAPTURE.get_or_init(|| Mutex::new(file));
        regalloc2::replace_allocator(capture);
    } else if let Some(allocator) = Allocator::named(&arguments.allocator) {
        ALLOCATOR.get_or_init(|| allocator);
        regalloc2::replace_allocator(allocate);
    }
    match arguments.command {
        Command::Run(command) => command.execute(),
        Command::Compile(command) => command.execute(),
        Command::Wast(command) => command.execute(),
    }
}
