//! Runs phial's allocators and regalloc2's on the same captured functions, in one process.

mod contender;
mod inspect;
mod measure;
mod report;
mod sample;

use std::error::Error;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use contender::{Contender, Contexts};
use phial::Allocator;

const USAGE: &str = "\
usage: bench-regalloc [OPTION]... CAPTURE...
  --sample=N         keep about N instructions of each capture, not all
  --rounds=N         take the median of N timings (5); 0 takes none
  --allocators=LIST  which to run beside ion and scan (fastalloc,color,stack,best,local)
  --check=LIST       which to put through regalloc2's checker (scan,color)
  --dump=FOLDER      only write each sample in phial's text format, with Ion's figures
  --show=N           only print each allocator's result for function N of each sample";

pub struct Options {
    /// Ion, `scan`, and any others.
    contenders: Vec<Contender>,
    checked: Vec<Contender>,
    rounds: usize,
    sample: Option<usize>,
    dump: Option<PathBuf>,
    show: Option<usize>,
    captures: Vec<PathBuf>,
}

fn parse_options() -> Result<Options, String> {
    let mut others: Vec<Contender> = Contender::all().collect();
    let mut options = Options {
        contenders: vec![Contender::Ion, Contender::SCAN],
        checked: vec![Contender::SCAN, Contender::Phial(Allocator::Color)],
        rounds: 5,
        sample: None,
        dump: None,
        show: None,
        captures: Vec::new(),
    };
    for arg in std::env::args().skip(1) {
        let (name, value) = arg.split_once('=').unwrap_or((&arg, ""));
        let number = || value.parse().map_err(|_| format!("{name} needs a number"));
        let list = || value.split_terminator(',').map(Contender::named).collect::<Result<_, _>>();
        match name {
            "--sample" => options.sample = Some(number()?),
            "--rounds" => options.rounds = number()?,
            "--allocators" => others = list()?,
            "--check" => options.checked = list()?,
            "--dump" => options.dump = Some(value.into()),
            "--show" => options.show = Some(number()?),
            _ if name.starts_with('-') => return Err(format!("unknown option {name}\n{USAGE}")),
            _ => options.captures.push(arg.into()),
        }
    }
    others.retain(|other| !options.contenders.contains(other));
    options.contenders.extend(others);
    match options.captures.is_empty() {
        true => Err(format!("no capture is named\n{USAGE}")),
        false => Ok(options),
    }
}

fn run() -> Result<ExitCode, Box<dyn Error>> {
    let options = parse_options()?;
    let mut contexts = Contexts::default();
    let mut measurements = Vec::new();
    for path in &options.captures {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let funcs = sample::load(path, options.sample)?;
        if let Some(folder) = &options.dump {
            inspect::dump(&funcs, &folder.join(&*name), &mut contexts)?;
        } else if let Some(index) = options.show {
            let func = funcs.get(index).ok_or(format!("{name} has no function {index}"))?;
            for &contender in &options.contenders {
                io::stdout()
                    .write_all(inspect::show(func, contender, &mut contexts)?.as_bytes())?;
            }
        } else {
            let measurement = measure::measure(&name, &funcs, &options, &mut contexts)?;
            report::print_capture(&measurement, &options);
            measurements.push(measurement);
        }
    }
    if !measurements.is_empty() {
        report::print_summary(&measurements, &options);
    }
    let passed = measurements.iter().all(|it| it.failures == 0);
    Ok(if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("bench-regalloc: error: {error}");
        ExitCode::FAILURE
    })
}
