// Runs a WebAssembly program that was linked with `bare.cpp`.
import { readFileSync, writeSync } from "node:fs";

const env = {
  print: (start, length) => writeSync(1, new Uint8Array(instance.exports.memory.buffer, start, length)),
  exit: (status) => process.exit(status),
};
const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), { env });
instance.exports._start();
