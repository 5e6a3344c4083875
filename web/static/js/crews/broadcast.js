// <run-broadcast run="id">: counts whom a line will reach, and keeps the ticks from tab to tab.

const leftOut = new Set(); // "run/member"

class RunBroadcast extends HTMLElement {
  connectedCallback() {
    this.#show();
    this.addEventListener("htmx:after:swap", () => this.#show());
    this.addEventListener("change", ({ target }) => {
      if (target.name !== "to") return;
      if (target.checked) leftOut.delete(this.#key(target));
      else leftOut.add(this.#key(target));
      this.#show();
    });
    this.addEventListener("htmx:before:response", ({ detail: { ctx } }) => {
      const line = this.querySelector("[name=text]");
      if (ctx.response.status < 300 && line.value === ctx.request.body.get("text")) line.value = "";
    });
  }

  #key(tick) {
    return `${this.getAttribute("run")}/${tick.value}`;
  }

  #show() {
    for (const tick of this.querySelectorAll("[name=to]")) {
      tick.checked = !leftOut.has(this.#key(tick));
    }
    const count = (reach) => this.querySelectorAll(`:checked[data-reach=${reach}]`).length;
    const skipped = count("asks") ? `, skip ${count("asks")} waiting` : "";
    this.querySelector("[data-part=count]").textContent = `Send to ${count("reached")}${skipped}`;
    this.querySelector("button").disabled = !count("reached");
  }
}

customElements.define("run-broadcast", RunBroadcast);
