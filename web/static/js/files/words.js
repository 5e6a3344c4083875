// Names, sizes and times as the Files tab and the editor show them.

const UNITS = ["B", "kB", "MB", "GB", "TB"];
const AGES = [
  ["d", 86400],
  ["h", 3600],
  ["m", 60],
];

export const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
export const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const inside = (folder, name) => (folder ? `${folder}/${name}` : name);

/** The folders that lead to a path, from the top. */
export const foldersTo = (path) =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** Control characters become their pictures, and what would hide or reorder text, a mark. */
export const legible = (name) =>
  name.replace(/[\p{Cc}\p{Cs}\p{Bidi_Control}]/gu, (character) =>
    character < " " ? String.fromCharCode(0x2400 + character.charCodeAt(0)) : "\ufffd",
  );

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), UNITS.length - 1);
  const amount = bytes / 1000 ** power;
  return `${amount.toFixed(power && amount < 10 ? 1 : 0)} ${UNITS[power]}`;
}

export function age(at) {
  const seconds = Date.now() / 1000 - at;
  const [unit, length] = AGES.find((each) => seconds >= each[1]) ?? [];
  return unit ? `${Math.floor(seconds / length)}${unit} ago` : "just now";
}

export const clock = (at) => new Date(at * 1000).toLocaleTimeString();

export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export const span = ({ start, end }) => (end > start ? `${start}–${end}` : `${start}`);

/** Quoted lines as one text, without the indentation that they share. */
export function unindented(lines) {
  const shared = Math.min(...lines.filter((l) => l.trim()).map((l) => l.search(/\S/)));
  return lines.map((line) => line.slice(shared)).join("\n");
}

/** A test of paths: each word must be in it somewhere, in any case. */
export function matcher(query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (path) => words.every((word) => path.toLowerCase().includes(word));
}
