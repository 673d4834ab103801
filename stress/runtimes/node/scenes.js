// Every way of calling a function, for oracle.js and pressure.js. A scene goes on by step(chain).
// A line that calls a function of this file names it, if only in a comment, so that any stack can
// be checked against the source.
'use strict';
const vm = require('vm');

function step(chain) {
  const next = chain.scenes[chain.depth++];
  const result = next(chain); // any scene
  chain.depth--;
  return result + 1;
}

function mix(x) {
  return Math.imul(x ^ (x >>> 15), 0x2c1b3c6d) >>> 8;
}

function plain(chain) {
  if (chain.depth % 2)
    return step(chain) + 1;
  return step(chain) + 2;
}

function inner(chain) {
  return step(chain) + mix(chain.depth);
}

function middle(chain) {
  return inner(chain) + 1;
}

function inlining(chain) {
  let sum = 0;
  for (let i = 0; i < 20; i++)
    sum ^= mix(sum + i);
  return middle(chain) + sum;
}

function countDown(chain, left) {
  if (left === 0)
    return step(chain);
  return countDown(chain, left - 1) + 1;
}

function recursion(chain) {
  return countDown(chain, 3);
}

class Base {
  constructor(chain) {
    this.value = step(chain);
  }
}

class Derived extends Base {
  constructor(chain) {
    super(chain); // Base
  }
}

function construction(chain) {
  return new Derived(chain).value;
}

const holder = {
  get property() {
    return step(this.chain);
  },
};

function getter(chain) {
  holder.chain = chain;
  return holder.property;
}

function* produce(chain) {
  yield 1;
  yield step(chain);
}

function generator(chain) {
  let sum = 0;
  for (const value of produce(chain))
    sum += value;
  return sum;
}

const bound = function takesBound(extra, chain) {
  return step(chain) + extra;
}.bind(null, 1);

function binding(chain) {
  return bound(chain); // takesBound
}

function takesMany(...all) {
  return step(all[0]) + all.length;
}

function spreading(chain) {
  return chain.depth % 2 ? takesMany(...[chain, 1, 2]) : takesMany.apply(null, [chain, 1]);
}

const proxy = new Proxy(mix, {
  apply: function trap(target, self, all) {
    return step(all[0]);
  },
});

function proxied(chain) {
  return proxy(chain); // trap
}

function sorting(chain) {
  return [2, 1].sort(function compare() {
    return step(chain);
  }).length;
}

function mapping(chain) {
  return [chain].map(function visit(same) {
    return step(same);
  })[0];
}

const haystack = 'ab'.repeat(200) + 'c';

function matching(chain) {
  return haystack.replace(/(?:a|b)+c/, function replacer() {
    return step(chain);
  }).length;
}

function throughCpp(chain) {
  return JSON.parse('1', function revive() {
    return step(chain);
  });
}

function thrower(chain) {
  throw step(chain);
}

function catching(chain) {
  try {
    return thrower(chain);
  } catch (value) {
    return value;
  }
}

// It exports run(chain), which counts to 200 and then calls its import.
const wasm = new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array([
  0, 97, 115, 109, 1, 0, 0, 0, 1, 6, 1, 96, 1, 111, 1, 127, 2, 7, 1, 1, 109, 1, 102, 0, 0,
  3, 2, 1, 0, 7, 7, 1, 3, 114, 117, 110, 0, 1, 10, 26, 1, 24, 1, 1, 127,
  3, 64, 32, 1, 65, 1, 106, 34, 1, 65, 200, 1, 72, 13, 0, 11, 32, 0, 16, 0, 11,
])), { m: { f: step } }).exports;

function webAssembly(chain) {
  return wasm.run(chain); // step
}

function allocation(chain) {
  const kept = [];
  for (let i = 0; i < 40; i++)
    kept.push({ text: 'item ' + i, list: [i, i / 2] });
  chain.kept[chain.turn++ % chain.kept.length] = kept;
  return step(chain) + kept.length;
}

function größe𝒳(chain) {
  return step(chain);
}

// A new script, whose function has the number in its name and in its file's. The shapes have wide
// bytecodes, more locals than V8 lists by name, each ending of a line, and two-byte text.
function make(number) {
  const locals = Array.from({ length: [1, 74, 75, 300][number % 4] }, (_, i) => `v${i}`);
  const lines = [`// ${number % 5 ? 'plain' : '€'}`, ...Array(number % 7 * 500).fill('//'),
    `(function (step) { return function made${number}(chain) {`,
    ...locals.map((name) => `let ${name} = chain.depth * 1.5;`),
    `chain.closure = () => ${locals.join(' + ')};`, 'return step(chain) + v0;', '}; })'];
  const script = new vm.Script(lines.join(['\n', '\r\n', '\r'][number % 3]),
    { filename: `/made/${number}.js`, lineOffset: number % 2 * 10 });
  return { run: script.runInThisContext()(step), line: lines.length - 1 + number % 2 * 10 };
}

const scenes = [plain, inlining, recursion, construction, getter, generator, binding, spreading,
  proxied, sorting, mapping, matching, throughCpp, catching, webAssembly, allocation, größe𝒳];

let seed = 1;

function random(limit) {
  seed = seed * 48271 % 2147483647;
  return seed % limit;
}

const kept = Array(5000);

// Scenes at random, with `made` among them, that end by calling `last`.
function makeChain(made, last) {
  const chosen = Array.from({ length: 1 + random(12) }, () => scenes[random(scenes.length)]);
  chosen.splice(random(chosen.length), 0, made);
  return { scenes: [...chosen, last], depth: 0, kept, turn: random(kept.length) };
}

module.exports = { step, scenes, make, makeChain, random };
