// The line beneath a terminal: how its connection fares, and who sizes it.

const PATHS = {
  direct: ["Direct", "Straight to the machine that runs it, encrypted"],
  turn: ["TURN", "Encrypted, through a TURN server"],
  relay: ["Relay", "Through the server"],
  sealed: ["Sealed relay", "Through the switchyard, which cannot read it"],
};

export class Foot {
  #pane;

  constructor(pane) {
    this.#pane = pane;
  }

  showState(state, notice) {
    this.#pane.dataset.state = state;
    this.#part("notice").textContent = notice;
  }

  showSize({ cols, rows }, who) {
    this.#part("sizer").textContent = who ? `Sized by ${who} · ` : "";
    this.#part("size").textContent = `${cols} × ${rows}`;
  }

  showPath({ kind, ms }) {
    const [name, title] = PATHS[kind === "relay" && this.#pane.route?.sealed ? "sealed" : kind];
    const textContent = `${name} · ${ms < 1 ? "<1" : Math.round(ms)} ms`;
    Object.assign(this.#part("path"), { textContent, title, hidden: false });
    this.#pane.dataset.path = kind;
  }

  hidePath() {
    this.#part("path").hidden = true;
    delete this.#pane.dataset.path;
  }

  #part(name) {
    return this.#pane.querySelector(`[data-part=${name}]`);
  }
}
