// Sorts and filters the table of operations.

const section = document.getElementById("operations");
const rows = [...section.querySelectorAll("tbody tr")];
const [search, kind, count, scroller] = ["input", "select", "output", ".scrolls"].map((part) => section.querySelector(part));
const alphabet = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const before = heading.getAttribute("aria-sort");
  const ascending = before ? before === "descending" : heading.hasAttribute("data-ascending");
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

  const alphabetical = heading.hasAttribute("data-alphabetical");
  const compare = alphabetical ? alphabet.compare : (a, b) => a - b;
  const key = (row) => row.cells[heading.cellIndex].dataset.key;
  const filled = rows.filter(key).sort((a, b) => compare(key(a), key(b)) * (ascending ? 1 : -1));
  section.querySelector("tbody").append(...filled, ...rows.filter((row) => !key(row)));
  scroller.scrollTop = 0;

  const directions = alphabetical ? ["from Z to A", "from A to Z"] : ["the highest first", "the lowest first"];
  document.getElementById("order").textContent = `By ${heading.textContent}, ${directions[Number(ascending)]}.`;
}

// A row stays if it is of the chosen kind, and every word that was typed is in its name or its kind.
function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const row of rows) {
    const kinds = JSON.parse(row.dataset.kinds);
    const text = [row.cells[1].dataset.key, ...kinds].join(" ").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word)) || (kind.value !== "" && !kinds.includes(kind.value));
  }
  const shown = rows.filter((row) => !row.hidden).length;
  count.value = shown < rows.length ? `${shown} of ${rows.length} operations` : "";
  scroller.scrollTop = 0;
}

for (const button of section.querySelectorAll("th button")) button.addEventListener("click", () => sortBy(button.parentElement));
for (const control of [search, kind]) control?.addEventListener("input", filter);
