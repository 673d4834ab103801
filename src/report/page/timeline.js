// The part of the page that picks programs, threads and a time range.
"use strict";

class Timeline {
    /** @param {Page} page */
    constructor(page) {
        const { timeline } = page.profile.data;
        this.page = page;
        this.pickers = [new Picker(PROGRAMS, page), new Picker(POOLS, page)];
        this.from = byId("from", HTMLInputElement);
        this.to = byId("to", HTMLInputElement);
        this.heatButton = byId("heat", HTMLButtonElement);
        if (timeline) {
            const load = new Load(page.profile, timeline);
            const lanes = new Lanes(page, timeline, load);
            this.time = { timeline, lanes, heatMap: new HeatMap(page, timeline, load) };
        }
        /** @type {Memo<number>} */
        this.everything = new Memo();
        byId("clear", HTMLElement).onclick = () => page.update(NO_PICKS);
        byId("timeline", HTMLElement).hidden =
            !timeline && this.pickers.every(({ button }) => button.hidden);
        for (const part of document.querySelectorAll(".timed"))
            part.toggleAttribute("hidden", !timeline);
        if (!this.time) return;

        for (const level of this.time.timeline.levels) addLevel(page, this.time.timeline, level);
        this.from.onchange = () => this.typed(this.from);
        this.to.onchange = () => this.typed(this.to);
        this.heatButton.onclick = () => page.update({ heat: page.state.heat ? "" : "1" });
        if (this.time.heatMap.isPossible) return;
        this.heatButton.disabled = true;
        this.heatButton.title =
            "The capture is too long: make a page of a part, with --from and --to";
    }

    /**
     * An end that is typed past the other one opens that, as it is likely to be typed next.
     * @param {HTMLInputElement} end
     */
    typed(end) {
        const { data } = this.page.profile;
        if (!data.timeline) return;
        let from = slotAt(data, this.from.valueAsNumber) ?? 0;
        let to = slotAt(data, this.to.valueAsNumber) ?? Infinity;
        if (from >= to && end === this.from) to = Infinity;
        else if (from >= to) from = 0;
        this.page.update(pickRange(data.timeline, from, to));
    }

    show() {
        const { state, slice, tree, profile } = this.page;
        for (const picker of this.pickers) picker.show();
        const everything = this.everything.get(
            [tree, slice.value],
            () => tree.weigh(profile.everything(slice.value)).total[ROOT],
        );
        byId("clear", HTMLButtonElement).disabled = !hasPicks(state);
        byId("picked", HTMLElement).textContent = hasPicks(state)
            ? `Picked ${slice.format(slice.whole)} (${formatShare(slice.whole, everything)})`
            : "";
        if (!this.time) return;

        const { timeline, lanes, heatMap } = this.time;
        const { from, to } = this.page.filter;
        this.from.value = secondsAt(timeline, from);
        this.to.value = secondsAt(timeline, Math.min(to, timeline.slots));
        const showsHeat = Boolean(state.heat) && heatMap.isPossible;
        this.heatButton.ariaPressed = String(showsHeat);
        byId("heat-map", HTMLElement).hidden = !showsHeat;
        byId("levels", HTMLElement).hidden = lanes.area.hidden = showsHeat;
        if (showsHeat) return heatMap.show();
        lanes.show();
        showAxis(timeline.offsetNs, timeline.slots * timeline.slotNs);
    }
}

/**
 * Marks round times along the timeline.
 * @param {number} startNs
 * @param {number} lengthNs
 */
function showAxis(startNs, lengthNs) {
    const power = 10 ** Math.floor(Math.log10(lengthNs / 8));
    const gap = power * ([1, 2, 5].find((factor) => lengthNs <= 10 * factor * power) ?? 10);
    const ticks = [];
    for (let ns = Math.ceil(startNs / gap) * gap; ns < startNs + 0.97 * lengthNs; ns += gap) {
        const tick = element("span", {}, `${ns / 1e9} s`);
        tick.style.left = `${(100 * (ns - startNs)) / lengthNs}%`;
        ticks.push(tick);
    }
    byId("ticks", HTMLElement).replaceChildren(...ticks);
}
