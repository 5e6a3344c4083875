// <crew-graph>: opening a member, and in the editor dragging from one member to its follower.

class CrewGraph extends HTMLElement {
  connectedCallback() {
    this.ondblclick = ({ target }) => target.closest("button") || this.#open(target);
    this.onkeydown = ({ key, target }) => {
      if (key === "Enter" && target.matches(".node")) this.#open(target);
    };
    this.onpointerdown = (event) => {
      if (event.target.matches(".handle.out")) this.#drag(event);
    };
  }

  #open(inside) {
    inside.closest(".node")?.querySelector(".expand")?.click();
  }

  #point({ clientX, clientY }) {
    const { left, top, width } = this.getBoundingClientRect();
    const zoom = width / this.offsetWidth;
    return `${(clientX - left) / zoom},${(clientY - top) / zoom}`;
  }

  #drag(press) {
    press.preventDefault();
    const handle = press.target;
    const start = this.#point(press);
    const draw = (path) => this.querySelector(".dragged").setAttribute("d", path);
    handle.setPointerCapture(press.pointerId);
    handle.onpointermove = (move) => draw(`M${start} L${this.#point(move)}`);
    handle.onlostpointercapture = () => {
      handle.onpointermove = handle.onpointerup = null;
      draw("");
    };
    handle.onpointerup = ({ clientX, clientY }) => {
      const under = document.elementFromPoint(clientX, clientY);
      const [leader, follower] = [handle, under].map(
        (each) => each?.closest(".node")?.dataset.node,
      );
      if (!follower || under === handle) return;
      const detail = `link ${leader} ${follower}`;
      this.dispatchEvent(new CustomEvent("crew:edit", { bubbles: true, detail }));
    };
  }
}

customElements.define("crew-graph", CrewGraph);
