// <tab-list>: buttons that each show the panel they control. The choice is remembered.

import { recall, remember } from "./storage.js";

const panelId = (tab) => tab.getAttribute("aria-controls");

class TabList extends HTMLElement {
  connectedCallback() {
    const tabs = [...this.children];
    this.#choose(tabs.find((tab) => panelId(tab) === recall("tab")) ?? tabs[0]);
    this.onclick = ({ target }) => this.#choose(target.closest("[role=tab]"));
    this.onkeydown = ({ key, target }) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
      if (!step) return;
      const next = tabs.at((tabs.indexOf(target) + step) % tabs.length);
      this.#choose(next);
      next.focus();
    };
  }

  #choose(chosen) {
    if (!chosen) return;
    for (const tab of this.children) {
      tab.ariaSelected = tab === chosen;
      tab.tabIndex = tab === chosen ? 0 : -1;
      this.parentElement.querySelector(`#${panelId(tab)}`).hidden = tab !== chosen;
    }
    remember("tab", panelId(chosen));
  }
}

customElements.define("tab-list", TabList);
