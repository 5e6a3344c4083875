// Where the lines that a comment quotes are now.

import { textOf } from "../net/parcels.js";

const KEPT_FILES = 8;
const COMPARED_CHARS = 100; // a quote holds no more than the beginning of a long line

const comparable = (line) =>
  line.replace(/[\p{Cc}\p{Bidi_Control}\s]/gu, "").slice(0, COMPARED_CHARS);

/** The nearest place where `lines` has the quoted ones, however indented, or null. */
export function placeOf(quote, lines) {
  const wanted = quote.lines.map(comparable);
  const isAt = (start) =>
    start >= 1 &&
    start + wanted.length - 1 <= lines.length &&
    wanted.every((line, offset) => comparable(lines[start - 1 + offset]) === line);
  for (let distance = 0; distance <= Math.max(quote.start, lines.length); distance++) {
    const start = [quote.start + distance, quote.start - distance].find(isAt);
    if (start) return { start, end: quote.end + start - quote.start };
  }
  return null;
}

export class Whereabouts {
  #line;
  #files = new Map(); // by path: its version and its lines

  constructor(line) {
    this.#line = line;
  }

  /** Null if the lines are gone. Fails if the file cannot be read. A commit's never move. */
  async of(quote) {
    if (quote.revision || !quote.lines.length) return quote;
    const { path } = quote;
    let known = this.#files.get(path);
    const file = await this.#line.ask("read", { path, unless: known?.version });
    if (!file.unchanged) known = { version: file.version, lines: textOf(file).split("\n") };
    this.#files.delete(path);
    this.#files.set(path, known);
    if (this.#files.size > KEPT_FILES) this.#files.delete(this.#files.keys().next().value);
    return placeOf(quote, known.lines);
  }
}
