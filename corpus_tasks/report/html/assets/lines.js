// Draws one sample's line, with the details that it opens to.

const largest = samples.reduce((most, sample) => Math.max(most, sample.before), 1);
const hasFrames = samples.some((sample) => sample.frame);

function placed(className, from, width) {
  const made = span(className);
  made.style.setProperty("--from", `${from * 100}%`);
  made.style.setProperty("--width", `${width * 100}%`);
  return made;
}

function identity(sample) {
  const base = baseName(sample.name);
  const name = span("name", span("quiet", sample.name.slice(0, -base.length)), base);
  const badges = [
    ...(sample.changed ? [" ", span("badge bad", "changed")] : []),
    ...(sample.twin ? [" ", span("badge plain", "twin")] : []),
  ];
  const picture = sample.frame ? [element("img", { src: sample.frame, alt: "" })] : [];
  return span(
    "identity",
    ...(hasFrames ? [span("thumbnail", ...picture)] : []),
    span("", name, ...badges, span("small one-line", ...withCode(sample.gist))),
  );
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
  const held = byKind(sample.findings).map(([kind, numbers]) => [
    kind,
    [numbers.map((number) => findings[number].text).join("\n")],
  ]);
  const { next_step: nextStep } = outcomes[sample.outcome];
  const all = [...sample.facts, ...held, ...(nextStep[0] ? [["Next step", nextStep]] : [])];
  const parts = all.flatMap(([label, text]) => [
    element("dt", {}, label),
    element("dd", {}, ...withCode(text)),
  ]);
  return element("dl", { className: "facts" }, ...parts);
}

function frame({ frame: src, caption }) {
  if (!src) return byId("frames-note") ? [byId("frames-note").content.cloneNode(true)] : [];
  const picture = element("img", { src, alt: "A frame of the clip" });
  return [element("figure", {}, picture, element("figcaption", { className: "small" }, caption))];
}

/** Returns copies of this sample's changed outputs, which the comparisons further down hold. */
function changedOutputs(sample) {
  const pairs = sample.changed ? [...document.querySelectorAll("#baseline .pair")] : [];
  return pairs.filter((pair) => pair.dataset.file === sample.name).map((p) => p.cloneNode(true));
}

function sampleLine(sample, open) {
  const summary = element(
    "summary",
    { className: "line" },
    identity(sample),
    timeline(sample),
    sizes(sample),
    span("number", sample.gain),
    span(
      outcomes[sample.outcome].tone,
      span("tag", sample.outcome),
      span("small one-line", sample.method),
    ),
  );
  const text = element("div", {}, facts(sample), ...changedOutputs(sample));
  const details = element("div", { className: "details" }, text, ...frame(sample));
  const line = element("details", { open }, summary, details);
  line.dataset.name = sample.name;
  return line;
}
