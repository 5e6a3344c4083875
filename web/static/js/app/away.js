// The page that the service worker shows while the server is away. It can import nothing.

const PROBE_EVERY_MS = 1000;
const PROBE_TIMEOUT_MS = 4000;

const root = document.documentElement;
let wanted = null;

async function probe() {
  const options = { signal: AbortSignal.timeout(PROBE_TIMEOUT_MS), redirect: "manual" };
  const answer = await fetch(`${root.dataset.base}/api/health`, options).catch(() => null);
  // A proxy that wants a sign-in of its own is an answer too.
  if (!answer || answer.status >= 500) setTimeout(probe, PROBE_EVERY_MS);
  else if (wanted) location.replace(wanted);
  else location.reload();
}

setTimeout(probe, PROBE_EVERY_MS);
navigator.serviceWorker.onmessage = ({ data }) => {
  wanted = data.show;
};
root.dataset.theme = localStorage.getItem("conductor.theme") ?? "dark";
