// The live ranges beside the listing: a lane for each place, with a bar wherever it holds a value.
import { Row, span } from "./allocation.js";
import { NONE, isPlace } from "./data.js";
import { ROW_HEIGHT, paint, svg } from "./dom.js";

const LANE_WIDTH = 19;
const BAR_WIDTH = 14;
const GAUGE_WIDTH = 46;
const LETTER_LENGTH = 6.2;
const HEAD_HEIGHT = 52;
const HALF_ROW = ROW_HEIGHT / 2;

export function lanesWidth({ f, live }) {
  return live.pressures.length * GAUGE_WIDTH + (f.places.length + 1) * LANE_WIDTH;
}

/** Draws the rows [first, end), and of the lanes only those within `width` of `scroll`. */
export class Lanes {
  constructor(view, first, end, scroll, width) {
    Object.assign(this, { view, f: view.f, first, end, scroll });
    this.start = view.live.pressures.length * GAUGE_WIDTH + LANE_WIDTH - scroll;
    const laneAt = (x) => Math.min(this.f.places.length, Math.max(0, Math.floor(x / LANE_WIDTH)));
    this.places = this.f.places.slice(
      laneAt(-this.start),
      laneAt(width - this.start + 2 * LANE_WIDTH),
    );
  }

  x(loc) {
    return this.start + this.f.laneOf.get(loc) * LANE_WIDTH;
  }

  y(row) {
    return (row - this.first) * ROW_HEIGHT + HALF_ROW;
  }

  drawHead() {
    const label = (x, text, ...rest) =>
      svg("text", { transform: `translate(${x + 4} ${HEAD_HEIGHT - 6}) rotate(-90)` }, rest, text);
    const gauges = this.view.live.pressures.map(({ cls }, i) => {
      const x = (i + 0.5) * GAUGE_WIDTH - this.scroll;
      return [
        svg("text.gauge-name", { x, y: HEAD_HEIGHT - 19 }, "live"),
        svg("text.gauge-name", { x, y: HEAD_HEIGHT - 7 }, cls.name),
      ];
    });
    const name = (loc) => label(this.x(loc), this.f.placeName(loc), paint(this.f, loc));
    return [gauges, this.places.map(name)];
  }

  draw() {
    const height = (this.end - this.first) * ROW_HEIGHT;
    const rows = span(this.first, this.end);
    return svg(
      "svg.lanes",
      { height },
      this.places.map((loc) => svg("path.rail", { d: `M${this.x(loc)} 0v${height}` })),
      this.view.live.pressures.map((pressure, i) => this.drawGauge(pressure, i, rows, height)),
      this.findBars(rows).map((bar) => this.drawBar(bar)),
      rows.map((row) => this.drawMarks(row)),
    );
  }

  drawGauge({ registers, total, peak, limit }, index, rows, height) {
    const left = index * GAUGE_WIDTH + 2 - this.scroll;
    const scale = (GAUGE_WIDTH - 6) / Math.max(peak, limit);
    const bars = rows.map((row) => {
      const { type, inst } = this.f.rows[row];
      if (type !== Row.INST || total[inst] === 0) return null;
      const box = (count) => ({ x: left, y: this.y(row) - 7, width: count * scale, height: 14 });
      return [
        svg("rect.spilled", box(total[inst])),
        svg("rect.resident", box(registers[inst])),
        svg("text.count", { x: left + 3, y: this.y(row) + 3.5 }, total[inst]),
      ];
    });
    return svg("g.gauge", bars, svg("path.limit", { d: `M${left + limit * scale} 0v${height}` }));
  }

  /** Joins the halves of rows in which one place holds one value. */
  findBars(rows) {
    const { live, value: selected } = this.view;
    const states = rows.flatMap((row) => [live.before(row), live.after(row)]);
    const bars = [];
    for (const loc of this.places) {
      let bar = null;
      states.forEach((state, half) => {
        const values = state.get(loc);
        const value = values?.includes(selected) ? selected : (values?.[0] ?? NONE);
        if (value === NONE) bar = null;
        else if (bar?.value === value) bar.bottom += HALF_ROW;
        else bars.push((bar = { loc, value, top: half * HALF_ROW, bottom: (half + 1) * HALF_ROW }));
      });
    }
    return bars;
  }

  drawBar({ loc, value, top, bottom }) {
    const [x, name] = [this.x(loc), this.f.valueName(value)];
    const fits = Math.floor((bottom - top - 13) / LETTER_LENGTH);
    const label = name.length <= fits ? name : fits >= 5 && `${name.slice(0, fits - 1)}…`;
    const box = { x: x - BAR_WIDTH / 2, y: top + 0.5, width: BAR_WIDTH, height: bottom - top - 1 };
    return svg(
      "g.range",
      { "data-value": value },
      paint(this.f, loc),
      svg("title", `${name} in ${this.f.placeName(loc)}`),
      svg("rect", box, { rx: 4 }),
      label && svg("text", { transform: `translate(${x - 3.5} ${top + 7}) rotate(90)` }, label),
    );
  }

  /** Defs, uses, clobbers, and the arrow of an edit. A use is a notch, to leave names legible. */
  drawMarks(row) {
    const { f } = this;
    const { type, inst, edit } = f.rows[row];
    const y = this.y(row);
    if (type === Row.EDIT) return this.drawArrow(edit, y);
    if (type !== Row.INST) return null;
    const operands = f.operandsOf(inst).filter((operand) => isPlace(operand.loc));
    const crosses = f
      .clobberedBy(inst)
      .filter((loc) => f.laneOf.has(loc) && !operands.some((o) => o.isDef && o.loc === loc))
      .map((loc) => svg("path.clobber", { d: `M${this.x(loc) - 3} ${y + 2}l6 6m0-6l-6 6` }));
    const marks = operands.map(({ value, loc, isDef }) => {
      const x = this.x(loc);
      const d = isDef
        ? `M${x - BAR_WIDTH / 2} ${y}h${BAR_WIDTH}v3h${-BAR_WIDTH}z`
        : `M${x - 9} ${y - 9}l5 4-5 4z`;
      return svg(isDef ? "path.def" : "path.use", { d, "data-value": value }, paint(f, loc));
    });
    return [crosses, marks];
  }

  drawArrow({ from, to, value }, y) {
    const end = this.x(to);
    const start = isPlace(from) ? this.x(from) : end - LANE_WIDTH / 2 - 2;
    const back = start < end ? -6 : 6;
    return svg(
      "g.arrow",
      value !== NONE && { "data-value": value },
      svg("path.shaft", { d: `M${start} ${y}H${end + back}` }),
      svg("path", { d: `M${end} ${y}l${back} -3.5v7z` }),
      isPlace(from) && svg("circle", { cx: start, cy: y, r: 2.2 }),
    );
  }
}
