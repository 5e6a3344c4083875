// <session-terminal session="id" [tile] [scaled]>: one live window on a session.
// A scaled one is complete, but takes neither the focus nor the session's size unasked.
//
// A guest's page sets `guest = {token, name}` and `route` before adding it. It fires, bubbling,
// session:people, session:typing, session:attention, session:refused, session:chat for a
// <chat-thread>, session:url, whose default is to open the address that was clicked, and
// session:text for any other click in the reading view.

import { toast } from "../feedback.js";
import { FileLine } from "../net/parcels.js";
import { phone } from "../screens.js";
import { ownerHello } from "../server.js";
import { Connection, FOLLOW } from "./connection.js";
import { Curtain } from "./curtain.js";
import { Foot } from "./foot.js";
import { History } from "./history.js";
import { acceptImages } from "./images.js";
import { TerminalInput } from "./input.js";
import { KeyRow } from "./keys.js";
import { ReadingSwitch } from "./reading-switch.js";
import { ReplyBar } from "./reply.js";
import { Scaling } from "./scaling.js";
import { Scrolling } from "./scrolling.js";
import { Search } from "./search.js";
import { Transcript } from "./transcript.js";
import { Feed, turnToOpen } from "./turns.js";
import { accelerate, fontLoaded, openTerminal } from "./xterm.js";

const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];
// biome-ignore lint/suspicious/noControlCharactersInRegex: of the mouse or the focus, not a key
const REPORT = /^\x1b\[[<MIO]/;
const ROUTINE_ERRORS = ["server_stopping", "changed_hands"];
const FOR_THE_CHAT = ["welcome", "thread", "chat", "exit"];
const MAX_ENLARGEMENT = 1.25;
const RESIZE_SETTLE_MS = 60;
const TILE_PACE_MS = 400;
// No mouse or focus reports and no cursor, so that a last screen can simply be selected.
const AT_REST = "\x18\x1b[?1000;1002;1003;1004;25l";

const encoder = new TextEncoder();

class SessionTerminal extends HTMLElement {
  /** The xterm.js Terminal, once it is open. */
  terminal = null;
  files = new FileLine();

  #started = false;
  #connection;
  #feed;
  #curtain;
  #foot = new Foot(this);
  #scaling;
  #scrolling;
  #keys;
  #reading;
  #history;
  #reply;
  #transcript;
  #observer;
  #resizeTimer;
  #pixelRatio = devicePixelRatio;
  #self = null; // the session's welcome
  #sizer = {};
  #ending = "";
  #repainting = false;

  async connectedCallback() {
    if (this.#started) return;
    this.#started = true;
    await fontLoaded();
    if (this.#isTile) await turnToOpen();
    if (!this.isConnected) return;
    this.#open();
    if (!this.#isTile) await accelerate(this.terminal).catch(console.warn);
    if (!this.isConnected) return;
    this.#scaling.remeasure();
    this.#connect();
  }

  disconnectedCallback() {
    // A page update may only be moving us, and puts us back before this runs.
    queueMicrotask(() => {
      if (this.isConnected) return;
      clearTimeout(this.#resizeTimer);
      this.#observer?.disconnect();
      this.#curtain?.close();
      this.#reading?.close();
      this.#feed?.close();
      this.#connection?.close();
      this.terminal?.dispose();
      // A browser may hold on to any one node of the last page, and so to all that hangs from it.
      this.remove();
    });
  }

  /** Except on a phone, where that would raise the keyboard. */
  focus() {
    if (!phone.matches) this.terminal?.focus();
  }

  request(kind, fields) {
    return this.#connection.request(kind, fields);
  }

  /** A tile that nobody uses is sent its output in batches. To be called when that may change. */
  pace() {
    const waits = this.#isAmongOthers && !this.matches(":focus-within");
    if (this.#isTile && this.#self) this.#connection.pace(waits ? TILE_PACE_MS : 0);
  }

  get #isTile() {
    return this.hasAttribute("tile");
  }

  /** One of several, as opposed to a page's own terminal or a tile that is shown alone. */
  get #isAmongOthers() {
    return this.#isTile && !this.closest("[data-alone]");
  }

  get #mayWait() {
    return this.#isAmongOthers && document.activeElement !== this.terminal.textarea;
  }

  get #showsTranscript() {
    return this.dataset.shows === "transcript";
  }

  get #sizesSession() {
    return Boolean(this.#self) && this.#sizer.viewer === this.#self.viewer;
  }

  /** Tiles, phones and guests scale. They size the session only after Fit. */
  get #offeredSize() {
    const automatic = !this.#isTile && !phone.matches && !this.guest && !this.matches("[scaled]");
    return automatic || this.#sizesSession ? this.#scaling.windowSize : FOLLOW;
  }

  #part(name) {
    return this.querySelector(`[data-part=${name}]`);
  }

  #open() {
    const screen = this.#part("screen");
    const terminal = openTerminal(screen, {
      scrollback: !this.#isTile,
      onUrl: (click, url) => {
        if (this.#announce("url", { url, click })) open(url, "_blank", "noreferrer");
      },
    });
    this.terminal = terminal;
    this.#feed = new Feed(terminal, () => this.dataset.state && this.#mayWait);
    this.#curtain = new Curtain(terminal);
    this.#reply = new ReplyBar(this.#part("reply"), (...request) => this.request(...request));
    this.#transcript = new Transcript(this.#part("transcript"));
    acceptImages(this.#part("stage"), (bytes) => this.#connection.uploadImage(bytes));
    this.#scaling = new Scaling(terminal, this.#part("stage"), () => this.#reply.borrowedHeight);
    this.#scrolling = new Scrolling(terminal);
    this.#openReading();
    if (this.#part("keys")) this.#keys = new KeyRow(terminal, this.#part("keys"));

    let find = null;
    if (!this.#isTile) {
      const search = new Search(terminal, this.#part("search"));
      this.#history = new History(terminal, () => this.#connection.control("history"));
      find = () => {
        this.#history.fill();
        this.#reading.searching = true;
        search.open();
      };
      this.#part("find").addEventListener("click", find);
      this.#part("search").addEventListener("reset", () => (this.#reading.searching = false));
      // In an expanded tile, Esc must lead back to the Yard, not interrupt the agent.
      if (!this.closest(".focus-page, [scaled]")) this.focus();
    }
    const input = new TerminalInput(terminal, screen, this.#part("menu"), find);
    input.takeRightClicksIn(this.#part("reading"));
    screen.addEventListener("click", () => terminal.focus());
    this.#part("fit").addEventListener("click", () => {
      this.#connection.control("resize", { ...this.#scaling.windowSize, take: true });
      this.focus();
    });
  }

  #openReading() {
    const goingBack = () => this.#history?.fill();
    this.#reading = new ReadingSwitch(this, this.#curtain, {
      goingBack,
      url: (click, url) => this.#announce("url", { url, click }),
      text: (place) => this.#announce("text", place),
    });
    if (this.#part("keys")) this.#scrolling.followFingers(this.#part("screen"), goingBack);
    this.#scrolling.carryOnFrom(this.#part("reading"));
  }

  #connect() {
    const handlers = {
      hello: () => ({
        ...(this.guest ?? ownerHello()),
        ...this.#offeredSize,
        scrollback: !this.#isTile,
        transcript: true,
        chat: !this.#isTile,
      }),
      output: (bytes, drawn) => {
        // After the end only the last screen is stored, and this page may have more than that.
        this.#feed.write(this.#ending ? "" : bytes, drawn);
        this.#history?.onOutput();
      },
      control: (message) => this.#onControl(message),
      down: (state) => this.#onDown(state),
      keysDropped: () => {
        toast("The connection was away too long, so what you typed meanwhile was not sent.", {
          problem: true,
        });
      },
      measured: (path) => this.#foot.showPath(path),
    };
    // The owner's many tiles are not worth a direct path each.
    const dials = !this.#isTile || Boolean(this.guest);
    const options = { route: this.route, dials, files: this.files };
    const connection = new Connection(this.getAttribute("session"), handlers, options);
    this.#connection = connection;
    this.terminal.onData((text) => {
      // One window speaks for the focus, and a repaint is no change of it.
      if (FOCUS_REPORTS.includes(text) && (this.#repainting || !this.#sizesSession)) return;
      connection.type(encoder.encode(this.#keys?.modified(text) ?? text));
      if (!REPORT.test(text)) this.#reading.view.toEnd();
    });
    this.terminal.onBinary((text) =>
      connection.type(Uint8Array.from(text, (c) => c.charCodeAt(0))),
    );
    for (const name of ["focusin", "focusout"]) this.addEventListener(name, () => this.pace());
    this.#observer = new ResizeObserver(() => this.#onWindowResize());
    this.#observer.observe(this.#part("stage"));
  }

  /** xterm.js draws later than it is written to. This keeps an action in its place among writes. */
  #inOrder(action) {
    this.#feed.write("", () => this.isConnected && action());
  }

  #onControl(message) {
    if (FOR_THE_CHAT.includes(message.t)) this.#announce("chat", message);
    switch (message.t) {
      case "welcome":
        this.#onWelcome(message);
        break;
      case "attention":
        this.#reply.show(message);
        this.#scrolling.dialog = message.dialog;
        this.#announce("attention", message);
        break;
      case "transcript":
        this.#transcript.show(message.entries);
        break;
      case "snapshot":
        if (this.#showsTranscript) this.#transcript.beforeSnapshot();
        this.#inOrder(() => {
          this.#repainting = true;
          this.#history?.beforeSnapshot(message.full);
          this.#reading.view.beforeSnapshot();
        });
        this.#onSize(message);
        break;
      case "size":
        this.#onSize(message);
        break;
      case "ready":
        this.pace();
        this.#transcript.afterSnapshot();
        this.#inOrder(() => {
          this.#repainting = false;
          this.#history?.afterSnapshot();
          this.#reading.view.afterSnapshot();
          this.#foot.showState(this.#ending ? "ended" : "live", this.#ending);
        });
        break;
      case "exit":
        this.#onExit(message);
        break;
      case "people":
      case "typing":
        this.#announce(message.t, { ...message, self: this.#self.viewer });
        break;
    }
  }

  #onWelcome(welcome) {
    const takenOver = this.#showsTranscript && welcome.terminal;
    const control = welcome.role === "control";
    this.#self = welcome;
    this.dataset.shows = welcome.terminal === false ? "transcript" : "terminal";
    this.#allowKeys(control && !this.#showsTranscript);
    this.#reply.mayType = control;
    if (this.#showsTranscript && control && !this.#isTile) this.#reply.rest();
    if (takenOver && !this.#isTile && document.activeElement === document.body) this.focus();
  }

  #allowKeys(allowed) {
    this.terminal.options.disableStdin = !allowed;
    if (this.#keys) this.#keys.mayType = allowed;
  }

  #onSize({ cols, rows, by, viewer }) {
    this.#sizer = { by, viewer };
    this.#inOrder(() => {
      const unchanged = cols === this.terminal.cols && rows === this.terminal.rows;
      if (!unchanged) this.terminal.resize(cols, rows);
      this.#rescale();
    });
  }

  #onWindowResize() {
    if (this.#pixelRatio !== devicePixelRatio) {
      this.#pixelRatio = devicePixelRatio;
      this.#scaling.remeasure();
    }
    // A window that sizes the session is about to get the size it wants, and need not scale.
    if (!this.#sizesSession || this.#scaling.isCramped) this.#rescale();
    clearTimeout(this.#resizeTimer);
    this.#resizeTimer = setTimeout(() => {
      if (this.#self?.role === "control") this.#connection.control("resize", this.#offeredSize);
      if (this.dataset.state !== "live" || phone.matches) this.#rescale();
    }, RESIZE_SETTLE_MS);
  }

  #rescale() {
    const natural = this.#sizesSession || this.#isTile || this.#ending;
    this.#scaling.fit(natural ? 1 : MAX_ENLARGEMENT);
    const { cols, rows } = this.terminal;
    const who = this.#sizesSession ? "you" : this.#sizer.by;
    if (this.#self) this.#foot.showSize(this.terminal, !this.#ending && who);
    this.#reading.consider({ amongOthers: this.#isAmongOthers, fontPx: this.#scaling.fontPx });
    const window = this.#scaling.windowSize;
    const fits = this.#sizesSession && window.cols === cols && window.rows === rows;
    this.#part("fit").hidden = fits || this.terminal.options.disableStdin || !this.#self;
  }

  #onExit({ status, exitCode }) {
    this.#ending = {
      exited: `Exited with code ${exitCode}`,
      stopped: "Stopped",
      lost: "Lost: the machine restarted, or the session's keeper was killed",
    }[status];
    this.#allowKeys(false);
    this.#feed.write(AT_REST);
    this.#reply.end();
    this.#inOrder(() => {
      this.#foot.showState("ended", this.#ending);
      this.#rescale();
    });
  }

  #onDown({ final, error }) {
    this.#foot.hidePath();
    this.#announce("people", { people: [] });
    this.#reply.mayType = false;
    if (!final) {
      const why = error && !ROUTINE_ERRORS.includes(error.code) ? `${error.message} ` : "";
      this.#inOrder(() => this.#foot.showState("away", `${why}Reconnecting…`));
      return;
    }
    const refusal = error ?? {
      message: this.route?.once ? "The connection has ended." : "The connection was refused.",
    };
    this.#allowKeys(false);
    this.#inOrder(() => {
      this.#foot.showState("ended", [this.#ending, refusal.message].filter(Boolean).join(". "));
      this.#rescale();
    });
    this.#announce("refused", refusal);
  }

  #announce(name, detail) {
    const options = { bubbles: true, cancelable: true, detail };
    return this.dispatchEvent(new CustomEvent(`session:${name}`, options));
  }
}

customElements.define("session-terminal", SessionTerminal);
