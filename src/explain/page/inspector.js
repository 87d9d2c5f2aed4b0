// The side panel, about what was last selected: the function, a value, a block, an edge or a row.
import { Row, groupBy, memoryCost, span } from "./allocation.js";
import { ALLOCATOR_NAMES, Constraint, KIND_NAMES, Kind, NONE, Role, ValueFlag } from "./data.js";
import { isPlace, isReg } from "./data.js";
import { amount, blockLink, byId, edgeLink, html, instLink, joined } from "./dom.js";
import { placeChip, plural, rowLink, setChildren, valueChip } from "./dom.js";
import { findFillers, findLosses } from "./history.js";
import { kindTag } from "./listing.js";
import { explainEdit, explainLoss } from "./reasons.js";
import { HOTTEST_BLOCKS } from "./view.js";

const FIRST_ITEMS = 8;
const RANKED_ITEMS = 24;
const MORE_ITEMS = 100;

const sumOf = (items, measure) => items.reduce((sum, item) => sum + measure(item), 0);
const costOf = (edits) => sumOf(edits, (edit) => edit.cost);
const dearestFirst = (edits) => edits.toSorted((a, b) => b.cost - a.cost);
const section = (title, ...parts) => html("section", html("h2", title), parts);
const tableRow = (...cells) =>
  html(
    "tr",
    cells.map((cell) => html("td", cell)),
  );
const tableHead = (...titles) =>
  html(
    "tr",
    titles.map((title) => html("th", title)),
  );

/** Draws the first few items, and a button that adds more. */
function some(view, items, draw, count = FIRST_ITEMS) {
  const rest = items.slice(count);
  if (rest.length === 0) return items.map(draw);
  const more = html("button.more", `${amount(rest.length)} more…`);
  more.addEventListener("click", (event) => {
    event.stopPropagation();
    const added = view.highlight(some(view, rest, draw, MORE_ITEMS));
    more.replaceWith(...added);
    (added[0].querySelector("button, .link") ?? added[0]).focus();
  });
  return [...items.slice(0, count).map(draw), more];
}

const chipList = (view, values, count) =>
  some(view, values, (value) => valueChip(view.f, value), count);

function editList(view, edits, count) {
  const { f } = view;
  const route = ({ from, to }) =>
    isPlace(from) ? `${f.placeName(to)} ← ${f.placeName(from)}` : `in ${f.placeName(to)}`;
  return some(
    view,
    edits,
    (edit) =>
      html(
        "div.item",
        { "data-row": edit.row },
        html(
          "div.line",
          rowLink(edit.row, kindTag(edit)),
          edit.value !== NONE && valueChip(f, edit.value),
          html("code", route(edit)),
          html("span.amount", amount(edit.cost)),
        ),
        html("div.why", explainEdit(view, edit).brief),
      ),
    count,
  );
}

function meter(label, cost, most) {
  const style = `--share:${cost / (most || 1)}`;
  return html("div.meter", { style }, html("span", label), html("span.amount", amount(cost)));
}

// ---- The function

function costsByCause({ f, phrases }) {
  const { loc, constraint, inst } = f.operands;
  const inMemory = span(0, loc.length).filter(
    (k) =>
      isPlace(loc[k]) &&
      !isReg(loc[k]) &&
      constraint[k] !== Constraint.STACK &&
      constraint[k] !== Constraint.ANYWHERE &&
      !f.isLeftOut(inst[k]),
  );
  const operandCost = (k) => f.blocks.frequency[f.insts.block[inst[k]]] * (1 + memoryCost(loc[k]));
  const saved = f.classes.flatMap((cls) => cls.saved).map((reg) => f.placeName(reg));
  const byReason = groupBy(f.edits, (edit) => phrases[edit.reason]);
  return [
    ...Array.from(byReason, ([phrase, edits]) => [phrase, costOf(edits)]),
    ["an operand is in memory", sumOf(inMemory, operandCost)],
    [`saving ${saved.join(", ")}`, sumOf(f.classes, (cls) => cls.saved.length * cls.saveCost)],
  ]
    .filter(([, cost]) => cost > 0)
    .sort((a, b) => b[1] - a[1]);
}

function aboutFunction(view) {
  const { f } = view;
  const { allocator, weightedCost, frameSize } = f.summary;
  const causes = costsByCause(view);
  const classes = f.phiClasses.toSorted((a, b) => b.length - a.length);
  return [
    html("h3", "This function"),
    html(
      "p",
      `${plural(f.numInsts, "instruction")} in ${plural(f.numBlocks, "block")}, `,
      // A result that was made elsewhere also says 0.
      allocator !== 0 && `allocated by ${ALLOCATOR_NAMES[allocator]}, `,
      `with ${plural(frameSize, "byte")} of spill slots. `,
      "Select any value, row, block or edge to see more.",
    ),
    section(
      `Cost by frequency: ${amount(weightedCost)}`,
      { id: "causes" },
      causes.map(([label, cost]) => meter(label, cost, causes[0][1])),
    ),
    f.edits.length > 0 && section("Dearest edits", editList(view, dearestFirst(f.edits))),
    classes.length > 0 &&
      section(
        "Phi classes",
        { id: "classes" },
        some(view, classes, (members) => html("div.group", chipList(view, members))),
      ),
    byId("key").content.cloneNode(true),
  ];
}

// ---- Rankings

function hottestBlocks(view) {
  const { f } = view;
  const { frequency } = f.blocks;
  const blocks = span(0, f.numBlocks).filter((block) => f.isReached(block));
  const edits = groupBy(f.edits, (edit) => edit.block);
  const draw = (block) => {
    const own = (edits.get(block) ?? []).filter((edit) => edit.inst !== NONE);
    return html(
      "div.item.line",
      { "data-block": block },
      blockLink(f, block),
      own.length > 0 &&
        html("span.why", `${plural(own.length, "edit")}, cost ${amount(costOf(own))}`),
      html("span.amount", `×${amount(frequency[block])}`),
    );
  };
  blocks.sort((a, b) => frequency[b] - frequency[a]);
  return [html("h3", "Hottest blocks"), some(view, blocks, draw, RANKED_ITEMS)];
}

function aboutRanking(view) {
  const { f, ranking } = view;
  if (ranking === HOTTEST_BLOCKS) return hottestBlocks(view);
  const edits = f.edits.filter((edit) => edit.kind === ranking);
  return [
    html("h3", `Dearest ${KIND_NAMES[ranking]}s`),
    html("p", `${plural(edits.length, KIND_NAMES[ranking])}, of cost ${amount(costOf(edits))}.`),
    editList(view, dearestFirst(edits), RANKED_ITEMS),
  ];
}

// ---- Values

function aboutValue(view) {
  const { f, live, value } = view;
  const own = span(0, f.operands.value.length).filter((k) => f.operands.value[k] === value);
  const instsWhere = (isDef) => [
    ...new Set(own.filter((k) => f.operands.role[k] % 2 === +isDef).map((k) => f.operands.inst[k])),
  ];
  const links = (insts) => some(view, insts, (inst) => html("span", instLink(f, inst), " "), 12);
  const [defs, uses] = [instsWhere(true), instsWhere(false)];
  const param = f.params.indexOf(value);
  const places = groupBy(live.rangesOf(value), (r) => f.ranges.loc[r]);
  const length = (r) => f.ranges.end[r] - f.ranges.first[r];
  const edits = f.edits.filter((edit) => edit.value === value);
  const members = f.phiClassOf(value);
  const phis = f.phisFedBy(value);
  return [
    html("h3", valueChip(f, value), html("small", f.typeOf(value))),
    html(
      "p",
      param !== NONE && ["A phi of ", blockLink(f, f.paramBlocks[param]), ". "],
      defs.length > 0 && ["Defined by ", links(defs), html("br")],
      (f.values.flags[value] & ValueFlag.RECOMPUTE) !== 0 && "It can be recomputed anywhere. ",
      uses.length > 0 && ["Read by ", links(uses)],
      uses.length + phis.length === 0 && "Nothing reads it.",
    ),
    phis.length > 0 &&
      section(
        "Read by phis",
        { id: "phi-uses" },
        some(view, phis, ({ phi, edge }) =>
          html("div.line", valueChip(f, phi), " on ", edgeLink(edge, f.edgeName(edge))),
        ),
      ),
    places.size > 0 &&
      section(
        "Where it lives",
        some(view, [...places], ([loc, ranges]) =>
          html(
            "div.line",
            placeChip(f, loc),
            html("span.amount", plural(sumOf(ranges, length), "instruction")),
          ),
        ),
      ),
    members.length > 1 &&
      section(
        "Phi class",
        html("div.group", chipList(view, members, 24)),
        html("p", "Phis join these, and no two are live at once, so they can share one home."),
      ),
    param !== NONE && section("Inputs", phiInputs(view, f.paramBlocks[param], value)),
    edits.length > 0 &&
      section(`Edits: cost ${amount(costOf(edits))}`, editList(view, dearestFirst(edits))),
  ];
}

function phiInputs(view, block, phi) {
  const { f } = view;
  return some(view, f.edgesTo(block), (edge) => {
    const arg = f.phisOn(edge).get(phi);
    const input = arg === NONE ? "undefined" : valueChip(f, arg);
    return html("div.line", input, "from", edgeLink(edge, f.blockName(f.edges.source[edge])));
  });
}

// ---- Blocks and edges

function mapTable(view, titles, states) {
  const { f } = view;
  const places = f.places.filter((loc) => states.some((state) => state.has(loc)));
  if (places.length === 0) return html("p", "Nothing is live.");
  const holders = (state, loc) => (state.get(loc) ?? []).map((value) => valueChip(f, value));
  const draw = (loc) => tableRow(placeChip(f, loc), ...states.map((state) => holders(state, loc)));
  return html("table.maps", tableHead("", ...titles), some(view, places, draw, 24));
}

function copyLine(f, { to, from, value, phi }) {
  const source = isPlace(from) ? placeChip(f, from) : "constant";
  return html(
    "div.line.transfer",
    html("span", placeChip(f, to), from !== to && [" ← ", source]),
    html("span.amount", phi !== NONE && [valueChip(f, phi), " = "], valueChip(f, value)),
  );
}

function movesOn({ live }, edge) {
  return live.parallelCopy(edge).filter((move) => move.from !== move.to && move.value !== NONE);
}

function edgeList(view, edges) {
  const { f } = view;
  return some(view, edges, (edge) =>
    html(
      "div.item",
      { "data-edge": edge },
      html(
        "div.line",
        edgeLink(edge, f.edgeName(edge)),
        html("span.amount", `×${amount(f.edges.frequency[edge])}`),
      ),
      some(view, movesOn(view, edge), (move) => copyLine(f, move)),
    ),
  );
}

function aboutBlock(view) {
  const { f, live, block } = view;
  const title = html("h3", f.blockName(block));
  if (!f.isReached(block))
    return [title, html("p", "No path reaches it, so it was not allocated.")];
  const loop = f.blocks.loop[block];
  const phis = f.paramsOf(block);
  return [
    title,
    html(
      "p",
      `Runs ×${amount(f.blocks.frequency[block])} for each call`,
      loop !== 0 && [
        `, at depth ${f.loopDepth(block)}, in the loop of `,
        blockLink(f, f.loops.header[loop]),
      ],
      ".",
    ),
    phis.length > 0 && section("Phis", html("div.group", chipList(view, phis, 24))),
    section(
      "Entry and exit maps",
      mapTable(view, ["entry", "exit"], [live.atEntry(block), live.atExit(block)]),
    ),
    f.edgesTo(block).length > 0 && section("Edges in", edgeList(view, f.edgesTo(block))),
    f.edgesFrom(block).length > 0 && section("Edges out", edgeList(view, f.edgesFrom(block))),
  ];
}

function aboutEdge(view) {
  const { f, live, edge } = view;
  const ends = [f.edges.source[edge], f.edges.target[edge]];
  const title = html(
    "h3",
    joined(
      ends.map((block) => blockLink(f, block)),
      " → ",
    ),
  );
  if (!f.isReached(ends[0])) return [title, html("p", "No path reaches it.")];
  const edits = f.edgeEdits.get(edge) ?? [];
  const moves = movesOn(view, edge);
  const free = live
    .parallelCopy(edge)
    .filter(({ from, to, phi, value }) => from === to && phi !== NONE && value !== NONE);
  let where = "It needs no code.";
  if (f.splits.has(edge)) where = "Neither end can take its edits, so it gets a block of its own.";
  else if (edits[0]?.block === ends[0]) where = "Its edits stand at the end of its source.";
  else if (edits.length > 0) where = "Its edits stand at the start of its target.";
  const lines = (list) => some(view, list, (move) => copyLine(f, move), 24);
  return [
    title,
    html("p", `Taken ×${amount(f.edges.frequency[edge])} for each call. ${where}`),
    moves.length > 0 && section("Parallel copy", { id: "copy" }, lines(moves)),
    free.length > 0 && section("Phis that are already in place", lines(free)),
    edits.length > 0 && section("The edits, in order", editList(view, edits)),
  ];
}

// ---- Rows

function aboutReload(view, edit) {
  const { f } = view;
  const losses = findLosses(view, edit);
  const { stores, insts } = findFillers(view, edit);
  return [
    losses.length > 0 &&
      section(
        "Where it lost its register",
        { id: "losses" },
        some(view, losses, (loss) => html("p.story", explainLoss(f, loss))),
      ),
    section(
      `What fills ${f.placeName(edit.from)}`,
      { id: "fillers" },
      editList(view, dearestFirst(stores)),
      some(view, insts, (inst) => html("p", instLink(f, inst), " defines a value there.")),
      stores.length + insts.length === 0 && html("p", "Nothing on the way here writes it."),
    ),
  ];
}

function aboutEdit(view, edit) {
  const { f } = view;
  return [
    html("h3", kindTag(edit), edit.value !== NONE && valueChip(f, edit.value)),
    html("div.line", placeChip(f, edit.to), "←", placeChip(f, edit.from)),
    html(
      "p",
      edit.edge === NONE
        ? ["In ", blockLink(f, edit.block)]
        : ["On ", edgeLink(edit.edge, f.edgeName(edit.edge))],
      `. It runs ×${amount(edit.frequency)} for each call, and costs ${amount(edit.cost)}.`,
    ),
    section("Why", html("p.story", explainEdit(view, edit).story)),
    edit.kind === Kind.RELOAD && edit.value !== NONE && aboutReload(view, edit),
  ];
}

const ROLE_WORDS = {
  [Role.USE]: "use",
  [Role.DEF]: "def",
  [Role.LATE_USE]: "late use",
  [Role.EARLY_DEF]: "early def",
};

const CONSTRAINT_WORDS = {
  [Constraint.REG]: "a register",
  [Constraint.ANY]: "anywhere",
  [Constraint.FIXED]: "fixed",
  [Constraint.SUBSET]: "a subset",
  [Constraint.TIED]: "tied",
  [Constraint.MEMORY]: "memory",
  [Constraint.STACK]: "fixed",
  [Constraint.SUBSET_OR_MEMORY]: "a subset or memory",
  [Constraint.ANYWHERE]: "wherever it is",
};

function aboutInst(view, inst) {
  const { f, live, row } = view;
  const operands = f.operandsOf(inst);
  const clobbered = f.clobberedBy(inst).map((reg) => f.placeName(reg));
  const draw = ({ value, role, constraint, loc }) =>
    tableRow(
      ROLE_WORDS[role],
      valueChip(f, value),
      CONSTRAINT_WORDS[constraint],
      loc !== 0 && placeChip(f, loc),
    );
  return [
    html("h3", `#${inst}`, html("small", "in ", blockLink(f, f.insts.block[inst]))),
    html("p", html("code", f.instText(inst))),
    operands.length > 0 && section("Operands", html("table", some(view, operands, draw, 24))),
    clobbered.length > 0 && section("Clobbers", html("p", html("code", clobbered.join(" ")))),
    section(
      "What is live",
      mapTable(view, ["before", "after"], [live.before(row), live.after(row)]),
    ),
  ];
}

function aboutRow(view) {
  const { type, edit, inst } = view.f.rows[view.row];
  return type === Row.EDIT ? aboutEdit(view, edit) : aboutInst(view, inst);
}

const PANELS = {
  value: aboutValue,
  block: aboutBlock,
  edge: aboutEdge,
  row: aboutRow,
  ranking: aboutRanking,
};

export function inspect(view) {
  const close =
    view.subject && html("button.close", { "data-clear": "", title: "Clear (Esc)" }, "×");
  const hadFocus = byId("inspector").contains(document.activeElement);
  setChildren(byId("inspector"), close, (PANELS[view.subject] ?? aboutFunction)(view));
  view.highlight([byId("inspector")]);
  byId("inspector").scrollTo(0, 0);
  if (hadFocus) byId("inspector").focus();
}
