//! Prices, checks and times the allocators on the functions of one capture.

use std::error::Error;
use std::hint::black_box;
use std::{env, fs, process};

use phial::Stats;
use phial_bench::capture::Captured;
use phial_bench::cost::{Cost, Pricer, cranelift_callee_saved};
use regalloc2::{Function, Output};

use crate::Options;
use crate::contender::{Contender, Contexts, check};
use crate::sample::{SIZES, size_class};

/// `Options::contenders` starts with these two.
pub const ION: usize = 0;
pub const SCAN: usize = 1;

/// Nanoseconds of CPU time, for each size class.
pub type Times = [f64; SIZES.len()];

/// One allocator's figures on one capture.
#[derive(Clone, Copy, Default)]
pub struct Score {
    pub cost: Cost,
    /// Of the allocator alone.
    pub times: Times,
}

/// A function on which `scan` costs more than Ion.
pub struct Loss {
    /// In the sample, as `--show` takes it.
    pub function: usize,
    pub num_insts: usize,
    pub ion: u64,
    pub scan: u64,
}

pub struct Measurement {
    pub name: String,
    pub num_functions: usize,
    pub num_insts: [usize; SIZES.len()],
    /// In the order of `Options::contenders`.
    pub scores: Vec<Score>,
    /// Of `scan` and the adapter together.
    pub adapted_times: Times,
    pub losses: Vec<Loss>,
    pub failures: usize,
}

/// `funcs` are sorted by size class.
pub fn measure(
    name: &str,
    funcs: &[Captured],
    options: &Options,
    contexts: &mut Contexts,
) -> Result<Measurement, Box<dyn Error>> {
    let mut result = Measurement {
        name: name.into(),
        num_functions: funcs.len(),
        num_insts: Default::default(),
        scores: vec![Score::default(); options.contenders.len()],
        adapted_times: Times::default(),
        losses: Vec::new(),
        failures: 0,
    };
    // This also warms the contexts.
    for (index, func) in funcs.iter().enumerate() {
        let pricer = Pricer::new(func, &func.env);
        let mut totals = Vec::new();
        for (&contender, score) in options.contenders.iter().zip(&mut result.scores) {
            match price(contender, func, &pricer, options, contexts) {
                Ok(cost) => {
                    score.cost += cost;
                    totals.push(cost.total());
                }
                Err(error) => {
                    eprintln!("{name}, function {index}, {}: {error}", contender.name());
                    save_failure(&format!("{name}-{index}"), func, contexts)?;
                    result.failures += 1;
                }
            }
        }
        if totals.len() == options.contenders.len() && totals[SCAN] > totals[ION] {
            let (num_insts, ion, scan) = (func.num_insts(), totals[ION], totals[SCAN]);
            result.losses.push(Loss { function: index, num_insts, ion, scan });
        }
    }

    let class_of = |func: &Captured| size_class(func.num_insts());
    for batch in funcs.chunk_by(|a, b| class_of(a) == class_of(b)) {
        let class = class_of(&batch[0]);
        result.num_insts[class] = batch.iter().map(Captured::num_insts).sum();
        if options.rounds > 0 {
            let (times, adapted) = time_batch(batch, options, contexts)?;
            result.adapted_times[class] = adapted;
            for (score, time) in result.scores.iter_mut().zip(times) {
                score.times[class] = time;
            }
        }
    }
    Ok(result)
}

fn price(
    contender: Contender,
    func: &Captured,
    pricer: &Pricer<Captured>,
    options: &Options,
    contexts: &mut Contexts,
) -> Result<Cost, Box<dyn Error>> {
    let (output, stats) = contexts.run(contender, func)?;
    if options.checked.contains(&contender) {
        check(func, output)?;
    }
    if let Some(stats) = stats {
        confirm_cost(stats, func, pricer, output)?;
    }
    Ok(pricer.price(output, cranelift_callee_saved(&func.env)))
}

/// The library prices its own results, by other code, and is told only of integer saves.
fn confirm_cost(
    stats: Stats,
    func: &Captured,
    pricer: &Pricer<Captured>,
    output: &Output,
) -> Result<(), String> {
    let cost = pricer.price(output, func.env.non_preferred_regs_by_class[0]).total();
    match cost as f64 == stats.cost {
        true => Ok(()),
        false => Err(format!("the cost is {cost}, but phial says {}", stats.cost)),
    }
}

fn save_failure(
    name: &str,
    func: &Captured,
    contexts: &mut Contexts,
) -> Result<(), Box<dyn Error>> {
    let path = env::temp_dir().join(format!("phial-{}-{name}.ra", process::id()));
    let mut text = Vec::new();
    contexts.dump(func, &mut text)?;
    fs::write(&path, text)?;
    eprintln!("    saved in {}", path.display());
    Ok(())
}

/// The allocators take turns at the whole batch. Returns each one's median, and that of `scan` with
/// the adapter. Alone, phial's allocators read functions that were translated beforehand.
fn time_batch(
    batch: &[Captured],
    options: &Options,
    contexts: &mut Contexts,
) -> Result<(Vec<f64>, f64), Box<dyn Error>> {
    let machine = contexts.adapter.translate(&batch[0], &batch[0].env)?.0.clone();
    let mut translated = Vec::new();
    for func in batch {
        let (own_machine, func) = contexts.adapter.translate(func, &func.env)?;
        if own_machine.classes() != machine.classes() {
            return Err("a capture must be for one machine".into());
        }
        translated.push(func.clone());
    }

    let time_whole = |contender, contexts: &mut Contexts| {
        cpu_time(|| batch.iter().for_each(|func| _ = black_box(contexts.run(contender, func))))
    };
    let mut times = vec![Vec::new(); options.contenders.len()];
    let mut adapted = Vec::new();
    for _ in 0..options.rounds {
        for (&contender, times) in options.contenders.iter().zip(&mut times) {
            times.push(match contender {
                Contender::Phial(allocator) => cpu_time(|| {
                    for func in &translated {
                        _ = black_box(contexts.phial.run(&machine, func, allocator.into()));
                    }
                }),
                _ => time_whole(contender, contexts),
            });
        }
        adapted.push(time_whole(Contender::SCAN, contexts));
    }
    Ok((times.into_iter().map(median).collect(), median(adapted)))
}

pub fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// The nanoseconds of CPU time that `work` takes.
pub fn cpu_time(work: impl FnOnce()) -> f64 {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: it only writes `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
    };
    let start = now();
    work();
    now() - start
}
