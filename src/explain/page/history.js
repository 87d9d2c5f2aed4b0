// How a value came to be in memory: searches back from an edit, along every path that reaches it.
import { Row } from "./allocation.js";
import { Constraint, NONE, Reason, isReg } from "./data.js";

/**
 * Visits the rows that run before `row`, nearest first, and the edges between their blocks. A path
 * ends where `atRow(row)` or `atEdge(edge)` returns true.
 */
function searchBack(f, row, atRow, atEdge) {
  const seen = new Set();
  const pending = [row];
  const enter = (block) => {
    if (!seen.has(block)) pending.push(f.insts.row[f.terminatorOf(block)] + 1);
    seen.add(block);
  };
  const crossed = new Set();
  const cross = (edge) => {
    if (crossed.has(edge)) return;
    crossed.add(edge);
    if (atEdge(edge)) return;
    if (f.splits.has(edge)) pending.push(f.edges.row[edge] + f.splits.get(edge).length + 1);
    else enter(f.edges.source[edge]);
  };
  for (const end of pending) {
    for (let r = end - 1; !atRow(f.rows[r]); r--) {
      const { type, block } = f.rows[r];
      if (type === Row.SPLIT) enter(block);
      if (type === Row.BLOCK) f.edgesTo(block).forEach(cross);
      if (type === Row.SPLIT || type === Row.BLOCK) break;
    }
  }
}

/** The `stores` and the `insts` whose result a reload may read, under whatever name they wrote it. */
export function findFillers({ f, live }, reload) {
  const [stores, insts] = [new Set(), new Set()];
  const fills = ({ type, inst, edit }) => {
    if (type === Row.EDIT) return edit.to === reload.from && stores.add(edit);
    const isWritten = ({ isDef, loc }) => isDef && loc === reload.from;
    return type === Row.INST && f.operandsOf(inst).some(isWritten) && insts.add(inst);
  };
  searchBack(f, reload.row, fills, (edge) => !live.atTarget(edge).has(reload.from));
  return { stores: [...stores], insts: [...insts] };
}

/** The allocator's records of where a reloaded value last lost a register, on each path. */
export function findLosses({ f }, reload) {
  const own = f.losses.get(reload.value) ?? [];
  if (own.length === 0) return [];
  const byInst = new Map(own.map((loss) => [loss.inst, loss]));
  const byEdge = new Map(own.map((loss) => [loss.edge, loss]));
  const found = new Set();
  const note = (loss) => loss !== undefined && found.add(loss);
  const isDef = ({ isDef, value }) => isDef && value === reload.value;
  const atRow = ({ type, block, inst }) => {
    if (type === Row.BLOCK) return f.paramsOf(block).includes(reload.value);
    return type === Row.INST && (note(byInst.get(inst)) || f.operandsOf(inst).some(isDef));
  };
  const atEdge = (edge) => note(byEdge.get(edge));
  if (reload.edge === NONE || (reload.reason !== Reason.PHI && reload.reason !== Reason.EDGE)) {
    searchBack(f, reload.row, atRow, atEdge);
  } else if (!atEdge(reload.edge)) {
    searchBack(f, f.insts.row[f.terminatorOf(f.edges.source[reload.edge])] + 1, atRow, atEdge);
  }
  return [...found];
}

/** Whether an instruction clobbers a register, or has an operand that is fixed over it. */
export function takes(f, inst, reg) {
  const isFixed = ({ constraint, loc }) => constraint === Constraint.FIXED && f.overlap(loc, reg);
  return f.clobberedBy(inst).includes(reg) || f.operandsOf(inst).some(isFixed);
}

/** Another value that `inst`, or an edit before it, puts in the lost register; or NONE. */
export function successorOf(f, { inst, reg, value }) {
  const defs = f.operandsOf(inst).filter(({ isDef, loc }) => isDef && loc === reg);
  const edits = (f.editsBefore.get(inst) ?? []).filter((edit) => edit.to === reg);
  return [...edits, ...defs].find((next) => next.value !== value)?.value ?? NONE;
}

/**
 * What the ranges alone prove of a store's value, at the instructions where it is in that memory and
 * in no register: a `call` that it outlasts so, and the `peak` of pressure, if that is over the limit.
 */
export function surveyMemory({ f, live }, store) {
  const { loc, first, end } = f.ranges;
  const ranges = live.rangesOf(store.value);
  const inRegisters = ranges.filter((r) => isReg(loc[r]));
  const isResident = (i) => inRegisters.some((r) => first[r] <= i && i < end[r]);
  const isRead = (i) => f.operandsOf(i).some((operand) => operand.loc === store.to);
  const pressure = live.pressureOf(store.value);
  let [call, peak] = [NONE, NONE];
  for (const r of ranges.filter((range) => loc[range] === store.to)) {
    for (let i = first[r]; i < end[r]; i++) {
      const most = peak === NONE ? pressure.limit : pressure.total[peak];
      if (pressure.total[i] > most && !isResident(i)) peak = i;
      if (call === NONE && f.isCall(i) && !isRead(i) && !isResident(i)) call = i;
    }
  }
  return { pressure, call, peak };
}
