// What can be clicked in a terminal: the paths of files that exist, and addresses.

import { makeRoom } from "../actions.js";
import { copy } from "../clipboard.js";
import { stamp } from "./drawing.js";
import { existing, lineAround, mentionsIn } from "./mentions.js";

export class TerminalLinks {
  #files;
  #menu = stamp("url-menu");
  #provided;

  constructor(files) {
    this.#files = files;
    const { root } = this.#menu;
    files.terminal.append(root);
    files.terminal.addEventListener("session:url", (event) => this.#offer(event));
    files.terminal.addEventListener("session:text", ({ detail }) => this.#openAt(detail));
    root.onclick = () => root.hidePopover();
    root.onkeydown = ({ key, target }) => {
      if (key === "ArrowDown") target.nextElementSibling?.focus();
      if (key === "ArrowUp") target.previousElementSibling?.focus();
    };
    files.whenUp(() => {
      this.#provided ??= files.terminal.terminal.registerLinkProvider({
        provideLinks: (y, provide) => this.#linksOn(y - 1).then(provide, () => provide()),
      });
    });
  }

  async #linksOn(row) {
    const { text, cells } = lineAround(this.#files.terminal.terminal.buffer.active, row);
    return (await this.#existing(mentionsIn(text))).map(({ start, end, ...place }) => ({
      text: text.slice(start, end),
      range: { start: cells[start], end: cells[end - 1] },
      activate: (click) => this.#open(click, place),
    }));
  }

  /** In the reading view. */
  async #openAt({ click, text, index }) {
    const files = await this.#existing(mentionsIn(text)).catch(() => []);
    const found = files.find(({ start, end }) => start <= index && index < end);
    if (found) this.#open(click, { path: found.path, line: found.line, column: found.column });
  }

  async #existing(mentions) {
    const { line, shown } = this.#files;
    if (!shown || !mentions.length) return [];
    const { found } = await line.ask("locate", { paths: mentions.map(({ path }) => path) });
    return existing(mentions, found);
  }

  #open(click, place) {
    if (!this.#isMeant(click)) return;
    this.#files.open({ kind: "file", ...place });
    if (makeRoom()) this.#files.reveal(place.path, { focus: false });
  }

  /** Not the end of a drag that has selected it, nor a right-click that pastes. */
  #isMeant(click) {
    return click.button === 0 && !this.#files.terminal.terminal.hasSelection();
  }

  #offer(event) {
    if (!this.#files.shown) return;
    event.preventDefault();
    const { url, click } = event.detail;
    if (!this.#isMeant(click)) return;
    const { root, address, tab, preview } = this.#menu;
    address.textContent = tab.href = url;
    preview.onclick = () => this.#files.open({ kind: "preview", url });
    this.#menu.copy.onclick = () => copy(url);
    // After the click has run its course, in which the terminal takes the focus.
    setTimeout(() => {
      root.showPopover();
      root.style.left = `${Math.max(Math.min(click.clientX, innerWidth - root.offsetWidth), 0)}px`;
      root.style.top = `${Math.min(click.clientY + 12, innerHeight - root.offsetHeight)}px`;
      tab.focus();
    });
  }
}
