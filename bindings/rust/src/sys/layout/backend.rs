//! The same for the back end, and for the types of its functions too.

use std::mem::offset_of;

use super::{Facts, constants, size_of_field, structure};
use crate::backend::{Executed, Format, FramePointer, Options};
use crate::build::*;
use crate::jit::Pages;
use crate::maps::{Frame, GuardHome, GuardType, GuardValue};
use crate::sys::backend as c;

fn add_structures(facts: &mut Facts) {
    structure!(facts, "source", c::Source: name text size);
    structure!(facts, "writer", c::OptionalWriter: write user);
    structure!(facts, "options", c::Options: target unoptimised check stats annotate allocator
        always_scan max_regs threads dump dump_writer explain profile_generate profile aggressive
        assume frame_pointer disable debug_dir cpu);
    structure!(facts, "resolver", c::Resolver: resolve user);
    structure!(facts, "step_stats", c::StepStats: name seconds);
    structure!(facts, "executed", Executed: calls moves stores reloads recomputations);
    structure!(facts, "function_stats", c::FunctionStats: name allocation frame_size num_insts
        executed local);
    structure!(facts, "stats", c::Stats: steps functions num_steps num_functions);
    structure!(facts, "type", Type: id);
    structure!(facts, "symbol", Symbol: id);
    structure!(facts, "value", Value: id);
    structure!(facts, "block", Block: id);
    structure!(facts, "variable", Variable: id);
    structure!(facts, "debug_type", DebugType: id);
    structure!(facts, "arg", Arg: r#type value);
    structure!(facts, "case", Case: value block weight);
    structure!(facts, "debug_member", c::DebugMember: r#type name value);
    structure!(facts, "pages", Pages: start writable code_size data_size);
    structure!(facts, "page_source", c::PageSource: map unmap user);
    structure!(facts, "heap_options", c::HeapOptions: memory pages debugger);
    structure!(facts, "binder", c::Binder: bind user);
    structure!(facts, "found", c::Found: code name start size);
    structure!(facts, "frame", Frame<'static>: return_address pointer);
    structure!(facts, "walk", c::Walk: frame find user next roots_left);
    structure!(facts, "guard_value", GuardValue: r#type home reg place bits);
    structure!(facts, "guard_values", c::GuardValues: frame next count);
}

fn add_constants(facts: &mut Facts) {
    constants!(facts, "PHIAL_":
        ERR_OUTPUT c::ERR_OUTPUT; AUTO_THREADS Options::AUTO_THREADS;
        ASSEMBLY Format::Assembly; OBJECT Format::Object;
        FRAME_POINTER_BY_LEVEL FramePointer::ByLevel; KEEP_FRAME_POINTER FramePointer::Keep;
        OMIT_FRAME_POINTER FramePointer::Omit;
        EQ Condition::Eq; NE Condition::Ne; LT Condition::Lt; LE Condition::Le; GT Condition::Gt;
        GE Condition::Ge; ULT Condition::Ult; ULE Condition::Ule; UGT Condition::Ugt;
        UGE Condition::Uge; ORDERED Condition::Ordered; UNORDERED Condition::Unordered;
        SADD Overflow::Sadd; UADD Overflow::Uadd; SSUB Overflow::Ssub; USUB Overflow::Usub;
        SMUL Overflow::Smul; UMUL Overflow::Umul;
        NO_SIGNED_WRAP NoWrap::SIGNED.0; NO_UNSIGNED_WRAP NoWrap::UNSIGNED.0;
        RELAXED Order::Relaxed; ACQUIRE Order::Acquire; RELEASE Order::Release;
        ACQ_REL Order::AcqRel; SEQ_CST Order::SeqCst;
        EXCHANGE Update::Exchange; FETCH_ADD Update::Add; FETCH_SUB Update::Sub;
        FETCH_AND Update::And; FETCH_OR Update::Or; FETCH_XOR Update::Xor;);
    constants!(facts, "PHIAL_REDUCE_":
        ADD Reduction::Add; MIN Reduction::Min; MAX Reduction::Max; UMIN Reduction::Umin;
        UMAX Reduction::Umax; AND Reduction::And; OR Reduction::Or; XOR Reduction::Xor;);
    constants!(facts, "PHIAL_DEBUG_":
        SIGNED DebugKind::Signed; UNSIGNED DebugKind::Unsigned; FLOAT DebugKind::Float;
        BOOL DebugKind::Bool; CHAR DebugKind::Char; UCHAR DebugKind::Uchar;
        PARAM DebugFlags::PARAM.0; AT DebugFlags::AT.0;);
    constants!(facts, "PHIAL_GUARD_":
        WORD GuardType::I32; LONG GuardType::I64; SINGLE GuardType::F32; DOUBLE GuardType::F64;
        REFERENCE GuardType::Ref;
        CONSTANT GuardHome::Constant; SLOT GuardHome::Slot; REGISTER GuardHome::Register;);

    macro_rules! namesakes {
        ($type:ident.$field:tt: $($name:ident)*) => {
            constants!(facts, "PHIAL_": $($name $type::$name.$field;)*)
        };
    }
    namesakes!(Flags.0: EXPORT THREAD COMMON EXTERN WEAK HIDDEN READ_ONLY ALWAYS_INLINE NEVER_INLINE
        NO_RETURN RETURNS_TWICE COLD LIBC PLAIN_MEMORY IN_BOUNDS NO_COLLECTOR NO_INTERPOSITION);
    // A compound literal is not a constant in C.
    facts.0 += "#undef PHIAL_BUILT_IN_TYPE\n#define PHIAL_BUILT_IN_TYPE(id) id\n";
    namesakes!(Type.id: I32 I64 F32 F64 PTR I8 U8 I16 U16 U32 U64 VOID ENV ELLIPSIS REF);
    namesakes!(Type.id: I8X16 I16X8 I32X4 I64X2 F32X4 F64X2 I8X32 I16X16 I32X8 I64X4 F32X8 F64X4);
}

fn c_type(rust: &str) -> String {
    if let Some(target) = rust.strip_prefix("*const") {
        return c_type(target.trim()) + " const *";
    }
    if let Some(target) = rust.strip_prefix("*mut") {
        return c_type(target.trim()) + " *";
    }
    let name = match rust {
        "" | "c_void" => "void",
        "c_char" => "char",
        "c_int" => "int",
        "c_uint" | "Flags" | "NoWrap" | "DebugFlags" => "unsigned",
        "bool" => "bool",
        "i32" => "int32_t",
        "i64" => "int64_t",
        "u8" => "uint8_t",
        "u32" => "uint32_t",
        "u64" => "uint64_t",
        "usize" => "size_t",
        "f32" => "float",
        "f64" => "double",
        "MapFinder" => "phial_map_finder *",
        _ => {
            let words =
                rust.chars().map(|c| if c.is_uppercase() { format!("_{c}") } else { c.into() });
            return format!("phial{}", words.collect::<String>().to_lowercase());
        }
    };
    name.into()
}

fn add_functions(facts: &mut Facts) {
    for (name, params, result) in [c::PROTOTYPES, PLAIN_PROTOTYPES].concat() {
        let params: Vec<_> = params.iter().map(|param| c_type(param)).collect();
        let params = if params.is_empty() { c_type("") } else { params.join(", ") };
        let pointer = format!("{} (*)({params})", c_type(result));
        facts.equal(&format!("_Generic(&{name}, {pointer}: 1, default: 0)"), 1);
    }
}

#[test]
fn matches_the_headers() {
    let mut facts =
        Facts("#include <phial/jit.h>\n#include <phial/vectors.h>\n#include \"maps.h\"\n".into());
    add_structures(&mut facts);
    add_constants(&mut facts);
    add_functions(&mut facts);
    facts.confirm();
}
