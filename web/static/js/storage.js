// What this browser remembers. Where storage is blocked, it remembers nothing.

export function recall(name) {
  try {
    return localStorage.getItem(`conductor.${name}`);
  } catch {
    return null;
  }
}

/** Returns whether it was stored. */
export function remember(name, value) {
  try {
    localStorage.setItem(`conductor.${name}`, value);
    return true;
  } catch {
    return false;
  }
}

export function forget(name) {
  if (recall(name) !== null) localStorage.removeItem(`conductor.${name}`);
}
