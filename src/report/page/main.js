// Ties the views to the controls and the keys.
"use strict";

const VIEWS = ["flame", "inverted", "functions"];
const EVERYTHING = { series: ANY, process: ANY, thread: ANY, from: 0, to: Infinity };

/** @param {string} name */
function seriesTitle(name) {
    return name.replace("cpu", "CPU").replace(/^./, (first) => first.toUpperCase());
}

/** @param {Profile} profile */
function showHeader(profile) {
    const { data } = profile;
    const { counts, rows } = data;
    const command = byId("command", HTMLElement);
    command.textContent = command.title = data.command;
    document.title = `${data.command} – sigwalk`;

    /** @type {[string, string][]} */
    const facts = [];
    if (counts.durationNs) facts.push(["Duration", formatDuration(counts.durationNs)]);
    const totals = data.series.map(() => 0);
    rows.weight.forEach((weight, row) => (totals[rows.series[row]] += weight));
    for (const [i, name] of data.series.entries())
        facts.push([seriesTitle(name), formatWeight(totals[i], profile.unitOf(i))]);
    for (const { name, unit, bySlot } of data.timeline?.levels ?? [])
        facts.push([`Peak ${name}`, formatWeight(Math.max(...bySlot), unit)]);
    if (counts.samples) {
        if (data.metric !== "samples") facts.push(["Samples", formatCount(counts.samples)]);
        /** @param {number} count */
        const part = (count) =>
            count ? `${formatCount(count)} (${formatShare(count, counts.samples)})` : "0";
        facts.push(["Truncated", part(counts.truncated)], ["Guessed", part(counts.guessed)]);
        facts.push(["Dropped", formatCount(counts.dropped)]);
    }
    for (const [name, value] of facts) {
        const fact = element("div", {}, element("dt", {}, name), element("dd", {}, value));
        byId("facts", HTMLElement).append(fact);
    }
    for (const note of data.notes) {
        const className = note.startsWith("note: ") ? "remark" : "";
        byId("notes", HTMLElement).append(element("li", { className }, note));
    }
}

class Page {
    /** @param {PageData} data */
    constructor(data) {
        this.profile = new Profile(data);
        /** @type {Filter} */
        this.filter = { ...EVERYTHING };
        this.slice = new Slice(this.profile, this.filter);
        this.everything = this.slice.whole;
        this.view = VIEWS[0];
        this.searchBox = byId("search", HTMLInputElement);
        this.updateIsDue = false;
        this.flame = new FlameGraph(this.slice, (fn) => {
            this.table.chosen = fn;
            this.showView("functions");
        });
        this.table = new FunctionTable(this.slice);
        showHeader(this.profile);
        this.timeline = new Timeline(this.profile, this.filter, () => this.filterChanged());
        this.offerSeries();
        this.listen();
        this.showView(this.view);
    }

    offerSeries() {
        const { series, comparison, metric } = this.profile.data;
        const menu = byId("series", HTMLSelectElement);
        menu.hidden = series.length < 2;
        const prefix = comparison ? "Widths: " : "";
        menu.add(new Option(comparison ? "Widths: Both" : seriesTitle(metric), `${ANY}`));
        for (const [i, name] of series.entries())
            if (name !== metric) menu.add(new Option(prefix + seriesTitle(name), `${i}`));
        menu.onchange = () => {
            const chosen = Number(menu.value);
            const whole = chosen < this.profile.mainSeries ? ANY : chosen;
            this.everything = this.profile.weigh({ ...EVERYTHING, series: whole }).total[ROOT];
            this.timeline.pick({ series: chosen });
        };
    }

    listen() {
        for (const view of VIEWS)
            byId(`view-${view}`, HTMLElement).onclick = () => this.showView(view);
        byId("unzoom", HTMLElement).onclick = () => this.flame.zoom(this.flame.root);
        byId("theme", HTMLElement).onclick = () => this.switchTheme();
        byId("show-keys", HTMLElement).onclick = () => byId("keys", HTMLDialogElement).showModal();
        this.searchBox.oninput = () => this.render();
        const dark = matchMedia("(prefers-color-scheme: dark)");
        dark.onchange = () => this.setTheme(dark.matches);
        this.setTheme(dark.matches);
        document.addEventListener("keydown", (event) => {
            if (hasModifier(event) || byId("keys", HTMLDialogElement).open) return;
            if (this.press(event.key, event.target)) event.preventDefault();
        });
    }

    /**
     * @param {string} key
     * @param {EventTarget | null} target
     * @returns {boolean} whether the key has a use here
     */
    press(key, target) {
        /** @type {Record<string, () => void>} */
        const actions = { Escape: () => this.stepBack() };
        if (target === this.searchBox) actions.Enter = () => this.focusView();
        if (!(target instanceof HTMLInputElement || target instanceof HTMLSelectElement)) {
            VIEWS.forEach((view, i) => (actions[i + 1] = () => this.showView(view)));
            actions["/"] = () => this.searchBox.select();
            actions["?"] = () => byId("keys", HTMLDialogElement).showModal();
            actions.t = () => this.switchTheme();
        }
        actions[key]?.();
        return key in actions;
    }

    stepBack() {
        if (this.searchBox.value || document.activeElement === this.searchBox) {
            this.searchBox.value = "";
            this.render();
        } else if (!byId("unzoom", HTMLElement).hidden) {
            this.flame.zoom(this.flame.root);
        } else if (this.timeline.filtering) {
            this.timeline.clear();
        }
        this.focusView();
    }

    switchTheme() {
        this.setTheme(document.documentElement.dataset.theme !== "dark");
    }

    /** @param {boolean} dark */
    setTheme(dark) {
        document.documentElement.dataset.theme = dark ? "dark" : "light";
        this.timeline.paint();
        this.flame.paint();
    }

    /** @param {string} view */
    showView(view) {
        this.view = view;
        for (const other of VIEWS)
            byId(`view-${other}`, HTMLElement).ariaPressed = `${other === view}`;
        this.flame.pane.hidden = view === "functions";
        byId("functions", HTMLElement).hidden = view !== "functions";
        this.render();
        this.focusView();
    }

    focusView() {
        const { table } = this.table;
        const row = table.querySelector('[aria-current="true"]') ?? table;
        (this.view === "functions" ? row.querySelector("button") : this.flame.pane)?.focus();
    }

    /** A drag changes the filter faster than it is worth summing. */
    filterChanged() {
        if (this.updateIsDue) return;
        this.updateIsDue = true;
        requestAnimationFrame(() => {
            this.updateIsDue = false;
            this.slice = new Slice(this.profile, this.filter);
            this.render();
        });
    }

    render() {
        const { profile, slice, flame } = this;
        /** @type {(weight: number, whole: number) => string} */
        const part = (weight, whole) => `${slice.format(weight)} (${formatShare(weight, whole)})`;
        const query = this.searchBox.value.trim();
        const matches = query ? profile.search(query) : null;
        let matched = "";
        if (matches) {
            const { functionOf } = profile;
            const [weight] = profile.totalsBy(slice.weights, 1, (node) =>
                matches[functionOf[node]] ? 0 : ANY,
            );
            matched = `Matched ${part(weight, slice.whole)}`;
        }
        byId("matched", HTMLElement).textContent = matched;
        byId("picked", HTMLElement).textContent = this.timeline.filtering
            ? `Picked ${part(slice.whole, this.everything)}`
            : "";
        byId("empty", HTMLElement).hidden = slice.whole > 0;
        byId("legend", HTMLElement).replaceChildren(...legendItems(slice));

        flame.matches = matches;
        const inverted = this.view === "inverted";
        if (this.view === "functions") {
            this.table.show(slice, matches);
            byId("unzoom", HTMLElement).hidden = flame.tooltip.hidden = true;
            byId("status", HTMLElement).textContent =
                `${formatCount(this.table.listed.length)} functions`;
        } else if (flame.root.slice !== slice || flame.root.inverted !== inverted) {
            flame.show(slice, inverted);
        } else {
            flame.zoom(flame.zoomed);
        }
    }
}

new Page(JSON.parse(byId("data", HTMLScriptElement).text));
