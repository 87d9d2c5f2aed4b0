// The function that is open, and what is selected in it.
//
// One value is highlighted in every panel, and stays so while blocks, edges and rows are looked at.
// `subject` names the field that the inspector describes, or is null for the whole function.
import { Allocation, Row, span } from "./allocation.js";
import { KIND_NAMES, NONE } from "./data.js";
import { Liveness } from "./liveness.js";

/** The rankings are numbered as the kinds of edit, and this one follows. */
export const HOTTEST_BLOCKS = KIND_NAMES.length;

export class View {
  constructor(summary, phrases) {
    this.f = new Allocation(summary);
    this.live = new Liveness(this.f);
    this.phrases = phrases;
    this.clear();
  }

  clear() {
    this.setValue(NONE);
    Object.assign(this, { subject: null, block: NONE, edge: NONE, row: NONE, ranking: NONE });
  }

  setValue(value) {
    this.value = value;
    this.relatives = new Set(value === NONE ? [] : this.f.phiClassOf(value));
    this.liveBlocks = value === NONE ? new Set() : this.live.blocksOf(value);
  }

  /** `subject` is "value", "block", "edge", "row" or "ranking". A wrong index is ignored. */
  select(subject, index) {
    const { f } = this;
    const counts = {
      value: f.numValues,
      block: f.numBlocks,
      edge: f.edges.target.length,
      row: f.rows.length,
      ranking: HOTTEST_BLOCKS + 1,
    };
    if (!(Number.isInteger(index) && index >= 0 && index < counts[subject])) return;
    if (subject === "value") {
      this.setValue(index);
    } else if (subject === "ranking") {
      this.clear();
      this.ranking = index;
    } else if (subject === "block") {
      Object.assign(this, { block: index, edge: NONE, row: f.blocks.row[index] });
    } else if (subject === "edge") {
      const block = f.edges.source[index];
      const start = f.edgeEdits.get(index)?.[0]?.row ?? f.insts.row[f.terminatorOf(block)];
      const row = f.splits.has(index) ? f.edges.row[index] : start;
      Object.assign(this, { block, edge: index, row });
    } else {
      const { type, block, edge, edit } = f.rows[index];
      if (type === Row.BLOCK) return this.select("block", block);
      if (type === Row.SPLIT) return this.select("edge", edge);
      Object.assign(this, { block, edge: edit?.edge ?? NONE, row: index });
      if (edit) this.setValue(edit.value);
    }
    this.subject = subject;
  }

  /** The row at which the selected value first appears, or NONE. */
  firstRowOfValue() {
    const { f, value } = this;
    const [param, operand] = [f.params.indexOf(value), f.operands.value.indexOf(value)];
    if (param !== NONE) return f.blocks.row[f.paramBlocks[param]];
    if (operand !== NONE) return f.insts.row[f.operands.inst[operand]];
    return f.edits.find((edit) => edit.value === value)?.row ?? NONE;
  }

  /** Selects "%value", "@block" or "#instruction", by its whole name or else by a part of it. */
  find(text) {
    const { f } = this;
    const search = (subject, count, nameOf) => {
      const names = span(0, count).map(nameOf);
      const exact = names.findIndex((name) => name === text || name.slice(1) === text);
      return { subject, exact, partial: names.findIndex((name) => name.includes(text)) };
    };
    if (/^#\d+$/.test(text) && +text.slice(1) < f.numInsts) {
      this.select("row", f.insts.row[+text.slice(1)]);
      return true;
    }
    const found = [
      search("value", f.numValues, f.valueName),
      search("block", f.numBlocks, f.blockName),
    ];
    for (const how of ["exact", "partial"]) {
      const match = found.find((result) => result[how] !== NONE);
      if (!match) continue;
      this.select(match.subject, match[how]);
      return true;
    }
    return false;
  }

  /** Marks the selected value, and the rest of its phi class, in new elements. Returns them. */
  highlight(elements) {
    for (const root of this.value === NONE ? [] : elements) {
      for (const element of [root, ...root.querySelectorAll("[data-value]")]) {
        const value = Number(element.dataset.value);
        if (value === this.value) element.classList.add("selected");
        else if (this.relatives.has(value)) element.classList.add("related");
      }
    }
    return elements;
  }
}
