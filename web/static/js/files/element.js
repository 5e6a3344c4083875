// <session-files>: the column that holds a session's terminal, and its editor above that.
//
// Around the tiles of a run, it shows the files of whichever terminal it is told to.

import { Files } from "./files.js";

class SessionFiles extends HTMLElement {
  #each = new Map(); // by terminal
  #shown;

  connectedCallback() {
    // By then the terminal inside has been upgraded too.
    queueMicrotask(() => {
      const terminal = this.querySelector(":scope > session-terminal");
      if (terminal && this.isConnected) this.showFor(terminal);
    });
  }

  disconnectedCallback() {
    queueMicrotask(() => {
      if (this.isConnected) return;
      for (const files of this.#each.values()) files.close();
      this.#each.clear();
    });
  }

  /** Of no terminal, nothing. */
  showFor(terminal) {
    if (terminal && !this.#each.has(terminal)) this.#each.set(terminal, new Files(terminal, this));
    if (this.#shown === this.#each.get(terminal)) return;
    this.#shown?.setShown(false);
    this.#shown = this.#each.get(terminal);
    this.#shown?.setShown(true);
  }
}

customElements.define("session-files", SessionFiles);
