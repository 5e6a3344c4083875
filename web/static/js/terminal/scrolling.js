// What a wheel or a finger scrolls: the scrollback, or a full-screen program.

import { onSwipe } from "./swipes.js";

const NOTCH_PX = 20; // a finger's way for one step of a program's wheel
const MID_SCREEN = { across: 0.5, down: 0.33 }; // an agent's conversation, clear of its prompt

export class Scrolling {
  /** Whether the agent shows a question, which an arrow key or a stray click could answer. */
  dialog = false;

  #terminal;
  #screen;

  constructor(terminal) {
    this.#terminal = terminal;
    this.#screen = terminal.element.querySelector(".xterm-screen");
    // Left alone, xterm.js types arrows wherever it has no scrollback, and so in every tile.
    terminal.attachCustomWheelEventHandler(() => this.#isTheProgramsOwn);
  }

  /** @param {() => void} goingBack  Called when a swipe sets off into the scrollback. */
  followFingers(area, goingBack) {
    const begin = (direction, { clientX, clientY }) => {
      const { left, top, width, height } = this.#screen.getBoundingClientRect();
      if (this.#isTheProgramsOwn) {
        return this.#wheel({ across: (clientX - left) / width, down: (clientY - top) / height });
      }
      if (direction < 0) goingBack();
      return inSteps(height / this.#terminal.rows, (rows) => this.#scrollBack(rows));
    };
    const tap = (event) => {
      if (!this.dialog || !this.#hasMouse || !event.cancelable) return;
      event.preventDefault();
      this.#terminal.focus();
    };
    onSwipe(area, { begin, tap });
  }

  /** Past either end of a view that holds only the program's screen, the program scrolls. */
  carryOnFrom(scroller) {
    const begin = (direction) => {
      const below = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
      const atEnd = (direction < 0 ? scroller.scrollTop : below) < 2;
      return atEnd && this.#isTheProgramsOwn ? this.#wheel(MID_SCREEN) : null;
    };
    const wheel = this.#wheel(MID_SCREEN);
    const onWheel = ({ deltaY }) => {
      if (begin(deltaY)) wheel(Math.sign(deltaY) * Math.min(Math.abs(deltaY), NOTCH_PX));
    };
    onSwipe(scroller, { begin });
    scroller.addEventListener("wheel", onWheel, { passive: true });
  }

  get #hasMouse() {
    return !["none", "x10"].includes(this.#terminal.modes.mouseTrackingMode);
  }

  get #isTheProgramsOwn() {
    const { options, buffer } = this.#terminal;
    const takesArrows = buffer.active.type === "alternate" && !this.dialog;
    return !options.disableStdin && (this.#hasMouse || takesArrows);
  }

  #scrollBack(rows) {
    const { active } = this.#terminal.buffer;
    this.#terminal.scrollLines(rows);
    return rows < 0 ? active.viewportY > 0 : active.viewportY < active.baseY;
  }

  /** As a wheel over that part of the screen, so that xterm.js encodes it as the program asked. */
  #wheel({ across, down }) {
    return inSteps(NOTCH_PX, (notches) => {
      const { left, top } = this.#screen.getBoundingClientRect();
      const notch = {
        clientX: left + across * this.#screen.offsetWidth,
        clientY: top + down * this.#screen.offsetHeight,
        deltaY: Math.sign(notches),
        deltaMode: WheelEvent.DOM_DELTA_LINE,
      };
      for (let count = Math.abs(notches); count > 0; count--) {
        this.#terminal.element.dispatchEvent(new WheelEvent("wheel", notch));
      }
      return this.#isTheProgramsOwn;
    });
  }
}

/** Turns pixels into whole steps, and carries the rest over. */
function inSteps(size, take) {
  let rest = 0;
  return (px) => {
    const steps = Math.trunc((rest + px) / size);
    rest += px - steps * size;
    return !steps || take(steps);
  };
}
