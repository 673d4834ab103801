// Load within each second: a column is a second, and time runs down it. Pauses and bursts that a
// lane averages away show here, and those with a period line up.
"use strict";

const FINEST_CELL_NS = 20e6;
const COARSEST_CELL_NS = 200e6;
const LEAST_COLUMN_WIDTH = 4;
const MOST_COLUMN_WIDTH = 60;

class HeatMap {
    /**
     * @param {Page} page
     * @param {TimelineData} timeline
     */
    constructor(page, timeline) {
        this.page = page;
        this.timeline = timeline;
        this.pane = byId("heat-pane", HTMLElement);
        this.canvas = byId("heat-canvas", HTMLCanvasElement);
        this.cellNs = Math.max(FINEST_CELL_NS, timeline.slotNs);
        this.slotsPerCell = this.cellNs / timeline.slotNs;
        this.rows = 1e9 / this.cellNs;
        this.isPossible = this.cellNs <= COARSEST_CELL_NS;
        /** @type {Float64Array} */
        this.cells = new Float64Array(Math.ceil(timeline.slots / this.slotsPerCell));
        this.columns = Math.ceil(this.cells.length / this.rows);
        this.peak = 0;
        this.built = new Memo();
        keepPainted(this.pane, () => this.paint());
        this.pane.onscroll = () => this.paint();
        this.canvas.onmousemove = (event) =>
            (this.canvas.title = this.describe(this.cellAt(event)));
        onPressOrDrag(this.canvas, (start, now) => {
            const cells = [this.cellAt(start), this.cellAt(now)].sort((a, b) => a - b);
            const [from, to] = [cells[0], cells[1] + 1].map((cell) => cell * this.slotsPerCell);
            page.update(pickRange(timeline, from, to), start);
        });
    }

    get columnWidth() {
        const fitting = Math.floor(this.pane.clientWidth / this.columns);
        return Math.max(LEAST_COLUMN_WIDTH, Math.min(fitting, MOST_COLUMN_WIDTH));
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
        const rate = formatRate(this.page.slice, this.cells[cell], this.cellNs);
        return `${secondsAt(this.timeline, cell * this.slotsPerCell)} s: ${rate}`;
    }

    show() {
        const { tree, profile, filter, slice, state } = this.page;
        this.built.get([tree, spellPicks({ ...state, from: "", to: "" })], () => {
            // Wall time is the same at all times. It is the running part that varies.
            const isWall = slice.hasSleep && filter.value.series.length > 1;
            const histogram = new Histogram(this.cells.length);
            const { asleep } = profile.data.tallies;
            spreadLoad(tree, filter, this.slotsPerCell, (tally) =>
                isWall && asleep[tally] ? undefined : histogram,
            );
            this.cells = histogram.values();
            this.peak = peakOf(this.cells);
            byId("heat-scale", HTMLElement).textContent =
                `Each column is a second, and each cell ${this.cellNs / 1e6} ms. ` +
                `The strongest is ${formatRate(slice, this.peak, this.cellNs)}` +
                `${isWall ? " running" : ""}. Drag to pick a range.`;
        });
        this.paint();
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
            context.globalAlpha = (weight && 0.1 + (0.9 * weight) / this.peak) / (isPicked ? 1 : 2);
            context.fillRect(x, (cell % rows) * cellHeight, columnWidth - gap, cellHeight);
        });
        const seconds = [pane.scrollLeft, pane.clientWidth].map((pixels) => pixels / columnWidth);
        showAxis(this.timeline.offsetNs + seconds[0] * 1e9, seconds[1] * 1e9);
    }
}
