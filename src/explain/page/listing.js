// The instructions and edits, with their live ranges beside them.
import { Row, span } from "./allocation.js";
import { InstFlag, KIND_NAMES, NONE } from "./data.js";
import { Scroller, amount, byId, edgeLink, html, joined, setChildren, valueChip } from "./dom.js";
import { Lanes, fullLanesWidth } from "./lanes.js";
import { explainEdit } from "./reasons.js";

const MAX_CHIPS = 12;
const TEXT_WIDTHS = { least: 420, usual: 600, most: 640 };

export const kindTag = (edit) => html(`span.tag.${KIND_NAMES[edit.kind]}`, KIND_NAMES[edit.kind]);

function blockCells({ f }, { block }) {
  const frequency = f.isReached(block) ? `×${amount(f.blocks.frequency[block])}` : "unreachable";
  const loop = f.isLoopHeader(block) ? "loop header, depth" : "loop depth";
  const depth = f.loopDepth(block) > 0 && ` · ${loop} ${f.loopDepth(block)}`;
  const phis = f.paramsOf(block).slice(0, MAX_CHIPS);
  return {
    selector: "div.row.heading",
    link: { "data-block": block },
    code: [html("b", f.blockName(block)), html("small", frequency, depth)],
    notes: phis.length > 0 && ["φ ", phis.map((phi) => valueChip(f, phi))],
  };
}

function splitCells({ f }, { edge }) {
  return {
    selector: "div.row.heading.split",
    link: { "data-edge": edge },
    code: [f.edgeName(edge), html("small", `×${amount(f.edges.frequency[edge])}`)],
    notes: "an edge with a block of its own",
  };
}

function instCells({ f }, { inst, block }) {
  const operands = f.operandsOf(inst).slice(0, MAX_CHIPS);
  const chips = (isDef) =>
    operands.filter((o) => o.isDef === isDef).map((o) => valueChip(f, o.value, o.loc));
  const [defs, uses] = [chips(true), chips(false)];
  const edges = inst === f.terminatorOf(block) ? f.edgesFrom(block).slice(0, MAX_CHIPS) : [];
  const targets = edges.map((edge) => edgeLink(edge, f.blockName(f.edges.target[edge])));
  const isLeftOut = f.isReached(block) && f.isLeftOut(inst);
  const excuse = f.insts.flags[inst] & InstFlag.COPY ? "no code of its own" : "made where needed";
  return {
    selector: isLeftOut || !f.isReached(block) ? "div.row.left-out" : "div.row",
    number: inst,
    code: f.instText(inst),
    notes: [
      defs.length > 0 && [defs, uses.length > 0 ? " ← " : " "],
      uses,
      targets.length > 0 && [" → ", joined(targets, ", ")],
      isLeftOut && ` ${excuse}`,
    ],
  };
}

function editCells(view, { edit }) {
  const { f } = view;
  return {
    selector: `div.row.edit.${KIND_NAMES[edit.kind]}`,
    number: kindTag(edit),
    code: f.editText(edit),
    notes: [
      edit.value !== NONE && valueChip(f, edit.value, edit.to),
      html("span.why", explainEdit(view, edit).brief),
    ],
  };
}

const CELLS = {
  [Row.BLOCK]: blockCells,
  [Row.SPLIT]: splitCells,
  [Row.INST]: instCells,
  [Row.EDIT]: editCells,
};

export class Listing {
  /** `onScroll(first, end)` is told which rows are in view. */
  constructor(onScroll) {
    this.onScroll = onScroll;
    this.scroller = new Scroller(byId("listing"), (first, end) => this.draw(first, end));
  }

  open(view) {
    this.view = view;
    this.lanesWidth = 0;
    this.scroller.reset(view.f.rows.length);
  }

  draw(first, end) {
    const { view, scroller } = this;
    const { clientWidth, scrollLeft } = scroller.element;
    const { least, usual, most } = TEXT_WIDTHS;
    const wanted = Math.max(
      clientWidth - fullLanesWidth(view),
      Math.min(usual, 0.57 * clientWidth),
    );
    const textWidth = Math.floor(Math.min(Math.max(wanted, least), most));
    scroller.element.parentElement.style.setProperty("--text-width", `${textWidth}px`);

    const lanes = new Lanes(view, first, end, scrollLeft, clientWidth - textWidth);
    // It never shrinks, so that no scroll bar comes and goes.
    this.lanesWidth = Math.max(this.lanesWidth, lanes.width);
    scroller.sheet.style.width = `${textWidth + this.lanesWidth}px`;
    setChildren(byId("columns").querySelector("svg"), lanes.drawHead());
    this.onScroll(first, end);
    return view.highlight([...span(first, end).map((row) => this.drawRow(row)), lanes.draw()]);
  }

  drawRow(index) {
    const row = this.view.f.rows[index];
    const { selector, link, number, code, notes } = CELLS[row.type](this.view, row);
    const cell = (name, parts) => {
      const element = html(`span.${name}`, parts);
      return Object.assign(element, { title: element.textContent });
    };
    return html(
      selector + (index === this.view.row ? ".current" : ""),
      link ?? { "data-row": index },
      html("span.number", number),
      cell("code", code),
      cell("notes", notes),
    );
  }
}
