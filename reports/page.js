"use strict";
// Strings from the report enter the page only through `append`, which makes them text.

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat(Infinity).filter((child) => child));
  return element;
}

const badge = (text, className = text) => make("span", `badge ${className}`, text);
const actorOf = (step) => (step.unit ? `${step.who} (${step.unit})`.replace(/\) \((?=[^(]*$)/, ", ") : step.who);
const remark = (label, text) => text && make("p", "", make("strong", "", `${label}: `), text);

function quote(place, text) {
  return [make("div", "where", place), text && make("pre", "", text)];
}

// The own lines from the outside in, then the library's, then the instruction.
function siteCard(title, site) {
  const frames = site.source.filter((frame) => frame.line > 0).reverse();
  const quoted = (own) =>
    frames.filter((frame) => frame.own === own).map((frame) => quote(`${frame.file}:${frame.line}`, frame.text));
  const library = quoted(false);
  // The PTX that a skeleton names may have been recompiled since.
  const instruction = site.ptx_text?.includes(site.opcode) ? site.ptx_text : site.opcode;
  return make("div", "card", title && make("strong", "", title), quoted(true),
    library.length && make("details", "", make("summary", "", `library frames (${library.length})`), library),
    site.place.includes("PTX ") && quote(`PTX line ${site.ptx_line}`, instruction));
}

function placed(element, column, row) {
  element.style.gridColumn = column;
  element.style.gridRow = row;
  return element;
}

// The first step of each lane, by warp whatever its role. A unit stands beside the warp that it acts for.
function lanesOf(steps) {
  const firsts = steps.filter((step, i) => steps.findIndex((other) => actorOf(other) === actorOf(step)) === i);
  const key = (step) => `${step.who.replace(/^.* \((.*)\)$/, "$1")} ${step.unit || ""}`.replace("warps ", "warp ");
  return firsts.sort((a, b) => key(a).localeCompare(key(b), "en", {numeric: true}));
}

function addPath(svg, className, outline) {
  const path = document.createElementNS(svg.namespaceURI, "path");
  path.setAttribute("class", className);
  path.setAttribute("d", outline);
  svg.append(path);
}

// From the side of one step, down the gap beside its lane, and across the other's row, which holds nothing else.
function addArrow(svg, className, from, to) {
  const rightwards = to.offsetLeft > from.offsetLeft, sameLane = to.offsetLeft === from.offsetLeft;
  const middle = (box) => box.offsetTop + box.offsetHeight / 2;
  const right = (box) => box.offsetLeft + box.offsetWidth;
  if (sameLane) {
    const x = to.offsetLeft + to.offsetWidth / 2, y = to.offsetTop - 1;
    addPath(svg, className, `M${x} ${middle(from)}V${y}m-5 -6l5 6l5 -6`);
    return;
  }
  const direction = rightwards ? 1 : -1;
  const start = rightwards ? right(from) : from.offsetLeft, end = rightwards ? to.offsetLeft - 1 : right(to) + 1;
  const head = className === "release" ? `m${-7 * direction} -4l${7 * direction} 4l${-7 * direction} 4` : "";
  addPath(svg, className, `M${start} ${middle(from)}h${7 * direction}V${middle(to)}H${end}${head}`);
}

function drawArrows(svg, steps, boxes) {
  svg.replaceChildren();
  const delayed = steps.findIndex((step) => step.mark === "delayed");
  steps.forEach((step, i) => {
    if (step.released_by !== null) addArrow(svg, "release", boxes[step.released_by], boxes[i]);
    if (step.mark === "fails" && delayed >= 0 && actorOf(step) !== actorOf(steps[delayed]))
      addArrow(svg, "collision", boxes[delayed], boxes[i]);
  });
}

// A delay lasts until its lane's next step, or to the end.
function heldWindows(steps, columnOf) {
  return steps.map((step, i) => {
    if (step.mark !== "delayed") return null;
    const next = steps.findIndex((other, j) => j > i && actorOf(other) === actorOf(step));
    return placed(make("div", "held"), columnOf(step), `${i + 2} / ${(next < 0 ? steps.length : next) + 2}`);
  });
}

function stepBox(step, index) {
  return make("button", `step ${step.mark}`, make("span", "faint", `${index + 1}. `),
    step.mark !== "runs" && make("strong", "", `${step.mark}: `), step.what,
    make("span", "where", step.place));
}

function picture(steps) {
  if (!steps.length) return null;
  const lanes = lanesOf(steps);
  const columnOf = (step) => lanes.findIndex((lane) => actorOf(lane) === actorOf(step)) + 1;
  const boxes = steps.map((step, i) => placed(stepBox(step, i), columnOf(step), i + 2));
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const heads = lanes.map((lane, i) => [
    placed(make("div", lane.unit ? "actor unit" : "actor", lane.who.replaceAll(" (", "\n("),
      lane.unit && make("span", "faint", lane.unit)), i + 1, 1),
    placed(make("div", "lifeline"), i + 1, `2 / ${steps.length + 2}`),
  ]);
  const grid = make("div", "lanes", heads, heldWindows(steps, columnOf), svg, boxes);
  grid.style.gridTemplateColumns = `repeat(${lanes.length}, minmax(10rem, 20rem))`;
  new ResizeObserver(() => drawArrows(svg, steps, boxes)).observe(grid);

  const whole = make("div", "picture", make("div", "scroll", grid), make("div"));
  const select = (index) => {
    boxes.forEach((box, i) => box.setAttribute("aria-pressed", i === index));
    const step = steps[index];
    const after = step.released_by === null ? "" : ` (after step ${step.released_by + 1})`;
    whole.lastChild.replaceWith(siteCard(`${index + 1}. ${actorOf(step)}: ${step.what}${after}`, step));
  };
  boxes.forEach((box, i) => box.addEventListener("click", () => select(i)));
  select(Math.max(0, steps.findIndex((step) => step.mark === "fails")));
  const legend = "Time runs down. An arrow goes from a step to the wait that it lets pass. Click a step for its lines.";
  return [whole, make("p", "faint", legend)];
}

function waitersTable(waiters) {
  const row = (tag, cells) => make("tr", "", cells.map((cell) => make(tag, "", cell)));
  const rows = waiters.map((waiter) =>
    row("td", [waiter.who, waiter.barrier, String(waiter.phase ?? ""), waiter.missing, make("span", "where", waiter.place)]));
  return make("table", "waiters", make("thead", "", row("th", ["Who", "Waits on", "Phase", "Missing", "Where"])),
    make("tbody", "", rows));
}

function findingSection(finding) {
  const label = finding.accepted ? badge(`accepted ${finding.severity}`, "accepted") : badge(finding.severity);
  const title = (site) => [site.who, site.what].filter((part) => part).join(": ");
  return make("section", "", make("h2", "", label, ` ${finding.message} `, make("code", "", finding.kind)),
    make("div", "sites", finding.sites.map((site) => siteCard(title(site), site))),
    finding.waiters.length && waitersTable(finding.waiters), picture(finding.schedule),
    finding.inputs.map((input) => remark("Input", input)), finding.notes.map((note) => remark("Note", note)),
    remark("Assumption", finding.advice));
}

function obstacleSection(obstacle) {
  return make("section", "", make("h2", "", badge("not checked", "inconclusive"), ` ${obstacle.message}`),
    obstacle.ptx_line && siteCard("", obstacle));
}

function launchSections(launch, findings) {
  const facts = launch.facts.map(([label, text], i) =>
    make("tr", "", make("th", "", i && launch.facts[i - 1][0] === label ? "" : label), make("td", "", text)));
  return [
    findings.map(findingSection),
    launch.obstacles.map(obstacleSection),
    make("section", "", make("h2", "", "What was checked"), make("table", "", facts)),
    launch.protocol.length && make("section", "", make("h2", "", "The protocol"), picture(launch.protocol)),
  ];
}

function showRun(run) {
  const worst = run.launches.findIndex((launch) => launch.verdict === run.verdict);
  return run.launches.map((launch, index) => {
    const sections = launchSections(launch, run.findings.filter((finding) => finding.launch === index));
    if (run.launches.length === 1) return sections;
    const folded = make("details", "", make("summary", "", badge(launch.verdict), ` ${launch.headline} `,
      make("span", "faint", launch.description)), sections);
    folded.open = index === worst;
    return folded;
  });
}

document.querySelector("main").replaceWith(make("main", "", showRun(JSON.parse(document.getElementById("report").textContent))));
