// Making the scrollback whole again after this viewer was skipped ahead.

const QUIET_MS = 1000;

export class History {
  #terminal;
  #request;
  #gap = false;
  #timer;
  #scrolledBack = 0;

  constructor(terminal, request) {
    this.#terminal = terminal;
    this.#request = request;
    const onWheel = ({ deltaY }) => deltaY < 0 && this.fill();
    terminal.element.addEventListener("wheel", onWheel, { capture: true, passive: true });
    terminal.element.addEventListener(
      "keydown",
      ({ key }) => key === "PageUp" && this.fill(),
      true,
    );
  }

  beforeSnapshot(full) {
    const { baseY, viewportY } = this.#terminal.buffer.active;
    this.#scrolledBack = baseY - viewportY;
    this.#gap = !full;
  }

  /** A reader who had scrolled up is put back there. */
  afterSnapshot() {
    this.#terminal.scrollToBottom();
    this.#terminal.scrollLines(-this.#scrolledBack);
    this.onOutput();
  }

  /** Once the output pauses there is time to fetch what was skipped, unasked. */
  onOutput() {
    clearTimeout(this.#timer);
    if (this.#gap) this.#timer = setTimeout(() => this.fill(), QUIET_MS);
  }

  fill() {
    if (!this.#gap) return;
    this.#gap = false;
    this.#request();
  }
}
