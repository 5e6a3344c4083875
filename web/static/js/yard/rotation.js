// Which session the Roundhouse shows. It has no clock and no page: it is told of both.

const MIN_HOLD_MS = 20000;

export class Rotation {
  current = null;
  /** Whether it stays longer because the current session asks. */
  holding = false;

  #sessions = [];
  #questions = new Map(); // the id of each session's open one
  #unseen = []; // sessions whose question it has yet to turn to, oldest first
  #place = 0; // of the current session, also once that has left the list
  #elapsedMs = 0;
  #now;

  /**
   * @param {() => {intervalMs: number, rotates: boolean, followsQuestions: boolean,
   *   paused: boolean, typing: boolean, pointing: boolean}} circumstances
   */
  constructor(circumstances) {
    this.#now = circumstances;
  }

  get next() {
    const others = this.#sessions.some((session) => session !== this.current);
    return this.#unseen[0] ?? (others ? this.#neighbour(1) : null);
  }

  get remainingMs() {
    return Math.max(this.#stayMs - this.#elapsedMs, 0);
  }

  /** From 0 to 1. */
  get progress() {
    return 1 - this.remainingMs / this.#stayMs;
  }

  /** @param {{id: string, question: string}[]} sessions  All that are at work, in order. */
  list(sessions) {
    const before = this.#sessions.slice(0, this.#place);
    const asking = sessions.filter(({ question }) => question);
    const fresh = asking.filter(({ id, question }) => this.#questions.get(id) !== question);
    this.#sessions = sessions.map(({ id }) => id);
    this.#questions = new Map(asking.map(({ id, question }) => [id, question]));
    this.#place = this.#isListed
      ? this.#sessions.indexOf(this.current)
      : before.filter((session) => this.#sessions.includes(session)).length;
    const unseen = new Set([...this.#unseen, ...fresh.map(({ id }) => id)]);
    this.#unseen = [...unseen].filter((session) => this.#questions.has(session));
    this.#settle();
  }

  pass(ms) {
    const { rotates, paused, typing, pointing } = this.#now();
    const turns = rotates && this.next !== null;
    if (!turns && !this.holding) this.#elapsedMs = 0;
    else if (!(paused || typing || pointing)) {
      this.#elapsedMs += ms;
      if (!this.remainingMs) this.#turnTo(turns ? this.next : this.current);
    }
    this.#settle();
  }

  /** For a routed event that is no question. One that comes at a bad moment is let go. */
  visit(session) {
    const { paused, typing } = this.#now();
    if (this.#sessions.includes(session) && !(this.holding || paused || typing))
      this.#turnTo(session);
  }

  // What a person does

  forward() {
    if (this.next) this.#turnTo(this.next);
    this.#settle();
  }

  back() {
    this.pick(this.#neighbour(-1));
  }

  /** Their choice stands: no question from before it takes them away again. */
  pick(session) {
    if (!this.#sessions.includes(session)) return;
    this.#unseen = [];
    this.#turnTo(session);
  }

  release() {
    if (this.holding) this.#turnTo(this.current);
    this.#settle();
  }

  get #isListed() {
    return this.#sessions.includes(this.current);
  }

  get #stayMs() {
    const { intervalMs } = this.#now();
    return this.holding ? Math.max(2 * intervalMs, MIN_HOLD_MS) : intervalMs;
  }

  #neighbour(step) {
    const place = this.#place + (this.#isListed || step < 0 ? step : 0);
    return this.#sessions.at(place % this.#sessions.length) ?? null;
  }

  #turnTo(session) {
    this.current = session;
    this.holding = this.#unseen.includes(session);
    this.#unseen = this.#unseen.filter((other) => other !== session);
    this.#place = Math.max(this.#sessions.indexOf(session), 0);
    this.#elapsedMs = 0;
  }

  #settle() {
    const { followsQuestions, paused, typing } = this.#now();
    if (!followsQuestions) this.#unseen = [];
    const needsHold = followsQuestions && this.#questions.has(this.current);
    if (this.#unseen.includes(this.current) || (this.holding && !needsHold))
      this.#turnTo(this.current);
    if (typing) return;
    const called = this.#unseen.length && !this.holding && !paused;
    if (called || !this.#isListed) this.#turnTo(this.next);
  }
}
