// From what the reader picked to a filter: the value, the threads and the time range.
"use strict";

/**
 * A way to pick threads: by whole groups, or by their members.
 * @typedef {{group: Grouping, member: Grouping, members: string}} Dimension
 *
 * @typedef {{name: string, weight: number, threads: number[]}} Group
 */

/** @type {Dimension} */
const PROGRAMS = { group: "program", member: "process", members: "processes" };
/** @type {Dimension} */
const POOLS = { group: "pool", member: "thread", members: "threads" };

/**
 * @param {Profile} profile
 * @param {State} state
 * @returns {Filter}
 */
function filterOf({ data }, state) {
    const value = data.values.find(({ name }) => name === state.value) ?? data.values[0];
    const tests = [PROGRAMS, POOLS].map(({ group, member }) => {
        const [groups, members] = [new Set(state[group]), new Set(state[member])];
        return (/** @type {Thread} */ thread) =>
            groups.size + members.size === 0 ||
            groups.has(thread[group]) ||
            members.has(thread[member]);
    });
    const threads = data.threads.map((thread) => tests.every((passes) => passes(thread)));
    const [from, to] = [state.from, state.to].map((text) => slotAt(data, parseFloat(text)));
    return { value, threads, from: from ?? 0, to: to ?? Infinity };
}

/**
 * The nearest boundary between slots, if there are both slots and a time.
 * @param {PageData} data
 * @param {number} seconds since the recording began
 */
function slotAt({ timeline }, seconds) {
    if (!timeline || isNaN(seconds)) return undefined;
    const slot = Math.round((seconds * 1e9 - timeline.offsetNs) / timeline.slotNs);
    return Math.max(0, Math.min(slot, timeline.slots));
}

/**
 * @param {TimelineData} timeline
 * @param {number} slot
 */
function secondsAt({ offsetNs, slotNs }, slot) {
    return `${(offsetNs + slot * slotNs) / 1e9}`;
}

/**
 * Picks the time between two boundaries, and at least one slot.
 * @param {TimelineData} timeline
 * @param {number} one
 * @param {number} other
 */
function pickRange(timeline, one, other) {
    const from = Math.max(0, Math.min(one, other, timeline.slots - 1));
    const to = Math.max(one, other, from + 1);
    return {
        from: from > 0 ? secondsAt(timeline, from) : "",
        to: to < timeline.slots ? secondsAt(timeline, to) : "",
    };
}

/**
 * Picks groups and members. Another choice of programs has other threads, so it drops theirs.
 * @param {Dimension} dimension
 * @param {string[]} groups
 * @param {string[]} members
 * @returns {Partial<State>}
 */
function pickThreads({ group, member }, groups, members) {
    return { pool: [], thread: [], [group]: groups, [member]: members };
}

/** @param {State} state */
function hasPicks(state) {
    return spellPicks(state) !== spellPicks({ ...state, ...NO_PICKS });
}

/**
 * @param {string[]} list
 * @param {string} item
 */
function toggled(list, item) {
    return list.includes(item) ? list.filter((other) => other !== item) : [...list, item];
}

/**
 * The groups that have any weight, heaviest first.
 * @param {Profile} profile
 * @param {Grouping} by
 * @param {Float64Array} weights by thread
 * @param {Iterable<number>} among threads
 */
function groupThreads({ data }, by, weights, among = weights.keys()) {
    /** @type {Map<string, Group>} */
    const groups = new Map();
    for (const thread of among) {
        if (!weights[thread]) continue;
        const name = data.threads[thread][by];
        const group = groups.get(name) ?? { name, weight: 0, threads: [] };
        groups.set(name, group);
        group.weight += weights[thread];
        group.threads.push(thread);
    }
    return [...groups.values()].sort((a, b) => b.weight - a.weight);
}

/** @param {Group[]} groups */
function weightOf(groups) {
    return groups.reduce((sum, { weight }) => sum + weight, 0);
}

/**
 * Text that is the same for states with the same filter.
 * @param {State} state
 */
function spellPicks({ value, program, process, pool, thread, from, to }) {
    return JSON.stringify([value, program, process, pool, thread, from, to]);
}
