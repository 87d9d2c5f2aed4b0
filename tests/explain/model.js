// Checks what the script derives, on every function of a page: node model.js [--strict] PAGE
//
// --strict says that no path reads a value before it is assigned.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Allocation, Row, groupBy } from "../../src/explain/page/allocation.js";
import { Constraint, Kind, Loss, NONE, isPlace, isReg } from "../../src/explain/page/data.js";
import {
  findFillers,
  findLosses,
  successorOf,
  surveyMemory,
  takes,
} from "../../src/explain/page/history.js";
import { layOutGraph } from "../../src/explain/page/layout.js";
import { Liveness } from "../../src/explain/page/liveness.js";

const isStrict = process.argv.includes("--strict");

function* functionsOf(path) {
  const elements = /class="summary">(.*)<\/script>\n.*class="allocation">(.*)<\/script>/g;
  for (const [, summary, rest] of readFileSync(path, "latin1").matchAll(elements)) {
    yield new Allocation({ ...JSON.parse(summary), load: () => JSON.parse(rest) });
  }
}

/** Each use finds its value, and nothing that is live appears from nowhere. */
function checkStates(f, live) {
  f.rows.forEach(({ type, block, inst, edit }, row) => {
    if (!f.isReached(block)) return assert.equal(live.before(row).size, 0);
    const before = live.before(row);
    const operands = type === Row.INST ? f.operandsOf(inst) : [];
    for (const { value, loc, isDef, constraint } of operands) {
      // What was never assigned has no range, and may be said to be anywhere.
      if (constraint === Constraint.ANYWHERE && !isStrict) continue;
      if (!isDef && isPlace(loc)) assert.ok(before.get(loc)?.includes(value), `row ${row} reads`);
    }
    for (const loc of isStrict ? live.after(row).keys() : []) {
      const source = loc === edit?.to ? edit.from : loc;
      const isDefined = operands.some((operand) => operand.isDef && operand.loc === loc);
      assert.ok(isDefined || !isPlace(source) || before.has(source), `row ${row} keeps`);
    }
  });
}

/** An edge's parallel copy reads only what its source leaves, and is empty without edits. */
function checkCopies(f, live) {
  for (const edge of f.liveEdges) {
    const edits = f.edgeEdits.get(edge) ?? [];
    const moves = live
      .parallelCopy(edge)
      .filter(({ from, to, value }) => from !== to && value !== NONE);
    if (edits.length === 0) assert.deepEqual(moves, []);
    for (const { from, to, value } of moves) {
      assert.ok(edits.some((edit) => edit.to === to));
      const before = live.before(edits[0].row);
      const isUnassigned = !isStrict && ![...before.values()].flat().includes(value);
      assert.ok(!isPlace(from) || isUnassigned || before.has(from), `edge ${edge}`);
    }
  }
}

const isInRegister = (state, value) =>
  [...state].some(([loc, values]) => isReg(loc) && values.includes(value));

/** What is blamed does take the register, and the value is not read from that afterwards. */
function checkLoss(f, live, loss) {
  const { value, reg, inst, edge, cause } = loss;
  const place = JSON.stringify(loss);
  if (edge !== NONE) {
    const target = f.edges.target[edge];
    if (cause === Loss.EXIT) {
      return assert.notEqual(f.blocks.loop[f.edges.source[edge]], f.blocks.loop[target], place);
    }
    assert.equal(cause === Loss.LOOP, f.isLoopHeader(target), place);
    return assert.ok(
      !live.atEntry(target).get(reg)?.includes(value) || isStoredFirst(target),
      place,
    );
  }
  const isTied = ({ constraint, loc }) => constraint === Constraint.TIED && loc === reg;
  if (cause === Loss.TIE) assert.ok(f.operandsOf(inst).some(isTied), place);
  else assert.ok(takes(f, inst, reg) || successorOf(f, loss) !== NONE, place);
  assert.ok(!live.after(f.insts.row[inst]).get(reg)?.includes(value), place);

  function isStoredFirst(block) {
    return f.editsBefore.get(f.blocks.firstInst[block])?.some((edit) => edit.from === reg);
  }
}

function checkReasons(view) {
  const { f, live } = view;
  for (const edit of f.edits.filter(({ value }) => value !== NONE)) {
    if (edit.kind === Kind.RELOAD) {
      for (const loss of findLosses(view, edit)) checkLoss(f, live, loss);
      const { stores, insts } = findFillers(view, edit);
      if (isStrict) assert.ok(stores.length + insts.length > 0, `row ${edit.row} is not filled`);
    } else if (edit.kind === Kind.STORE) {
      for (const loss of f.losses.get(edit.value) ?? []) if (loss.isDirty) checkLoss(f, live, loss);
      const { call, peak } = surveyMemory(view, edit);
      for (const state of [call, peak].filter((i) => i !== NONE).map((i) => live.atInst(i))) {
        assert.ok(state.get(edit.to).includes(edit.value) && !isInRegister(state, edit.value));
      }
    }
  }
}

function checkLayout(f) {
  const { blocks, loops, edges } = layOutGraph(f);
  const boxes = [...blocks.filter(Boolean), ...loops.slice(1)];
  for (const { x, y, width, height, owner } of boxes) {
    assert.ok(x > owner.x && x + width < owner.x + owner.width);
    assert.ok(y > owner.y && y + height < owner.y + owner.height);
  }
  for (const layer of groupBy(boxes, (box) => `${box.owner.index} ${box.y}`).values()) {
    layer.sort((a, b) => a.x - b.x);
    layer.slice(1).forEach((box, i) => assert.ok(layer[i].x + layer[i].width < box.x));
  }
  assert.equal(edges.length, f.liveEdges.length);
  for (const edge of edges) assert.ok(edge.height > 0 && !edge.d.includes("NaN"));
}

let count = 0;
for (const f of functionsOf(process.argv.at(-1))) {
  const live = new Liveness(f);
  try {
    checkStates(f, live);
    checkCopies(f, live);
    checkReasons({ f, live });
    checkLayout(f);
  } catch (cause) {
    throw new Error(`in ${f.summary.name}`, { cause });
  }
  count++;
}
console.log(count);
