// Reads single files from packages whose dependency trees are too heavy to install.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";

const CACHE = join(import.meta.dirname, "../node_modules/.cache/packed");

/** One release of a package. The lockfile does not cover it, so it carries its own hash. */
export interface Release {
  spec: string;
  sha512: string;
}

/** The text of one file of a release. */
export function readPacked(release: Release, path: string): string {
  return execFileSync("tar", ["-xzOf", tarball(release), `package/${path}`], { encoding: "utf8" });
}

/** Runs one CommonJS file of a release and returns its exports. It can require only `imports`. */
export function loadPacked<T>(release: Release, path: string, imports: Record<string, unknown>): T {
  const source = readPacked(release, path);
  const exports = {};
  compileFunction(source, ["exports", "require"], { filename: path })(exports, (name: string) => {
    if (!(name in imports)) throw new Error(`${release.spec}: ${path} requires ${name}`);
    return imports[name];
  });
  return exports as T;
}

function tarball({ spec, sha512 }: Release): string {
  const path = join(CACHE, `${spec.replace("/", "+")}.tgz`);
  if (!existsSync(path)) download(spec, path);
  const actual = createHash("sha512").update(readFileSync(path)).digest("base64");
  if (actual !== sha512) {
    rmSync(path);
    throw new Error(`${spec} has the SHA-512 ${actual}, not the pinned ${sha512}`);
  }
  return path;
}

function download(spec: string, path: string): void {
  mkdirSync(CACHE, { recursive: true });
  // Test files run in parallel: none may see half a download.
  const scratch = mkdtempSync(join(CACHE, "download-"));
  try {
    const args = ["pack", spec, "--loglevel=error", "--pack-destination", scratch];
    const file = execFileSync("npm", args, { encoding: "utf8" }).trim();
    renameSync(join(scratch, file), path);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
