// Load within each second: a column is a second, and time runs down it. Pauses and bursts that a
// lane averages away show here, and those with a period line up.
"use strict";

const FINEST_CELL_NS = 20e6;
const COARSEST_CELL_NS = 100e6;
const LEAST_COLUMN_WIDTH = 4;

class HeatMap {
    /**
     * @param {Page} page
     * @param {TimelineData} timeline
     * @param {Load} load
     */
    constructor(page, timeline, load) {
        this.page = page;
        this.load = load;
        this.timeline = timeline;
        this.pane = byId("heat-pane", HTMLElement);
        this.canvas = byId("heat-canvas", HTMLCanvasElement);
        this.cellNs = timeline.heat?.cellNs ?? Math.max(FINEST_CELL_NS, timeline.slotNs);
        this.slotsPerCell = this.cellNs / timeline.slotNs;
        this.rows = 1e9 / this.cellNs;
        this.isPossible = this.cellNs <= COARSEST_CELL_NS;
        /** @type {Float64Array} */
        this.cells = Float64Array.from(
            timeline.heat?.cells ?? { length: Math.ceil(timeline.slots / this.slotsPerCell) },
        );
        this.columns = Math.ceil(this.cells.length / this.rows);
        this.value = page.profile.data.values[0];
        this.peak = 0;
        this.built = new Memo();
        keepPainted(this.pane, () => this.paint());
        this.pane.onscroll = () => this.paint();
        this.canvas.onmousemove = (event) =>
            (this.canvas.title = this.describe(this.cellAt(event)));
        onPressOrDrag(this.canvas, (start, now) => {
            const cells = [this.cellAt(start), this.cellAt(now)].sort((a, b) => a - b);
            const [from, to] = [cells[0], cells[1] + 1].map((cell) => cell * this.slotsPerCell);
            page.update(pickRange(timeline, Math.floor(from), Math.ceil(to)), start);
        });
    }

    get columnWidth() {
        return Math.max(LEAST_COLUMN_WIDTH, Math.floor(this.pane.clientWidth / this.columns));
    }

    /** @param {MouseEvent} event */
    cellAt({ clientX, clientY }) {
        const { left, top, height } = this.canvas.getBoundingClientRect();
        const column = Math.floor((clientX - left + this.pane.scrollLeft) / this.columnWidth);
        const row = Math.floor(((clientY - top) / height) * this.rows);
        const cell = column * this.rows + Math.max(0, Math.min(row, this.rows - 1));
        return Math.max(0, Math.min(cell, this.cells.length - 1));
    }

    /** @param {number} cell */
    describe(cell) {
        const rate = formatRate(this.value, this.cells[cell], this.cellNs);
        return `${(this.timeline.offsetNs + cell * this.cellNs) / 1e9} s: ${rate}`;
    }

    show() {
        const { tree, state } = this.page;
        this.built.get([tree, spellPicks({ ...state, from: "", to: "" })], () => this.build());
        this.paint();
    }

    build() {
        const { tree, profile, filter } = this.page;
        const { heat, slotNs } = this.timeline;
        if (!heat) this.value = filter.value;
        // Wall time is the same at all times. It is the running part that varies.
        const isWall = this.value.name === "wall";
        if (!heat) {
            const histogram = new Histogram(this.cells.length);
            const { asleep } = profile.data.tallies;
            this.load.spread(tree, filter, this.slotsPerCell, (tally) =>
                isWall && asleep[tally] ? undefined : histogram,
            );
            this.cells = histogram.values();
        }
        this.peak = peakOf(this.cells);
        byId("heat-scale", HTMLElement).textContent = [
            `Each column is a second, and each cell ${this.cellNs / 1e6} ms.`,
            `The strongest is ${formatRate(this.value, this.peak, this.cellNs)}${isWall ? " running" : ""}.`,
            "Drag to pick a range.",
            heat
                ? `In a capture this large, the map always shows all ${this.value.name}, and ranges are rounded to ${slotNs / 1e9} s: use --from and --to to look closer.`
                : "",
        ].join(" ");
    }

    paint() {
        const { pane, canvas, columnWidth, rows, slotsPerCell } = this;
        const { from, to } = this.page.filter;
        if (!pane.clientWidth) return;
        byId("heat-extent", HTMLElement).style.width = `${this.columns * columnWidth}px`;
        canvas.style.width = `${Math.min(pane.clientWidth, this.columns * columnWidth)}px`;
        const context = freshContext(canvas);
        const cellHeight = canvas.clientHeight / rows;
        const [picked, left] = ["heat", "quiet"].map(themeColour);
        const first = Math.floor(pane.scrollLeft / columnWidth) * rows;
        const shown = Math.ceil(pane.clientWidth / columnWidth + 1) * rows;
        this.cells.subarray(first, first + shown).forEach((weight, i) => {
            const cell = first + i;
            const isPicked = (cell + 1) * slotsPerCell > from && cell * slotsPerCell < to;
            const x = Math.floor(cell / rows) * columnWidth - pane.scrollLeft;
            const gap = columnWidth > 2 * LEAST_COLUMN_WIDTH ? 1 : 0;
            context.fillStyle = isPicked ? picked : left;
            context.globalAlpha = (weight && (weight / this.peak) ** 0.7) / (isPicked ? 1 : 2);
            context.fillRect(x, (cell % rows) * cellHeight, columnWidth - gap, cellHeight);
        });
        const seconds = [pane.scrollLeft, pane.clientWidth].map((pixels) => pixels / columnWidth);
        showAxis(this.timeline.offsetNs + seconds[0] * 1e9, seconds[1] * 1e9);
    }
}
