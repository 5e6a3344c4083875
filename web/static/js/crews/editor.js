// <crew-editor>: after each edit the server redraws what depends on the draft, which is the form.

import htmx from "../../../vendor/htmx/htmx.esm.min.js";
import { toast } from "../feedback.js";
import { KEY_HEADER, request, signInKey } from "../server.js";

const TYPING_PAUSE_MS = 150;

class CrewEditor extends HTMLElement {
  #form;
  #saved;
  #queue = Promise.resolve();
  #timer;
  #listening;

  connectedCallback() {
    this.#form = this.querySelector("form");
    this.#saved = this.#draft;
    this.#listening = new AbortController();
    const on = (target, name, listener) =>
      target.addEventListener(name, listener, { signal: this.#listening.signal });
    on(this, "input", () => this.#redrawSoon());
    on(this, "change", () => this.#redrawSoon());
    on(this, "click", (event) => this.#onClick(event));
    on(this, "keydown", (event) => this.#onKey(event));
    on(this, "submit", (event) => event.preventDefault());
    on(this, "crew:edit", ({ detail }) => this.#redraw(detail));
    on(window, "beforeunload", (event) => this.#unsaved && event.preventDefault());
    on(document, "htmx:before:request", (event) => this.#beforeRequest(event));
    on(document, "htmx:before:history:restore", (event) => this.#beforeGoingBack(event));
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
    this.#listening.abort();
  }

  get #draft() {
    const fields = new URLSearchParams(new FormData(this.#form));
    fields.delete("run_name");
    return fields.toString();
  }

  get #unsaved() {
    return this.#draft !== this.#saved;
  }

  #mayLeave() {
    return !this.#unsaved || confirm("Leave this crew? Its unsaved changes will be lost.");
  }

  #beforeRequest(event) {
    const source = event.detail.ctx.sourceElement;
    const leaves = source.matches("a[hx-boost]:not([data-discards]), [data-leaves]");
    if (leaves && !this.#mayLeave()) event.preventDefault();
  }

  #beforeGoingBack(event) {
    if (this.#mayLeave()) return;
    event.preventDefault();
    history.pushState({ htmx: true }, "", this.dataset.address);
  }

  #onClick({ target }) {
    const { edit, reveal } = target.closest("button")?.dataset ?? {};
    if (edit) this.#redraw(edit);
    if (reveal) {
      const field = document.getElementById(reveal);
      field.hidden = false;
      setTimeout(() => field.focus()); // after its menu has closed, which takes the focus back
    }
  }

  #onKey(event) {
    if (event.key === "Enter" && event.target.name === "run_name" && !event.isComposing) {
      this.querySelector("#run-name button").click();
    } else if (event.key === "s" && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      this.#redraw().then(() => this.querySelector("[data-saves]")?.click());
    }
  }

  #redrawSoon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#redraw(), TYPING_PAUSE_MS);
  }

  #redraw(edit = "") {
    this.#queue = this.#queue
      .then(() => this.#exchange(edit))
      .catch((error) => edit && toast(error.message, { problem: true }));
    return this.#queue;
  }

  /** An answer counts only if the form is still as it was sent, so none can undo a key. */
  async #exchange(edit) {
    if (!this.querySelector("#crew-members")) return;
    let sent;
    let regions;
    do {
      sent = this.#draft;
      const body = new URLSearchParams(`${sent}&edit=${encodeURIComponent(edit)}`);
      const headers = { [KEY_HEADER]: signInKey() };
      regions = await request("/crews/draft", { method: "POST", headers, body });
    } while (sent !== this.#draft);
    if (!this.isConnected) return;
    await Promise.all(Object.entries(regions).map(([id, text]) => this.#morph(id, text)));
    if (edit === "add") this.querySelector(".member-row:last-child [type=text]").select();
  }

  #morph(id, text) {
    const target = document.getElementById(id);
    return htmx.swap({ sourceElement: target, target, text, swap: "innerMorph" });
  }
}

// A morph marks another option as selected, which a select that was once used ignores.
document.addEventListener("htmx:before:morph:node", ({ detail: { oldNode, newNode } }) => {
  if (!oldNode.matches?.("crew-editor select")) return;
  const { value } = newNode;
  queueMicrotask(() => Object.assign(oldNode, { value }));
});

customElements.define("crew-editor", CrewEditor);
