// <chat-count thread="id" said="12">: how many of a chat's messages this browser has not shown.

import { recall, remember } from "../storage.js";

const MAX_THREADS = 300;

const stored = () => new Map(JSON.parse(recall("chatRead") ?? "[]"));

function showAll() {
  for (const count of document.querySelectorAll("chat-count")) count.show();
  document.dispatchEvent(new Event("news"));
}

export function markRead(thread, said) {
  const read = stored();
  if ((read.get(thread) ?? 0) >= said) return;
  read.delete(thread);
  remember("chatRead", JSON.stringify([...read.set(thread, said)].slice(-MAX_THREADS)));
  showAll();
}

/** What its reader has written from the editor is no news to them. */
export function markOwn(thread, said, count) {
  markRead(thread, Math.min(said, (stored().get(thread) ?? 0) + count));
}

/** Tells the chat of this element's page that its reader has added so many lines. */
export function wroteInChat(element, count) {
  element.dispatchEvent(new CustomEvent("chat:wrote", { bubbles: true, detail: count }));
}

class ChatCount extends HTMLElement {
  static observedAttributes = ["thread", "said"];

  attributeChangedCallback() {
    this.show();
  }

  connectedCallback() {
    this.show();
  }

  show() {
    const unread = this.getAttribute("said") - (stored().get(this.getAttribute("thread")) ?? 0);
    const number = this.querySelector("span");
    if (!number) return;
    number.textContent = unread > 0 ? unread : "";
    number.title = `${unread} unread in its chat`;
  }
}

customElements.define("chat-count", ChatCount);
addEventListener("storage", showAll);
