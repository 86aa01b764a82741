"use strict";
// The page is whole without this script, which adds sorting and filtering.
const controls = document.querySelector(".controls");

function filter() {
  const { search, split, mode, ranked } = controls.elements;
  const words = search.value.toLowerCase().split(/\s+/);
  for (const entry of document.querySelectorAll("[data-model]")) {
    const fits = words.every((word) => entry.dataset.model.toLowerCase().includes(word))
      && [entry.dataset.mode, ""].includes(mode.value)
      && !(ranked.checked && entry.classList.contains("unranked"));
    entry.toggleAttribute("hidden", !fits);
  }
  for (const section of document.querySelectorAll("[data-split]")) {
    section.hidden = ![section.dataset.split, ""].includes(split.value) || !section.querySelector("tbody tr:not([hidden])");
  }
  const rows = document.querySelectorAll("section:not([hidden]) .board tbody tr:not([hidden])").length;
  controls.querySelector("output").value = `${rows} ${rows === 1 ? "row" : "rows"}`;
}

function sortBy(heading) {
  const table = heading.closest("table");
  const direction = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  const compare = (first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    return "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort((a, b) => direction * compare(a, b)));
}

for (const heading of document.querySelectorAll(".board thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  button.addEventListener("click", () => sortBy(heading));
  heading.append(button);
}
controls.addEventListener("input", filter);
controls.addEventListener("submit", (event) => event.preventDefault());
controls.hidden = false;
filter();
