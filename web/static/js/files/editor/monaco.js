// Monaco, set up once: its style sheet, worker, themes and the languages that it lacks.

import * as monaco from "../../../../vendor/monaco/monaco.js";
import { baseName } from "../words.js";

const vendored = (name) => new URL(`../../../../vendor/monaco/${name}`, import.meta.url).href;

const THEMES = {
  dark: {
    base: "vs-dark",
    tokens: {
      comment: "7f8898",
      keyword: "6ca6f5",
      string: "4cc38a",
      number: "c792ea",
      type: "56c2d6",
      tag: "6ca6f5",
    },
    colors: {
      "editor.background": "#0b0c0e",
      "editor.foreground": "#d7dae0",
      "editor.lineHighlightBackground": "#ffffff08",
      "editor.selectionBackground": "#33476b",
      "editorLineNumber.foreground": "#747c8b",
      "editorWidget.background": "#1e2128",
      "diffEditor.insertedLineBackground": "#4cc38a1c",
      "diffEditor.insertedTextBackground": "#4cc38a26",
      "diffEditor.removedLineBackground": "#f2666c1c",
      "diffEditor.removedTextBackground": "#f2666c2e",
      "diffEditor.unchangedRegionBackground": "#16181d",
    },
  },
  light: {
    base: "vs",
    tokens: {
      comment: "667085",
      keyword: "1f5ac2",
      string: "14713f",
      number: "8038b8",
      type: "0b6b80",
      tag: "1f5ac2",
    },
    colors: {
      "editor.foreground": "#191c22",
      "editor.lineHighlightBackground": "#191c2208",
      "editorLineNumber.foreground": "#6b7384",
      "diffEditor.insertedLineBackground": "#1c8f581a",
      "diffEditor.insertedTextBackground": "#1c8f5826",
      "diffEditor.removedLineBackground": "#c0262d14",
      "diffEditor.removedTextBackground": "#c0262d26",
    },
  },
};

// By extension or whole name: near enough to be worth the colours.
const LIKE = {
  ".toml": "ini",
  ".cfg": "ini",
  ".conf": "ini",
  ".env": "ini",
  ".service": "ini",
  ".svg": "xml",
  ".vue": "html",
  ".svelte": "html",
  ".zsh": "shell",
  ".mk": "shell",
  makefile: "shell",
  ".gitignore": "shell",
};

// Monaco's own JSON comes only with its language server.
monaco.languages.register({ id: "json", extensions: [".json", ".jsonc", ".jsonl", ".ipynb"] });
monaco.languages.setLanguageConfiguration("json", { brackets: ["{}", "[]"].map((b) => [...b]) });
monaco.languages.setMonarchTokensProvider("json", {
  tokenizer: {
    root: [
      [/"(?:[^"\\]|\\.)*"(?=\s*:)/, "type"],
      [/"(?:[^"\\]|\\.)*"/, "string"],
      [/-?\d[\d.eE+-]*/, "number"],
      [/\b(?:true|false|null)\b/, "keyword"],
      [/\/\/.*/, "comment"],
    ],
  },
});

globalThis.MonacoEnvironment = {
  getWorker: () => new Worker(vendored("worker.js"), { type: "module" }),
};

for (const [name, { base, tokens, colors }] of Object.entries(THEMES)) {
  const rules = Object.entries(tokens).map(([token, foreground]) => ({ token, foreground }));
  // Brackets stay plain: their first colour is all but amber.
  for (const depth of [1, 2, 3]) {
    colors[`editorBracketHighlight.foreground${depth}`] = colors["editor.foreground"];
  }
  monaco.editor.defineTheme(name, { base, inherit: true, rules, colors });
}
const root = document.documentElement;
const followTheme = () => monaco.editor.setTheme(root.dataset.theme === "light" ? "light" : "dark");
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-theme"] });
followTheme();

await new Promise((resolve) => {
  const sheet = {
    rel: "stylesheet",
    href: vendored("monaco.css"),
    onload: resolve,
    onerror: resolve,
  };
  document.head.prepend(Object.assign(document.createElement("link"), sheet));
});

function languageOf(path, text) {
  const name = baseName(path).toLowerCase();
  const firstLine = text.slice(0, 200).split("\n")[0];
  const tests = [
    ({ filenames }) => filenames?.some((each) => each.toLowerCase() === name),
    ({ extensions }) => extensions?.some((each) => name.endsWith(each)),
    (language) => language.firstLine && new RegExp(language.firstLine).test(firstLine),
  ];
  const known = tests.map((test) => monaco.languages.getLanguages().find(test)).find(Boolean);
  const script = /^#!.*\b(ba|z)?sh\b/.test(firstLine) ? "shell" : "plaintext";
  return known?.id ?? LIKE[name.replace(/^.*\./, ".")] ?? script;
}

export function newModel(path, text) {
  const model = monaco.editor.createModel("", languageOf(path, text));
  model.setValue(text);
  model.setEOL(monaco.editor.EndOfLineSequence.LF);
  model.detectIndentation(true, 4);
  return model;
}

export const textIn = (model) => model.getValue(monaco.editor.EndOfLinePreference.LF, true);

/** As one edit of the lines that differ, so that the cursor and the view stay where they are. */
export function setText(model, text) {
  const [before, after] = [model.getLinesContent(), text.split("\n")];
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter - 1 && before[head] === after[head]) head += 1;
  while (head + tail < shorter - 1 && before.at(-1 - tail) === after.at(-1 - tail)) tail += 1;
  const last = before.length - tail;
  const range = new monaco.Range(head + 1, 1, last, model.getLineMaxColumn(last));
  const lines = after.slice(head, after.length - tail).join("\n");
  if (model.getValueInRange(range) === lines) return;
  model.pushStackElement();
  model.pushEditOperations(null, [{ range, text: lines }], () => null);
  model.pushStackElement();
}

export { monaco };
