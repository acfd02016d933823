// The timelines zoom and scroll as one.

const windows = [...document.querySelectorAll(".timeline .window")];

document.querySelector("#timeline input")?.addEventListener("input", ({ target }) => {
  const [first] = windows, middle = (first.scrollLeft + first.clientWidth / 2) / first.scrollWidth;
  document.getElementById("timeline").style.setProperty("--zoom", 2 ** target.value);
  first.scrollLeft = middle * first.scrollWidth - first.clientWidth / 2;
});

for (const moved of windows) {
  moved.addEventListener("scroll", () => {
    for (const other of windows) if (other !== moved) other.scrollLeft = moved.scrollLeft;
  });
}
