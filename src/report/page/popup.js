// A panel that floats over the page until a press outside it, or Escape.
"use strict";

class Popup {
    /** @param {string} id */
    constructor(id) {
        this.panel = byId(id, HTMLElement);
        /** @type {Element | null} */
        this.opener = null;
        /** @param {Event} event */
        const closeIfOutside = ({ target }) => {
            const owners = [this.panel, this.opener?.closest("button")];
            if (target instanceof Node && !owners.some((owner) => owner?.contains(target)))
                this.panel.hidden = true;
        };
        document.addEventListener("pointerdown", closeIfOutside);
        document.addEventListener("focusin", closeIfOutside);
        addEventListener("popstate", () => this.close());
        this.panel.addEventListener("keydown", (event) => {
            event.stopPropagation();
            if (this.press(event.key)) event.preventDefault();
        });
    }

    get isOpen() {
        return !this.panel.hidden;
    }

    get controls() {
        const found = this.panel.querySelectorAll(":is(button, input):enabled");
        return /** @type {HTMLElement[]} */ ([...found]);
    }

    /**
     * @param {number} x
     * @param {number} y
     */
    openAt(x, y) {
        const { panel } = this;
        this.opener = document.activeElement;
        panel.hidden = false;
        panel.style.left = `${Math.max(0, Math.min(x, innerWidth - panel.offsetWidth - 8))}px`;
        panel.style.top = `${Math.max(0, Math.min(y, innerHeight - panel.offsetHeight - 8))}px`;
        this.controls[0]?.focus();
    }

    close() {
        if (!this.isOpen) return;
        this.panel.hidden = true;
        if (this.opener instanceof HTMLElement) this.opener.focus();
    }

    /**
     * @param {string} key
     * @returns {boolean} whether the key has a use here
     */
    press(key) {
        const step = { ArrowUp: -1, ArrowDown: 1 }[key];
        const { controls } = this;
        const at = controls.findIndex((control) => control === document.activeElement);
        if (step) controls.at((at + step) % controls.length)?.focus();
        if (key === "Escape") this.close();
        return Boolean(step) || key === "Escape";
    }
}
