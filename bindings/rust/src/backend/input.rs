use std::ptr;

use super::Error;
use crate::build::Builder;
use crate::sys::backend::{self as c, Text};

/// One file of IL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source<'a> {
    /// For messages.
    pub name: &'a str,
    /// The IL.
    pub text: &'a [u8],
}

/// What is compiled. Each kind converts to this, so it seldom needs to be named.
#[derive(Debug)]
pub enum Input<'a> {
    /// A builder's module, which compiling leaves as it was. The borrow keeps a writer or a resolver
    /// from changing it meanwhile.
    Built(&'a mut Builder),
    /// One file of IL, with no name.
    Text(&'a str),
    /// Files of IL, which make one module.
    Sources(&'a [Source<'a>]),
}

impl<'a> From<&'a mut Builder> for Input<'a> {
    fn from(builder: &'a mut Builder) -> Self {
        Self::Built(builder)
    }
}

impl<'a> From<&'a str> for Input<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a [Source<'a>]> for Input<'a> {
    fn from(sources: &'a [Source<'a>]) -> Self {
        Self::Sources(sources)
    }
}

/// An input as the library reads it.
pub(super) enum RawInput<'a> {
    Built(*const c::Builder),
    Sources(&'a [c::Source]),
}

impl Input<'_> {
    #[inline]
    pub(super) fn with_raw<T>(self, work: impl FnOnce(RawInput) -> T) -> Result<T, Error> {
        let source =
            |name, text: &[u8]| c::Source { name, text: text.as_ptr().cast(), size: text.len() };
        Ok(match self {
            Self::Built(builder) => {
                builder.check_strings()?;
                work(RawInput::Built(builder.raw()))
            }
            Self::Text(text) => work(RawInput::Sources(&[source(ptr::null(), text.as_bytes())])),
            Self::Sources(files) => {
                let names: Option<Vec<_>> = files.iter().map(|file| Text::new(file.name)).collect();
                let names = names.ok_or_else(|| Error::nul_in("the name of a source"))?;
                let raw =
                    files.iter().zip(&names).map(|(file, name)| source(name.as_ptr(), file.text));
                work(RawInput::Sources(&raw.collect::<Vec<_>>()))
            }
        })
    }
}
