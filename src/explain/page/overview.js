// The whole function in one strip: register pressure, where the edits are, and what is in view.
import { KIND_NAMES, NONE } from "./data.js";
import { byId, setChildren, svg } from "./dom.js";

const EXTENT = { top: 18, height: 3 };
const CHART = { top: 23, height: 31 };
const TICKS = { top: 56, height: 7 };

export class Overview {
  /** `goTo(row)` scrolls the listing. */
  constructor(goTo) {
    this.element = byId("overview");
    this.frame = svg("rect.frame", { y: 0, height: "100%" });
    const follow = (event) => {
      if (event.buttons !== 1 || !this.view) return;
      const { left, width } = this.element.getBoundingClientRect();
      goTo(Math.floor(((event.clientX - left) / width) * this.view.f.rows.length));
    };
    this.element.addEventListener("pointerdown", follow);
    this.element.addEventListener("pointermove", follow);
    new ResizeObserver(() => this.render()).observe(this.element);
  }

  open(view) {
    this.view = view;
  }

  showRows(first, end) {
    const percent = (rows) => `${(100 * rows) / this.view.f.rows.length}%`;
    this.frame.setAttribute("x", percent(first));
    this.frame.setAttribute("width", percent(end - first));
    this.frame.classList.toggle("whole", end - first === this.view.f.rows.length);
  }

  render() {
    if (!this.view) return;
    const { f, live, value } = this.view;
    this.width = this.element.clientWidth;
    const fullest = live.pressures.toSorted((a, b) => b.peak / b.limit - a.peak / a.limit)[0];
    const pressure = (value !== NONE && live.pressureOf(value)) || fullest;
    const ticks = KIND_NAMES.map((name, kind) => {
      const rows = f.edits.filter((edit) => edit.kind === kind).map((edit) => edit.row);
      return this.drawSpans(
        `path.ticks.${name}`,
        rows.map((row) => [row, row + 1]),
        TICKS,
      );
    });
    const ranges = (value === NONE ? [] : live.rangesOf(value)).map((r) => [
      f.insts.row[f.ranges.first[r]],
      f.insts.row[f.ranges.end[r] - 1] + 1,
    ]);
    setChildren(
      this.element,
      pressure && this.drawPressure(pressure),
      ticks,
      ranges.length > 0 && this.drawSpans("path.extent", ranges, EXTENT),
      this.frame,
    );
  }

  /** Spans of rows, as one shape in which each pixel is covered once. */
  drawSpans(selector, spans, { top, height }) {
    const scale = this.width / this.view.f.rows.length;
    const covered = new Uint8Array(this.width + 1);
    for (const [first, end] of spans) covered.fill(1, first * scale, Math.ceil(end * scale));
    let d = "";
    for (let x = covered.indexOf(1); x !== NONE && x < this.width;) {
      const end = covered.indexOf(0, x) === NONE ? this.width : covered.indexOf(0, x);
      d += `M${x} ${top}H${end}v${height}H${x}z`;
      x = covered.indexOf(1, end);
    }
    return svg(selector, { d });
  }

  drawPressure({ cls, registers, total, peak, limit }) {
    const { rows } = this.view.f;
    const bottom = CHART.top + CHART.height;
    const y = (count) => bottom - (CHART.height * count) / Math.max(peak, limit);
    const area = (counts) => {
      let d = `M0 ${bottom}`;
      for (let x = 0, most = 0; x < this.width; x++) {
        const first = Math.floor((x * rows.length) / this.width);
        const end = Math.ceil(((x + 1) * rows.length) / this.width);
        const insts = rows.slice(first, end).filter((row) => row.inst !== NONE);
        if (insts.length > 0) most = insts.reduce((n, row) => Math.max(n, counts[row.inst]), 0);
        d += `V${y(most).toFixed(1)}h1`;
      }
      return { d: `${d}V${bottom}z` };
    };
    const caption = `Pressure: at most ${peak} ${cls.name} values live, for ${limit} registers`;
    return [
      svg("path.spilled", area(total)),
      svg("path.resident", area(registers)),
      svg("path.limit", { d: `M0 ${y(limit)}H${this.width}` }),
      svg("text", { x: 10, y: 14 }, caption),
    ];
  }
}
