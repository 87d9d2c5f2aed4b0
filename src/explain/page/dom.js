// Making elements. Text from the data only ever becomes text nodes and attribute values.
import { NONE, isPlace, isReg } from "./data.js";

export const ROW_HEIGHT = 22;

function fill(element, classes, parts) {
  if (classes.length > 0) element.setAttribute("class", classes.join(" "));
  for (const part of parts.flat(Infinity)) {
    if (part === null || part === undefined || part === false) continue;
    if (part.constructor !== Object) element.append(part);
    else for (const [name, value] of Object.entries(part)) element.setAttribute(name, value);
  }
  return element;
}

/** `html("td.wide", {title}, "text", child)`. Parts may be nested in arrays, null or false. */
export function html(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElement(tag), classes, parts);
}

export function svg(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

export function setChildren(element, ...parts) {
  element.replaceChildren();
  fill(element, [], parts);
}

export const byId = (id) => document.getElementById(id);

export function joined(parts, separator) {
  return parts.map((part, i) => (i === 0 ? part : [separator, part]));
}

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const SMALL = new Intl.NumberFormat("en", { maximumSignificantDigits: 2 });
const HUGE = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export function amount(n) {
  if (n > 0 && n < 0.001) return n.toExponential(0);
  return (n < 10 ? SMALL : n < 1e6 ? WHOLE : HUGE).format(n);
}

export const plural = (n, noun) => `${WHOLE.format(n)} ${noun}${n === 1 ? "" : "s"}`;

/** The attributes that colour something by its place. Neighbouring lanes differ most. */
export function paint(f, loc) {
  const GOLDEN_ANGLE = 137.5;
  if (!isPlace(loc)) return {};
  const hue = (250 + f.laneOf.get(loc) * GOLDEN_ANGLE) % 360;
  return { style: `--hue:${hue}`, "data-place": isReg(loc) ? "register" : "memory" };
}

// A click on anything with one of these data attributes selects it: see main.js.

export function valueChip(f, value, loc = 0) {
  const title = isPlace(loc) && { title: `${f.valueName(value)} in ${f.placeName(loc)}` };
  return html("button.chip", { "data-value": value }, title, paint(f, loc), f.valueName(value));
}

export const placeChip = (f, loc) => html("span.chip", paint(f, loc), f.placeName(loc));

/** Not a button, which could only be cut off whole where a line is too long. */
const link = (target, text) => html("a.link", target, { role: "link", tabindex: 0 }, text);
export const blockLink = (f, block) => link({ "data-block": block }, f.blockName(block));
export const edgeLink = (edge, text) => link({ "data-edge": edge }, text);
export const rowLink = (row, text) => link({ "data-row": row }, text);
export const instLink = (f, inst) => rowLink(f.insts.row[inst], `#${inst}`);

/**
 * Rows of one height in a scrolling element. Only those in view exist, and they are made anew at
 * each scroll. So the element keeps the focus, and is one stop for Tab.
 */
export class Scroller {
  /** `draw(first, end)` returns the contents for those rows, and `onDrawn()` may measure them. */
  constructor(element, draw, onDrawn = null) {
    this.element = element;
    this.draw = draw;
    this.onDrawn = onDrawn;
    this.count = 0;
    this.window = html("div.window");
    this.sheet = html("div.sheet", this.window);
    element.append(this.sheet);
    element.addEventListener("scroll", () => this.render());
    element.addEventListener("focusin", () => element.focus({ preventScroll: true }));
    new ResizeObserver(() => this.render()).observe(element);
  }

  reset(count) {
    this.count = count;
    this.sheet.style.height = `${count * ROW_HEIGHT}px`;
    this.element.scrollTo(0, 0);
  }

  render() {
    const { scrollTop, scrollLeft, clientWidth, clientHeight } = this.element;
    this.first = Math.max(0, Math.min(Math.floor(scrollTop / ROW_HEIGHT), this.count));
    this.end = Math.min(this.count, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT));
    this.window.style.translate = `${scrollLeft}px ${this.first * ROW_HEIGHT}px`;
    this.window.style.width = `${clientWidth}px`;
    setChildren(this.window, this.count > 0 && this.draw(this.first, this.end));
    for (const stop of this.window.querySelectorAll("button, [tabindex]")) stop.tabIndex = -1;
    if (this.count > 0) this.onDrawn?.();
  }

  /** Has the keys that move through a list call `go(row)`. `current()` may give NONE. */
  onStep(current, go) {
    this.element.addEventListener("keydown", (event) => {
      const [row, page] = [current(), Math.max(1, this.end - this.first - 1)];
      const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
      const ends = { Home: 0, End: this.count - 1 };
      if (!(event.key in steps || event.key in ends) || event.altKey || this.count === 0) return;
      event.preventDefault();
      const next = ends[event.key] ?? (row === NONE ? this.first : row + steps[event.key]);
      go(Math.max(0, Math.min(next, this.count - 1)));
    });
  }

  /** Scrolls to a row, unless it is in view. */
  reveal(row) {
    const { scrollTop, clientHeight } = this.element;
    const top = row * ROW_HEIGHT;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) {
      this.element.scrollTop = top - clientHeight / 3;
    }
  }
}
