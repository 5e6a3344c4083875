// <session-asking>: a session's question, answered without opening it. The markup is asking.html.
// It fires "asking:answered", which bubbles, once the server has taken an answer.

import { ARMING_MS } from "./arming.js";
import { say } from "./feedback.js";
import { isSend } from "./keys.js";
import { post } from "./server.js";

const drafts = new Map(); // by the element's id, for as long as an update has taken it away

class SessionAsking extends HTMLElement {
  static observedAttributes = ["question", "away"];

  #held = false;
  #arming;
  #sending = false;

  constructor() {
    super();
    this.addEventListener("click", ({ target }) => {
      const button = target.closest("[name=choice]");
      if (button) this.#send("answer", { choice: Number(button.value) });
    });
    // A click answers, and leaves the focus where the person was typing.
    this.addEventListener("mousedown", (event) => {
      if (event.target.closest("[name=choice]")) event.preventDefault();
    });
    this.addEventListener("keydown", (event) => {
      if (event.target !== this.#field || !isSend(event)) return;
      event.preventDefault();
      this.#reply();
    });
    this.addEventListener("input", () => {
      drafts.set(this.id, this.#field.value);
      if (!this.#field.value) this.#say("");
    });
  }

  connectedCallback() {
    this.#field.value ||= drafts.get(this.id) ?? "";
  }

  attributeChangedCallback(name, _before, now) {
    if (!this.#field) return; // htmx makes shallow copies as it swaps a page
    this.#field.disabled = this.hasAttribute("away") && document.activeElement !== this.#field;
    if (now === null && name === "question") return;
    this.#say("");
    this.hold();
  }

  /** Press choice N, counted from 1. Returns whether there is one. */
  choose(number) {
    const button = this.querySelectorAll("[name=choice]")[number - 1];
    button?.click();
    return Boolean(button);
  }

  /** The field if it shows, or else the first choice. */
  focus(options) {
    const written = this.#field.checkVisibility();
    (written ? this.#field : this.querySelector("[name=choice]"))?.focus(options);
  }

  /** Take no answer for a moment. */
  hold() {
    this.#held = true;
    clearTimeout(this.#arming);
    this.#arming = setTimeout(() => {
      this.#held = false;
      this.#showReadiness();
    }, ARMING_MS);
    queueMicrotask(() => this.#showReadiness()); // a morph brings the buttons after the attribute
  }

  get #field() {
    return this.querySelector("textarea");
  }

  // Not `disabled`, which would throw the focus out of a button.
  #showReadiness() {
    for (const control of this.querySelectorAll("[name=choice], textarea"))
      control.ariaDisabled = this.#held || this.#sending ? "true" : null;
  }

  async #reply() {
    const text = this.#field.value;
    if (!text.trim()) return;
    const answer = await this.#send("submit", { text });
    if (!answer) return;
    this.#field.value = this.#field.value.replace(text, "");
    drafts.set(this.id, this.#field.value);
    if (answer.outcome === "unconfirmed") this.#say("Typed, but the agent may not have taken it.");
    else if (!this.#field.value) this.#field.blur();
  }

  /** The server's answer, or nothing after saying what went wrong. */
  async #send(verb, fields) {
    if (this.#held || this.#sending) return;
    const questionId = this.getAttribute("question") ?? "gone";
    this.#sending = true;
    this.#showReadiness();
    this.#say("");
    try {
      const path = `/api/sessions/${this.getAttribute("session")}/${verb}`;
      const answer = await post(path, { questionId, ...fields });
      this.dispatchEvent(new Event("asking:answered", { bubbles: true }));
      return answer;
    } catch (error) {
      this.#say(error.message);
    } finally {
      this.#sending = false;
      this.hold();
    }
  }

  #say(words) {
    say(this.querySelector(".problem"), words);
  }
}

customElements.define("session-asking", SessionAsking);

// Choices that an update has moved may now be under a pointer that was aimed at others.
let places = new Map();

function placeOf(choices) {
  const { x, y } = choices.getBoundingClientRect();
  return choices.checkVisibility() && `${x} ${y}`;
}

document.addEventListener("htmx:before:swap", () => {
  const all = [...document.querySelectorAll("session-asking fieldset")];
  places = new Map(all.map((choices) => [choices, placeOf(choices)]));
});

document.addEventListener("htmx:before:settle", () => {
  for (const [choices, before] of places)
    if (choices.isConnected && placeOf(choices) !== before) choices.parentElement.hold();
});
