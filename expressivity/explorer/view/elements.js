// Elements are patched, not replaced, so that focus and the pointer stay on them.
// Lengths are in sixteenths of the font size, so the whole view grows with its text.

export const SVG = "http://www.w3.org/2000/svg";
export const GAP = 10;
export const PADDING = 10;

export const h = (tag, attributes, ...children) => ({
  tag,
  attributes,
  children: children.flat(Infinity).filter((child) => child || child === 0),
});

export function patch(parent, wanted) {
  wanted.forEach((node, place) => {
    const old = parent.childNodes[place];
    const element =
      old?.nodeName.toLowerCase() === (node.tag ?? "#text") ? old : make(node, parent);
    if (element !== old) old ? old.replaceWith(element) : parent.append(element);
    if (node.tag) update(element, node);
    else if (element.data !== String(node)) element.data = node;
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

function make({ tag }, parent) {
  if (!tag) return document.createTextNode("");
  return document.createElementNS(tag === "svg" ? SVG : parent.namespaceURI, tag);
}

const drawnWith = new WeakMap();

export function update(element, { attributes, children }) {
  const before = drawnWith.get(element) ?? {};
  drawnWith.set(element, attributes);
  patch(element, children);
  for (const name of Object.keys({ ...before, ...attributes })) {
    const value = attributes[name] ?? false;
    if (name.startsWith("on")) element[name] = value || null;
    else if (name === "value") element.value = value || (value === 0 ? 0 : "");
    else if (value === false) element.removeAttribute(name);
    else if (value !== before[name]) element.setAttribute(name, value);
  }
}

export const classes = (...names) => names.filter(Boolean).join(" ");
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const textWidth = (words, size) => 0.6 * size * String(words).length;

export const text = (x, y, words, size = 13, kind = "") =>
  h("text", { x, y, "font-size": size, class: kind }, words);

export function sheet(width, height, children, attributes = {}) {
  const style = `width: ${width / 16}em; height: ${height / 16}em`;
  return h("svg", { viewBox: `0 0 ${width} ${height}`, style, ...attributes }, children);
}

export function paint(scene, number) {
  return scene.palette[number % scene.palette.length];
}

// A colour always bears its number, or in round 0 its label.
export function disc(scene, x, y, radius, [number, words]) {
  const [fill, ink] = paint(scene, number);
  const room = /[A-Z]/.test(words) ? 1.9 : 2.5; // capitals are wide
  const size = radius * Math.min(1.15, room / Math.max(String(words).length, 1));
  return [
    h("circle", { cx: x, cy: y, r: radius, fill, class: "xp-disc" }),
    h("text", { x, y, "font-size": size, style: `fill: ${ink}`, class: "xp-inside" }, words),
  ];
}

export const ring = (x, y, r, kind) => h("circle", { cx: x, cy: y, r, class: kind });

const STROKES = { double: [-1, 1], triple: [-1.7, 0, 1.7] };

// A line for each order. An aromatic bond has a dashed one too, on the side of the point `inside`.
export function bond([x, y], [endX, endY], order, gap, inside, bend = 0) {
  const length = Math.hypot(endX - x, endY - y) || 1;
  const [nx, ny] = [(gap * (y - endY)) / length, (gap * (endX - x)) / length];
  const pull = [(endX - x) / 2 + (2 * bend * nx) / gap, (endY - y) / 2 + (2 * bend * ny) / gap];
  const line = (aside, kind) =>
    h("path", {
      d: `M${x + aside * nx},${y + aside * ny} q${pull} ${endX - x},${endY - y}`,
      class: classes("xp-line xp-bond", kind),
    });
  const way = inside && (inside[0] - x) * nx + (inside[1] - y) * ny < 0 ? -2 : 2;
  const dashed = order === "aromatic" && line(way, "xp-dashed");
  return [(STROKES[order] ?? [0]).map((aside) => line(aside)), dashed];
}

export const hint = (words) => h("p", { class: "xp-hint" }, words);
