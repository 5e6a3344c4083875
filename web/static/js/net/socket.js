// A connection that carries our frames and comes back after a drop. To another machine's session
// it begins on the relay, moves to a direct path when one forms, and back when that fails.

import { sleep } from "../server.js";
import { dial } from "./direct.js";
import { controlFrame, helloFrame, joined, messageIn, OUTPUT, PIECE } from "./frames.js";
import { ownRoute } from "./routes.js";

const FINAL_CLOSE_CODES = [4401, 4403, 4404];
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 3000;
const FIRST_REDIAL_MS = 2000;
const LAST_REDIAL_MS = 60000;
const TICK_MS = 1000;
const DIRECT_SILENCE_TICKS = 4; // there is another path to try, so it is soon given up
const SILENCE_TICKS = 30;
const RELAY_OFF = {
  t: "error",
  code: "relay_off",
  message: "No direct path to that machine formed, and this switchyard relays nothing.",
};

const sockets = new Set();

/** The owner's name has changed, and a session learns it only from a hello. */
export function greetAgain() {
  for (const socket of sockets) socket.renewIfNamed();
}

export class FrameSocket {
  #path;
  #handlers;
  #route;
  #current = null; // each of these three is a pipe...
  #dialed = null; // ...this one a direct pipe that is not in use yet...
  #left = null; // ...and this the relay, until the session has seen us arrive on the other
  #closed = false;
  #retryMs = FIRST_RETRY_MS;
  #redialMs = FIRST_REDIAL_MS;
  #redial;
  #paths;
  #silences = 0;
  #unsent = 0;
  #pingedAt = 0;
  #watchdog;

  /**
   * @param {string} path
   * @param {object} handlers
   * @param {() => object} handlers.hello  The fields of the first message.
   * @param {(message: object) => void} handlers.control
   * @param {(close: {code: number, final: boolean}) => void} handlers.down
   * @param {(bytes: Uint8Array) => void} [handlers.output]
   * @param {(bytes: Uint8Array) => void} [handlers.piece]
   * @param {() => void} [handlers.open]
   * @param {() => boolean} [handlers.move]  With this it dials. True if it may change path now.
   * @param {(path: {kind: string, ms: number}) => void} [handlers.measured]
   */
  constructor(path, handlers, route = ownRoute) {
    this.#path = path;
    this.#handlers = handlers;
    this.#route = route;
    this.#paths = route.paths;
    this.#watchdog = setInterval(() => this.#tick(), TICK_MS);
    sockets.add(this);
    this.#connect();
  }

  send(type, bytes) {
    this.#current?.send(joined([type], bytes));
  }

  control(t, fields) {
    this.#current?.send(controlFrame(t, fields));
  }

  renewIfNamed() {
    const hello = this.#handlers.hello();
    if (this.#current && hello.key && "name" in hello) this.#dropped(1000);
  }

  close() {
    this.#closed = true;
    sockets.delete(this);
    clearInterval(this.#watchdog);
    this.#abandon();
  }

  #connect() {
    if (this.#directOnly) {
      this.#dial();
      return;
    }
    const pipe = this.#route.open(this.#path, {
      open: () => this.#greet(),
      frame: (frame) => pipe === this.#current && this.#receive(frame),
      close: (code) => pipe === this.#current && this.#dropped(code),
    });
    this.#current = pipe;
    this.#silences = 0;
  }

  #greet() {
    this.#silences = this.#pingedAt = 0;
    this.#current.send(helloFrame(this.#path, this.#handlers.hello()));
    this.#handlers.open?.();
  }

  #receive(frame) {
    this.#silences = 0;
    if (frame[0] === OUTPUT) this.#handlers.output?.(frame.subarray(1));
    if (frame[0] === PIECE) this.#handlers.piece?.(frame.subarray(1));
    const message = messageIn(frame);
    if (!message) return;
    if (message.t === "paths") this.#route.paths = this.#paths = message;
    if (message.t === "welcome") this.#onWelcome(message);
    if (message.t === "pong") this.#onPong();
    if (!["error", "paths"].includes(message.t)) this.#retryMs = FIRST_RETRY_MS;
    this.#handlers.control(message);
    if (message.t === "error" && message.close && !this.#closed) this.#dropped(message.close);
  }

  #onWelcome(welcome) {
    if ("direct" in welcome && !this.#route.sealed && !this.#route.once) this.#paths = welcome;
    this.#left?.close();
    this.#left = null;
    if (!this.#paths) return;
    this.#ping();
    const mayDial = this.#paths.direct && this.#handlers.move && window.RTCPeerConnection;
    if (mayDial && !this.#isDirect && !this.#redial) this.#dial();
  }

  // The direct path

  get #isDirect() {
    return Boolean(this.#current?.kind);
  }

  get #directOnly() {
    return this.#paths?.relay === false && Boolean(this.#handlers.move);
  }

  #dial() {
    this.#redial = null;
    if (this.#dialed || this.#isDirect || !(this.#current || this.#directOnly)) return;
    let refusal = { ...RELAY_OFF, close: 4403 };
    const pipe = dial(this.#route, this.#path, this.#handlers.hello(), {
      open: () => this.#move(pipe),
      frame: (frame) => pipe === this.#current && this.#receive(frame),
      refused(error) {
        if (error.code !== "no_direct_path") refusal = error;
      },
      close: () => {
        if (pipe === this.#current) this.#dropped(1006);
        else if (pipe === this.#dialed) this.#dialFailed(refusal);
      },
    });
    this.#dialed = pipe;
  }

  #dialFailed(refusal) {
    this.#dialed = null;
    if (this.#directOnly) {
      this.#handlers.control(refusal);
      this.#dropped(refusal.code === "relay_off" && this.#route.reached ? 4503 : refusal.close);
    } else {
      this.#redialLater();
    }
  }

  #redialLater() {
    clearTimeout(this.#redial);
    this.#redial = setTimeout(() => this.#dial(), this.#redialMs);
    this.#redialMs = Math.min(this.#redialMs * 2, LAST_REDIAL_MS);
  }

  async #move(pipe) {
    while (pipe === this.#dialed && !this.#handlers.move()) await sleep(50);
    if (pipe !== this.#dialed) return;
    [this.#left, this.#current, this.#dialed] = [this.#current, pipe, null];
    this.#route.reached = true;
    this.#greet();
  }

  // Noticing a dead path, which can look open for minutes

  #tick() {
    if (!this.#current) return;
    // A ping waits behind an upload, whose progress shows just as well that the path is alive.
    const unsent = this.#current.unsent?.() ?? 0;
    this.#silences = unsent < this.#unsent ? 0 : this.#silences + 1;
    this.#unsent = unsent;
    const hasFallback = this.#isDirect && !this.#route.once;
    if (this.#silences > (hasFallback ? DIRECT_SILENCE_TICKS : SILENCE_TICKS)) this.#dropped(1006);
    else if (this.#paths || this.#silences === SILENCE_TICKS / 2) this.#ping();
  }

  #ping() {
    this.#pingedAt ||= performance.now();
    this.control("ping");
  }

  async #onPong() {
    if (!this.#pingedAt || !this.#paths) return;
    const [pipe, ms] = [this.#current, performance.now() - this.#pingedAt];
    this.#pingedAt = 0;
    const kind = (await pipe.kind?.().catch(() => "direct")) ?? "relay";
    if (pipe === this.#current) this.#handlers.measured?.({ kind, ms });
  }

  async #dropped(code) {
    const final = FINAL_CLOSE_CODES.includes(code) || Boolean(this.#route.once);
    const wasDirect = this.#isDirect;
    if (final) this.close();
    else this.#abandon();
    this.#handlers.down({ code, final });
    if (final) return;
    if (wasDirect && !this.#directOnly) this.#redialLater();
    await sleep(this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    await this.#route.back?.();
    if (!this.#closed) this.#connect();
  }

  #abandon() {
    clearTimeout(this.#redial);
    for (const pipe of [this.#current, this.#dialed, this.#left]) pipe?.close();
    this.#current = this.#dialed = this.#left = this.#redial = null;
  }
}
