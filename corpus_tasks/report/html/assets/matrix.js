// Draws the matrix of the samples in view against their findings.

const MATRIX_ROWS = 200;
const COLUMN_LETTERS = 27;

function matrixHead(shown) {
  const names = shown.map((sample) => sample.name);
  const labels = labelsFor(names, COLUMN_LETTERS, baseName);
  const columns = names.map((name) =>
    element("th", { scope: "col", className: "cell", title: name }, span("", labels.get(name))),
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

function matrixRow(number, shown, onChoose) {
  const { text, samples: count } = findings[number];
  const dot = () => span(count === 1 ? "dot single" : "dot", span("unseen", "yes"));
  const cells = shown.map((sample) =>
    sample.findings.includes(number)
      ? element("td", { className: "cell", title: sample.name }, dot())
      : element("td", { className: "cell" }),
  );
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, element("button", { onclick: () => onChoose(number) }, text)),
    element("td", { className: "number quiet" }, count === 1 ? "only 1" : formatted(count)),
    ...cells,
  );
}

/** Draws these samples. `onChoose` gets the number of a finding that is clicked. */
function drawMatrix(shown, onChoose, rows = MATRIX_ROWS) {
  const held = [...new Set(shown.flatMap((sample) => sample.findings))].sort((a, b) => a - b);
  const bodies = byKind(held.slice(0, rows)).map(([kind, numbers]) =>
    element(
      "tbody",
      {},
      element("tr", {}, element("th", { scope: "rowgroup" }, kind)),
      ...numbers.map((number) => matrixRow(number, shown, onChoose)),
    ),
  );
  byId("matrix").replaceChildren(matrixHead(shown), ...bodies);
  byId("matrix").hidden = !held.length;
  byId("no-findings").hidden = held.length > 0;
  Object.assign(byId("all-findings"), {
    hidden: held.length <= rows,
    textContent: `Show all ${formatted(held.length)} findings`,
    onclick: () => {
      drawMatrix(shown, onChoose, Infinity);
      byId("matrix").querySelectorAll("button")[rows].focus();
    },
  });
}
