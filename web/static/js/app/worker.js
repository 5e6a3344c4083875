// The service worker: it shows pushes, and a page for when the server is away. It caches nothing.
// The server puts `self.carried` before this file.

const { awayPage, awayScript, titles } = self.carried;

const address = (path) => new URL(path, registration.scope).href;

const AWAY_SCRIPT = address("static/js/app/away.js");
const AWAY_POLICY =
  "default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; connect-src 'self'; " +
  "base-uri 'none'; frame-ancestors 'none'";
const WITHDRAWAL_SHOWN_MS = 3000; // a browser insists that each push shows something
const GATEWAY_FAILURES = [502, 503, 504];
const OUTSIDE_THE_SHELL = ["join/", "paste", "sign-in", "api/"].map(address);
const ON_LOOPBACK = ["localhost", "127.0.0.1", "[::1]"].includes(location.hostname);

addEventListener("install", (event) => {
  skipWaiting();
  event.waitUntil(leaveTheRestAlone(event));
});

addEventListener("activate", (event) => event.waitUntil(clients.claim()));

addEventListener("fetch", (event) => {
  if (event.request.mode === "navigate") event.respondWith(navigate(event.request));
  else if (event.request.url === AWAY_SCRIPT) {
    event.respondWith(new Response(awayScript, { headers: { "Content-Type": "text/javascript" } }));
  }
});

addEventListener("push", (event) => event.waitUntil(notify(event.data.json())));

// An open tab's own notifications, which look and lead the same.
addEventListener("message", (event) => event.waitUntil(notify(event.data)));

addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.url));
});

/** Where the browser can, other requests do not even wake the worker. */
async function leaveTheRestAlone(event) {
  try {
    await event.addRoutes([
      { condition: { requestMode: "navigate" }, source: "fetch-event" },
      { condition: { urlPattern: AWAY_SCRIPT }, source: "fetch-event" },
      { condition: { urlPattern: new URLPattern({}) }, source: "network" },
    ]);
  } catch {
    // Then they pass through the fetch listener, untouched.
  }
}

async function navigate(request) {
  const response = await fetch(request).catch(() => null);
  const ours = response?.headers.has("Content-Security-Policy");
  if (!response || (!ours && GATEWAY_FAILURES.includes(response.status))) {
    const headers = { "Content-Type": "text/html", "Content-Security-Policy": AWAY_POLICY };
    return new Response(awayPage, { status: 503, headers });
  }
  if (ON_LOOPBACK && response.ok && !ours) registration.unregister(); // another program has our port
  return response;
}

/** A test has neither a session nor another subject. */
function notify({ sessionId, subject, name, event, message, withdrawn = false }) {
  const page = subject?.page.slice(1) ?? (sessionId ? `sessions/${sessionId}` : "settings");
  const tag = subject?.id || sessionId || "test"; // so each has one at a time
  if (withdrawn) setTimeout(clearWithdrawal, WITHDRAWAL_SHOWN_MS, tag);
  return registration.showNotification(event ? `${name}: ${titles[event].toLowerCase()}` : name, {
    body: message,
    tag,
    renotify: !withdrawn,
    silent: withdrawn || null,
    icon: address("static/icons/any-192.png"),
    badge: address("static/icons/badge-96.png"),
    data: { url: address(page), event, withdrawn },
  });
}

async function clearWithdrawal(tag) {
  for (const shown of await registration.getNotifications({ tag })) {
    if (shown.data.withdrawn) shown.close();
  }
}

/** In the window that has it already, or else in the one last used, or else in a new one. */
async function show(url) {
  const windows = (await clients.matchAll({ type: "window" })).filter(
    (each) =>
      each.frameType !== "nested" && !OUTSIDE_THE_SHELL.some((path) => each.url.startsWith(path)),
  );
  const chosen = windows.find((each) => each.url === url) ?? windows[0];
  if (!chosen) return clients.openWindow(url);
  chosen.postMessage({ show: url }); // navigating it from here would reload the shell
  return chosen.focus();
}
