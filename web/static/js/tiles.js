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

class TileGrid extends HTMLElement {
  #resizes = new ResizeObserver(() => this.#arrange());
  #changes = new MutationObserver(() => this.#arrange());

  connectedCallback() {
    this.#resizes.observe(this);
    this.#changes.observe(this, { childList: true });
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
    const columns = bestColumns(this.childElementCount, this.clientWidth, this.clientHeight);
    this.style.setProperty("--columns", columns);
  }
}

customElements.define("tile-grid", TileGrid);
