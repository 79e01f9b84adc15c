// A host with vectors of its own, as Signet is, and no dependencies: `node examples/node_host.mjs`.
// It needs `salience` on the PATH. Any arguments go to the sidecar, as in `--record session.jsonl`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

class Sidecar {
  #waiting = new Map();
  #nextId = 1;

  constructor(flags) {
    this.process = spawn("salience", flags, { stdio: ["pipe", "pipe", "inherit"] });
    const fail = (error) => this.#waiting.forEach(({ reject }) => reject(error));
    this.process.on("error", fail).on("close", (code) => fail(new Error(`the sidecar ended (exit ${code})`)));
    this.process.stdin.on("error", fail);
    // Match replies by id: a long job may answer after later requests.
    createInterface({ input: this.process.stdout }).on("line", (line) => {
      const { id, result, error } = JSON.parse(line);
      if (error) this.#waiting.get(id)?.reject(new Error(error.message));
      else this.#waiting.get(id)?.resolve(result);
    });
  }

  call(method, params = {}, timeoutMs = 30_000) {
    const id = this.#nextId++;
    let timer;
    return new Promise((resolve, reject) => {
      timer = setTimeout(() => reject(new Error(`${method} missed its deadline`)), timeoutMs);
      this.#waiting.set(id, { resolve, reject });
      this.process.stdin.write(JSON.stringify({ jsonrpc: "2.0", id, method, params }) + "\n");
    }).finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(id);
    });
  }

  async close() {
    this.process.stdin.end();
    if (this.process.pid && this.process.exitCode === null) await once(this.process, "close");
  }
}

// Base64 of float32 is a quarter of the size of an array of numbers, and much faster to read.
const packed = (values) => Buffer.from(Float32Array.from(values).buffer).toString("base64");
const features = (isConstraint) => Array.from({ length: 17 }, (_, at) => (at === 14 ? Number(isConstraint) : 0));

const memories = [
  { id: "release-notes", vector: [0.9, 0.3, 0.1, 0], isConstraint: false },
  { id: "old-deploy-log", vector: [0.8, 0.1, 0.5, 0], isConstraint: false },
  { id: "never-deploy-on-friday", vector: [0.6, 0, 0.1, 0.7], isConstraint: true },
];
const list = {
  context_embedding: packed([1, 0, 0, 0]),
  candidate_embeddings: memories.map(({ vector }) => packed(vector)),
  candidate_features: memories.map(({ isConstraint }) => features(isConstraint)),
};

const folder = mkdtempSync(join(tmpdir(), "salience-"));
const sidecar = new Sidecar(["--db", join(folder, "store.db"), "--native-dim", "4", ...process.argv.slice(2)]);
const ranking = async () => {
  const { scores } = await sidecar.call("score", { ...list, candidate_ids: memories.map(({ id }) => id) });
  return scores.map(({ id }) => id).join(", ");
};
try {
  console.log("Before:", await ranking());
  for (let session = 0; session < 5; session++) {
    await sidecar.call("train", { ...list, labels: memories.map(({ isConstraint }) => Number(isConstraint)) });
  }
  console.log("After: ", await ranking());
} finally {
  await sidecar.close();
  rmSync(folder, { recursive: true });
}
