//! The cost of an allocation, whoever made it.
//!
//! Moves count once; stores, reloads and memory operands twice; each is weighted by 10 to its loop
//! depth, at most 1,000. A callee-saved register that is used costs a store and a reload.

use std::ops::AddAssign;

use regalloc2::{
    Allocation, Block, Edit, Function, InstOrEdit, MachineEnv, Operand, OperandConstraint,
    OperandKind, Output, PRegSet, RegClass,
};

const MAX_DEPTH: u32 = 3;
const MEMORY_COST: u64 = 2;

/// A cost, by what it is spent on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub moves: u64,
    pub stores: u64,
    pub reloads: u64,
    pub memory_operands: u64,
    pub saves: u64,
}

impl Cost {
    /// The names of the [`parts`](Self::parts).
    pub const PARTS: [&str; 5] = ["moves", "stores", "reloads", "operands", "saves"];

    pub fn parts(self) -> [u64; 5] {
        [self.moves, self.stores, self.reloads, self.memory_operands, self.saves]
    }

    pub fn total(self) -> u64 {
        self.parts().iter().sum()
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.moves += other.moves;
        self.stores += other.stores;
        self.reloads += other.reloads;
        self.memory_operands += other.memory_operands;
        self.saves += other.saves;
    }
}

/// Prices allocations of one function.
pub struct Pricer<'a, F> {
    func: &'a F,
    env: &'a MachineEnv,
    depths: Vec<u32>,
}

impl<'a, F: Function> Pricer<'a, F> {
    pub fn new(func: &'a F, env: &'a MachineEnv) -> Self {
        Self { func, env, depths: loop_depths(func) }
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.depths[block.index()]
    }

    /// A register of `callee_saved` is paid for if it is written, or if it is an integer register
    /// that is clobbered. AArch64's calls clobber v8 to v15 only in the halves that nobody saves.
    pub fn price(&self, output: &Output, callee_saved: PRegSet) -> Cost {
        let reg_of = |alloc: Allocation| {
            alloc.as_reg().filter(|reg| !self.env.fixed_stack_slots.contains(reg))
        };
        let mut cost = Cost::default();
        let (mut written, mut clobbered) = (PRegSet::empty(), PRegSet::empty());
        for block in (0..self.func.num_blocks()).map(Block::new) {
            let weight = 10u64.pow(self.depth(block).min(MAX_DEPTH));
            for item in output.block_insts_and_edits(self.func, block) {
                match item {
                    InstOrEdit::Edit(&Edit::Move { from, to }) => {
                        match (reg_of(from), reg_of(to)) {
                            _ if from == to => {}
                            (Some(_), Some(_)) => cost.moves += weight,
                            (Some(_), None) => cost.stores += MEMORY_COST * weight,
                            (None, _) => cost.reloads += MEMORY_COST * weight,
                        }
                        reg_of(to).into_iter().for_each(|reg| written.add(reg));
                    }
                    InstOrEdit::Inst(inst) => {
                        clobbered.union_from(self.func.inst_clobbers(inst));
                        for (operand, &alloc) in
                            self.func.inst_operands(inst).iter().zip(output.inst_allocs(inst))
                        {
                            match reg_of(alloc) {
                                Some(reg) if operand.kind() == OperandKind::Def => written.add(reg),
                                Some(_) => {}
                                // A fixed stack location is not the allocator's choice.
                                None if is_fixed(operand) => {}
                                None => cost.memory_operands += MEMORY_COST * weight,
                            }
                        }
                    }
                }
            }
        }
        written
            .union_from(clobbered.into_iter().filter(|reg| reg.class() == RegClass::Int).collect());
        cost.saves = 2 * MEMORY_COST * u64::from((written & callee_saved).len());
        cost
    }
}

fn is_fixed(operand: &Operand) -> bool {
    matches!(operand.constraint(), OperandConstraint::FixedReg(_))
}

/// The callee-saved registers of one of Cranelift's machines: those that it does not prefer,
/// except that x86-64, which alone has 16 floating-point registers, saves none of those.
pub fn cranelift_callee_saved(env: &MachineEnv) -> PRegSet {
    let [ints, floats, _] = env.non_preferred_regs_by_class;
    let is_x64 = (floats | env.preferred_regs_by_class[RegClass::Float as usize]).len() == 16;
    if is_x64 { ints } else { ints | floats }
}

/// A loop is a header, with the blocks after it in reverse postorder that reach an edge back to it
/// without passing it. Wasm has no irreducible flow, so these are its natural loops.
fn loop_depths(func: &impl Function) -> Vec<u32> {
    let ranks = reverse_postorder_ranks(func);
    let mut depths = vec![0; func.num_blocks()];
    let mut seen_for = vec![Block::invalid(); func.num_blocks()];
    for header in (0..func.num_blocks()).map(Block::new) {
        let inner_preds = |block| {
            let preds = func.block_preds(block).iter().copied();
            preds.filter(|pred| ranks[pred.index()] >= ranks[header.index()])
        };
        let mut pending: Vec<Block> = inner_preds(header).collect();
        if !pending.is_empty() {
            pending.push(header);
        }
        while let Some(block) = pending.pop() {
            if seen_for[block.index()] != header {
                seen_for[block.index()] = header;
                depths[block.index()] += 1;
                pending.extend(inner_preds(block));
            }
        }
    }
    depths
}

/// Unreachable blocks have none.
fn reverse_postorder_ranks(func: &impl Function) -> Vec<Option<usize>> {
    let mut ranks = vec![None; func.num_blocks()];
    let mut next_rank = func.num_blocks();
    let visit = |block: Block| (block, func.block_succs(block).iter());
    let mut path = vec![visit(func.entry_block())];
    ranks[func.entry_block().index()] = Some(0);
    while let Some((block, succs)) = path.last_mut() {
        if let Some(&succ) = succs.find(|succ| ranks[succ.index()].is_none()) {
            ranks[succ.index()] = Some(0);
            path.push(visit(succ));
        } else {
            next_rank -= 1;
            ranks[block.index()] = Some(next_rank);
            path.pop();
        }
    }
    ranks
}
