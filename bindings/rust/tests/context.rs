//! The safe interface to the C library.

use phial::{
    Allocator, Class, Constraint, Context, EditKind, ErrorKind, Function, Inst, Loc, LocKind,
    Machine, Operand, Options, Value,
};

fn machine() -> Machine {
    Machine::new(vec![Class::new(vec![0, 1], 8)], vec![0b10])
}

/// A value that lives across a call, and is then needed in a subset.
fn across_a_call() -> Function {
    let mut func = Function::default();
    let value = func.add_value(0, 0);
    func.add_block(&[]);
    func.add_inst(&[Operand::writing(value)], 0, &[]);
    func.add_inst(&[], 0, &[0b11]);
    func.add_inst(&[Operand::reading(value).with(Constraint::Subset, 0)], 0, &[]);
    func
}

#[test]
fn every_allocator_spills_across_a_call() {
    let (machine, func, mut context) = (machine(), across_a_call(), Context::new());
    for allocator in Allocator::ALL {
        let mut allocation = context.run(&machine, &func, allocator.into()).unwrap();
        allocation.check().unwrap();
        let edits: Vec<_> = allocation.edits().iter().map(|it| (it.kind, it.inst)).collect();
        assert_eq!(edits, [(EditKind::Store, 1), (EditKind::Reload, 2)]);
        assert_eq!(allocation.locs()[1], Loc::reg(0, 1));
        assert_eq!((allocation.frame_size(), allocation.stats().cost), (8, 4.0));
        let ranges = allocation.ranges().unwrap();
        assert!(ranges.iter().any(|it| it.loc.kind() == LocKind::Slot && it.first_inst == 1));
    }
}

#[test]
fn duplicate_edges_are_split() {
    let mut func = Function::default();
    let [a, b, phi] = [(); 3].map(|()| func.add_value(0, 0));
    func.add_block(&[]);
    func.add_inst(&[Operand::writing(a), Operand::writing(b)], 0, &[]);
    func.add_edge(1, &[a]);
    func.add_edge(1, &[b]);
    func.add_block(&[phi]);
    func.add_inst(&[Operand::reading(phi)], 0, &[]);

    let (machine, mut context) = (machine(), Context::new());
    let allocation = context.run(&machine, &func, Options::default()).unwrap();
    let last = allocation.splits().last().unwrap();
    assert_eq!((last.first_edit + last.num_edits) as usize, allocation.edge_edits().len());
}

#[test]
fn indices_out_of_range_are_errors() {
    let damages: [fn(&mut Function); 8] = [
        |func| func.operands[1].value = 1 << 30,
        |func| func.operands[1].arg = 1,
        |func| func.values[0].cls = 1,
        |func| func.insts[2].num_operands = 1000,
        |func| func.insts[1].clobbers = 2,
        |func| func.blocks[0].num_insts = u32::MAX,
        |func| _ = func.add_edge(1, &[]),
        |func| func.clear(),
    ];
    let (machine, mut context) = (machine(), Context::new());
    for damage in damages {
        let mut func = across_a_call();
        damage(&mut func);
        let error = context.run(&machine, &func, Options::default()).err().unwrap();
        assert_eq!(error.kind, ErrorKind::Input, "{error}");
    }
    assert!(context.run(&Machine::default(), &across_a_call(), Options::default()).is_err());
    assert!(context.run(&machine, &across_a_call(), Options::default()).is_ok());
}

#[test]
fn a_dump_states_the_machine_once() {
    let (machine, func, mut context) = (machine(), across_a_call(), Context::new());
    let mut text = Vec::new();
    context.dump(&machine, &func, &mut text).unwrap();
    context.run(&machine, &func, Options::default()).unwrap().dump(&mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    let count = |word| text.lines().filter(|line| line.starts_with(word)).count();
    assert_eq!((count("machine"), count("function")), (1, 2), "{text}");
}

#[test]
fn an_invoke_has_a_stack_map_and_effects_by_edge() {
    let mut func = Function::default();
    let object = func.add_value(0, Value::REFERENCE);
    let field = func.add_value(0, Value::INTERIOR);
    func.set_anchor(field, object);
    func.add_block(&[]);
    let result = func.add_value(0, 0);
    func.add_inst(&[Operand::writing(object), Operand::writing(field)], 0, &[]);
    let invoke = func.add_inst(&[Operand::writing(result).fixed(0)], Inst::SAFEPOINT, &[0b01]);
    func.add_edge(1, &[]);
    func.set_edge_def(0);
    func.add_edge(2, &[]);
    func.set_edge_clobbers(&[0b11]);
    func.add_block(&[]);
    func.add_inst(&[Operand::reading(result)], 0, &[]);
    func.add_block(&[]);
    func.add_inst(&[Operand::reading(field).with(Constraint::Anywhere, 0)], 0, &[]);

    let (machine, mut context) = (machine(), Context::new());
    for allocator in Allocator::ALL {
        let mut allocation = context.run(&machine, &func, allocator.into()).unwrap();
        allocation.check().unwrap();
        let [map] = allocation.stack_maps() else { panic!("there is one safepoint") };
        assert_eq!((map.inst, map.num_roots), (invoke, 2));
        let root_of = |value| *allocation.roots().iter().find(|it| it.value == value).unwrap();
        assert_eq!(root_of(field).base, root_of(object).loc);
        assert_eq!(root_of(field).loc.kind(), LocKind::Slot);
    }
}
