// The live ranges beside the listing: a lane for each place, with a bar wherever it holds a value.
import { Row, span } from "./allocation.js";
import { NONE, classOf, isPlace, isReg } from "./data.js";
import { ROW_HEIGHT, paint, svg } from "./dom.js";

const LANE_WIDTH = 17;
const BAR_WIDTH = 13;
const GAUGE_WIDTH = 40;
const LETTER_LENGTH = 6.2;
const HEAD_HEIGHT = 58;
const HALF_ROW = ROW_HEIGHT / 2;

const widthOf = (gauges, places) =>
  gauges.length * GAUGE_WIDTH + (places.length + 0.5) * LANE_WIDTH;

const fullLanesWidth = ({ f, live }) => widthOf(live.pressures, f.places);

/** Draws the rows [first, end), as seen through `room` pixels that start at `scroll`. */
export class Lanes {
  constructor(view, first, end, scroll, room) {
    const { f, live } = view;
    Object.assign(this, { view, f, first, scroll, gauges: live.pressures, rows: span(first, end) });
    this.states = this.rows.flatMap((row) => [live.before(row), live.after(row)]);
    const places = fullLanesWidth(view) > room ? this.leaveOutIdle() : f.places;
    this.width = widthOf(this.gauges, places);
    this.start = this.gauges.length * GAUGE_WIDTH + 0.75 * LANE_WIDTH - scroll;
    this.laneOf = new Map(places.map((loc, lane) => [loc, lane]));
    this.places = places.filter((loc) => Math.abs(this.x(loc) - room / 2) < room / 2 + LANE_WIDTH);
  }

  /** Keeps what these rows use, and the first class's registers, so that those hold still. */
  leaveOutIdle() {
    const { f } = this;
    const busy = new Set();
    for (const state of new Set(this.states)) for (const loc of state.keys()) busy.add(loc);
    for (const { type, inst, edit } of this.rows.map((row) => f.rows[row])) {
      if (type === Row.EDIT) busy.add(edit.from).add(edit.to);
      if (type === Row.INST) for (const { loc } of f.operandsOf(inst)) busy.add(loc);
    }
    const isLive = ({ total }) => this.rows.some((row) => total[f.rows[row].inst] > 0);
    this.gauges = this.gauges.filter((pressure, i) => i === 0 || isLive(pressure));
    const isSteady = (loc) => isReg(loc) && classOf(loc) === this.gauges[0]?.cls.index;
    return f.places.filter((loc) => busy.has(loc) || isSteady(loc));
  }

  x(loc) {
    return this.start + this.laneOf.get(loc) * LANE_WIDTH;
  }

  y(row) {
    return (row - this.first) * ROW_HEIGHT + HALF_ROW;
  }

  drawHead() {
    const label = (x, text, ...rest) =>
      svg("text", { transform: `translate(${x + 4} ${HEAD_HEIGHT - 6}) rotate(-90)` }, rest, text);
    const gauges = this.gauges.map(({ cls }, i) => {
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
    const height = this.rows.length * ROW_HEIGHT;
    return svg(
      "svg.lanes",
      { height },
      this.places.map((loc) => svg("path.rail", { d: `M${this.x(loc)} 0v${height}` })),
      this.gauges.map((pressure, i) => this.drawGauge(pressure, i, height)),
      this.findBars().map((bar) => this.drawBar(bar)),
      this.rows.map((row) => this.drawMarks(row)),
    );
  }

  drawGauge({ registers, total, peak, limit }, index, height) {
    const left = index * GAUGE_WIDTH + 2 - this.scroll;
    const scale = (GAUGE_WIDTH - 6) / Math.max(peak, limit);
    const bars = this.rows.map((row) => {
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
  findBars() {
    const selected = this.view.value;
    const bars = [];
    for (const loc of this.places) {
      let bar = null;
      this.states.forEach((state, half) => {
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
    // The first row may be partly scrolled away.
    const start = (this.first > 0 ? Math.max(top, ROW_HEIGHT) : top) + 7;
    const fits = Math.floor((bottom - start - 4) / LETTER_LENGTH);
    const label = name.length <= fits ? name : fits >= 5 && `${name.slice(0, fits - 1)}…`;
    const box = { x: x - BAR_WIDTH / 2, y: top + 0.5, width: BAR_WIDTH, height: bottom - top - 1 };
    return svg(
      "g.range",
      { "data-value": value },
      paint(this.f, loc),
      svg("title", `${name} in ${this.f.placeName(loc)}`),
      svg("rect", box, { rx: 4 }),
      label && svg("text", { transform: `translate(${x - 3.5} ${start}) rotate(90)` }, label),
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
      .filter((loc) => this.laneOf.has(loc) && !operands.some((o) => o.isDef && o.loc === loc))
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
