// <chat-thread thread="id">: a session's or a run's chat.
//
// It is fed by session:chat events in its page, or for a run by a RunLine, and sends through
// the request() of whichever that was.

import { ARMING_MS } from "../arming.js";
import { say } from "../feedback.js";
import { isSend } from "../keys.js";
import { drawLine } from "./lines.js";
import { markOwn, markRead } from "./unread.js";

const MAX_BYTES = 2048;

class ChatThread extends HTMLElement {
  /** In a run, the member that its reader is looking at. */
  looking = "";

  #source;
  #lines = new Map();
  #limit = 0;
  #said = 0;
  #visible = false;
  #sight = new IntersectionObserver((entries) => {
    this.#visible = entries.at(-1).isIntersecting;
    if (this.#visible) this.#toEnd();
    this.#count();
  });
  #onReturn = () => this.#count();

  connectedCallback() {
    this.#sight.observe(this);
    document.addEventListener("visibilitychange", this.#onReturn);
    const workspace = this.closest(".workspace");
    workspace.addEventListener("session:chat", ({ target, detail }) => {
      if (!target.hasAttribute("tile")) this.take(detail, target);
    });
    workspace.addEventListener("chat:wrote", ({ detail: count }) =>
      markOwn(this.getAttribute("thread"), this.#said, count),
    );
    const form = this.querySelector("form");
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#post(event.submitter?.name === "agent" ? "" : this.#part("to").value || null);
    };
    this.#part("field").onkeydown = (event) => {
      if (!isSend(event)) return;
      event.preventDefault();
      form.requestSubmit();
    };
    this.#part("lines").onclick = ({ target }) => this.#onPress(target.closest("button"));
    this.#part("lines").onchange = ({ target }) => {
      this.#try("chatSend", { line: this.#lineOf(target).id, to: target.value });
      target.value = "";
    };
  }

  disconnectedCallback() {
    this.#sight.disconnect();
    document.removeEventListener("visibilitychange", this.#onReturn);
  }

  take(message, source) {
    this.#source = source;
    if (message.t === "welcome") this.dataset.access = message.role;
    if (message.t === "thread") this.#begin(message);
    if (message.t === "chat") this.#show(message);
    if (message.t === "members") this.#onMembers(message);
    if (message.t === "exit") this.toggleAttribute("data-ended", true);
  }

  #part(name) {
    return this.querySelector(`[data-part=${name}]`);
  }

  #lineOf(element) {
    return this.#lines.get(Number(element.closest("[data-line]").dataset.line)).line;
  }

  // Reading

  #begin({ said, limit }) {
    [this.#said, this.#limit] = [said, limit];
    this.#lines.clear();
    this.#part("lines").replaceChildren();
    this.#count();
  }

  #show(line) {
    const list = this.#part("lines");
    const following = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    const row = drawLine(this.#part("line"), line);
    const choices = row.querySelector("fieldset");
    choices.disabled = true;
    setTimeout(
      () => Object.assign(choices, { disabled: this.dataset.access !== "control" }),
      ARMING_MS,
    );
    this.#fillMembers(row.querySelector("select"), "");
    const known = this.#lines.get(line.id)?.row;
    if (known) known.replaceWith(row);
    else list.insertBefore(row, [...list.children].find((r) => r.dataset.line > line.id) ?? null);
    this.#lines.set(line.id, { line, row });
    while (this.#lines.size > this.#limit) {
      this.#lines.delete(Number(list.firstElementChild.dataset.line));
      list.firstElementChild.remove();
    }
    if (following) this.#toEnd();
    this.#said = Math.max(this.#said, line.number);
    this.#count();
  }

  #toEnd() {
    this.#part("lines").scrollTop = this.#part("lines").scrollHeight;
  }

  #count() {
    const thread = this.getAttribute("thread");
    if (this.#visible && !document.hidden) markRead(thread, this.#said);
    for (const count of this.closest(".page")?.querySelectorAll("chat-count[data-own]") ?? []) {
      count.setAttribute("thread", thread);
      count.setAttribute("said", this.#said);
    }
  }

  // A run's members

  #members = [];

  #onMembers({ members, live }) {
    this.toggleAttribute("data-ended", !live);
    const names = members.filter(({ status }) => status === "running").map(({ name }) => name);
    if (String(names) === String(this.#members)) return;
    this.#members = names;
    this.#fillMembers(this.#part("to"), "Also send to ");
    for (const select of this.#part("lines").querySelectorAll("select"))
      this.#fillMembers(select, "");
  }

  #fillMembers(select, prefix) {
    const chosen = select.value;
    const options = this.#members.map(
      (name) => new Option(prefix + name, name, false, name === chosen),
    );
    select.replaceChildren(select.firstElementChild, ...options);
  }

  // Writing

  /** `to` is a member, "" for a session's agent, or null for nobody. */
  async #post(to) {
    const field = this.#part("field");
    const text = field.value;
    if (!text.trim()) return;
    if (new TextEncoder().encode(text).length > MAX_BYTES) {
      this.#say(`A message is at most ${MAX_BYTES} bytes.`);
      return;
    }
    field.value = "";
    const line = await this.#try("chat", { text, on: this.looking });
    if (!line) field.value = [text, field.value].filter(Boolean).join("\n");
    else if (to !== null) await this.#try("chatSend", { line: Number(line), to });
    this.#toEnd();
  }

  #onPress(button) {
    if (!button) return;
    const { id, questionId, on } = this.#lineOf(button);
    if (button.name === "send") this.#try("chatSend", { line: id });
    if (button.name === "choice") this.#try("answer", { questionId, on, choice: +button.value });
  }

  /** The outcome, or nothing after saying what went wrong. */
  async #try(kind, fields) {
    this.#say("");
    try {
      if (!this.#source) throw new Error("Not connected, so nothing was sent.");
      return await this.#source.request(kind, fields);
    } catch (error) {
      this.#say(error.message);
    }
  }

  #say(words) {
    say(this.#part("problem"), words);
  }
}

customElements.define("chat-thread", ChatThread);
