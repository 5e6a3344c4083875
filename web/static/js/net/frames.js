// Our frames (docs/protocol.md).

export const OUTPUT = 1;
export const INPUT = 2;
export const CONTROL = 3;
export const UPLOAD = 4;
export const PIECE = 6;

const PROTOCOL = 1;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export function joined(...parts) {
  const whole = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

export const controlFrame = (t, fields) =>
  joined([CONTROL], encoder.encode(JSON.stringify({ t, ...fields })));

export const helloFrame = (path, fields) =>
  controlFrame("hello", { protocol: PROTOCOL, path, ...fields });

/** A last frame, for when this side has the reason to end. */
export const farewellFrame = (code, message) =>
  controlFrame("error", { code, message, close: 4403 });

/** The message in a control frame, and of any other, nothing. */
export const messageIn = (frame) =>
  frame[0] === CONTROL ? JSON.parse(decoder.decode(frame.subarray(1))) : null;
