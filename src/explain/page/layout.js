// Laying out the control-flow graph.
//
// Each loop is a box. Without its back edges, and with its inner loops taken as single boxes, it is
// an acyclic graph, which is set in layers: each box below its predecessors, and as near to their
// middle as its neighbours allow. An edge that skips a few layers is given a gap in each.
import { groupBy, span } from "./allocation.js";

const BLOCK_HEIGHT = 34;
const GAP = { x: 12, y: 26 };
const LOOP_PADDING = { left: 9, right: 21, top: 11, bottom: 20 };
const MAX_GUIDED_LAYERS = 10;
const FAR = 200; // an edge that falls further with no gaps passes behind other boxes
const MAX_LABEL_LENGTH = 16;

function makeBox(owner, rank, width, height) {
  return { owner, rank, width, height, x: 0, y: 0, layer: 0, floor: 0, above: [] };
}

const middleOf = (box) => box.x + box.width / 2;

/** Places a layer's boxes in order, pooling those that would overlap (isotonic regression). */
function spread(boxes) {
  for (const box of boxes) {
    box.idealX =
      box.above.reduce((sum, other) => sum + middleOf(other), 0) / (box.above.length || 1);
  }
  boxes.sort((a, b) => a.idealX - b.idealX || a.rank - b.rank);
  const pools = [];
  let offset = 0;
  boxes.forEach((box, i) => {
    box.x = offset;
    offset += box.width + GAP.x;
    const pool = { first: i, end: i + 1, sum: box.idealX - middleOf(box) };
    const shift = ({ first, end, sum }) => sum / (end - first);
    while (pools.length > 0 && shift(pools.at(-1)) > shift(pool)) {
      const { first, sum } = pools.pop();
      Object.assign(pool, { first, sum: pool.sum + sum });
    }
    pools.push(pool);
  });
  for (const { first, end, sum } of pools) {
    for (const box of boxes.slice(first, end)) box.x += sum / (end - first);
  }
}

/** A leg is the part of an edge within one loop. It has no `to` if it leaves by the bottom. */
function addGaps(loop, leg, numLayers) {
  const end = leg.to?.layer ?? numLayers;
  let previous = leg.from;
  for (
    let layer = previous.layer + 1;
    layer < end && end - leg.from.layer <= MAX_GUIDED_LAYERS;
    layer++
  ) {
    previous = { ...makeBox(loop, leg.to?.rank ?? -1, 0, 0), layer, above: [previous] };
    leg.gaps.push(previous);
    loop.boxes.push(previous);
  }
  leg.to?.above.push(previous);
}

/** Sets the loop's size, and places its boxes relative to its corner. */
function layOutLoop(loop) {
  const legsTo = groupBy(loop.legs, (leg) => leg.to);
  let numLayers = 0;
  loop.boxes.sort((a, b) => a.rank - b.rank);
  loop.boxes.forEach((box, i) => {
    const layers = (legsTo.get(box) ?? []).map((leg) => leg.from.layer + 1);
    box.layer = layers.reduce((a, b) => Math.max(a, b), Math.min(i, 1));
    numLayers = Math.max(numLayers, box.layer + 1);
  });
  for (const leg of loop.legs) addGaps(loop, leg, numLayers);

  const layers = groupBy(loop.boxes, (box) => box.layer);
  let [left, right, y] = [Infinity, -Infinity, LOOP_PADDING.top];
  for (const boxes of span(0, numLayers).map((layer) => layers.get(layer))) {
    spread(boxes);
    const floor = boxes.reduce((most, box) => Math.max(most, y + box.height), y);
    for (const box of boxes) Object.assign(box, { y, floor });
    left = Math.min(left, boxes[0].x);
    right = Math.max(right, boxes.at(-1).x + boxes.at(-1).width);
    y = floor + GAP.y;
  }
  for (const box of loop.boxes) box.x += LOOP_PADDING.left - left;
  loop.width = right - left + LOOP_PADDING.left + LOOP_PADDING.right;
  loop.height = y - GAP.y + LOOP_PADDING.bottom;
}

function findLegs(from, to) {
  const legs = [];
  const add = (leg) => {
    legs.push(leg);
    leg.from.owner.legs.push(leg);
  };
  while (from.owner !== to.owner) {
    if (from.owner.depth < to.owner.depth) {
      to = to.owner;
      continue;
    }
    if (legs.length < MAX_GUIDED_LAYERS) add({ from, to: null, gaps: [] });
    from = from.owner;
  }
  add({ from, to, gaps: [] });
  return legs;
}

/** Straight down through each layer, and in a curve from one to the next. */
function routeForward(from, to, legs) {
  let [x, y] = [middleOf(from), from.y + from.height];
  let [left, right, d] = [x, x, `M${x} ${y}`];
  const curveTo = (endX, endY) => {
    const bend = (y + endY) / 2;
    d += `C${x} ${bend} ${endX} ${bend} ${endX} ${endY}`;
    [x, y, left, right] = [endX, endY, Math.min(left, endX), Math.max(right, endX)];
  };
  const fallTo = (floor) => (d += `V${(y = Math.max(y, floor))}`);
  for (const leg of legs) {
    fallTo(leg.from.floor);
    for (const gap of leg.gaps) {
      curveTo(gap.x, gap.y);
      fallTo(gap.floor);
    }
  }
  const kind = to.y - y > FAR ? "far" : "near";
  const reach = to.width / 2 - 12;
  const endX = middleOf(to) + Math.max(-reach, Math.min(reach, (x - middleOf(to)) / 3));
  const spot = { x: (x + endX) / 2, y: (y + to.y - 6) / 2 };
  curveTo(endX, to.y - 6);
  const head = `M${x} ${to.y}l-3.5-6h7z`;
  return { d, head, spot, kind, x: left, y: from.y, width: right - left, height: to.y - from.y };
}

/** Up the right-hand side of the loop's box. */
function routeBack(from, to) {
  const loop = to.owner;
  const x = middleOf(from) + from.width / 4;
  const [low, high] = [from.floor + GAP.y / 2 - 2, to.y + to.height / 2];
  const [rail, end] = [loop.x + loop.width - 8, to.x + to.width];
  const d = `M${x} ${from.y + from.height}V${low - 5}q0 5 5 5H${rail - 5}q5 0 5-5V${high + 5}q0-5-5-5H${end + 6}`;
  const head = `M${end} ${high}l6-3.5v7z`;
  const left = Math.min(x, end);
  const spot = { x: rail, y: low - 14 };
  return { d, head, spot, kind: "back", x: left, y: high, width: rail - left, height: low - high };
}

/** Boxes, with x, y, width and height, for each reachable block, each loop and each edge. */
export function layOutGraph(f) {
  const { rank } = f.blocks;
  const loops = [];
  f.loops.header.forEach((header, l) => {
    const owner = loops[f.loops.parent[l]];
    const depth = f.loops.depth[l];
    loops.push({ ...makeBox(owner, rank[header], 0, 0), index: l, depth, boxes: [], legs: [] });
    owner?.boxes.push(loops[l]);
  });
  const blocks = span(0, f.numBlocks).map((index) => {
    if (!f.isReached(index)) return null;
    const name = f.blockName(index);
    const label = name.length > MAX_LABEL_LENGTH ? `${name.slice(0, 7)}…${name.slice(-8)}` : name;
    const owner = loops[f.blocks.loop[index]];
    const width = Math.max(58, 7 * label.length + 16);
    const box = { ...makeBox(owner, rank[index], width, BLOCK_HEIGHT), index, label };
    owner.boxes.push(box);
    return box;
  });
  const links = f.liveEdges.map((index) => {
    const [from, to] = [blocks[f.edges.source[index]], blocks[f.edges.target[index]]];
    return { index, from, to, legs: from.rank < to.rank ? findLegs(from, to) : null };
  });

  [...loops].reverse().forEach(layOutLoop);
  for (const loop of loops) {
    for (const box of loop.boxes) {
      Object.assign(box, { x: box.x + loop.x, y: box.y + loop.y, floor: box.floor + loop.y });
    }
  }
  const edges = links.map(({ index, from, to, legs }) => ({
    index,
    ...(legs ? routeForward(from, to, legs) : routeBack(from, to)),
  }));
  return { blocks, loops, edges, width: loops[0].width, height: loops[0].height };
}
