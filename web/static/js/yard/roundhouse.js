// <round-house>: tells a Rotation what happens on the page, and shows what it decides.

import { preferred } from "../preferences.js";
import { isRouted } from "../routes.js";
import { recall, remember } from "../storage.js";
import { Rotation } from "./rotation.js";
import { Slides } from "./slides.js";

const TICK_MS = 250;
const MIN_INTERVAL_S = 5;
const TOUCH_MS = 10000; // a finger scrolls and presses keys without taking the focus

let shownLast = null; // where it goes on after a visit to another page

const follows = (event) => preferred.follows === "on" && isRouted(event, "jump");

function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

class RoundHouse extends HTMLElement {
  #rotation = new Rotation(() => this.#circumstances);
  #paused = recall("paused") === "on";
  #pointing = false;
  #touchedUntil = 0;
  #turntable;
  #slides;
  #timer;
  #listening;

  connectedCallback() {
    this.#turntable = this.querySelector(".turntable");
    this.#slides = new Slides(this.querySelector(".slides"), this.querySelector("template"));
    this.#listen();
    const resumed = shownLast;
    this.#rotation.list(this.#sessions);
    if (!this.#rotation.holding) this.#rotation.pick(resumed);
    this.#show();

    let before = performance.now();
    this.#timer = setInterval(() => {
      const now = performance.now();
      if (!document.hidden) this.#rotation.pass(now - before);
      before = now;
      this.#show();
    }, TICK_MS);
  }

  disconnectedCallback() {
    clearInterval(this.#timer);
    this.#listening.abort();
  }

  #listen() {
    this.#listening = new AbortController();
    const on = (target, type, handle) => {
      const listener = (event) => {
        handle(event);
        this.#show();
      };
      target.addEventListener(type, listener, { signal: this.#listening.signal });
    };
    on(this, "htmx:after:swap", () => this.#rotation.list(this.#sessions));
    on(this, "click", ({ target }) => this.#press(target.closest("button:not(.slides *)")));
    // A click on Pause is judged by where the focus was.
    on(this.querySelector("[name=pause]"), "mousedown", (event) => event.preventDefault());
    on(this.#turntable, "pointerenter", ({ pointerType }) => {
      if (pointerType === "mouse") this.#pointing = true;
      else this.#touchedUntil = performance.now() + TOUCH_MS;
    });
    on(this.#turntable, "pointerleave", () => {
      this.#pointing = false;
    });
    // Questions are read from the strip instead, which also has those from before the page opened.
    on(document, "events:heard", ({ detail: { event, sessionId } }) => {
      if (event !== "needs_input" && follows(event)) this.#rotation.visit(sessionId);
    });
  }

  #press(button) {
    const actions = {
      previous: () => this.#rotation.back(),
      next: () => this.#rotation.forward(),
      frame: () => this.#rotation.pick(button.value),
      release: () => this.#rotation.release(),
      pause: () => this.#togglePause(),
    };
    actions[button?.name]?.();
  }

  /** From a terminal it always goes on, and leaves the terminal to do so. */
  #togglePause() {
    const typing = this.#circumstances.typing;
    if (typing) this.querySelector("[name=pause]").focus();
    this.#touchedUntil = 0;
    this.#paused = !this.#paused && !typing;
    remember("paused", this.#paused ? "on" : "off");
  }

  get #circumstances() {
    return {
      intervalMs: 1000 * Math.max(Number(preferred.turnSeconds) || 0, MIN_INTERVAL_S),
      rotates: preferred.rotates === "on",
      followsQuestions: follows("needs_input"),
      paused: this.#paused,
      typing:
        this.#turntable.contains(document.activeElement) || performance.now() < this.#touchedUntil,
      pointing: this.#pointing,
    };
  }

  get #frames() {
    return [...this.querySelectorAll("[name=frame]")];
  }

  get #sessions() {
    return this.#frames.map(({ value, dataset }) => ({ id: value, question: dataset.question }));
  }

  #show() {
    const { current, next, holding, progress } = this.#rotation;
    const { paused, typing } = this.#circumstances;
    const frames = new Map(this.#frames.map((frame) => [frame.value, frame]));
    const frame = frames.get(current);
    this.toggleAttribute("data-empty", !current);
    this.#slides.show(current, next, (session) => "plain" in frames.get(session).dataset);
    for (const caption of this.querySelectorAll(".caption")) {
      caption.toggleAttribute("hidden", caption.dataset.session !== (frame ? current : ""));
    }
    for (const other of frames.values()) other.ariaCurrent = other === frame ? "true" : null;
    frame?.style.setProperty("--progress", progress.toFixed(3));
    if (current !== shownLast) frame?.scrollIntoView({ block: "nearest", inline: "center" });
    shownLast = current;

    this.querySelector("[name=pause]").ariaPressed = paused || typing;
    this.querySelector("[name=release]").hidden = !holding;
    write(this.querySelector(".doing"), this.#doing);
    write(this.querySelector(".up-next"), next ? `Next: ${frames.get(next)?.title}` : "");
    // A screen reader is not told of every turn that time alone makes.
    const worthSaying = frame && (holding || paused || preferred.rotates !== "on");
    const words = worthSaying ? `${frame.title}${holding ? " needs you" : ""}` : "";
    write(this.querySelector(".announcer"), words);
  }

  get #doing() {
    const { rotates, paused, typing, pointing } = this.#circumstances;
    const { next, holding, remainingMs } = this.#rotation;
    if (!next) return "The only session";
    if (paused) return "Paused";
    if (typing) return "Paused while you type";
    if (!rotates && !holding) return "Auto-rotate is off";
    if (pointing) return "Paused under the pointer";
    return `${holding ? "for" : "Turns in"} ${Math.ceil(remainingMs / 1000)} s`;
  }
}

customElements.define("round-house", RoundHouse);
