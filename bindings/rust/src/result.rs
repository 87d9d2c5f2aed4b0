//! The parts of the allocator's output.

use std::fmt;

use crate::MAX_REGS;

/// What a [`Loc`]'s index means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LocKind {
    /// Nowhere.
    None,
    /// 64 times a class, plus a register.
    Reg,
    /// A byte offset in the spill area.
    Slot,
    /// One of the client's fixed stack locations.
    Stack,
    /// 64 times a class, plus one of its memory cells.
    Cell,
    /// A value to recompute: the source of an edit, or what has no place at all.
    Constant,
}

/// A place that can hold a value.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Loc(u32);

impl Loc {
    const INDEX_BITS: u32 = 29;

    /// Register `reg` of class `cls`.
    pub const fn reg(cls: u8, reg: u8) -> Self {
        Self((LocKind::Reg as u32) << Self::INDEX_BITS | (cls as u32 * MAX_REGS + reg as u32))
    }

    /// What kind of place it is.
    #[inline]
    pub const fn kind(self) -> LocKind {
        match self.0 >> Self::INDEX_BITS {
            1 => LocKind::Reg,
            2 => LocKind::Slot,
            3 => LocKind::Stack,
            4 => LocKind::Cell,
            5 => LocKind::Constant,
            _ => LocKind::None,
        }
    }

    /// Whether it is a place of this kind.
    #[inline]
    pub const fn is(self, kind: LocKind) -> bool {
        self.0 >> Self::INDEX_BITS == kind as u32
    }

    /// Which place of its kind it is.
    #[inline]
    pub const fn index(self) -> u32 {
        self.0 & ((1 << Self::INDEX_BITS) - 1)
    }

    /// The number of a register or a cell within its class.
    #[inline]
    pub const fn number(self) -> u8 {
        (self.0 % MAX_REGS) as u8
    }
}

impl fmt::Debug for Loc {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}({})", self.kind(), self.index())
    }
}

/// What an [`Edit`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum EditKind {
    /// Register to register.
    Move,
    /// Register to memory.
    Store,
    /// Memory to register.
    Reload,
    /// Make value `from.index()` in a register.
    Recomputed,
}

/// Why an [`Edit`] is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Reason {
    /// An operand needs the value there.
    Operand,
    /// A tied def would overwrite a value that is still needed.
    Tie,
    /// A call, a clobber or a fixed operand takes the value's register.
    Clobber,
    /// More values are live than there are registers.
    Pressure,
    /// The value is a phi's input.
    Phi,
    /// The two ends of an edge keep the value in different places.
    Edge,
    /// A copy instruction. phial's allocators never give it: they read a copy's source instead.
    Copy,
    /// A temporary breaks a cycle in a parallel copy.
    Cycle,
    /// No register was free, so one is saved, used and restored.
    Borrow,
}

/// Code to insert. It copies a whole register of its class, and never memory to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Edit {
    /// What it reads.
    pub from: Loc,
    /// What it writes.
    pub to: Loc,
    /// The value that moves, or [`NONE`](crate::NONE) for a borrowed register's contents.
    pub value: u32,
    /// It goes before this instruction. [`NONE`](crate::NONE) in an edge's own block.
    pub inst: u32,
    /// What it does.
    pub kind: EditKind,
    /// The class of its register.
    pub cls: u8,
    /// Why it is there.
    pub reason: Reason,
    /// The flags are live here.
    pub keep_flags: bool,
}

/// An edge that needs a block of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Split {
    /// An index in [`Function::edges`](crate::Function::edges).
    pub edge: u32,
    /// An index in [`Allocation::edge_edits`](crate::Allocation::edge_edits).
    pub first_edit: u32,
    /// How many edits the block holds.
    pub num_edits: u32,
}

/// A place that holds a reference during a safepoint, and will be read afterwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Root {
    /// The place.
    pub loc: Loc,
    /// Nowhere, unless it is interior: then it must move as far as the root in this place does.
    pub base: Loc,
    /// The value that it holds.
    pub value: u32,
}

/// All the places that a collector must update at a safepoint, each once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct StackMap {
    /// The safepoint.
    pub inst: u32,
    /// An index in [`Allocation::roots`](crate::Allocation::roots).
    pub first_root: u32,
    /// How many roots it has.
    pub num_roots: u32,
}

/// `value` is in `loc` as each of some instructions starts, after the edits before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Range {
    /// The value.
    pub value: u32,
    /// One of the places that hold it.
    pub loc: Loc,
    /// The first instruction.
    pub first_inst: u32,
    /// One past the last.
    pub end_inst: u32,
}

/// A method of allocation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub enum Allocator {
    /// One pass, with no backtracking.
    #[default]
    Scan,
    /// Iterated register coalescing.
    Color,
    /// Every value in its own slot: a baseline for hunting bugs.
    Stack,
    /// The cheaper of `Scan`'s and `Color`'s results.
    Best,
    /// The quickest: no value is in a register where paths meet.
    Local,
}

impl Allocator {
    /// Every allocator.
    pub const ALL: [Self; 5] = [Self::Scan, Self::Color, Self::Stack, Self::Best, Self::Local];

    /// The name that phial's commands use.
    pub fn name(self) -> &'static str {
        ["scan", "color", "stack", "best", "local"][self as usize]
    }

    /// The allocator whose [`name`](Self::name) this is.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|allocator| allocator.name() == name)
    }
}

/// How good an allocation is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Stats {
    /// Edits from register to register.
    pub moves: u32,
    /// Edits from register to memory.
    pub stores: u32,
    /// Edits from memory to register.
    pub reloads: u32,
    /// Edits that make a value again.
    pub recomputations: u32,
    /// Operands left in memory.
    pub memory_operands: u32,
    /// The allocator whose result this is.
    pub allocator: Allocator,
    /// `Color` handed the function to `Scan`.
    pub graph_too_large: bool,
    /// Moves and recomputations, plus twice the memory accesses, weighted by loop depth; plus the
    /// cost of the saved registers.
    pub cost: f64,
    /// The same by the function's own frequencies, if it gives them.
    pub weighted_cost: f64,
}
