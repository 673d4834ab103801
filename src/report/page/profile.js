// The profile's data, and the part of it that a filter lets through.
"use strict";

/**
 * What src/report/html writes. Long tables are stored by column, and refer to each other by index.
 * @typedef {object} PageData
 * @property {string} command
 * @property {string[]} notes
 * @property {string} filters the flags that filtered or shaped the profile
 * @property {Counts[]} counts of the profile, or of each side of a comparison
 * @property {{name: string, unit: string}[]} series the metrics, or the sides of a comparison
 * @property {Value[]} values what can be shown, the default first
 * @property {{normalize: boolean, isExact: boolean}} [comparison]
 * @property {string[]} modules
 * @property {string[]} files
 * @property {string[]} kinds keys of KINDS
 * @property {{name: string[], module: number[]}} functions
 * @property {{file: number[], number: number[], text: string[]}} lines line 0 stands for none
 * @property {Record<"function" | "kind" | "line" | "rank", number[]>} frames see own_code.h for ranks
 * @property {{depth: number[], frame: number[]}} nodes the call tree in preorder, root first
 * @property {Thread[]} threads
 * @property {Record<"node" | "thread" | "series" | "asleep" | "rows", number[]>} tallies each has
 *     the next so many rows
 * @property {Record<"slot" | "weight" | "samples", number[]>} rows
 * @property {TimelineData} [timeline]
 *
 * `samples` are those of the first value, and `walks` those of all metrics.
 * @typedef {Record<"durationNs" | "samples" | "walks" | "truncated" | "guessed" | "dropped" |
 *     "threads" | "processes", number>} Counts
 *
 * What `--value` names: the sum of some series' weights, or of their samples.
 * @typedef {{name: string, unit: string, series: number[], column: "weight" | "samples"}} Value
 *
 * The groups that hold a thread, named as `--by` names them. `tid` is 0 for time that belongs to
 * no known thread. `sinceNs` is the start of its process on the timeline.
 * @typedef {"program" | "process" | "pool" | "thread"} Grouping
 * @typedef {Record<Grouping, string> & {name: string, tid: number, sinceNs: number}} Thread
 *
 * Equal slots of time, of which the first begins `offsetNs` after the recording did.
 * @typedef {object} TimelineData
 * @property {number} slots
 * @property {number} slotNs
 * @property {number} offsetNs
 * @property {Level[]} levels
 * @property {{cellNs: number, cells: number[]}} [heat] of all threads, if the slots are too long
 *
 * The most that a metric such as nativelive held in each of some equal steps.
 * @typedef {{name: string, unit: string, steps: number[]}} Level
 *
 * A part of the profile. `threads` is by thread, and the slots are those from `from` up to `to`.
 * @typedef {{value: Value, threads: boolean[], from: number, to: number, onlyAsleep?: boolean}} Filter
 */

const NONE = -1;

class Profile {
    /** @param {PageData} data */
    constructor(data) {
        this.data = data;
        this.names = data.functions.name;
        /** @type {string[]} */
        this.knownKeys = [];
    }

    /** @param {number} fn */
    moduleOf(fn) {
        return this.data.modules[this.data.functions.module[fn]];
    }

    /**
     * A short name for addresses. Unlike an index, it still holds when the page is made again.
     * @param {number} fn
     */
    keyOf(fn) {
        return (this.knownKeys[fn] ??= hashOf(`${this.names[fn]}\n${this.moduleOf(fn)}`));
    }

    /** @param {string} key */
    functionWithKey(key) {
        return key ? this.names.findIndex((_, fn) => this.keyOf(fn) === key) : NONE;
    }

    /**
     * @param {Filter} filter
     * @param {(tally: number, amount: number, row: number) => void} visit
     */
    eachRow({ value, threads, from, to, onlyAsleep }, visit) {
        const { tallies, rows } = this.data;
        const amounts = rows[value.column];
        for (let tally = 0, end = 0; tally < tallies.rows.length; tally++) {
            const first = end;
            end += tallies.rows[tally];
            if (!threads[tallies.thread[tally]] || !value.series.includes(tallies.series[tally]))
                continue;
            if (onlyAsleep && !tallies.asleep[tally]) continue;
            for (let row = first; row < end; row++)
                if (rows.slot[row] >= from && rows.slot[row] < to) visit(tally, amounts[row], row);
        }
    }

    /** @param {Value} value */
    everything(value) {
        return { value, threads: this.data.threads.map(() => true), from: 0, to: Infinity };
    }

    /** @param {Value} value */
    totalOf(value) {
        let total = 0;
        this.eachRow(this.everything(value), (_, amount) => (total += amount));
        return total;
    }
}

/**
 * FNV-1a.
 * @param {string} text
 */
function hashOf(text) {
    let hash = 0x811c9dc5;
    for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
    return (hash >>> 0).toString(36);
}
