// <local-time at="ISO 8601">: a moment in the reader's own time zone.

const TIME = { hour: "2-digit", minute: "2-digit" };
const SECONDS = { ...TIME, second: "2-digit" };
const DAY = { day: "numeric", month: "short" };

class LocalTime extends HTMLElement {
  static observedAttributes = ["at"];

  attributeChangedCallback(_name, _before, at) {
    const moment = new Date(at);
    const today = moment.toDateString() === new Date().toDateString();
    const format = today ? TIME : { ...DAY, ...TIME };
    this.textContent = moment.toLocaleString([], this.hasAttribute("seconds") ? SECONDS : format);
  }
}

customElements.define("local-time", LocalTime);
