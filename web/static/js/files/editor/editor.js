// The editor above a terminal: its tabs, and which of them is in front.

import { IS_MAC } from "../../clipboard.js";
import { say } from "../../feedback.js";
import { chordOf } from "../../keys.js";
import { phone } from "../../screens.js";
import { drawRows, stamp } from "../drawing.js";
import { keep, kept } from "../kept.js";
import { whileSeen } from "../polling.js";
import { legible } from "../words.js";
import { Comments } from "./comments.js";
import { FileTab } from "./file-tab.js";
import { Head } from "./head.js";
import { DiffTab, PastTab } from "./history-tabs.js";
import { Keys } from "./keys.js";
import { PreviewTab } from "./preview-tab.js";
import { Review } from "./review.js";
import { makeSplit } from "./split.js";
import { Stage } from "./stage.js";

const KINDS = { file: FileTab, diff: DiffTab, past: PastTab, preview: PreviewTab };
const FOLLOW_EVERY_MS = 2000;
const WIDE_PX = 640;
const DOINGS = { idle: "Terminal", working: "Working", needs_input: "Needs you", done: "Done" };

const keyOf = ({ kind, path, url, commit, revision }) =>
  JSON.stringify([kind, path ?? url, commit || revision || ""]);

export class Editor {
  tabs = [];
  front = null;

  #parts = stamp("editor");
  #head;
  #folded = false;

  constructor(files) {
    const parts = this.#parts;
    const { signal } = files;
    this.files = files;
    files.column.prepend(parts.root);
    this.stage = new Stage(parts, () => this.#onStageChange());
    this.keys = new Keys(this, parts);
    this.review = new Review(this, parts);
    this.comments = new Comments(this, parts);
    this.#head = new Head(this, parts);
    makeSplit(parts.split, parts.root);

    parts.tabs.onclick = parts.tabs.onauxclick = (click) => this.#onTabClick(click);
    parts.tabs.onkeydown = (event) => this.#onTabKey(event);
    parts.fold.onclick = parts.agent.onclick = () => this.#fold(!this.#folded);
    parts.closeAll.onclick = () => this.#close([...this.tabs]);
    parts.root.addEventListener("keydown", (event) => this.#onKey(event), true);
    phone.addEventListener("change", () => this.arrange(), { signal });
    const follow = whileSeen(parts.body, FOLLOW_EVERY_MS, signal, () => this.front?.refresh());
    for (const name of ["up", "down"]) files.line.addEventListener(name, follow, { signal });
    this.#restore(kept(files.session));
    document.addEventListener("files:keep", () => this.#keep(), { signal }); // once it has it all
  }

  get isWide() {
    return this.#parts.root.clientWidth >= WIDE_PX;
  }

  /** @param {{kind: string, line?: number, column?: number, end?: number}} wanted  See KINDS. */
  async open({ line, column, end, ...wanted }) {
    const tab = this.tabs.find((each) => keyOf(each.wanted) === keyOf(wanted)) ?? this.#add(wanted);
    tab.update(wanted);
    this.#folded = false;
    this.#bringForward(tab);
    await tab.refresh();
    if (!tab.inFront) return;
    tab.goTo({ line, column, end });
    this.focus();
  }

  /** Except on a phone, where that would raise the keyboard. */
  focus() {
    if (!phone.matches) (this.stage.editor ?? this.#parts.body).focus();
  }

  /** Without asking. */
  remove(tab) {
    const index = this.tabs.indexOf(tab);
    if (index < 0) return;
    const hadFocus = this.#parts.root.contains(document.activeElement);
    this.tabs.splice(index, 1);
    if (tab.inFront) this.#bringForward(this.tabs[index] ?? this.tabs.at(-1) ?? null);
    tab.dispose();
    this.redraw();
    if (!this.front) this.files.terminal.focus();
    else if (hadFocus) this.focus();
  }

  close() {
    this.#keep();
    this.front?.leave();
    this.stage.dispose();
    for (const tab of this.tabs) tab.dispose();
  }

  // Drawing

  /** After a change in one tab, or in which there are. */
  redraw(tab = this.front) {
    if (tab?.inFront) {
      tab.draw(this.stage);
      this.drawHead();
      this.review.draw();
    }
    const items = this.tabs.map(({ wanted, name, suffix, dirty, inFront }) => {
      return { key: keyOf(wanted), title: wanted.path ?? wanted.url, name, suffix, dirty, inFront };
    });
    drawRows(this.#parts.tabs, items, drawTab);
    this.keys.draw();
    this.arrange();
  }

  drawHead() {
    if (this.front) this.#head.draw();
  }

  arrange() {
    const { root, fold } = this.#parts;
    const { column, shown, terminal } = this.files;
    root.hidden = root.inert = !(shown && (this.front || this.review.comments.length));
    root.toggleAttribute("data-folded", this.#folded || !this.front);
    fold.ariaExpanded = !this.#folded;
    const open = !root.hidden && !root.hasAttribute("data-folded");
    column.toggleAttribute("data-squeezed", open && !phone.matches);
    terminal.inert = open && phone.matches;
    this.showAgent();
  }

  /** On a phone, in the bar that stands for the terminal. */
  showAgent() {
    const { state, message } = this.files.attention;
    const { agent, agentDot, agentState, agentWords } = this.#parts;
    agent.dataset.state = state;
    agentDot.className = `dot ${state}`;
    agentState.textContent = DOINGS[state] ?? "Error";
    agentWords.textContent = message ?? "";
  }

  #onStageChange() {
    if (!this.front) return;
    this.#head.drawPosition();
    this.comments.draw();
  }

  // Tabs

  #add(wanted) {
    const tab = new KINDS[wanted.kind](this, wanted);
    this.tabs.push(tab);
    this.#parts.body.prepend(tab.parts.root);
    return tab;
  }

  #bringForward(tab) {
    if (tab !== this.front) {
      this.front?.leave();
      this.stage.clear();
    }
    this.front = tab;
    for (const each of this.tabs) each.parts.root.hidden = each !== tab;
    this.arrange();
    this.redraw();
    this.comments.draw();
    this.files.pane.showCurrent(tab?.path);
    this.#parts.tabs.children[this.tabs.indexOf(tab)]?.scrollIntoView({ block: "nearest" });
  }

  #switchTo(tab) {
    this.#folded = false;
    this.#bringForward(tab);
    tab.refresh();
  }

  #step(by) {
    this.#switchTo(this.tabs.at((this.tabs.indexOf(this.front) + by) % this.tabs.length));
  }

  #fold(folded) {
    this.#folded = folded;
    this.arrange();
    if (folded) this.files.terminal.focus();
    else this.focus();
  }

  /** Stops at the first unsaved tab that its person wants to keep. */
  async #close(tabs) {
    for (const tab of tabs) {
      if (tab.dirty && !(await this.#mayClose(tab))) return;
      this.remove(tab);
    }
  }

  async #mayClose(tab) {
    const { unsaved, unsavedName } = this.#parts;
    this.#switchTo(tab);
    unsavedName.textContent = tab.name;
    unsaved.returnValue = "";
    unsaved.showModal();
    this.#parts.unsavedSave.focus();
    await new Promise((onclose) => Object.assign(unsaved, { onclose }));
    return unsaved.returnValue === "save" ? tab.save() : unsaved.returnValue === "drop";
  }

  // Keys and clicks

  #onTabClick({ target, button }) {
    const tab = this.tabs[[...this.#parts.tabs.children].indexOf(target.closest("li"))];
    if (!tab || button === 2) return;
    if (button === 1 || target.closest("[data-part=close]")) {
      this.#close([tab]);
    } else {
      this.#switchTo(tab);
      this.focus();
    }
  }

  #onTabKey({ key }) {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (key === "Delete") this.#close([this.front]);
    if (!step) return;
    this.#step(step);
    this.#parts.tabs.querySelector("[aria-selected=true]").focus();
  }

  #onKey(event) {
    const action = this.front && !event.target.closest("dialog") && this.#actionFor(event);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  }

  /** Most browsers keep Ctrl+W and Ctrl+Tab from a page, so each has a twin with Alt. */
  #actionFor(event) {
    const step = (by) => () => {
      this.#step(by);
      this.focus();
    };
    const close = () => this.#close([this.front]);
    const twins = IS_MAC ? {} : { "Alt+W": close, "Alt+]": step(1), "Alt+[": step(-1) };
    const unlessNeovims = { "Ctrl+W": close, "Ctrl+S": () => this.front.save?.() };
    return {
      "Ctrl+Tab": step(1),
      "Ctrl+Shift+Tab": step(-1),
      "Ctrl+Shift+M": () => this.comments.begin("comment"),
      "Ctrl+Shift+A": () => this.comments.begin("ask"),
      ...twins,
      ...(this.front.heldByNeovim && !event.metaKey ? {} : unlessNeovims),
    }[chordOf(event).replace("Meta", "Ctrl")];
  }

  // Leaving the page and coming back

  #keep() {
    const { tabs, review, comments } = this;
    const state = {
      tabs: tabs.map((tab) => tab.remembered()),
      front: tabs.indexOf(this.front),
      folded: this.#folded,
      review: review.remembered(),
      comment: comments.remembered(),
    };
    state.unsent = tabs.some((tab) => tab.dirty) || review.comments.length > 0 || !!state.comment;
    keep(this.files.session, tabs.length || state.unsent ? state : null);
  }

  #restore(state) {
    for (const wanted of state?.tabs ?? []) this.#add(wanted);
    this.#folded = Boolean(state?.folded);
    this.review.restore(state?.review);
    this.comments.restore(state?.comment);
    this.#bringForward(this.tabs[state?.front] ?? null);
  }
}

function drawTab({ title, name, suffix, dirty, inFront }) {
  const tab = stamp("tab");
  Object.assign(tab.button, { title: legible(title), ariaSelected: inFront });
  tab.button.tabIndex = inFront ? 0 : -1;
  tab.name.textContent = name;
  say(tab.suffix, suffix);
  tab.dirty.hidden = !dirty;
  tab.close.title = `Close ${name}`;
  return tab.root;
}
