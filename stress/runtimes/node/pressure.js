// pressure.js SECONDS WORKERS: plays every scene, in new scripts and in workers that come and go,
// and collects often. Needs --expose-gc.
'use strict';
const threads = require('worker_threads');
const { step, make, makeChain, random } = require('./scenes.js');

function hasTimeLeft(seconds) {
  const { user, system } = process.cpuUsage();
  return user + system < seconds * 1e6;
}

function play(number) {
  const chain = makeChain(make(number).run, () => 0);
  for (let i = 0; i < 1000; i++)
    step(chain);
  gc({ type: random(4) ? 'minor' : 'major' });
}

async function playFor(seconds, rounds) {
  for (let number = 0; number < rounds && hasTimeLeft(seconds); number++) {
    play(number);
    await new Promise(setImmediate);
  }
}

async function keepWorking(seconds) {
  while (hasTimeLeft(seconds))
    await require('events').once(new threads.Worker(__filename, { workerData: seconds }), 'exit');
}

if (threads.isMainThread) {
  const [seconds, workers] = process.argv.slice(2).map(Number);
  const working = Array.from({ length: workers }, () => keepWorking(seconds));
  Promise.all([...working, playFor(seconds, Infinity)]).then(() => console.log('pressure ok'));
} else {
  playFor(threads.workerData, 30);
}
