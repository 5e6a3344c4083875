// Finding what may be a file's path, with its line, in what a program has printed.

// As in a.py:3, a.py:3:7, a.py:3-9, a.ts(3,7), a.md#L3, and "a.py", line 3.
const PLACE = String.raw`(?::(\d+)(?::(\d+)|[-–]\d+)?|\((\d+)(?:, ?(\d+))?\)|#L(\d+)|["'], line (\d+))`;
const IN_A_PATH = String.raw`[\p{L}\p{N}\p{M}_.~/@+%=$\[\]-]`;
// Only from where such a run begins, or a long rule of = would be read again from each of its signs.
const BARE = String.raw`(?<!${IN_A_PATH})${IN_A_PATH}*[\p{L}\p{N}\p{M}_]`;
const QUOTED = String.raw`(?<=["'\x60])[^"'\x60\s:][^"'\x60:]*(?=["'\x60])`;

const MAX_WRAPPED_ROWS = 8;
const MAX_MENTIONS = 200; // of one line, and as many as a session locates at once

const PATTERNS = [QUOTED, BARE].map((path) => new RegExp(`(${path})${PLACE}?`, "gu"));
const TYPED = new RegExp(`^(.+?)(?:${PLACE}|:)?$`, "su");
const ADDRESS = /\bhttps?:\/\/\S+/g;
const LOOKS_LIKE_A_FILE = /\/|\.\p{L}|^\p{Lu}\p{L}*file$|^[A-Z]{6,}$/u;

function place([, path, ...numbers]) {
  const [line, column] = numbers.filter(Boolean).map(Number);
  return { path, line, column };
}

/** What a person has typed, as a path and perhaps a line and a column. */
export const placeIn = (typed) => place(TYPED.exec(typed.trim()) ?? ["", ""]);

/** Each has `start` and `end` too. They may overlap: where they do, the earlier is the better. */
export function mentionsIn(text) {
  // With colons, since no path runs across one, not even in quotes.
  const blanked = text.replace(ADDRESS, (address) => ":".repeat(address.length));
  const mentions = PATTERNS.flatMap((pattern) =>
    [...blanked.matchAll(pattern)].map((match) => ({
      ...place(match),
      start: match.index,
      end: match.index + match[0].length,
    })),
  );
  return mentions
    .filter(({ path, line }) => path.length < 1024 && (line || LOOKS_LIKE_A_FILE.test(path)))
    .flatMap((mention) => [mention, ...withoutPrefix(mention)])
    .slice(0, MAX_MENTIONS);
}

/** Those for which a file was `found`, with its path, and without overlaps. */
export function existing(mentions, found) {
  const kept = [];
  for (const [index, mention] of mentions.entries()) {
    const overlaps = ({ start, end }) => mention.start < end && start < mention.end;
    if (found[index] && !kept.some(overlaps)) kept.push({ ...mention, path: found[index] });
  }
  return kept;
}

/** The line that a row is part of, and for each UTF-16 unit of it the cell, counted from 1. */
export function lineAround(buffer, row) {
  let first = row;
  while (row - first < MAX_WRAPPED_ROWS && buffer.getLine(first)?.isWrapped) first -= 1;
  const line = { text: "", cells: [] };
  const cell = buffer.getNullCell();
  for (let y = first; y <= row + MAX_WRAPPED_ROWS; y++) {
    const cells = buffer.getLine(y);
    if (!cells || (y > row && !cells.isWrapped)) break;
    for (let x = 0; x < cells.length; x++) {
      cells.getCell(x, cell);
      line.text += cell.getWidth() ? cell.getChars() || " " : "";
      while (line.cells.length < line.text.length) line.cells.push({ x: x + 1, y: y + 1 });
    }
  }
  return line;
}

/** As in a diff's b/x.py, a prompt's @x.py, --config=x.toml and [x.py]. */
function withoutPrefix(mention) {
  const prefix = /^(?:[ab]\/|[@[]|[^/]*=)/.exec(mention.path)?.[0].length;
  if (!prefix) return [];
  return [{ ...mention, path: mention.path.slice(prefix), start: mention.start + prefix }];
}
