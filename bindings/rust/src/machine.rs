//! The registers that there are to allocate.

use std::ptr;

use crate::{MAX_REGS, sys};

/// Interchangeable registers, numbered from 0. In a mask, bit `r` stands for register `r`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Class {
    /// The registers to allocate, the most preferred first.
    pub order: Vec<u8>,
    /// How many registers there are, with those that only a fixed operand can name.
    pub num_regs: u32,
    /// The registers that a function must save if it writes them.
    pub callee_saved: u64,
    /// The cost of saving and restoring one. 0 means 4.
    pub save_cost: u32,
    /// The size of a spill slot, in bytes.
    pub spill_size: u32,
    /// A power of two. 0 means `spill_size` rounded up to one.
    pub spill_align: u32,
    /// Fixed memory cells, cheaper than slots but lost at calls.
    pub num_cells: u32,
    /// Empty if the registers overlap nothing. Otherwise, for each one, a mask of the units of
    /// `file` that it is made of. Two registers overlap if they share a unit.
    pub units: Vec<u64>,
    /// The register file, below [`MAX_CLASSES`](crate::MAX_CLASSES), that `units` are of.
    pub file: u32,
}

impl Class {
    /// A class with no callee-saved registers, and none numbered above those of `order`.
    pub fn new(order: Vec<u8>, spill_size: u32) -> Self {
        let end = order.iter().map(|&reg| u32::from(reg) + 1).max();
        Self { order, num_regs: end.unwrap_or(0).min(MAX_REGS), spill_size, ..Self::default() }
    }
}

/// A machine's register classes.
#[derive(Debug, Default)]
pub struct Machine {
    classes: Vec<Class>,
    subsets: Vec<u64>,
    /// Points into `classes`, which therefore never changes.
    raw_classes: Vec<sys::Class>,
    /// Likewise. Empty if no class has units.
    raw_overlaps: Vec<sys::Overlap>,
}

// SAFETY: the pointers lead only to memory that the machine owns and never changes.
unsafe impl Send for Machine {}
// SAFETY: as for `Send`.
unsafe impl Sync for Machine {}

impl Machine {
    /// `subsets` are the masks that [`Constraint::Subset`](crate::Constraint::Subset) names.
    ///
    /// # Panics
    ///
    /// If a class has `units`, but not for each of its registers.
    pub fn new(classes: Vec<Class>, subsets: Vec<u64>) -> Self {
        let raw_overlap = |class: &Class| {
            assert!(class.units.is_empty() || sys::count(&class.units) == class.num_regs);
            sys::Overlap { units: sys::optional(&class.units), file: class.file }
        };
        let mut raw_overlaps = Vec::new();
        if classes.iter().any(|class| !class.units.is_empty()) {
            raw_overlaps.extend(classes.iter().map(raw_overlap));
        }
        let raw_class = |class: &Class| sys::Class {
            name: ptr::null(),
            reg_names: ptr::null(),
            order: class.order.as_ptr(),
            num_regs: class.num_regs,
            num_order: sys::count(&class.order),
            callee_saved: class.callee_saved,
            save_cost: class.save_cost,
            spill_size: class.spill_size,
            spill_align: class.spill_align,
            num_cells: class.num_cells,
        };
        Self {
            raw_classes: classes.iter().map(raw_class).collect(),
            raw_overlaps,
            classes,
            subsets,
        }
    }

    /// The classes, by number.
    pub fn classes(&self) -> &[Class] {
        &self.classes
    }

    /// The registers of class `part` that lie wholly within register `reg` of class `cls`, such as
    /// the halves of a pair.
    pub fn parts(&self, cls: u8, reg: u8, part: u8) -> impl Iterator<Item = u8> {
        let (outer, inner) = (&self.classes[usize::from(cls)], &self.classes[usize::from(part)]);
        let whole = outer.units.get(usize::from(reg)).filter(|_| outer.file == inner.file);
        let outside = !whole.copied().unwrap_or(0);
        (0..).zip(&inner.units).filter(move |(_, units)| *units & outside == 0).map(|(reg, _)| reg)
    }

    pub(crate) fn raw(&self) -> sys::Machine {
        sys::Machine {
            name: ptr::null(),
            classes: self.raw_classes.as_ptr(),
            subsets: self.subsets.as_ptr(),
            num_classes: sys::count(&self.classes),
            num_subsets: sys::count(&self.subsets),
            overlaps: sys::optional(&self.raw_overlaps),
        }
    }
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        Self::new(self.classes.clone(), self.subsets.clone())
    }
}
