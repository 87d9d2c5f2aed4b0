//! The kernels of `bench/kernels/kernel.h`, which explains the operations.

use std::ffi::c_char;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, FuncRef, InstBuilder, MemFlagsData, Value, types::I64};
use cranelift_frontend::{FunctionBuilder, Switch, Variable};

const MAX_VARIABLES: usize = 32;
const MAX_LABELS: usize = 32;
const INPUT: i64 = i32::MIN as i64;

#[repr(C)]
#[derive(Clone, Copy)]
#[expect(dead_code, reason = "C makes them")]
enum Kind {
    Move,
    Add,
    Sub,
    Mul,
    And,
    Or,
    Shr,
    Sar,
    Less,
    CheckedAdd,
    CheckedSub,
    CheckedMul,
    Load,
    Store,
    Recurse,
    CallHost,
    Label,
    RareLabel,
    Jump,
    IfEq,
    IfNe,
    IfLt,
    IfGe,
    Switch,
    Return,
}

#[repr(C)]
struct Op {
    kind: Kind,
    label: i32,
    to: i64,
    x: i64,
    y: i64,
    size: i32,
    offset: i32,
}

/// The first members of C's structure.
#[repr(C)]
pub struct Kernel {
    name: *const c_char,
    ops: *const Op,
    num_ops: usize,
    helper: usize,
}

impl Kernel {
    /// `own` is the function that is being built.
    pub fn build(&self, b: &mut FunctionBuilder, own: FuncRef) {
        // SAFETY: only C makes a `Kernel`, with that many operations.
        let ops = unsafe { std::slice::from_raw_parts(self.ops, self.num_ops) };
        let variables = std::array::from_fn(|_| b.declare_var(I64));
        let labels = std::array::from_fn(|_| b.create_block());
        let entry = b.current_block().expect("the entry block");
        for (index, &variable) in variables.iter().enumerate().take(2) {
            b.def_var(variable, b.block_params(entry)[index]);
        }
        let mut writer = Writer { b, variables, labels, own, helper: self.helper };
        let mut goes_on = true;
        for op in ops {
            if let Kind::Label | Kind::RareLabel = op.kind {
                writer.place(op, goes_on);
            } else if let Some(value) = writer.build(op) {
                writer.b.def_var(variables[(op.to - INPUT) as usize], value);
            }
            goes_on = !matches!(op.kind, Kind::Jump | Kind::Return);
        }
    }
}

struct Writer<'a, 'f> {
    b: &'a mut FunctionBuilder<'f>,
    variables: [Variable; MAX_VARIABLES],
    labels: [Block; MAX_LABELS],
    own: FuncRef,
    helper: usize,
}

impl Writer<'_, '_> {
    fn get(&mut self, operand: i64) -> Value {
        match self.variables.get(operand.wrapping_sub(INPUT) as usize) {
            Some(&variable) => self.b.use_var(variable),
            None => self.b.ins().iconst(I64, operand),
        }
    }

    fn place(&mut self, op: &Op, is_fallen_into: bool) {
        let block = self.labels[op.label as usize];
        if is_fallen_into {
            self.b.ins().jump(block, &[]);
        }
        self.b.switch_to_block(block);
        if let Kind::RareLabel = op.kind {
            self.b.set_cold_block(block);
        }
    }

    fn branch(&mut self, op: &Op, condition: Value) {
        let next = self.b.create_block();
        self.b.ins().brif(condition, self.labels[op.label as usize], &[], next, &[]);
        self.b.switch_to_block(next);
    }

    fn switch(&mut self, op: &Op, x: Value) {
        let next = self.b.create_block();
        let mut switch = Switch::new();
        let cases = &self.labels[op.label as usize..][..op.y as usize];
        for (value, &block) in (0..).zip(cases) {
            switch.set_entry(value, block);
        }
        switch.emit(self.b, x, next);
        self.b.switch_to_block(next);
    }

    fn element(&mut self, op: &Op, base: Value, index: Value) -> Value {
        if op.y == 0 {
            return base;
        }
        let offset = self.b.ins().imul_imm_s(index, i64::from(op.size));
        self.b.ins().iadd(base, offset)
    }

    fn load(&mut self, op: &Op, address: Value) -> Value {
        let flags = MemFlagsData::trusted();
        match op.size {
            1 => self.b.ins().uload8(I64, flags, address, op.offset),
            4 => self.b.ins().sload32(flags, address, op.offset),
            _ => self.b.ins().load(I64, flags, address, op.offset),
        }
    }

    fn checked(&mut self, op: &Op, x: Value, y: Value) -> Value {
        let (result, overflows) = match op.kind {
            Kind::CheckedAdd => self.b.ins().sadd_overflow(x, y),
            Kind::CheckedSub => self.b.ins().ssub_overflow(x, y),
            _ => self.b.ins().smul_overflow(x, y),
        };
        self.branch(op, overflows);
        result
    }

    fn call(&mut self, op: &Op, args: &[Value]) -> Value {
        let call = if let Kind::Recurse = op.kind {
            self.b.ins().call(self.own, args)
        } else {
            let signature = self.b.func.dfg.ext_funcs[self.own].signature;
            let callee = self.b.ins().iconst(I64, self.helper as i64);
            self.b.ins().call_indirect(signature, callee, args)
        };
        self.b.inst_results(call)[0]
    }

    /// Returns what the operation assigns, if anything.
    fn build(&mut self, op: &Op) -> Option<Value> {
        let (x, y) = (self.get(op.x), self.get(op.y));
        Some(match op.kind {
            Kind::Move => x,
            Kind::Add => self.b.ins().iadd(x, y),
            Kind::Sub => self.b.ins().isub(x, y),
            Kind::Mul => self.b.ins().imul(x, y),
            Kind::And => self.b.ins().band(x, y),
            Kind::Or => self.b.ins().bor(x, y),
            Kind::Shr => self.b.ins().ushr(x, y),
            Kind::Sar => self.b.ins().sshr(x, y),
            Kind::Less => {
                let is_less = self.b.ins().icmp(IntCC::SignedLessThan, x, y);
                self.b.ins().uextend(I64, is_less)
            }
            Kind::CheckedAdd | Kind::CheckedSub | Kind::CheckedMul => self.checked(op, x, y),
            Kind::Load => {
                let address = self.element(op, x, y);
                self.load(op, address)
            }
            Kind::Recurse | Kind::CallHost => self.call(op, &[x, y]),
            _ => {
                self.build_statement(op, x, y);
                return None;
            }
        })
    }

    fn build_statement(&mut self, op: &Op, x: Value, y: Value) {
        match op.kind {
            Kind::Store => {
                let (address, value) = (self.element(op, x, y), self.get(op.to));
                self.b.ins().store(MemFlagsData::trusted(), value, address, op.offset);
            }
            Kind::Jump => _ = self.b.ins().jump(self.labels[op.label as usize], &[]),
            Kind::Switch => self.switch(op, x),
            Kind::Return => _ = self.b.ins().return_(&[x]),
            _ => {
                let condition = match op.kind {
                    Kind::IfEq => IntCC::Equal,
                    Kind::IfNe => IntCC::NotEqual,
                    Kind::IfLt => IntCC::SignedLessThan,
                    _ => IntCC::SignedGreaterThanOrEqual,
                };
                let holds = self.b.ins().icmp(condition, x, y);
                self.branch(op, holds);
            }
        }
    }
}
