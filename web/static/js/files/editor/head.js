// The line above the text: the breadcrumb, remarks, the position, and the tab's buttons.

import { copy } from "../../clipboard.js";
import { say, toast } from "../../feedback.js";
import { drawRows, stamp } from "../drawing.js";
import { baseName, foldersTo, legible } from "../words.js";

export class Head {
  #editor;
  #parts;

  constructor(editor, parts) {
    [this.#editor, this.#parts] = [editor, parts];
    parts.crumbs.onclick = ({ target }) => {
      const { item } = target.closest("li") ?? {};
      if (item && editor.front.path) editor.files.reveal(item.key);
    };
    parts.actions.onclick = ({ target }) => this.#actions[target.closest("button")?.name]?.();
  }

  get #actions() {
    const { front, comments, stage } = this.#editor;
    return {
      comment: comments.target && (() => comments.begin("comment")),
      find: stage.editor && (() => stage.editor.trigger("button", "actions.find")),
      copy: front.path && (async () => (await copy(front.path)) && toast("Path copied")),
      ...front.actions,
    };
  }

  draw() {
    const { front, files } = this.#editor;
    const { crumbs, remarks, actions } = this.#parts;
    const steps = front.path ? [...foldersTo(front.path), front.path] : [];
    const top = { key: "", name: front.wanted.url ?? files.about.root };
    const items = [top, ...steps.filter(Boolean).map((key) => ({ key, name: baseName(key) }))];
    drawRows(crumbs, items, ({ name }) => {
      const crumb = stamp("crumb");
      crumb.name.textContent = crumb.name.title = legible(name);
      return crumb.root;
    });
    const pills = front.remarks.filter(Boolean).map(([key, title]) => ({ key, title }));
    drawRows(remarks, pills, ({ key, title }) =>
      Object.assign(stamp("remark").root, { textContent: key, title }),
    );
    const offered = this.#actions;
    for (const button of actions.children) button.hidden = !offered[button.name];
    this.drawPosition();
  }

  drawPosition() {
    const at = this.#editor.stage.editor?.getPosition();
    say(this.#parts.position, at && `Ln ${at.lineNumber}, Col ${at.column}`);
  }
}
