// Runs before each of the workbench's pages in the app.

// Whoever runs the app wants to be told. The switch under the bell still has the last word.
if (location.protocol !== "about:") localStorage["conductor.alerts.notifications"] ??= "on";

// The engine has no push service, and the app needs none: it listens from the tray.
Reflect.deleteProperty(window, "PushManager");

// Its Chromium 140 throws on the empty options that htmx passes, so no page would ever update.
const parseHtml = Document.parseHTMLUnsafe;
if (parseHtml) Document.parseHTMLUnsafe = (html) => parseHtml(html);
