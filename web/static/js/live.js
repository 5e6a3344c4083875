// The tab's one socket for page updates. Regions are morphed, which keeps focus, scroll and text.

import htmx from "../../vendor/htmx/htmx.esm.min.js";
import { lastEvent, onEvents } from "./alerts.js";
import { followLooking } from "./app/looking.js";
import { FrameSocket } from "./net/socket.js";
import { currentView } from "./page.js";
import { goToSignIn, signInKey } from "./server.js";

const STAND_IN = /<\w+ id="([^"]+)" data-unchanged><\/\w+>/g;

const away = document.getElementById("away");
const outlines = new Map(); // by region, with a stand-in for each row or tile: see pages/pieces.py
let serial = 0;

// One that is as it was keeps its stand-in.
htmx.registerExtension("pieces", {
  htmx_before_morph_node: (_, { newNode }) => !newNode.hasAttribute?.("data-unchanged"),
});

const socket = new FrameSocket("/ws/page", {
  hello: () => ({ key: signInKey() }),
  open: watchView,
  control(message) {
    if (message.t === "events") onEvents(message);
    if (message.t !== "regions") return;
    away.hidden = true;
    if (message.serial !== serial) return; // drawn for a page that we have left
    const focused = document.activeElement;
    const { html, pieces = {} } = message;
    for (const [id, outline] of Object.entries(html)) outlines.set(id, outline);
    for (const id of Object.keys({ ...html, ...pieces })) redraw(id, pieces[id]);
    // Without moveBefore, as in Safari, an element that moves loses the focus.
    if (document.activeElement === document.body) focused?.focus({ preventScroll: true });
  },
  down({ final }) {
    if (final) goToSignIn();
    else away.hidden = false;
  },
});

const tellLooking = followLooking((look) => socket.control("looking", look));

function redraw(id, pieces = {}) {
  const target = document.getElementById(id);
  if (!target) return;
  const text = outlines.get(id).replace(STAND_IN, (standIn, name) => pieces[name] ?? standIn);
  htmx.swap({ sourceElement: target, target, text, swap: "innerMorph" });
}

/** Tell the server what this tab now shows. */
export function watchView() {
  const view = currentView();
  view.sharing = document.querySelector("[data-sharing]")?.dataset.sharing ?? "";
  view.conflicts = document.querySelector("[data-conflicts]")?.dataset.conflicts ?? "";
  serial += 1;
  outlines.clear();
  socket.control("watch", { view, serial, lastEvent: lastEvent(), pieces: true });
  tellLooking();
}
