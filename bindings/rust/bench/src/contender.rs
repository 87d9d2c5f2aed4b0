//! The allocators that are compared, behind one interface.

use std::error::Error;

use phial::adapter::Adapter;
use phial::{Allocator, Stats};
use phial_bench::capture::Captured;
use regalloc2::checker::Checker;
use regalloc2::{Algorithm, Ctx, Output, RegallocOptions};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contender {
    Ion,
    Fastalloc,
    Phial(Allocator),
}

impl Contender {
    pub const SCAN: Self = Self::Phial(Allocator::Scan);

    pub fn name(self) -> &'static str {
        match self {
            Self::Ion => "ion",
            Self::Fastalloc => "fastalloc",
            Self::Phial(allocator) => allocator.name(),
        }
    }

    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Ion, Self::Fastalloc].into_iter().chain(Allocator::ALL.map(Self::Phial))
    }

    pub fn named(name: &str) -> Result<Self, String> {
        let found = Self::all().find(|contender| contender.name() == name);
        found.ok_or_else(|| format!("there is no allocator named '{name}'"))
    }
}

/// Every allocator's context, kept warm.
#[derive(Default)]
pub struct Contexts {
    pub adapter: Adapter,
    pub phial: phial::Context,
    ion: Ctx,
    fastalloc: Ctx,
    output: Output,
}

impl Contexts {
    /// Returns the allocation, and what phial says of it if it is phial's.
    pub fn run(
        &mut self,
        contender: Contender,
        func: &Captured,
    ) -> Result<(&Output, Option<Stats>), Box<dyn Error>> {
        let (algorithm, ctx) = match contender {
            Contender::Ion => (Algorithm::Ion, &mut self.ion),
            Contender::Fastalloc => (Algorithm::Fastalloc, &mut self.fastalloc),
            Contender::Phial(allocator) => {
                let stats =
                    self.adapter.run(func, &func.env, allocator.into(), &mut self.output)?;
                return Ok((&self.output, Some(stats)));
            }
        };
        let options = RegallocOptions { algorithm, ..RegallocOptions::default() };
        Ok((regalloc2::run_with_ctx(func, &func.env, &options, ctx)?, None))
    }

    /// Appends `func` to `text` in phial's format.
    pub fn dump(&mut self, func: &Captured, text: &mut Vec<u8>) -> Result<(), phial::Error> {
        let (machine, func) = self.adapter.translate(func, &func.env)?;
        self.phial.dump(machine, func, text)
    }
}

/// Runs regalloc2's checker.
pub fn check(func: &Captured, output: &Output) -> Result<(), String> {
    let mut checker = Checker::new(func, &func.env);
    checker.prepare(output);
    checker.run().map_err(|errors| format!("{:.400}", format!("{errors:?}")))
}
