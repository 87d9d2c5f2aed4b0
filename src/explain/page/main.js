// Starting the page, and passing each selection on to all its panels.
import { KIND_NAMES, Kind, NONE, readAbout, readSummaries } from "./data.js";
import { amount, byId, html, plural, setChildren } from "./dom.js";
import { FunctionList } from "./functions.js";
import { Graph } from "./graph.js";
import { inspect } from "./inspector.js";
import { Listing } from "./listing.js";
import { Overview } from "./overview.js";
import { HOTTEST_BLOCKS, View } from "./view.js";

const SUBJECTS = ["value", "block", "edge", "row", "ranking"];

class Page {
  constructor() {
    this.about = readAbout();
    this.summaries = readSummaries();
    this.view = null;
    this.functions = new FunctionList(this.summaries, (summary) => this.visit(summary));
    this.graph = new Graph();
    this.overview = new Overview((row) => this.listing.scroller.reveal(row));
    this.listing = new Listing((first, end) => this.overview.showRows(first, end));
    this.listing.scroller.onStep(
      () => this.view?.row ?? NONE,
      (row) => this.stepTo(row),
    );
    byId("title").textContent = this.about.title;

    addEventListener("click", (event) => this.click(event));
    addEventListener("keydown", (event) => this.press(event));
    addEventListener("hashchange", () => this.followAddress());
    byId("theme").addEventListener("click", switchTheme);
    byId("find").addEventListener("input", ({ target }) => target.setCustomValidity(""));
  }

  open(summary) {
    this.view = new View(summary, this.about.reasons);
    for (const panel of [this.graph, this.overview, this.listing]) panel.open(this.view);
    this.functions.show(summary);
    document.title = `${summary.name} · phial`;
    byId("name").textContent = summary.name;
    const count = (kind, n) =>
      html(
        `button.count.${KIND_NAMES[kind]}`,
        { "data-ranking": kind, title: "List them, dearest first" },
        plural(n, KIND_NAMES[kind]),
      );
    setChildren(
      byId("counts"),
      html(
        "span",
        { title: "Weighted by loop depth, as in the statistics" },
        "cost ",
        html("b", amount(summary.cost)),
      ),
      count(Kind.MOVE, summary.moves),
      count(Kind.STORE, summary.stores),
      count(Kind.RELOAD, summary.reloads),
      count(Kind.RECOMPUTE, summary.recomputations),
      html("button", { "data-ranking": HOTTEST_BLOCKS }, "hottest blocks"),
    );
  }

  visit(summary) {
    this.open(summary);
    this.render();
  }

  /** A run of steps through the listing makes one entry in the history. */
  stepTo(row) {
    this.view.select("row", row);
    this.reveal();
    this.render({ isStep: true, replaces: history.state?.isStep });
  }

  /** Brings the selection into view. A value that is on the screen already stays where it is. */
  reveal() {
    const { view, graph, listing } = this;
    const isShown = listing.scroller.window.querySelector(`[data-value="${view.value}"]`);
    const row = view.subject !== "value" ? view.row : isShown ? NONE : view.firstRowOfValue();
    if (row === NONE) return;
    listing.scroller.reveal(row);
    graph.reveal(view.f.rows[row].block);
  }

  /** Draws the selection, and makes it an entry in the history, or `replaces` the current one. */
  render({ isStep = false, replaces = false } = {}) {
    const { view } = this;
    document.body.classList.toggle("has-value", view.value !== NONE);
    this.overview.render();
    this.listing.scroller.render();
    this.graph.render();
    inspect(view);

    const address = new URLSearchParams({ function: view.f.summary.index });
    if (view.value !== NONE) address.set("value", view.value);
    if (view.subject) address.set(view.subject, view[view.subject]);
    if (location.hash === `#${address}`) return;
    history[replaces ? "replaceState" : "pushState"]({ isStep }, "", `#${address}`);
  }

  followAddress() {
    const address = new URLSearchParams(location.hash.slice(1));
    const numberOf = (key) => Number.parseInt(address.get(key), 10);
    const summary = this.summaries[numberOf("function")] ?? this.functions.shown[0];
    if (!summary) return;
    if (summary === this.view?.f.summary) this.view.clear();
    else this.open(summary);
    this.listing.scroller.render();
    for (const subject of SUBJECTS) this.view.select(subject, numberOf(subject));
    this.reveal();
    this.render({ replaces: true });
  }

  click({ target }) {
    const keys = ["function", "clear", ...SUBJECTS];
    const element = target.closest(keys.map((key) => `[data-${key}]`).join());
    const key = keys.find((name) => element && name in element.dataset);
    if (!key) return;
    const index = Number(element.dataset[key]);
    if (key === "function") return this.visit(this.summaries[index]);
    if (key === "clear") this.view.clear();
    else this.view.select(key, index);
    this.reveal();
    this.render();
    if (key === "ranking") byId("inspector").focus();
  }

  press(event) {
    const find = byId("find");
    if (event.key === "/" && !event.target.matches("input")) {
      event.preventDefault();
      byId("filter").focus();
    } else if (event.key === "Enter" && event.target.matches(".link")) {
      event.target.click();
    } else if (event.key === "Enter" && event.target === byId("listing")) {
      byId("inspector").focus();
    } else if (event.key === "Escape" && this.view) {
      this.view.clear();
      this.render();
    } else if (event.key === "Enter" && event.target === find && this.view && find.value.trim()) {
      if (!this.view.find(find.value.trim())) find.setCustomValidity("Nothing has that name.");
      if (!find.reportValidity()) return;
      this.reveal();
      this.render();
    }
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
}

new Page().followAddress();
