// The tab's one socket for page updates. Regions are morphed, which keeps focus, scroll and text.

import htmx from "../../vendor/htmx/htmx.esm.min.js";
import { lastEvent, onEvents } from "./alerts.js";
import { followLooking } from "./app/looking.js";
import { FrameSocket } from "./net/socket.js";
import { currentView } from "./page.js";
import { goToSignIn, signInKey } from "./server.js";

const away = document.getElementById("away");
let serial = 0;

// A row or a tile that is as it was comes as an empty stand-in: see pages/pieces.py.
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
    for (const [id, text] of Object.entries(message.html)) {
      const target = document.getElementById(id);
      if (target) htmx.swap({ sourceElement: target, target, text, swap: "innerMorph" });
    }
    // Without moveBefore, as in Safari, an element that moves loses the focus.
    if (document.activeElement === document.body) focused?.focus({ preventScroll: true });
  },
  down({ final }) {
    if (final) goToSignIn();
    else away.hidden = false;
  },
});

const tellLooking = followLooking((look) => socket.control("looking", look));

/** Tell the server what this tab now shows. */
export function watchView() {
  const view = currentView();
  view.sharing = document.querySelector("[data-sharing]")?.dataset.sharing ?? "";
  view.conflicts = document.querySelector("[data-conflicts]")?.dataset.conflicts ?? "";
  serial += 1;
  socket.control("watch", { view, serial, lastEvent: lastEvent(), brief: true });
  tellLooking();
}
