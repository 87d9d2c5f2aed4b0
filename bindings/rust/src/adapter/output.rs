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
    if let Some(split) = allocation.splits().first() {
        let block = translation.func.edges[split.edge as usize].target - translation.shift;
        return Err(invalid(
            None,
            format_args!("an edge to block {block} needs a block of its own"),
        ));
    }
    output.num_spillslots = allocation.frame_size() as usize;
    if output.num_spillslots > SpillSlot::MAX {
        return Err(invalid(
            None,
            "the function needs more spill slots than regalloc2 can name",
        ));
    }
    fill_allocs(translation, target, allocation.locs(), &mut output.allocs);

    output.edits.clear();
    output.edits.extend(allocation.edits().iter().map(|edit| {
        let [from, to] = [edit.from, edit.to].map(|loc| restate(loc, target, || edit.cls));
        (
            before(edit.inst - translation.shift),
            Edit::Move { from, to },
        )
    }));
    output.debug_locations.clear();
    output.stats = Default::default();
    Ok(())
}

fn fill_allocs(
    translation: &Translation,
    target: &Target,
    locs: &[Loc],
    allocs: &mut Vec<regalloc2::Allocation>,
) {
    let func = &translation.func;
    let alloc_at = |index: usize, loc| {
        restate(loc, target, || {
            func.values[func.operands[index].value as usize].cls
        })
    };
    let between = |start, end| {
        locs[start..end]
            .iter()
            .zip(start..end)
            .map(|(&loc, index)| alloc_at(index, loc))
    };

    allocs.clear();
    let mut done = 0;
    for omitted in &translation.omitted {
        allocs.extend(between(done, omitted.position));
        allocs.push(match omitted.source {
            Source::Reg(reg) => regalloc2::Allocation::reg(reg),
            Source::Operand(index) => alloc_at(index, locs[index]),
        });
        done = omitted.position;
    }
    allocs.extend(between(done, locs.len()));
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
            let from = range
                .first_inst
                .saturating_sub(translation.shift)
                .max(start.raw_u32());
            let to = (range.end_inst - translation.shift).min(end.raw_u32());
            let alloc = restate(range.loc, target, || vreg.class() as u8);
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

#[inline]
fn restate(loc: Loc, target: &Target, cls: impl Fn() -> u8) -> regalloc2::Allocation {
    match loc.kind() {
        // Both libraries number registers alike, and a fixed stack location has its PReg's number.
        LocKind::Reg | LocKind::Stack => {
            regalloc2::Allocation::reg(PReg::from_index(loc.index() as usize))
        }
        LocKind::Slot => {
            let slot = loc.index() + target.slot_bias(cls());
            regalloc2::Allocation::stack(SpillSlot::new(slot as usize))
        }
        LocKind::None | LocKind::Cell | LocKind::Constant => regalloc2::Allocation::none(),
    }
}

#[inline]
fn before(inst: u32) -> ProgPoint {
    ProgPoint::before(Inst::new(inst as usize))
}
