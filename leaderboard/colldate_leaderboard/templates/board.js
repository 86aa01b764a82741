"use strict";
// The page is whole without this script, which adds the switch, sorting and filtering.
// The last two live in the address alone, so going back, reloading and sharing a link all show the same rows.
const FIELDS = ["search", "split", "finding", "mode"];
const filters = document.querySelector(".filters");
const form = filters.querySelector("form");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const rowsAsWritten = new Map(all(".sortable tbody").map((group) => [group, all("[data-model]", group)]));

function isWanted({ dataset }) {
  const words = form.elements.search.value.toLowerCase().split(/\s+/);
  const isNamed = words.every((word) => dataset.model.toLowerCase().includes(word));
  return isNamed && FIELDS.slice(1).every((field) => ["", dataset[field]].includes(form.elements[field].value));
}

function filter() {
  for (const row of all("[data-model]")) row.hidden = !isWanted(row);
  for (const group of all("[data-group]")) group.hidden = !group.querySelector("[data-model]:not([hidden])");
  const isFiltered = FIELDS.some((field) => form.elements[field].value);
  const count = `${all(".result:not([hidden])").length} of ${all(".result").length} results shown`;
  filters.querySelector("output").value = isFiltered ? count : "";
}

function compare(first, second, key) {
  if (key === "name") return first.dataset.name.localeCompare(second.dataset.name);
  return Number(first.dataset[key] ?? 0) - Number(second.dataset[key] ?? 0);
}

// Rows move only within their group, so that no order mixes the ranked, the unranked and the paper's.
function sort(key, descending) {
  const headings = all(".sortable [data-sort]");
  const chosen = headings.filter((heading) => heading.dataset.sort === key);
  for (const heading of headings) heading.removeAttribute("aria-sort");
  for (const heading of chosen) heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const sign = descending ? -1 : 1;
  for (const [group, rows] of rowsAsWritten) {
    group.append(...(chosen.length ? rows.toSorted((first, second) => sign * compare(first, second, key)) : rows));
  }
}

function show() {
  const state = new URLSearchParams(location.search);
  for (const field of FIELDS) {
    const control = form.elements[field];
    control.value = state.get(field) ?? "";
    if (control.selectedIndex === -1) control.value = "";
    if (control.value) filters.open = true;
  }
  filter();
  sort(state.get("sort"), state.get("order") === "descending");
}

function change(values) {
  const address = new URL(location);
  for (const [name, value] of Object.entries(values)) {
    if (value) address.searchParams.set(name, value);
    else address.searchParams.delete(name);
  }
  history.replaceState(null, "", address);
  show();
}

// The first press puts the best first, the second turns that round, and the third brings the page's own order back.
function nextOrder(heading) {
  const orders = heading.dataset.best === "highest" ? ["descending", "ascending"] : ["ascending", "descending"];
  const order = orders[orders.indexOf(heading.getAttribute("aria-sort")) + 1];
  return { sort: order && heading.dataset.sort, order };
}

for (const heading of all(".sortable [data-sort]")) {
  const title = heading.firstElementChild;
  const button = document.createElement("button");
  button.append(...title.childNodes);
  button.addEventListener("click", () => change(nextOrder(heading)));
  title.append(button);
}
form.addEventListener("input", () => change(Object.fromEntries(new FormData(form))));
form.addEventListener("reset", () => change(Object.fromEntries(FIELDS.map((field) => [field, ""]))));
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", show);
addEventListener("popstate", show);
filters.hidden = false;
show();

const demo = document.querySelector(".demo");
if (demo) {
  const toggle = demo.querySelector("input");
  const showState = () => (demo.dataset.shown = toggle.checked ? "swapped" : "unswapped");
  toggle.addEventListener("change", showState);
  toggle.parentElement.hidden = false;
  showState();
}
