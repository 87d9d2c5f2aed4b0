//! Output for tuning the allocators.

use std::error::Error;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use phial_bench::capture::Captured;
use phial_bench::cost::{Cost, Pricer, cranelift_callee_saved};
use regalloc2::{Block, Edit, Function, InstOrEdit};

use crate::contender::{Contender, Contexts};
use crate::measure::{cpu_time, median};

/// Writes the functions to `stem.ra`, and Ion's figures on them, in the same order, to `stem.tsv`.
pub fn dump(
    funcs: &[Captured],
    stem: &Path,
    contexts: &mut Contexts,
) -> Result<(), Box<dyn Error>> {
    let mut text = Vec::new();
    let mut table = format!("function\tinsts\tblocks\tcost\t{}\tns\n", Cost::PARTS.join("\t"));
    for (index, func) in funcs.iter().enumerate() {
        contexts.dump(func, &mut text)?;
        let (output, _) = contexts.run(Contender::Ion, func)?;
        let cost = Pricer::new(func, &func.env).price(output, cranelift_callee_saved(&func.env));
        let parts = cost.parts().map(|part| part.to_string()).join("\t");
        let times = (0..3).map(|_| cpu_time(|| _ = contexts.run(Contender::Ion, func)));
        let (insts, blocks, time) = (func.num_insts(), func.num_blocks(), median(times.collect()));
        writeln!(table, "{index}\t{insts}\t{blocks}\t{}\t{parts}\t{time:.0}", cost.total())?;
    }
    fs::write(stem.with_extension("ra"), text)?;
    Ok(fs::write(stem.with_extension("tsv"), table)?)
}

/// One function, with the locations and the edits that `contender` gives it.
pub fn show(
    func: &Captured,
    contender: Contender,
    contexts: &mut Contexts,
) -> Result<String, Box<dyn Error>> {
    let (output, _) = contexts.run(contender, func)?;
    let pricer = Pricer::new(func, &func.env);
    let cost = pricer.price(output, cranelift_callee_saved(&func.env));
    let mut text = format!("{}: cost {}, {cost:?}\n", contender.name(), cost.total());
    for block in (0..func.num_blocks()).map(Block::new) {
        let (params, depth) = (list(func.block_params(block)), pricer.depth(block));
        writeln!(text, "b{}({params}): depth {depth}", block.index())?;
        for item in output.block_insts_and_edits(func, block) {
            match item {
                InstOrEdit::Edit(Edit::Move { from, to }) => {
                    writeln!(text, "       * {to} <- {from}")?
                }
                InstOrEdit::Inst(inst) => {
                    let places = func.inst_operands(inst).iter().zip(output.inst_allocs(inst));
                    let operands = list(places.map(|(operand, at)| format!("{operand} @{at}")));
                    let clobbers = match func.inst_clobbers(inst).len() {
                        0 => String::new(),
                        count => format!(", clobbers {count}"),
                    };
                    writeln!(text, "  {:>5}  {operands}{clobbers}", inst.index())?;
                }
            }
        }
        for (index, succ) in func.block_succs(block).iter().enumerate() {
            let args = func.branch_blockparams(block, func.block_insns(block).last(), index);
            writeln!(text, "         -> b{}({})", succ.index(), list(args))?;
        }
    }
    Ok(text)
}

fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}
