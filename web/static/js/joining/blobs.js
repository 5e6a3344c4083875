// The two halves of a paste invite: JSON, deflated, as text that survives a messenger.

const PREFIX = "cpi1.";
const MAX_BLOB_CHARS = 8192;
const ANSWER_FIELDS = ["sdp", "role", "name", "agentName", "sessionId"];
const DAMAGED = "That answer is damaged or incomplete. Ask for the whole of it.";

const through = (parts, stream) => new Response(new Blob(parts).stream().pipeThrough(stream));

export async function pack(fields) {
  const packed = through([JSON.stringify(fields)], new CompressionStream("deflate-raw"));
  const base64 = btoa(String.fromCharCode(...new Uint8Array(await packed.arrayBuffer())));
  return PREFIX + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

export async function unpackAnswer(blob) {
  if (blob.length > MAX_BLOB_CHARS)
    throw new Error(`An answer is at most ${MAX_BLOB_CHARS} characters.`);
  const text = blob.replace(/[\s"'`]/g, "");
  if (!text.startsWith(PREFIX))
    throw new Error(`That is not an answer, which begins with "${PREFIX}".`);
  let fields;
  try {
    const base64 = text.slice(PREFIX.length).replaceAll("-", "+").replaceAll("_", "/");
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    fields = await through([bytes], new DecompressionStream("deflate-raw")).json();
  } catch {
    throw new Error(DAMAGED);
  }
  if (fields?.type !== "answer") throw new Error("That is an invite. Paste the answer to it.");
  if (ANSWER_FIELDS.some((name) => typeof fields[name] !== "string")) throw new Error(DAMAGED);
  return fields;
}
