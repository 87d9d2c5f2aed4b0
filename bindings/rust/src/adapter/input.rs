//! Restates a regalloc2 function as a phial function.
//!
//! Blocks, instructions and operands keep their order. Values are numbered afresh as they are met,
//! because most of Cranelift's vregs are aliases that no instruction names.

use regalloc2::{OperandKind, PRegSet, VReg};

use super::invalid;
use super::target::{Shape, Target, masks};
use crate::{Block, Constraint, Edge, Error, Function, Inst, NONE, Role, Value};

/// Real code has a few distinct clobber sets. The limit keeps the search short on any code.
const RECENT_CLOBBER_SETS: usize = 16;

/// An operand that phial is not told of, and where its allocation comes from.
#[derive(Clone, Copy)]
pub struct Omitted {
    /// How many of phial's operands come before it.
    pub position: usize,
    pub source: Source,
}

#[derive(Clone, Copy)]
pub enum Source {
    /// It names a register that is not allocated, such as the stack pointer.
    Reg(regalloc2::PReg),
    /// It repeats an earlier def of its instruction: this one of phial's operands.
    Operand(usize),
}

/// Dense numbers for vregs.
#[derive(Default)]
struct Numbering {
    /// By vreg: its value, or `NONE`.
    values: Vec<u32>,
    count: u32,
}

impl Numbering {
    /// Returns `vreg`'s value and whether it is new, and records its class in `values`, which has
    /// room for every vreg. Returns `None` if there is no such vreg.
    #[inline]
    fn number(&mut self, vreg: usize, cls: u8, values: &mut [Value]) -> Option<(u32, bool)> {
        let known = self.values.get_mut(vreg)?;
        let (value, is_new) = (self.count.min(*known), *known == NONE);
        *known = value;
        self.count += u32::from(is_new);
        values[value as usize].cls = cls;
        Some((value, is_new))
    }

    #[inline]
    fn extend(
        &mut self,
        list: &mut Vec<u32>,
        vregs: &[VReg],
        values: &mut [Value],
    ) -> Result<(), Error> {
        for vreg in vregs {
            let numbered = self.number(vreg.vreg(), vreg.class() as u8, values);
            list.push(numbered.ok_or_else(|| invalid(None, format_args!("there is no {vreg}")))?.0);
        }
        Ok(())
    }
}

/// A function in phial's terms, with what it takes to restate its result.
#[derive(Default)]
pub struct Translation {
    pub func: Function,
    /// 1 if a block with one instruction has been put before the client's, else 0.
    pub shift: u32,
    pub omitted: Vec<Omitted>,
    numbering: Numbering,
    /// The sets that `func.clobbers` was made from.
    clobber_sets: Vec<PRegSet>,
    /// For the operands of an unusual instruction, their indices among those that phial is given.
    indices: Vec<u16>,
}

impl Translation {
    /// Also fills `offsets` with the index of each instruction's first operand, as regalloc2
    /// counts them.
    pub fn fill<F: regalloc2::Function + ?Sized>(
        &mut self,
        source: &F,
        target: &Target,
        offsets: &mut Vec<u32>,
    ) -> Result<(), Error> {
        self.reset(source.num_vregs());
        offsets.clear();
        if needs_own_entry(source, target) {
            self.shift = 1;
            self.func.add_block(&[]);
            self.func.add_inst(&[], 0, &[]);
            self.func.add_edge(source.entry_block().raw_u32() + 1, &[]);
        }
        for block in (0..source.num_blocks()).map(regalloc2::Block::new) {
            self.add_block(source, target, block, offsets)?;
        }
        self.func.values.truncate(self.numbering.count as usize);
        Ok(())
    }

    /// The value that stands for `vreg`, if anything names it.
    pub fn value_of(&self, vreg: VReg) -> Option<u32> {
        self.numbering.values.get(vreg.vreg()).copied().filter(|&value| value != NONE)
    }

    /// Makes an error from the allocator name the client's instruction.
    pub fn restate(&self, error: Error) -> Error {
        let inst = error.inst.and_then(|inst| inst.checked_sub(self.shift));
        Error { inst, ..error }
    }

    fn reset(&mut self, num_vregs: usize) {
        self.func.clear();
        self.func.values.resize(num_vregs, Value::default());
        self.shift = 0;
        self.omitted.clear();
        self.numbering.values.clear();
        self.numbering.values.resize(num_vregs, NONE);
        self.numbering.count = 0;
        self.clobber_sets.clear();
    }

    fn add_block<F: regalloc2::Function + ?Sized>(
        &mut self,
        source: &F,
        target: &Target,
        block: regalloc2::Block,
        offsets: &mut Vec<u32>,
    ) -> Result<(), Error> {
        let (insts, params, succs) =
            (source.block_insns(block), source.block_params(block), source.block_succs(block));
        if insts.len() == 0 || insts.first().index() != offsets.len() {
            let cause = "must have instructions, and they must follow those of the block before";
            return Err(invalid(None, format_args!("block {} {cause}", block.index())));
        }
        let func = &mut self.func;
        func.blocks.push(Block {
            first_inst: func.insts.len() as u32,
            num_insts: insts.len() as u32,
            first_param: func.params.len() as u32,
            num_params: params.len() as u32,
            first_edge: func.edges.len() as u32,
            num_edges: succs.len() as u32,
            frequency: 0.0,
        });
        self.numbering.extend(&mut func.params, params, &mut func.values)?;

        for inst in insts.iter() {
            let first = self.func.operands.len();
            offsets.push((first + self.omitted.len()) as u32);
            let operands = source.inst_operands(inst);
            if !self.add_usual_operands(operands, target) {
                self.func.operands.truncate(first);
                let merge_defs = source.allow_multiple_vreg_defs();
                self.add_unusual_operands(operands, target, merge_defs)
                    .map_err(|cause| invalid(Some(inst.index()), cause))?;
            }
            let clobbers = self.clobber_set(source.inst_clobbers(inst), target);
            self.func.insts.push(Inst {
                first_operand: first as u32,
                num_operands: (self.func.operands.len() - first) as u16,
                flags: 0,
                clobbers,
            });
        }

        let func = &mut self.func;
        for (index, succ) in succs.iter().enumerate() {
            func.edges.push(Edge {
                target: succ.raw_u32() + self.shift,
                first_arg: func.args.len() as u32,
            });
            let args = source.branch_blockparams(block, insts.last(), index);
            self.numbering.extend(&mut func.args, args, &mut func.values)?;
        }
        Ok(())
    }

    /// Translates operands one for one, and returns whether that was right for these.
    #[inline]
    fn add_usual_operands(&mut self, operands: &[regalloc2::Operand], target: &Target) -> bool {
        let (mut traits, mut repeated_traits) = (0, 0);
        for &operand in operands {
            let (vreg, shape) = (operand.bits() as u32 as usize, target.shape(operand));
            let Some((value, is_new)) =
                self.numbering.number(vreg, shape.cls, &mut self.func.values)
            else {
                return false;
            };
            traits |= shape.traits;
            repeated_traits |= if is_new { 0 } else { shape.traits };
            self.func.operands.push(shape.of_value(value));
        }
        const LOOSE_TIE: u8 = Shape::TIED | Shape::LOOSE;
        (traits & Shape::NO_REGS | repeated_traits & Shape::DEFINES) == 0
            && traits & LOOSE_TIE != LOOSE_TIE
            && operands.len() <= usize::from(u16::MAX)
    }

    #[inline(never)]
    fn add_unusual_operands(
        &mut self,
        operands: &[regalloc2::Operand],
        target: &Target,
        merge_defs: bool,
    ) -> Result<(), String> {
        if operands.len() > usize::from(u16::MAX) {
            return Err(format!("it has more than {} operands", u16::MAX));
        }
        let first = self.func.operands.len();
        self.indices.clear();
        for &operand in operands {
            let position = self.func.operands.len();
            if let Some(reg) = operand.as_fixed_nonallocatable() {
                self.omitted.push(Omitted { position, source: Source::Reg(reg) });
                self.indices.push(u16::MAX);
                continue;
            }
            let (vreg, shape) = (operand.vreg(), target.shape(operand));
            if shape.traits & Shape::NO_REGS != 0 {
                return Err(format!("the class of {vreg} has no registers"));
            }
            let numbered = self.numbering.number(vreg.vreg(), shape.cls, &mut self.func.values);
            let (value, is_new) = numbered.ok_or_else(|| format!("there is no {vreg}"))?;
            let may_repeat = merge_defs && !is_new && operand.kind() == OperandKind::Def;
            let earlier = may_repeat.then(|| self.find_def(first, value)).flatten();
            self.indices.push((earlier.unwrap_or(position) - first) as u16);
            match earlier {
                Some(earlier) => {
                    self.omitted.push(Omitted { position, source: Source::Operand(earlier) })
                }
                None => self.func.operands.push(shape.of_value(value)),
            }
        }
        self.retie(first);
        Ok(())
    }

    fn find_def(&self, first: usize, value: u32) -> Option<usize> {
        (first..self.func.operands.len()).find(|&index| {
            let operand = self.func.operands[index];
            operand.value == value && matches!(operand.role, Role::Def | Role::EarlyDef)
        })
    }

    /// Points tied defs at their inputs' new indices, and makes those inputs plain register uses,
    /// which regalloc2 leaves implied.
    fn retie(&mut self, first: usize) {
        let operands = &mut self.func.operands[first..];
        for def in 0..operands.len() {
            if operands[def].constraint != Constraint::Tied {
                continue;
            }
            let index = self.indices.get(usize::from(operands[def].arg));
            operands[def].arg = index.copied().unwrap_or(u16::MAX);
            // The allocator reports a tie that leads nowhere.
            let Some(input) = operands.get_mut(usize::from(operands[def].arg)) else {
                continue;
            };
            if input.role == Role::LateUse {
                input.role = Role::Use;
            }
            if input.constraint == Constraint::Any {
                input.constraint = Constraint::Reg;
            }
        }
    }

    /// The value of [`Inst::clobbers`] for `regs`.
    #[inline]
    fn clobber_set(&mut self, regs: PRegSet, target: &Target) -> u32 {
        if regs == PRegSet::empty() {
            return 0;
        }
        let mut recent = self.clobber_sets.iter().rev().take(RECENT_CLOBBER_SETS);
        if let Some(age) = recent.position(|&set| set == regs) {
            return (self.clobber_sets.len() - age) as u32;
        }
        let num_classes = target.machine.classes().len();
        self.func.clobbers.extend(&masks(regs & target.allocatable)[..num_classes]);
        self.clobber_sets.push(regs);
        self.clobber_sets.len() as u32
    }
}

/// phial's entry is block 0. It also relies on the stack locations that its first instruction
/// defines, which is wrong if something clobbers them; an empty first instruction prevents that.
fn needs_own_entry<F: regalloc2::Function + ?Sized>(source: &F, target: &Target) -> bool {
    let clobbers_stack = |inst| {
        source.inst_clobbers(regalloc2::Inst::new(inst)) & target.fixed_stack != PRegSet::empty()
    };
    source.entry_block().index() != 0
        || (target.fixed_stack != PRegSet::empty() && (0..source.num_insts()).any(clobbers_stack))
}
