// What can be done with one function, and the list of the shaping that is in force.
"use strict";

class FrameMenu {
    /** @param {Page} page */
    constructor(page) {
        this.page = page;
        this.popup = new Popup("menu");
        this.popup.panel.oncontextmenu = (event) => event.preventDefault();
    }

    /**
     * @param {number} fn
     * @param {string | undefined} language
     * @param {number} x
     * @param {number} y
     */
    open(fn, language, x, y) {
        const { profile, state, update } = this.page;
        const name = profile.names[fn];
        /** @type {(label: string, act: () => unknown) => HTMLElement} */
        const item = (label, act) => {
            const onclick = () => {
                this.popup.close();
                act();
            };
            return element("button", { onclick, role: "menuitem" }, label);
        };
        const items = [
            item("Callers, callees and lines", () => this.page.showFunction(fn)),
            item("Focus on this function", () => update({ focus: name, ...NO_ZOOM })),
            item("Hide this function", () => update({ hide: [...new Set([...state.hide, name])] })),
        ];
        if (language && language !== state.language)
            items.push(item(`Show only ${LANGUAGES[language]} frames`, () => update({ language })));
        items.push(
            item("Search for it", () => update({ search: name })),
            item("Copy its name", () => navigator.clipboard?.writeText(name)),
        );
        this.popup.panel.replaceChildren(element("p", {}, shorten(name, LONGEST_NAME)), ...items);
        this.popup.openAt(x, y);
    }

    /** Each part of the shape is a button that undoes it. */
    showShape() {
        const { state, update } = this.page;
        /** @type {(what: string, name: string, undo: Partial<State>) => HTMLElement} */
        const chip = (what, name, undo) => {
            // A route that was taken without some frames leads nowhere once they are back.
            const onclick = () => update({ ...undo, ...NO_ZOOM });
            const title = `Undo: ${what} ${name}`;
            return element("button", { onclick, title }, `${what} ${shorten(name, 40)}`);
        };
        const chips = state.hide.map((name) =>
            chip("Hiding", name, { hide: toggled(state.hide, name) }),
        );
        const language = languageOf(state);
        if (language) chips.unshift(chip("Only", LANGUAGES[language], { language: "" }));
        if (state.focus) chips.unshift(chip("Focus on", state.focus, { focus: "" }));
        const list = byId("shape", HTMLElement);
        list.replaceChildren(...chips);
        list.hidden = chips.length === 0;
    }
}
