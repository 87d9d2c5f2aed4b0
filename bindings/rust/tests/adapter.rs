//! The adapter, judged by regalloc2's own checker.

mod support;

use std::env;

use arbitrary::Unstructured;
use phial::adapter::Adapter;
use phial::{Allocator, ErrorKind};
use regalloc2::checker::Checker;
use regalloc2::fuzzing::func::{Func, Options, machine_env};
use regalloc2::{
    Allocation, Function, Inst, MachineEnv, Operand, OperandConstraint, OperandKind, OperandPos,
    Output, PReg, PRegSet, ProgPoint, RegClass, VReg,
};

use support::{TestFunc, small_env};

fn int(index: usize) -> VReg {
    VReg::new(index, RegClass::Int)
}

fn reg(index: usize) -> PReg {
    PReg::new(index, RegClass::Int)
}

fn allocate(
    adapter: &mut Adapter,
    allocator: Allocator,
    func: &impl Function,
    env: &MachineEnv,
) -> Result<Output, String> {
    let mut output = Output::default();
    adapter.run(func, env, allocator.into(), &mut output).map_err(|error| error.to_string())?;
    let mut checker = Checker::new(func, env);
    checker.prepare(&output);
    checker.run().map_err(|errors| format!("{errors:?}"))?;
    Ok(output)
}

/// Each allocator's result, checked.
fn outputs(func: &TestFunc, env: &MachineEnv) -> [Output; Allocator::ALL.len()] {
    Allocator::ALL.map(|allocator| {
        allocate(&mut Adapter::new(), allocator, func, env)
            .unwrap_or_else(|error| panic!("{}: {error}", allocator.name()))
    })
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().expect(name))
}

/// SplitMix64.
fn random_bytes(mut state: u64, count: usize) -> Vec<u8> {
    let words = std::iter::repeat_with(|| {
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    });
    words.flat_map(u64::to_le_bytes).take(count).collect()
}

fn assert_labels_are_sorted_and_disjoint(output: &Output) {
    assert!(output.debug_locations.iter().all(|(_, from, to, _)| from < to));
    for pair in output.debug_locations.windows(2) {
        assert!((pair[0].0, pair[0].2) <= (pair[1].0, pair[1].1), "{pair:?}");
    }
}

/// Runs every allocator, in one warm adapter, on functions from regalloc2's generator.
fn try_generated(options: Options, env: &MachineEnv) {
    let mut adapter = Adapter::new();
    let mut left = setting("PHIAL_TEST_RUNS", 100);
    for seed in setting("PHIAL_TEST_SEED", 1).. {
        let bytes = random_bytes(seed, 1 << 14);
        // The generator gives up when it finds no argument of the right class for an edge.
        let Ok(func) = Func::arbitrary_with_options(&mut Unstructured::new(&bytes), &options)
        else {
            continue;
        };
        for allocator in Allocator::ALL {
            let output = allocate(&mut adapter, allocator, &func, env).unwrap_or_else(|error| {
                panic!("PHIAL_TEST_SEED={seed}, {}: {error}", allocator.name())
            });
            assert_labels_are_sorted_and_disjoint(&output);
        }
        left = left.saturating_sub(1);
        if left == 0 {
            break;
        }
    }
}

#[test]
fn generated_functions_with_every_constraint() {
    let options = Options {
        reused_inputs: true,
        fixed_regs: true,
        fixed_nonallocatable: true,
        clobbers: true,
        callsite_ish_constraints: true,
        num_blocks: 1..=20,
        ..Options::DEFAULT
    };
    try_generated(options, &machine_env());
}

#[test]
fn generated_functions_under_pressure() {
    let options = Options {
        reused_inputs: true,
        fixed_nonallocatable: true,
        num_blocks: 1..=20,
        num_uses_per_inst: 0..=3,
        ..Options::DEFAULT
    };
    try_generated(options, &small_env(4));
}

#[test]
fn limit_and_stack_constraints() {
    let using = |constraint| Operand::new(int(0), constraint, OperandKind::Use, OperandPos::Early);
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[Operand::reg_fixed_def(int(0), reg(3))]);
    func.inst(&[using(OperandConstraint::Limit(2))]);
    func.inst(&[using(OperandConstraint::Stack)]);
    for output in outputs(&func, &small_env(4)) {
        assert!(output.allocs[1].as_reg().unwrap().hw_enc() < 2);
        assert!(output.allocs[2].is_stack());
    }
}

#[test]
fn a_tie_follows_its_input_past_a_reserved_register() {
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[Operand::any_def(int(0))]);
    let reserved = Operand::fixed_nonallocatable(reg(40));
    func.inst(&[reserved, Operand::any_use(int(0)), Operand::reg_reuse_def(int(1), 1), reserved]);
    func.inst(&[Operand::reg_use(int(0)), Operand::reg_use(int(1))]);
    for output in outputs(&func, &small_env(4)) {
        let allocs = output.inst_allocs(Inst::new(1));
        let reserved = Allocation::reg(reg(40));
        assert_eq!(allocs, [reserved, allocs[1], allocs[1], reserved]);
    }
}

#[test]
fn a_late_use_outlives_defs_and_clobbers() {
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[Operand::reg_fixed_def(int(0), reg(0))]);
    func.inst(&[Operand::reg_use_at_end(int(0)), Operand::reg_fixed_def(int(1), reg(0))]);
    func.clobbering([reg(1)]).inst(&[]);
    for output in outputs(&func, &small_env(3)) {
        assert_eq!(output.allocs[1], Allocation::reg(reg(2)));
    }
}

#[test]
fn repeated_defs_share_a_place() {
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[0, 1, 0].map(|index| Operand::reg_def(int(index))));
    func.inst(&[Operand::reg_use(int(0)), Operand::reg_use(int(1))]);
    for output in outputs(&func, &small_env(2)) {
        assert_eq!(output.allocs[0], output.allocs[2]);
    }
}

#[test]
fn a_call_that_can_throw_defines_values_on_both_edges() {
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[Operand::reg_def(int(0))]);
    func.inst(&[Operand::reg_fixed_def(int(1), reg(0)), Operand::any_def(int(2))]);
    func.clobbering([reg(1), reg(2)]).edge(1, &[int(1), int(2)]).edge(2, &[int(1)]);
    func.block(&[int(3), int(4)]).inst(&[0, 3, 4].map(|index| Operand::reg_use(int(index))));
    func.block(&[int(5)]).inst(&[Operand::reg_use(int(0)), Operand::reg_fixed_use(int(5), reg(2))]);
    for output in outputs(&func, &small_env(3)) {
        assert!(output.inst_allocs(Inst::new(1))[1].is_stack());
    }
}

#[test]
fn wide_values_take_aligned_slots_of_their_own() {
    let values = [int(0), VReg::new(1, RegClass::Float), int(2), VReg::new(3, RegClass::Float)];
    let on_stack =
        |vreg| Operand::new(vreg, OperandConstraint::Stack, OperandKind::Use, OperandPos::Early);
    for named_by_last_slot in [false, true] {
        let mut func = TestFunc::default();
        func.named_by_last_slot = named_by_last_slot;
        func.block(&[]).inst(&values.map(Operand::reg_def)).inst(&values.map(on_stack));
        for output in outputs(&func, &small_env(2)) {
            let mut taken = vec![false; output.num_spillslots];
            for (vreg, alloc) in values.iter().zip(output.inst_allocs(Inst::new(1))) {
                let (size, named) = (func.spillslot_size(vreg.class()), alloc.index());
                let first = if named_by_last_slot { named + 1 - size } else { named };
                assert_eq!(first % size, 0);
                assert!(!taken[first..first + size].contains(&true));
                taken[first..first + size].fill(true);
            }
        }
    }
}

#[test]
fn a_clobbered_stack_argument_is_saved_first() {
    let env = MachineEnv { fixed_stack_slots: vec![reg(32)], ..small_env(2) };
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[Operand::reg_fixed_def(int(0), reg(32))]);
    func.inst(&[]).clobbering([reg(0), reg(1), reg(32)]);
    func.inst(&[Operand::reg_use(int(0))]);
    for output in outputs(&func, &env) {
        assert!(output.num_spillslots > 0);
    }
}

#[test]
fn the_entry_need_not_come_first() {
    let mut func = TestFunc::default();
    func.entry = 1;
    func.block(&[int(0)]).inst(&[Operand::reg_fixed_use(int(0), reg(0))]);
    func.block(&[]).inst(&[Operand::reg_fixed_def(int(1), reg(1))]).inst(&[]).edge(0, &[int(1)]);
    for output in outputs(&func, &small_env(2)) {
        assert_eq!(output.inst_alloc_offsets, [0, 1, 2]);
    }
}

#[test]
fn a_label_follows_its_value_to_the_stack() {
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[Operand::reg_def(int(0))]);
    func.inst(&[]).clobbering([reg(0), reg(1)]);
    func.inst(&[Operand::reg_fixed_use(int(0), reg(1))]).inst(&[]);
    func.labels = vec![(int(0), Inst::new(0), Inst::new(4), 7)];
    for output in outputs(&func, &small_env(2)) {
        let place_at = |inst| {
            let point = ProgPoint::before(Inst::new(inst));
            let mut locations = output.debug_locations.iter();
            locations.find(|it| it.0 == 7 && (it.1..it.2).contains(&point)).map(|it| it.3)
        };
        assert_eq!(place_at(0), None);
        assert!(place_at(1).unwrap().is_stack());
        assert!([place_at(1), Some(Allocation::reg(reg(1)))].contains(&place_at(2)));
    }
}

#[test]
fn errors_name_the_instruction_and_leave_the_adapter_usable() {
    let mut env = small_env(2);
    env.preferred_regs_by_class[RegClass::Float as usize] = PRegSet::empty();
    env.non_preferred_regs_by_class[RegClass::Float as usize] = PRegSet::empty();
    let too_many = [0, 1, 2].map(|index| Operand::reg_def(int(index)));
    let no_registers = [Operand::reg_def(VReg::new(0, RegClass::Float))];
    let no_such_vreg = [Operand::reg_use(int(TestFunc::NUM_VREGS))];

    let mut adapter = Adapter::new();
    for operands in [&too_many[..], &no_registers, &no_such_vreg] {
        let mut func = TestFunc::default();
        func.block(&[]).inst(&[]).inst(operands).inst(&[]);
        let result = adapter.run(&func, &env, Default::default(), &mut Output::default());
        let error = result.unwrap_err();
        assert_eq!((error.kind, error.inst), (ErrorKind::Input, Some(1)), "{error}");
    }
    let mut func = TestFunc::default();
    func.block(&[]).inst(&too_many).inst(&[]);
    allocate(&mut adapter, Allocator::Scan, &func, &small_env(3)).unwrap();
}

#[test]
fn a_critical_edge_that_needs_moves_is_refused() {
    let mut func = TestFunc::default();
    func.block(&[]).inst(&[Operand::reg_def(int(0)), Operand::reg_def(int(1))]);
    func.edge(1, &[int(0)]).edge(1, &[int(1)]);
    func.block(&[int(2)]).inst(&[Operand::reg_use(int(2))]);
    let error = allocate(&mut Adapter::new(), Allocator::Scan, &func, &small_env(2)).unwrap_err();
    assert_eq!(error, "an edge to block 1 needs a block of its own");
}
