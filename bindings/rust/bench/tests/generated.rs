//! The capture format and the cost, on functions from regalloc2's generator.

use arbitrary::Unstructured;
use phial::Allocator;
use phial::adapter::Adapter;
use phial_bench::capture::{record, records};
use phial_bench::cost::Pricer;
use regalloc2::Output;
use regalloc2::fuzzing::func::{Func, Options, machine_env};

/// Up to six blocks make loops, but few that are irreducible, whose depth is a matter of choice.
fn functions() -> Vec<Func> {
    let options =
        Options { fixed_regs: true, clobbers: true, num_blocks: 1..=6, ..Options::DEFAULT };
    let generate = |seed: u32| {
        let bytes = (1..4000)
            .map(|index: u32| ((seed + index * index).wrapping_mul(0x9e37_79b9) >> 24) as u8);
        let bytes: Vec<u8> = bytes.collect();
        Func::arbitrary_with_options(&mut Unstructured::new(&bytes), &options).ok()
    };
    let functions: Vec<Func> = (0..200).filter_map(generate).collect();
    assert!(functions.len() > 50);
    functions
}

#[test]
fn a_capture_gives_the_same_functions_back() {
    let (functions, env) = (functions(), machine_env());
    let file: Vec<u8> = functions.iter().flat_map(|func| record(func, &env)).collect();
    assert_eq!(records(&file).count(), functions.len());
    for (saved, func) in records(&file).zip(&functions) {
        let decoded = saved.decode();
        assert_eq!(record(&decoded, &decoded.env), saved.0);
        let (mut first, mut second) = (Adapter::new(), Adapter::new());
        assert_eq!(
            first.translate(func, &env).unwrap().1,
            second.translate(&decoded, &decoded.env).unwrap().1
        );
    }
}

#[test]
fn the_cost_is_the_one_that_the_library_reports() {
    let (env, mut adapter, mut output) = (machine_env(), Adapter::new(), Output::default());
    for func in functions() {
        for allocator in Allocator::ALL {
            let stats = adapter.run(&func, &env, allocator.into(), &mut output).unwrap();
            let cost = Pricer::new(&func, &env).price(&output, env.non_preferred_regs_by_class[0]);
            assert_eq!(cost.total() as f64, stats.cost, "{func:?}");
        }
    }
}
