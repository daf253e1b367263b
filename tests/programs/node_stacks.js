// Calls access("/trail/N") from many places, and appends to ./accounts what Error.stack says of
// place N: a list of "FUNCTION FILE:LINE", innermost first.
// Usage: node node_stacks.js MODE [COUNT]
'use strict';
const fs = require('fs');
const url = require('url');
const vm = require('vm');
const threads = require('worker_threads');

const count = Number(process.argv[3]);
const numbers = new Map();

function describe(site) {
  const name = site.getFileName() || '<anonymous>';
  const file = name.startsWith('file:') ? url.fileURLToPath(name) : name;
  // V8 makes up these two kinds of name when it is asked; the function's source has neither.
  const func = (site.getFunctionName() || '').replace(/^(eval|\[.*\])$/, '');
  return `${func || '(anonymous)'} ${file}:${site.getLineNumber()}`;
}

let beforeMark = null;

function trail() {
  if (beforeMark)
    beforeMark();
  const holder = {};
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (_, sites) => sites;
  Error.captureStackTrace(holder, trail);
  const sites = holder.stack.filter((site) => site.getLineNumber() && !site.isAsync());
  Error.prepareStackTrace = undefined;
  const account = JSON.stringify(sites.map(describe));
  if (!numbers.has(account)) {
    const path = `/trail/${threads.threadId}.${numbers.size}`;
    numbers.set(account, path);
    fs.appendFileSync('accounts', `{"${path}": ${account}}\n`);
  }
  return numbers.get(account);
}

function mark() {
  return fs.existsSync(trail());
}

function inner(i) {
  if (i % 2)
    return mark() + 1;
  return mark() + 2;
}

function middle(i) {
  const first = inner(i);
  return first +
    inner(i + 1);
}

function outer(i) {
  return middle(i) + 1;
}

function native(name) {
  return new Function('f', `return %${name}(f)`);
}

// Has V8 compile `outer`, checks by the bit of its status that it did, and runs it.
function inTier(command, bit, ...callees) {
  native('NeverOptimizeFunction')(trail);
  [outer, ...callees].forEach(native('PrepareFunctionForOptimization'));
  outer(0);
  outer(1);
  native(command)(outer);
  outer(0);
  if (!(native('GetOptimizationStatus')(outer) & bit))
    throw new Error(`${command} had no effect`);
  // Optimised code is then given up, and its frame returns to another address.
  beforeMark = () => native('DeoptimizeFunction')(outer);
  outer(1);
  beforeMark = null;
}

class Shape {
  constructor() { mark(); }
  get area() { return mark(); }
  static make() { return new Shape().area; }
}

function* generate() {
  yield mark();
  yield mark();
}

const modes = {
  async kinds() {
    Shape.make();
    [1].forEach(function each() { mark(); });
    Array.from(generate());
    const holder = {};
    holder.inferred = function () { mark(); };
    holder.inferred();
    (function größe𐐀() { mark(); })();
    mark.bind(null)();
    globalThis.mark = mark;
    vm.runInThisContext('//\r\n//\r//\u2028//é\nmark()', { filename: '/ends.js', lineOffset: 10 });
    const names = Array.from({ length: 300 }, (_, i) => `v${i}`);
    vm.runInThisContext(`(function wide() { let ${names};\n(() => [${names}])();\nmark();\n})()`, '/wide.js');
    new Function('\nmark()')();
    fs.writeFileSync('a module.mjs', 'mark();\nawait null;\nexport function f() {\nmark();\n}');
    (await import(url.pathToFileURL('a module.mjs'))).f();
    setTimeout(() => mark(), 0);
    new threads.Worker(__filename, { argv: ['hot', 2] });
  },

  // Needs --allow-natives-syntax.
  tiers() {
    const [major] = process.versions.node.split('.');
    inTier('CompileBaseline', major < 26 ? 1 << 15 : 1 << 14);
    if (major > 22)
      inTier('OptimizeMaglevOnNextCall', major < 26 ? 1 << 5 : 1 << 4, middle, inner, mark);
    inTier('OptimizeFunctionOnNextCall', major < 26 ? 1 << 6 : 1 << 5, middle, inner, mark);
  },

  hot() {
    for (let i = 0; i < count; i++)
      outer(i);
  },

  // Scripts that differ only in their lines, each freed before the next is made. Needs --expose-gc.
  reuse() {
    for (let round = 0; round < count; round++) {
      const source = `(function (call) {${'\n'.repeat(round % 7)}call();${'\n'.repeat(6 - round % 7)}})`;
      let made = vm.runInThisContext(source, '/reused.js');
      for (let i = 0; i < 150; i++)
        made(mark);
      made = null;
      globalThis.gc();
    }
  },

  // Gets hot, says so, and goes on when it is sent a line.
  paused() {
    modes.hot();
    fs.writeFileSync('ready', '');
    fs.readSync(0, Buffer.alloc(1));
    modes.hot();
  },
};

modes[process.argv[2]]();
