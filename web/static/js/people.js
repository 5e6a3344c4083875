// <people-list>: who is on the session whose terminal is on the same page.

const TYPING_SHOWN_MS = 3000;

/** One entry for each person, however many windows they have open. */
function byPerson(viewers) {
  const people = new Map();
  for (const { viewer, ...person } of viewers) {
    const key = JSON.stringify(person);
    if (!people.has(key)) people.set(key, { ...person, windows: [] });
    people.get(key).windows.push(viewer);
  }
  return [...people.values()];
}

function details({ owner, role, link, windows }) {
  const words = [owner ? "Owner" : `${role === "view" ? "View" : "Control"} link`, link];
  if (windows.length > 1) words.push(`${windows.length} windows`);
  return words.filter(Boolean).join(" · ");
}

export function initialsOf(name) {
  const words = name.split(/\s+/).slice(0, 2);
  return words
    .map((word) => [...word][0] ?? "")
    .join("")
    .toUpperCase();
}

class PeopleList extends HTMLElement {
  #typing = new Map(); // viewer id -> their row's pill
  #timers = new Map();

  connectedCallback() {
    const page = this.closest(".workspace");
    page.addEventListener("session:people", ({ detail }) => this.#show(detail));
    page.addEventListener("session:typing", ({ detail }) => this.#showTyping(detail.viewer));
  }

  #show({ people: viewers, self }) {
    const people = byPerson(viewers);
    this.#typing.clear();
    this.querySelector("ul").replaceChildren(...people.map((person) => this.#row(person, self)));
    this.closest("aside").querySelector("[data-people-count]").textContent = people.length || "";
  }

  #row(person, self) {
    const row = this.querySelector("template").content.cloneNode(true);
    const part = (name) => row.querySelector(`[data-part=${name}]`);
    part("initials").textContent = initialsOf(person.name);
    part("name").textContent = person.windows.includes(self) ? `${person.name} (you)` : person.name;
    part("details").textContent = details(person);
    for (const viewer of person.windows) this.#typing.set(viewer, part("typing"));
    return row;
  }

  #showTyping(viewer) {
    const pill = this.#typing.get(viewer);
    if (!pill) return;
    pill.hidden = false;
    clearTimeout(this.#timers.get(viewer));
    const hide = () => {
      pill.hidden = true;
      this.#timers.delete(viewer);
    };
    this.#timers.set(viewer, setTimeout(hide, TYPING_SHOWN_MS));
  }
}

customElements.define("people-list", PeopleList);
