// The view lives in the address, after the #, so that a reload, a link and Back all keep it.
// `at` names the section to scroll to, and `open` may come once for each opened sample.

const DEFAULTS = { search: "", outcome: "", finding: "", only: "", order: "attention", page: "1" };

function viewInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const values = Object.entries(DEFAULTS).map(([key, value]) => [key, given.get(key) ?? value]);
  return { ...Object.fromEntries(values), open: given.getAll("open"), at: given.get("at") };
}

function addressOf(view) {
  const set = Object.keys(DEFAULTS).filter((key) => `${view[key]}` !== DEFAULTS[key]);
  const parts = [
    ...set.map((key) => [key, view[key]]),
    ...view.open.map((name) => ["open", name]),
    ...(view.at ? [["at", view.at]] : []),
  ];
  return `#${new URLSearchParams(parts)}`;
}
