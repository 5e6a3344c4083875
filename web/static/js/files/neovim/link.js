// One Neovim on the session's machine: steps go to it in order, and exactly once across drops.

const MAX_OPEN_REQUESTS = 3;
const MAX_BATCH = 200;
const RETRY_MS = 250;

export class Link {
  /** How many steps it has been given. */
  count = 0;

  #line;
  #on;
  #id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  #listening = new AbortController();
  #untaken = [];
  #sent = 0;
  #open = 0;
  #whenTaken = [];

  /** @param {{view: Function, written: Function, ended: Function, forgotten: Function}} on */
  constructor(line, on) {
    [this.#line, this.#on] = [line, on];
  }

  async open(path) {
    const { signal } = this.#listening;
    this.#line.addEventListener("news", ({ detail }) => this.#onNews(detail), { signal });
    try {
      await this.#ask("open", { path });
    } catch (error) {
      this.#stop();
      throw error;
    }
    this.#line.addEventListener("up", () => this.#resume(), { signal });
    if (signal.aborted) throw new Error("Neovim ended as it started.");
  }

  /** Returns the step's number. */
  send(kind, value) {
    this.#untaken.push([kind, value]);
    queueMicrotask(() => this.#flush());
    return ++this.count;
  }

  async save() {
    if (this.#untaken.length && !this.#line.problem) {
      await new Promise((resolve) => this.#whenTaken.push(resolve));
    }
    await this.#ask("save");
  }

  close() {
    if (this.#listening.signal.aborted) return;
    this.#stop();
    this.#ask("close").catch(() => {}); // one that cannot be reached goes by itself
  }

  get #taken() {
    return this.count - this.#untaken.length;
  }

  #ask(op, fields) {
    return this.#line.ask(`neovim.${op}`, { id: this.#id, ...fields });
  }

  #stop() {
    this.#listening.abort();
    this.#onTaken(this.count);
  }

  #onNews({ news, id, view, written, ended }) {
    if (news !== "neovim" || id !== this.#id) return;
    if (view) this.#on.view(view);
    if (written) this.#on.written();
    if (ended === undefined) return;
    this.#stop();
    this.#on.ended(ended);
  }

  async #resume() {
    try {
      const { taken } = await this.#ask("resume");
      this.#onTaken(taken);
      this.#flush();
    } catch ({ code }) {
      if (code === "away" || this.#listening.signal.aborted) return;
      const typed = this.#untaken.some(([kind]) => kind === "keys" || kind === "paste");
      this.#stop();
      this.#on.forgotten(typed);
    }
  }

  async #flush() {
    const after = Math.max(this.#sent, this.#taken);
    const waiting = this.#untaken.slice(after - this.#taken);
    if (!waiting.length || this.#open >= MAX_OPEN_REQUESTS || this.#listening.signal.aborted)
      return;
    const upToPaste = waiting.findIndex(([kind]) => kind === "paste") + 1;
    const steps = waiting.slice(0, Math.min(upToPaste || MAX_BATCH, MAX_BATCH));
    this.#sent = after + steps.length;
    this.#open += 1;
    try {
      this.#onTaken((await this.#ask("steps", { after, steps })).taken);
      queueMicrotask(() => this.#flush());
    } catch {
      this.#sent = 0;
      if (!this.#line.problem) setTimeout(() => this.#flush(), RETRY_MS);
    } finally {
      this.#open -= 1;
    }
  }

  #onTaken(total) {
    this.#untaken.splice(0, Math.max(0, total - this.#taken));
    if (!this.#untaken.length) for (const resolve of this.#whenTaken.splice(0)) resolve();
  }
}
