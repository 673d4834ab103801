// A headless browser, and the ways in which a person uses the page in it.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

export const ROW_HEIGHT = 19;
const PATIENCE_MS = 200000;

// Neither can resolve a name, so their own services reach no network.
const BROWSERS = {
    chromium: {
        browser: "chrome",
        args: ["--no-sandbox", "--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"],
    },
    "firefox-esr": {
        browser: "firefox",
        extraPrefsFirefox: {
            "network.dns.disabled": true,
            "dom.ipc.processPrelaunch.enabled": false,
            "toolkit.cosmeticAnimations.enabled": false,
            "ui.prefersReducedMotion": 1,
        },
    },
};

const program = process.env.PAGE_BROWSER ?? "chromium";
export const browser = await puppeteer.launch({
    ...BROWSERS[program],
    executablePath: execFileSync("sh", ["-c", `command -v ${program}`], {
        encoding: "utf8",
    }).trim(),
    defaultViewport: { width: 1200, height: 700 },
    timeout: PATIENCE_MS,
    protocolTimeout: PATIENCE_MS,
});

/** Errors, dialogs and requests. The page must cause none. */
export const mishaps = [];

export let page;

export async function newTab() {
    page = page ? await browser.newPage() : (await browser.pages())[0];
    page.setDefaultTimeout(PATIENCE_MS);
    page.on("pageerror", (error) => mishaps.push(error.stack));
    page.on("console", (message) => message.type() === "error" && mishaps.push(message.text()));
    page.on("dialog", (dialog) => mishaps.push(`dialog: ${dialog.message()}`));
    page.on("request", (request) => request.isNavigationRequest() || mishaps.push(request.url()));
}

export const settle = () =>
    page.evaluate(() => new Promise((r) => requestAnimationFrame(() => requestAnimationFrame(r))));

export async function visit(address) {
    await page.goto(address);
    await settle();
}

/** Always loads it anew, even if only the hash is another. */
export async function open(file, hash = "") {
    if (page.url().includes(file)) await page.goto("about:blank");
    await visit(pathToFileURL(file).href + hash);
}

/** Goes back or forward, within one document. */
export async function travel(steps) {
    await page.evaluate(
        (steps) =>
            new Promise((arrived) => {
                addEventListener("popstate", () => arrived(), { once: true });
                history.go(steps);
            }),
        steps,
    );
}

/** What can be seen of the elements, with | between them. */
export async function text(selector) {
    await settle();
    const texts = await page.$$eval(selector, (all) =>
        all.filter((each) => each.checkVisibility()).map((each) => each.innerText.trim()),
    );
    return texts.join("|").replace(/\s+/g, " ");
}

export const shows = async (selector, pattern) => assert.match(await text(selector), pattern);
export const valueOf = (selector) => page.$eval(selector, (control) => control.value);
export const isVisible = (selector) => page.$eval(selector, (each) => each.checkVisibility());
export const boxOf = async (selector) => (await page.$(selector)).boundingBox();

export async function press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
}

/** Types over what a box holds. */
export async function fill(selector, typed) {
    await page.$eval(selector, (box) => (box.focus(), box.select()));
    await page.keyboard.type(typed);
}

/** Clicks the first of the elements that has the text. */
export async function clickOn(selector, label, options = {}) {
    const found = await page.evaluateHandle(
        (selector, label) =>
            [...document.querySelectorAll(selector)].find((e) => e.textContent.includes(label)),
        selector,
        label,
    );
    assert(found.asElement(), `no ${selector} has ${label}`);
    await found.click(options);
}

/** Moves to a place in the flame graph: a row of those in view, and a share of the width. */
export async function point(row, across) {
    await settle();
    const { x, y, width } = await boxOf("#flame-canvas");
    await page.mouse.move(Math.round(x + width * across), Math.round(y + (row + 0.5) * ROW_HEIGHT));
}

export async function click(button = "left") {
    await page.mouse.down({ button });
    await page.mouse.up({ button });
}

/** From one place to another, each given as shares of the element's width and height. */
export async function drag(selector, from, to) {
    const { x, y, width, height } = await boxOf(selector);
    const place = ([across, down]) => [x + width * across, y + height * down].map(Math.round);
    await page.mouse.move(...place(from));
    await page.mouse.down();
    await page.mouse.move(...place(to), { steps: 3 });
    await page.mouse.up();
}

export const dragRange = (from, to) => drag("#lanes canvas", [from, 0.5], [to, 0.5]);

/** Of some of the theme's colours, the one nearest to what is painted at a place on a canvas. */
export async function colourOn(selector, across, y, names) {
    await settle();
    return page.$eval(
        selector,
        (canvas, across, y, names) => {
            const pixel = canvas.getContext("2d").getImageData(canvas.width * across, y, 1, 1).data;
            const style = getComputedStyle(document.documentElement);
            const distance = (name) => {
                const parts = style.getPropertyValue(`--${name}`).match(/\w\w/g);
                return Math.hypot(...parts.map((part, i) => parseInt(part, 16) - pixel[i]));
            };
            return pixel[3] ? names.sort((a, b) => distance(a) - distance(b))[0] : "nothing";
        },
        across,
        y,
        names,
    );
}

export const colourAt = (row, across, names) =>
    colourOn("#flame-canvas", across, row * ROW_HEIGHT + 2, names);
