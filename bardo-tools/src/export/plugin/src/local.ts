// `bardo-a2a --stdio`, as a child process.

import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { createInterface } from "node:readline";

import { BardoError, type Connection, type Reply, type Settings } from "./protocol.ts";

/** Starts the program on the first call, and again on the first after it has ended. */
export function local(settings: Settings, scope: string[]): Connection {
  let running: Connection | undefined;
  return (request) => (running ??= start(settings, scope, () => (running = undefined)))(request);
}

function start({ command, config, devnet, env }: Settings, scope: string[], onEnd: () => void): Connection {
  const program = command || "bardo-a2a";
  const flags = ["--stdio", ...scope];
  if (config) flags.push(`--config=${config}`);
  if (devnet) flags.push("--devnet");
  const child = spawn(program, flags, { env: { ...process.env, ...env } });
  const waiting = new Map<number | undefined, { resolve(reply: Reply): void; reject(error: Error): void }>();

  // No framework has a hook for the end that all plugins get. So an idle child does not keep this
  // process alive: it finishes its writes and exits when its input closes.
  const holdWhileBusy = (): void => {
    for (const handle of [child, child.stdin as Socket, child.stdout as Socket, child.stderr as Socket]) {
      if (waiting.size > 0) handle.ref();
      else handle.unref();
    }
  };

  createInterface(child.stdout).on("line", (line) => {
    const reply = parse(line);
    waiting.get(reply.id)?.resolve(reply);
    waiting.delete(reply.id);
    holdWhileBusy();
  });

  let failure: BardoError | undefined;
  createInterface(child.stderr).on("line", (line) => {
    process.stderr.write(`${line}\n`);
    const [, code = "CONFIG_INVALID", message] = /^error: (?:([A-Z_]+): )?(.+)/.exec(line) ?? [];
    if (message) failure = BardoError.of(code, message);
  });
  child.on("error", ({ message }) => {
    failure = BardoError.of("CONFIG_INVALID", `${message}. Install bardo-a2a, or set \`command\`.`);
  });
  // A closed pipe is followed by the event below, which knows the cause.
  child.stdin.on("error", () => {});
  child.on("close", () => {
    onEnd();
    for (const { reject } of waiting.values()) reject(failure ?? BardoError.lost(`${program} stopped.`));
  });

  return (request) =>
    new Promise((resolve, reject) => {
      const line = `${JSON.stringify(request)}\n`;
      waiting.set(request.id, { resolve, reject });
      holdWhileBusy();
      child.stdin.write(line);
    });
}

/** A line that is not JSON, such as a wrapper script's, answers nothing. */
function parse(line: string): Reply {
  try {
    return { ...JSON.parse(line) };
  } catch {
    return {};
  }
}
