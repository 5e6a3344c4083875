// Requests that a `result` answers.

export class Requests {
  #open = new Map();
  #last = 0;
  #send;

  /** @param {(kind: string, fields: object) => void} send */
  constructor(send) {
    this.#send = send;
  }

  get busy() {
    return this.#open.size > 0;
  }

  /** Resolves to the outcome, or fails with words that can be shown. */
  make(kind, fields) {
    this.#last += 1;
    this.#send(kind, { ...fields, id: this.#last });
    return new Promise((resolve, reject) => this.#open.set(this.#last, { resolve, reject }));
  }

  settle({ id, outcome, error }) {
    if (error) this.#open.get(id)?.reject(new Error(error.message));
    else this.#open.get(id)?.resolve(outcome);
    this.#open.delete(id);
  }

  abandon() {
    const error = { message: "The connection dropped. Check whether it arrived." };
    for (const id of this.#open.keys()) this.settle({ id, error });
  }
}

export const notConnected = () => Promise.reject(new Error("Not connected, so nothing was sent."));
