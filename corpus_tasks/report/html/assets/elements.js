// The page's data, and the making of elements. The data arrives worded, and only ever becomes text
// nodes, never markup.

const byId = (id) => document.getElementById(id);
const { samples, findings, outcomes } = JSON.parse(byId("data").textContent);
const formatted = (count) => count.toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const span = (className, ...children) => element("span", { className }, ...children);

/** Returns the nodes of a text in parts, of which every second is code. */
const withCode = (parts) => parts.map((part, at) => (at % 2 ? element("code", {}, part) : part));

/** Returns pairs of a key and the items that have it, in the order in which they first come. */
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups];
}

/** Returns the numbers of these findings under their kinds. */
const byKind = (numbers) => grouped(numbers, (number) => findings[number].kind);
