//! phial's `scan` beside regalloc3, on random functions for machines with overlaps and groups.
//!
//!     phial-regalloc3 [FUNCTIONS [FIRST_SEED]]
//!
//! Each result passes its own allocator's checker. A move costs 1, and a store, a reload or a memory
//! operand 2, for each machine register and each time that its block runs. Times are CPU time with
//! a warm context, as the median of five alternating runs; phial's includes validating the function.
//! Functions that regalloc3 fails to allocate are left out.

mod generate;
mod targets;
mod translate;

use phial::{Allocation, Context, EditKind, Function, LocKind, Options};
use regalloc3::RegisterAllocator;
use regalloc3::debug_utils::{self, GenericFunction, GenericRegInfo};
use regalloc3::function::Function as _;
use regalloc3::output::{Output, OutputInst};

use targets::Target;
use translate::Translator;

fn phial_cost(target: &Target, func: &Function, result: &Allocation) -> f64 {
    assert!(result.splits().is_empty(), "no edge is critical");
    let frequency = |inst: u32| {
        let after = func.blocks.partition_point(|block| block.first_inst <= inst);
        f64::from(func.blocks[after - 1].frequency)
    };
    let edits = result.edits().iter().map(|edit| {
        let each = if edit.kind == EditKind::Move { 1.0 } else { 2.0 };
        each * target.width(edit.cls) as f64 * frequency(edit.inst)
    });
    let operands = (0..).zip(&func.insts).map(|(index, inst)| {
        let locs = &result.locs()[inst.first_operand as usize..][..inst.num_operands.into()];
        2.0 * locs.iter().filter(|loc| !loc.is(LocKind::Reg)).count() as f64 * frequency(index)
    });
    edits.chain(operands).sum()
}

fn peer_cost(output: &Output<GenericFunction, GenericRegInfo>) -> f64 {
    let (func, reginfo) = (output.function(), output.reginfo());
    let cost = |inst| match inst {
        OutputInst::Inst { operand_allocs, .. } => {
            2 * operand_allocs.iter().filter(|it| it.is_memory(reginfo)).count()
        }
        OutputInst::Move { from, to, .. } => {
            1 + usize::from(from.is_memory(reginfo) || to.is_memory(reginfo))
        }
        _ => unreachable!("no value can be recomputed"),
    };
    let of_block = |block| {
        let cost: usize = output.output_insts(block).map(cost).sum();
        cost as f64 * f64::from(func.block_frequency(block))
    };
    func.blocks().map(of_block).sum()
}

fn cpu_seconds(work: impl FnOnce()) -> f64 {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the pointer is to a live timespec.
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
    };
    let start = now();
    work();
    now() - start
}

fn compare(target: &Target, seeds: std::ops::Range<u64>) {
    let translator = Translator::new(target);
    let reginfo = GenericRegInfo::parse(&translator.reginfo).unwrap();
    debug_utils::validate_reginfo(&reginfo).unwrap();
    let (mut context, mut peer) = (Context::new(), RegisterAllocator::new());
    let peer_options = regalloc3::Options::default();

    let (mut ours, mut theirs, mut costs, mut refused) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for seed in seeds {
        let func = generate::function(target, seed);
        let peer_func = GenericFunction::parse(&translator.function(&func)).unwrap();
        let mut result = context.run(&target.machine, &func, Options::default()).unwrap();
        result.check().unwrap();
        debug_utils::validate_function(&peer_func, &reginfo).unwrap();
        let Ok(output) = peer.allocate_registers(&peer_func, &reginfo, &peer_options) else {
            refused += 1;
            continue;
        };
        debug_utils::check_output(&output).unwrap();
        costs.push((phial_cost(target, &func, &result), peer_cost(&output)));
        ours.push(func);
        theirs.push(peer_func);
    }

    let mut speeds = [0.0; 5].map(|_| {
        let our_time = cpu_seconds(|| {
            for func in &ours {
                context.run(&target.machine, func, Options::default()).unwrap();
            }
        });
        let their_time = cpu_seconds(|| {
            for func in &theirs {
                peer.allocate_registers(func, &reginfo, &peer_options).unwrap();
            }
        });
        their_time / our_time
    });
    speeds.sort_by(f64::total_cmp);

    // One is added to each cost, since either may be 0.
    let ratios = costs.iter().map(|(ours, theirs)| ((ours + 1.0) / (theirs + 1.0)).ln());
    let mean = (ratios.sum::<f64>() / costs.len() as f64).exp();
    let total = costs.iter().map(|it| it.0).sum::<f64>() / costs.iter().map(|it| it.1).sum::<f64>();
    let insts: usize = ours.iter().map(|func| func.insts.len()).sum();
    println!(
        "{:<8} {insts:>12} {:>6.1}x {total:>11.2} {mean:>15.2} {refused:>9}",
        target.name, speeds[2]
    );
}

fn main() {
    let number = |n, default| {
        std::env::args().nth(n).map_or(default, |text| text.parse().expect("expected a number"))
    };
    let (count, first) = (number(1, 300), number(2, 0));
    println!("machine  instructions   speed  total cost  geometric mean  left out");
    for target in targets::all() {
        compare(&target, first..first + count);
    }
}
