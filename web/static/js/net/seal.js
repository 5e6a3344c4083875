// The viewer's side of a sealed pipe. transport/seal.py describes the handshake.

import { CONTROL, farewellFrame, joined, messageIn } from "./frames.js";

const LABEL = new TextEncoder().encode("conductor seal 1");
const POINT_BYTES = 65;
const ECDH = { name: "ECDH", namedCurve: "P-256" };
const ECDSA = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const IMPOSTOR = "The machine that answered is not the one that made this link.";

const hex = (buffer) =>
  Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");

/** What a switchyard knows a link by. It opens nothing. */
export async function tagOf(secret) {
  const labelled = new TextEncoder().encode(`conductor link 1${secret}`);
  return hex(await crypto.subtle.digest("SHA-256", labelled)).slice(0, 32);
}

/** Two functions, each for the next frame of its direction. Throws unless the host is the pinned one. */
async function agree(own, ownPoint, reply, hostId) {
  const { subtle } = crypto;
  const lasting = reply.subarray(0, POINT_BYTES);
  const fresh = reply.subarray(POINT_BYTES, 2 * POINT_BYTES);
  const transcript = joined(LABEL, ownPoint, lasting, fresh);
  const signer = await subtle.importKey("raw", lasting, ECDSA, false, ["verify"]);
  const pinned = hex(await subtle.digest("SHA-256", lasting)).startsWith(hostId);
  const signed = await subtle.verify(ECDSA, signer, reply.subarray(2 * POINT_BYTES), transcript);
  if (!pinned || !signed) throw new Error(IMPOSTOR);

  const theirs = await subtle.importKey("raw", fresh, ECDH, false, []);
  const shared = await subtle.deriveBits({ name: "ECDH", public: theirs }, own.privateKey, 256);
  const secret = await subtle.importKey("raw", shared, "HKDF", false, ["deriveBits"]);
  const hkdf = { name: "HKDF", hash: "SHA-256", salt: new Uint8Array(), info: transcript };
  const keys = await subtle.deriveBits(hkdf, secret, 512);
  return {
    seal: await counting("encrypt", keys.slice(0, 32)),
    open: await counting("decrypt", keys.slice(32)),
  };
}

async function counting(operation, bytes) {
  const key = await crypto.subtle.importKey("raw", bytes, "AES-GCM", false, [operation]);
  let count = 0n;
  return async (frame) => {
    const iv = new DataView(new ArrayBuffer(12));
    iv.setBigUint64(4, count++);
    return new Uint8Array(await crypto.subtle[operation]({ name: "AES-GCM", iv }, key, frame));
  };
}

export function sealed(carry, hostId, on) {
  let own;
  let ownPoint;
  let keys;
  let closed = false;
  // WebCrypto is asynchronous, so each direction has a queue that keeps its order.
  let inward = Promise.resolve();
  let outward = Promise.resolve();

  const close = () => {
    closed = true;
    outward.then(() => carrier.close());
  };
  const end = (code) => {
    close();
    on.close(code);
  };
  const inOrder = (step) => {
    inward = inward.then(() => closed || step()).catch(reportError);
  };

  async function begin() {
    own = await crypto.subtle.generateKey(ECDH, false, ["deriveBits"]);
    ownPoint = new Uint8Array(await crypto.subtle.exportKey("raw", own.publicKey));
    carrier.send(ownPoint);
  }

  async function receive(frame) {
    if (keys) {
      const opened = await keys.open(frame).catch(() => null);
      if (closed) return;
      if (opened) on.frame(opened);
      else end(1006);
    } else if (frame[0] === CONTROL) {
      refusedByTheRelay(frame);
    } else {
      keys = await agree(own, ownPoint, frame, hostId).catch(() => null);
      if (closed) return;
      if (keys) on.open();
      else on.frame(farewellFrame("wrong_host", IMPOSTOR));
    }
  }

  /** All that it can say outside the seal is why it will not connect us. */
  function refusedByTheRelay(frame) {
    const message = messageIn(frame);
    if (message.t === "error" && message.close) on.frame(frame);
    else end(1006);
  }

  const carrier = carry({
    open: () => inOrder(begin),
    frame: (frame) => inOrder(() => receive(frame)),
    close: (code) => inOrder(() => end(code)),
  });
  return {
    send(frame) {
      if (!keys || closed) return;
      const sealing = keys.seal(frame);
      outward = outward.then(async () => carrier.send(await sealing));
    },
    close,
  };
}
