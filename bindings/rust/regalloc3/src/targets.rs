//! The machines. Neither allocator is charged for saving registers: regalloc3 has no such notion.

use phial::{Class, Machine};

pub struct Target {
    pub name: &'static str,
    pub machine: Machine,
    /// By class.
    pub kinds: Vec<Kind>,
    /// By file: the units that a call destroys.
    pub lost_at_calls: [u64; 2],
}

pub struct Kind {
    /// How many of every 100 values are of it.
    pub share: u32,
    /// For a pair or a run, which regalloc3 takes as a group of values: the class of its parts.
    pub parts_of: Option<u8>,
}

impl Target {
    /// How many machine registers, and so how many instructions to copy it, a value of `cls` takes.
    pub fn width(&self, cls: u8) -> usize {
        let parts = self.kinds[usize::from(cls)].parts_of;
        parts.map_or(1, |part| self.machine.parts(cls, 0, part).count())
    }

    /// For each class, the registers that lie wholly within what a call destroys.
    pub fn call_clobbers(&self) -> Vec<u64> {
        let lost = |class: &Class| {
            let kept = !self.lost_at_calls[class.file as usize];
            (0..).zip(&class.units).map(|(reg, units)| u64::from(units & kept == 0) << reg).sum()
        };
        self.machine.classes().iter().map(lost).collect()
    }

    pub fn class(&self, cls: u8) -> &Class {
        &self.machine.classes()[usize::from(cls)]
    }
}

#[derive(Default)]
struct Draft {
    classes: Vec<Class>,
    kinds: Vec<Kind>,
}

impl Draft {
    fn add(&mut self, share: u32, file: u32, size: u32, units: impl Iterator<Item = u64>) -> u8 {
        let units: Vec<u64> = units.collect();
        let order = (0..units.len() as u8).collect();
        self.classes.push(Class { units, file, ..Class::new(order, size) });
        self.kinds.push(Kind { share, parts_of: None });
        self.classes.len() as u8 - 1
    }

    /// Runs of `length` registers of class `part`, that start at every `step`th one.
    fn add_runs(&mut self, share: u32, part: u8, length: usize, step: usize) {
        let base = self.classes[usize::from(part)].clone();
        let runs = base.units.windows(length).step_by(step).map(|run| run.iter().sum());
        let cls = self.add(share, base.file, base.spill_size * length as u32, runs);
        self.kinds[usize::from(cls)].parts_of = Some(part);
    }

    fn finish(self, name: &'static str, lost_at_calls: [u64; 2]) -> Target {
        let machine = Machine::new(self.classes, Vec::new());
        Target { name, machine, kinds: self.kinds, lost_at_calls }
    }
}

fn arm32() -> Target {
    let mut draft = Draft::default();
    let word = draft.add(40, 0, 4, (0..12).map(|n| 1 << n));
    draft.add_runs(10, word, 2, 2);
    let double = |n: u32| if n < 16 { 3 << (2 * n) } else { 1u64 << (16 + n) };
    draft.add(15, 1, 4, (0..32).map(|n| 1 << n));
    let doubles = draft.add(15, 1, 8, (0..32).map(double));
    draft.add(12, 1, 16, (0..16).map(|n| double(2 * n) | double(2 * n + 1)));
    draft.add_runs(5, doubles, 2, 1);
    draft.add_runs(3, doubles, 3, 1);
    draft.finish("arm32", [0x1f, 0xffff_0000_ffff])
}

fn aarch64() -> Target {
    let mut draft = Draft::default();
    let word = draft.add(40, 0, 8, (0..28).map(|n| 1 << n));
    draft.add_runs(5, word, 2, 2);
    draft.add(20, 1, 8, (0..32).map(|n| 1 << n));
    let vectors = draft.add(20, 1, 16, (0..32).map(|n| 0x1_0000_0001 << n));
    draft.add_runs(7, vectors, 2, 1);
    draft.add_runs(4, vectors, 3, 1);
    draft.add_runs(4, vectors, 4, 1);
    draft.add(0, 1, 8, (32..64).map(|n| 1 << n)); // the upper halves, for calls to clobber
    draft.finish("aarch64", [0x3_ffff, 0xffff_ffff_00ff_ffff])
}

fn x86_32() -> Target {
    let mut draft = Draft::default();
    draft.add(55, 0, 4, (0..6).map(|n| 3 << (2 * n)));
    draft.add(25, 0, 1, (0..8).map(|n| 1 << n));
    draft.add(20, 1, 16, (0..8).map(|n| 1 << n));
    draft.finish("x86-32", [0x3f, 0xff])
}

pub fn all() -> [Target; 3] {
    [arm32(), aarch64(), x86_32()]
}
