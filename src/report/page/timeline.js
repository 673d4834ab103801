// Weight over time, for everything and for the busiest threads. It edits the page's filter.
"use strict";

/** @typedef {{thread: number, canvas: HTMLCanvasElement, button: HTMLElement}} Lane */

/** The menu of threads has the rest. */
const MOST_LANES = 40;

/** @type {TimelineData} */
const NO_TIMELINE = { slots: 0, slotNs: 0, processes: [], threads: [], levels: [] };

class Timeline {
    /**
     * @param {Profile} profile
     * @param {Filter} filter
     * @param {() => void} changed
     */
    constructor(profile, filter, changed) {
        this.profile = profile;
        this.filter = filter;
        this.changed = changed;
        this.data = profile.data.timeline ?? NO_TIMELINE;
        this.slots = this.data.slots;
        this.slotSeconds = this.data.slotNs / 1e9;
        this.processMenu = byId("process", HTMLSelectElement);
        this.threadMenu = byId("thread", HTMLSelectElement);
        this.ends = [byId("from", HTMLInputElement), byId("to", HTMLInputElement)];
        /** @type {Lane[]} */
        this.lanes = [];
        /** @type {Map<number, Float64Array>} weight by slot, for each lane's thread */
        this.histograms = new Map();
        /** @type {HTMLCanvasElement[]} one for each of the levels */
        this.levelCanvases = [];
        byId("timeline", HTMLElement).hidden = !this.slots;
        if (this.slots) this.start();
    }

    start() {
        const { processMenu, threadMenu, ends } = this;
        const { processes } = this.data;
        processMenu.hidden = processes.length < 2;
        processMenu.add(new Option(`All ${processes.length} processes`, `${ANY}`));
        processes.forEach(({ name, pid }, i) =>
            processMenu.add(new Option(`${name} ${pid}`, `${i}`)),
        );
        processMenu.onchange = () => this.pick({ process: Number(processMenu.value), thread: ANY });
        threadMenu.onchange = () => this.pick({ thread: Number(threadMenu.value) });
        for (const end of ends) {
            end.onchange = () => {
                const [from, to] = ends.map((input) => input.valueAsNumber / this.slotSeconds);
                this.pickRange(Math.round(from || 0), Math.round(isNaN(to) ? this.slots : to));
            };
        }
        byId("clear", HTMLElement).onclick = () => this.clear();
        const duration = this.slots * this.data.slotNs;
        const ticks = [0, 1, 2, 3, 4].map((i) => formatDuration((duration * i) / 4));
        byId("axis", HTMLElement).append(...ticks.map((tick) => element("span", {}, tick)));
        new ResizeObserver(() => this.paint()).observe(byId("lanes", HTMLElement));
        this.levelCanvases = this.data.levels.map((level) => this.addLevel(level));
        this.makeLanes();
    }

    clear() {
        this.pick({ process: ANY, thread: ANY, from: 0, to: Infinity });
    }

    /** @param {Partial<Filter>} choice */
    pick(choice) {
        Object.assign(this.filter, choice);
        if (this.slots && ("process" in choice || "series" in choice)) this.makeLanes();
        this.paint();
        this.changed();
    }

    /**
     * @param {number} one a slot boundary
     * @param {number} other
     */
    pickRange(one, other) {
        const from = Math.max(0, Math.min(one, other, this.slots - 1));
        const to = Math.max(one, other, from + 1);
        this.pick({ from, to: to < this.slots ? to : Infinity });
    }

    makeLanes() {
        const { rows } = this.profile.data;
        const { threads } = this.data;
        const all = { ...this.filter, thread: ANY, from: 0, to: Infinity };
        const totals = new Float64Array(threads.length);
        this.profile.eachRow(all, (row) => (totals[rows.thread[row]] += rows.weight[row]));
        const busiest = [...totals.keys()].filter((t) => totals[t] || t === this.filter.thread);
        busiest.sort((a, b) => totals[b] - totals[a]);

        this.threadMenu.hidden = threads.length < 2;
        this.threadMenu.replaceChildren(new Option("All threads", `${ANY}`));
        for (const thread of busiest)
            this.threadMenu.add(new Option(this.label(thread), `${thread}`));

        const shown = [ANY, ...(threads.length > 1 ? busiest.slice(0, MOST_LANES) : [])];
        this.histograms = new Map(shown.map((thread) => [thread, new Float64Array(this.slots)]));
        /** @type {(thread: number, row: number) => void} */
        const add = (thread, row) => {
            const histogram = this.histograms.get(thread);
            if (histogram) histogram[rows.slot[row]] += rows.weight[row];
        };
        this.profile.eachRow(all, (row) => {
            add(ANY, row);
            add(rows.thread[row], row);
        });
        byId("lanes", HTMLElement).replaceChildren();
        this.lanes = shown.map((thread) => this.addLane(thread));
    }

    /** @param {Level} level */
    addLevel({ name, unit, bySlot }) {
        const { canvas, button } = this.addLane(ANY, "levels");
        button.textContent = `${name}: 0 to ${formatWeight(Math.max(...bySlot), unit)}`;
        button.title = `The most ${name} at each time, in all threads`;
        button.onclick = null;
        canvas.onmousemove = ({ offsetX }) => {
            const held = bySlot[Math.floor((offsetX / canvas.clientWidth) * this.slots)] ?? 0;
            canvas.title = `${formatWeight(held, unit)} live`;
        };
        return canvas;
    }

    paintLevels() {
        for (const [i, canvas] of this.levelCanvases.entries()) {
            const { bySlot } = this.data.levels[i];
            const context = freshContext(canvas);
            const [step, height] = [canvas.clientWidth / this.slots, canvas.clientHeight];
            const scale = (height - 2) / Math.max(...bySlot);
            const outline = new Path2D();
            bySlot.forEach((held, slot) => {
                outline.lineTo(slot * step, height - held * scale);
                outline.lineTo((slot + 1) * step, height - held * scale);
            });
            const area = new Path2D(outline);
            area.lineTo(canvas.clientWidth, height);
            area.lineTo(0, height);
            context.fillStyle = themeColour("wash");
            context.fill(area);
            context.strokeStyle = themeColour("accent");
            context.lineWidth = 1.5;
            context.stroke(outline);
        }
    }

    /** @param {number} thread */
    label(thread) {
        if (thread === ANY) return "All threads";
        const { name, tid } = this.data.threads[thread];
        return tid ? `${name} ${tid}` : name || "No thread";
    }

    /**
     * @param {number} thread
     * @param {string} group the id of its element
     * @returns {Lane}
     */
    addLane(thread, group = "lanes") {
        const toggle = () => this.pick({ thread: thread === this.filter.thread ? ANY : thread });
        const label = this.label(thread);
        // The menu is the keyboard's way to a thread; these would be forty more stops.
        const button = element("button", { onclick: toggle, title: label, tabIndex: -1 }, label);
        const canvas = element("canvas", { title: "Drag to pick a time range" });
        canvas.onpointerdown = (down) => {
            /** @param {PointerEvent} event */
            const slotAt = (event) => Math.round((event.offsetX / canvas.clientWidth) * this.slots);
            let dragged = false;
            canvas.setPointerCapture(down.pointerId);
            const start = { x: down.clientX, slot: slotAt(down) };
            canvas.onpointermove = (move) => {
                dragged ||= Math.abs(move.clientX - start.x) > 3;
                if (dragged) this.pickRange(start.slot, slotAt(move));
            };
            canvas.onlostpointercapture = () => (canvas.onpointermove = null);
            canvas.onpointerup = () => {
                if (dragged) return;
                if (thread === ANY) this.pickRange(0, this.slots);
                else toggle();
            };
        };
        byId(group, HTMLElement).append(element("div", { className: "lane" }, button, canvas));
        return { thread, canvas, button };
    }

    get filtering() {
        const { process, thread, from, to } = this.filter;
        return process !== ANY || thread !== ANY || from > 0 || to < Infinity;
    }

    paint() {
        const { filter, slots } = this;
        const range = [filter.from, Math.min(filter.to, slots)];
        this.processMenu.value = `${filter.process}`;
        this.threadMenu.value = `${filter.thread}`;
        this.ends.forEach((end, i) => (end.value = `${+(range[i] * this.slotSeconds).toFixed(6)}`));
        byId("clear", HTMLButtonElement).disabled = !this.filtering;

        this.paintLevels();
        const peaks = [...this.histograms.values()].map((histogram) => Math.max(...histogram));
        const threadPeak = Math.max(...peaks.slice(1));
        const [accent, quiet, wash] = ["accent", "marker", "wash"].map(themeColour);
        for (const { thread, canvas, button } of this.lanes) {
            const context = freshContext(canvas);
            const [step, height] = [canvas.clientWidth / slots, canvas.clientHeight];
            const picked = filter.thread === ANY || thread === filter.thread;
            button.ariaPressed = String(thread === filter.thread);
            context.fillStyle = wash;
            if (range[1] - range[0] < slots)
                context.fillRect(range[0] * step, 0, (range[1] - range[0]) * step, height);
            this.histograms.get(thread)?.forEach((weight, slot) => {
                if (!weight) return;
                const bar = Math.max(
                    1,
                    (height * weight) / (thread === ANY ? peaks[0] : threadPeak),
                );
                const [left, right] = [Math.round(slot * step), Math.round((slot + 1) * step)];
                context.fillStyle = picked && slot >= range[0] && slot < range[1] ? accent : quiet;
                context.fillRect(left, height - bar, right - left, bar);
            });
        }
    }
}
