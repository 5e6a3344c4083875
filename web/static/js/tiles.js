// <tile-grid>: the Yard's tiles or a run's, in the arrangement that fits them all and shows them largest.

import { ARMING_MS } from "./arming.js";
import { keyOf } from "./keys.js";

const TERMINAL_ASPECT = 5 / 3;
const TILE_CHROME_PX = 40; // a tile's header, and the gap

function bestColumns(count, width, height) {
  const terminalWidth = (columns) => {
    const tileHeight = height / Math.ceil(count / columns);
    return Math.min(width / columns, (tileHeight - TILE_CHROME_PX) * TERMINAL_ASPECT);
  };
  let best = 1;
  for (let columns = 2; columns <= count; columns++) {
    if (terminalWidth(columns) > terminalWidth(best)) best = columns;
  }
  return best;
}

function answerByAltDigit(event) {
  const digit = event.altKey && !event.ctrlKey && keyOf(event).match(/^[1-9]$/)?.[0];
  const choices = digit && event.target.closest(".tile")?.querySelector("[data-part=choices]");
  const button = choices ? choices.children[digit - 1] : null;
  if (!button) return;
  event.preventDefault();
  event.stopPropagation();
  if (!event.repeat) button.click();
}

class TileGrid extends HTMLElement {
  #resizes = new ResizeObserver(() => this.#arrange());
  #changes = new MutationObserver(() => this.#arrange());
  #layout = "";
  #arming;

  connectedCallback() {
    this.#resizes.observe(this);
    this.#changes.observe(this, { childList: true });
    this.addEventListener("htmx:after:swap", this.#arrange);
    this.addEventListener("focusout", this.#arrange);
    this.addEventListener("keydown", answerByAltDigit, true); // before the terminal has it
    this.ondblclick = ({ target }) => target.closest(".tile > header") && this.#expand(target);
    this.onkeydown = ({ key, target }) => {
      if (key === "Enter" && target.matches(".tile")) this.#expand(target);
    };
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#changes.disconnect();
  }

  #expand(inside) {
    inside.closest(".tile").querySelector(".expand")?.click();
  }

  #arrange() {
    const shown = [...this.querySelectorAll(":scope > :is(:not(.filtered), :focus-within)")];
    const { clientWidth: width, clientHeight: height } = this;
    this.style.setProperty("--columns", bestColumns(shown.length, width, height));
    const layout = [width, height, ...shown.map(({ id }) => id)].join();
    if (layout !== this.#layout) this.#holdChoices();
    this.#layout = layout;
  }

  /** Another tile's may now be under the pointer. */
  #holdChoices() {
    this.toggleAttribute("data-moved", true);
    clearTimeout(this.#arming);
    this.#arming = setTimeout(() => this.removeAttribute("data-moved"), ARMING_MS);
  }
}

customElements.define("tile-grid", TileGrid);
