//! The programs of `bench/jit_program.h`, which explains the steps.

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types::I64};
use cranelift_frontend::FunctionBuilder;

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
#[expect(dead_code, reason = "C makes them")]
enum Kind {
    Data,
    Count,
    Add,
    Sub,
    Mul,
    Xor,
    AddK,
    ShrK,
    Load,
    Element,
    Store,
    If,
    EndIf,
    Loop,
    EndLoop,
}

#[repr(C)]
struct Step {
    kind: Kind,
    x: u32,
    y: u32,
    k: i32,
}

#[repr(C)]
pub struct Program {
    steps: *const Step,
    num_steps: u32,
    result: u32,
}

impl Program {
    pub fn build(&self, b: &mut FunctionBuilder) {
        // SAFETY: only C makes a `Program`, with that many steps.
        let steps = unsafe { std::slice::from_raw_parts(self.steps, self.num_steps as usize) };
        let entry = b.current_block().expect("the entry block");
        let (data, count) = (b.block_params(entry)[0], b.block_params(entry)[1]);
        let flags = MemFlagsData::trusted();
        let (mut head, mut join, mut index) = (entry, entry, data);
        let mut values: Vec<Value> = vec![data; steps.len()];
        for (at, step) in steps.iter().enumerate() {
            let (x, y) = (values[step.x as usize], values[step.y as usize]);
            values[at] = match step.kind {
                Kind::Data => data,
                Kind::Count => count,
                Kind::Add => b.ins().iadd(x, y),
                Kind::Sub => b.ins().isub(x, y),
                Kind::Mul => b.ins().imul(x, y),
                Kind::Xor => b.ins().bxor(x, y),
                Kind::AddK => b.ins().iadd_imm_s(x, i64::from(step.k)),
                Kind::ShrK => b.ins().ushr_imm_u(x, i64::from(step.k)),
                Kind::Load => b.ins().load(I64, flags, data, 8 * step.k),
                Kind::Element => {
                    let offset = b.ins().ishl_imm_u(index, 3);
                    let address = b.ins().iadd(data, offset);
                    b.ins().load(I64, flags, address, 0)
                }
                Kind::Store => {
                    b.ins().store(flags, x, data, 8 * step.k);
                    continue;
                }
                Kind::If => {
                    let end = steps[at..].iter().find(|later| later.kind == Kind::EndIf);
                    let passed = values[end.expect("an end").y as usize];
                    let then = b.create_block();
                    join = b.create_block();
                    b.append_block_param(join, I64);
                    let is_less = b.ins().icmp(IntCC::SignedLessThan, x, y);
                    b.ins().brif(is_less, then, &[], join, &[passed.into()]);
                    b.switch_to_block(then);
                    continue;
                }
                Kind::EndIf => {
                    b.ins().jump(join, &[x.into()]);
                    b.switch_to_block(join);
                    b.block_params(join)[0]
                }
                Kind::Loop => {
                    head = b.create_block();
                    index = b.append_block_param(head, I64);
                    let carried = b.append_block_param(head, I64);
                    let zero = b.ins().iconst(I64, 0);
                    b.ins().jump(head, &[zero.into(), x.into()]);
                    b.switch_to_block(head);
                    carried
                }
                Kind::EndLoop => {
                    let after = b.create_block();
                    let next = b.ins().iadd_imm_s(index, 1);
                    let goes_on = b.ins().icmp(IntCC::SignedLessThan, next, count);
                    b.ins().brif(goes_on, head, &[next.into(), x.into()], after, &[]);
                    b.switch_to_block(after);
                    continue;
                }
            };
        }
        b.ins().return_(&[values[self.result as usize]]);
    }
}
