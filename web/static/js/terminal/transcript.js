// What a headless session shows in its terminal's place: prompts, messages, tool calls and results.

const NEAR_THE_END_PX = 40;
const OUTPUT_PREVIEW_LINES = 4;

const FENCE = /^```.*\n([\s\S]*?)(?:^```[ \t]*$\n?|(?![\s\S]))/m;
const INLINE = /(`[^`\n]+`|\*\*[^*\n]+\*\*|^#{1,4} .+$)/m;

function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

function inline(text) {
  return text.split(INLINE).map((piece, index) => {
    if (index % 2 === 0) return piece;
    if (piece.startsWith("`")) return element("code", piece.slice(1, -1));
    return element("strong", piece.replace(/^#+ |^\*\*|\*\*$/g, ""));
  });
}

/** Code, bold and headings, as agents write them. It all stays text: nothing becomes a link. */
function formatted(text) {
  return text
    .split(FENCE)
    .flatMap((piece, index) => (index % 2 ? element("pre", piece.trimEnd()) : inline(piece)));
}

function output(text) {
  const lines = text.split("\n");
  const rest = lines.splice(OUTPUT_PREVIEW_LINES + (lines.length === OUTPUT_PREVIEW_LINES + 1));
  const preview = element("pre", lines.join("\n"));
  if (!rest.length) return [preview];
  const more = element("summary", `${rest.length} more lines`);
  return [preview, element("details", more, element("pre", rest.join("\n")))];
}

const CONTENTS = {
  prompt: ({ title, text }) => [element("small", title), element("p", ...formatted(text))],
  text: ({ text }) => formatted(text),
  tool: ({ title, text }) => [element("strong", title), element("code", text)],
  output: ({ text }) => (text ? output(text) : []),
  notice: ({ text }) => [text],
  end: ({ title, text }) => [element("strong", title), text],
};

export class Transcript {
  #scroller;
  #list;
  #rows = new Map();
  #unconfirmed = new Set(); // drawn before the snapshot that is now coming
  #following = true;

  constructor(scroller) {
    this.#scroller = scroller;
    this.#list = scroller.querySelector("ol");
    scroller.addEventListener("scroll", () => {
      const below = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
      this.#following = below < NEAR_THE_END_PX;
    });
    new ResizeObserver(() => this.#follow()).observe(scroller);
  }

  /** A snapshot keeps what it confirms, and with that the scroll position and any selection. */
  beforeSnapshot() {
    this.#unconfirmed = new Set(this.#rows.keys());
  }

  afterSnapshot() {
    for (const key of this.#unconfirmed) {
      this.#rows.get(key).node.remove();
      this.#rows.delete(key);
    }
    this.#unconfirmed.clear();
  }

  show(entries) {
    for (const entry of entries.filter(({ kind }) => Object.hasOwn(CONTENTS, kind))) {
      const key = `${entry.turn}.${entry.index}`;
      const row = this.#rows.get(key) ?? { node: this.#list.appendChild(element("li")) };
      this.#rows.set(key, row);
      this.#unconfirmed.delete(key);
      if (row.kind === entry.kind && row.text === entry.text) continue;
      Object.assign(row, { kind: entry.kind, text: entry.text });
      row.node.dataset.kind = entry.kind;
      row.node.toggleAttribute("data-failed", entry.failed);
      row.node.replaceChildren(...CONTENTS[entry.kind](entry));
    }
    this.#follow();
  }

  #follow() {
    if (this.#following) this.#scroller.scrollTop = this.#scroller.scrollHeight;
  }
}
