// Keeps a model equal to Neovim's text, but for a guess at what the keys on their way will type.

import { setText } from "../editor/monaco.js";

const LATE_MS = 100;

// Monaco would break the line at the one, and drop the other.
const drawable = (line) => line.replaceAll("\r", "␍").replaceAll("\0", "␀");

export class Mirror {
  #model;
  #onLate;
  #lines = [];
  #view = {};
  #guesses = []; // each is {step, text, late}. They follow each other from Neovim's cursor on
  #stopped = false;

  constructor(model, onLate) {
    [this.#model, this.#onLate] = [model, onLate];
  }

  /** The guessed text, and how much of it, from its start, is overdue. */
  get guessed() {
    const late = this.#guesses.filter(({ late }) => late);
    return { length: joined(this.#guesses).length, late: joined(late).length };
  }

  /** Only while every earlier step is done or guessed, since any other may have moved the cursor. */
  guess(step, text) {
    const { mode, handled, elsewhere, question } = this.#view;
    const follows = step === (this.#guesses.at(-1)?.step ?? handled) + 1;
    if (mode !== "i" && mode !== "ic") return;
    if (!follows || this.#stopped || question || elsewhere !== null) return;
    const guess = { step, text, late: false };
    this.#guesses.push(guess);
    this.#drawGuesses();
    setTimeout(() => {
      guess.late = true;
      if (this.#guesses.includes(guess)) this.#onLate();
    }, LATE_MS);
  }

  /** Insert mode may be left and entered again without a view in between. */
  guessAgain() {
    this.#stopped = false;
  }

  /** `view` is the whole of it, and the text has changed by `edits`, or is now `lines`. */
  follow(view, { edits = [], lines }) {
    const done = this.#guesses.filter(({ step }) => step <= view.handled);
    const judged = done.some(({ step }) => step === view.handled) && this.#withGuesses(done);
    const waiting = this.#guesses.slice(done.length);
    if (this.#guesses.length) this.#setLine(this.#withGuesses([]));

    if (lines) this.#splice(0, this.#lines.length, lines);
    for (const edit of edits) this.#splice(...edit);
    this.#view = view;

    const inserting = view.mode?.startsWith("i") && view.elsewhere === null;
    const wrong = judged && JSON.stringify(judged) !== JSON.stringify(this.#withGuesses([]));
    this.#stopped = inserting && (this.#stopped || wrong);
    this.#guesses = inserting && !wrong && !lines ? waiting : [];
    if (this.#guesses.length) this.#drawGuesses();
  }

  /** The cursor's line and place, as they would be after these. */
  #withGuesses(guesses) {
    const [number, column] = this.#view.cursor;
    const [line, text] = [this.#lines[number - 1], joined(guesses)];
    const typed = line.slice(0, column - 1) + text + line.slice(column - 1);
    return { number, column: column + text.length, line: typed };
  }

  #drawGuesses() {
    this.#setLine(this.#withGuesses(this.#guesses));
  }

  #setLine({ number, line }) {
    this.#replace(number, number, line);
  }

  #splice(from, to, given) {
    const before = this.#lines;
    this.#lines = before.slice(0, from).concat(given.map(drawable), before.slice(to));
    if (to - from === before.length) {
      setText(this.#model, this.#lines.join("\n"));
      return;
    }
    // With a neighbour, the range has a line both before the change and after it.
    const [first, end] = from > 0 ? [from - 1, to] : [from, to + 1];
    const grown = this.#lines.length - before.length;
    this.#replace(first + 1, end, this.#lines.slice(first, end + grown).join("\n"));
  }

  #replace(startLineNumber, endLineNumber, text) {
    const endColumn = this.#model.getLineMaxColumn(endLineNumber);
    const range = { startLineNumber, startColumn: 1, endLineNumber, endColumn };
    this.#model.pushEditOperations(null, [{ range, text }], () => null);
  }
}

const joined = (guesses) => guesses.map(({ text }) => text).join("");
