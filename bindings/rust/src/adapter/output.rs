//! Restates phial's result as a regalloc2 `Output`.

use regalloc2::{Edit, Inst, Output, PReg, ProgPoint, SpillSlot, VReg};

use super::input::{Source, Translation};
use super::invalid;
use super::target::Target;
use crate::{Allocation, Error, Loc, LocKind, Range};

/// Fills all but `inst_alloc_offsets`, which is known beforehand, and the debug locations.
pub fn fill(
    translation: &Translation,
    target: &Target,
    allocation: &Allocation,
    output: &mut Output,
) -> Result<(), Error> {
    output.num_spillslots = allocation.frame_size() as usize;
    if output.num_spillslots > SpillSlot::MAX {
        return Err(invalid(None, "the function needs more spill slots than regalloc2 can name"));
    }
    match target.named_by_last_slot {
        false => fill_places(translation, allocation, |_| 0, output),
        true => fill_places(translation, allocation, |cls| target.slot_bias(cls()), output),
    }
    if !allocation.splits().is_empty() {
        place_splits(translation, target, allocation, output)?;
    }
    output.debug_locations.clear();
    output.stats = Default::default();
    Ok(())
}

/// regalloc2 has no edits on edges, but those on the only way into a block can start it.
fn place_splits(
    translation: &Translation,
    target: &Target,
    allocation: &Allocation,
    output: &mut Output,
) -> Result<(), Error> {
    let func = &translation.func;
    let mut num_preds = vec![0u32; func.blocks.len()];
    for edge in &func.edges {
        num_preds[edge.target as usize] += 1;
    }
    let mut arrivals = Vec::new();
    for split in allocation.splits() {
        let block = func.edges[split.edge as usize].target;
        if block == 0 || num_preds[block as usize] > 1 {
            let block = block - translation.shift;
            return Err(invalid(
                None,
                format_args!("an edge to block {block} needs a block of its own"),
            ));
        }
        let start = before(func.blocks[block as usize].first_inst - translation.shift);
        let edits =
            &allocation.edge_edits()[split.first_edit as usize..][..split.num_edits as usize];
        arrivals.extend(edits.iter().map(|edit| {
            let bias = target.slot_bias(edit.cls);
            (start, Edit::Move { from: restate(edit.from, bias), to: restate(edit.to, bias) })
        }));
    }
    output.edits.splice(0..0, arrivals);
    output.edits.sort_by_key(|&(point, _)| point);
    Ok(())
}

/// `slot_bias` takes a way to find a class, so that the usual one, which needs none, costs nothing.
fn fill_places(
    translation: &Translation,
    allocation: &Allocation,
    slot_bias: impl Fn(&dyn Fn() -> u8) -> u32,
    output: &mut Output,
) {
    let (func, locs) = (&translation.func, allocation.locs());
    let class_of = |index: usize| func.values[func.operands[index].value as usize].cls;
    let place = |(index, &loc)| restate(loc, slot_bias(&|| class_of(index)));
    let between = |start, end| (start..end).zip(&locs[start..end]).map(place);

    output.allocs.clear();
    let mut done = 0;
    for omitted in &translation.omitted {
        output.allocs.extend(between(done, omitted.position));
        output.allocs.push(match omitted.source {
            Source::Reg(reg) => regalloc2::Allocation::reg(reg),
            Source::Operand(index) => place((index, &locs[index])),
        });
        done = omitted.position;
    }
    output.allocs.extend(between(done, locs.len()));

    output.edits.clear();
    output.edits.extend(allocation.edits().iter().map(|edit| {
        let bias = slot_bias(&|| edit.cls);
        let (from, to) = (restate(edit.from, bias), restate(edit.to, bias));
        (before(edit.inst - translation.shift), Edit::Move { from, to })
    }));
}

/// Says where each label's value is, over the part of its span in which the value is live.
pub fn locate_labels(
    translation: &Translation,
    target: &Target,
    labels: &[(VReg, Inst, Inst, u32)],
    ranges: &[Range],
    output: &mut Output,
) {
    let locations = &mut output.debug_locations;
    for &(vreg, start, end, label) in labels {
        let Some(value) = translation.value_of(vreg) else {
            continue;
        };
        let own = &ranges[ranges.partition_point(|range| range.value < value)..];
        for range in own.iter().take_while(|range| range.value == value) {
            let from = range.first_inst.saturating_sub(translation.shift).max(start.raw_u32());
            let to = (range.end_inst - translation.shift).min(end.raw_u32());
            let alloc = restate(range.loc, target.slot_bias(vreg.class() as u8));
            if from < to && alloc.is_some() {
                locations.push((label, before(from), before(to), alloc));
            }
        }
    }

    // A value can be in several places at once, but a label's ranges must not overlap.
    locations.sort_unstable();
    let mut covered = None;
    locations.retain_mut(|(label, from, to, _)| {
        if let Some((_, end)) = covered.filter(|&(last, _)| last == *label) {
            *from = (*from).max(end);
        }
        let is_left = from < to;
        if is_left {
            covered = Some((*label, *to));
        }
        is_left
    });
}

/// Both libraries number registers alike, and a fixed stack location has its `PReg`'s number. The
/// adapter asks for no cells and no constants. This is written as a choice between finished values
/// so that it compiles to no branch.
#[inline]
fn restate(loc: Loc, slot_bias: u32) -> regalloc2::Allocation {
    let reg = regalloc2::Allocation::reg(PReg::from_index(loc.index() as usize));
    let slot = regalloc2::Allocation::stack(SpillSlot::new((loc.index() + slot_bias) as usize));
    let place = if loc.is(LocKind::Slot) { slot } else { reg };
    if loc.is(LocKind::None) { regalloc2::Allocation::none() } else { place }
}

#[inline]
fn before(inst: u32) -> ProgPoint {
    ProgPoint::before(Inst::new(inst as usize))
}
