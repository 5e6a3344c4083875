// A viewer's side of the protocol: acknowledging output, and typing exactly once across drops.

import { INPUT, joined, PIECE, UPLOAD } from "../net/frames.js";
import { notConnected, Requests } from "../net/requests.js";
import { FrameSocket } from "../net/socket.js";

export const FOLLOW = { cols: 0, rows: 0 };

const MAX_INPUT_BYTES = 32 * 1024;
const ACK_EVERY_BYTES = 32 * 1024;
const INPUT_WINDOW_BYTES = 256 * 1024;
const KEEP_KEYS_MS = 15000; // older keys were typed at a screen that may have changed since

const undelivered = new Set();
addEventListener("beforeunload", (event) => undelivered.size && event.preventDefault());

export class Connection {
  #socket;
  #handlers;
  #files;
  #resume = "";
  #welcomed = false;
  #closing = false;
  #downSince = 0;
  #lastError = null;
  #requests = new Requests((kind, fields) => this.control(kind, fields));
  #output = null; // counts for the current socket alone

  // Input is kept until the session has taken it. Offsets count from the viewer's first byte.
  #untaken = new Uint8Array();
  #taken = 0;
  #sent = 0;

  /**
   * @param {string} sessionId
   * @param {object} handlers
   * @param {() => object} handlers.hello
   * @param {(bytes: Uint8Array, drawn: () => void) => void} handlers.output
   * @param {(message: object) => void} handlers.control
   * @param {(state: {final: boolean, error: ?object}) => void} handlers.down
   * @param {() => void} handlers.keysDropped
   * @param {(path: {kind: string, ms: number}) => void} handlers.measured
   * @param {{route: ?object, dials: boolean, files: import("../net/parcels.js").FileLine}} options
   */
  constructor(sessionId, handlers, { route, dials, files }) {
    this.#handlers = handlers;
    this.#files = files;
    const events = {
      hello: () => ({ ...handlers.hello(), ...(this.#closing && FOLLOW), resume: this.#resume }),
      output: (bytes) => this.#onOutput(bytes),
      piece: (bytes) => files.onPiece(bytes),
      control: (message) => this.#onControl(message),
      down: (close) => this.#onDown(close),
      measured: handlers.measured,
      move: dials ? () => this.#beforeMove() : undefined,
    };
    this.#socket = new FrameSocket(`/ws/sessions/${encodeURIComponent(sessionId)}`, events, route);
  }

  type(bytes) {
    this.#untaken = joined(this.#untaken, bytes);
    this.#sendInput();
  }

  control(kind, fields) {
    this.#socket.control(kind, fields);
  }

  pace(ms) {
    if (!this.#output || this.#output.pace === ms) return;
    this.#output.pace = ms;
    this.control("pace", { ms });
  }

  /** Resolves to the outcome, or fails with words that can be shown. */
  request(kind, fields) {
    return this.#welcomed ? this.#requests.make(kind, fields) : notConnected();
  }

  uploadImage(bytes) {
    for (let start = 0; this.#welcomed && start < bytes.length; start += MAX_INPUT_BYTES) {
      this.#socket.send(UPLOAD, bytes.subarray(start, start + MAX_INPUT_BYTES));
    }
    return this.request("image");
  }

  /** Input that is still on its way, such as the rest of a paste, is delivered first. */
  close() {
    const ignore = () => {};
    const output = (_bytes, drawn) => drawn();
    this.#handlers = { output, control: ignore, down: ignore, keysDropped: ignore };
    this.#closing = true;
    this.#checkDelivery();
  }

  #checkDelivery() {
    if (this.#taken + this.#untaken.length > this.#sent) undelivered.add(this);
    else undelivered.delete(this);
    if (this.#closing && !this.#untaken.length) this.#socket.close();
  }

  #sendInput() {
    while (this.#welcomed && this.#sent - this.#taken < INPUT_WINDOW_BYTES) {
      const start = this.#sent - this.#taken;
      const piece = this.#untaken.subarray(start, start + MAX_INPUT_BYTES);
      if (!piece.length) break;
      this.#socket.send(INPUT, piece);
      this.#sent += piece.length;
    }
    this.#checkDelivery();
  }

  #onOutput(bytes) {
    const output = this.#output;
    this.#handlers.output(bytes, () => {
      output.drawn += bytes.length;
      if (output === this.#output && output.drawn - output.acked >= ACK_EVERY_BYTES) {
        output.acked = output.drawn;
        this.control("ack", { bytes: output.drawn });
      }
    });
  }

  #onControl(message) {
    if (message.t === "welcome") this.#onWelcome(message);
    if (message.t === "inputAck") this.#onTaken(message.bytes);
    if (message.t === "result") this.#requests.settle(message);
    if (message.t === "exit") this.#untaken = new Uint8Array();
    if (message.t === "error") this.#lastError = message;
    this.#handlers.control(message);
    this.#sendInput();
  }

  #onWelcome(welcome) {
    const { resume, inputBytes } = welcome;
    this.#onTaken(inputBytes);
    if (this.#untaken.length && this.#downSince && Date.now() - this.#downSince > KEEP_KEYS_MS) {
      this.#untaken = new Uint8Array();
      this.#handlers.keysDropped();
    }
    this.#resume = resume;
    this.#sent = inputBytes;
    this.#output = { drawn: 0, acked: 0, pace: 0 };
    this.#welcomed = true;
    this.#downSince = 0;
    this.#files.onWelcome(welcome, {
      piece: (bytes) => this.#socket.send(PIECE, bytes),
      ack: (bytes) => this.control("pieceAck", { bytes }),
    });
  }

  /** As after a drop, keys wait for the next welcome. A request would lose its answer. */
  #beforeMove() {
    if (this.#requests.busy || this.#files.busy) return false;
    this.#files.onMove();
    this.#welcomed = false;
    this.#output = null;
    return true;
  }

  #onTaken(total) {
    this.#untaken = this.#untaken.subarray(Math.max(0, total - this.#taken));
    this.#taken = total;
    this.#sent = Math.max(this.#sent, total);
  }

  #onDown({ code, final }) {
    const error = code >= 4000 ? this.#lastError : null;
    this.#welcomed = false;
    this.#output = null;
    this.#downSince ||= Date.now();
    this.#requests.abandon();
    this.#files.onDown({ final, error });
    if (final) undelivered.delete(this);
    this.#handlers.down({ final, error });
  }
}
