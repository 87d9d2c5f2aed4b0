//! The types and variables of the client's source, for debuggers.

use std::ffi::c_uint;

use super::handles::{flags, handles};
use super::{Builder, Symbol, Value, Variable, call};
use crate::sys::backend::{self as c, Text};

handles! {
    /// A type of the client's source. It lasts until its builder is reset.
    DebugType;
}

/// How a debugger shows a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub enum DebugKind {
    /// As a signed integer.
    Signed,
    /// As an unsigned integer.
    Unsigned,
    /// As a float.
    Float,
    /// As true or false.
    Bool,
    /// As a signed character.
    Char,
    /// As an unsigned character.
    Uchar,
}

flags! {
    /// What is said of a variable of the source.
    DebugFlags {
        /// It is the function's next parameter.
        PARAM = 0;
        /// The value is its address, such as that of a slot.
        AT = 1;
    }
}

/// A member of a structure or a union.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DebugMember<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its type.
    pub ty: DebugType,
    /// In bytes.
    pub offset: i64,
}

/// Members as the library reads them, with the names that they point to.
struct Members {
    raw: Vec<c::DebugMember>,
    _names: Vec<Text>,
}

/// # Variables for debuggers
///
/// `docs/variables.md` is the manual. Sizes are in bytes.
impl Builder {
    /// A scalar type.
    #[track_caller]
    pub fn debug_scalar(&self, kind: DebugKind, name: &str, size: u32) -> DebugType {
        call!(self.phial_debug_scalar(kind, self.text(name).as_ptr(), size))
    }

    /// Another name for a type.
    #[track_caller]
    pub fn debug_alias(&self, name: &str, ty: DebugType) -> DebugType {
        call!(self.phial_debug_alias(self.text(name).as_ptr(), ty))
    }

    /// An enumeration, with each enumerator's name and value.
    #[track_caller]
    pub fn debug_enum(&self, name: &str, size: u32, enumerators: &[(&str, i64)]) -> DebugType {
        let member = |&(name, offset)| DebugMember { name, ty: DebugType::default(), offset };
        let members = self.members(&enumerators.iter().map(member).collect::<Vec<_>>());
        let name = self.text(name);
        call!(self.phial_debug_enum(name.as_ptr(), size, members.raw.as_ptr(), members.raw.len()))
    }

    /// A structure or a union, which can only be pointed to until it is completed.
    #[track_caller]
    pub fn debug_incomplete(&self, name: &str) -> DebugType {
        call!(self.phial_debug_incomplete(self.text(name).as_ptr()))
    }

    /// Completes `ty` as a structure.
    #[track_caller]
    pub fn debug_struct(&self, ty: DebugType, size: u64, members: &[DebugMember]) {
        let members = self.members(members);
        call!(self.phial_debug_struct(ty, size, members.raw.as_ptr(), members.raw.len()))
    }

    /// Completes `ty` as a union.
    #[track_caller]
    pub fn debug_union(&self, ty: DebugType, size: u64, members: &[DebugMember]) {
        let members = self.members(members);
        call!(self.phial_debug_union(ty, size, members.raw.as_ptr(), members.raw.len()))
    }

    /// Names data that has been begun.
    #[track_caller]
    pub fn debug_data(&self, data: Symbol, ty: DebugType, name: &str) {
        call!(self.phial_debug_data(data, ty, self.text(name).as_ptr()))
    }

    /// Names a value that is not a constant, in the open scope.
    #[track_caller]
    pub fn debug_value(&self, value: Value, ty: DebugType, name: &str, flags: DebugFlags) {
        call!(self.phial_debug_value(value, ty, self.text(name).as_ptr(), flags))
    }

    /// Names a variable, in the open scope.
    #[track_caller]
    pub fn debug_variable(&self, variable: Variable, ty: DebugType, name: &str, flags: DebugFlags) {
        call!(self.phial_debug_variable(variable, ty, self.text(name).as_ptr(), flags))
    }

    #[track_caller]
    fn members(&self, members: &[DebugMember]) -> Members {
        let mut names = Vec::with_capacity(members.len());
        for member in members {
            names.push(self.text(member.name)); // a closure would hide the caller
        }
        let raw = members.iter().zip(&names).map(|(member, name)| c::DebugMember {
            r#type: member.ty,
            name: name.as_ptr(),
            value: member.offset,
        });
        Members { raw: raw.collect(), _names: names }
    }
}
