// Focus, hide and language, as src/profile/shape.c applies the flags of those names.
"use strict";

/** The data's frame for a stack that has lost all its code. */
const HIDDEN_FRAME = 1;

/** @param {State} state */
function languageOf({ language }) {
    return Object.hasOwn(LANGUAGES, language) ? language : "";
}

class Shape {
    /**
     * @param {Profile} profile
     * @param {State} state
     */
    constructor(profile, state) {
        const { frames, kinds } = profile.data;
        const language = languageOf(state);
        const hidden = new Set(state.hide);
        const names = frames.function.map((fn) => profile.names[fn]);
        const keptKinds = kinds.map(
            (kind) => ["", KINDS[kind].language].includes(language) || KINDS[kind].isNotCode,
        );
        this.nodes = profile.data.nodes;
        this.hasFocus = state.focus !== "";
        /** These three are by frame. */
        this.keeps = names.map((name, frame) => !hidden.has(name) && keptKinds[frames.kind[frame]]);
        this.isFocus = names.map((name) => name === state.focus);
        this.isTruncation = names.map((name) => name.startsWith("[truncated:"));
        /** By function. */
        this.shows = profile.names.map(() => false);
        this.keeps.forEach((kept, frame) => (this.shows[frames.function[frame]] ||= !!kept));
    }

    /** The nodes that are left, in preorder, and which of them takes each old node's weight. */
    apply() {
        const { depth, frame } = this.nodes;
        const depths = [0, 1];
        const frameOf = [frame[ROOT], HIDDEN_FRAME];
        const placeOf = new Int32Array(depth.length);
        /** By old depth: the innermost node kept so far, or NONE outside the focus. */
        const path = [this.hasFocus ? NONE : ROOT];
        for (let node = ROOT + 1; node < depth.length; node++) {
            const own = frame[node];
            let place = path[depth[node] - 1];
            if (place === NONE && this.isFocus[own]) place = ROOT;
            const isKept = place !== NONE && this.keeps[own];
            if (isKept) {
                depths.push(depths[place] + 1);
                place = frameOf.push(own) - 1;
            }
            // Like the root, a truncation is followed by its own [hidden].
            if (isKept && this.isTruncation[own]) {
                depths.push(depths[place] + 1);
                frameOf.push(HIDDEN_FRAME);
            }
            path[depth[node]] = place;
            const isEmptied = !isKept && (place === ROOT || this.isTruncation[frameOf[place]]);
            placeOf[node] = isEmptied ? place + 1 : place;
        }
        return { depths, frameOf, placeOf };
    }
}
