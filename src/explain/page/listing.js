// The instructions and edits, with their live ranges beside them.
import { Row, span } from "./allocation.js";
import { InstFlag, KIND_NAMES, NONE } from "./data.js";
import { Scroller, amount, byId, edgeLink, html, joined, setChildren, valueChip } from "./dom.js";
import { Lanes } from "./lanes.js";
import { explainEdit } from "./reasons.js";

const MAX_CHIPS = 12;
const NUMBER_WIDTH = 76;
const LEAST_WIDTHS = { code: 190, notes: 250 };
const MOST_WIDTH = 480;
const LEAST_ROOM_FOR_LANES = 360;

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
    this.scroller = new Scroller(
      byId("listing"),
      (first, end) => this.draw(first, end),
      () => this.widenColumns(),
    );
  }

  open(view) {
    this.view = view;
    this.lanesWidth = 0;
    this.widths = { ...LEAST_WIDTHS };
    this.scroller.reset(view.f.rows.length);
  }

  /** A column grows to fit the rows that have been in view. */
  widenColumns() {
    const { widths, scroller } = this;
    const before = widths.code + widths.notes;
    for (const name of Object.keys(widths)) {
      const cells = scroller.window.querySelectorAll(`.row > .${name}`);
      const lack = Math.max(0, ...Array.from(cells, (cell) => cell.scrollWidth - cell.clientWidth));
      if (lack > 0) widths[name] = Math.min(widths[name] + lack + 8, MOST_WIDTH);
    }
    if (widths.code + widths.notes > before) scroller.render();
  }

  /** The lanes scroll beside the text, which first slides away if it leaves them too little room. */
  draw(first, end) {
    const { view, scroller, widths } = this;
    const { clientWidth, scrollLeft } = scroller.element;
    const textWidth = NUMBER_WIDTH + widths.code + widths.notes;
    const room = Math.max(clientWidth - textWidth, LEAST_ROOM_FOR_LANES);
    const slide = Math.min(scrollLeft, textWidth + room - clientWidth);
    const { style } = scroller.element.parentElement;
    style.setProperty("--columns", `${NUMBER_WIDTH}px ${widths.code}px ${widths.notes}px`);
    style.setProperty("--slide", `${slide}px`);
    style.setProperty("--text-width", `${textWidth - slide}px`);

    const lanes = new Lanes(view, first, end, scrollLeft - slide, room);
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
