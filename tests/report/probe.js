// Uses the page as a reader would, and leaves what it saw in an <output>.
const all = (selector) => [...document.querySelectorAll(selector)];
const names = () => all("#operations tbody code").map((code) => code.textContent);
const set = (control, property, value, event) => Object.assign(control, { [property]: value }).dispatchEvent(new Event(event));

const seen = {
  verdict: all("#verdict")[0].innerText,
  slowestIsOnTheFirstScreen: all("tr.slowest")[0].getBoundingClientRect().bottom < innerHeight,
  scrollsSideways: document.documentElement.scrollWidth > innerWidth,
  byCycles: names(),
  lanes: all("svg.lane").filter((lane) => lane.firstChild.getBBox().height > 0).map((lane) => lane.dataset.engine),
  dots: all("#roofline circle").length,
  stages: all("#stages select")[1].innerText.split("\n"),
  highlighted: all("#stages .differs .operation").map((word) => word.textContent),
};

all("#operations th button")[0].click();
seen.byNumber = names();

set(all("#timeline input")[0], "value", 2, "input");
seen.zoom = Math.round(all(".track")[0].clientWidth / all(".window")[0].clientWidth);

set(all("#stages select")[1], "selectedIndex", seen.stages.length - 1, "change");
seen.lastStage = all("#stages pre")[1].textContent;

seen.foreignElements = all("img, link, iframe, [src], [href]").length;
seen.errors = errors;
document.body.append(Object.assign(document.createElement("output"), { id: "probe", textContent: JSON.stringify(seen) }));
