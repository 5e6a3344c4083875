// Ways to a session. A route's open(path, on) gives a pipe, which has send(frame) and close().
// The pipe calls on.open(), then on.frame(bytes), and on.close(code) unless it was told to close.

import { serverIsBack, url } from "../server.js";
import { sealed, tagOf } from "./seal.js";

const PUBLISHED = /^([0-9a-f]{32})\.[0-9a-f]{8}$/;

function socketPipe(address, on) {
  const socket = new WebSocket(address.replace("http", "ws"));
  socket.binaryType = "arraybuffer";
  socket.onopen = () => on.open();
  socket.onmessage = ({ data }) => on.frame(new Uint8Array(data));
  socket.onclose = ({ code }) => on.close(code);
  return {
    send: (frame) => socket.readyState === WebSocket.OPEN && socket.send(frame),
    close() {
      Object.assign(socket, { onopen: null, onmessage: null, onclose: null });
      socket.close();
    },
  };
}

/** To the server that this page came from. */
export const ownRoute = {
  open: (path, on) => socketPipe(location.origin + url(path), on),
  back: serverIsBack,
};

/** The route of a link, whose server may be another than this page's. */
export async function linkRoute({ id: linkId, server, token }) {
  const base = server || location.origin + url("");
  const back = server ? undefined : serverIsBack;
  const hostId = PUBLISHED.exec(linkId)?.[1];
  if (!hostId) {
    return server ? { open: (_path, on) => socketPipe(`${base}/ws/join`, on) } : ownRoute;
  }
  if (!crypto.subtle) {
    throw new Error(
      "This link is encrypted from end to end, and a browser offers encryption only on HTTPS or " +
        "localhost. Open it over https://, or join it from a Conductor on your own computer.",
    );
  }
  const address = `${base}/ws/relay/${linkId}?link=${await tagOf(token)}`;
  const carrier = (on) => socketPipe(address, on);
  return { open: (_path, on) => sealed(carrier, hostId, on), back, sealed: true };
}
