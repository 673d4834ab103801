// oracle.js ADD-ON ROUNDS: checks our frames in two ways, on the main thread and then in a worker.
// At a call, they must equal V8's own trace. At a random instant, where V8 gives none, each
// caller's line must be one that calls that function. Needs --allow-natives-syntax and --expose-gc.
'use strict';
const fs = require('fs');
const threads = require('worker_threads');
const { step, scenes, make, makeChain } = require('./scenes.js');

const [addOnPath, rounds] = threads.workerData ?? process.argv.slice(2);
const addOn = { exports: {} };
process.dlopen(addOn, addOnPath);
const { walk, start, stop } = addOn.exports;

const KINDS = ['native', 'stub', 'interpreted', 'baseline', 'optimized', 'inlined'];
const GUESSED = 2;
const scenesFile = require.resolve('./scenes.js');
const source = ['', ...fs.readFileSync(scenesFile, 'utf8').split('\n')];
const counts = Object.fromEntries(['equal', 'consistent', 'cut', 'guessed', 'wrong', 'regexp',
  'webassembly', 'collecting', ...KINDS].map((name) => [name, 0]));

function parse(text) {
  const [end, ...frames] = text.split('\t').map((field) => field.split('|'));
  return {
    isWhole: end[0] === 'root',
    frames: frames.map(([kind, flags, line, name, file]) =>
      ({ kind: KINDS[kind], isGuessed: flags & GUESSED, line: Number(line), name, file })),
  };
}

function complain(why, ...details) {
  if (counts.wrong++ < 5)
    fs.writeSync(2, [why, ...details, ''].join('\n').replaceAll('\t', '\n  '));
}

const isScript = (frame) => frame.kind !== 'stub' && frame.kind !== 'native';

// V8 adds what a function is called through, and we add the line to one that has no name.
const shortName = (name) => (name ?? '').replace(/^<anonymous.*|.*[. ]/, '');

function compare(text, sites) {
  const { isWhole, frames } = parse(text.trimEnd());
  const ours = frames.filter(isScript);
  const theirs = sites.filter((site) => site.getFileName()?.match(/^(\/|node:)/) && !site.isAsync());
  const equal = (frame, site) => frame.file === site.getFileName() &&
    frame.line === site.getLineNumber() &&
    (frame.file.startsWith('node:') || shortName(frame.name) === shortName(site.getFunctionName()));
  if (!isWhole || frames.some((frame) => frame.isGuessed) || ours.length !== theirs.length ||
      !ours.every((frame, i) => equal(frame, theirs[i])))
    return complain('differs from V8', text, theirs.join('\t'));
  counts.equal++;
  ours.forEach((frame) => counts[frame.kind]++);
}

function trace() {
  const holder = {};
  const text = (Error.captureStackTrace(holder), walk());
  compare(text, holder.stack);
  return 0;
}

function afterDeoptimizing(chain) {
  chain.scenes.slice(0, -1).forEach((scene) => %DeoptimizeFunction(scene));
  return trace();
}

function afterCollecting() {
  gc();
  return trace();
}

let collections = 0;

function collect() {
  gc({ type: collections++ % 2 ? 'minor' : 'major' });
  return 0;
}

function idle() {
  return 0;
}

const sceneNames = new Set(scenes.map((scene) => scene.name));

function mayCall(caller, callee, made) {
  if (caller.file === made.file)
    return callee.name === 'step' && caller.line === made.line;
  if (caller.file !== scenesFile)
    return caller.name === 'runChain' ? callee.name === 'step' : callee.file === caller.file;
  if (source[caller.line].includes('any scene'))
    return sceneNames.has(callee.name) || callee.file !== scenesFile;
  return source[caller.line].includes(shortName(callee.name));
}

function checkSample(text, made) {
  const { isWhole, frames } = parse(text);
  if (!isWhole || frames.some((frame) => frame.isGuessed)) {
    if (process.env.VERBOSE)
      fs.writeSync(2, text.replaceAll(__dirname, '').slice(0, 200) + '\n');
    return counts[isWhole ? 'guessed' : 'cut']++;
  }
  const all = frames.filter(isScript);
  const ours = all.slice(0, all.findIndex((frame) => frame.name === 'runChain') + 1);
  if (all.some((frame) => frame.file.startsWith('/made/') &&
      (frame.file !== made.file || frame.name !== made.run.name)))
    return complain('names a script that has gone', text);
  if (!ours.length && all.some((frame) => frame.file === scenesFile))
    return complain('lacks its root', text);
  if (!ours.slice(1).every((caller, i) => mayCall(caller, ours[i], made)))
    return complain('has a call that the source lacks', text);
  counts.consistent++;
  counts.regexp += frames[0]?.name === 'RegExp';
  counts.webassembly += frames[0]?.name === 'WebAssembly';
  counts.collecting += ours[0]?.name === 'collect';
}

function runChain(chain, times) {
  for (let i = 0; i < times; i++)
    step(chain);
}

function runRound(number) {
  const made = { ...make(number), file: `/made/${number}.js` };
  const chain = makeChain(made.run, idle);
  const endWith = (last, times) => {
    chain.scenes[chain.scenes.length - 1] = last;
    runChain(chain, times);
  };
  for (const times of [20, 300, 2000]) {
    endWith(trace, 1);
    start();
    endWith(idle, times);
    endWith(collect, number % 10 === 0 && times === 300 ? 1 : 0);
    stop().split('\n').slice(0, -1).forEach((text) => checkSample(text, made));
  }
  endWith(trace, 1);
  endWith([trace, afterCollecting, afterDeoptimizing][number % 20] ?? trace, 1);
}

async function main() {
  Error.stackTraceLimit = Infinity;
  Error.prepareStackTrace = (error, sites) => sites;
  for (let number = 0; number < rounds; number++) {
    runRound(number);
    await (number % 2 ? null : new Promise(setImmediate));
  }
  fs.writeSync(1, JSON.stringify(counts) + '\n');
  if (threads.isMainThread)
    new threads.Worker(__filename, { workerData: [addOnPath, rounds] });
}

main();
