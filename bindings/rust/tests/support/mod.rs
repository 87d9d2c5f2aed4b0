//! Functions written by hand, for what regalloc2's generator does not make.

use regalloc2::{
    Block, Function, Inst, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg,
};

/// `count` registers in each class, of which the last is not preferred.
pub fn small_env(count: usize) -> MachineEnv {
    let regs = |numbers: std::ops::Range<usize>| {
        [RegClass::Int, RegClass::Float, RegClass::Vector]
            .map(|class| numbers.clone().map(|number| PReg::new(number, class)).collect())
    };
    MachineEnv {
        preferred_regs_by_class: regs(0..count - 1),
        non_preferred_regs_by_class: regs(count - 1..count),
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

#[derive(Default)]
struct TestBlock {
    insts: std::ops::Range<usize>,
    params: Vec<VReg>,
    succs: Vec<Block>,
    args: Vec<Vec<VReg>>,
}

/// Each block's last instruction is its terminator.
#[derive(Default)]
pub struct TestFunc {
    pub entry: usize,
    pub named_by_last_slot: bool,
    pub labels: Vec<(VReg, Inst, Inst, u32)>,
    blocks: Vec<TestBlock>,
    insts: Vec<(Vec<Operand>, PRegSet)>,
}

impl TestFunc {
    pub const NUM_VREGS: usize = 10;

    pub fn block(&mut self, params: &[VReg]) -> &mut Self {
        let insts = self.insts.len()..self.insts.len();
        self.blocks.push(TestBlock { insts, params: params.into(), ..TestBlock::default() });
        self
    }

    pub fn inst(&mut self, operands: &[Operand]) -> &mut Self {
        self.insts.push((operands.into(), PRegSet::empty()));
        self.blocks.last_mut().unwrap().insts.end += 1;
        self
    }

    /// Applies to the last instruction.
    pub fn clobbering(&mut self, regs: impl IntoIterator<Item = PReg>) -> &mut Self {
        self.insts.last_mut().unwrap().1 = regs.into_iter().collect();
        self
    }

    pub fn edge(&mut self, target: usize, args: &[VReg]) -> &mut Self {
        let block = self.blocks.last_mut().unwrap();
        block.succs.push(Block::new(target));
        block.args.push(args.into());
        self
    }

    fn block_ended_by(&self, inst: Inst) -> Option<&TestBlock> {
        self.blocks.iter().find(|block| block.insts.end == inst.index() + 1)
    }
}

impl Function for TestFunc {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn num_vregs(&self) -> usize {
        Self::NUM_VREGS
    }

    fn entry_block(&self) -> Block {
        Block::new(self.entry)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(Inst::new(insts.start), Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].succs
    }

    fn block_preds(&self, _: Block) -> &[Block] {
        unreachable!("neither the adapter nor the checker asks")
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn branch_blockparams(&self, block: Block, _: Inst, succ: usize) -> &[VReg] {
        &self.blocks[block.index()].args[succ]
    }

    fn is_ret(&self, inst: Inst) -> bool {
        self.block_ended_by(inst).is_some_and(|block| block.succs.is_empty())
    }

    fn is_branch(&self, inst: Inst) -> bool {
        self.block_ended_by(inst).is_some_and(|block| !block.succs.is_empty())
    }

    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        &self.insts[inst.index()].0
    }

    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.insts[inst.index()].1
    }

    fn debug_value_labels(&self) -> &[(VReg, Inst, Inst, u32)] {
        &self.labels
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        1 << class as usize
    }

    fn multi_spillslot_named_by_last_slot(&self) -> bool {
        self.named_by_last_slot
    }

    fn allow_multiple_vreg_defs(&self) -> bool {
        true
    }
}
