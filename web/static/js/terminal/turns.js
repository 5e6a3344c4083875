// Tiles that nobody types into draw one at a time, and give way to keys.

const PAUSE_MS = 20; // between one tile's turn and the next one's
const TYPING_PAUSE_MS = 120;
const TYPING_MS = 1000; // how long after a key the next is expected
const ECHO_MS = 50; // left free after a key, for its echo
const MAX_YIELD_MS = 500; // a key that is held down must not stop the tiles

const queue = new Set();
let timer = null;
let lastKey = -Infinity;
let lastTurn = -Infinity;

addEventListener("keydown", () => (lastKey = performance.now()), true);

function nextTurn() {
  timer = null;
  const [next] = queue;
  if (!next) return;
  const now = performance.now();
  const pause = now - lastKey < TYPING_MS ? TYPING_PAUSE_MS : PAUSE_MS;
  const due = Math.min(Math.max(lastTurn + pause, lastKey + ECHO_MS), lastTurn + MAX_YIELD_MS);
  if (now >= due) {
    lastTurn = now;
    // In a background tab nothing is drawn, and timers are too rare to take turns by.
    for (const feed of document.hidden ? queue : [next]) feed.flush();
  }
  timer = setTimeout(nextTurn, now >= due ? pause : due - now);
}

/**
 * What is written to one terminal, in order. Output that waits is not acknowledged, so the session
 * skips a flooding tile ahead, and the browser never parses what it would not have shown.
 */
export class Feed {
  #terminal;
  #mayWait;
  #held = [];

  /** @param {() => boolean} mayWait */
  constructor(terminal, mayWait) {
    this.#terminal = terminal;
    this.#mayWait = mayWait;
    terminal.textarea.addEventListener("focus", () => this.flush());
  }

  write(data, written) {
    this.#held.push([data, written]);
    if (this.#mayWait()) {
      queue.add(this);
      if (!timer) timer = setTimeout(nextTurn);
    } else {
      this.flush();
    }
  }

  flush() {
    queue.delete(this);
    for (const [data, written] of this.#held.splice(0)) this.#terminal.write(data, written);
  }

  /** The session is still told of what was held, or it would wait for that. */
  close() {
    queue.delete(this);
    for (const [, written] of this.#held.splice(0)) written?.();
  }
}
