// A viewer's line to its session's files (docs/file-protocol.md).
//
// It fires "up" after each welcome, "down" after each drop, and "news" with a parcel as its detail.

import { joined } from "./frames.js";

const NEWS = 0;
const HEAD_BYTES = 5;
const PIECE_BYTES = 16 * 1024;
const ACK_EVERY_BYTES = 32 * 1024;
const MAX_OPEN_REQUESTS = 12;
const MAX_PARCEL_BYTES = 4 * 1024 * 1024; // at more, a session ends the connection
const LINE_FEED = 10;

const DROPPED = { code: "away", message: "The connection is away. Files return with it." };
const HOST_AWAY = {
  code: "away",
  message: "This session's machine is away. Files return with it.",
};
const NO_FILES = {
  code: "no_files",
  message: "Its files are on another machine, whose host has ended or needs an upgrade.",
};
const TOO_LARGE = { code: "parcel_too_large", message: "That is over 4 MiB, too much to send." };

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export const textOf = (parcel) => decoder.decode(parcel.body);

const refusal = ({ code, message }) => Object.assign(new Error(message), { code });

export class FileLine extends EventTarget {
  /** The session's latest welcome. */
  welcome = null;
  /** While there is one, every request fails with it. */
  problem = null;

  #outlet = null; // while there is none and no problem either, requests wait
  #waiting = [];
  #open = new Map();
  #parts = new Map();
  #last = 0;
  #taken = 0;
  #acked = 0;

  get busy() {
    return this.#open.size > 0;
  }

  /** Resolves to the answer's fields and `body`, or fails with a `code` and words to show. */
  ask(op, fields = {}, body = "") {
    if (this.problem) return Promise.reject(refusal(this.problem));
    const head = encoder.encode(`${JSON.stringify({ ...fields, op })}\n`);
    const packed = joined(head, typeof body === "string" ? encoder.encode(body) : body);
    if (packed.length > MAX_PARCEL_BYTES) return Promise.reject(refusal(TOO_LARGE));
    return new Promise((resolve, reject) => {
      this.#waiting.push({ packed, resolve, reject });
      this.#sendWaiting();
    });
  }

  // What its connection says

  /** @param {{piece: (bytes: Uint8Array) => void, ack: (bytes: number) => void}} outlet */
  onWelcome(welcome, outlet) {
    this.welcome = welcome;
    if (!welcome.files) {
      this.#fail(NO_FILES);
      return;
    }
    [this.#outlet, this.problem, this.#taken, this.#acked] = [outlet, null, 0, 0];
    this.#parts.clear();
    this.#sendWaiting();
    this.dispatchEvent(new Event("up"));
  }

  onMove() {
    this.#outlet = null;
  }

  onDown({ final, error }) {
    if (final) this.#fail(error ?? { code: "ended", message: "The connection has ended." });
    else this.#fail(error?.code === "host_away" ? HOST_AWAY : DROPPED);
  }

  onPiece(piece) {
    const number = new DataView(piece.buffer, piece.byteOffset).getUint32(0);
    this.#taken += piece.length;
    if (this.#taken - this.#acked >= ACK_EVERY_BYTES) {
      this.#acked = this.#taken;
      this.#outlet?.ack(this.#taken);
    }
    const parts = this.#parts.get(number) ?? [];
    parts.push(piece.subarray(HEAD_BYTES));
    this.#parts.set(number, parts);
    if (!piece[HEAD_BYTES - 1]) return;
    this.#parts.delete(number);
    this.#onParcel(number, joined(...parts));
  }

  #onParcel(number, packed) {
    const end = packed.indexOf(LINE_FEED);
    const fields = JSON.parse(decoder.decode(packed.subarray(0, end)));
    const parcel = { ...fields, body: packed.subarray(end + 1) };
    if (number === NEWS) this.dispatchEvent(new CustomEvent("news", { detail: parcel }));
    else if (parcel.error) this.#open.get(number)?.reject(refusal(parcel.error));
    else this.#open.get(number)?.resolve(parcel);
    this.#open.delete(number);
    this.#sendWaiting();
  }

  #sendWaiting() {
    while (this.#outlet && this.#waiting.length && this.#open.size < MAX_OPEN_REQUESTS) {
      const { packed, ...answer } = this.#waiting.shift();
      this.#last += 1;
      this.#open.set(this.#last, answer);
      for (let start = 0; start < packed.length; start += PIECE_BYTES) {
        const head = new Uint8Array(HEAD_BYTES);
        new DataView(head.buffer).setUint32(0, this.#last);
        head[HEAD_BYTES - 1] = start + PIECE_BYTES >= packed.length;
        this.#outlet.piece(joined(head, packed.subarray(start, start + PIECE_BYTES)));
      }
    }
  }

  #fail(problem) {
    [this.#outlet, this.problem] = [null, problem];
    for (const { reject } of [...this.#open.values(), ...this.#waiting]) reject(refusal(problem));
    this.#open.clear();
    this.#waiting = [];
    this.dispatchEvent(new Event("down"));
  }
}
