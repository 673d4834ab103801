// The list of programs with their processes, or of pools with their threads, to pick from.
"use strict";

/** Typing in the list's box finds the rest. */
const MOST_CHOICES = 300;

class Picker {
    /**
     * @param {Dimension} dimension
     * @param {Page} page
     */
    constructor(dimension, page) {
        this.dimension = dimension;
        this.page = page;
        this.button = byId(`${dimension.group}-button`, HTMLButtonElement);
        this.popup = new Popup(`${dimension.group}-picker`);
        this.query = element("input", { type: "search", placeholder: "Find", ariaLabel: "Find" });
        this.list = element("div", { className: "choices" });
        /** @type {string[]} the groups whose members are listed */
        this.unfolded = [];
        this.popup.panel.append(this.query, this.list);
        this.query.oninput = () => this.fill();
        this.button.onclick = () => {
            if (this.popup.isOpen) return this.popup.close();
            const { left, bottom } = this.button.getBoundingClientRect();
            this.query.value = "";
            this.fill();
            this.popup.openAt(left, bottom + 4);
        };
        const members = page.profile.data.threads.map((thread) => thread[dimension.member]);
        this.button.hidden = new Set(members).size < 2;
    }

    show() {
        const { group, member } = this.dimension;
        const picked = [...this.page.state[group], ...this.page.state[member]];
        const all = this.dimension === PROGRAMS ? "All programs" : "All threads";
        const more = picked.length > 1 ? ` and ${picked.length - 1} more` : "";
        this.button.textContent = picked.length ? picked[0] + more : all;
        this.button.title = picked.join("\n");
        if (this.popup.isOpen) this.fill();
    }

    fill() {
        const { profile, tree, state } = this.page;
        const { group, member } = this.dimension;
        const filter = filterOf(profile, { ...state, ...pickThreads(this.dimension, [], []) });
        const weights = tree.weighThreads(filter);
        const groups = groupThreads(profile, group, weights);
        const whole = weightOf(groups);
        const query = this.query.value.trim().toLowerCase();
        /** @param {Group} candidate */
        const matches = ({ name }) => name.toLowerCase().includes(query);

        /** @type {(() => HTMLElement)[]} */
        const rows = [];
        for (const one of groups) {
            const members = groupThreads(profile, member, weights, one.threads);
            const isUnfolded = this.unfolded.includes(one.name);
            const found = matches(one) ? (isUnfolded ? members : []) : members.filter(matches);
            if (!matches(one) && !found.length) continue;
            rows.push(() => this.groupRow(one, members, whole));
            for (const each of found) rows.push(() => this.memberRow(one, each, whole));
        }
        // A pick stays in the list when the other filters leave it nothing, so that it can be undone.
        for (const by of [group, member]) {
            const present = new Set(groupThreads(profile, by, weights).map(({ name }) => name));
            for (const name of state[by].filter((picked) => !present.has(picked)))
                rows.push(() => this.row(by, { name, weight: 0, threads: [] }, whole));
        }
        const focused = this.popup.controls.findIndex((each) => each === document.activeElement);
        this.list.replaceChildren(...rows.slice(0, MOST_CHOICES).map((make) => make()));
        if (rows.length > MOST_CHOICES)
            this.list.append(element("p", {}, `${formatCount(rows.length - MOST_CHOICES)} more`));
        this.popup.controls[focused]?.focus();
    }

    /**
     * @param {Group} group
     * @param {Group[]} members
     * @param {number} whole
     */
    groupRow(group, members, whole) {
        const { dimension } = this;
        const row = this.row(dimension.group, group, whole);
        const onclick = () => {
            this.unfolded = toggled(this.unfolded, group.name);
            this.fill();
        };
        const ariaExpanded = String(this.unfolded.includes(group.name));
        const count = formatCountOf(members.length, dimension.member, dimension.members);
        row.append(element("button", { onclick, ariaExpanded }, count));
        return row;
    }

    /**
     * @param {Group} group
     * @param {Group} member
     * @param {number} whole
     */
    memberRow(group, member, whole) {
        const isImplied = this.page.state[this.dimension.group].includes(group.name);
        const row = this.row(this.dimension.member, member, whole, isImplied);
        row.classList.add("member");
        return row;
    }

    /**
     * @param {Grouping} by
     * @param {Group} choice
     * @param {number} whole
     */
    row(by, { name, weight }, whole, isImplied = false) {
        const { page, dimension } = this;
        const onchange = () => {
            const next = { ...page.state, [by]: toggled(page.state[by], name) };
            page.update(pickThreads(dimension, next[dimension.group], next[dimension.member]));
        };
        const checked = isImplied || page.state[by].includes(name);
        const label = element(
            "label",
            { title: name },
            element("input", { type: "checkbox", checked, disabled: isImplied, onchange }),
            element("span", { className: "name" }, name),
            element("span", { className: "number" }, page.slice.format(weight)),
            withShareBar(element("span", { className: "share" }), weight, whole),
        );
        return element("div", { className: "choice" }, label);
    }
}
