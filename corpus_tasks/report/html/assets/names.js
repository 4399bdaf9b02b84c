// Shortens names for a place that cannot wrap them, so that no two read alike.

// This many characters are kept on each side of the part in which names differ.
const CONTEXT = 5;

const baseName = (name) => name.slice(name.lastIndexOf("/") + 1);

/** Returns the length of the start that these arrays share. */
function sharedLength([first, ...others]) {
  const differing = first.findIndex((item, at) => others.some((other) => other[at] !== item));
  return differing < 0 ? first.length : differing;
}

function bothEnds(text, width) {
  const [letters, half] = [[...text], Math.floor(width / 2)];
  if (letters.length <= width) return text;
  return [...letters.slice(0, half), "…", ...letters.slice(-half)].join("");
}

/** Returns the part of each text in which it differs from the others. */
function differingParts(texts) {
  const letters = texts.map((text) => [...text]);
  const reversed = letters.map((each) => [...each].reverse());
  const [head, tail] = [letters, reversed].map((all) => Math.max(sharedLength(all) - CONTEXT, 0));
  const cut = (each) => each.slice(head, Math.max(each.length - tail, head + 2 * CONTEXT));
  return letters.map((each) => `${head ? "…" : ""}${cut(each).join("")}${tail ? "…" : ""}`);
}

/**
 * Returns a map from each text to its label, which is `briefly(text)` cut to this width. Where two
 * labels are the same, they give way to the parts that differ, and at last to the whole texts.
 */
function labelsFor(texts, width, briefly = (text) => text) {
  const labels = new Map(texts.map((text) => [text, bothEnds(briefly(text), width)]));
  const shortParts = (alike) => differingParts(alike).map((part) => bothEnds(part, width));
  for (const relabel of [shortParts, (alike) => alike]) {
    for (const [, alike] of grouped(labels.keys(), (text) => labels.get(text))) {
      if (alike.length > 1) relabel(alike).forEach((label, at) => labels.set(alike[at], label));
    }
  }
  return labels;
}
