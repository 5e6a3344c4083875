// Choosing between a terminal and its reading view, and what a click in that view leads to.

import { phone } from "../screens.js";
import { recall, remember } from "../storage.js";
import { Reading } from "./reading.js";

const READABLE_PX = 10;
const MIN_TILE_PX = 240; // 40 columns at that size. A smaller tile shows the shape of its screen

const choices = {}; // "on" or "off" for each kind, also where storage is blocked
const switches = new Set();

export class ReadingSwitch {
  #pane;
  #button;
  #curtain;
  #amongOthers = false;
  #fontPx = Infinity;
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
      choices[this.#kind] = this.#button.ariaPressed === "true" ? "off" : "on";
      remember(this.#kind, choices[this.#kind]);
      for (const each of switches) each.#update();
    });
    switches.add(this);
    // A tile that a passing wheel has scrolled must not stay behind.
    pane.addEventListener("mouseleave", () => this.#amongOthers && this.view.toEnd());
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

  /** @param {{amongOthers: boolean, fontPx: number}} terminal  As it is now shown. */
  consider({ amongOthers, fontPx }) {
    [this.#amongOthers, this.#fontPx] = [amongOthers, fontPx];
    this.#update();
  }

  close() {
    switches.delete(this);
    this.view.shown = false;
  }

  /** Matches are marked in the terminal itself. */
  set searching(searching) {
    this.#searching = searching;
    this.#update();
  }

  get #kind() {
    return this.#amongOthers ? "readingTiles" : "reading";
  }

  get #wouldHelp() {
    if (this.#fontPx >= READABLE_PX) return false;
    if (this.#amongOthers) return this.#pane.clientWidth >= MIN_TILE_PX;
    return phone.matches || this.#pane.matches("[scaled]");
  }

  #update() {
    const choice = recall(this.#kind) ?? choices[this.#kind];
    const wanted = choice ? choice === "on" : this.#wouldHelp;
    const shown = wanted && !this.#searching;
    this.#button.ariaPressed = wanted;
    if (shown === this.#pane.hasAttribute("data-reading")) return;
    this.#pane.toggleAttribute("data-reading", shown);
    this.#curtain.covered = shown;
    this.view.shown = shown;
  }
}
