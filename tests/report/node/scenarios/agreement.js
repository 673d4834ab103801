// Under random filters, each figure on the page is the one that the command line gives.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { open, page, press, shows, text, valueOf } from "../browser.js";

const ROUNDS = Number(process.env.PAGE_ROUNDS ?? 16);

let seed = Number(process.env.PAGE_SEED ?? 18);
const below = (bound) => (seed = (seed * 48271) % 0x7fffffff) % bound;
const oneOf = (list) => list[below(list.length)];
const someOf = (list) => (below(2) ? [] : [...new Set([oneOf(list), oneOf(list)])]);

const exactly = (name) => `^${name.replace(/[^\w ]/g, "\\$&")}$`;
const flagged = (flag, values) => values.flatMap((value) => [flag, value]);
const idOf = (member) => /\((\d+)\)$/.exec(member)?.[1] ?? "0";

const sigwalk = (...words) =>
    execFileSync("sigwalk", words.flat(), { encoding: "utf8", stdio: "pipe" });

/** The rows of a table, without what only text adds to a name. */
function rowsOfText(table) {
    const rows = table.split("\n").filter((line) => /^ *\d/.test(line));
    const plain = (row) =>
        row.replace(/ \[(interpreted|c1|c2|baseline|optimized|inlined)[^\]]*\]/, "");
    return rows.map((row) =>
        plain(row)
            .replace(/ {2}\((.*)\)$/, " $1")
            .trim()
            .replace(/ +/g, " "),
    );
}

const rowsOfPage = (selector) =>
    page.$$eval(selector, (rows) =>
        rows.map((row) =>
            [...row.children]
                .map((cell) => cell.textContent)
                .join(" ")
                .trim(),
        ),
    );

const assertSame = (ours, theirs) => assert.deepEqual(ours.toSorted(), theirs.toSorted());

/** A choice for the page's address, and the flags that mean the same. */
function randomShape(names) {
    const hide = someOf(names);
    const focus = below(3) ? [] : [oneOf(names)];
    const language = below(3) ? [] : [oneOf(["java", "python", "go", "js", "native"])];
    const flags = [
        ...flagged("--hide", hide.map(exactly)),
        ...flagged("--focus", focus.map(exactly)),
        ...flagged("--language", language),
    ];
    return { state: { hide, focus, language }, flags };
}

function randomPicks(threads) {
    const pick = (by) => someOf(threads.map((thread) => thread[by]));
    const [program, process, pool, thread] = ["program", "process", "pool", "thread"].map(pick);
    const start = below(1500) * 5;
    const times = [start / 2000, (start + 100 + below(1500) * 5) / 2000];
    const [from, to] = times.map((time) => (below(2) ? [] : [`${time}`]));
    const value = [oneOf(["cpu", "off-cpu", "wall", "alloc"])];
    const globs = pool.map((name) => (name === "[unknown]" ? "0" : name));
    return {
        state: { program, process, pool, thread, from, to, value },
        programs: flagged("-p", [...program, ...process.map(idOf)]),
        pools: flagged("-t", [...globs, ...thread.map(idOf)]),
    };
}

async function choose(state) {
    const pairs = Object.entries(state).flatMap(([key, all]) => all.map((one) => [key, one]));
    const hash = new URLSearchParams(pairs).toString();
    await page.evaluate(
        (hash) =>
            location.hash.slice(1) === hash ||
            new Promise((shown) => {
                addEventListener("hashchange", () => shown(), { once: true });
                location.hash = hash;
            }),
        hash,
    );
}

/** Every box of the graph that has any self weight, as collapsed stacks. */
const stacksOfGraph = () =>
    page.evaluate(() => {
        const stacks = {};
        const descend = (box, path) => {
            const self = box.children.reduce((rest, child) => rest - child.weight, box.weight);
            const stack = (box.inverted ? path.toReversed() : path).join(";");
            if (self) stacks[stack] = (stacks[stack] ?? 0) + self;
            for (const child of box.children)
                descend(child, [...path, openPage.profile.names[child.fn]]);
        };
        descend(openPage.flame.zoomed, []);
        return Object.entries(stacks).map((entry) => entry.join(" "));
    });

async function checkGraph(state, flags) {
    const weights = new Map();
    const collapsed = sigwalk("report", "-f", "collapsed", flags).replaceAll(";[off-cpu]", "");
    for (const [, stack, weight] of collapsed.matchAll(/^(.*) (\d+)$/gm))
        weights.set(stack, (weights.get(stack) ?? 0) + Number(weight));
    const stacks = [...weights].map((entry) => entry.join(" "));
    const search = oneOf(["main", "App.", "serve"]);
    await choose({ ...state, search: [search], view: [oneOf(["flame", "inverted"])] });
    assertSame(await stacksOfGraph(), stacks);
    const matches = stacks.filter((stack) => stack.includes(search));
    const weight = matches.reduce((sum, stack) => sum + Number(stack.split(" ").at(-1)), 0);
    const matched = await page.evaluate((weight) => openPage.slice.describe([weight]), weight);
    assert.equal(await text("#matched"), `Matched ${matched}`);
}

/** Returns how many rows it has. */
async function checkTable(state, flags) {
    await choose({ ...state, view: ["functions"] });
    const rows = await rowsOfPage("#function-table tbody tr");
    assertSame(rows, rowsOfText(sigwalk("report", flags)));

    // The command line adds up the two functions that are called main.
    const name = await page.$eval("#chosen", (heading) => heading.textContent);
    if (rows.length === 0 || name === "main") return rows.length;
    const [, , callers, callees] = sigwalk("report", "--callers", name, flags).split("\n\n");
    const isComparable = (row) => !/ (\[root\]|\[self\]|main( \w+)?)$/.test(row);
    for (const [id, table] of Object.entries({ callers, callees })) {
        const ours = (await rowsOfPage(`#${id} tbody tr`)).filter(isComparable);
        const bare = ours.map((row) => row.replace(/ cc1$/, ""));
        assertSame(bare, rowsOfText(table).filter(isComparable));
    }
    const lines = rowsOfText(sigwalk("report", "--by", "line", flags))
        .filter((row) => row.endsWith(` ${name}`) && /:\d+ /.test(row))
        .map((row) => /^\S+ (.*?% \S+( \S+)?) .*?:(\d+) /.exec(row.replace(/% 0 /g, "% 0 - ")))
        .map(([, figures, , line]) => `${figures.replaceAll(" -", "")} ${line}`);
    const ours = await rowsOfPage("#lines tbody tr");
    assertSame(
        ours.map((row) => row.replace(/\S+:(\d+).*/, "$1")),
        lines,
    );
    return rows.length;
}

/** A pool's name depends on which of its threads are left, so its numbers are not compared. */
async function checkPicker(by, flags) {
    const rows = await page.evaluate((by) => {
        const button = document.getElementById(`${by}-button`);
        button.click();
        const labels = [...document.querySelectorAll(`#${by}-picker label`)];
        button.click();
        return labels.map((label) => [...label.children].map((part) => part.textContent));
    }, by);
    const ours = rows.filter((row) => row[2] !== "0");
    const theirs = rowsOfText(sigwalk("report", "--by", by, flags)).map((row) =>
        /^(\S+ \S+ \S+) .*?(server|batch|cron|main|worker|io|unknown)/.exec(row).slice(1).join(" "),
    );
    assertSame(
        ours.map(([, name, weight, share]) => `${share} ${weight} ${/[a-z]+/.exec(name)}`),
        theirs,
    );
}

export async function filtersAgree() {
    const { threads, functions } = await page.evaluate(() => {
        const { threads, functions } = openPage.profile.data;
        return { threads, functions };
    });
    let withRows = 0;
    for (let round = 0; round < ROUNDS; round++) {
        const picks = randomPicks(threads.filter(({ tid }) => tid));
        const shape = randomShape(functions.name.slice(2));
        const state = { ...picks.state, ...shape.state };
        await choose(state);
        // The boxes have the times that the page rounded them to.
        const range = [];
        for (const end of ["from", "to"])
            if (state[end].length) range.push(`--${end}`, `${await valueOf(`#${end}`)}s`);
        const common = ["--value", ...state.value, ...range, ...shape.flags];
        const flags = [...common, ...picks.programs, ...picks.pools];
        try {
            await checkGraph(state, flags);
            withRows += (await checkTable(state, flags)) > 0;
            await checkPicker("program", common);
            await checkPicker("pool", [...common, ...picks.programs]);
        } catch (error) {
            throw new Error(`with ${flags.join(" ")}`, { cause: error });
        }
    }
    assert(withRows > ROUNDS / 2, `only ${withRows} choices left any samples`);
}

/** A page that was made with filters has the totals of the text's heading. */
export async function flagsAgree() {
    const choices = [[], ["-p", "server"], ["-t", "io*", "--from", "1.2345s"], ["--hide", "App"]];
    for (const choice of choices) {
        const flags = [...choice, "--value", oneOf(["cpu", "wall", "alloc"])];
        sigwalk("report", "-o", "made.html", flags);
        await open("made.html");
        const table = sigwalk("report", flags);
        const heading = /Total: +(.*) of .* in (\S+) samples, (\S+) threads, (\S+) proc\w+; (\S+%)/;
        const [, total, samples, threads, processes, cut] = heading.exec(table);
        await shows("#status", new RegExp(`^all · ${total} `));
        const facts = `Samples ${samples} Threads ${threads} Processes ${processes} Truncated`;
        await shows("#facts", new RegExp(`${facts} \\S+ \\(${cut}\\)`));
        await press("3");
        assertSame(await rowsOfPage("#function-table tbody tr"), rowsOfText(table));
    }
}

export async function diffsAgree() {
    for (const flags of [
        ["--value", "cpu"],
        ["--value", "wall", "--normalize"],
    ]) {
        const sides = [...flags, "sigwalk.data", "after.data"];
        sigwalk("diff", "-o", "made.html", sides);
        await open("made.html");
        const names = await page.evaluate(() => openPage.profile.names.slice(2));
        for (let round = 0; round < ROUNDS / 4; round++) {
            const shape = randomShape(names);
            await choose({ ...shape.state, view: ["functions"] });
            const ours = (await rowsOfPage("#function-table tbody tr")).map((row) =>
                row.replaceAll("−", "-").replace(/~ (\S+( [mun]?s\b)?)/g, "$1 (noise)"),
            );
            const theirs = rowsOfText(sigwalk("diff", "-n", "0", shape.flags, sides));
            assert.deepEqual([shape.flags, ours.toSorted()], [shape.flags, theirs.toSorted()]);
        }
    }
}
