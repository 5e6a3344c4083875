// A file's own bytes, fetched over the session's connection.

import { toast } from "../../feedback.js";
import { baseName, legible, size } from "../words.js";

const MAX_BYTES = 256 * 1000 * 1000; // the browser holds all of it
const MAX_SHOWN_BYTES = 4 * 1000 * 1000;
const KEEP_MS = 60000;

/** The encoding is a host's word, and after a comma it could name another type. */
const plainText = (encoding) => `text/plain;charset=${/^[\w-]*/.exec(encoding)[0]}`;

async function fetchBytes(line, path) {
  const first = await line.ask("raw", { path, offset: 0 });
  if (first.size > MAX_BYTES) {
    throw new Error(`It has ${size(first.size)}, and Open raw stops at ${size(MAX_BYTES)}.`);
  }
  const pieces = [first.body];
  for (let offset = first.body.length; offset < first.size; offset += pieces.at(-1).length) {
    toast(`Fetching: ${size(offset)} of ${size(first.size)}`);
    const { body, version } = await line.ask("raw", { path, offset });
    if (version !== first.version || !body.length)
      throw new Error("It changed meanwhile. Try again.");
    pieces.push(body);
  }
  return pieces;
}

/** Text is shown in a new tab and all else is downloaded. Neither type can run. */
export async function openRaw(line, path, file) {
  const readable = file?.kind === "text" && file.size <= MAX_SHOWN_BYTES;
  const view = readable ? open("", "_blank") : null; // now, while the click still counts
  try {
    const type = view ? plainText(file.encoding) : "application/octet-stream";
    const href = URL.createObjectURL(new Blob(await fetchBytes(line, path), { type }));
    const download = legible(baseName(path));
    if (view) view.location = href;
    else Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
  } catch (error) {
    view?.close();
    toast(error.message, { problem: true });
  }
}
