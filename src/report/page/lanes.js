// Weight over time, for all that is picked and for the heaviest programs, pools or threads.
"use strict";

/**
 * @typedef {object} Lane
 * @property {Group | null} group none for the lane of all that is picked
 * @property {Float64Array} running by step
 * @property {Float64Array} asleep
 * @property {number} peak the weight that fills its height
 * @property {HTMLCanvasElement} canvas
 * @property {HTMLElement} button
 * @property {HTMLElement} figure
 */

/** The pickers have the rest. */
const MOST_LANES = 40;
const MOST_STEPS = 200;
const LEAST_STEPS = 40;
/** In a step that is no longer than a sample, chance would pass for load. */
const SAMPLES_PER_STEP = 3;
/** A program with more than this share is shown by its pools, and such a pool by its threads. */
const DOMINANT_SHARE = 0.95;

class Lanes {
    /**
     * @param {Page} page
     * @param {TimelineData} timeline
     * @param {Load} load
     */
    constructor(page, timeline, load) {
        this.page = page;
        this.load = load;
        this.timeline = timeline;
        this.area = byId("lanes", HTMLElement);
        this.slotsPerStep = 1;
        /** @type {Lane[]} */
        this.lanes = [];
        this.dimension = POOLS;
        /** @type {Grouping} */
        this.by = "pool";
        this.built = new Memo();
        keepPainted(this.area, () => this.paint());
    }

    show() {
        const { tree, profile, state, slice } = this.page;
        this.built.get([tree, spellPicks({ ...state, from: "", to: "" })], () => this.build());
        const others = { ...state, ...pickThreads(this.dimension, [], []) };
        const weights = tree.weighThreads(filterOf(profile, others));
        const whole = weights.reduce((sum, weight) => sum + weight, 0);
        for (const { group, button, figure } of this.lanes) {
            if (!group) continue;
            const weight = group.threads.reduce((sum, thread) => sum + weights[thread], 0);
            figure.textContent = `${slice.format(weight)}  ${formatShare(weight, whole)}`;
            button.ariaPressed = String(state[this.by].includes(group.name));
        }
        this.paint();
    }

    /** Chooses what the lanes stand for. */
    findGroups() {
        const { tree, profile, state } = this.page;
        const always = { ...state, from: "", to: "", pool: [], thread: [] };
        const weights = tree.weighThreads(filterOf(profile, always));
        const programs = groupThreads(profile, "program", weights);
        const pools = groupThreads(profile, "pool", weights);
        /** @param {Group[]} groups */
        const areSeveral = (groups) => groups[0]?.weight < DOMINANT_SHARE * weightOf(groups);
        const byProgram = areSeveral(programs) && state.program.length + state.process.length === 0;
        this.dimension = byProgram ? PROGRAMS : POOLS;
        this.by = byProgram ? "program" : areSeveral(pools) ? "pool" : "thread";
        const groups = groupThreads(profile, this.by, weights);
        return groups.length > 1 ? groups.slice(0, MOST_LANES) : [];
    }

    findSlotsPerStep() {
        const { profile, filter } = this.page;
        const { value } = filter;
        const samples =
            value.unit === "nanoseconds" && profile.totalOf({ ...value, column: "samples" });
        const sampleNs = samples ? profile.totalOf(value) / samples : 0;
        const { slots, slotNs } = this.timeline;
        const smooth = Math.min((SAMPLES_PER_STEP * sampleNs) / slotNs, slots / LEAST_STEPS);
        return Math.ceil(Math.max(slots / MOST_STEPS, smooth));
    }

    build() {
        const { tree, profile, filter, slice } = this.page;
        const { tallies, threads } = profile.data;
        const groups = [null, ...this.findGroups()];
        this.slotsPerStep = this.findSlotsPerStep();
        const steps = Math.ceil(this.timeline.slots / this.slotsPerStep);
        const pairs = groups.map(() => [new Histogram(steps), new Histogram(steps)]);
        /** @type {(Histogram[] | undefined)[]} */
        const pairOf = threads.map(() => undefined);
        groups.forEach((group, i) => group?.threads.forEach((each) => (pairOf[each] = pairs[i])));
        this.load.spread(
            tree,
            filter,
            this.slotsPerStep,
            (tally) => pairs[0][tallies.asleep[tally]],
        );
        this.load.spread(tree, profile.everything(filter.value), this.slotsPerStep, (tally) =>
            pairOf[tallies.thread[tally]]?.at(tallies.asleep[tally]),
        );

        this.area.replaceChildren();
        this.lanes = groups.map((group, i) => {
            const [running, asleep] = pairs[i].map((histogram) => histogram.values());
            const peak = peakOf(running.map((weight, step) => weight + asleep[step]));
            return { group, running, asleep, peak, ...this.addLane(group) };
        });
        const [all, ...rest] = this.lanes;
        const stepNs = this.slotsPerStep * this.timeline.slotNs;
        all.figure.textContent = `up to ${formatRate(slice.value, all.peak, stepNs)}`;
        // Asleep, a large pool would flatten the one thread that works.
        const shared = peakOf(rest.map(({ peak }) => peak));
        if (!slice.hasSleep) for (const lane of rest) lane.peak = shared;
    }

    /** @param {Group | null} group */
    addLane(group) {
        const { page, timeline } = this;
        const name = group?.name ?? valueTitle(page.slice.value.name);
        const count = group && this.by === "pool" ? group.threads.length : 1;
        const label = element("span", {}, count > 1 ? `${name} ×${count}` : name);
        const figure = element("output", {});
        /** @param {MouseEvent} event */
        const onclick = (event) =>
            this.pick(group, event.shiftKey || event.ctrlKey || event.metaKey);
        // The pickers are the keyboard's way to a thread; these would be forty more stops.
        const button = element("button", { onclick, title: name, tabIndex: -1 }, label, figure);
        const canvas = element("canvas", { title: "Drag to pick a time range" });
        dragRanges(canvas, page, timeline, (event) =>
            group ? onclick(event) : page.update({ from: "", to: "" }),
        );
        this.area.append(element("div", { className: "lane" }, button, canvas));
        return { canvas, button, figure };
    }

    /**
     * @param {Group | null} group
     * @param {boolean} adds to what is picked
     */
    pick(group, adds) {
        const { state } = this.page;
        const { dimension, by } = this;
        if (!group) return this.page.update({ ...NO_PICKS, from: state.from, to: state.to });
        const isOnly = `${state[by]}` === group.name;
        const base = adds || isOnly ? state : START;
        const next = { ...base, [by]: toggled(base[by], group.name) };
        this.page.update(pickThreads(dimension, next[dimension.group], next[dimension.member]));
    }

    paint() {
        const { filter } = this.page;
        const { slots } = this.timeline;
        const [accent, sleep, quiet] = ["accent", "asleep", "page"].map(themeColour);
        for (const { group, running, asleep, peak, canvas } of this.lanes) {
            const context = freshContext(canvas);
            const { clientWidth: width, clientHeight: height } = canvas;
            const stepWidth = (width * this.slotsPerStep) / slots;
            running.forEach((weight, step) => {
                const left = Math.round(step * stepWidth);
                /** @type {(colour: string, part: number) => void} */
                const bar = (colour, part) => {
                    const tall = part && Math.max(1, (height * part) / peak);
                    context.fillStyle = colour;
                    context.fillRect(
                        left,
                        height,
                        Math.round((step + 1) * stepWidth) - left,
                        -tall,
                    );
                };
                bar(sleep, weight + asleep[step]);
                bar(accent, weight);
            });
            const isPicked = !group || group.threads.some((thread) => filter.threads[thread]);
            const [from, to] = isPicked ? [filter.from, Math.min(filter.to, slots)] : [0, 0];
            context.globalAlpha = 0.7;
            context.fillStyle = quiet;
            context.fillRect(0, 0, (width * from) / slots, height);
            context.fillRect((width * to) / slots, 0, width, height);
        }
    }
}

/**
 * Lets a drag along a canvas pick a range of the timeline.
 * @param {HTMLCanvasElement} canvas
 * @param {Page} page
 * @param {TimelineData} timeline
 * @param {(event: MouseEvent) => void} clicked
 */
function dragRanges(canvas, page, timeline, clicked) {
    onPressOrDrag(canvas, (start, now, isDrag) => {
        const { left, width } = canvas.getBoundingClientRect();
        /** @param {MouseEvent} event */
        const slot = ({ clientX }) => Math.round(((clientX - left) / width) * timeline.slots);
        if (isDrag) page.update(pickRange(timeline, slot(start), slot(now)), start);
        else clicked(now);
    });
}
