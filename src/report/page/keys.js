// Sends each key to the page or to the view that is shown, wherever the focus is.
"use strict";

/** @param {Page} page */
function listenToKeys(page) {
    const help = byId("keys", HTMLDialogElement);
    byId("show-keys", HTMLElement).onclick = () => help.showModal();

    let usedMouse = false;
    document.addEventListener("pointerdown", () => (usedMouse = true), true);
    document.addEventListener("keydown", () => (usedMouse = false), true);
    // A control that was clicked would keep the focus, and with it Enter or the arrows.
    /** @param {string} controls */
    const giveFocusBack = (controls) => {
        if (usedMouse && document.activeElement?.matches(controls)) page.focusView();
    };
    document.addEventListener("click", () => giveFocusBack(".bar > button, .views *, .lane *"));
    document.addEventListener("change", () => giveFocusBack("select"));
    help.onclose = () => page.focusView();

    document.addEventListener("keydown", (event) => {
        if (hasModifier(event) || help.open) return;
        const action = actionsFor(page, event.target, help)[event.key];
        action?.();
        if (action || (!controlTakes(event) && page.view.press(event.key))) event.preventDefault();
    });
}

/**
 * @param {Page} page
 * @param {EventTarget | null} target
 * @param {HTMLDialogElement} help
 * @returns {Partial<Record<string, () => void>>}
 */
function actionsFor(page, target, help) {
    const Escape = () => page.clearOne();
    if (target instanceof HTMLInputElement) return { Escape, Enter: () => page.focusView() };
    return {
        Escape,
        1: () => page.showView(""),
        2: () => page.showView("inverted"),
        3: () => page.showView("functions"),
        "/": () => {
            page.search.box.focus();
            page.search.box.select();
        },
        "?": () => help.showModal(),
        t: () => page.switchTheme(),
    };
}

/**
 * Whether the control with the focus has its own use for the key.
 * @param {KeyboardEvent} event
 */
function controlTakes({ target, key }) {
    if (target instanceof HTMLButtonElement) return key === "Enter";
    return target instanceof HTMLInputElement || target instanceof HTMLSelectElement;
}
