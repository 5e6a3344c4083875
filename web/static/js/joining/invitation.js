// Asking what a link leads to. Nothing of a terminal is in the answer.

import { ownRoute } from "../net/routes.js";
import { FrameSocket } from "../net/socket.js";
import { request } from "../server.js";

const UNREACHABLE = "That server cannot be reached, or does not let pages of this one join.";

/**
 * Fails with an Error whose `final` says that the link will never work. Until then `waiting` is
 * told why it does not work yet, and returns whether to go on trying.
 */
export function invitationOf({ id, token }, route, waiting) {
  if (route === ownRoute) {
    const headers = { Authorization: `Bearer ${token}` };
    return request(`/api/join/${encodeURIComponent(id)}`, { headers });
  }
  return new Promise((resolve, reject) => {
    let problem = UNREACHABLE;
    const handlers = {
      hello: () => ({ token }),
      control(message) {
        if (message.t === "error") problem = message.message;
        if (message.t !== "invitation") return;
        socket.close();
        resolve(message);
      },
      down({ final }) {
        if (!final && waiting(problem)) return;
        socket.close();
        reject(Object.assign(new Error(problem), { final }));
      },
    };
    const socket = new FrameSocket("/ws/join", handlers, route);
  });
}
