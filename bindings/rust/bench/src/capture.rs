//! Functions saved from a client of regalloc2.
//!
//! A file is a series of records, each a series of little-endian 32-bit words: its length, its
//! number of instructions, and what [`record`] writes. The files are a cache and not a format to
//! rely on, so a damaged one makes the reader panic.

use regalloc2::{
    Block, Function, Inst, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg,
};

const CLASSES: [RegClass; 3] = [RegClass::Int, RegClass::Float, RegClass::Vector];
const IS_RET: usize = 1;
const IS_BRANCH: usize = 2;

struct Writer(Vec<u8>);

impl Writer {
    fn word(&mut self, word: usize) {
        self.0.extend((word as u32).to_le_bytes());
    }

    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, word: impl Fn(T) -> usize) {
        let words: Vec<usize> = items.into_iter().map(word).collect();
        self.word(words.len());
        words.into_iter().for_each(|word| self.word(word));
    }
}

/// The record of one function.
pub fn record<F: Function + ?Sized>(func: &F, env: &MachineEnv) -> Vec<u8> {
    let mut out = Writer(Vec::new());
    out.word(0);
    for word in [func.num_insts(), func.num_blocks(), func.num_vregs(), func.entry_block().index()]
    {
        out.word(word);
    }
    for class in CLASSES {
        out.list(env.preferred_regs_by_class[class as usize], PReg::index);
        out.list(env.non_preferred_regs_by_class[class as usize], PReg::index);
        // Cranelift panics when it is asked about a class that it does not use.
        let is_used = !PRegSet::from(env).is_empty(class);
        out.word(if is_used { func.spillslot_size(class) } else { 1 });
    }
    out.list(env.fixed_stack_slots.iter().copied(), PReg::index);

    for inst in (0..func.num_insts()).map(Inst::new) {
        out.word(
            usize::from(func.is_ret(inst)) * IS_RET + usize::from(func.is_branch(inst)) * IS_BRANCH,
        );
        out.list(func.inst_clobbers(inst), PReg::index);
        out.word(func.inst_operands(inst).len());
        for operand in func.inst_operands(inst) {
            out.0.extend(operand.bits().to_le_bytes());
        }
    }
    for block in (0..func.num_blocks()).map(Block::new) {
        let insts = func.block_insns(block);
        out.word(insts.first().index());
        out.word(insts.len());
        out.list(func.block_params(block), |vreg| vreg.bits());
        out.list(func.block_preds(block), |pred| pred.index());
        out.list(func.block_succs(block), |succ| succ.index());
        for succ in 0..func.block_succs(block).len() {
            out.list(func.branch_blockparams(block, insts.last(), succ), |vreg| vreg.bits());
        }
    }

    let size = out.0.len() as u32;
    out.0[..4].copy_from_slice(&size.to_le_bytes());
    out.0
}

/// The bytes of a record, or the rest of them while it is being read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Record<'a>(pub &'a [u8]);

/// The records of a file.
pub fn records(mut file: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let size = (!file.is_empty()).then(|| Record(file).word())?;
        Some(Record(file.split_off(..size.max(4)).expect("a whole record")))
    })
}

impl Record<'_> {
    fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let (first, rest) = self.0.split_first_chunk().expect("a whole record");
        self.0 = rest;
        *first
    }

    fn word(&mut self) -> usize {
        u32::from_le_bytes(self.bytes()) as usize
    }

    fn list<T>(&mut self, item: impl Fn(usize) -> T) -> impl Iterator<Item = T> {
        (0..self.word()).map(move |_| item(self.word()))
    }

    /// The size of the function, without decoding it.
    pub fn num_insts(mut self) -> usize {
        self.word();
        self.word()
    }

    /// The function.
    pub fn decode(mut self) -> Captured {
        let [_, num_insts, num_blocks, num_vregs, entry] = std::array::from_fn(|_| self.word());
        let mut func = Captured::empty(num_vregs, Block::new(entry));
        for cls in 0..CLASSES.len() {
            func.env.preferred_regs_by_class[cls] = self.list(PReg::from_index).collect();
            func.env.non_preferred_regs_by_class[cls] = self.list(PReg::from_index).collect();
            func.slot_sizes[cls] = self.word();
        }
        func.env.fixed_stack_slots = self.list(PReg::from_index).collect();

        for _ in 0..num_insts {
            func.kinds.push(self.word() as u8);
            let clobbers: PRegSet = self.list(PReg::from_index).collect();
            let known = func.clobber_sets.iter().position(|&set| set == clobbers);
            func.clobbers.push(known.unwrap_or(func.clobber_sets.len()) as u32);
            func.clobber_sets.extend(known.is_none().then_some(clobbers));
            func.operands.push(
                (0..self.word()).map(|_| Operand::from_bits(u64::from_le_bytes(self.bytes()))),
            );
        }
        let vreg = |bits| VReg::from(bits as u32);
        for block in 0..num_blocks {
            let (first, count) = (self.word(), self.word());
            func.insts.push(InstRange::new(Inst::new(first), Inst::new(first + count)));
            func.params.push(self.list(vreg));
            func.preds.push(self.list(Block::new));
            func.succs.push(self.list(Block::new));
            for _ in func.succs.get(block) {
                func.args.push(self.list(vreg));
            }
        }
        func
    }
}

/// Lists laid end to end, as Cranelift keeps them.
struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Lists<T> {
    fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    fn push(&mut self, list: impl Iterator<Item = T>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    #[inline]
    fn get(&self, index: usize) -> &[T] {
        &self.items[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

/// A function that was saved.
pub struct Captured {
    /// The registers that it was to be given.
    pub env: MachineEnv,
    num_vregs: usize,
    entry: Block,
    slot_sizes: [usize; 3],
    // By instruction.
    kinds: Vec<u8>,
    clobbers: Vec<u32>,
    clobber_sets: Vec<PRegSet>,
    operands: Lists<Operand>,
    // By block.
    insts: Vec<InstRange>,
    params: Lists<VReg>,
    preds: Lists<Block>,
    succs: Lists<Block>,
    // By edge.
    args: Lists<VReg>,
}

impl Captured {
    fn empty(num_vregs: usize, entry: Block) -> Self {
        Self {
            env: MachineEnv {
                preferred_regs_by_class: Default::default(),
                non_preferred_regs_by_class: Default::default(),
                scratch_by_class: [None; 3],
                fixed_stack_slots: Vec::new(),
            },
            num_vregs,
            entry,
            slot_sizes: [0; 3],
            kinds: Vec::new(),
            clobbers: Vec::new(),
            clobber_sets: Vec::new(),
            operands: Lists::new(),
            insts: Vec::new(),
            params: Lists::new(),
            preds: Lists::new(),
            succs: Lists::new(),
            args: Lists::new(),
        }
    }
}

/// Each method is `#[inline]`, as Cranelift's are in effect, so that regalloc2 pays for no calls.
impl Function for Captured {
    #[inline]
    fn num_insts(&self) -> usize {
        self.kinds.len()
    }

    #[inline]
    fn num_blocks(&self) -> usize {
        self.insts.len()
    }

    #[inline]
    fn num_vregs(&self) -> usize {
        self.num_vregs
    }

    #[inline]
    fn entry_block(&self) -> Block {
        self.entry
    }

    #[inline]
    fn block_insns(&self, block: Block) -> InstRange {
        self.insts[block.index()]
    }

    #[inline]
    fn block_succs(&self, block: Block) -> &[Block] {
        self.succs.get(block.index())
    }

    #[inline]
    fn block_preds(&self, block: Block) -> &[Block] {
        self.preds.get(block.index())
    }

    #[inline]
    fn block_params(&self, block: Block) -> &[VReg] {
        self.params.get(block.index())
    }

    #[inline]
    fn branch_blockparams(&self, block: Block, _: Inst, succ: usize) -> &[VReg] {
        self.args.get(self.succs.starts[block.index()] as usize + succ)
    }

    #[inline]
    fn is_ret(&self, inst: Inst) -> bool {
        usize::from(self.kinds[inst.index()]) == IS_RET
    }

    #[inline]
    fn is_branch(&self, inst: Inst) -> bool {
        usize::from(self.kinds[inst.index()]) == IS_BRANCH
    }

    #[inline]
    fn inst_operands(&self, inst: Inst) -> &[Operand] {
        self.operands.get(inst.index())
    }

    #[inline]
    fn inst_clobbers(&self, inst: Inst) -> PRegSet {
        self.clobber_sets[self.clobbers[inst.index()] as usize]
    }

    #[inline]
    fn spillslot_size(&self, class: RegClass) -> usize {
        self.slot_sizes[class as usize]
    }

    #[inline]
    fn allow_multiple_vreg_defs(&self) -> bool {
        true
    }
}
