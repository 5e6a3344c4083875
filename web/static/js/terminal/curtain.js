// A terminal that cannot be seen keeps its screen up to date, and draws nothing.
//
// xterm.js pauses by itself when it is scrolled away, but its selection still redraws every row at
// each scroll, even when nothing is selected. It has no public switch for either.

export class Curtain {
  #terminal;
  #observer;
  #onPage = true;
  #covered = false;
  #missed = false;

  constructor(terminal) {
    this.#terminal = terminal;
    const service = terminal._core._renderService;
    const refreshRows = service.refreshRows.bind(service);
    const drawSelection = service.handleSelectionChanged.bind(service);
    let selected = false;
    service.refreshRows = (...rows) => {
      if (this.#hidden) this.#missed = true;
      else refreshRows(...rows);
    };
    service.handleSelectionChanged = (start, ...rest) => {
      if (start ? !this.#hidden : selected) drawSelection(start, ...rest);
      selected = Boolean(start);
    };
    this.#observer = new IntersectionObserver((entries) => {
      this.#onPage = entries.at(-1).isIntersecting;
      this.#catchUp();
    });
    this.#observer.observe(terminal.element.parentElement);
  }

  /** By something that lies over it, which no observer notices. */
  set covered(covered) {
    this.#covered = covered;
    this.#catchUp();
  }

  close() {
    this.#observer.disconnect();
  }

  // A background tab needs no care: it gets no frames to draw in.
  get #hidden() {
    return this.#covered || !this.#onPage;
  }

  #catchUp() {
    if (this.#hidden || !this.#missed) return;
    this.#missed = false;
    this.#terminal.refresh(0, this.#terminal.rows - 1);
  }
}
