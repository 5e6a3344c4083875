// A web page in a sandboxed frame.

import { stamp } from "../drawing.js";
import { Tab } from "./tab.js";

export class PreviewTab extends Tab {
  #url;
  #frame;

  constructor(editor, wanted) {
    super(editor, wanted);
    this.#url = new URL(wanted.url);
    this.remarks = [["blank?", "A site that forbids embedding stays blank. Open it in a new tab."]];
  }

  get name() {
    return this.#url.host;
  }

  get actions() {
    return {
      again: () => this.#frame?.setAttribute("src", this.#url),
      external: () => open(this.#url, "_blank", "noreferrer"),
    };
  }

  async load() {
    if (this.#frame) return;
    const { protocol, origin } = this.#url;
    // A page keeps its own origin, which dev servers need. So that must never be ours.
    if (origin === location.origin) {
      this.notice("ban", "Not previewed", "This address is Conductor's own. Open it in a new tab.");
    } else if (!["http:", "https:"].includes(protocol)) {
      this.notice("ban", "Not previewed", "Only http:// and https:// addresses can be.");
    } else {
      this.#frame = Object.assign(stamp("frame").root, { src: this.#url });
      this.parts.view.append(this.#frame);
    }
  }
}
