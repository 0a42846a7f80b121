// Compiles job.json, writing one <Contract>.json per contract into the working directory.
// It calls the compiler's C interface, since solc's own wrapper needs further packages installed.
const fs = require("fs");
const job = JSON.parse(fs.readFileSync("job.json", "utf8"));
const solc = require(job.compiler);

function reply(slot, text) {
  const size = Buffer.byteLength(text) + 1;
  const pointer = solc.cwrap("solidity_alloc", "number", ["number"])(size);
  solc.stringToUTF8(text, pointer, size);
  solc.setValue(slot, pointer, "*");
}

function onImport(_context, _kind, pathPointer, contentSlot, errorSlot) {
  const path = solc.UTF8ToString(pathPointer);
  const name = Object.keys(job.packages).find((name) => path.startsWith(`${name}/`));
  const file = name && job.packages[name] + path.slice(name.length);
  if (file && fs.existsSync(file)) reply(contentSlot, fs.readFileSync(file, "utf8"));
  else reply(errorSlot, "not among the files extracted from the build's packages");
}

const compile = solc.cwrap("solidity_compile", "string", ["string", "number", "number"]);
const output = JSON.parse(compile(JSON.stringify(job.input), solc.addFunction(onImport, "viiiii"), 0));

for (const error of output.errors ?? []) {
  if (error.severity !== "error") continue;
  console.error(error.formattedMessage);
  process.exitCode = 1;
}
for (const [name, { evm }] of Object.values(output.contracts ?? {}).flatMap(Object.entries)) {
  if (evm.bytecode.object) fs.writeFileSync(`${name}.json`, JSON.stringify(evm));
}
