// What is live where. The ranges tell that for the start of each instruction; for any other point
// it follows by undoing the edits and edges in between, and is worked out only when it is asked for.
//
// A state maps each place whose contents will be read to the values that it stands for: several,
// after a copy that was coalesced.
import { Row, span } from "./allocation.js";
import { NONE, isPlace, isReg } from "./data.js";

const CHUNK_SIZE = 64;
const MAX_KEPT_STATES = 512;

function addHolders(state, loc, values) {
  const old = state.get(loc);
  if (values.length > 0) state.set(loc, old ? [...new Set([...old, ...values])] : values);
}

function undoEdit(state, edit) {
  const values = state.get(edit.to) ?? [];
  state.delete(edit.to);
  if (isPlace(edit.from)) addHolders(state, edit.from, values);
}

/** Counts, at each instruction, the keys that some range covers. Ranges come by their starts. */
class Coverage {
  constructor(numInsts) {
    this.steps = new Int32Array(numInsts + 1);
    this.reaches = new Map();
  }

  add(key, first, end) {
    const start = Math.max(first, this.reaches.get(key) ?? 0);
    if (start >= end) return;
    this.steps[start]++;
    this.steps[end]--;
    this.reaches.set(key, end);
  }

  counts() {
    let sum = 0;
    return this.steps.map((step) => (sum += step));
  }
}

export class Liveness {
  constructor(allocation) {
    this.f = allocation;
    this.states = new Map();
    this.exits = new Map();
    this.indexRanges();
    this.findPressure();
    this.findBranchEdits();
  }

  /** Sorts the ranges by their starts, and notes how far those of each chunk reach. */
  indexRanges() {
    const { first, end } = this.f.ranges;
    const next = new Int32Array(this.f.numInsts + 1);
    for (const inst of first) next[inst + 1]++;
    for (let i = 1; i < next.length; i++) next[i] += next[i - 1];
    this.byStart = new Int32Array(first.length);
    this.chunkEnds = new Int32Array(Math.ceil(first.length / CHUNK_SIZE));
    first.forEach((inst, range) => {
      const chunk = Math.floor(next[inst] / CHUNK_SIZE);
      this.chunkEnds[chunk] = Math.max(this.chunkEnds[chunk], end[range]);
      this.byStart[next[inst]++] = range;
    });
  }

  /** For each class that has values: the registers in use, and the values that are in none. */
  findPressure() {
    const { f } = this;
    const { value, loc, first, end } = f.ranges;
    const covers = f.classes.map(() => null);
    for (const r of this.byStart) {
      const cls = f.values.cls[value[r]];
      covers[cls] ??= span(0, 3).map(() => new Coverage(f.numInsts));
      const [live, resident, occupied] = covers[cls];
      live.add(value[r], first[r], end[r]);
      if (!isReg(loc[r])) continue;
      resident.add(value[r], first[r], end[r]);
      occupied.add(loc[r], first[r], end[r]);
    }
    this.pressures = f.classes
      .filter((cls) => covers[cls.index])
      .map((cls) => {
        const [live, resident, registers] = covers[cls.index].map((cover) => cover.counts());
        const total = registers.map((count, i) => count + live[i] - resident[i]);
        const peak = total.reduce((most, count) => Math.max(most, count));
        return { cls, registers, total, peak, limit: cls.order.length };
      });
  }

  pressureOf(value) {
    return this.pressures.find((pressure) => pressure.cls.index === this.f.values.cls[value]);
  }

  /** Edits above a branch belong to the one edge that reads what they write. */
  findBranchEdits() {
    for (const { edges, edits } of this.f.beforeBranches.values()) {
      const reads = (edge) => edits.some((edit) => this.atTarget(edge).has(edit.to));
      this.f.giveToEdge(edges.length === 1 ? edges[0] : (edges.find(reads) ?? edges[0]), edits);
    }
  }

  atInst(inst) {
    const { value, loc, first, end } = this.f.ranges;
    const state = new Map();
    for (let c = 0; first[this.byStart[c * CHUNK_SIZE]] <= inst; c++) {
      if (this.chunkEnds[c] <= inst) continue;
      for (const r of this.byStart.subarray(c * CHUNK_SIZE, (c + 1) * CHUNK_SIZE)) {
        if (first[r] <= inst && inst < end[r]) addHolders(state, loc[r], [value[r]]);
      }
    }
    return state;
  }

  atEntry(block) {
    return this.before(this.f.blocks.row[block]);
  }

  /** As `edge` arrives, where its target's parameters are still its arguments. */
  atTarget(edge) {
    const phis = this.f.phisOn(edge);
    const state = new Map();
    for (const [loc, values] of this.atEntry(this.f.edges.target[edge])) {
      const args = values.map((value) => phis.get(value) ?? value);
      addHolders(
        state,
        loc,
        [...new Set(args)].filter((value) => value !== NONE),
      );
    }
    return state;
  }

  /** After the terminator: all that any edge needs. */
  atExit(block) {
    const { f } = this;
    if (!this.exits.has(block)) {
      const state = new Map();
      for (const edge of f.isReached(block) ? f.edgesFrom(block) : []) {
        const along = f.splits.has(edge) ? this.before(f.edges.row[edge]) : this.atTarget(edge);
        for (const [loc, values] of along) addHolders(state, loc, values);
      }
      this.exits.set(block, state);
    }
    return this.exits.get(block);
  }

  before(index) {
    if (!this.states.has(index)) {
      const { type, inst, edge } = this.f.rows[index];
      const state = edge === NONE ? this.atInst(inst) : this.atTarget(edge);
      const edits = edge === NONE ? this.f.editsBefore.get(inst) : this.f.splits.get(edge);
      for (const edit of type === Row.INST ? [] : [...(edits ?? [])].reverse()) {
        if (edit.row >= index) undoEdit(state, edit);
      }
      if (this.states.size >= MAX_KEPT_STATES) this.states.clear();
      this.states.set(index, state);
    }
    return this.states.get(index);
  }

  after(index) {
    const { block, edge } = this.f.rows[index];
    const next = this.f.rows[index + 1];
    if (next?.type === Row.EDIT || next?.type === Row.INST) return this.before(index + 1);
    return edge === NONE ? this.atExit(block) : this.atTarget(edge);
  }

  /**
   * What an edge's edits amount to: for each place that is read afterwards, where its contents were
   * before. `phi` is the parameter that `value` becomes, or NONE.
   */
  parallelCopy(edge) {
    const { f } = this;
    const edits = f.edgeEdits.get(edge) ?? [];
    const origins = new Map();
    for (const edit of edits) origins.set(edit.to, origins.get(edit.from) ?? edit.from);
    const target = f.edges.target[edge];
    const isAtStart =
      edits[0]?.inst === f.blocks.firstInst[target] && f.edges.source[edge] !== target;
    const phis = f.phisOn(edge);
    const state = isAtStart ? this.after(edits.at(-1).row) : this.atEntry(target);
    return [...state].flatMap(([to, values]) =>
      values.map((value) => ({
        to,
        from: origins.get(to) ?? to,
        value: phis.get(value) ?? value,
        phi: phis.has(value) ? value : NONE,
      })),
    );
  }

  /** The indices of a value's ranges, which stand together. */
  rangesOf(value) {
    const values = this.f.ranges.value;
    const first = values.indexOf(value);
    return first === NONE ? [] : span(first, values.lastIndexOf(value) + 1);
  }

  blocksOf(value) {
    const { ranges, insts } = this.f;
    const blocks = new Set();
    for (const r of this.rangesOf(value)) {
      const last = insts.block[ranges.end[r] - 1];
      for (let b = insts.block[ranges.first[r]]; b <= last; b++) blocks.add(b);
    }
    return blocks;
  }
}
