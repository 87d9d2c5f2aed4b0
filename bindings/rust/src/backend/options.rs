use std::ptr;

use super::Error;
use crate::Allocator;
use crate::sys::backend::{self as c, Text};

/// What [`Context::compile`](super::Context::compile) writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub enum Format {
    /// Text for GNU as.
    Assembly,
    /// A relocatable object.
    Object,
}

/// How hard to optimise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Level {
    /// Do the least work, as `-O0` does.
    Unoptimised,
    /// Optimise, and assume nothing that was not promised.
    #[default]
    Optimised,
    /// Optimise harder, make every promise, and omit frame pointers, as `-O2` does.
    Aggressive,
}

/// Whether a function that calls keeps a frame record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub enum FramePointer {
    /// It does, except at [`Level::Aggressive`].
    #[default]
    ByLevel,
    /// It does.
    Keep,
    /// It need not.
    Omit,
}

/// How to compile. Set the fields that matter, and take the rest from `..Options::default()`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Options<'a> {
    /// One of [`targets`](super::targets). The default is the host's.
    pub target: Option<&'a str>,
    /// How hard to optimise.
    pub level: Level,
    /// Verify the code after each pass, and check each allocation.
    pub check: bool,
    /// Record what [`Context::stats`](super::Context::stats) returns.
    pub stats: bool,
    /// Comment on the allocation in assembly.
    pub annotate: bool,
    /// The register allocator. The default depends on the level.
    pub allocator: Option<Allocator>,
    /// Allocate only this many registers of each class. 0 is all.
    pub max_regs: u32,
    /// How many threads may work, or [`Self::AUTO_THREADS`]. 0 is 1.
    pub threads: u32,
    /// Describe each function after these [`steps`](super::steps), with commas between them, or
    /// `"all"`. [`Context::dump`](super::Context::dump) returns the text.
    pub dump: Option<&'a str>,
    /// Count how often each block runs.
    pub profile_generate: bool,
    /// Such counts, to optimise by.
    pub profile: Option<&'a [u8]>,
    /// Exactly the promises that are made, as in `"libc,in-bounds"`. The default is the level's.
    pub assume: Option<&'a str>,
    /// Whether functions keep frame records.
    pub frame_pointer: FramePointer,
    /// The [`passes`](super::passes) to leave out, with commas between them.
    pub disable: Option<&'a str>,
    /// The folder in which debuggers look for a source file whose path is relative.
    pub debug_dir: Option<&'a str>,
    /// The instructions that may be used: `"baseline"`, `"x86-64-v2"`, `"x86-64-v3"`, `"native"` or
    /// `"no-vectors"`. The default is `"native"` for code in memory, and otherwise `"baseline"`.
    pub cpu: Option<&'a str>,
}

impl Options<'_> {
    /// As many threads as the input is large enough for.
    pub const AUTO_THREADS: u32 = u32::MAX;

    /// Lends `work` the options as the library reads them.
    #[inline]
    pub(super) fn with_raw<T>(
        &self,
        dump_writer: c::OptionalWriter,
        work: impl FnOnce(&c::Options) -> T,
    ) -> Result<T, Error> {
        let strings = [self.target, self.dump, self.assume, self.disable, self.debug_dir, self.cpu];
        let mut texts = [const { None }; 6];
        for (text, string) in texts.iter_mut().zip(strings) {
            if let Some(string) = string {
                *text = Some(Text::new(string).ok_or_else(|| Error::nul_in("an option"))?);
            }
        }
        let [target, dump, assume, disable, debug_dir, cpu] = texts.each_ref().map(Text::optional);
        let profile = self.profile.map(|bytes| c::Source {
            name: ptr::null(),
            text: bytes.as_ptr().cast(),
            size: bytes.len(),
        });
        Ok(work(&c::Options {
            target,
            unoptimised: self.level == Level::Unoptimised,
            check: self.check,
            stats: self.stats,
            annotate: self.annotate,
            allocator: self.allocator.unwrap_or_default(),
            always_scan: self.allocator == Some(Allocator::Scan),
            max_regs: self.max_regs,
            threads: self.threads,
            dump,
            dump_writer,
            explain: c::OptionalWriter { write: None, user: ptr::null_mut() },
            profile_generate: self.profile_generate,
            profile: profile.as_ref().map_or(ptr::null(), ptr::from_ref),
            aggressive: self.level == Level::Aggressive,
            assume,
            frame_pointer: self.frame_pointer,
            disable,
            debug_dir,
            cpu,
        }))
    }
}
