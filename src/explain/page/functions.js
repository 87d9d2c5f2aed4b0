// The list of functions, dearest first.
import { Scroller, amount, byId, html, plural } from "./dom.js";

export class FunctionList {
  constructor(summaries, open) {
    this.summaries = summaries;
    this.current = null;
    this.filter = byId("filter");
    this.sort = byId("sort");
    this.scroller = new Scroller(byId("functions"), (first, end) =>
      this.shown.slice(first, end).map((summary) => this.drawRow(summary)),
    );
    this.scroller.onStep(
      () => this.shown.indexOf(this.current),
      (row) => open(this.shown[row]),
    );
    this.filter.placeholder = `Filter ${plural(summaries.length, "function")}`;
    this.filter.addEventListener("input", () => this.update());
    this.sort.addEventListener("change", () => this.update());
    this.filter.addEventListener("keydown", (event) => {
      const at = this.shown.indexOf(this.current);
      const next = this.shown[{ Enter: 0, ArrowDown: at + 1, ArrowUp: at - 1 }[event.key]];
      if (!next) return;
      event.preventDefault();
      open(next);
    });
    this.update();
    byId("functions").style.setProperty("--rows", summaries.length);
  }

  /** A name must hold every word of the filter, in any case. */
  update() {
    const words = this.filter.value.toLowerCase().split(/\s+/);
    const key = this.sort.value;
    this.shown = this.summaries
      .filter(({ name }) => words.every((word) => name.toLowerCase().includes(word)))
      .sort((a, b) => b[key] - a[key]);
    this.scroller.element.classList.toggle("empty", this.shown.length === 0);
    this.scroller.reset(this.shown.length);
    this.scroller.render();
  }

  show(summary) {
    this.current = summary;
    if (this.shown.includes(summary)) this.scroller.reveal(this.shown.indexOf(summary));
    this.scroller.render();
  }

  drawRow(summary) {
    const key = this.sort.value;
    const share = Math.sqrt(summary[key] / (this.shown[0][key] || 1));
    return html(
      summary === this.current ? "button.function.current" : "button.function",
      { "data-function": summary.index, title: summary.name, style: `--share:${share}` },
      html("span.name", summary.name),
      html("span.amount", amount(summary[key])),
    );
  }
}
