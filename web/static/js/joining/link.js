// <join-link link="id" server="…">: a link's card. Nothing connects to a terminal before Join.

import { clearProblem, showProblem } from "../feedback.js";
import { linkRoute } from "../net/routes.js";
import { recall, remember } from "../storage.js";
import { invitationOf } from "./invitation.js";
import { isKept, keep } from "./kept.js";
import { enter, fill } from "./stage.js";

class JoinLink extends HTMLElement {
  #form;
  #leave;

  connectedCallback() {
    this.#form = this.querySelector("form");
    this.#invite().catch((error) => this.#refuse(error.message));
    window.onhashchange = () => location.reload();
  }

  disconnectedCallback() {
    this.#leave?.();
    window.onhashchange = null;
  }

  async #invite() {
    const form = this.#form;
    const [id, server] = ["link", "server"].map((name) => this.getAttribute(name));
    const link = { id, server, token: location.hash.slice(1) };
    if (!/^[\w-]+$/.test(link.token)) {
      throw new Error("This link is incomplete: the part after # is missing or damaged.");
    }
    const route = await linkRoute(link);
    const invitation = await invitationOf(link, route, (problem) => {
      showProblem(form, `${problem} This page keeps trying.`);
      return this.isConnected;
    });
    clearProblem(form);
    document.title = `${invitation.name} · Conductor`;
    fill(form, invitation);
    form.querySelector("fieldset").hidden = false;
    form.querySelector("[data-sealed]").hidden = !route.sealed;
    const { name } = form.elements;
    name.value = recall("name") ?? "";
    name.focus();
    form.onsubmit = (event) => {
      event.preventDefault();
      const guest = { token: link.token, name: name.value.trim() };
      remember("name", guest.name);
      keep(link, invitation);
      const left = (problem) => problem && this.#refuse(problem);
      this.#leave = enter(form.parentElement, invitation, { guest, route }, left);
    };
    if (isKept(link) && name.value) form.requestSubmit();
  }

  #refuse(message) {
    this.#form.querySelector("fieldset").hidden = true;
    showProblem(this.#form, message);
  }
}

customElements.define("join-link", JoinLink);
