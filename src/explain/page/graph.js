// The control-flow graph, which pans and zooms. Only what is in view is drawn.
import { NONE } from "./data.js";
import { amount, byId, plural, setChildren, svg } from "./dom.js";
import { layOutGraph } from "./layout.js";

const ZOOM = { least: 0.12, legible: 0.4, opening: 0.62, most: 2, step: 1.3 };
const MAX_EDGES = 400;
const DRAG_THRESHOLD = 4;
const PANS = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] };

export class Graph {
  constructor() {
    this.element = byId("graph");
    this.element.addEventListener("pointerdown", (event) => this.drag(event));
    this.element.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
    this.element.addEventListener("keydown", (event) => this.press(event));
    byId("zoom-in").addEventListener("click", () => this.zoomBy(ZOOM.step));
    byId("zoom-out").addEventListener("click", () => this.zoomBy(1 / ZOOM.step));
    new ResizeObserver(() => this.render()).observe(this.element);
  }

  open(view) {
    const { f } = view;
    this.view = view;
    this.layout = layOutGraph(f);
    this.hottest = f.blocks.frequency.reduce((a, b) => Math.max(a, b), 2);
    this.numEdits = new Int32Array(f.numBlocks);
    for (const edit of f.edits) this.numEdits[edit.block] += edit.inst !== NONE;

    const { clientWidth, clientHeight } = this.element;
    const { width, height } = this.layout;
    const fitting = Math.min(1.1, clientWidth / (width + 16), clientHeight / (height + 8));
    this.zoom = Math.max(fitting, ZOOM.opening);
    this.centre = { x: width / 2, y: Math.min(height, clientHeight / this.zoom) / 2 };
    this.reveal(0);
  }

  bounds() {
    const width = this.element.clientWidth / this.zoom;
    const height = this.element.clientHeight / this.zoom;
    return { x: this.centre.x - width / 2, y: this.centre.y - height / 2, width, height };
  }

  /** Pans to a block, unless it is in view. */
  reveal(block) {
    const box = this.layout.blocks[block];
    if (!box) return;
    const { x, y, width, height } = this.bounds();
    if (box.x < x || box.x + box.width > x + width) this.centre.x = box.x + box.width / 2;
    if (box.y < y || box.y + box.height > y + height) this.centre.y = box.y;
  }

  panBy(x, y) {
    const within = (n, limit) => Math.max(0, Math.min(n, limit));
    this.centre.x = within(this.centre.x + x / this.zoom, this.layout.width);
    this.centre.y = within(this.centre.y + y / this.zoom, this.layout.height);
    this.render();
  }

  zoomBy(factor) {
    this.zoom = Math.max(ZOOM.least, Math.min(this.zoom * factor, ZOOM.most));
    this.render();
  }

  press(event) {
    if (!this.view || event.altKey || !(event.key in PANS)) return;
    event.preventDefault();
    this.panBy(...PANS[event.key]);
  }

  wheel(event) {
    if (!this.view) return;
    event.preventDefault();
    if (event.ctrlKey) this.zoomBy(Math.exp(-event.deltaY / 200));
    else this.panBy(event.deltaX, event.deltaY);
  }

  /** The pointer is captured only once it has moved, so that a click still reaches its target. */
  drag(start) {
    if (!this.view) return;
    const done = new AbortController();
    const listen = (type, listener) => addEventListener(type, listener, { signal: done.signal });
    let last = start;
    listen("pointermove", (event) => {
      const [x, y] = [last.clientX - event.clientX, last.clientY - event.clientY];
      if (last === start && Math.hypot(x, y) < DRAG_THRESHOLD) return;
      this.element.setPointerCapture(event.pointerId);
      last = event;
      this.panBy(x, y);
    });
    listen("pointerup", () => done.abort());
    listen("pointercancel", () => done.abort());
  }

  render() {
    if (!this.view) return;
    const { x, y, width, height } = this.bounds();
    const inView = (box) =>
      box &&
      box.x <= x + width &&
      box.x + box.width >= x &&
      box.y <= y + height &&
      box.y + box.height >= y;
    const { blocks, loops } = this.layout;
    this.element.setAttribute("viewBox", `${x} ${y} ${width} ${height}`);
    setChildren(
      this.element,
      loops
        .slice(1)
        .filter(inView)
        .map((loop) => this.drawLoop(loop)),
      this.chooseEdges(inView).map((edge) => this.drawEdge(edge)),
      blocks.filter(inView).map((box) => this.drawBlock(box)),
    );
  }

  /** Below a wide switch, thousands may cross the view. Those with more ends in it come first. */
  chooseEdges(inView) {
    const { source, target } = this.view.f.edges;
    const { blocks, edges } = this.layout;
    const ends = ({ index }) => inView(blocks[source[index]]) + 2 * inView(blocks[target[index]]);
    const crossing = edges.filter(inView);
    if (crossing.length <= MAX_EDGES) return crossing;
    return crossing.sort((a, b) => ends(b) - ends(a)).slice(0, MAX_EDGES);
  }

  /** From 0 to 1, by the logarithm of a frequency. */
  heat(frequency) {
    return (Math.log(Math.max(frequency, 1)) / Math.log(Math.max(this.hottest, 10))).toFixed(2);
  }

  drawLoop({ index, depth, x, y, width, height }) {
    const isIrreducible = this.view.f.loops.irreducible[index];
    return svg(
      isIrreducible ? "rect.loop.irreducible" : "rect.loop",
      { x, y, width, height, rx: 10 },
      svg("title", `${isIrreducible ? "An irreducible" : "A"} loop, of depth ${depth}`),
    );
  }

  drawEdge({ index, d, head, spot, kind }) {
    const { f, edge, block } = this.view;
    const touches = f.edges.source[index] === block || f.edges.target[index] === block;
    const frequency = f.edges.frequency[index];
    const edits = f.edgeEdits.get(index) ?? [];
    return svg(
      `g.edge.${kind}${touches ? ".touching" : ""}${index === edge ? ".current" : ""}`,
      { "data-edge": index, style: `--heat:${this.heat(frequency)}` },
      svg("title", `${f.edgeName(index)}, ×${amount(frequency)}, ${plural(edits.length, "edit")}`),
      svg("path.grip", { d }),
      svg("path.line", { d }),
      svg("path.head", { d: head }),
      edits.length > 0 && svg("circle.copy", { cx: spot.x, cy: spot.y, r: 4 }),
    );
  }

  drawBlock({ index, label, x, y, width, height }) {
    const { f, block, liveBlocks } = this.view;
    const frequency = f.blocks.frequency[index];
    const numEdits = this.numEdits[index];
    return svg(
      `g.block${index === block ? ".current" : ""}${liveBlocks.has(index) ? ".selected" : ""}`,
      { "data-block": index, style: `--heat:${this.heat(frequency)}` },
      { transform: `translate(${x} ${y})` },
      svg("title", `${f.blockName(index)}, ×${amount(frequency)}, ${plural(numEdits, "edit")}`),
      svg("rect", { width, height, rx: 6 }),
      this.zoom >= ZOOM.legible && [
        svg("text.name", { x: width / 2, y: 15 }, label),
        svg("text.frequency", { x: width / 2, y: 28 }, `×${amount(frequency)}`),
        numEdits > 0 && [
          svg("circle.badge", { cx: width - 1, cy: 1, r: 7.5 }),
          svg("text.badge", { x: width - 1, y: 4.3 }, numEdits > 99 ? "…" : numEdits),
        ],
      ],
    );
  }
}
