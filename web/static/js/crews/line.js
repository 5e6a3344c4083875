// A connection to a run as a whole, for its chat and its list of members.

import { notConnected, Requests } from "../net/requests.js";
import { FrameSocket } from "../net/socket.js";
import { ownerHello } from "../server.js";

export class RunLine {
  #socket;
  #requests = new Requests((kind, fields) => this.#socket.control(kind, fields));
  #resume = "";
  #welcomed = false;

  /** `on.members` gets each list of them, and `on.refused` the error that ends it for good. */
  constructor(runId, workspace, { guest, route, ...on } = {}) {
    const thread = workspace.querySelector("chat-thread");
    let error = { message: "The connection was refused." };
    const handlers = {
      hello: () => ({ ...(guest ?? ownerHello()), resume: this.#resume, chat: true }),
      control: (message) => {
        if (message.t === "welcome") [this.#resume, this.#welcomed] = [message.resume, true];
        if (message.t === "result") this.#requests.settle(message);
        if (message.t === "members") on.members?.(message.members);
        if (message.t === "error") error = message;
        thread.take(message, this);
      },
      move: () => !this.#requests.busy,
      down: ({ final }) => {
        this.#welcomed = false;
        this.#requests.abandon();
        if (!final) return;
        thread.take({ t: "exit" }, this);
        on.refused?.(error);
      },
    };
    this.#socket = new FrameSocket(`/ws/runs/${encodeURIComponent(runId)}`, handlers, route);
    workspace.addEventListener("focusin", ({ target }) => {
      thread.looking = target.closest(".tile, .node")?.ariaLabel ?? thread.looking;
    });
  }

  request(kind, fields) {
    return this.#welcomed ? this.#requests.make(kind, fields) : notConnected();
  }

  close() {
    this.#socket.close();
  }
}

/** <run-line run="id">: the owner's, for as long as the run's page shows. */
class OwnersLine extends HTMLElement {
  #line;

  connectedCallback() {
    this.#line = new RunLine(this.getAttribute("run"), this.closest(".workspace"));
  }

  disconnectedCallback() {
    this.#line.close();
  }
}

customElements.define("run-line", OwnersLine);
