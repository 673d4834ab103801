// All that the reader has chosen. It lives in the page's address, so that reloading, going back
// and sharing need nothing else.
"use strict";

/** Each field is text or a list of texts, and is empty by default. */
const START = {
    value: "",
    program: /** @type {string[]} */ ([]),
    process: /** @type {string[]} */ ([]),
    pool: /** @type {string[]} */ ([]),
    thread: /** @type {string[]} */ ([]),
    /** Seconds since the recording began. */
    from: "",
    to: "",
    /** Names of functions. */
    hide: /** @type {string[]} */ ([]),
    focus: "",
    language: "",
    /** "inverted", "functions", or else the flame graph. */
    view: "",
    /** A box's route, and the view that it was picked in. The other graph shows its stacks. */
    zoom: "",
    zoomView: "",
    /** A route in that other graph. */
    innerZoom: "",
    search: "",
    /** The key of the function whose details are shown. */
    chosen: "",
    sort: "",
    order: "",
    heat: "",
    theme: "",
};

/**
 * @typedef {typeof START} State
 *
 * Makes a change. Changes in a row with the same gesture, such as typing, are one step back.
 * @typedef {(change: Partial<State>, gesture?: unknown) => void} Update
 */

const NO_ZOOM = { zoom: "", zoomView: "", innerZoom: "" };
const NO_PICKS = { program: [], process: [], pool: [], thread: [], from: "", to: "" };

/** Browsers refuse more than about 200 changes of address in 10 s. */
const LEAST_GAP_MS = 100;

class Address {
    /** @param {() => void} changed */
    constructor(changed) {
        this.changed = changed;
        this.state = parseState(location.hash);
        /** @type {unknown} */
        this.gesture = undefined;
        this.savedAt = 0;
        this.timer = 0;
        addEventListener("popstate", () => {
            clearTimeout(this.timer);
            this.timer = 0;
            this.gesture = undefined;
            this.state = parseState(location.hash);
            changed();
        });
    }

    /** @type {Update} */
    update = (change, gesture) => {
        const state = { ...this.state, ...change };
        if (spellState(state) !== spellState(this.state)) {
            const goesOn = gesture !== undefined && gesture === this.gesture;
            if (this.timer && !goesOn) this.save("replaceState");
            this.state = state;
            this.gesture = gesture;
            const wait = this.savedAt + LEAST_GAP_MS - performance.now();
            if (!goesOn || wait <= 0) this.save(goesOn ? "replaceState" : "pushState");
            else this.timer ||= setTimeout(() => this.save("replaceState"), wait);
        }
        this.changed();
    };

    /** @param {"pushState" | "replaceState"} method */
    save(method) {
        clearTimeout(this.timer);
        this.timer = 0;
        this.savedAt = performance.now();
        history[method](null, "", `${location.href.split("#")[0]}#${spellState(this.state)}`);
    }
}

/** @param {string} hash */
function parseState(hash) {
    const given = new URLSearchParams(hash.slice(1));
    const fields = Object.entries(START).map(([name, empty]) => [
        name,
        Array.isArray(empty) ? given.getAll(name) : (given.get(name) ?? ""),
    ]);
    return /** @type {State} */ (Object.fromEntries(fields));
}

/** @param {State} state */
function spellState(state) {
    const pairs = Object.entries(state).flatMap(([name, value]) =>
        (value === "" ? [] : [value].flat()).map((text) => [name, text]),
    );
    return new URLSearchParams(pairs).toString();
}
