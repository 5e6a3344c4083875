// <pad-editor>: a scratchpad's text beside its preview. The draft outlives the page until it is saved.

import { clearProblem, showProblem, toast } from "./feedback.js";
import { post } from "./server.js";
import { forget, recall, remember } from "./storage.js";

const TYPING_PAUSE_MS = 250;

class PadEditor extends HTMLElement {
  #fields;
  #listening;
  #timer;
  #checks = Promise.resolve();
  #checked = 0; // the newest revision that the news was asked about
  #kept = true;

  connectedCallback() {
    const form = this.querySelector("form");
    this.#fields = form.elements;
    this.#checked = this.#newest;
    this.#listening = new AbortController();
    const on = (target, name, listener) =>
      target.addEventListener(name, listener, { signal: this.#listening.signal });
    on(this.#fields.text, "input", () => this.#onInput());
    on(this, "click", ({ target }) => this.#onClick(target.closest("button")?.dataset ?? {}));
    on(this, "submit", (event) => {
      event.preventDefault();
      this.#save(this.#draft.revision);
    });
    on(document, "keydown", (event) => {
      if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      form.requestSubmit();
    });
    on(document, "htmx:after:swap", () => this.#newest > this.#checked && this.#check());
    on(window, "beforeunload", (event) => this.#kept || event.preventDefault());
    this.#restore();
    this.#check();
  }

  disconnectedCallback() {
    clearTimeout(this.#timer);
    this.#listening.abort();
  }

  get #draft() {
    return { text: this.#fields.text.value, revision: Number(this.#fields.revision.value) };
  }

  /** The page's header is kept current, and tells it. */
  get #newest() {
    return Number(document.querySelector("[data-revision]")?.dataset.revision);
  }

  #part(name) {
    return this.querySelector(`[data-part=${name}]`);
  }

  #restore() {
    const draft = JSON.parse(recall(this.dataset.draft));
    if (!draft || draft.text === this.#draft.text) return;
    this.#fields.text.value = draft.text;
    this.#fields.revision.value = draft.revision;
    this.#part("unsaved").hidden = false;
    toast("Your unsaved draft is back");
  }

  #onInput() {
    this.#kept = remember(this.dataset.draft, JSON.stringify(this.#draft));
    this.#part("unsaved").hidden = !this.#kept;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#check(), TYPING_PAUSE_MS);
  }

  #onClick({ over, discard }) {
    if (over) this.#save(Number(over));
    if (discard === undefined) return;
    const changed = this.#fields.text.value !== this.#fields.text.defaultValue;
    if (!changed || confirm("Discard your changes?")) this.#finish();
  }

  /** One at a time, and only the last of those that wait: a long pad takes a while. */
  #check() {
    this.#checked = this.#newest;
    const check = this.#checks.then(async () => {
      if (check !== this.#checks || !this.isConnected) return;
      try {
        const parts = await post(`${this.dataset.address}/draft`, this.#draft);
        for (const [name, html] of Object.entries(parts)) this.#show(name, html);
      } catch ({ message }) {
        this.#part("preview").textContent = `No preview. ${message}`;
      }
    });
    this.#checks = check;
    return check;
  }

  /** What has not changed is left alone, with its selection. */
  #show(name, html) {
    const fresh = this.#part(name).cloneNode();
    fresh.innerHTML = html;
    if (!fresh.isEqualNode(this.#part(name))) this.#part(name).replaceChildren(...fresh.childNodes);
  }

  async #save(revision) {
    const { text, reason } = this.#fields;
    if (text.readOnly) return;
    text.readOnly = true;
    clearProblem(text);
    try {
      const saved = { text: text.value, revision, reason: reason.value };
      toast(`Saved as revision ${(await post(`${this.dataset.address}/text`, saved)).revision}`);
      this.#finish();
    } catch ({ message }) {
      showProblem(text, message);
      await this.#check();
      this.#part("news").scrollIntoView({ block: "start" });
    }
    text.readOnly = false;
  }

  #finish() {
    forget(this.dataset.draft);
    this.#kept = true;
    if (this.isConnected) document.getElementById("pad-read-tab").click();
  }
}

customElements.define("pad-editor", PadEditor);
