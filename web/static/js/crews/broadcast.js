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
    // The line leaves the field at once, so that a second Enter cannot send it again.
    const line = this.querySelector("[name=text]");
    this.addEventListener("htmx:before:request", ({ detail: { ctx } }) => {
      const sent = ctx.request.body.get("text");
      if (line.value.startsWith(sent)) line.value = line.value.slice(sent.length);
    });
    this.addEventListener("htmx:finally:request", ({ detail: { ctx } }) => {
      if (ctx.response?.raw.ok) return;
      line.value = `${ctx.request.body.get("text")} ${line.value}`.trimEnd();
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
