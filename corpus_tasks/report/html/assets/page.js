// Shows the view that the address names, one page at a time, so that 10,000 samples cost what 25
// do. Each control only changes the address.

const PAGE_SIZE = 25;
const MENU_LETTERS = 71;
const MENUS = ["outcome", "finding", "only", "order"];
// The other facts are times and counts, which any number would match.
const SEARCHED_FACTS = ["Why", "Changed", "Twin", "Tracks", "Traits"];

const plain = (text) => text.normalize("NFC").toLowerCase();
const gain = (sample) => (sample.after ? sample.before / sample.after : 0);
// A finding's number changes with the corpus, so the address has its words.
const keyOf = (number) => `${findings[number].kind}: ${findings[number].text}`;
const collator = new Intl.Collator(undefined, { numeric: true });
const ranks = Object.keys(outcomes);
const urgency = (sample) => {
  const rank = ranks.indexOf(sample.outcome);
  // Only a failure, whose rank is 0, comes before a change.
  return sample.changed ? rank / ranks.length : rank;
};

const ORDERS = {
  attention: (a, b) => urgency(a) - urgency(b),
  name: (a, b) => collator.compare(a.name, b.name),
  before: (a, b) => b.before - a.before,
  after: (a, b) => b.after - a.after,
  gain: (a, b) => gain(a) - gain(b),
  findings: (a, b) => b.findings.length - a.findings.length,
};
const ONLY = {
  changed: (sample) => sample.changed,
  twin: (sample) => sample.twin,
  "no-twin": (sample) => !sample.twin,
};

let view;

function fillMenuOfFindings() {
  for (const [label, numbers] of byKind(findings.keys())) {
    const texts = numbers.map((number) => findings[number].text);
    const labels = labelsFor(texts, MENU_LETTERS);
    const group = byId("finding").appendChild(element("optgroup", { label }));
    for (const number of numbers) {
      const { text, samples: count } = findings[number];
      group.append(new Option(`${labels.get(text)} (${formatted(count)})`, keyOf(number)));
    }
  }
}

function searchable(sample) {
  sample.searchable ??= plain(
    [
      ...[sample.name, sample.outcome, sample.method, sample.also_called],
      ...sample.facts.flatMap(([label, parts]) => (SEARCHED_FACTS.includes(label) ? parts : [])),
      ...sample.findings.map((number) => findings[number].text),
    ].join("\n"),
  );
  return sample.searchable;
}

function chosenSamples() {
  const words = plain(view.search).split(/\s+/).filter(Boolean);
  const isWanted = findings.map((finding, number) =>
    view.finding === "single" ? finding.samples === 1 : keyOf(number) === view.finding,
  );
  return samples
    .filter((sample) => !view.outcome || sample.outcome === view.outcome)
    .filter((sample) => !view.finding || sample.findings.some((number) => isWanted[number]))
    .filter((sample) => !view.only || ONLY[view.only](sample))
    .filter((sample) => words.every((word) => searchable(sample).includes(word)))
    .sort(ORDERS[view.order]);
}

/** Sets the controls, and returns what the address names that this report does not have. */
function setControls() {
  const lacks = (key) => ![...byId(key).options].some((option) => option.value === view[key]);
  const unknown = MENUS.filter(lacks);
  const lacking = unknown.map((key) => view[key]);
  for (const key of unknown) view[key] = DEFAULTS[key];
  for (const key of ["search", ...MENUS]) {
    if (byId(key).value !== view[key]) byId(key).value = view[key];
  }
  return [...lacking, ...view.open.filter((name) => !samples.some((each) => each.name === name))];
}

/** Returns the page to show. An opened sample outranks the number, which an old link has wrong. */
function pageAmong(chosen) {
  const opened = chosen.findIndex((sample) => view.open.includes(sample.name));
  const wanted = opened < 0 ? parseInt(view.page) || 1 : Math.floor(opened / PAGE_SIZE) + 1;
  return Math.max(Math.min(wanted, Math.ceil(chosen.length / PAGE_SIZE)), 1);
}

function draw() {
  view = viewInAddress();
  const lacking = setControls().map((word) => `“${word}”`);
  const chosen = chosenSamples();
  view.page = pageAmong(chosen);
  const first = (view.page - 1) * PAGE_SIZE;
  const shown = chosen.slice(first, first + PAGE_SIZE);
  const [from, to, all] = [first + 1, first + shown.length, chosen.length].map(formatted);
  const lines = shown.map((sample) => sampleLine(sample, view.open.includes(sample.name)));
  byId("lines").replaceChildren(...lines);
  byId("lacking").hidden = !lacking.length;
  byId("lacking").textContent = `This report has no ${lacking.join(" or ")}, which the link names.`;
  byId("position").textContent = shown.length ? `${from}–${to} of ${all}` : "No sample matches.";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= chosen.length;
  byId("previous").hidden = byId("next").hidden = chosen.length <= PAGE_SIZE;
  drawMatrix(shown, chooseFinding);
  linkSections();
}

function linkSections() {
  for (const link of document.querySelectorAll("nav a")) {
    link.hash = addressOf({ ...view, at: link.dataset.section });
  }
}

// An entry of the history has a state once it has been shown. The browser restores its scrolling.
function record(changes, { replaces = false } = {}) {
  view = { ...view, at: null, ...changes };
  history[replaces ? "replaceState" : "pushState"]("shown", "", addressOf(view));
}

function choose(changes, how) {
  record({ page: 1, open: [], ...changes }, how);
  draw();
}

/** Scrolls to a place, and has the keyboard go on from there or from a control within it. */
function goTo(place, control = place) {
  if (control.tabIndex < 0) control.tabIndex = -1; // Without the attribute, it takes no focus.
  place.scrollIntoView();
  control.focus({ preventScroll: true });
}

function chooseFinding(number) {
  choose({ finding: keyOf(number) });
  goTo(byId("samples"), byId("finding"));
}

function turn(pages) {
  choose({ page: view.page + pages });
  goTo(byId("samples"), byId("lines").querySelector("summary"));
}

function noteOpened() {
  const open = [...byId("lines").querySelectorAll("[open]")].map((line) => line.dataset.name);
  if (open.join("\0") === view.open.join("\0")) return;
  record({ open }, { replaces: true });
  linkSections();
}

/** Shows an address that was typed, followed or gone back to. */
function arrive() {
  draw();
  if (history.state) return;
  history.replaceState("shown", "");
  if (!location.hash) return;
  const opened = byId("lines").querySelector("[open] > summary");
  goTo(byId(view.at ?? location.hash.slice(1)) ?? opened ?? byId("samples"));
}

// Back undoes a whole search, and not one letter of it.
let isTyping = false;
byId("search").oninput = ({ target }) => {
  choose({ search: target.value }, { replaces: isTyping });
  isTyping = true;
};
byId("search").onblur = () => (isTyping = false);
for (const key of MENUS) byId(key).onchange = ({ target }) => choose({ [key]: target.value });
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("lines").addEventListener("toggle", noteOpened, { capture: true });
// Left to the browser, a link would not be followed twice in a row, nor take the keyboard along.
document.onclick = (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  history[link.href === location.href ? "replaceState" : "pushState"](null, "", link.href);
  arrive();
};
window.onpopstate = () => {
  isTyping = false;
  arrive();
};
fillMenuOfFindings();
arrive();
