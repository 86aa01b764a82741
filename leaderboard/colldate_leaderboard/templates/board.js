"use strict";
// The page is whole without this script, which adds sorting and filtering.
// Their state lives in the address alone, so going back, reloading and sharing a link all show the same rows.
const filters = document.querySelector(".filters");
const form = filters.querySelector("form");
const FIELDS = ["search", "split", "finding", "mode"];
const splits = [...form.elements.split.options].map((option) => option.value).filter(Boolean);
const tables = [...document.querySelectorAll(".board")];
const models = [...document.querySelectorAll(".board tbody")];

function allows(field, value) {
  return ["", value].includes(form.elements[field].value);
}

function filter() {
  const words = form.elements.search.value.toLowerCase().split(/\s+/);
  for (const model of models) {
    let shown = false;
    for (const row of model.querySelectorAll("[data-split]")) {
      // The rows under a mitigation's result come and go with it.
      if (row.dataset.finding) shown = allows("split", row.dataset.split) && allows("finding", row.dataset.finding);
      row.hidden = !shown;
    }
    const isNamed = words.every((word) => model.dataset.model.toLowerCase().includes(word));
    const hasResults = model.querySelector(".result:not([hidden])");
    model.hidden = !(isNamed && hasResults && allows("mode", model.dataset.mode));
  }
  const count = models.filter((model) => !model.hidden).length;
  const isFiltered = FIELDS.some((field) => form.elements[field].value);
  filters.querySelector("output").value = isFiltered ? `${count} of ${models.length} shown` : "";
}

// A model's values in one column, split by split, with null where it has none. A rank's second value parts ties.
function valuesOf(model, column) {
  return splits.flatMap((split) => {
    const row = model.querySelector(`.result[data-split="${split}"]:not([hidden])`);
    const { value, tiebreak } = row?.cells[column].dataset ?? {};
    return value ? [Number(value), Number(tiebreak ?? 0)] : [null, null];
  });
}

// Splits are never mixed: the first decides, the next breaks ties, and a model without a value goes last.
function compareValues(first, second, sign) {
  for (const [at, ours] of first.entries()) {
    const theirs = second[at];
    if (ours === theirs) continue;
    if (ours === null) return 1;
    if (theirs === null) return -1;
    return sign * (ours - theirs);
  }
  return 0;
}

function sort(table, key, descending) {
  const headings = [...table.tHead.rows[0].cells];
  const chosen = headings.find((heading) => heading.dataset.sort === key) ?? headings[1];
  for (const heading of headings) heading.removeAttribute("aria-sort");
  chosen.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const sign = descending ? -1 : 1;
  const own = models.filter((model) => model.parentElement === table);
  if (key === "model") {
    own.sort((first, second) => sign * first.dataset.model.localeCompare(second.dataset.model));
  } else {
    const values = new Map(own.map((model) => [model, valuesOf(model, chosen.cellIndex)]));
    own.sort((first, second) => compareValues(values.get(first), values.get(second), sign));
  }
  table.append(...own);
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
  for (const table of tables) sort(table, state.get("sort"), state.get("order") === "descending");
  document.querySelector(".ordering-split").textContent = form.elements.split.value || splits[0];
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

// The first press puts the best first, and the next turns the order round.
function nextOrder(heading) {
  const order = heading.getAttribute("aria-sort");
  if (order) return order === "ascending" ? "descending" : "";
  return heading.dataset.best === "highest" ? "descending" : "";
}

for (const heading of document.querySelectorAll(".board thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => change({ sort: heading.dataset.sort, order: nextOrder(heading) }));
  heading.append(button);
}
form.addEventListener("input", () => change(Object.fromEntries(new FormData(form))));
form.addEventListener("reset", () => change(Object.fromEntries(FIELDS.map((field) => [field, ""]))));
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("pageshow", show);
addEventListener("popstate", show);
filters.hidden = false;
show();
