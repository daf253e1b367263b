// Usage: node trace_processor.js ENGINE-DIRECTORY TRACE SQL
// Loads a trace into Perfetto's trace processor, as its web page does, and prints the texts
// that the query selects, one on each line.
const fs = require("fs");
const path = require("path");
const vm = require("vm");

const [engine, trace, sql] = process.argv.slice(2);
const wasm = new Uint8Array(fs.readFileSync(path.join(engine, "trace_processor.wasm")));

// The engine speaks protocol buffers.
const varint = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...varint(n >>> 7)]);
const number = (id, value) => Buffer.from([...varint(id << 3), ...varint(value)]);
const nested = (id, data) => Buffer.concat([Buffer.from([...varint((id << 3) | 2), ...varint(data.length)]), data]);

// The length-delimited fields at a path of field numbers.
function fields(data, id, ...rest) {
  const found = [];
  let at = 0;
  const take = () => (data[at] < 128 ? data[at++] : (data[at++] & 127) + 128 * take());
  while (at < data.length) {
    const key = take();
    if ((key & 7) === 1) {
      at += 8;
      continue;
    }
    const value = take();
    if ((key & 7) !== 2) continue;
    if (key >> 3 === id) found.push(data.subarray(at, at + value));
    at += value;
  }
  return rest.length ? found.flatMap((inner) => fields(inner, ...rest)) : found;
}

const [APPEND, FINALIZE, QUERY] = [1, 2, 3];
const replies = [];
const port = { postMessage: (data) => replies.push(Buffer.from(data)) };
let sequence = 0;

function request(method, argument = Buffer.alloc(0)) {
  const message = Buffer.concat([number(1, sequence++), number(2, method), argument]);
  port.onmessage({ data: nested(1, message) });
}

function run() {
  self.onmessage({ data: port });
  request(APPEND, nested(101, fs.readFileSync(trace)));
  request(FINALIZE);
  request(QUERY, nested(103, nested(1, Buffer.from(sql))));
  const stream = Buffer.concat(replies);
  const errors = [[5], [201, 2], [203, 2]].flatMap((ids) => fields(stream, 1, ...ids)).join("");
  if (errors) throw new Error(errors);
  process.stdout.write(fields(stream, 1, 203, 3, 5).join("").replaceAll("\0", "\n"));
}

// The bundle takes itself for a web worker.
Object.assign(globalThis, {
  self: { location: { href: "" } },
  importScripts() {},
  XMLHttpRequest: class {
    response = wasm;
    open() {}
    send() {}
  },
});
vm.runInThisContext(fs.readFileSync(path.join(engine, "engine_bundle.js"), "utf8"));
setImmediate(run);
