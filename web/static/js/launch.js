// The Launch dialog: directory completion, the fields that depend on the agent, and its host.

import { toast } from "./feedback.js";
import { isComposing } from "./keys.js";
import { list, nameOf, onUpdate } from "./sidebar/rows.js";

/** A text field with a list of directories that the server fills as it is typed in. */
class PathField extends HTMLElement {
  #input;
  #list;
  #browsing = false;

  connectedCallback() {
    this.#input = this.querySelector("input");
    this.#list = this.querySelector("[role=listbox]");
    this.#list.addEventListener("htmx:after:settle", () => {
      this.#show(document.activeElement === this.#input && this.#list.childElementCount > 0);
    });
    this.#list.addEventListener("mousedown", (event) => event.preventDefault()); // keeps the focus
    this.#list.addEventListener("click", ({ target }) => this.#take(target.closest("[data-path]")));
    this.querySelector("button").addEventListener("click", () => this.#browse());
    this.#input.addEventListener("keydown", (event) => this.#onKey(event));
    this.#input.addEventListener("input", () => this.#select(null));
    this.#input.addEventListener("blur", () => {
      this.#browsing = false;
      this.#show(false);
    });
  }

  get #selected() {
    return this.#list.querySelector("[aria-selected=true]");
  }

  #onKey(event) {
    if (isComposing(event)) return;
    const options = [...this.#list.querySelectorAll("[data-path]")];
    if (this.#list.hidden) {
      if (event.key === "ArrowDown") this.#input.click();
      return;
    }
    const index = options.indexOf(this.#selected);
    if (event.key === "ArrowDown") this.#select(options[index + 1]);
    else if (event.key === "ArrowUp") this.#select(index < 0 ? options.at(-1) : options[index - 1]);
    else if (["Enter", "Tab"].includes(event.key) && this.#selected) this.#take(this.#selected);
    else if (event.key === "Escape") this.#show(false);
    else {
      if (event.key === "Enter") this.#show(false); // what was typed stands
      return;
    }
    event.preventDefault();
  }

  #select(option) {
    this.#selected?.removeAttribute("aria-selected");
    option?.setAttribute("aria-selected", "true");
    option?.scrollIntoView({ block: "nearest" });
    this.#input.setAttribute("aria-activedescendant", option?.id ?? "");
  }

  #take(option) {
    if (!option) return;
    this.#input.value = option.dataset.path.replace(/\/?$/, "/");
    this.#input.dispatchEvent(new Event("change", { bubbles: true }));
    this.#show(false);
    if (this.#browsing) this.#input.click();
  }

  /** Each directory that is taken then shows those inside it. */
  #browse() {
    this.#input.focus();
    this.#browsing = true;
    this.#input.click();
  }

  #show(shown) {
    this.#select(null);
    this.#list.hidden = !shown;
    this.#input.ariaExpanded = shown;
  }
}

customElements.define("path-field", PathField);

function fitFieldsToAgent() {
  const form = document.querySelector("form.launch");
  if (!form) return;
  const here = form.elements.where.value === "computer";
  const takesNone = Boolean(form.querySelector(":checked[data-no-arguments]"));
  form.elements.arguments.disabled = takesNone && !here;
  form.elements.yolo.disabled = Boolean(form.querySelector(":checked[data-no-yolo]"));
  form.querySelector("[type=submit]").disabled =
    here || !form.querySelector(":checked[data-installed]");
}

const hostedItems = () => [...list.querySelectorAll("[data-is~=hosted][data-is~=live]")];
let hostedBefore = hostedItems().map(({ id }) => id);

/** The command that the dialog shows has been run. */
function closeForNewHost() {
  const arrived = hostedItems().find(({ id }) => !hostedBefore.includes(id));
  hostedBefore = hostedItems().map(({ id }) => id);
  const form = document.querySelector("form.launch");
  if (!arrived || form?.elements.where.value !== "computer") return;
  form.closest("dialog").close();
  toast(`${nameOf(arrived)} has connected`);
}

onUpdate(closeForNewHost);
document.addEventListener("change", fitFieldsToAgent);
document.addEventListener("input", ({ target }) => {
  const form = target.closest("form.launch");
  if (form?.elements.where.value !== "computer") return;
  fitFieldsToAgent();
  form.querySelector(".host-command").dispatchEvent(new Event("stale"));
});
document.addEventListener("htmx:after:settle", fitFieldsToAgent);
