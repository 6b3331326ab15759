// Why a node has its colour: its signature and its unfolding tree, or its row.

import {
  bond,
  classes,
  counted,
  disc,
  GAP,
  h,
  hint,
  PADDING,
  ring,
  sheet,
  sum,
  text,
  textWidth,
} from "./elements.js";
import { DASHES } from "./frame.js";

const LONGEST_ROW = 24;

// Groups of colours, each over its caption, in as many lines as they need. A term is some words
// before a colour's look, which it may lack. A group without a caption has no brace.
function drawTerms(scene, groups, width, kind) {
  const span = ([before, look]) => textWidth(before, 13) + (look ? 32 : 6);
  const breadth = ({ caption = "", terms }) =>
    Math.max(sum(terms.map(span)), textWidth(caption, 10)) + 8;
  const pieces = groups.flatMap(({ caption, terms }) =>
    wrapped(terms, span, width - 8).map((part) => ({ caption, terms: part })),
  );
  const lines = wrapped(pieces, breadth, width);
  const drawn = lines.map((line, number) => {
    const y = 17 + 52 * number;
    let left = (width - sum(line.map(breadth))) / 2;
    return line.map((group) => {
      const [start, end] = [left + 4, left + breadth(group) - 4];
      let x = (start + end - sum(group.terms.map(span))) / 2;
      left += breadth(group);
      const terms = group.terms.map((term) => {
        const [before, look] = term;
        const prefix = text(x + 3 + textWidth(before, 13) / 2, y, before);
        x += span(term);
        return [prefix, look && disc(scene, x - 16, y, 12, look)];
      });
      const brace = h("path", { d: `M${start},${y + 14} v4 H${end} v-4`, class: "xp-brace" });
      const caption = text((start + end) / 2, y + 28, group.caption, 11.5, "xp-quiet");
      return [terms, group.caption && [brace, caption]];
    });
  });
  return sheet(width, 52 * lines.length + 2, drawn, { class: kind });
}

function wrapped(items, sizeOf, room) {
  const lines = [];
  for (const item of items) {
    const line = lines.at(-1);
    if (line && sum([...line, item].map(sizeOf)) <= room) line.push(item);
    else lines.push([item]);
  }
  return lines;
}

const andMore = (more) => (more > 0 ? [{ terms: [[`and ${more} more`]] }] : []);

function drawSignature({ scene, stage, look }, colour, width) {
  const { own, heard, more } = stage.signatures[colour];
  const term = ([before, each]) => [before, look(each, stage.round - 1)];
  const itself = { caption: `in round ${stage.round - 1}`, terms: [term(["", own])] };
  const groups = [
    ...(own === null ? [] : [itself, { terms: [["+"]] }]),
    ...heard.map(([caption, terms]) => ({ caption, terms: terms.map(term) })),
    ...(heard.length ? andMore(more) : [{ caption: "neighbours", terms: [["none"]] }]),
    { terms: [["→"]] },
    { caption: `in round ${stage.round}`, terms: [["", look(colour)]] },
  ];
  return drawTerms(scene, groups, width, "xp-signature");
}

// The deepest tree that has room: with like branches drawn out if they fit, and else counted.
function fittedTree({ shapes, roots }, node, round, room) {
  const grow = (depth, shape, isFolded, budget) => {
    const [label, branches] = shapes[depth][shape];
    const children = [];
    let leaves = 0;
    for (const [copies, mark, order, below] of branches) {
      const child = grow(depth - 1, below, isFolded, budget - leaves);
      leaves += child ? child.leaves * (isFolded ? 1 : copies) : Infinity;
      if (leaves > budget) return null;
      const words = `${isFolded && copies > 1 ? `${copies}×` : ""}${mark}`;
      children.push(...Array(isFolded ? 1 : copies).fill({ ...child, words, order }));
    }
    return { label, children, depth, leaves: Math.max(leaves, 1) };
  };
  for (let depth = Math.min(round, roots.length - 1); ; depth--) {
    const root = roots[depth][node];
    const tree = grow(depth, root, false, room) ?? grow(depth, root, true, room);
    if (tree) return tree;
  }
}

function drawTree({ scene, stage, nodes }, node, width) {
  const height = 120;
  const { trees } = scene.picture;
  const marks = trees.shapes[1].flatMap(([, branches]) => branches.map(([, mark]) => mark));
  const least = Math.min(
    width,
    Math.max(19, ...marks.map((mark) => 14 + 1.4 * textWidth(mark, 11))),
  );
  const tree = fittedTree(trees, node, stage.round, Math.floor(width / least));
  const pitch = Math.min(least + 27, width / tree.leaves);
  const level = Math.min(58, (height - 26) / Math.max(tree.depth, 1));
  const radius = Math.min(11, 0.42 * pitch, 0.33 * level);
  const [lines, discs] = [[], []];
  const place = ({ label, children, leaves }, left, y) => {
    const x = left + (leaves * pitch) / 2;
    let next = left;
    for (const child of children) {
      const below = place(child, next, y + level);
      const line = h("path", { d: `M${x},${y} L${below},${y + level}`, class: "xp-line" });
      lines.push(child.order ? bond([x, y], [below, y + level], child.order, 1.8) : line);
      const [markX, markY] = [0.45 * x + 0.55 * below, y + 0.55 * level];
      discs.push(child.words && text(markX, markY, child.words, 11, "xp-over"));
      next += child.leaves * pitch;
    }
    const [number, words] = scene.labels[label] ?? [];
    const { symbol } = nodes[trees.roots[0].indexOf(label)];
    const plain = ring(x, y, 0.7 * radius, "xp-unlabelled");
    discs.push(words === undefined ? plain : disc(scene, x, y, radius, [number, symbol ?? words]));
    return x;
  };
  place(tree, (width - tree.leaves * pitch) / 2, 13);
  const cut = tree.depth < stage.round ? `, cut at depth ${tree.depth} of ${stage.round}` : "";
  return [
    sheet(width, height, [lines, discs], { class: "xp-tree" }),
    h("small", {}, `unfolding tree${cut}`),
  ];
}

function drawRow({ scene, stage }, node, width) {
  const counts = new Map();
  for (const colour of stage.rows[node].toSorted((a, b) => a - b))
    counts.set(colour, (counts.get(colour) ?? 0) + 1);
  const terms = [...counts].map(([colour, count]) => [`${count}×`, [colour, colour]]);
  const row = { caption: "the colours of its row", terms: terms.slice(0, LONGEST_ROW) };
  return drawTerms(scene, [row, ...andMore(terms.length - LONGEST_ROW)], width, "xp-tally");
}

function card(frame, subject, width) {
  const { node, colour, isPointed } = subject;
  const { scene, stage, nodes, test } = frame;
  const [a, b] = scene.sides.map(({ name }) => name);
  const among = (side) => nodes.filter((n, v) => n.side === side && stage.colours[v] === colour);
  const bar = stage.bars.find((each) => each.colour === colour);
  const [inA, inB] = bar?.counts ?? [0, 1].map((side) => among(side).length);
  const where = `on ${counted(inA, test.run.noun)} of ${a} and ${inB.toLocaleString("en")} of ${b}`;
  const { name, side } = nodes[node] ?? {};
  const whose = node === undefined ? "Colour" : `Node ${name} of ${[a, b][side]}: colour`;
  return h(
    "section",
    { class: classes("xp-panel xp-card", isPointed && "xp-pointed") },
    h(
      "header",
      {},
      h("b", {}, `${whose} ${frame.look(colour)[1] || colour}`),
      h("span", {}, where),
    ),
    // An atom's features, in words. Round 0 is about nothing else.
    stage.round > 0 && nodes[node]?.symbol && h("small", {}, nodes[node].label),
    reasons(frame, subject, width),
  );
}

function reasons(frame, subject, width) {
  const { node, colour } = subject;
  const { stage, nodes, test } = frame;
  const holder = node ?? stage.colours.indexOf(colour);
  if (test.run.arity > 1 && node === undefined) return hint(tupleStory(frame, subject));
  if (test.arity > 1) return holder >= 0 && drawRow(frame, holder, width);
  const hasTree = holder >= 0 && test.run.followsEdges;
  if (stage.round > 0)
    return [drawSignature(frame, colour, width), hasTree && drawTree(frame, holder, width)];
  const label = nodes[holder]?.label;
  return hint(`In round 0 a node knows only its label${label ? `: ${label}` : ""}.`);
}

function tupleStory({ nodes, test, scene, subjects }, subject) {
  if (!subject.example) return `Both graphs share the colours of their ${test.run.noun}s.`;
  const [u, v] = subject.example.map((node) => nodes[node]);
  const tuple = [u.name, ...Array(test.arity - 1).fill(v.name)].join(", ");
  const lines = ` ${DASHES[subjects.indexOf(subject)]} lines join the pairs that have it.`;
  const hasLines = test.arity === 2 && u !== v;
  return `One of them is (${tuple}) of ${scene.sides[u.side].name}.${hasLines ? lines : ""}`;
}

export function cards(frame, width, isNarrow) {
  const { subjects } = frame;
  const each = isNarrow || subjects.length < 2 ? width : (width - GAP) / 2;
  const invitation =
    frame.test.arity > 1
      ? "Point at a node to see the colours of its row, or at a bar to see where a colour lies."
      : "Point at a node or a bar to see why it has its colour. Click one to compare it with the next.";
  return h(
    "div",
    { class: classes("xp-row xp-cards", !subjects.length && "xp-prompt") },
    subjects.map((subject) => card(frame, subject, each - 2 * PADDING)),
    !subjects.length && h("section", { class: "xp-panel" }, hint(invitation)),
  );
}

// In a narrow view the cards lie far below the graphs, so the one that is pointed at rises into
// the window, clear of its subject.
export function reveal(root) {
  for (const each of root.querySelectorAll(".xp-card")) each.style.translate = "";
  const [subject, risen] = root.querySelectorAll('.xp-narrow[data-tool="Point"] .xp-pointed');
  if (!risen) return;
  const [{ top, height }, near] = [risen, subject].map((each) => each.getBoundingClientRect());
  const lowest = innerHeight - 3 * GAP - height;
  const above = near.top - GAP - height;
  const wanted = lowest < near.bottom && above > 0 ? above : lowest;
  if (top > lowest) risen.style.translate = `0 ${wanted - top}px`;
}
