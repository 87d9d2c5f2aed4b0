//! What depends only on the `MachineEnv`, and so is worked out once for many functions.

use regalloc2::{
    MachineEnv, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, RegClass, VReg,
};

use crate::{Class, Constraint, MAX_REGS, Machine, Operand, Role};

const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];

/// regalloc2 packs a vreg into the low half of an operand, and all else into this many bits above.
const SHAPE_BITS: u32 = 11;
const NUM_SHAPES: usize = 1 << SHAPE_BITS;
const NUM_LIMITS: u32 = MAX_REGS.ilog2() + 1;
const MAX_REUSED_INDEX: usize = 31;

/// An operand without its vreg. Looking it up takes no branch, where decoding it takes several
/// that cannot be predicted.
#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub struct Shape {
    pub role: Role,
    pub constraint: Constraint,
    pub arg: u16,
    pub cls: u8,
    /// Any of this type's constants.
    pub traits: u8,
}

impl Shape {
    pub const DEFINES: u8 = 1;
    pub const TIED: u8 = 2;
    /// A use that phial would not let a def be tied to.
    pub const LOOSE: u8 = 4;
    /// Its class has no register to allocate.
    pub const NO_REGS: u8 = 8;

    #[inline]
    pub fn of_value(self, value: u32) -> Operand {
        Operand { value, role: self.role, constraint: self.constraint, arg: self.arg }
    }
}

pub struct Target {
    env: MachineEnv,
    /// For each class, how many of regalloc2's slots a value takes, or 0 if it has no registers.
    slot_sizes: [u32; 3],
    pub named_by_last_slot: bool,
    pub machine: Machine,
    pub allocatable: PRegSet,
    pub fixed_stack: PRegSet,
    shapes: Box<[Shape; NUM_SHAPES]>,
}

impl Target {
    /// Returns the target in `cache`, after replacing it if it is not the one that `func` is for.
    pub fn reuse<'a, F: regalloc2::Function + ?Sized>(
        cache: &'a mut Option<Self>,
        func: &F,
        env: &MachineEnv,
    ) -> &'a Self {
        // Cranelift panics when it is asked about a class that it does not use.
        let allocatable = PRegSet::from(env);
        let slot_sizes = CLASSES.map(|class| match allocatable.is_empty(class) {
            true => 0,
            false => func.spillslot_size(class) as u32,
        });
        let named_by_last_slot = func.multi_spillslot_named_by_last_slot();
        cache.take_if(|known| {
            known.env.preferred_regs_by_class != env.preferred_regs_by_class
                || known.env.non_preferred_regs_by_class != env.non_preferred_regs_by_class
                || known.env.fixed_stack_slots != env.fixed_stack_slots
                || (known.slot_sizes, known.named_by_last_slot) != (slot_sizes, named_by_last_slot)
        });
        cache.get_or_insert_with(|| Self::new(env, slot_sizes, named_by_last_slot))
    }

    fn new(env: &MachineEnv, slot_sizes: [u32; 3], named_by_last_slot: bool) -> Self {
        let num_classes = slot_sizes.iter().rposition(|&size| size != 0).unwrap_or(0) + 1;
        let classes = (0..num_classes).map(|cls| describe_class(env, cls, slot_sizes[cls]));
        let limits = (0..NUM_LIMITS).map(|log| u64::MAX >> (MAX_REGS - (1 << log)));
        let mut target = Self {
            env: env.clone(),
            slot_sizes,
            named_by_last_slot,
            machine: Machine::new(classes.collect(), limits.collect()),
            allocatable: env.into(),
            fixed_stack: env.fixed_stack_slots.iter().copied().collect(),
            shapes: Box::new([Shape::default(); NUM_SHAPES]),
        };
        for operand in CLASSES.into_iter().flat_map(every_shape) {
            assert_eq!(operand.bits() as u32, 0, "regalloc2 has changed its operands");
            target.shapes[(operand.bits() >> 32) as usize] = target.describe_operand(operand);
        }
        target
    }

    #[inline]
    pub fn shape(&self, operand: regalloc2::Operand) -> Shape {
        self.shapes[(operand.bits() >> 32) as usize % NUM_SHAPES]
    }

    /// How far the slot that names a value of class `cls` is from the value's first.
    #[inline]
    pub fn slot_bias(&self, cls: u8) -> u32 {
        match self.named_by_last_slot {
            true => self.slot_sizes[usize::from(cls)] - 1,
            false => 0,
        }
    }

    fn describe_operand(&self, operand: regalloc2::Operand) -> Shape {
        let (constraint, arg) = match operand.constraint() {
            OperandConstraint::Any => (Constraint::Any, 0),
            OperandConstraint::Reg => (Constraint::Reg, 0),
            OperandConstraint::Stack => (Constraint::Memory, 0),
            OperandConstraint::FixedReg(reg) if self.fixed_stack.contains(reg) => {
                (Constraint::Stack, reg.index())
            }
            OperandConstraint::FixedReg(reg) => (Constraint::Fixed, reg.hw_enc()),
            OperandConstraint::Reuse(index) => (Constraint::Tied, index),
            OperandConstraint::Limit(end) => (Constraint::Subset, end.ilog2() as usize),
        };
        let (role, mut traits) = match (operand.kind(), operand.pos(), constraint) {
            (OperandKind::Def, _, Constraint::Tied) => (Role::Def, Shape::DEFINES | Shape::TIED),
            (OperandKind::Def, OperandPos::Late, _) => (Role::Def, Shape::DEFINES),
            (OperandKind::Def, OperandPos::Early, _) => (Role::EarlyDef, Shape::DEFINES),
            (OperandKind::Use, OperandPos::Late, _) => (Role::LateUse, Shape::LOOSE),
            (OperandKind::Use, OperandPos::Early, Constraint::Any) => (Role::Use, Shape::LOOSE),
            (OperandKind::Use, OperandPos::Early, _) => (Role::Use, 0),
        };
        if self.allocatable.is_empty(operand.class()) {
            traits |= Shape::NO_REGS;
        }
        Shape { role, constraint, arg: arg as u16, cls: operand.class() as u8, traits }
    }
}

/// Sizes are given in regalloc2's slots, not in bytes, so that an offset is a slot's number.
fn describe_class(env: &MachineEnv, cls: usize, slot_size: u32) -> Class {
    if slot_size == 0 {
        // It only holds the place of a later class: `Shape::NO_REGS` keeps values out of it.
        return Class::new(vec![0], 1);
    }
    let (first, last) = (env.preferred_regs_by_class[cls], env.non_preferred_regs_by_class[cls]);
    let order = first.into_iter().chain(last).map(|reg| reg.hw_enc() as u8);
    Class {
        num_regs: MAX_REGS,
        callee_saved: if CLASSES[cls] == RegClass::Int { masks(last)[cls] } else { 0 },
        ..Class::new(order.collect(), slot_size)
    }
}

/// One mask for each class.
pub fn masks(regs: PRegSet) -> [u64; 3] {
    let mut masks = [0; 3];
    for reg in regs {
        masks[reg.class() as usize] |= 1 << reg.hw_enc();
    }
    masks
}

/// Every operand that names vreg 0 of `class`.
fn every_shape(class: RegClass) -> impl Iterator<Item = regalloc2::Operand> {
    use {OperandConstraint::*, OperandKind::*, OperandPos::*};
    [Any, Reg, Stack]
        .into_iter()
        .chain((0..=PReg::MAX).map(move |reg| FixedReg(PReg::new(reg, class))))
        .chain((0..=MAX_REUSED_INDEX).map(Reuse))
        .chain((0..NUM_LIMITS).map(|log| Limit(1 << log)))
        .flat_map(move |constraint| {
            [(Use, Early), (Use, Late), (Def, Early), (Def, Late)].map(|(kind, pos)| {
                regalloc2::Operand::new(VReg::new(0, class), constraint, kind, pos)
            })
        })
}
