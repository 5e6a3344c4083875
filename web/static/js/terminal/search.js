// The bar that finds text in a terminal's screen and scrollback.

import { SearchAddon } from "../../../vendor/xterm-search/addon-search.mjs";
import { isComposing } from "../keys.js";

const DECORATIONS = {
  matchBackground: "#33476b",
  matchOverviewRuler: "#33476b",
  activeMatchBackground: "#2f6fd0",
  activeMatchColorOverviewRuler: "#2f6fd0",
};

export class Search {
  #addon = new SearchAddon();
  #form;
  #input;

  constructor(terminal, form) {
    this.#form = form;
    this.#input = form.querySelector("input");
    terminal.loadAddon(this.#addon);
    this.#addon.onDidChangeResults((results) => this.#showCount(results));

    this.#input.addEventListener("input", () => this.#find("findPrevious", { incremental: true }));
    form.elements.previous.addEventListener("click", () => this.#find("findPrevious"));
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#find("findNext");
    });
    form.addEventListener("reset", () => {
      form.hidden = true;
      this.#addon.clearDecorations();
      terminal.focus();
    });
    form.addEventListener("keydown", (event) => {
      if (isComposing(event)) return;
      if (event.key === "Escape") form.reset();
      if (event.key === "Enter" && event.shiftKey) {
        event.preventDefault();
        this.#find("findPrevious");
      }
    });
  }

  open() {
    this.#form.hidden = false;
    this.#input.select();
  }

  #find(direction, options) {
    this.#addon[direction](this.#input.value, { ...options, decorations: DECORATIONS });
  }

  #showCount({ resultIndex, resultCount }) {
    const found = resultIndex < 0 ? `${resultCount} found` : `${resultIndex + 1} of ${resultCount}`;
    const none = this.#input.value ? "No match" : "";
    this.#form.querySelector("output").textContent = resultCount ? found : none;
  }
}
