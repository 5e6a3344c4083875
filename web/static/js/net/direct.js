// A pipe over WebRTC, and dialing one through a route.

import { controlFrame, helloFrame, messageIn } from "./frames.js";

const GATHER_MS = 2000; // a STUN server that does not answer must not hold up the rest
const SETUP_MS = 20000;

export class Peer {
  #connection;
  #channel;

  constructor(iceServers) {
    this.#connection = new RTCPeerConnection({ iceServers });
    this.#channel = this.#connection.createDataChannel("frames");
    this.#channel.binaryType = "arraybuffer";
  }

  /** Its SDP, with the candidates in it. */
  async offer() {
    const connection = this.#connection;
    await connection.setLocalDescription();
    await new Promise((resolve) => {
      connection.onicecandidate = ({ candidate }) => candidate || resolve();
      setTimeout(resolve, GATHER_MS);
    });
    return connection.localDescription.sdp;
  }

  accept(sdp) {
    return this.#connection.setRemoteDescription({ type: "answer", sdp });
  }

  /** Become a pipe. */
  listen(on) {
    const [connection, channel] = [this.#connection, this.#channel];
    channel.onopen = () => on.open();
    channel.onmessage = ({ data }) => on.frame(new Uint8Array(data));
    channel.onclose = () => on.close(1006);
    connection.onconnectionstatechange = () => {
      if (connection.connectionState === "failed") on.close(1006);
    };
    if (channel.readyState === "open") queueMicrotask(on.open);
    return this;
  }

  send(frame) {
    if (this.#channel.readyState === "open") this.#channel.send(frame);
  }

  /** Bytes that the network has not taken yet. */
  unsent() {
    return this.#channel.bufferedAmount;
  }

  close() {
    Object.assign(this.#channel, { onopen: null, onmessage: null, onclose: null });
    this.#connection.onconnectionstatechange = null;
    this.#connection.close();
  }

  /** "direct", or "turn" if either end is a TURN server's. */
  async kind() {
    const stats = await this.#connection.getStats();
    const reports = [...stats.values()];
    const chosen = stats.get(reports.find((r) => r.type === "transport")?.selectedCandidatePairId);
    const pair = chosen ?? reports.find((r) => r.type === "candidate-pair" && r.nominated);
    const ends = [pair?.localCandidateId, pair?.remoteCandidateId].map((id) => stats.get(id));
    return ends.some((end) => end?.candidateType === "relay" || end?.relayProtocol)
      ? "turn"
      : "direct";
  }
}

/** The offer and the answer go over a connection of their own, so the terminal never waits. */
export function dial(route, path, hello, on) {
  let peer;
  let connectMs;
  let answered = false;
  let deadline = setTimeout(fail, SETUP_MS);

  function close() {
    clearTimeout(deadline);
    line.close();
    peer?.close();
  }

  function fail() {
    close();
    on.close(1006);
  }

  async function onMessage(message) {
    if (message?.t === "ice") {
      connectMs = message.timeoutMs || SETUP_MS;
      const open = () => {
        clearTimeout(deadline);
        on.open();
      };
      peer = new Peer(message.servers).listen({ open, frame: on.frame, close: fail });
      line.send(controlFrame("offer", { sdp: await peer.offer() }));
    } else if (message?.t === "sdp") {
      answered = true;
      clearTimeout(deadline);
      deadline = setTimeout(fail, connectMs);
      if (!message.hold) line.close();
      await peer.accept(message.sdp);
    } else if (message?.t === "error" && message.close && !answered) {
      on.refused(message);
      fail();
    }
  }

  const line = route.open(path, {
    open: () => line.send(helloFrame(path, { ...hello, dial: true })),
    frame: (frame) => onMessage(messageIn(frame)).catch(fail),
    close: () => answered || fail(),
  });
  return {
    send: (frame) => peer.send(frame),
    unsent: () => peer.unsent(),
    kind: () => peer.kind(),
    close,
  };
}
