// The status line under the tabs, with Neovim's banners, messages and questions.

import { say } from "../../feedback.js";
import { stamp } from "../drawing.js";
import { counted } from "../words.js";
import { drawMenu } from "./drawing.js";

const MODES = {
  n: "Normal",
  i: "Insert",
  R: "Replace",
  v: "Visual",
  V: "Visual line",
  "\x16": "Visual block",
  s: "Select",
  S: "Select line",
  "\x13": "Select block",
  c: "Command",
  t: "Terminal",
};
const DISK = {
  conflict: "This file has changed on disk, and you have changes too.",
  deleted: "This file has been deleted. :w writes it again.",
};
const ONE_LINE = /^.{0,100}$/;

export class Bar {
  #parts = stamp("neovim-bar");
  #send;
  #asked;

  /** @param {(kind: string, value: string) => void} send */
  constructor(element, send) {
    const { root, swap, disk } = this.#parts;
    this.#send = send;
    element.replaceChildren(root);
    for (const button of [...swap.querySelectorAll("button"), ...disk.querySelectorAll("button")]) {
      button.onclick = () => send("choose", button.value);
    }
    // The keys stay Neovim's.
    root.onmousedown = (event) => event.target.closest("button") && event.preventDefault();
  }

  draw(view, { away }) {
    const { mode, commandLine, question, messages = [], asides = [] } = view;
    const parts = this.#parts;
    const name = commandLine ? MODES.c : question ? "Question" : MODES[mode?.[0]];
    parts.mode.textContent = name ?? (mode ? MODES.n : "Starting");
    parts.mode.dataset.mode = parts.mode.textContent.split(" ")[0].toLowerCase();
    this.#drawCommandLine(commandLine);
    this.#drawMessages(messages, asides, commandLine || question);
    this.#drawQuestion(question);
    this.#drawSwap(view.swap);
    drawMenu(parts.menu, commandLine ? view.menu : []);
    say(parts.diskWords, DISK[view.disk]);
    parts.disk.hidden = !view.disk;
    parts.reload.hidden = view.disk !== "conflict";
    parts.facts.textContent = factsOf(view, away).filter(Boolean).join(" · ");
  }

  #drawCommandLine(line) {
    const { commandLine, before, after } = this.#parts;
    commandLine.hidden = !line;
    if (!line) return;
    before.textContent = line.prompt + line.text.slice(0, line.column - 1);
    after.textContent = line.text.slice(line.column - 1);
    commandLine.scrollLeft = before.offsetWidth - commandLine.clientWidth / 2;
  }

  /** One short message fits the line. More hang below it, over the text. */
  #drawMessages(messages, asides, lineIsTaken) {
    const { message, output } = this.#parts;
    const fits = messages.length === 1 && ONE_LINE.test(messages[0].text) && !lineIsTaken;
    const rows = (list) =>
      list.map(({ text, error }) => {
        const { root } = stamp("neovim-message");
        root.classList.toggle("failed", Boolean(error));
        return Object.assign(root, { textContent: text.replaceAll("\r", "") });
      });
    const below = [...(fits ? [] : messages), ...asides.map((text) => ({ text }))];
    message.replaceChildren(...rows(fits ? messages : []));
    output.replaceChildren(...rows(below));
    output.hidden = !below.length;
  }

  #drawQuestion(question) {
    const parts = this.#parts;
    parts.question.hidden = !question;
    if (!question || question === this.#asked) return;
    this.#asked = question;
    say(parts.questionWords, question.text);
    const buttons = question.choices.map(({ label, keys }) => {
      const choice = stamp("neovim-choice");
      choice.label.textContent = label;
      choice.key.textContent = keys === "<CR>" ? "Enter" : keys;
      choice.root.onclick = ({ detail }) => detail < 2 && this.#send("keys", keys);
      return choice.root;
    });
    parts.choices.replaceChildren(...buttons);
  }

  #drawSwap(swap) {
    const parts = this.#parts;
    parts.swap.hidden = !swap;
    if (!swap) return;
    const vim = `process ${swap.pid}, ${swap.user}@${swap.host}`.replace("process 0, ", "");
    parts.swapWords.title = swap.file;
    parts.swapWords.textContent = {
      open: `Another Vim (${vim}) has this file open, so it is read-only here.`,
      left: `A Vim that has ended (${vim}) left a swap file, so this is read-only.`,
      gone: `The other Vim (${vim}) has closed this file.`,
    }[swap.state];
    parts.recover.hidden = parts.remove.hidden = swap.state !== "left";
  }
}

function factsOf(view, away) {
  const { pending, commandLine, question, recording, readOnly, windows, elsewhere } = view;
  return [
    !commandLine && !question && pending,
    recording && `recording @${recording}`,
    typeof elsewhere === "string" && `in ${elsewhere || "another buffer"}`,
    windows && !elsewhere && counted(windows, "other window"),
    readOnly && "read-only",
    away && "away: keys wait for the connection",
  ];
}
