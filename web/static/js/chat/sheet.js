// On a phone the inspector is a sheet. Its handle drags it to full height, or away.

const root = document.documentElement;

document.addEventListener("pointerdown", (press) => {
  const handle = press.target.closest(".sheet-handle");
  if (!handle) return;
  const sheet = handle.parentElement;
  const room = sheet.parentElement.clientHeight;
  const start = sheet.offsetHeight + press.clientY;
  const share = ({ clientY }) => Math.min((start - clientY) / room, 1);
  handle.setPointerCapture(press.pointerId);
  handle.onpointermove = (move) => sheet.style.setProperty("--share", share(move));
  handle.onpointerup = handle.onpointercancel = (release) => {
    handle.onpointermove = null;
    if (share(release) > 0.8) sheet.style.setProperty("--share", 1);
    else sheet.style.removeProperty("--share");
    if (share(release) < 0.45) root.dataset.inspector = "closed";
  };
});
