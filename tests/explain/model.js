// Checks what the script derives, on every function of a page: node model.js [--strict] PAGE
//
// --strict says that no path reads a value before it is assigned.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Allocation, Row, groupBy } from "../../src/explain/page/allocation.js";
import { NONE, isPlace } from "../../src/explain/page/data.js";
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
    for (const { value, loc, isDef } of operands) {
      if (!isDef && loc !== 0) assert.ok(before.get(loc)?.includes(value), `row ${row} reads`);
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
    for (const { from, to } of moves) {
      assert.ok(edits.some((edit) => edit.to === to));
      assert.ok(!isPlace(from) || live.before(edits[0].row).has(from), `edge ${edge}`);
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
    checkLayout(f);
  } catch (cause) {
    throw new Error(`in ${f.summary.name}`, { cause });
  }
  count++;
}
console.log(count);
