// Shows two stages side by side, and steps through their changes. It uses highlight.js and align.js.

const stages = JSON.parse(document.getElementById("stage-texts").textContent);
const pickers = [...document.querySelectorAll("#stages select")];
const [panes, cut, previous, next] = ["panes", "cut", "previous-change", "next-change"].map((id) => document.getElementById(id));
const ROWS_AT_ONCE = 100;
const MARGIN = 40; // The pixels above a change that is jumped to.

let rows, changes; // The aligned lines, and the row at which each run of changed ones starts.
let current, scrolledTo; // The row that was last jumped to, and where that left the panes.

function rowElement({ state, left, right, notice }) {
  if (notice) return element("div", "notice", notice);
  const cell = (line, mark) =>
    line === undefined ? element("div", "absent") : element("div", state === "changed" ? mark : "", ...highlighted(line));
  return element("div", state, cell(left, "removed"), cell(right, "added"));
}

// Rows are made as they are reached, so that a whole network opens at once.
function extendPast(row) {
  panes.append(...rows.slice(panes.childElementCount, row + ROWS_AT_ONCE).map(rowElement));
}

function jumpTo(row) {
  if (row === undefined) return;
  extendPast(row);
  panes.querySelector(".current")?.classList.remove("current");
  panes.children[row].classList.add("current");
  panes.scrollTop = panes.children[row].offsetTop - MARGIN;
  [current, scrolledTo] = [row, panes.scrollTop];
  document.querySelector("#stages output").value = `change ${changes.indexOf(row) + 1} of ${changes.length}`;
}

// The row that the next jump counts from: the last change, unless the reader has scrolled since.
function position() {
  if (panes.scrollTop === scrolledTo) return current;
  return [...panes.children].findLastIndex((row) => row.offsetTop < panes.scrollTop);
}

function showStages() {
  const sides = pickers.map(({ selectedIndex }) => ({ name: stages[selectedIndex][0], ...excerpt(stages[selectedIndex][1]) }));
  const cuts = sides.filter((side) => side.missing).map((side) => `${side.name} lacks its last ${side.missing.toLocaleString("en")} lines.`);
  cut.textContent = cuts.length ? `${[...new Set(cuts)].join(" ")} Nothing is compared past the cut; --dump-dir writes whole stages.` : "";

  rows = align(...sides);
  const firstUnknown = rows.findIndex((row) => row.state === "unknown");
  if (cuts.length) rows.splice(firstUnknown < 0 ? rows.length : firstUnknown, 0, { notice: cut.textContent });
  changes = [...rows.keys()].filter((row) => rows[row].state === "changed" && rows[row - 1]?.state !== "changed");

  panes.replaceChildren();
  extendPast(0);
  panes.scrollTop = 0;
  previous.disabled = next.disabled = changes.length === 0;
  document.querySelector("#stages output").value = "no changes";

  // It opens at the first change in a function, past the constants.
  const body = rows.findIndex(({ right }) => /^\s*(func\.func|llvm\.func|define) .*\{$/.test(right));
  jumpTo(changes.find((row) => row > body && !rows[row].left?.includes(".constant")) ?? changes[0]);
}

panes.addEventListener("scroll", () => {
  if (panes.scrollTop + 3 * panes.clientHeight > panes.scrollHeight) extendPast(panes.childElementCount);
});
previous.addEventListener("click", () => {
  const from = position();
  jumpTo(changes.findLast((row) => row < from));
});
next.addEventListener("click", () => {
  const from = position();
  jumpTo(changes.find((row) => row > from));
});

// At first: the accelerator's own operations, against the other report's or else the stage before.
const offloaded = stages.flatMap(([name], index) => (name.includes("05_") ? [index] : []));
const last = offloaded.at(-1) ?? stages.length - 1;
pickers.forEach((picker, side) => {
  picker.append(...stages.map(([name]) => element("option", "", name)));
  picker.selectedIndex = side ? last : offloaded.length > 1 ? offloaded[0] : Math.max(last - 1, 0);
  picker.addEventListener("change", showStages);
});
showStages();
