// Finds functions and threads by name, and says how much they weigh.
"use strict";

/** @typedef {{functions: boolean[], threads: boolean[], error: string}} Matches */

class Search {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.box = byId("search", HTMLInputElement);
        this.threadButton = byId("matched-threads", HTMLButtonElement);
        /** @type {Memo<Matches | null>} */
        this.found = new Memo();
        this.box.oninput = () => page.update({ search: this.box.value }, this.box);
    }

    get matches() {
        const query = this.page.state.search.trim();
        return this.found.get([query], () => (query ? findNames(this.page.profile, query) : null));
    }

    /** By function; null when the search is empty or has an error. */
    get functions() {
        const { matches } = this;
        return matches && !matches.error ? matches.functions : null;
    }

    show() {
        const { slice, state } = this.page;
        const { functions, matches } = this;
        const { functionOf } = slice.tree;
        if (this.box.value !== state.search) this.box.value = state.search;
        this.box.ariaInvalid = String(Boolean(matches?.error));
        const figure =
            functions &&
            slice.figures("totalsBy", 1, (node) => (functions[functionOf[node]] ? 0 : NONE))(0);
        byId("matched", HTMLElement).textContent = figure
            ? `Matched ${slice.describe(figure)}`
            : (matches?.error ?? "");
        this.offerThreads(matches?.threads ?? []);
    }

    /** @param {boolean[]} matched by thread */
    offerThreads(matched) {
        const { profile, tree, slice, filter } = this.page;
        const threads = filter.threads.map((isPicked, thread) => isPicked && matched[thread]);
        const groups = threads.includes(true)
            ? groupThreads(profile, "thread", tree.weighThreads({ ...filter, threads }))
            : [];
        this.threadButton.hidden = groups.length === 0;
        if (groups.length === 0) return;
        const count = formatCountOf(groups.length, "thread");
        this.threadButton.textContent = `Pick ${count}: ${slice.describe([weightOf(groups)])}`;
        this.threadButton.onclick = () => {
            // Whole pools keep the address short.
            const all = profile.data.threads;
            const partial = new Set(all.filter((_, i) => !threads[i]).map(({ pool }) => pool));
            const found = all.filter((_, i) => threads[i]);
            const pools = new Set(found.map(({ pool }) => pool).filter((p) => !partial.has(p)));
            const rest = found.filter(({ pool }) => partial.has(pool)).map(({ thread }) => thread);
            this.page.update({ ...pickThreads(POOLS, [...pools], rest), search: "" });
        };
    }
}

/**
 * The names that hold the query, as plain text or else as a regular expression. Case matters only
 * when the query has a capital.
 * @param {Profile} profile
 * @param {string} query
 * @returns {Matches}
 */
function findNames(profile, query) {
    const flags = /\p{Lu}/u.test(query.replace(/\\./g, "")) ? "" : "i";
    /** @param {string} source */
    const matching = (source) => {
        const pattern = new RegExp(source, flags);
        const functions = profile.names.map((name) => pattern.test(name));
        const threads = profile.data.threads.map(({ name }) => pattern.test(name));
        return { functions, threads, error: "" };
    };
    // "[unsampled]" and "operator()" are valid patterns, but are meant as they stand.
    const plain = matching(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
    try {
        const isPlain = plain.functions.includes(true) || plain.threads.includes(true);
        return isPlain ? plain : matching(query);
    } catch (error) {
        const cause = String(error).split(": ").at(-1)?.toLowerCase();
        return { ...plain, error: `No name has this text, and it is a bad regex: ${cause}` };
    }
}
