// <local-time at="ISO 8601">: a moment in the reader's own time zone.

const TIME = { hour: "2-digit", minute: "2-digit" };
const DAY = { day: "numeric", month: "short" };

class LocalTime extends HTMLElement {
  static observedAttributes = ["at"];

  attributeChangedCallback(_name, _before, at) {
    const moment = new Date(at);
    const today = moment.toDateString() === new Date().toDateString();
    this.textContent = moment.toLocaleString([], today ? TIME : { ...DAY, ...TIME });
  }
}

customElements.define("local-time", LocalTime);
