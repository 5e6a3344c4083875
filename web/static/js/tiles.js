// <tile-grid>: the Yard's tiles or a run's, in the arrangement that fits them all and shows them largest.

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
  const digit = event.altKey && !event.ctrlKey && event.code.match(/^Digit([1-9])$/)?.[1];
  const choices = digit && event.target.closest(".tile")?.querySelector("[data-part=choices]");
  const button = choices ? choices.children[digit - 1] : null;
  if (!button) return;
  event.preventDefault();
  event.stopPropagation();
  button.click();
}

class TileGrid extends HTMLElement {
  #resizes = new ResizeObserver(() => this.#arrange());
  #changes = new MutationObserver(() => this.#arrange());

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
    const shown = this.querySelectorAll(":scope > :is(:not(.filtered), :focus-within)").length;
    this.style.setProperty("--columns", bestColumns(shown, this.clientWidth, this.clientHeight));
  }
}

customElements.define("tile-grid", TileGrid);
