// A finger cannot drag a selection. So a tap on a number takes its line, and the next one a range.

import { monaco } from "./monaco.js";

const TAP_PX = 10;

export function selectByTapping(editor) {
  const host = editor.getContainerDomNode();
  let pressedAt;
  host.onpointerdown = ({ clientY }) => {
    pressedAt = clientY;
  };
  host.addEventListener("touchend", (event) => {
    const [{ clientX, clientY }] = event.changedTouches;
    const { type, position } = editor.getTargetAtClientPoint(clientX, clientY) ?? {};
    const onNumber = type === monaco.editor.MouseTargetType.GUTTER_LINE_NUMBERS;
    if (!onNumber || Math.abs(clientY - pressedAt) > TAP_PX) return;
    event.preventDefault(); // or a mouse's press follows, sooner or later, and selects otherwise
    editor.focus();
    const before = editor.getSelection();
    const grows = !before.isEmpty() && before.startLineNumber === before.endLineNumber;
    const lines = [position.lineNumber, grows ? before.startLineNumber : position.lineNumber];
    const last = Math.max(...lines);
    const end = editor.getModel().getLineMaxColumn(last);
    // After Monaco has put the cursor there.
    setTimeout(() => editor.setSelection(new monaco.Range(Math.min(...lines), 1, last, end)));
  });
}
