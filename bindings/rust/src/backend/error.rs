use std::ffi::c_char;
use std::{fmt, io};

use crate::sys::{self, backend as c};

/// A failure of the back end. The context can be used again after one.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A mistake in the module, the options or a profile; a limit passed; or a symbol not found.
    Input(String),
    /// Memory ran out.
    Memory,
    /// The writer failed.
    Output(io::Error),
    /// [`Options::check`](super::Options::check) found a fault in phial itself.
    Check(String),
}

impl Error {
    /// # Safety
    ///
    /// Unless `status` is OK, `message` must give a C string.
    #[inline]
    pub(crate) unsafe fn check(
        status: sys::Status,
        message: impl FnOnce() -> *const c_char,
    ) -> Result<(), Self> {
        if status == sys::OK {
            return Ok(());
        }
        // SAFETY: the caller vouches for it.
        let message = unsafe { c::string(message()) }.trim_end().to_owned();
        Err(match status {
            sys::ERR_MEMORY => Self::Memory,
            c::ERR_OUTPUT => Self::Output(io::Error::other(message)),
            sys::ERR_CHECK => Self::Check(message),
            _ => Self::Input(message),
        })
    }

    pub(crate) fn input(cause: impl fmt::Display) -> Self {
        Self::Input(format!("phial: error: {cause}"))
    }

    #[cold]
    pub(crate) fn nul_in(what: impl fmt::Display) -> Self {
        Self::input(format_args!("{what} has a NUL in it"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Input(message) | Self::Check(message) => f.write_str(message),
            Self::Memory => f.write_str("phial: error: out of memory"),
            Self::Output(_) => f.write_str("phial: error: the output cannot be written"),
        }
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        if let Self::Output(error) = self { Some(error) } else { None }
    }
}
