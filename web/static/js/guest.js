// The pages outside the shell on which a guest joins a session.

import "./actions.js";
import "./joining/link.js";
import "./joining/paste.js";
import "./share.js";
import "./shortcuts.js";
