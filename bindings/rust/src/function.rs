//! The allocator's input.

use crate::sys::{self, count};

/// Something that needs a place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Value {
    /// Its register class.
    pub cls: u8,
    /// Any of this type's constants.
    pub flags: u8,
}

impl Value {
    /// The client can make it in any register, at any point. Never assigned, it is a constant.
    pub const RECOMPUTE: u8 = 1;
    /// Recomputing it clobbers the flags.
    pub const CLOBBERS_FLAGS: u8 = 2;
    /// A collector must find it at safepoints. It is null until assigned: to recompute it makes
    /// null. This and the next two need [`Function::EXTENDED`].
    pub const REFERENCE: u8 = 4;
    /// It points into the object of the reference that is its anchor.
    pub const INTERIOR: u8 = 8;
    /// It is always in the reserved register that is its anchor.
    pub const PINNED: u8 = 16;
}

/// An instruction writes its early defs, reads its uses, clobbers registers and writes its defs,
/// and then reads its late uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Role {
    /// Its place may be clobbered, or taken by a def.
    #[default]
    Use,
    /// Avoids the clobbered registers, unless it is fixed to one.
    Def,
    /// Shares its place with no def or clobber.
    LateUse,
    /// Shares its place with no other operand; nor with a clobber, unless nothing reads it.
    EarlyDef,
}

/// Where an operand must be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Constraint {
    /// Any register of the value's class.
    #[default]
    Reg,
    /// A register or memory.
    Any,
    /// Register `arg`.
    Fixed,
    /// A register in the machine's subset `arg`.
    Subset,
    /// For a def, the place of the instruction's operand `arg`.
    Tied,
    /// Any memory that holds the value.
    Memory,
    /// The client's fixed stack location `arg`.
    Stack,
    /// A register in the machine's subset `arg`, or memory. Needs [`Function::EXTENDED`].
    SubsetOrMemory,
    /// For a use: wherever the value is, even a constant. Needs [`Function::EXTENDED`].
    Anywhere,
}

/// A value that an instruction reads or writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Operand {
    /// An index in [`Function::values`].
    pub value: u32,
    /// What happens to it, and when.
    pub role: Role,
    /// Where it must be.
    pub constraint: Constraint,
    /// What the constraint names, if anything.
    pub arg: u16,
}

impl Operand {
    /// A use of `value` in any register.
    pub fn reading(value: u32) -> Self {
        Self { value, ..Self::default() }
    }

    /// A def of `value` in any register.
    pub fn writing(value: u32) -> Self {
        Self { value, role: Role::Def, ..Self::default() }
    }

    /// The same operand under another constraint.
    pub fn with(self, constraint: Constraint, arg: u16) -> Self {
        Self { constraint, arg, ..self }
    }

    /// The same operand in register `reg`.
    pub fn fixed(self, reg: u8) -> Self {
        self.with(Constraint::Fixed, reg.into())
    }
}

/// An instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Inst {
    /// An index in [`Function::operands`].
    pub first_operand: u32,
    /// How many operands it has.
    pub num_operands: u16,
    /// Any of this type's constants.
    pub flags: u16,
    /// 0 for none, else 1 + the index of a set in [`Function::clobbers`].
    pub clobbers: u32,
}

impl Inst {
    /// Operand 0 becomes equal to operand 1, by edits alone: the client emits nothing.
    pub const COPY: u16 = 1;
    /// The flags are live just before it.
    pub const KEEP_FLAGS: u16 = 2;
    /// Operand 0 is tied to operand 1, and operands 1 and 2 may trade constraints.
    pub const COMMUTES: u16 = 4;
    /// The machine's memory cells do not survive it.
    pub const CALL: u16 = 8;
    /// A collector may run, so it gets a stack map. Needs [`Function::EXTENDED`].
    pub const SAFEPOINT: u16 = 16;
    /// For a safepoint: its stack map has no register.
    pub const ROOTS_IN_MEMORY: u16 = 32;
}

/// An edge, which passes one argument for each parameter of its target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Edge {
    /// An index in [`Function::blocks`].
    pub target: u32,
    /// An index in [`Function::args`].
    pub first_arg: u32,
}

/// A block. Its parameters are its phis, and its last instruction is its terminator.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Block {
    /// An index in [`Function::insts`].
    pub first_inst: u32,
    /// At least 1.
    pub num_insts: u32,
    /// An index in [`Function::params`].
    pub first_param: u32,
    /// How many parameters it has.
    pub num_params: u32,
    /// An index in [`Function::edges`].
    pub first_edge: u32,
    /// How many edges leave it.
    pub num_edges: u32,
    /// Runs for each call of the function. Read only with [`Function::FREQUENCIES`].
    pub frequency: f32,
}

/// How much of its register a value takes, which is all that its slots hold and its edits copy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Size {
    /// In bytes, up to the class's `spill_size`. 0 means that.
    pub size: u16,
    /// A power of two. 0 means what suits the size.
    pub align: u16,
}

/// A function, as flat arrays. Fill them directly, or one block after another with the methods.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// They need not be in SSA form.
    pub values: Vec<Value>,
    /// Block 0 is the entry, and has no parameters.
    pub blocks: Vec<Block>,
    /// The blocks' instructions, in the order of the blocks.
    pub insts: Vec<Inst>,
    /// The instructions' operands, in the order of the instructions.
    pub operands: Vec<Operand>,
    /// The blocks' edges, in the order of the blocks.
    pub edges: Vec<Edge>,
    /// The values that the blocks define, in the order of the blocks.
    pub params: Vec<u32>,
    /// The values that the edges pass, in the order of the edges.
    pub args: Vec<u32>,
    /// Sets of clobbered registers. Each is one mask for each of the machine's classes.
    pub clobbers: Vec<u64>,
    /// Any of this type's constants.
    pub flags: u32,
    /// Empty, or one for each value.
    pub sizes: Vec<Size>,
    /// Empty, or for each value: the base of an interior one, or the register of a pinned one.
    pub anchors: Vec<u32>,
    /// Empty, or for each operand: 0, or 1 + the position among its block's edges of the only one
    /// along which a terminator's def assigns its value.
    pub def_edges: Vec<u32>,
    /// Empty, or for each edge: 0, or 1 + the index of a set that is clobbered only along it.
    pub edge_clobbers: Vec<u32>,
    /// Empty, or for each edge: how often it is taken, or 0 to have that derived from the blocks'
    /// frequencies. Read only with [`Self::FREQUENCIES`].
    pub edge_frequencies: Vec<f32>,
}

impl Function {
    /// The blocks' frequencies are given. Otherwise they are 10 to the loop depth, up to 1,000.
    pub const FREQUENCIES: u32 = 1;
    /// No two values share a slot.
    pub const PRIVATE_SLOTS: u32 = 2;
    /// It may have references, pinned values, effects for one edge, and the rarer constraints.
    pub const EXTENDED: u32 = 4;

    /// Empties the function, keeping its memory.
    pub fn clear(&mut self) {
        self.values.clear();
        self.blocks.clear();
        self.insts.clear();
        self.operands.clear();
        self.edges.clear();
        self.params.clear();
        self.args.clear();
        self.clobbers.clear();
        self.sizes.clear();
        self.anchors.clear();
        self.def_edges.clear();
        self.edge_clobbers.clear();
        self.edge_frequencies.clear();
        self.flags = 0;
    }

    /// Adds a value, and returns its index.
    pub fn add_value(&mut self, cls: u8, flags: u8) -> u32 {
        self.values.push(Value { cls, flags });
        keep_up(&mut self.sizes, self.values.len());
        keep_up(&mut self.anchors, self.values.len());
        count(&self.values) - 1
    }

    /// Gives a value a size of its own.
    ///
    /// # Panics
    ///
    /// If there is no such value.
    pub fn set_size(&mut self, value: u32, size: Size) {
        self.sizes.resize(self.values.len(), Size::default());
        self.sizes[value as usize] = size;
    }

    /// Starts a block, and returns its index.
    pub fn add_block(&mut self, params: &[u32]) -> u32 {
        self.blocks.push(Block {
            first_inst: count(&self.insts),
            first_param: count(&self.params),
            num_params: count(params),
            first_edge: count(&self.edges),
            ..Block::default()
        });
        self.params.extend(params);
        count(&self.blocks) - 1
    }

    /// Adds an instruction to the last block, and returns its index. `clobbers` is empty, or one
    /// mask for each of the machine's classes.
    ///
    /// # Panics
    ///
    /// If there is no block yet, or there are more than 65,535 operands.
    pub fn add_inst(&mut self, operands: &[Operand], flags: u16, clobbers: &[u64]) -> u32 {
        self.last_block().num_insts += 1;
        self.clobbers.extend(clobbers);
        self.insts.push(Inst {
            first_operand: count(&self.operands),
            num_operands: operands.len().try_into().expect("too many operands"),
            flags,
            clobbers: count(&self.clobbers).checked_div(count(clobbers)).unwrap_or(0),
        });
        self.operands.extend(operands);
        keep_up(&mut self.def_edges, self.operands.len());
        count(&self.insts) - 1
    }

    /// Adds an edge from the last block to `target`, which need not exist yet, and returns its
    /// index.
    ///
    /// # Panics
    ///
    /// If there is no block yet.
    pub fn add_edge(&mut self, target: u32, args: &[u32]) -> u32 {
        self.last_block().num_edges += 1;
        let first_arg = count(&self.args);
        self.edges.push(Edge { target, first_arg });
        self.args.extend(args);
        keep_up(&mut self.edge_clobbers, self.edges.len());
        keep_up(&mut self.edge_frequencies, self.edges.len());
        count(&self.edges) - 1
    }

    /// Says how often the last edge is taken, in a function whose blocks have frequencies.
    ///
    /// # Panics
    ///
    /// If there is no edge yet.
    pub fn set_edge_frequency(&mut self, frequency: f32) {
        self.edge_frequencies.resize(self.edges.len(), 0.0);
        *self.edge_frequencies.last_mut().expect("add an edge first") = frequency;
    }

    /// Gives an interior value its base, or a pinned one its register.
    ///
    /// # Panics
    ///
    /// If there is no such value.
    pub fn set_anchor(&mut self, value: u32, anchor: u32) {
        self.flags |= Self::EXTENDED;
        self.anchors.resize(self.values.len(), 0);
        self.anchors[value as usize] = anchor;
    }

    /// Makes def number `operand` of the last instruction one for the last edge alone.
    ///
    /// # Panics
    ///
    /// If there is no such operand.
    pub fn set_edge_def(&mut self, operand: u16) {
        let first = self.insts.last().expect("add an instruction first").first_operand as usize;
        self.flags |= Self::EXTENDED;
        self.def_edges.resize(self.operands.len(), 0);
        self.def_edges[first + usize::from(operand)] = self.last_block().num_edges;
    }

    /// Gives the last edge clobbers of its own: one mask for each of the machine's classes.
    ///
    /// # Panics
    ///
    /// If there is no edge yet, or no mask.
    pub fn set_edge_clobbers(&mut self, clobbers: &[u64]) {
        self.flags |= Self::EXTENDED;
        self.clobbers.extend(clobbers);
        self.edge_clobbers.resize(self.edges.len(), 0);
        *self.edge_clobbers.last_mut().expect("add an edge first") =
            count(&self.clobbers) / count(clobbers);
    }

    fn last_block(&mut self) -> &mut Block {
        self.blocks.last_mut().expect("add a block first")
    }

    pub(crate) fn raw(&self, machine: &sys::Machine) -> sys::Func {
        sys::Func {
            machine,
            values: self.values.as_ptr(),
            blocks: self.blocks.as_ptr(),
            insts: self.insts.as_ptr(),
            operands: self.operands.as_ptr(),
            edges: self.edges.as_ptr(),
            params: self.params.as_ptr(),
            args: self.args.as_ptr(),
            clobbers: self.clobbers.as_ptr(),
            num_values: count(&self.values),
            num_blocks: count(&self.blocks),
            num_insts: count(&self.insts),
            num_operands: count(&self.operands),
            num_edges: count(&self.edges),
            num_params: count(&self.params),
            num_args: count(&self.args),
            num_clobber_sets: count(&self.clobbers) / machine.num_classes.max(1),
            flags: self.flags,
            sizes: beside(&self.sizes, &self.values),
            anchors: beside(&self.anchors, &self.values),
            def_edges: beside(&self.def_edges, &self.operands),
            edge_clobbers: beside(&self.edge_clobbers, &self.edges),
            edge_frequencies: beside(&self.edge_frequencies, &self.edges),
        }
    }
}

/// Lengthens an optional array, if it is in use.
#[inline]
fn keep_up<T: Clone + Default>(optional: &mut Vec<T>, length: usize) {
    if !optional.is_empty() {
        optional.resize(length, T::default());
    }
}

/// An optional array, which the library takes to be as long as `items`.
fn beside<T, Item>(optional: &[T], items: &[Item]) -> *const T {
    assert!(optional.is_empty() || optional.len() == items.len(), "an optional array is cut short");
    sys::optional(optional)
}
