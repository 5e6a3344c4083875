// The bar under a terminal: the open question with its choices, a field for text, and what waits.

import { ARMING_MS } from "../arming.js";
import { say } from "../feedback.js";
import { isSend } from "../keys.js";

const MAX_TEXT_BYTES = 6000;

const PLACEHOLDERS = {
  needs_input: "Reply",
  working: "Queue a prompt for when it is done",
};

export class ReplyBar {
  #bar;
  #request;
  #field;
  #attention = { state: "idle", choices: [], prompts: [] };
  #mayType = false;
  #shownQuestion;
  #shownWaiting;

  /** @param {(kind: string, fields: object) => Promise<string>} request */
  constructor(bar, request) {
    this.#bar = bar;
    this.#request = request;
    this.#field = bar.querySelector("textarea");
    this.#field.addEventListener("keydown", (event) => {
      if (!isSend(event)) return;
      event.preventDefault();
      this.#field.form.requestSubmit();
    });
    this.#field.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    this.#field.addEventListener("blur", () => this.#render());
    // Leaving the field redraws the bar, which would move a button from under its click.
    bar.addEventListener("mousedown", (event) => {
      if (event.target.closest("button")) event.preventDefault();
    });
    this.#part("choices").addEventListener("keydown", ({ key, repeat, currentTarget }) => {
      if (!repeat) currentTarget.children[key - 1]?.click();
    });
  }

  /** The height that the bar has beyond what it always takes, which must not resize the session. */
  get borrowedHeight() {
    const resting = this.#bar.hasAttribute("data-rests") && !this.#bar.hidden;
    return (
      this.#bar.offsetHeight - (resting ? parseFloat(getComputedStyle(this.#bar).minHeight) : 0)
    );
  }

  set mayType(allowed) {
    this.#mayType = allowed;
    this.#render();
  }

  show(attention) {
    if (attention.questionId && attention.questionId !== this.#attention.questionId) this.#say("");
    this.#attention = attention;
    this.#render();
  }

  /** Stay even while nothing is asked: without a terminal, this is the only place to write. */
  rest() {
    this.#bar.setAttribute("data-rests", "");
    this.#render();
  }

  end() {
    this.#bar.removeAttribute("data-rests");
    this.show({ state: "idle", choices: [], prompts: [] });
  }

  #part(name) {
    return this.#bar.querySelector(`[data-part=${name}]`);
  }

  #render() {
    const { state, words, subject, dialog, prompts, message } = this.#attention;
    const asking = state === "needs_input";
    // The field never goes from under a person's fingers: their keys would land elsewhere.
    const inUse = this.#field.value || document.activeElement === this.#field;
    this.#bar.dataset.state = state;
    this.#bar.hidden = !(asking || inUse || prompts.length || this.#bar.hasAttribute("data-rests"));
    this.#part("question").hidden = !asking && state !== "error";
    this.#part("question").title = message ?? "";
    this.#part("words").textContent = words || (asking ? "Waiting for you" : "Error");
    this.#part("subject").textContent = subject ?? "";
    this.#field.form.hidden = dialog && !inUse;
    this.#field.disabled = !this.#mayType && !inUse;
    this.#field.placeholder = PLACEHOLDERS[state] ?? "Send a prompt";
    this.#renderChoices();
    this.#renderWaiting(prompts.filter((prompt) => prompt.obstacle));
  }

  #renderWaiting(prompts) {
    const shown = JSON.stringify([prompts, this.#mayType, this.#attention.dialog]);
    if (shown === this.#shownWaiting) return;
    this.#shownWaiting = shown;
    this.#part("waiting").replaceChildren(...prompts.map((prompt) => this.#waiting(prompt)));
  }

  #renderChoices() {
    const { questionId, choices } = this.#attention;
    const row = this.#part("choices");
    row.disabled = !this.#mayType;
    if (questionId === this.#shownQuestion) return;
    this.#shownQuestion = questionId;
    const buttons = choices.map(({ label }, choice) => {
      const button = this.#fromTemplate("choice");
      button.querySelector("kbd").textContent = choice + 1;
      button.querySelector("span").textContent = label;
      button.title = label;
      if (!this.#bar.closest("[tile]")) button.dataset.key = choice + 1;
      button.disabled = true;
      button.onclick = () => this.#answer(buttons, { questionId, choice });
      return button;
    });
    row.replaceChildren(...buttons);
    setTimeout(() => enable(buttons, true), ARMING_MS);
  }

  #waiting({ id, text, obstacle }) {
    const row = this.#fromTemplate("prompt");
    row.querySelector("q").textContent = text;
    row.querySelector("small").textContent = `waits: ${obstacle}`;
    for (const button of row.querySelectorAll("button")) {
      button.hidden = !this.#mayType || (button.name === "send" && this.#attention.dialog);
      button.onclick = () => this.#try("prompt", { prompt: id, action: button.name });
    }
    return row;
  }

  #fromTemplate(name) {
    return this.#part(name).content.firstElementChild.cloneNode(true);
  }

  async #answer(buttons, fields) {
    enable(buttons, false);
    if (!(await this.#try("answer", fields))) enable(buttons, true);
  }

  async #submit() {
    const text = this.#field.value;
    if (!text.trim()) return;
    if (new TextEncoder().encode(JSON.stringify(text)).length > MAX_TEXT_BYTES) {
      const most = MAX_TEXT_BYTES.toLocaleString("en");
      this.#say(`This field takes ${most} bytes. Paste more into the terminal.`);
      return;
    }
    this.#field.value = "";
    const outcome = await this.#try("submit", { text });
    if (!outcome) this.#field.value = [text, this.#field.value].filter(Boolean).join("\n");
    if (outcome === "unconfirmed") this.#say("Typed, but the agent may not have taken it.");
    this.#render();
  }

  /** The outcome, or nothing after saying what went wrong. */
  async #try(kind, fields) {
    this.#say("");
    try {
      return await this.#request(kind, fields);
    } catch (error) {
      this.#say(error.message);
    }
  }

  #say(words) {
    say(this.#part("problem"), words);
  }
}

function enable(buttons, enabled) {
  for (const button of buttons) button.disabled = !enabled;
}
