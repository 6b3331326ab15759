// The view as one SVG file, without its controls and prompts: each part where the browser put it,
// in the styles that it has.

import { h, SVG, update } from "./elements.js";

const SAVED_STYLES =
  `fill stroke stroke-width stroke-dasharray stroke-linejoin stroke-linecap opacity
  paint-order font-family font-size font-weight text-anchor dominant-baseline`.split(/\s+/);

export function asSvg(root) {
  root.classList.add("xp-saving");
  const file = savedView(root);
  root.classList.remove("xp-saving");
  return new XMLSerializer().serializeToString(file);
}

const isShown = (element) => element.getClientRects().length > 0;

function savedView(root) {
  const whole = root.getBoundingClientRect();
  const box = ({ left, top, width, height }) => ({
    x: left - whole.left,
    y: top - whole.top,
    width,
    height,
  });
  const { width, height } = whole;
  const panels = [...root.querySelectorAll(".xp-panel, .xp-verdict")].filter(isShown);
  const backgrounds = panels.map((panel) =>
    h("rect", {
      ...box(panel.getBoundingClientRect()),
      rx: 8,
      fill: getComputedStyle(panel).backgroundColor,
    }),
  );
  const paper = getComputedStyle(root).backgroundColor;
  const file = document.createElementNS(SVG, "svg");
  update(
    file,
    h(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, width, height },
      h("rect", { width, height, fill: paper }),
      backgrounds,
      savedLines(root, box),
    ),
  );
  for (const picture of root.querySelectorAll("svg")) file.append(savedPicture(picture, box));
  return file;
}

function savedLines(root, box) {
  const lines = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.parentNode.closest("svg") || !isShown(node.parentNode)) continue;
    const { color, fontFamily, fontSize, fontWeight } = getComputedStyle(node.parentNode);
    const style = `font: ${fontWeight} ${fontSize} ${fontFamily}; dominant-baseline: central`;
    let line;
    for (const { 0: word, index } of node.data.matchAll(/\S+\s*/g)) {
      const range = new Range();
      range.setStart(node, index);
      range.setEnd(node, index + word.length);
      const { x, y, height } = box(range.getClientRects()[0]);
      if (line?.attributes.y !== y + height / 2) {
        line = h("text", { x, y: y + height / 2, fill: color, style });
        lines.push(line);
      }
      line.children.push(word);
    }
  }
  return lines;
}

function savedPicture(picture, box) {
  const copy = picture.cloneNode(true);
  const originals = picture.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, place) => {
    const style = getComputedStyle(originals[place]);
    for (const name of SAVED_STYLES) {
      const value = style.getPropertyValue(name);
      element.style.setProperty(name, value === "rgba(0, 0, 0, 0)" ? "none" : value);
    }
  });
  copy.setAttribute("style", "overflow: visible");
  for (const entry of Object.entries(box(picture.getBoundingClientRect())))
    copy.setAttribute(...entry);
  return copy;
}

export const fileName = (words) =>
  `${words
    .match(/[\p{L}\p{N}]+/gu)
    .join("-")
    .slice(-120)}.svg`;

export function download(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
