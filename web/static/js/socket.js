// A WebSocket that carries our frames (docs/protocol.md) and comes back after a drop.

import { serverIsBack, sleep, url } from "./server.js";

export const OUTPUT = 1;
export const INPUT = 2;
const CONTROL = 3;
export const UPLOAD = 4;

const PROTOCOL = 1;
const FINAL_CLOSE_CODES = [4401, 4403, 4404];
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 3000;
const SILENCE_MS = 15000;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export class FrameSocket {
  #path;
  #handlers;
  #socket = null;
  #closed = false;
  #retryMs = FIRST_RETRY_MS;
  #silences = 0;
  #watchdog;

  /**
   * @param {string} path
   * @param {object} handlers
   * @param {() => object} handlers.hello  The fields of the first message.
   * @param {(message: object) => void} handlers.control
   * @param {(close: {code: number, final: boolean}) => void} handlers.down
   * @param {(bytes: Uint8Array) => void} [handlers.output]
   * @param {() => void} [handlers.open]
   */
  constructor(path, handlers) {
    this.#path = path;
    this.#handlers = handlers;
    this.#watchdog = setInterval(() => this.#checkSilence(), SILENCE_MS);
    this.#connect();
  }

  send(type, bytes) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    const frame = new Uint8Array(1 + bytes.length);
    frame[0] = type;
    frame.set(bytes, 1);
    this.#socket.send(frame);
  }

  control(t, fields) {
    this.send(CONTROL, encoder.encode(JSON.stringify({ t, ...fields })));
  }

  close() {
    this.#closed = true;
    clearInterval(this.#watchdog);
    this.#abandon();
  }

  #connect() {
    const socket = new WebSocket(`${location.origin.replace("http", "ws")}${url(this.#path)}`);
    this.#socket = socket;
    this.#silences = 0;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      this.control("hello", { protocol: PROTOCOL, ...this.#handlers.hello() });
      this.#handlers.open?.();
    };
    socket.onmessage = ({ data }) => this.#receive(new Uint8Array(data));
    socket.onclose = ({ code }) => this.#dropped(code);
  }

  #receive(frame) {
    this.#silences = 0;
    if (frame[0] === OUTPUT) {
      this.#handlers.output?.(frame.subarray(1));
    } else if (frame[0] === CONTROL) {
      const message = JSON.parse(decoder.decode(frame.subarray(1)));
      if (message.t !== "error") this.#retryMs = FIRST_RETRY_MS;
      this.#handlers.control(message);
    }
  }

  /** After sleep or a change of network, a dead socket can look open for minutes. */
  #checkSilence() {
    if (!this.#socket) return;
    this.#silences += 1;
    if (this.#silences > 1) this.#dropped(1006);
    else this.control("ping");
  }

  async #dropped(code) {
    const final = FINAL_CLOSE_CODES.includes(code);
    if (final) this.close();
    else this.#abandon();
    this.#handlers.down({ code, final });
    if (final) return;
    await sleep(this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
    await serverIsBack();
    if (!this.#closed) this.#connect();
  }

  #abandon() {
    if (!this.#socket) return;
    Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null });
    this.#socket.close();
    this.#socket = null;
  }
}
