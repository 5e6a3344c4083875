// Tiles open one at a time. Those that nobody types into also draw so, and give way to keys.

import { sleep } from "../server.js";

// The rest after a turn, as a multiple of the time that it took, the wait for its frame included.
const REST = 0.5;
const REST_WHILE_TYPING = 4;
const MAX_REST_MS = 500; // a key that is held down must not stop the tiles
const TYPING_MS = 1000; // how long after a key the next is expected
const ECHO_MS = 50; // left free after a key, for its echo

const queue = new Set();
let running = false;
let lastKey = -Infinity;

addEventListener("keydown", () => (lastKey = performance.now()), true);

let lastToOpen = Promise.resolve();

/**
 * Resolves in a task of its own. Opened all in one, many tiles would keep the page from hearing
 * that their sockets have connected, until the sessions had given up waiting for a hello.
 */
export function turnToOpen() {
  lastToOpen = lastToOpen.then(nextTask);
  return lastToOpen;
}

/** Not by a timer, which a background tab has only once a second. */
function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((onmessage) => Object.assign(port1, { onmessage })).then(() => port1.close());
}

/** xterm.js parses in a timer, and draws in the frame after. A background tab gets no frame. */
async function drawn() {
  await sleep(0);
  await Promise.race([new Promise(requestAnimationFrame), sleep(MAX_REST_MS)]);
  await sleep(0);
}

async function takeTurns() {
  running = true;
  await sleep(0);
  for (const feed of queue) {
    const began = performance.now();
    feed.flush();
    await drawn();
    const ended = performance.now();
    const restLeft = () => {
      const rest = (ended - began) * (ended - lastKey < TYPING_MS ? REST_WHILE_TYPING : REST);
      const until = Math.min(Math.max(ended + rest, lastKey + ECHO_MS), ended + MAX_REST_MS);
      return until - performance.now();
    };
    while (restLeft() > 0) await sleep(restLeft());
  }
  running = false;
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
    // In a background tab nothing is drawn, and timers are too rare to take turns by.
    if (this.#mayWait() && !document.hidden) {
      queue.add(this);
      if (!running) takeTurns();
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
