//! Random functions of nested branches and loops, in the SSA form that both allocators take.

use phial::{Constraint, Function, Inst, Operand};

use crate::targets::Target;

const MAX_LOOP_DEPTH: u32 = 3;

struct Generator<'a> {
    target: &'a Target,
    state: u64,
    func: Function,
    /// The values that may be read here, the latest last.
    scope: Vec<u32>,
    /// How far back in `scope` most operands reach, which sets the register pressure.
    reach: u32,
    calls_in_100: u32,
}

impl Generator<'_> {
    /// SplitMix64.
    fn below(&mut self, bound: u32) -> u32 {
        self.state = self.state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.state ^ self.state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((((z ^ z >> 31) >> 32) * u64::from(bound)) >> 32) as u32
    }

    fn class_of(&self, value: u32) -> u8 {
        self.func.values[value as usize].cls
    }

    fn new_value(&mut self) -> u32 {
        let mut left = self.below(100);
        let mut cls = 0;
        while left >= self.target.kinds[cls].share {
            left -= self.target.kinds[cls].share;
            cls += 1;
        }
        self.func.add_value(cls as u8, 0)
    }

    /// Up to `most` different values.
    fn inputs(&mut self, most: u32) -> Vec<u32> {
        let mut values = Vec::new();
        for _ in 0..most {
            let reach = if self.below(16) == 0 { 4 * self.reach } else { self.reach };
            let back = self.below(reach.min(self.scope.len() as u32));
            let value = self.scope[self.scope.len() - 1 - back as usize];
            if !values.contains(&value) {
                values.push(value);
            }
        }
        values
    }

    fn is_group(&self, value: u32) -> bool {
        self.target.width(self.class_of(value)) > 1
    }

    /// regalloc3 cannot fix a group, so calls take none.
    fn argument(&self, value: u32, taken: &mut [u64; 2]) -> Option<Operand> {
        let class = self.target.class(self.class_of(value));
        let taken = &mut taken[class.file as usize];
        let reg = class.units.iter().position(|units| units & *taken == 0);
        let reg = reg.filter(|_| !self.is_group(value))?;
        *taken |= class.units[reg];
        Some(Operand::reading(value).fixed(reg as u8))
    }

    fn call(&mut self) {
        let result = self.func.add_value(0, 0);
        let mut operands = vec![Operand::writing(result).fixed(0)];
        let mut taken = [0; 2];
        for value in self.inputs(3) {
            operands.extend(self.argument(value, &mut taken));
        }
        self.func.add_inst(&operands, Inst::CALL, &[]);
        self.func.insts.last_mut().unwrap().clobbers = 1;
        self.scope.push(result);
    }

    fn compute(&mut self) {
        let count = 1 + self.below(3);
        let inputs = self.inputs(count);
        let is_tied = self.below(4) == 0;
        let result = match is_tied {
            true => self.func.add_value(self.class_of(inputs[0]), 0),
            false => self.new_value(),
        };
        let mut operands = vec![Operand::writing(result)];
        operands.extend(inputs.iter().map(|&value| Operand::reading(value)));
        if is_tied {
            operands[0] = operands[0].with(Constraint::Tied, 1);
        }
        if inputs.len() > 1 && !self.is_group(inputs[1]) && self.below(4) == 0 {
            operands[2] = operands[2].with(Constraint::Any, 0);
        }
        self.func.add_inst(&operands, 0, &[]);
        self.scope.push(result);
    }

    fn start_block(&mut self, params: &[u32], frequency: f32) -> u32 {
        let block = self.func.add_block(params);
        self.func.blocks[block as usize].frequency = frequency;
        self.scope.extend(params);
        block
    }

    fn values_like(&mut self, values: &[u32]) -> Vec<u32> {
        values.iter().map(|&value| self.func.add_value(self.class_of(value), 0)).collect()
    }

    /// Ends the block with an edge that passes the latest values of the parameters' classes.
    fn jump(&mut self, target: u32, params: &[u32]) -> usize {
        let mut args: Vec<u32> = Vec::new();
        for &param in params {
            let fits = |value: &&u32| self.class_of(**value) == self.class_of(param);
            let mut candidates = self.scope.iter().rev().filter(fits);
            let unused = candidates.clone().find(|value| !args.contains(value));
            args.push(*unused.or(candidates.next()).unwrap());
        }
        self.func.add_inst(&[], 0, &[]);
        self.func.add_edge(target, &args) as usize
    }

    /// Ends the block with an edge to the next, and returns another that has yet to get a target.
    fn branch(&mut self) -> usize {
        let condition = self.inputs(1)[0];
        self.func.add_inst(&[Operand::reading(condition)], 0, &[]);
        self.func.add_edge(self.func.blocks.len() as u32, &[]);
        self.func.add_edge(0, &[]) as usize
    }

    fn choice(&mut self, size: u32, frequency: f32, depth: u32) {
        let joined = self.inputs(2);
        let params = self.values_like(&joined);
        let (outer, other) = (self.scope.len(), self.branch());
        let share = [0.5, 0.875, 0.125][self.below(3) as usize];
        let mut exits = Vec::new();
        for share in [share, 1.0 - share] {
            self.func.edges[other].target = self.start_block(&[], frequency * share);
            self.region(size / 2, frequency * share, depth);
            exits.push(self.jump(0, &params));
            self.scope.truncate(outer);
        }
        let join = self.start_block(&params, frequency);
        exits.iter().for_each(|&edge| self.func.edges[edge].target = join);
    }

    fn repetition(&mut self, size: u32, frequency: f32, depth: u32) {
        let carried = self.inputs(3);
        let params = self.values_like(&carried);
        self.jump(self.func.blocks.len() as u32, &params);
        let header = self.start_block(&params, frequency * 10.0);
        let (outer, exit) = (self.scope.len(), self.branch());
        self.start_block(&[], frequency * 9.0);
        self.region(size, frequency * 9.0, depth + 1);
        self.jump(header, &params);
        self.scope.truncate(outer);
        self.func.edges[exit].target = self.start_block(&[], frequency);
    }

    fn region(&mut self, mut size: u32, frequency: f32, depth: u32) {
        while size > 0 {
            let inner = 1 + self.below(size);
            let (kind, nests) = (self.below(16), inner > 3);
            if nests && kind < 2 {
                self.choice(inner, frequency, depth);
                size -= inner;
            } else if nests && kind == 2 && depth < MAX_LOOP_DEPTH {
                self.repetition(inner, frequency, depth);
                size -= inner;
            } else {
                if self.below(100) < self.calls_in_100 {
                    self.call()
                } else {
                    self.compute()
                }
                size -= 1;
            }
        }
    }
}

pub fn function(target: &Target, seed: u64) -> Function {
    let (func, scope) = (Function::default(), Vec::new());
    let mut g = Generator { target, state: seed, func, scope, reach: 0, calls_in_100: 0 };
    g.reach = 4 + g.below(40);
    g.calls_in_100 = g.below(10);
    g.func.clobbers = target.call_clobbers();
    g.func.flags = Function::FREQUENCIES;
    let argument = g.func.add_value(0, 0);
    g.start_block(&[], 1.0);
    g.func.add_inst(&[Operand::writing(argument).fixed(0)], 0, &[]);
    g.scope.push(argument);
    let size = 20 << g.below(6);
    g.region(size, 1.0, 0);
    let result = g.inputs(1)[0];
    g.func.add_inst(&[Operand::reading(result)], 0, &[]);
    g.func
}
