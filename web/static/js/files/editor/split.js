// The bar between the editor and the terminal. The style sheet keeps each at its least height.

import { recall, remember } from "../../storage.js";

const DEFAULT_SHARE = 0.55;
const KEY_STEP = 0.05;

export function makeSplit(bar, editor) {
  const room = () => editor.parentElement.clientHeight;
  const show = (share) => {
    editor.style.setProperty("--share", share);
    bar.ariaValueNow = Math.round(100 * share);
  };
  const choose = (share) => {
    show(Math.min(Math.max(share, 0), 1));
    show(editor.offsetHeight / room()); // as far as it could go
    remember("split", editor.offsetHeight / room());
  };

  show(Number(recall("split")) || DEFAULT_SHARE);
  bar.onpointerdown = (press) => {
    press.preventDefault();
    bar.setPointerCapture(press.pointerId);
    const start = editor.offsetHeight - press.clientY;
    bar.onpointermove = ({ clientY }) => choose((start + clientY) / room());
  };
  bar.onlostpointercapture = () => Object.assign(bar, { onpointermove: null });
  bar.ondblclick = () => choose(DEFAULT_SHARE);
  bar.onkeydown = ({ key }) => {
    const step = { ArrowUp: -KEY_STEP, ArrowDown: KEY_STEP }[key];
    if (step) choose(editor.offsetHeight / room() + step);
  };
}
