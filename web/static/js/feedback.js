// Telling the person what happened, as near as possible to where it did.

const TOAST_MS = 2500;
const MS_A_CHARACTER = 70;
const PROBLEM_TOAST_MS = 8000;

let hiding;

export function toast(message, { problem = false } = {}) {
  const element = document.getElementById("toast");
  element.textContent = message;
  element.classList.toggle("failed", problem);
  // Shown anew each time, to rise above a dialog that has opened since.
  element.hidePopover();
  element.showPopover();
  const toRead = Math.max(TOAST_MS, message.length * MS_A_CHARACTER);
  clearTimeout(hiding);
  hiding = setTimeout(() => element.hidePopover(), problem ? PROBLEM_TOAST_MS : toRead);
}

/** Hidden while it has nothing to say. The same words again would end a selection of them. */
export function say(element, words) {
  if (element.textContent !== (words ?? "")) element.textContent = words ?? "";
  element.toggleAttribute("hidden", !words);
}

const slotNear = (element) =>
  element.closest?.("dialog[open], .card, [data-problems]")?.querySelector("[role=alert]");

export function showProblem(source, message) {
  const slot = slotNear(source);
  if (slot)
    Object.assign(slot, { textContent: message, hidden: false }).scrollIntoView({
      block: "nearest",
    });
  else toast(message, { problem: true });
}

export function clearProblem(source) {
  const slot = slotNear(source);
  if (slot) slot.hidden = true;
}
