// A run as its guest sees it: a tile for each member, kept current by the run's own socket.

import "../tiles.js";
import { RunLine } from "./line.js";

export class GuestRun {
  #grid;
  #access;
  #line;
  #tiles = new Map(); // by the member's name

  /** `access` is {guest, route}. `refused` is called with the error when the link stops working. */
  constructor(grid, runId, access, refused) {
    this.#grid = grid;
    this.#access = access;
    const members = (list) => {
      for (const member of list) this.#show(member);
    };
    this.#line = new RunLine(runId, grid.closest(".workspace"), { ...access, members, refused });
    grid.addEventListener("click", ({ target }) => {
      target.closest(".expand")?.closest(".tile").toggleAttribute("data-alone");
      this.#showFiles();
    });
  }

  /** Of the member that is shown alone. */
  #showFiles() {
    const terminal = this.#grid.querySelector("[data-alone] session-terminal");
    for (const each of this.#grid.querySelectorAll("session-terminal")) each.pace();
    this.#grid.closest("session-files").showFor(terminal);
  }

  close() {
    this.#line.close();
  }

  #show({ name, status, sessionId, attention }) {
    let tile = this.#tiles.get(name);
    if (tile?.dataset.session !== (sessionId ?? "")) {
      const fresh = this.#newTile(name, sessionId);
      if (tile) tile.replaceWith(fresh);
      else this.#grid.append(fresh);
      tile = fresh;
      this.#tiles.set(name, tile);
      this.#showFiles();
    }
    const state = (status === "running" && attention) || status;
    const words = state === "pending" ? "not started" : state.replace("_", " ");
    tile.className = `tile ${state}`;
    tile.querySelector(".dot").className = `dot ${state}`;
    Object.assign(tile.querySelector(".pill"), { className: `pill ${state}`, textContent: words });
  }

  #newTile(name, sessionId) {
    const tile = document.getElementById("member").content.firstElementChild.cloneNode(true);
    const terminal = tile.querySelector("session-terminal");
    tile.querySelector("h2").textContent = tile.ariaLabel = name;
    tile.dataset.session = sessionId ?? "";
    tile.querySelector(".expand").hidden = !sessionId;
    terminal.removeAttribute("id");
    terminal.setAttribute("session", sessionId);
    Object.assign(terminal, this.#access);
    (sessionId ? tile.querySelector(".placeholder") : terminal).remove();
    return tile;
  }
}
