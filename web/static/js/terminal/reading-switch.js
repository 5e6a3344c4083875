// Choosing between a terminal and its reading view, and what a click in that view leads to.

import { phone } from "../screens.js";
import { recall, remember } from "../storage.js";
import { Reading } from "./reading.js";

const READABLE_PX = 10;

export class ReadingSwitch {
  #pane;
  #button;
  #curtain;
  #choice = recall("reading"); // "on", "off", or none made yet
  #offered = false;
  #tiny = false;
  #searching = false;

  /**
   * @param {object} handlers
   * @param {() => void} handlers.goingBack
   * @param {(click: MouseEvent, url: string) => boolean} handlers.url  Whether to follow it.
   * @param {(place: {click: MouseEvent, text: string, index: number}) => void} handlers.text
   */
  constructor(pane, curtain, { goingBack, url, text }) {
    const scroller = pane.querySelector("[data-part=reading]");
    this.#pane = pane;
    this.#curtain = curtain;
    this.view = new Reading(pane.terminal, scroller, goingBack);
    this.#button = pane.querySelector("[data-part=read]");
    this.#button.addEventListener("click", () => {
      this.#choice = this.#button.ariaPressed === "true" ? "off" : "on";
      remember("reading", this.#choice);
      this.#update();
    });
    scroller.addEventListener("click", (click) => {
      if (this.view.hasSelection) return;
      const link = click.target.closest("a");
      if (link) {
        if (!url(click, link.href)) click.preventDefault();
        return;
      }
      const place = this.view.textAt(click);
      if (place) text({ click, ...place });
      pane.focus();
    });
  }

  /** @param {{offered: boolean, fontPx: number}} terminal  As it is now shown. */
  consider({ offered, fontPx }) {
    this.#offered = offered;
    this.#tiny = phone.matches && fontPx < READABLE_PX;
    this.#update();
  }

  /** Matches are marked in the terminal itself. */
  set searching(searching) {
    this.#searching = searching;
    this.#update();
  }

  #update() {
    const wanted = this.#choice ? this.#choice === "on" : this.#tiny;
    const shown = wanted && this.#offered && !this.#searching;
    this.#button.ariaPressed = wanted;
    if (shown === this.#pane.hasAttribute("data-reading")) return;
    this.#pane.toggleAttribute("data-reading", shown);
    this.#curtain.covered = shown;
    this.view.shown = shown;
  }
}
