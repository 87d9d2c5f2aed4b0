//! The same machines and functions, in regalloc3's text.
//!
//! Each class that is no pair or run is a bank. A pair or a run is a group of registers of one, and
//! a value of it is as many values, which regalloc3 is free to move and spill one by one.

use phial::{Block, Constraint, Function, Inst, Operand, Role};

use crate::targets::Target;

/// What regalloc3 calls each of a target's classes.
#[derive(Clone, Default)]
struct Names {
    bank: usize,
    first_reg: usize,
    /// Its class of registers. In a bank's own, the one before also has memory.
    class: usize,
}

pub struct Translator<'a> {
    target: &'a Target,
    names: Vec<Names>,
    pub reginfo: String,
}

fn list<T>(
    items: impl IntoIterator<Item = T>,
    between: &str,
    show: impl Fn(T) -> String,
) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(between)
}

fn units(file: u32, mask: u64, prefix: &str) -> String {
    let set = (0..64).filter(|unit| mask >> unit & 1 != 0);
    list(set, " ", |unit| format!("{prefix}unit{}", 64 * file + unit))
}

fn class_text(head: String, settings: &str, members: &str) -> String {
    format!("{head} {{\n{settings}\nmembers = {members}\nallocation_order = {members}\n}}\n")
}

impl<'a> Translator<'a> {
    pub fn new(target: &'a Target) -> Self {
        let classes = 0..target.kinds.len() as u8;
        let parts_of = |cls: u8| target.kinds[usize::from(cls)].parts_of;
        let mut names = vec![Names::default(); classes.len()];
        let [mut regs, mut groups, mut banks] = [const { String::new() }; 3];
        let (mut num_regs, mut num_groups, mut num_classes) = (0, 0, 0);
        for (bank, cls) in classes.clone().filter(|&cls| parts_of(cls).is_none()).enumerate() {
            let (class, first_reg, top) = (target.class(cls), num_regs, num_classes);
            let (own, size) = (top + 1, class.spill_size);
            names[usize::from(cls)] = Names { bank, first_reg, class: own };
            for &mask in &class.units {
                regs += &format!("r{num_regs} = reg {}\n", units(class.file, mask, ""));
                num_regs += 1;
            }
            let members = list(first_reg..num_regs, " ", |reg| format!("r{reg}"));
            banks += &format!("bank{bank} {{\ntop_level_class = class{top}\n");
            banks += &format!("stack_to_stack_class = class{own}\nspillslot_size = {size}\n");
            banks +=
                &class_text(format!("class{top}"), "allows_spillslots\nspill_cost = 1", &members);
            banks += &class_text(format!("class{own}: class{top}"), "spill_cost = 1", &members);
            num_classes += 2;

            for run in classes.clone().filter(|&run| parts_of(run) == Some(cls)) {
                let first_group = num_groups;
                for reg in 0..target.class(run).num_regs as u8 {
                    let parts = target.machine.parts(run, reg, cls);
                    let parts = list(parts, " ", |part| format!("r{}", first_reg + part as usize));
                    groups += &format!("rg{num_groups} = {parts}\n");
                    num_groups += 1;
                }
                banks += &class_text(
                    format!("class{num_classes}: class{own}"),
                    &format!("group_size = {}\nspill_cost = 1", target.width(run)),
                    &list(first_group..num_groups, " ", |group| format!("rg{group}")),
                );
                names[usize::from(run)] = Names { bank, first_reg, class: num_classes };
                num_classes += 1;
            }
            banks += "}\n";
        }
        Self { target, names, reginfo: regs + &groups + &banks }
    }

    pub fn function(&self, func: &Function) -> String {
        let mut writer = Writer { translator: self, func, parts: Vec::new(), text: String::new() };
        writer.declare_values();
        func.blocks.iter().enumerate().for_each(|(index, block)| writer.block(index, block));
        writer.text
    }
}

struct Writer<'a> {
    translator: &'a Translator<'a>,
    func: &'a Function,
    /// For each value, those that stand for it.
    parts: Vec<String>,
    text: String,
}

fn span<T>(items: &[T], first: u32, count: u32) -> &[T] {
    &items[first as usize..][..count as usize]
}

impl Writer<'_> {
    fn declare_values(&mut self) {
        let mut count = 0;
        for value in &self.func.values {
            let parts = count..count + self.translator.target.width(value.cls);
            let bank = self.translator.names[usize::from(value.cls)].bank;
            self.text += &list(parts.clone(), "", |part| format!("%{part} = bank{bank}\n"));
            count = parts.end;
            self.parts.push(list(parts, ", ", |part| format!("%{part}")));
        }
    }

    fn values(&self, values: &[u32]) -> String {
        list(values, ", ", |&value| self.parts[value as usize].clone())
    }

    fn operand(&self, operand: &Operand) -> String {
        let cls = self.func.values[operand.value as usize].cls;
        let names = &self.translator.names[usize::from(cls)];
        let constraint = match operand.constraint {
            Constraint::Fixed => format!("r{}", names.first_reg + usize::from(operand.arg)),
            Constraint::Tied => format!("reuse({})", operand.arg),
            Constraint::Any => format!("class{}", names.class - 1),
            _ => format!("class{}", names.class),
        };
        let role = if operand.role == Role::Def { "Def" } else { "Use" };
        format!("{role}({}):{constraint}", self.values(&[operand.value]))
    }

    fn inst(&mut self, opcode: &str, inst: &Inst) {
        let operands = span(&self.func.operands, inst.first_operand, inst.num_operands.into());
        self.text += &format!("{opcode} {}", list(operands, " ", |it| self.operand(it)));
        if inst.clobbers != 0 {
            // A call's result is in the first register, which regalloc3 must not be told is lost.
            let target = self.translator.target;
            let [ints, floats] = target.lost_at_calls;
            self.text += &units(0, ints & !target.class(0).units[0], " Clobber:");
            self.text += &units(1, floats, " Clobber:");
        }
        self.text += "\n";
    }

    fn block(&mut self, index: usize, block: &Block) {
        let func = self.func;
        let params = self.values(span(&func.params, block.first_param, block.num_params));
        let entry = if index == 0 { " entry_point" } else { "" };
        self.text += &format!("block{index}({params}) freq({}){entry}:\n", block.frequency);
        let (last, body) =
            span(&func.insts, block.first_inst, block.num_insts).split_last().unwrap();
        body.iter().for_each(|inst| self.inst("inst", inst));
        let opcode = match span(&func.edges, block.first_edge, block.num_edges) {
            [] => "ret".into(),
            [edge] => {
                let count = func.blocks[edge.target as usize].num_params;
                let args = self.values(span(&func.args, edge.first_arg, count));
                format!("jump block{}({args})", edge.target)
            }
            edges => {
                format!("branch({})", list(edges, ", ", |edge| format!("block{}", edge.target)))
            }
        };
        self.inst(&opcode, last);
    }
}
