// Draws the samples and the matrix, one page at a time, so that 10,000 samples cost what 25 do.
// The data arrives worded. It only ever becomes text nodes, never markup.
"use strict";

const PAGE_SIZE = 25;
const MATRIX_ROWS = 200;

const byId = (id) => document.getElementById(id);
const { samples, findings } = JSON.parse(byId("data").textContent);
const largest = samples.reduce((most, sample) => Math.max(most, sample.before), 1);
const isSingle = (index) => findings[index].single;
const plain = (text) => text.normalize("NFC").toLowerCase();
const baseName = (name) => name.slice(name.lastIndexOf("/") + 1);
const gain = (sample) => (sample.after ? sample.before / sample.after : 0);
const collator = new Intl.Collator(undefined, { numeric: true });

const ORDERS = {
  attention: (a, b) => a.outcome.rank - b.outcome.rank,
  name: (a, b) => collator.compare(a.name, b.name),
  before: (a, b) => b.before - a.before,
  after: (a, b) => b.after - a.after,
  gain: (a, b) => gain(a) - gain(b),
  findings: (a, b) => b.findings.length - a.findings.length,
};

let chosen = [];
let first = 0;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);

function placed(className, from, width) {
  const made = span(className);
  made.style.setProperty("--from", `${from * 100}%`);
  made.style.setProperty("--width", `${width * 100}%`);
  return made;
}

// The samples

function path(name) {
  const base = baseName(name);
  const folders = name.slice(0, name.length - base.length);
  return span("name path", span("one-line quiet", folders), span("one-line", base));
}

function timeline(sample) {
  if (!sample.length) return span("");
  const marks = sample.marks.map(({ kind, start, width, title }) =>
    Object.assign(placed(`mark ${kind}`, start, width), { title }),
  );
  return span("timeline", span("track", ...marks), span("small number", sample.length));
}

function sizes(sample) {
  const bars = [placed("bar", 0, sample.before / largest)];
  if (sample.after) bars.push(placed("bar kept", 0, sample.after / largest));
  return span("sizes", sample.sizes, span("bars", ...bars));
}

function facts(sample) {
  const byKind = grouped(sample.findings).map(([label, indexes]) => ({
    label,
    text: indexes.map((index) => findings[index].text).join("\n"),
  }));
  const parts = [...sample.facts, ...byKind].flatMap(({ label, text }) => [
    element("dt", {}, label),
    element("dd", {}, text),
  ]);
  return element("dl", { className: "facts" }, ...parts);
}

function sampleLine(sample) {
  const summary = element(
    "summary",
    { className: "line" },
    span("", path(sample.name), span("small one-line", sample.gist)),
    timeline(sample),
    sizes(sample),
    span("number", sample.gain),
    span(
      sample.outcome.tone,
      span("tag", sample.outcome.word),
      span("small one-line", sample.method),
    ),
  );
  return element("details", {}, summary, facts(sample));
}

// The matrix

/** Pairs of a kind and its findings. The findings are numbered in the order of their kinds. */
function grouped(indexes) {
  const groups = new Map();
  for (const index of indexes) {
    const { kind } = findings[index];
    if (!groups.has(kind)) groups.set(kind, []);
    groups.get(kind).push(index);
  }
  return [...groups];
}

function matrixHead(shown) {
  const columns = shown.map(({ name }) =>
    element(
      "th",
      { scope: "col", className: "cell", title: name },
      span("one-line", baseName(name)),
    ),
  );
  const row = element(
    "tr",
    {},
    element("th", { scope: "col" }, "Finding"),
    element("th", { scope: "col", className: "number" }, "Samples"),
    ...columns,
  );
  return element("thead", {}, row);
}

function matrixRow(index, shown) {
  const { text, samples: count, single } = findings[index];
  const onclick = () => {
    byId("finding").value = index;
    choose();
    byId("samples").scrollIntoView();
    byId("finding").focus();
  };
  const dot = () => span(single ? "dot single" : "dot", span("unseen", "yes"));
  const cells = shown.map((sample) =>
    sample.findings.includes(index)
      ? element("td", { className: "cell", title: sample.name }, dot())
      : element("td", { className: "cell" }),
  );
  const label = element("button", { className: "one-line", title: text, onclick }, text);
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, label),
    element("td", { className: "number quiet" }, single ? "only 1" : count.toLocaleString("en")),
    ...cells,
  );
}

function drawMatrix(shown) {
  const held = [...new Set(shown.flatMap((sample) => sample.findings))].sort((a, b) => a - b);
  const bodies = grouped(held.slice(0, MATRIX_ROWS)).map(([kind, indexes]) => {
    const heading = element("tr", {}, element("th", { scope: "rowgroup" }, kind));
    return element("tbody", {}, heading, ...indexes.map((index) => matrixRow(index, shown)));
  });
  byId("matrix").replaceChildren(matrixHead(shown), ...bodies);
  byId("matrix").hidden = !held.length;
  byId("matrix-note").hidden = held.length > 0 && held.length <= MATRIX_ROWS;
  byId("matrix-note").textContent = held.length
    ? `These are the first ${MATRIX_ROWS} of ${held.length} findings. Open a sample to see all of its own.`
    : "There is no finding to show.";
}

// Search, filter, sort and page

function searchable(sample) {
  const words = sample.findings.map((index) => findings[index].text);
  sample.searchable ??= plain([sample.name, sample.method, sample.gist, ...words].join("\n"));
  return sample.searchable;
}

function holds(sample, finding) {
  if (finding === "single") return sample.findings.some(isSingle);
  return sample.findings.includes(Number(finding));
}

function choose() {
  const words = plain(byId("search").value).split(/\s+/).filter(Boolean);
  const [outcome, finding] = [byId("outcome").value, byId("finding").value];
  chosen = samples
    .filter((sample) => !outcome || sample.outcome.word === outcome)
    .filter((sample) => !finding || holds(sample, finding))
    .filter((sample) => words.every((word) => searchable(sample).includes(word)))
    .sort(ORDERS[byId("order").value]);
  turnTo(0);
}

function turnTo(position) {
  first = position;
  const shown = chosen.slice(first, first + PAGE_SIZE);
  const [from, to, all] = [first + 1, first + shown.length, chosen.length].map((count) =>
    count.toLocaleString("en"),
  );
  byId("lines").replaceChildren(...shown.map(sampleLine));
  byId("position").textContent = shown.length ? `${from}–${to} of ${all}` : "No sample matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= chosen.length;
  byId("previous").hidden = byId("next").hidden = chosen.length <= PAGE_SIZE;
  drawMatrix(shown);
}

byId("tools").oninput = choose;
byId("previous").onclick = () => turnTo(first - PAGE_SIZE);
byId("next").onclick = () => turnTo(first + PAGE_SIZE);
// Not at once: on going back, a browser refills the controls after this script has run.
window.onpageshow = choose;
