// <session-terminal session="id" [tile]>: one live window on a session.
//
// A guest's page sets `guest = {token, name}` and `route` before adding it. It fires, bubbling,
// session:people, session:typing, session:attention, session:refused, session:chat for a
// <chat-thread>, and session:url, whose default is to open the address that was clicked.

import { toast } from "../feedback.js";
import { FileLine } from "../net/parcels.js";
import { phone } from "../screens.js";
import { signInKey } from "../server.js";
import { Connection, FOLLOW } from "./connection.js";
import { History } from "./history.js";
import { acceptImages } from "./images.js";
import { TerminalInput } from "./input.js";
import { ReplyBar } from "./reply.js";
import { Scaling } from "./scaling.js";
import { Search } from "./search.js";
import { Transcript } from "./transcript.js";
import { accelerate, fontLoaded, openTerminal } from "./xterm.js";

const FOCUS_REPORTS = ["\x1b[I", "\x1b[O"];
const ROUTINE_ERRORS = ["server_stopping", "changed_hands"];
const FOR_THE_CHAT = ["welcome", "thread", "chat", "exit"];
const PATHS = {
  direct: ["Direct", "Straight to the machine that runs it, encrypted"],
  turn: ["TURN", "Encrypted, through a TURN server"],
  relay: ["Relay", "Through the server"],
  sealed: ["Sealed relay", "Through the switchyard, which cannot read it"],
};
const MAX_ENLARGEMENT = 1.25;
const RESIZE_SETTLE_MS = 60;
// No mouse or focus reports and no cursor, so that a last screen can simply be selected.
const AT_REST = "\x18\x1b[?1000;1002;1003;1004;25l";

const encoder = new TextEncoder();

class SessionTerminal extends HTMLElement {
  /** The xterm.js Terminal, once it is open. */
  terminal = null;
  files = new FileLine();

  #started = false;
  #connection;
  #scaling;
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
      this.#connection?.close();
      this.terminal?.dispose();
    });
  }

  /** Except on a phone, where that would raise the keyboard. */
  focus() {
    if (!phone.matches) this.terminal?.focus();
  }

  request(kind, fields) {
    return this.#connection.request(kind, fields);
  }

  get #isTile() {
    return this.hasAttribute("tile");
  }

  get #showsTranscript() {
    return this.dataset.shows === "transcript";
  }

  get #sizesSession() {
    return Boolean(this.#self) && this.#sizer.viewer === this.#self.viewer;
  }

  /** Tiles, phones and guests scale. They size the session only after Fit. */
  get #offeredSize() {
    const automatic = !this.#isTile && !phone.matches && !this.guest;
    return automatic || this.#sizesSession ? this.#scaling.windowSize : FOLLOW;
  }

  #part(name) {
    return this.querySelector(`[data-part=${name}]`);
  }

  #open() {
    const terminal = openTerminal(this.#part("screen"), {
      scrollback: !this.#isTile,
      onUrl: (click, url) => {
        if (this.#announce("url", { url, click })) open(url, "_blank", "noreferrer");
      },
    });
    this.terminal = terminal;
    this.#reply = new ReplyBar(this.#part("reply"), (...request) => this.request(...request));
    this.#transcript = new Transcript(this.#part("transcript"));
    acceptImages(this.#part("stage"), (bytes) => this.#connection.uploadImage(bytes));
    this.#scaling = new Scaling(terminal, this.#part("stage"), () => this.#reply.borrowedHeight);

    let find = null;
    if (!this.#isTile) {
      const search = new Search(terminal, this.#part("search"));
      this.#history = new History(terminal, () => this.#connection.control("history"));
      find = () => {
        this.#history.fill();
        search.open();
      };
      this.#part("find").addEventListener("click", find);
      // In an expanded tile, Esc must lead back to the Yard, not interrupt the agent.
      if (!this.closest(".focus-page")) this.focus();
    }
    new TerminalInput(terminal, this.#part("stage"), this.#part("menu"), find);
    this.#part("stage").addEventListener("click", () => terminal.focus());
    this.#part("fit").addEventListener("click", () => {
      this.#connection.control("resize", { ...this.#scaling.windowSize, take: true });
      this.focus();
    });
  }

  #connect() {
    const handlers = {
      hello: () => ({
        ...(this.guest ?? { key: signInKey() }),
        ...this.#offeredSize,
        scrollback: !this.#isTile,
        transcript: true,
        chat: !this.#isTile,
      }),
      output: (bytes, drawn) => {
        // After the end only the last screen is stored, and this page may have more than that.
        this.terminal.write(this.#ending ? "" : bytes, drawn);
        this.#history?.onOutput();
      },
      control: (message) => this.#onControl(message),
      down: (state) => this.#onDown(state),
      keysDropped: () => {
        toast("The connection was away too long, so what you typed meanwhile was not sent.", {
          problem: true,
        });
      },
      measured: (path) => this.#showPath(path),
    };
    // The owner's many tiles are not worth a direct path each.
    const dials = !this.#isTile || Boolean(this.guest);
    const options = { route: this.route, dials, files: this.files };
    const connection = new Connection(this.getAttribute("session"), handlers, options);
    this.#connection = connection;
    this.terminal.onData((text) => {
      // One window speaks for the focus, and a repaint is no change of it.
      if (FOCUS_REPORTS.includes(text) && (this.#repainting || !this.#sizesSession)) return;
      connection.type(encoder.encode(text));
    });
    this.terminal.onBinary((text) =>
      connection.type(Uint8Array.from(text, (c) => c.charCodeAt(0))),
    );
    this.#observer = new ResizeObserver(() => this.#onWindowResize());
    this.#observer.observe(this.#part("stage"));
  }

  /** xterm.js draws later than it is written to. This keeps an action in its place among writes. */
  #inOrder(action) {
    this.terminal.write("", () => this.isConnected && action());
  }

  #onControl(message) {
    if (FOR_THE_CHAT.includes(message.t)) this.#announce("chat", message);
    switch (message.t) {
      case "welcome":
        this.#onWelcome(message);
        break;
      case "attention":
        this.#reply.show(message);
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
        });
        this.#onSize(message);
        break;
      case "size":
        this.#onSize(message);
        break;
      case "ready":
        this.#transcript.afterSnapshot();
        this.#inOrder(() => {
          this.#repainting = false;
          this.#history?.afterSnapshot();
          this.#setState(this.#ending ? "ended" : "live", this.#ending);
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
    this.terminal.options.disableStdin = !control || this.#showsTranscript;
    this.#reply.mayType = control;
    if (this.#showsTranscript && control && !this.#isTile) this.#reply.rest();
    if (takenOver && !this.#isTile && document.activeElement === document.body) this.focus();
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
    if (!this.#sizesSession || this.#reply.borrowedHeight) this.#rescale();
    clearTimeout(this.#resizeTimer);
    this.#resizeTimer = setTimeout(() => {
      if (this.#self?.role === "control") this.#connection.control("resize", this.#offeredSize);
      if (this.dataset.state !== "live") this.#rescale();
    }, RESIZE_SETTLE_MS);
  }

  #rescale() {
    const natural = this.#sizesSession || this.#isTile || this.#ending;
    this.#scaling.fit(natural ? 1 : MAX_ENLARGEMENT);
    const { cols, rows } = this.terminal;
    const who = this.#sizesSession ? "you" : this.#sizer.by;
    const sizedBy = who && !this.#ending ? `Sized by ${who} · ` : "";
    this.#part("sizer").textContent = this.#self ? `${sizedBy}${cols} × ${rows}` : "";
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
    this.terminal.options.disableStdin = true;
    this.terminal.write(AT_REST);
    this.#reply.end();
    this.#inOrder(() => {
      this.#setState("ended", this.#ending);
      this.#rescale();
    });
  }

  #showPath({ kind, ms }) {
    const [name, title] = PATHS[kind === "relay" && this.route?.sealed ? "sealed" : kind];
    const textContent = `${name} · ${ms < 1 ? "<1" : Math.round(ms)} ms`;
    Object.assign(this.#part("path"), { textContent, title, hidden: false });
    this.dataset.path = kind;
  }

  #onDown({ final, error }) {
    this.#part("path").hidden = true;
    delete this.dataset.path;
    this.#announce("people", { people: [] });
    this.#reply.mayType = false;
    if (!final) {
      const why = error && !ROUTINE_ERRORS.includes(error.code) ? `${error.message} ` : "";
      this.#inOrder(() => this.#setState("away", `${why}Reconnecting…`));
      return;
    }
    const refusal = error ?? {
      message: this.route?.once ? "The connection has ended." : "The connection was refused.",
    };
    this.terminal.options.disableStdin = true;
    this.#inOrder(() => {
      this.#setState("ended", [this.#ending, refusal.message].filter(Boolean).join(". "));
      this.#rescale();
    });
    this.#announce("refused", refusal);
  }

  #setState(state, notice) {
    this.dataset.state = state;
    this.#part("notice").textContent = notice;
  }

  #announce(name, detail) {
    const options = { bubbles: true, cancelable: true, detail };
    return this.dispatchEvent(new CustomEvent(`session:${name}`, options));
  }
}

customElements.define("session-terminal", SessionTerminal);
