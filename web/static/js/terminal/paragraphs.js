// A terminal's rows as paragraphs that can be wrapped at another width.
//
// A paragraph is {rows, cells, hang, background, bar, rule}: how many rows it stands for, its
// {text, look} cells, the indent of its later lines, and the colours of what frames it.

import { COLOURS, colourOf } from "./xterm.js";

const RULE = /^ *[┌┏╔╭└┗╚╰├┣╠╹╻]?[─━═╌╍┄┅┈┉▀▄▁▔┬┴┼╦╩╬]{8,}[┐┓╗╮┘┛╝╯┤┫╣]? *$/;
const SIDES = /^ *(?:┃|[│║](?=.*[│║] *$))/;
const RIGHT_SIDE = /[│┃║] *$/;
const FILLER = /(?<=[^ ] {2}) +|([─━═╌┄▀▄=_.·-])\1{7,}/g;
const MARKER = /^ *(?:(?:[-*+•●○◦⏺⎿▸›❯>$■□☐☒✓✔✗△└]|\d{1,3}[.)])[ \u00a0]+)*/;
const RIGHT_MARGIN = 6; // how far short of the edge an agent may wrap its own text

const SPACE = { text: " ", look: {} };

/** One character for each cell, so that a match's place is a cell's too. */
export const shapeOf = (cells) => cells.map(({ text, ink }) => (ink ? "▮" : text[0])).join("");
const indentOf = (shape) => Math.max(shape.search(/[^ ]/), 0);

/**
 * @param {{from: number, to: number, columns: number, cursor: ?{x: number, y: number}}} wanted
 *   `columns` is the width that they are meant for. What fits in that keeps its alignment.
 */
export function paragraphsOf(terminal, { from, to, columns, cursor }) {
  const buffer = terminal.buffer.active;
  const lines = [];
  for (let y = from; y < to; y++) {
    const row = buffer.getLine(y);
    const cells = cellsOf(row, terminal.cols, y === cursor?.y ? cursor.x : -1);
    const rule = RULE.test(shapeOf(cells));
    const last = lines.at(-1);
    if (row.isWrapped && last && !last.rule && !rule) {
      if (last.cells.at(-1).unused && cells[0].wide) last.cells.pop();
      last.cells.push(...cells);
      last.rows += 1;
    } else {
      lines.push({ cells, rule, rows: 1 });
    }
  }
  const paragraphs = [];
  for (const line of lines.map(unframed)) {
    const last = paragraphs.at(-1);
    if (last && continues(last, line, terminal.cols)) join(last, line);
    else paragraphs.push(line);
  }
  return paragraphs.map((paragraph) => narrowed(paragraph, columns));
}

function cellsOf(row, cols, cursorX) {
  const cells = [];
  const cell = row.getCell(0);
  for (let x = 0; x < cols; x++) {
    if (!row.getCell(x, cell)?.getWidth()) continue;
    const text = (!cell.isInvisible() && cell.getChars()) || " ";
    const atCursor = x === Math.min(cursorX, cols - 1);
    const inverse = Boolean(cell.isInverse()) !== atCursor;
    cells.push({
      text,
      look: cell.isAttributeDefault() && !inverse ? SPACE.look : lookOf(cell, inverse),
      ink: atCursor && text === " ",
      wide: cell.getWidth() > 1,
      unused: !cell.getChars(),
    });
  }
  return cells;
}

/** As CSS properties. */
function lookOf(cell, inverse) {
  let color = cell.isFgDefault() ? undefined : colourOf(cell.getFgColor(), cell.isFgRGB());
  let background = cell.isBgDefault() ? undefined : colourOf(cell.getBgColor(), cell.isBgRGB());
  if (inverse) {
    [color, background] = [background ?? COLOURS.background, color ?? COLOURS.foreground];
  }
  const lines = [cell.isUnderline() && "underline", cell.isStrikethrough() && "line-through"];
  return {
    color,
    background,
    fontWeight: cell.isBold() ? "bold" : undefined,
    fontStyle: cell.isItalic() ? "italic" : undefined,
    opacity: cell.isDim() ? 0.65 : undefined,
    textDecoration: lines.filter(Boolean).join(" ") || undefined,
  };
}

/** Without the sides of a box or the blanks at its end. */
function unframed({ cells, rule, rows }) {
  const background = majority(cells.map(({ look }) => look.background));
  let shape = shapeOf(cells);
  const colourAt = (index) => cells[index].look.color ?? "";
  if (rule) return { rows, cells: [], hang: 0, rule: colourAt(shape.trimEnd().length - 2) };
  const side = SIDES.exec(shape)?.[0].length;
  const bar = side && colourAt(side - 1);
  if (side) shape = shape.slice(side).replace(RIGHT_SIDE, "");
  const width = shape.replace(/ +$/, "").length;
  cells = cells.slice(side, (side ?? 0) + width);
  for (const { look } of cells)
    if (background && look.background === background) look.background = undefined;
  const hang = width && MARKER.exec(shape)[0].length;
  const end = (side ?? 0) + width + cells.filter(({ wide }) => wide).length;
  return { rows, cells, hang, background, bar, end: rows > 1 ? 0 : end };
}

function majority(values) {
  const middle = values.toSorted()[values.length >> 1];
  return values.filter((value) => value === middle).length > values.length / 2 ? middle : undefined;
}

/** More blank rows, or indented text that the program wrapped because a word did not fit. */
function continues(paragraph, line, cols) {
  const alike = ["bar", "background", "rule"].every((key) => paragraph[key] === line[key]);
  if (!alike || !paragraph.cells.length || !line.cells.length) {
    return alike && !paragraph.cells.length && !line.cells.length;
  }
  const shape = shapeOf(line.cells);
  const indent = indentOf(shape);
  const word = shape.slice(indent).split(" ")[0];
  const full = paragraph.end > cols / 2 && paragraph.end + word.length >= cols - RIGHT_MARGIN;
  const prose = !/[^ ] {3}/.test(
    `${shapeOf(paragraph.cells.slice(paragraph.hang))}\n${shape.trim()}`,
  );
  return full && prose && indent > 0 && indent === line.hang && indent === paragraph.hang;
}

function join(paragraph, line) {
  if (line.cells.length) paragraph.cells.push(SPACE, ...line.cells.slice(line.hang));
  paragraph.rows += line.rows;
  paragraph.end = line.end;
}

/** A line that is too long gives up its padding, its leaders and an outsize indent. */
function narrowed({ end, ...paragraph }, columns) {
  let { cells, hang } = paragraph;
  if (cells.length <= columns) return paragraph;
  const shape = shapeOf(cells);
  for (const match of [...shape.matchAll(FILLER)].reverse()) {
    const kept = match[1] ? 3 : 0;
    cells = cells.toSpliced(match.index + kept, match[0].length - kept);
  }
  const indent = indentOf(shape);
  const surplus = Math.max(Math.min(cells.length - columns, indent - Math.floor(columns / 3)), 0);
  hang = Math.min(hang - surplus, Math.floor(columns / 2));
  return { ...paragraph, cells: cells.slice(surplus), hang };
}
