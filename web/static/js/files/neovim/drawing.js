// Neovim's completions and its own screen, as elements.

import { stamp } from "../drawing.js";

export function drawMenu(list, items = []) {
  const rows = items.map(({ word, note, selected }) => {
    const row = stamp("neovim-completion");
    [row.word.textContent, row.note.textContent, row.root.ariaSelected] = [word, note, selected];
    return row.root;
  });
  list.replaceChildren(...rows);
  list.hidden = !rows.length;
}

export function drawScreen(element, rows) {
  element.hidden = !rows;
  element.replaceChildren(...(rows ?? []).flatMap((runs) => [...runs.map(drawRun), "\n"]));
}

function drawRun({ text, foreground, background, ...flags }) {
  const span = Object.assign(document.createElement("span"), { textContent: text });
  span.classList.add(...Object.keys(flags));
  if (foreground) span.style.setProperty("--ink", foreground);
  if (background) span.style.setProperty("--paper", background);
  return span;
}
