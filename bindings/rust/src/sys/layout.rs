//! Has the C compiler confirm that the Rust types and constants are those of the header.

use std::env;
use std::io::Write;
use std::mem::offset_of;
use std::process::{Command, Stdio};

use crate::*;

#[cfg(feature = "backend")]
mod backend;

/// Facts about the header, as C assertions.
#[derive(Default)]
struct Facts(String);

impl Facts {
    fn equal(&mut self, expression: &str, value: usize) {
        self.0 += &format!("_Static_assert({expression} == {value}u, \"{expression}\");\n");
    }

    fn confirm(self) {
        let mut compiler = Command::new(env::var_os("CC").unwrap_or("cc".into()))
            .args(["-std=c11", "-fsyntax-only", "-Ic", "-Ic/include", "-xc", "-"])
            .stdin(Stdio::piped())
            .spawn()
            .unwrap();
        let input = compiler.stdin.take();
        input.unwrap().write_all(self.0.as_bytes()).unwrap();
        assert!(compiler.wait().unwrap().success());
    }
}

fn size_of_field<S, F>(_: fn(&S) -> &F) -> usize {
    size_of::<F>()
}

macro_rules! structure {
    ($facts:ident, $name:literal, $type:ty: $($field:ident)*) => {
        let name = concat!("phial_", $name);
        $facts.equal(&format!("sizeof({name})"), size_of::<$type>());
        $facts.equal(&format!("_Alignof({name})"), align_of::<$type>());
        $(
            let field = stringify!($field).trim_start_matches("r#");
            let size = size_of_field(|it: &$type| &it.$field);
            $facts.equal(&format!("offsetof({name}, {field})"), offset_of!($type, $field));
            $facts.equal(&format!("sizeof((({name} *)0)->{field})"), size);
        )*
    };
}

macro_rules! constants {
    ($facts:ident, $prefix:literal: $($name:ident $value:expr;)*) => {
        $($facts.equal(concat!($prefix, stringify!($name)), $value as usize);)*
    };
}

use {constants, structure};

fn add_structures(facts: &mut Facts) {
    structure!(facts, "ra_class", sys::Class: name reg_names order num_regs num_order callee_saved
        save_cost spill_size spill_align num_cells);
    structure!(facts, "ra_machine", sys::Machine: name classes subsets num_classes num_subsets
        overlaps);
    structure!(facts, "ra_overlap", sys::Overlap: units file);
    structure!(facts, "ra_size", Size: size align);
    structure!(facts, "ra_value", Value: cls flags);
    structure!(facts, "ra_operand", Operand: value role constraint arg);
    structure!(facts, "ra_inst", Inst: first_operand num_operands flags clobbers);
    structure!(facts, "ra_edge", Edge: target first_arg);
    structure!(facts, "ra_block", Block: first_inst num_insts first_param num_params first_edge
        num_edges frequency);
    structure!(facts, "ra_func", sys::Func: machine values blocks insts operands edges params args
        clobbers num_values num_blocks num_insts num_operands num_edges num_params num_args
        num_clobber_sets flags sizes anchors def_edges edge_clobbers edge_frequencies);
    structure!(facts, "ra_loc", Loc:);
    structure!(facts, "ra_edit", Edit: from to value inst kind cls reason keep_flags);
    structure!(facts, "ra_split", Split: edge first_edit num_edits);
    structure!(facts, "ra_stats", Stats: moves stores reloads recomputations memory_operands
        allocator graph_too_large cost weighted_cost);
    structure!(facts, "ra_result", sys::Result: locs edits splits edge_edits num_edits num_splits
        num_edge_edits frame_size frame_align saved stats stack_maps roots num_stack_maps num_roots);
    structure!(facts, "ra_root", Root: loc base value);
    structure!(facts, "ra_stack_map", StackMap: inst first_root num_roots);
    structure!(facts, "ra_options", sys::Options: allocator max_graph_edges frequencies_are_guesses
        skip_stats trusted dominators loops num_loops);
    structure!(facts, "ra_range", Range: value loc first_inst end_inst);
    structure!(facts, "writer", sys::Writer: write user);
}

fn add_constants(facts: &mut Facts) {
    constants!(facts, "PHIAL_": OK sys::OK; ERR_MEMORY sys::ERR_MEMORY; ERR_CHECK sys::ERR_CHECK;);
    constants!(facts, "PHIAL_": API_VERSION sys::API_VERSION;);
    constants!(facts, "PHIAL_RA_DUMP_": FILE sys::DUMP_FILE; FUNCTION sys::DUMP_FUNCTION;);
    constants!(facts, "PHIAL_RA_":
        NONE NONE; MAX_CLASSES MAX_CLASSES; MAX_REGS MAX_REGS;
        RECOMPUTE Value::RECOMPUTE; CLOBBERS_FLAGS Value::CLOBBERS_FLAGS;
        USE Role::Use; DEF Role::Def; LATE_USE Role::LateUse; EARLY_DEF Role::EarlyDef;
        REG Constraint::Reg; ANY Constraint::Any; FIXED Constraint::Fixed;
        SUBSET Constraint::Subset; TIED Constraint::Tied; MEMORY Constraint::Memory;
        STACK Constraint::Stack;
        SUBSET_OR_MEMORY Constraint::SubsetOrMemory; ANYWHERE Constraint::Anywhere;
        REFERENCE Value::REFERENCE; INTERIOR Value::INTERIOR; PINNED Value::PINNED;
        SAFEPOINT Inst::SAFEPOINT; ROOTS_IN_MEMORY Inst::ROOTS_IN_MEMORY;
        EXTENDED Function::EXTENDED;
        COPY Inst::COPY; KEEP_FLAGS Inst::KEEP_FLAGS; COMMUTES Inst::COMMUTES; CALL Inst::CALL;
        FREQUENCIES Function::FREQUENCIES; PRIVATE_SLOTS Function::PRIVATE_SLOTS;
        MOVE EditKind::Move; STORE EditKind::Store; RELOAD EditKind::Reload;
        RECOMPUTED EditKind::Recomputed;);
    constants!(facts, "PHIAL_RA_LOC_":
        NONE LocKind::None; REG LocKind::Reg; SLOT LocKind::Slot; STACK LocKind::Stack;
        CELL LocKind::Cell; CONSTANT LocKind::Constant;);
    constants!(facts, "PHIAL_RA_FOR_":
        OPERAND Reason::Operand; TIE Reason::Tie; CLOBBER Reason::Clobber;
        PRESSURE Reason::Pressure; PHI Reason::Phi; EDGE Reason::Edge; COPY Reason::Copy;
        CYCLE Reason::Cycle; BORROW Reason::Borrow;);
    constants!(facts, "PHIAL_RA_USE_":
        SCAN Allocator::Scan; COLOR Allocator::Color; STACK Allocator::Stack;
        BEST Allocator::Best; LOCAL Allocator::Local;);
}

#[test]
fn matches_the_header() {
    let mut facts = Facts("#include <phial/regalloc_text.h>\n".into());
    add_structures(&mut facts);
    add_constants(&mut facts);
    facts.confirm();
}

#[test]
fn has_the_version_of_the_header() {
    let line = format!("#define PHIAL_VERSION \"{}\"", env!("CARGO_PKG_VERSION"));
    assert!(include_str!("../../c/include/phial/common.h").contains(&line));
}
