import { spawn } from "node:child_process";

const COMMAND = "@CONDUCTOR_COMMAND@";
const MAX_WAITING = 100;

// A copy of the agent that it runs as a tool inherits our variables, and must not speak for it.
process.env.CONDUCTOR_REPORTER_PID ??= String(process.pid);
const NESTED = process.env.CONDUCTOR_REPORTER_PID !== String(process.pid);

let waiting = 0;
let delivered = Promise.resolve();

/** In order, and without ever holding the agent up. `report` may be a promise of one. */
export function send(report) {
  if (NESTED || waiting >= MAX_WAITING) return;
  waiting += 1;
  delivered = delivered
    .then(async () => run(JSON.stringify(await report)))
    .catch(() => {})
    .finally(() => waiting--);
}

function run(payload) {
  return new Promise((resolve) => {
    const child = spawn(COMMAND[0], COMMAND.slice(1), { stdio: ["pipe", "ignore", "ignore"] });
    child.on("error", resolve).on("close", resolve);
    child.stdin.on("error", resolve).end(payload);
  });
}
