// Creating an xterm.js terminal that agrees with the keeper's emulator.

import { Terminal } from "../../../vendor/xterm/xterm.mjs";
import { Unicode11Addon } from "../../../vendor/xterm-unicode11/addon-unicode11.mjs";
import { WebLinksAddon } from "../../../vendor/xterm-web-links/addon-web-links.mjs";
import { recall } from "../storage.js";

// At this size a cell is 8 pixels wide, so columns fall on whole pixels.
export const FONT_PX = 13.4;
const FONT = '"JetBrains Mono", "DejaVu Sans Mono", Menlo, Consolas, monospace';
const SCROLLBACK_ROWS = 10000;

// Dark in either theme: the keeper tells programs these colours, whoever is watching.
export const COLOURS = {
  background: "#0b0c0e",
  foreground: "#d7dae0",
  cursor: "#d7dae0",
  cursorAccent: "#0b0c0e",
  selectionBackground: "#33476b",
  black: "#23262d",
  red: "#f2666c",
  green: "#4cc38a",
  yellow: "#e8c468",
  blue: "#6ca6f5",
  magenta: "#c792ea",
  cyan: "#56c2d6",
  white: "#c3c8d1",
  brightBlack: "#747c8b",
  brightRed: "#ff8b8f",
  brightGreen: "#74dba8",
  brightYellow: "#f7dc8e",
  brightBlue: "#94c0ff",
  brightMagenta: "#dcb3f5",
  brightCyan: "#86dcec",
  brightWhite: "#f5f6f8",
};

const NAMED = Object.values(COLOURS).slice(-16);

/** A cell's colour for CSS: 24 bits, or an index into the palette of 256. */
export function colourOf(value, isRgb) {
  if (isRgb) return `#${value.toString(16).padStart(6, "0")}`;
  if (value < 16) return NAMED[value];
  const level = (step) => (step ? 55 + 40 * step : 0);
  const cube = [36, 6, 1].map((place) => level(Math.floor((value - 16) / place) % 6));
  const grey = 8 + 10 * (value - 232);
  return `rgb(${value < 232 ? cube : [grey, grey, grey]})`;
}

/** xterm.js has no public name for this. */
export const cursorShows = (terminal) => !terminal._core.coreService.isCursorHidden;

/** Cells are measured once, so the font must be there first. */
export const fontLoaded = () => document.fonts.load(`${FONT_PX}px ${FONT}`).catch(() => {});

export function openTerminal(element, { scrollback, onUrl }) {
  const terminal = new Terminal({
    allowProposedApi: true,
    fontFamily: FONT,
    fontSize: FONT_PX,
    linkHandler: { activate: onUrl },
    macOptionClickForcesSelection: true,
    rightClickSelectsWord: false,
    screenReaderMode: recall("screenReader") === "on",
    scrollback: scrollback ? SCROLLBACK_ROWS : 0,
    theme: COLOURS,
  });
  terminal.loadAddon(new Unicode11Addon());
  terminal.unicode.activeVersion = "11";
  terminal.loadAddon(new WebLinksAddon(onUrl));
  terminal.open(element);
  terminal.textarea.ariaLabel = "Terminal input. Control Shift L leaves it.";
  return terminal;
}

let hasGpu;

/**
 * Draw with WebGL if there is real hardware behind it. Never for tiles: a browser has about
 * 16 contexts, and takes the oldest away. Losing ours falls back to the DOM.
 */
export async function accelerate(terminal) {
  hasGpu ??= probeGpu();
  if (!hasGpu) return;
  const { WebglAddon } = await import("../../../vendor/xterm-webgl/addon-webgl.mjs");
  if (!terminal.element.isConnected) return;
  const webgl = new WebglAddon();
  webgl.onContextLoss(() => webgl.dispose());
  terminal.loadAddon(webgl);
}

function probeGpu() {
  const canvas = document.createElement("canvas");
  const gl = canvas.getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  const renderer = info ? gl.getParameter(info.UNMASKED_RENDERER_WEBGL) : "";
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return Boolean(gl) && !/SwiftShader|llvmpipe/i.test(renderer);
}
