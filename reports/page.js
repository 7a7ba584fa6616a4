"use strict";
// Strings from the report enter the page only through `append`, which makes them text.

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children.flat(Infinity).filter((child) => child));
  return element;
}

const withId = (id, element) => Object.assign(element, {id});
const link = (id, ...children) => Object.assign(make("a", "", children), {href: `#${id}`});
const badge = (text, className = text) => make("span", `badge ${className}`, text);
const remark = (label, text) => text && make("p", "", make("strong", "", `${label}: `), text);
const actorOf = (step) => (step.unit ? `${step.who} (${step.unit})`.replace(/\) \((?=[^(]*$)/, ", ") : step.who);
const titleOf = (site) => [site.who, site.what].filter((part) => part).join(": ");

// ---- Source lines ----

function quote(place, text) {
  return [make("div", "where", place), text && make("pre", "", text)];
}

// The line to edit and the instruction. The calls and wrappers around that line are folded away.
function siteCard(title, site, className = "") {
  const frames = site.source.filter((frame) => frame.line > 0);
  const own = frames.filter((frame) => frame.own);
  const line = own.find((frame) => !frame.wrapper) ?? own.at(-1);
  const quoted = (frame) => quote(`${frame.file}:${frame.line}`, frame.text);
  // The PTX that a skeleton names may have been recompiled since.
  const instruction = site.ptx_text?.includes(site.opcode) ? site.ptx_text : site.opcode;
  return make("div", `card ${className}`, title && make("strong", "", title), line && quoted(line),
    site.has_ptx && quote(`PTX line ${site.ptx_line}`, instruction),
    frames.length > 1 && make("details", "", make("summary", "", `all ${frames.length} frames, outermost first`),
      frames.toReversed().map(quoted)));
}

// ---- Pictures: a lane for each actor, and a row for each step ----

function placed(element, column, row) {
  element.style.gridColumn = column;
  element.style.gridRow = row;
  return element;
}

// The lanes' heads have the first row, and each step is followed by one for its card.
const rowOf = (index) => 2 * index + 2;

// The first step of each lane, by warp whatever its role. A unit stands beside the warp that it acts for.
function lanesOf(steps) {
  const firsts = [...new Map(steps.toReversed().map((step) => [actorOf(step), step])).values()];
  const key = (step) => `${step.who.replace(/^.* \((.*)\)$/, "$1")} ${step.unit || ""}`.replace("warps ", "warp ");
  return firsts.sort((a, b) => key(a).localeCompare(key(b), "en", {numeric: true}));
}

function addPath(svg, className, outline) {
  const path = document.createElementNS(svg.namespaceURI, "path");
  path.setAttribute("class", className);
  path.setAttribute("d", outline);
  svg.append(path);
}

// From the side of one step, along the gap beside its lane, and across the other's row, which holds nothing else.
function addArrow(svg, className, from, to) {
  const middle = (box) => box.offsetTop + box.offsetHeight / 2;
  const right = (box) => box.offsetLeft + box.offsetWidth;
  if (to.offsetLeft === from.offsetLeft) {
    addPath(svg, className, `M${right(from)} ${middle(from)}h5V${middle(to)}H${right(to) + 1}m4 -3l-4 3l4 3`);
    return;
  }
  const rightwards = to.offsetLeft > from.offsetLeft, direction = rightwards ? 1 : -1;
  const start = rightwards ? right(from) : from.offsetLeft, end = rightwards ? to.offsetLeft - 1 : right(to) + 1;
  const head = className === "collision" ? "" : `m${-6 * direction} -4l${6 * direction} 4l${-6 * direction} 4`;
  addPath(svg, className, `M${start} ${middle(from)}h${4 * direction}V${middle(to)}H${end}${head}`);
}

function drawArrows(svg, steps, boxes) {
  svg.replaceChildren();
  const delayed = steps.findIndex((step) => step.mark === "delayed");
  steps.forEach((step, i) => {
    if (step.released_by !== null)
      addArrow(svg, step.released_by < i ? "release" : "release back", boxes[step.released_by], boxes[i]);
    if (step.mark === "fails" && delayed >= 0 && actorOf(step) !== actorOf(steps[delayed]))
      addArrow(svg, "collision", boxes[delayed], boxes[i]);
  });
}

// A delay lasts until its lane's next step, or to the end.
function heldWindows(steps, columnOf) {
  return steps.map((step, i) => {
    if (step.mark !== "delayed") return null;
    const next = steps.findIndex((other, j) => j > i && actorOf(other) === actorOf(step));
    return placed(make("div", "held"), columnOf(step), `${rowOf(i)} / ${rowOf(next < 0 ? steps.length : next)}`);
  });
}

function loopWords(step) {
  if (step.runs > 1) return ` ×${step.runs}`;
  return step.iteration === null ? "" : ` · iteration ${step.iteration}`;
}

// The first step of a protocol to name a ring says which it is. That has more room above the picture.
const RING_NOTE = / \((ring \d+: .*)\)$/;

function stepBox(step, index, file) {
  const after = step.released_by === null ? "" : ` (after step ${step.released_by + 1})`;
  const isNear = file && step.place.startsWith(file);
  const box = make("button", `step ${step.mark}`, make("span", "faint", `${index + 1}. `),
    step.mark !== "runs" && make("strong", "", `${step.mark}: `), make("span", "by", `${actorOf(step)} `),
    step.what.replace(RING_NOTE, ""), make("span", "loop", loopWords(step)), make("span", "by", after), " ",
    make("span", isNear ? "where near" : "where", isNear ? `line ${step.place.slice(file.length)}` : step.place));
  box.title = step.place;
  return box;
}

// A name may break after an underscore.
const breakable = (text) => text.split(/(?<=_)/).map((part) => [part, make("wbr")]);

function laneHeads(lanes, rows) {
  return lanes.map((lane, i) => [
    placed(make("div", lane.unit ? "actor unit" : "actor", lane.who.split(/ (?=\()/).map((part) => make("span", "", breakable(part))),
      lane.unit && make("span", "faint", lane.unit)), i + 1, 1),
    placed(make("div", "lifeline"), i + 1, `2 / ${rowOf(rows)}`),
  ]);
}

// A schedule may be longer than the window, so its two marked steps are also named above it.
function keySteps(steps, boxes) {
  const keys = steps.map((step, i) => {
    if (step.mark === "runs") return null;
    const key = make("button", `key ${step.mark}`, make("strong", "", `${i + 1}. ${step.mark}: `), `${actorOf(step)} ${step.what} `,
      make("span", "place", step.place));
    key.addEventListener("click", () => {
      boxes[i].click();
      boxes[i].focus();
    });
    return key;
  });
  return keys.some((key) => key) && make("div", "keys", keys);
}

const MOVES = {ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1, Home: -Infinity, End: Infinity};
const NARROWEST_LANE = 96, CARD_WIDTH = 285; // pixels

// The card of the chosen step stands beside the picture or, without room there, between that step and the next.
function picture(steps) {
  if (!steps.length) return null;
  const lanes = lanesOf(steps);
  const columnOf = (step) => lanes.findIndex((lane) => actorOf(lane) === actorOf(step)) + 1;
  const file = steps[0].place.match(/^.*:(?=\d+$)/)?.[0];
  const boxes = steps.map((step, i) => placed(stepBox(step, i, file), columnOf(step), rowOf(i)));
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const grid = make("div", "lanes", laneHeads(lanes, steps.length), heldWindows(steps, columnOf), svg, boxes);
  grid.style.gridTemplateColumns = `repeat(${lanes.length}, minmax(0, 24rem))`;
  const whole = make("div", "picture", grid);
  let chosen = Math.max(0, steps.findIndex((step) => step.mark === "fails")), card = make("div");

  const placeCard = () => {
    if (whole.dataset.layout === "beside") whole.append(placed(card, "", ""));
    else boxes[chosen].after(placed(card, "1 / -1", rowOf(chosen) + 1));
    drawArrows(svg, steps, boxes);
  };
  const choose = (index) => {
    chosen = Math.min(Math.max(index, 0), steps.length - 1);
    boxes.forEach((box, i) => {
      box.setAttribute("aria-pressed", i === chosen);
      box.tabIndex = i === chosen ? 0 : -1;
    });
    card.remove();
    card = siteCard(`${chosen + 1}. ${actorOf(steps[chosen])}: ${steps[chosen].what}`, steps[chosen], "chosen");
    placeCard();
  };
  const layOut = () => {
    const spare = whole.clientWidth - lanes.length * NARROWEST_LANE;
    const layout = spare < 0 ? "list" : spare < CARD_WIDTH || whole.clientWidth < 3 * CARD_WIDTH ? "under" : "beside";
    if (whole.dataset.layout === layout) return drawArrows(svg, steps, boxes);
    whole.dataset.layout = layout;
    placeCard();
  };
  boxes.forEach((box, i) => {
    box.addEventListener("click", () => choose(i));
    box.addEventListener("keydown", (event) => {
      if (!(event.key in MOVES) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      choose(i + MOVES[event.key]);
      boxes[chosen].focus();
    });
  });
  choose(chosen);
  whole.layOut = layOut;
  new ResizeObserver(() => requestAnimationFrame(layOut)).observe(grid);
  const rings = steps.map((step) => step.what.match(RING_NOTE)?.[1]).filter((note) => note);
  return [keySteps(steps, boxes), rings.map((note) => make("p", "faint", note)), whole];
}

function legend() {
  const sample = (className, text) => make("span", `sample ${className}`, text);
  const items = [
    ["Time runs down."],
    [sample("delayed", "delayed"), " is held back while its lane is ", sample("held", "hatched"), "."],
    [sample("fails", "fails"), " breaks the rule."],
    [sample("release", "→"), " lets a wait pass (dotted: in a later round)."],
    [sample("collision", "╌╌"), " joins the two that collide."],
    [sample("unit", "dashed head"), " is a copy engine or tensor core."],
    [sample("loop", "×3"), " runs in a loop."],
    ["Click a step for its source; arrow keys move on."],
  ];
  return make("ul", "legend", items.map((item) => make("li", "", item)));
}

// ---- Sections ----

// On a narrow page each row is a block, whose cells carry their headings.
function waitersTable(waiters) {
  const headings = ["Who", "Waits on", "Phase", "Missing", "Where"];
  const cell = (content, i) => {
    const element = make("td", "", content);
    element.dataset.heading = headings[i];
    return element;
  };
  const rows = waiters.map((waiter) => make("tr", "",
    [waiter.who, waiter.barrier, String(waiter.phase ?? "-"), waiter.missing, make("span", "where", waiter.place)].map(cell)));
  return make("table", "waiters", make("thead", "", make("tr", "", headings.map((text) => make("th", "", text)))),
    make("tbody", "", rows));
}

const labelOf = (finding) => (finding.accepted ? badge(`accepted ${finding.severity}`, "accepted") : badge(finding.severity));
const placeOf = (finding) => [...finding.causes, ...finding.sites, ...finding.waiters][0]?.place;

function findingSection(finding) {
  const others = finding.sites.filter((site) => !finding.causes.some((cause) => cause.ptx_line === site.ptx_line));
  return withId(finding.id, make("section", "finding",
    make("h2", "", labelOf(finding), ` ${finding.message} `, make("code", "", finding.kind), " ", link(finding.id, "link")),
    finding.causes.map((cause) => remark("Cause", `${titleOf(cause)} (${cause.place})`)), remark("Help", finding.help),
    picture(finding.schedule), finding.waiters.length && waitersTable(finding.waiters),
    make("div", "sites", [...finding.causes, ...others].map((site) => siteCard(titleOf(site), site))),
    finding.inputs.map((input) => remark("Input", input)), finding.notes.map((note) => remark("Note", note)),
    remark("Assumption", finding.advice)));
}

function obstacleSection(obstacle) {
  return make("section", "", make("h2", "", badge("not checked", "inconclusive"), ` ${obstacle.message}`),
    obstacle.ptx_line && siteCard("", obstacle));
}

function launchSections(launch) {
  const facts = launch.facts.map(([label, text], i) =>
    [launch.facts[i - 1]?.[0] !== label && make("dt", "", label), make("dd", "", text)]);
  return [
    launch.findings.map(findingSection),
    launch.obstacles.map(obstacleSection),
    withId(`${launch.id}-checked`, make("section", "", make("h2", "", "What was checked"), make("dl", "", facts))),
    launch.protocol.length && withId(`${launch.id}-protocol`, make("section", "protocol",
      make("h2", "", "The protocol ", link(`${launch.id}-protocol`, "link")),
      make("p", "faint", "Each line of synchronization stands once, where a run first reaches it. Warps that run the same lines share a lane."),
      picture(launch.protocol))),
  ];
}

function launchPart(launch, isAlone, isOpen) {
  if (isAlone) return withId(launch.id, make("div", "", launchSections(launch)));
  const folded = make("details", "launch", make("summary", "", badge(launch.verdict), ` ${launch.headline} `,
    make("span", "faint", launch.description)), launchSections(launch));
  folded.open = isOpen;
  return withId(launch.id, folded);
}

function contents(launches) {
  const findingItems = (launch) => launch.findings.map((finding) =>
    make("li", "", link(finding.id, labelOf(finding), ` ${finding.message} `, make("span", "place", placeOf(finding)))));
  if (launches.length > 1)
    return make("nav", "", make("ul", "", launches.map((launch) =>
      make("li", "", link(launch.id, badge(launch.verdict), ` ${launch.headline}`), make("ul", "", findingItems(launch))))));
  return launches.map((launch) => make("nav", "", make("ul", "", findingItems(launch),
    make("li", "", link(`${launch.id}-checked`, "What was checked"),
      launch.protocol.length && [" · ", link(`${launch.id}-protocol`, "The protocol")]))));
}

function showRun(run) {
  const launches = run.launches.map((launch, index) => ({...launch, id: `launch-${index + 1}`, findings: []}));
  run.findings.forEach((finding, index) => launches[finding.launch].findings.push({...finding, id: `finding-${index + 1}`}));
  const worst = launches.find((launch) => launch.verdict === run.verdict);
  const hasPictures = launches.some((launch) => launch.protocol.length) || run.findings.some((each) => each.schedule.length);
  return [contents(launches), hasPictures && legend(),
    launches.map((launch) => launchPart(launch, launches.length === 1, launch === worst))];
}

const layOutPictures = () => document.querySelectorAll(".picture").forEach((each) => each.layOut());

// A link may lead into a launch that is folded.
function followLink() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target) return;
  const launch = target.closest("details.launch");
  if (launch) launch.open = true;
  layOutPictures();
  target.scrollIntoView();
}

// Paper cannot be unfolded.
function unfoldForPrint() {
  const folded = [...document.querySelectorAll("details.launch:not([open])")];
  folded.forEach((launch) => (launch.open = true));
  addEventListener("afterprint", () => folded.forEach((launch) => (launch.open = false)), {once: true});
}

document.querySelector("main").replaceWith(make("main", "", showRun(JSON.parse(document.getElementById("report").textContent))));
layOutPictures();
followLink();
addEventListener("hashchange", followLink);
addEventListener("beforeprint", unfoldForPrint);
