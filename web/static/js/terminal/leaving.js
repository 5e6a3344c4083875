// The way out of a terminal for someone without a mouse, since the program takes Tab.

/** Puts the focus on the terminal's tile or frame. Tab then passes the terminal by. */
export function leave(textarea) {
  const frame = textarea.closest(".tile") ?? textarea.closest("session-terminal");
  const borrowed = !frame.hasAttribute("tabindex");
  const over = new AbortController();
  const onMove = ({ relatedTarget: next }) => {
    const position = frame.contains(next) && textarea.compareDocumentPosition(next);
    if (position & Node.DOCUMENT_POSITION_PRECEDING) return;
    over.abort();
    textarea.tabIndex = 0;
    if (borrowed) frame.removeAttribute("tabindex");
  };
  const onKey = (event) => {
    if (!borrowed || event.key !== "Enter" || event.target !== frame) return;
    event.preventDefault();
    textarea.focus();
  };

  if (borrowed) frame.tabIndex = -1;
  textarea.tabIndex = -1;
  HTMLElement.prototype.focus.call(frame); // <session-terminal> has a focus() that leads back in
  frame.addEventListener("focusout", onMove, { signal: over.signal });
  frame.addEventListener("keydown", onKey, { signal: over.signal });
}
