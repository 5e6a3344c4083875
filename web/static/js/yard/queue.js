// <yard-queue>: the sessions that wait. The selected one is the one that has the focus, so a stray
// digit answers nothing.

import { isComposing } from "../keys.js";

const STEPS = { ArrowDown: 1, ArrowUp: -1 };

class YardQueue extends HTMLElement {
  #answering = null; // the card that the keyboard last answered, and its place

  constructor() {
    super();
    this.addEventListener("click", ({ target }) => {
      const step = target.closest("[data-step]")?.dataset.step;
      if (step) this.#step(Number(step));
    });
    // A click on J or K must not take away the selection that it moves.
    this.addEventListener("mousedown", (event) => {
      if (event.target.closest("[data-step]")) event.preventDefault();
    });
    this.addEventListener("keydown", (event) => this.#onKey(event));
    this.addEventListener("asking:answered", ({ target }) => {
      if (target.contains(document.activeElement)) target.closest(".waiter").focus();
    });
    // Whoever has left the card is not brought back to the queue.
    this.addEventListener("htmx:before:swap", () => {
      if (!this.#answering?.card.contains(document.activeElement)) this.#answering = null;
    });
    this.addEventListener("htmx:after:swap", () => this.#moveOn());
  }

  get #cards() {
    return [...this.querySelectorAll(".waiter")];
  }

  #step(step) {
    const cards = this.#cards;
    const place = cards.findIndex((card) => card.contains(document.activeElement));
    cards.at(place < 0 ? Math.min(step, 0) : (place + step) % cards.length)?.focus();
  }

  #onKey(event) {
    const { key, target } = event;
    const card = target.closest(".waiter");
    if (!card || event.ctrlKey || event.metaKey || isComposing(event)) return;
    const asking = card.querySelector("session-asking");
    const writing = target.matches("textarea");
    const isDigit = !writing && /^[1-9]$/.test(key) && !event.repeat;
    const answers = isDigit ? asking.choose(Number(key)) : key === "Enter" && target !== card;
    if (answers) this.#answering = { card, place: this.#cards.indexOf(card) };
    if (key === "Enter" && target === card && !event.repeat) this.#enter(card, asking);
    else if (key === "Escape") target === card ? card.blur() : card.focus();
    else if (STEPS[key] && !writing) this.#step(STEPS[key]);
    else if (!isDigit) return;
    event.preventDefault();
  }

  /** A question that has neither a field nor choices is answered in its terminal. */
  #enter(card, asking) {
    asking.focus();
    if (document.activeElement === card) card.querySelector("a").click();
  }

  /** Only after an answer of one's own: otherwise a digit could land on a question not yet read. */
  #moveOn() {
    const { card, place } = this.#answering ?? {};
    if (!card) return;
    const adrift = document.activeElement === document.body;
    if (card.isConnected) {
      if (adrift) card.focus();
      return;
    }
    this.#answering = null;
    const next = this.#cards[place] ?? this.#cards.at(-1);
    if (!adrift || !next) return;
    next.querySelector("session-asking").hold();
    next.focus();
  }
}

customElements.define("yard-queue", YardQueue);

// <time-since at="ISO 8601">: such as 12 s, 4 min or 2 h.
class TimeSince extends HTMLElement {
  static observedAttributes = ["at"];

  #timer;

  connectedCallback() {
    this.#timer = setInterval(() => this.#show(), 1000);
  }

  disconnectedCallback() {
    clearInterval(this.#timer);
  }

  attributeChangedCallback() {
    this.#show();
  }

  #show() {
    const seconds = Math.max((Date.now() - Date.parse(this.getAttribute("at"))) / 1000, 0);
    const [size, unit] = seconds < 60 ? [1, "s"] : seconds < 3600 ? [60, "min"] : [3600, "h"];
    const words = `${Math.floor(seconds / size)} ${unit}`;
    if (this.textContent !== words) this.textContent = words;
  }
}

customElements.define("time-since", TimeSince);
