// Compiles job.json, writing one <Contract>.json per contract into the working directory.
// It calls the compiler's C interface, since solc's own wrapper needs further packages installed.

interface Job {
  compiler: string;
  /** The folder of each package that the sources import from. */
  packages: Record<string, string>;
  input: unknown;
}

/** What Emscripten gives of the compiler. Pointers are numbers. */
interface Solc {
  cwrap<Returned>(name: string, returns: string, takes: string[]): (...values: unknown[]) => Returned;
  addFunction(callback: (...pointers: number[]) => void, signature: string): number;
  setValue(slot: number, pointer: number, kind: "*"): void;
  stringToUTF8(text: string, pointer: number, size: number): void;
  UTF8ToString(pointer: number): string;
}

interface Output {
  errors?: { severity: string; formattedMessage: string }[];
  contracts?: Record<string, Record<string, { evm: { bytecode: { object: string } } }>>;
}

const fs: typeof import("node:fs") = require("node:fs");
const job: Job = JSON.parse(fs.readFileSync("job.json", "utf8"));
const solc: Solc = require(job.compiler);

function reply(slot: number, text: string): void {
  const size = Buffer.byteLength(text) + 1;
  const pointer = solc.cwrap<number>("solidity_alloc", "number", ["number"])(size);
  solc.stringToUTF8(text, pointer, size);
  solc.setValue(slot, pointer, "*");
}

function onImport(_context: number, _kind: number, pathPointer: number, contentSlot: number, errorSlot: number): void {
  const path = solc.UTF8ToString(pathPointer);
  const name = Object.keys(job.packages).find((name) => path.startsWith(`${name}/`));
  const file = name && job.packages[name] + path.slice(name.length);
  if (file && fs.existsSync(file)) reply(contentSlot, fs.readFileSync(file, "utf8"));
  else reply(errorSlot, "not among the files extracted from the build's packages");
}

const compile = solc.cwrap<string>("solidity_compile", "string", ["string", "number", "number"]);
const output: Output = JSON.parse(compile(JSON.stringify(job.input), solc.addFunction(onImport, "viiiii"), 0));

for (const error of output.errors ?? []) {
  if (error.severity !== "error") continue;
  console.error(error.formattedMessage);
  process.exitCode = 1;
}
for (const [name, { evm }] of Object.values(output.contracts ?? {}).flatMap((file) => Object.entries(file))) {
  if (evm.bytecode.object) fs.writeFileSync(`${name}.json`, JSON.stringify(evm));
}
