// <crew-editor>: after each edit the server redraws what depends on the draft, which is the form.

import htmx from "../../../vendor/htmx/htmx.esm.min.js";
import { toast } from "../feedback.js";
import { isComposing } from "../keys.js";
import { KEY_HEADER, request, serverIsBack, signInKey, UNREACHABLE } from "../server.js";

const TYPING_PAUSE_MS = 150;

class CrewEditor extends HTMLElement {
  #form;
  #saved;
  #queue = Promise.resolve();
  #timer;
  #listening;
  #leaving = false; // it has been agreed to, so nothing more is asked

  connectedCallback() {
    this.#form = this.querySelector("form");
    this.#saved = this.#draft;
    this.#listening = new AbortController();
    const on = (target, name, listener) =>
      target.addEventListener(name, listener, { signal: this.#listening.signal });
    on(this, "input", () => this.#redrawSoon());
    on(this, "input", ({ target }) => target.setCustomValidity(""));
    on(this, "change", () => this.#redrawSoon());
    on(this, "click", (event) => this.#onClick(event));
    on(document, "keydown", (event) => this.#onKey(event));
    on(this, "submit", (event) => event.preventDefault());
    on(this, "crew:edit", ({ detail }) => this.#redraw(detail));
    on(this, "htmx:before:response", ({ detail }) => this.#onResponse(detail.ctx));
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

  /** What the server tells the changes from. */
  get #savedFields() {
    return this.#saved.replace(/(^|&)/g, "$1saved.");
  }

  #mayLeave() {
    return !this.#unsaved || confirm("Leave this crew? Its unsaved changes will be lost.");
  }

  #beforeRequest(event) {
    const { ctx } = event.detail;
    const source = ctx.sourceElement;
    const navigates = ctx.target?.id === "main" && !source.matches("[data-discards]");
    const asks = navigates ? !this.#leaving : source.matches("[data-leaves]");
    if (navigates) this.#leaving = false;
    if (asks && !this.#mayLeave()) {
      event.preventDefault();
      document.getElementById("dialog").close();
    } else if (this.contains(source) && ctx.request.method === "POST") {
      ctx.draft = this.#draft;
      ctx.request.body = new URLSearchParams(`${ctx.request.body}&${this.#savedFields}`);
      ctx.request.body.set("version", this.dataset.version);
    }
  }

  #onResponse({ response: { headers }, draft }) {
    if (draft === undefined) return;
    this.#pointAt(JSON.parse(headers.get("X-Conductor-Fields") ?? "[]"));
    this.dataset.version = headers.get("X-Conductor-Version") ?? this.dataset.version;
    if (headers.has("HX-Location")) this.#leaving = true;
    if (!headers.has("X-Conductor-Saved")) return;
    this.#saved = draft;
    document.title = `${new URLSearchParams(draft).get("name")} · Conductor`;
    this.#redraw();
  }

  /** By their validity, which unlike an attribute outlasts a redraw. */
  #pointAt(names) {
    for (const field of this.#form.elements) {
      field.setCustomValidity(names.includes(field.name) ? "This needs correcting." : "");
    }
    const first = this.#form.querySelector(":invalid");
    if (first?.closest(".member-row")) this.#reveal(first);
    else first?.focus();
  }

  #reveal(field) {
    field.hidden = false;
    this.querySelector("[data-prefer=members][value=table]").click();
    setTimeout(() => field.focus()); // after any menu has closed, which takes the focus back
  }

  #beforeGoingBack(event) {
    this.#leaving = this.#mayLeave();
    if (this.#leaving) return;
    event.preventDefault();
    history.pushState({ htmx: true }, "", this.dataset.address);
  }

  #onClick({ target }) {
    const { edit, reveal } = target.closest("button")?.dataset ?? {};
    if (edit) this.#redraw(edit);
    if (reveal) this.#reveal(document.getElementById(reveal));
  }

  #onKey(event) {
    if (event.key === "Enter" && event.target.name === "run_name" && !isComposing(event)) {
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
      .catch(({ message }) => {
        if (edit) toast(message, { problem: true });
        if (message === UNREACHABLE) serverIsBack().then(() => this.#redrawSoon());
      });
    return this.#queue;
  }

  /** An answer counts only if the form is still as it was sent, so none can undo a key. */
  async #exchange(edit) {
    if (!(this.isConnected && this.querySelector("#crew-members"))) return;
    let sent;
    let regions;
    do {
      sent = this.#draft;
      const body = new URLSearchParams(`${sent}&${this.#savedFields}`);
      body.set("edit", edit);
      const headers = { [KEY_HEADER]: signInKey() };
      regions = await request("/crews/draft", { method: "POST", headers, body });
    } while (sent !== this.#draft);
    if (!this.isConnected) return;
    await Promise.all(Object.entries(regions).map(([id, text]) => this.#morph(id, text)));
    if (edit === "add") this.#focusNewest();
    else if (edit && document.activeElement === document.body) {
      this.querySelector("[data-edit=add]").focus({ preventScroll: true }); // its button is gone
    }
  }

  /** Of its row and its node, only the one that shows takes the focus. */
  #focusNewest() {
    const key = new FormData(this.#form).getAll("key").at(-1);
    for (const part of ["node", "name"]) document.getElementById(`${part}-${key}`).focus();
    document.getElementById(`name-${key}`).select();
  }

  #morph(id, text) {
    const target = document.getElementById(id);
    return htmx.swap({ sourceElement: target, target, text, swap: "innerMorph" });
  }
}

htmx.registerExtension("crew-editor", {
  htmx_before_morph_node(oldNode, { newNode }) {
    // Extra arguments that have been revealed stay so while they are empty.
    if (oldNode.matches?.(".member-row input:not([hidden])")) newNode.hidden = false;
    // A morph marks another option as selected, which a select that was once used ignores.
    if (oldNode.matches?.(".member-row select")) {
      const { value } = newNode;
      queueMicrotask(() => Object.assign(oldNode, { value }));
    }
  },
});

customElements.define("crew-editor", CrewEditor);
