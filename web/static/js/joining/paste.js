// <paste-invite>: joining with no server between, by sending one blob and getting one back.

import { clearProblem, showProblem } from "../feedback.js";
import { Peer } from "../net/direct.js";
import { request } from "../server.js";
import { recall, remember } from "../storage.js";
import { pack, unpackAnswer } from "./blobs.js";
import { enter } from "./stage.js";

const CONNECT_MS = 30000;
const NO_PATH =
  "No direct path formed. Between two networks, both Conductors need a STUN server (iceServers). " +
  "A carrier's or an office's network on either side needs a switchyard.";

class PasteInvite extends HTMLElement {
  #form;
  #peer;

  connectedCallback() {
    const form = this.querySelector("form");
    this.#form = form;
    form.elements.name.value = recall("name") ?? "";
    form.elements.make.onclick = () => this.#attempt(() => this.#make());
    form.onsubmit = (event) => {
      event.preventDefault();
      this.#attempt(() => this.#connect());
    };
  }

  async #attempt(work) {
    clearProblem(this.#form);
    const buttons = [...this.#form.querySelectorAll(".button.primary")];
    for (const button of buttons) button.disabled = true;
    await work().catch((error) => showProblem(this.#form, error.message));
    for (const button of buttons) button.disabled = false;
  }

  async #make() {
    this.#peer?.close();
    this.#peer = new Peer((await request("/api/ice")).iceServers);
    const invite = await pack({ type: "offer", sdp: await this.#peer.offer() });
    this.#form.elements.invite.value = invite;
    this.querySelector("[data-copy]").dataset.copy = invite;
    this.#step("exchange");
  }

  async #connect() {
    const { answer, name } = this.#form.elements;
    const invitation = await unpackAnswer(answer.value);
    const peer = this.#peer;
    await peer.accept(invitation.sdp).catch(() => {
      throw new Error("That answer does not fit this invite.");
    });
    const opened = await new Promise((resolve) => {
      peer.listen({ open: () => resolve(true), close: () => resolve(false) });
      setTimeout(resolve, CONNECT_MS, false);
    });
    answer.value = "";
    this.#step("start"); // an invite works once
    if (!opened) throw new Error(NO_PATH);
    remember("name", name.value.trim());
    const route = { open: (_path, on) => peer.listen(on), once: true, paths: {} };
    const left = (problem) => problem && showProblem(this.#form, problem);
    enter(
      this.#form.parentElement,
      invitation,
      { guest: { name: name.value.trim() }, route },
      left,
    );
  }

  #step(name) {
    for (const step of this.#form.querySelectorAll("[data-step]"))
      step.hidden = step.dataset.step !== name;
  }
}

customElements.define("paste-invite", PasteInvite);
