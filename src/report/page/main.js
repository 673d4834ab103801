// The page. Its parts ask for changes to the state, and all of them are then shown from it.
"use strict";

class Page {
    /** @param {PageData} data */
    constructor(data) {
        this.profile = new Profile(data);
        this.address = new Address(() => this.show());
        this.update = this.address.update;
        /** @type {Memo<CallTree>} */
        this.knownTree = new Memo();
        /** @type {Memo<Filter>} */
        this.knownFilter = new Memo();
        /** @type {Memo<Slice>} */
        this.knownSlice = new Memo();
        this.knownLegend = new Memo();
        this.darkSystem = matchMedia("(prefers-color-scheme: dark)");
        this.valueMenu = byId("value", HTMLSelectElement);
        this.search = new Search(this);
        this.menu = new FrameMenu(this);
        this.timeline = new Timeline(this);
        this.flame = new FlameGraph(this);
        this.table = new FunctionTable(this);
        showHeader(this.profile);
        this.listen();
        this.show();
        this.focusView();
    }

    get state() {
        return this.address.state;
    }

    get tree() {
        const { profile, state } = this;
        const inputs = [state.hide.join("\n"), state.focus, state.language];
        return this.knownTree.get(inputs, () => new CallTree(profile, new Shape(profile, state)));
    }

    get filter() {
        const { profile, state } = this;
        return this.knownFilter.get([spellPicks(state)], () => filterOf(profile, state));
    }

    get slice() {
        const { tree, filter } = this;
        return this.knownSlice.get([tree, filter], () => Slice.of(tree, filter));
    }

    /** @returns {FlameGraph | FunctionTable} */
    get view() {
        return this.state.view === "functions" ? this.table : this.flame;
    }

    get viewButtons() {
        return [...byId("views", HTMLElement).getElementsByTagName("button")];
    }

    listen() {
        const { values, comparison } = this.profile.data;
        const { valueMenu } = this;
        valueMenu.hidden = values.length < 2;
        for (const { name } of values)
            valueMenu.add(new Option((comparison ? "Widths: " : "") + valueTitle(name), name));
        valueMenu.onchange = () =>
            this.update({ value: valueMenu.selectedIndex ? valueMenu.value : "" });
        for (const button of this.viewButtons) button.onclick = () => this.showView(button.value);
        byId("unzoom", HTMLElement).onclick = () => this.update(NO_ZOOM);
        byId("theme", HTMLElement).onclick = () => this.switchTheme();
        this.darkSystem.onchange = () => this.show();
        listenToKeys(this);
    }

    /** Clears the search, or else the zoom, or else what is picked. */
    clearOne() {
        const { search, zoom } = this.state;
        if (search || document.activeElement === this.search.box) this.update({ search: "" });
        else if (zoom && this.view === this.flame) this.update(NO_ZOOM);
        else this.update(NO_PICKS);
        this.focusView();
    }

    get isDark() {
        const { theme } = this.state;
        return theme ? theme === "dark" : this.darkSystem.matches;
    }

    switchTheme() {
        this.update({ theme: this.isDark ? "light" : "dark" });
    }

    /** @param {string} view */
    showView(view) {
        this.update({ view });
        this.focusView();
    }

    /** @param {number} fn */
    showFunction(fn) {
        this.update({ view: "functions", chosen: this.profile.keyOf(fn) });
        this.focusView();
    }

    focusView() {
        (this.view === this.table ? this.table.currentButton : this.flame.pane)?.focus();
    }

    show() {
        const { state, slice, view, flame, table } = this;
        const { dataset } = document.documentElement;
        const theme = this.isDark ? "dark" : "light";
        if (dataset.theme !== theme) dataset.theme = theme;
        this.valueMenu.value = slice.value.name;
        const buttons = this.viewButtons;
        const pressed = buttons.find(({ value }) => value === state.view) ?? buttons[0];
        for (const button of buttons) button.ariaPressed = String(button === pressed);
        this.knownLegend.get([slice], () =>
            byId("legend", HTMLElement).replaceChildren(...legendItems(slice)),
        );
        byId("unzoom", HTMLElement).hidden = !state.zoom || view === table;
        this.timeline.show();
        this.search.show();
        this.menu.showShape();

        flame.hover(undefined);
        for (const each of [flame, table]) each.pane.hidden = each !== view;
        view.show();
        const empty = byId("empty", HTMLElement);
        empty.hidden = (view === flame ? flame.zoomed.weight : slice.whole) > 0;
        empty.textContent = slice.whole
            ? "This frame has no samples in what is picked."
            : "There are no samples to show.";
    }
}

/** Named for the console, and for tests. */
const openPage = new Page(JSON.parse(byId("data", HTMLScriptElement).text));
