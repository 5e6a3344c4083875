import { spawn } from "node:child_process";

const COMMAND = "@CONDUCTOR_COMMAND@";
const MAX_WAITING = 100;

let waiting = 0;
let delivered = Promise.resolve();

/** In order, and without ever holding the agent up. `report` may be a promise of one. */
export function send(report) {
  if (waiting >= MAX_WAITING) return;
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
