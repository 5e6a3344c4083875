// The Roundhouse's terminals, one above the other. Only a few exist at a time: the one that shows,
// the one before it, which shows until that has drawn, the next, and any with a half-written reply.

import { ARMING_MS } from "../arming.js";
import { phone } from "../screens.js";

export class Slides {
  #stack;
  #template;
  #slides = new Map();
  #current = null;
  #last = null;
  #turnedAt = 0;

  constructor(stack, template) {
    this.#stack = stack;
    this.#template = template;
    const guard = (event) => {
      const early = performance.now() - this.#turnedAt < ARMING_MS;
      if (early && event.target.closest("[data-part=choices], [data-part=keys]"))
        event.stopPropagation();
    };
    for (const type of ["pointerdown", "click"]) stack.addEventListener(type, guard, true);
  }

  /** @param {(session: string) => boolean} isPlain  Whether it is a shell, which takes no prompts. */
  show(current, next, isPlain) {
    const hadFocus = this.#stack.contains(document.activeElement);
    const turned = current !== this.#current;
    if (turned) {
      if (this.#slides.get(this.#current)?.dataset.state) this.#last = this.#current;
      this.#current = current;
      this.#turnedAt = performance.now();
    }
    for (const session of [current, next]) {
      if (session && !this.#slides.has(session)) this.#add(session, isPlain(session));
    }
    for (const [session, slide] of this.#slides) {
      slide.inert = session !== current;
      slide.classList.toggle("last", session === this.#last);
      const drafted = slide.querySelector("[data-part=reply] textarea").value;
      const wanted = current && [current, next, this.#last].includes(session);
      if (wanted || drafted) continue;
      slide.remove();
      this.#slides.delete(session);
    }
    // Whoever steps on from a terminal arrives in a terminal, as soon as that is open.
    const slide = this.#slides.get(current);
    if (turned && hadFocus && !phone.matches) slide?.querySelector("[data-part=stage]").focus();
    if (slide?.querySelector("[data-part=stage]:focus")) slide.focus();
  }

  #add(session, plain) {
    const slide = this.#template.content.firstElementChild.cloneNode(true);
    slide.id = `terminal-${session}`;
    slide.setAttribute("session", session);
    slide.toggleAttribute("scaled", true);
    slide.querySelector("[data-part=stage]").tabIndex = -1;
    const reply = slide.querySelector("[data-part=reply]");
    reply.toggleAttribute("data-rests", !plain);
    reply.hidden = plain;
    this.#slides.set(session, this.#stack.appendChild(slide));
  }
}
