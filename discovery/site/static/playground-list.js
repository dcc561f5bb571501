// The list of capabilities. The page brings the first rows; the rest are fetched when wanted.

import { element } from "./dom.js";
import { fetchHtml } from "./playground-key.js";

const nameOf = (row) => row.id.replace("try-", "");
const grouped = (count) => count.toLocaleString("en");
const plain = (text) => text.toLowerCase().replace(/[_-]/g, "");

/** The entries that hold every word: the one of that name, then by name, then by description. */
function matching(entries, query) {
  const words = query.split(/\s+/).map(plain).filter(Boolean);
  if (!words.length) return entries;
  const holdsAll = (text) => words.every((word) => text.includes(word));
  const rank = ({ name }) => (holdsAll(name) ? name.length : Number.MAX_SAFE_INTEGER);
  return entries.filter(({ text }) => holdsAll(text)).sort((a, b) => rank(a) - rank(b));
}

export class CapabilityList {
  #list;
  #filter;
  #status;
  #more;
  #onOpen;
  #entries;
  #total;
  #whole;
  #most;
  #linked;
  /** The rows that have been opened, by id. They keep their input through filters and keys. */
  #opened = new Map();

  /** `onOpen` gets a row that has just been opened, and the address of its form. */
  constructor(root, onOpen) {
    this.#list = root.querySelector(".capabilities");
    this.#filter = root.querySelector(".filter input");
    this.#status = root.querySelector(".filter [role=status]");
    this.#more = root.querySelector(".more");
    this.#onOpen = onOpen;
    this.#list.addEventListener("toggle", ({ target }) => this.#toggled(target), true);
    this.#filter.addEventListener("input", () => {
      this.#linked = undefined;
      this.#most = this.#step;
      this.#update();
    });
    this.#more.addEventListener("click", () => {
      this.#most += this.#step;
      this.#update();
    });
    addEventListener("hashchange", () => this.followLink());
    for (const row of this.#list.children) this.#toggled(row);
    this.adopt(this.#list);
  }

  get #step() {
    return Number(this.#list.dataset.step);
  }

  get mayPause() {
    return "pauses" in this.#list.dataset;
  }

  /** Take the rows of a list as the server wrote it. */
  adopt(list) {
    this.#list.toggleAttribute("data-pauses", "pauses" in list.dataset);
    this.#total = Number(list.dataset.total);
    this.#most = this.#step;
    this.#whole = undefined;
    this.#index(list);
    this.#draw();
    if (this.#filter.value || this.#linked) this.#update();
  }

  /** Open the capability that the address names, wherever in the list it is. */
  async followLink() {
    if (!location.hash.startsWith("#try-")) return;
    const id = (this.#linked = location.hash.slice(1));
    this.#filter.value = "";
    await this.#update();
    const row = this.#find(id)?.row;
    if (row) row.open = true;
    (row ?? this.#filter).scrollIntoView();
  }

  async #toggled(row) {
    if (!row.matches(".capability[open]")) return;
    const isNew = !this.#opened.has(row.id);
    this.#opened.set(row.id, row);
    await this.#onOpen(row, `${this.#list.dataset.source}/${nameOf(row)}`);
    // Only with its form is a row near the end tall enough to reach the top.
    if (isNew && row.id === this.#linked) row.scrollIntoView();
  }

  #index(parent) {
    this.#entries = [...parent.children].map((row) => ({
      row: this.#opened.get(row.id) ?? row,
      name: plain(nameOf(row)),
      text: plain(row.firstElementChild.textContent),
    }));
  }

  #find(id) {
    return this.#entries.find(({ row }) => row.id === id);
  }

  async #update() {
    const isLinkMissing = this.#linked && !this.#find(this.#linked);
    const wantsRest = this.#filter.value || this.#most > this.#step || isLinkMissing;
    if (wantsRest && this.#entries.length < this.#total) {
      const whole = (this.#whole ??= fetchHtml(this.#list.dataset.source).catch((error) => error));
      const rows = await whole;
      if (whole !== this.#whole) return;
      if (rows instanceof Error) {
        this.#whole = undefined;
        const held = this.#entries.length;
        return this.#draw(`Only the first ${held} could be searched. ${rows.message} `, rows.remedy);
      }
      if (this.#entries.length < this.#total) this.#index(rows);
      this.#total = this.#entries.length;
    }
    this.#draw();
  }

  #draw(fault = "", remedy) {
    const found = matching(this.#entries, this.#filter.value);
    const shown = found.slice(0, this.#most);
    const linked = this.#linked && this.#find(this.#linked);
    if (linked && !shown.includes(linked)) shown.unshift(linked);
    const rows = shown.map(({ row }) => row);
    // Putting a row back where it is would take the focus from it.
    const isSame = (row, place) => row === this.#list.children[place];
    if (rows.length !== this.#list.childElementCount || !rows.every(isSame)) {
      this.#list.replaceChildren(...rows);
    }

    const count = this.#filter.value ? found.length : this.#total;
    if (this.#linked && !linked && this.#entries.length === this.#total) {
      fault = `${this.#linked.replace("try-", "")} is not listed. If it is private, use a key.`;
    }
    this.#more.hidden = rows.length >= count;
    const warning = fault && element("span", { class: "fault" }, ` ${fault}`, remedy);
    this.#status.replaceChildren(this.#summary(rows.length, count), warning);
  }

  #summary(shown, count) {
    const all = `${grouped(this.#total)} ${this.#total === 1 ? "capability" : "capabilities"}`;
    const matches = this.#filter.value ? `${grouped(count)} of ` : "";
    return `${matches}${all}${shown < count ? `, ${grouped(shown)} shown` : ""}.`;
  }
}
