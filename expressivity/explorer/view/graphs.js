// The two graphs.

import { bond, clamp, classes, disc, h, hint, ring, sheet, text } from "./elements.js";
import { DASHES, markedColours } from "./frame.js";

export function geometry({ extent: [across, down], isMolecules }, width, isNarrow) {
  const margin = isMolecules ? 34 : 30;
  const tallest = clamp((isMolecules ? 52 : 30) * down, 225, 480);
  const scale = Math.min((width - 2 * margin) / across, tallest / down, 95);
  const height = (isNarrow ? scale * down : tallest) + 2 * margin;
  const radius = clamp((isMolecules ? 0.27 : 0.34) * scale, 6, 17);
  const inside = (x, y) => [
    clamp(x, radius + 5, width - radius - 5),
    clamp(y, radius + 5, height - radius - 5),
  ];
  return {
    width,
    height,
    radius,
    toSheet: ({ x, y }) => inside(width / 2 + scale * x, height / 2 - scale * y),
    toLayout(point) {
      const [x, y] = inside(...point);
      return { x: (x - width / 2) / scale, y: (height / 2 - y) / scale };
    },
  };
}

// How far the middle of an edge must step aside, so as not to run under a node.
function detour([x, y], [endX, endY], others, radius, [middleX, middleY]) {
  const [dx, dy] = [endX - x, endY - y];
  const length = Math.hypot(dx, dy) || 1;
  const across = (px, py) => ((py - y) * dx - (px - x) * dy) / length;
  const along = (px, py) => ((px - x) * dx + (py - y) * dy) / length ** 2;
  const beside = others.filter((point) => Math.abs(along(...point) - 0.5) < 0.49);
  const isClear = (aside) =>
    beside.every((point) => {
      const share = along(...point);
      return Math.abs(across(...point) - 4 * share * (1 - share) * aside) > 1.15 * radius;
    });
  const outwards = across(middleX, middleY) > 0.01 ? -1 : 1;
  const step = outwards * Math.max(0.75 * radius, 0.075 * length);
  return [0, 1, -1, 2, -2, 3, -3].map((steps) => steps * step).find(isClear) ?? 0;
}

function curve([x, y], [endX, endY], aside, gap) {
  const length = Math.hypot(endX - x, endY - y) || 1;
  const [nx, ny] = [(y - endY) / length, (endX - x) / length];
  const middle = [(x + endX) / 2 + aside * nx, (y + endY) / 2 + aside * ny];
  const [cx, cy] = [middle[0] + aside * nx, middle[1] + aside * ny];
  const reach = Math.hypot(endX - cx, endY - cy) || 1;
  const [tx, ty] = [(endX - cx) / reach, (endY - cy) / reach];
  const [tipX, tipY] = [endX - gap * tx, endY - gap * ty];
  const wing = (way) => `${tipX - 13 * tx + way * ty},${tipY - 13 * ty - way * tx}`;
  const head = `${tipX},${tipY} ${wing(6)} ${wing(-6)}`;
  return { d: `M${x},${y} Q${cx},${cy} ${endX},${endY}`, middle, head };
}

// It points away from the middle of the sheet.
function loop([x, y], radius, [middleX, middleY]) {
  const angle = Math.atan2(y - middleY - 1, x - middleX);
  const at = (turn, far) => [x + far * Math.cos(angle + turn), y + far * Math.sin(angle + turn)];
  const d = `M${x},${y} C${at(-0.72, 4.5 * radius)} ${at(0.72, 4.5 * radius)} ${x},${y}`;
  return { d, middle: at(0, 2.55 * radius) };
}

function drawEdges({ scene, focus }, side, at, { radius, width, height }) {
  const { edges, directed } = scene.picture;
  const [others, centre] = [[...at.values()], [width / 2, height / 2]];
  return edges.map(({ ends: [u, v], text: label, rank, of, order, inward }, number) => {
    if (!at.has(u)) return null;
    const fanned = (rank - (of - 1) / 2) * 1.5 * radius * (u < v ? 1 : -1);
    const aside = of > 1 ? fanned : detour(at.get(u), at.get(v), others, radius, centre);
    const { d, middle, head } =
      u === v
        ? loop(at.get(u), radius * (1 + 0.4 * rank), centre)
        : curve(at.get(u), at.get(v), aside, radius + 2);
    const isHeard = focus.some(({ node }) => node === u || node === v);
    return h(
      "g",
      { class: classes("xp-edge", isHeard && "xp-heard"), "data-edge": number, "data-side": side },
      h("path", { d, class: "xp-reach" }),
      order
        ? bond(at.get(u), at.get(v), order, 0.19 * radius, at.get(inward), aside)
        : h("path", { d, class: "xp-line" }),
      directed && head && h("polygon", { points: head }),
      label &&
        text(
          ...(order ? curve(at.get(u), at.get(v), aside + radius, 0).middle : middle),
          label,
          12,
          "xp-over",
        ),
    );
  });
}

// The pairs of nodes that have a colour that a card explains.
function drawPairs({ test, stage, subjects }, members, at) {
  if (test.run.arity !== 2) return [];
  return subjects.map(({ example, colour }, place) => {
    const kind = `xp-pair xp-${DASHES[place].toLowerCase()}`;
    return members.map((u) =>
      members
        .filter((v, column) => example && u !== v && stage.rows[u][column] === colour)
        .map((v) => h("path", { d: curve(at.get(u), at.get(v), 5, 0).d, class: kind })),
    );
  });
}

// The way out of a node that is furthest from its edges.
function freeSide({ edges }, at, node) {
  const [x, y] = at.get(node);
  const others = edges.flatMap(({ ends: [u, v] }) => (u === node ? [v] : v === node ? [u] : []));
  const taken = others.map((other) => Math.atan2(at.get(other)[1] - y, at.get(other)[0] - x));
  const crowding = (angle) => Math.max(-1, ...taken.map((each) => Math.cos(angle - each)));
  const angles = Array.from({ length: 24 }, (_, step) => ((step - 3) * Math.PI) / 12);
  const best = angles.reduce((a, b) => (crowding(b) < crowding(a) - 1e-6 ? b : a));
  return [Math.cos(best), Math.sin(best)];
}

function drawGraph(frame, state, side, shape) {
  const { scene, stage, nodes, focus, subjects, test, look } = frame;
  const { radius } = shape;
  const members = [...nodes.keys()].filter((node) => nodes[node].side === side);
  const at = new Map(members.map((node) => [node, shape.toSheet(nodes[node])]));
  const chosen = focus.findLast(({ node }) => at.has(node))?.node;
  const row = stage.rows?.[chosen];
  const marked = markedColours(frame);
  const isChosen = (node) =>
    nodes[node].key === state.joining || focus.some((each) => each.node === node);
  const isCompared = (node) => scene.centres?.includes(nodes[node].key);
  const isNamed = (node) =>
    isChosen(node) || isCompared(node) || subjects.some(({ example }) => example?.includes(node));
  const names = members
    .filter((node) => scene.namesNodes || isNamed(node))
    .map((node) => {
      const [x, y] = at.get(node);
      const words = `node ${nodes[node].name}${isCompared(node) ? ", compared" : ""}`;
      // An atom's number lies on its free side, so its name goes to the other.
      const isAbove = nodes[node].symbol && freeSide(scene.picture, at, node)[1] > 0;
      return text(x, y + (isAbove ? -1 : 1) * (radius + 14), words, 12, "xp-over xp-name");
    });
  const discs = members.map((node, column) => {
    const { key, name, label, symbol, stereo } = nodes[node];
    const [x, y] = at.get(node);
    const colour = row ? row[column] : stage.colours[node];
    const [number, words] = look(colour);
    // Where the bars count whole rows, their colours are not those within a row.
    const isOfBars = !row || test.run.arity > 1;
    const isMarked = isOfBars && marked.includes(colour);
    const differs = isOfBars && stage.telling.includes(colour);
    // An atom bears its symbol, with its colour beside it. Other nodes have it the other way round.
    const [, own] =
      (!scene.key.startsWith("Labels") && scene.labels[scene.picture.trees.roots[0][node]]) || [];
    const badge = symbol
      ? `${words === symbol ? "" : words}${stereo && ` (${stereo})`}`.trim()
      : own !== words && own;
    const [dx, dy] = symbol ? freeSide(scene.picture, at, node) : [0.8, -0.8];
    const reach = 1.2 * radius + 8;
    const isPointed = focus.some((each) => each.isPointed && each.node === node);
    const title = `node ${name}${label ? `, label ${label}` : ""}, colour ${colour}`;
    return h(
      "g",
      {
        class: classes(
          "xp-node",
          isMarked && "xp-marked",
          isChosen(node) && "xp-chosen",
          isPointed && "xp-pointed",
        ),
        "data-key": key,
        role: "button",
        tabindex: 0,
        "aria-label": title,
      },
      ring(x, y, 1.2 * radius + 1, classes("xp-ring", differs && "xp-differs")),
      disc(scene, x, y, radius, [number, symbol ?? words]),
      badge &&
        text(x + dx * (reach + 3 * (badge.length - 1)), y + dy * reach, badge, 12, "xp-over"),
    );
  });
  const band = at.get(nodes.findIndex(({ key }) => key === state.joining));
  const tuple = [row ? nodes[chosen].name : "v", ...Array(test.arity - 1).fill("v")].join(", ");
  const isOfTuples = row || test.run.arity > 1;
  const ofRows = test.arity > 1 && !scene.centres && "a node shows one colour for its whole row";
  return {
    caption: isOfTuples ? `node v shows the colour of (${tuple})` : ofRows,
    picture: sheet(
      shape.width,
      shape.height,
      [
        h("g", {}, drawEdges(frame, side, at, shape)),
        h("g", {}, drawPairs(frame, members, at)),
        h(
          "g",
          {},
          band && h("path", { d: `M${band} L${state.pen ?? band}`, class: "xp-pair xp-dashed" }),
        ),
        h("g", {}, discs),
        h("g", {}, names),
      ],
      { "data-graph": side },
    ),
  };
}

export function graphPanel(frame, state, side) {
  const { name, title, size } = frame.scene.sides[side];
  const drawn = state.shape && drawGraph(frame, state, side, state.shape);
  return h(
    "section",
    { class: "xp-panel xp-graph" },
    h(
      "header",
      {},
      h("b", {}, title ? `${name}: ${title}` : name),
      h("span", {}, drawn?.caption || size),
    ),
    drawn ? drawn.picture : hint(frame.scene.tooLarge),
  );
}
