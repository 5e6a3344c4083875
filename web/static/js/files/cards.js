// The chat's comments on lines: opening them, and saying where their lines have gone.

import { say } from "../feedback.js";
import { whileSeen } from "./polling.js";
import { span } from "./words.js";

const CHECK_EVERY_MS = 3000;

export class Cards {
  #files;
  #thread;

  constructor(files, thread) {
    [this.#files, this.#thread] = [files, thread];
    const { signal } = files;
    thread.addEventListener("click", ({ target }) => this.#onClick(target), { signal });
    whileSeen(thread, CHECK_EVERY_MS, signal, async () => {
      for (const card of this.#cardsInView()) await this.#follow(card);
    });
  }

  #cardsInView() {
    const { top, bottom } = this.#thread.getBoundingClientRect();
    return [...this.#thread.querySelectorAll(".quote")].filter((card) => {
      const box = card.getBoundingClientRect();
      return box.bottom > top && box.top < bottom;
    });
  }

  async #follow(card) {
    const { quote } = card;
    const place = await this.#files.whereabouts.of(quote).catch(() => quote);
    const moved = place && place.start !== quote.start && `Lines moved since · now ${span(place)}`;
    say(card.querySelector("[data-part=moved]"), place ? moved || "" : "Lines changed since");
    return place ?? quote;
  }

  async #onClick(target) {
    const card = target.closest("[name=open]")?.closest(".quote");
    if (!card) return;
    const { start, end } = await this.#follow(card);
    const { path, revision } = card.quote;
    this.#files.open({ kind: revision ? "past" : "file", path, revision, line: start, end });
  }
}
