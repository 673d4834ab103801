// One figure of a comparison, judged and spelled as in the text of `sigwalk diff`.
"use strict";

const NOISE_DEVIATIONS = 3;

class Change {
    /**
     * Follows diff_change() in src/profile/diff.c.
     * @param {Slice} slice
     * @param {Figure} figure
     */
    constructor(slice, figure) {
        const { wholes, comparison } = slice;
        this.slice = slice;
        this.figure = figure;
        this.normalize = comparison?.normalize;
        const scale = this.normalize && wholes[1] ? wholes[2] / wholes[1] : 1;
        /** At the scale of `after`. */
        this.before = figure[1] * scale;
        this.after = figure[2];
        this.delta = this.after - this.before;

        const [oneBefore, oneAfter] = [1, 2].map((side) => {
            const basis = figure[side + 2] ? figure : wholes;
            return basis[side + 2] ? basis[side] / basis[side + 2] : 0;
        });
        const mean = (this.before + this.after) / 2;
        let variance = mean * (oneBefore * scale + oneAfter);
        if (this.normalize && wholes[2]) variance *= Math.max(0, 1 - mean / wholes[2]);
        const bound = comparison?.isExact ? 0 : NOISE_DEVIATIONS * Math.sqrt(variance);
        this.isNoise = Math.abs(this.delta) <= bound + 0.5;
        this.size = Math.round(Math.abs(this.delta));
    }

    /** @param {0 | 1} side */
    formatSide(side) {
        const { wholes, profile } = this.slice;
        const weight = this.figure[side + 1];
        return this.normalize
            ? formatShare(weight, wholes[side + 1])
            : formatWeight(weight, profile.data.series[side].unit);
    }

    formatDelta() {
        const { slice, size } = this;
        const sign = size === 0 ? "" : this.delta < 0 ? "−" : "+";
        return sign + (this.normalize ? formatShare(size, slice.wholes[2]) : slice.format(size));
    }

    describe() {
        const sides = `${this.formatSide(0)} → ${this.formatSide(1)}`;
        if (this.size === 0) return `${sides}: no change`;
        const ratio = this.before ? `×${(this.after / this.before).toFixed(2)}` : "new";
        const verdict = this.isNoise ? ", within sampling noise" : "";
        return `${sides}: ${this.formatDelta()} (${this.after ? ratio : "gone"})${verdict}`;
    }

    get colour() {
        return this.isNoise ? "marker" : this.delta > 0 ? "slower" : "faster";
    }
}
