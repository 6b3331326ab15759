// The histograms, back to back, so that a tie is a mirror image.

import { classes, disc, h, paint, ring, sheet, text, textWidth } from "./elements.js";
import { markedColours } from "./frame.js";

function drawBar(frame, bar, x, axis, pitch, tallest) {
  const { scene } = frame;
  const look = frame.look(bar.colour);
  const radius = Math.min(13, 0.36 * pitch);
  const arms = [-1, 1].map((way, side) => {
    const length = bar.heights[side] * tallest;
    const base = axis + way * (radius + 6);
    const box = { x: x - radius, y: way < 0 ? base - length : base, width: 2 * radius };
    return [
      h("rect", { ...box, height: length, fill: paint(scene, look[0])[0], class: "xp-disc" }),
      text(x, base + way * (length + 10), bar.texts[side], 14, bar.differs ? "xp-loud" : ""),
    ];
  });
  const isPointed = frame.focus.some(
    (each) => each.isPointed && each.node === undefined && each.colour === bar.colour,
  );
  const reach = tallest + radius + 26;
  return h(
    "g",
    {
      class: classes(
        "xp-bar",
        markedColours(frame).includes(bar.colour) && "xp-marked",
        isPointed && "xp-pointed",
      ),
      "data-colour": bar.colour,
      role: "button",
      tabindex: 0,
      "aria-label": `colour ${bar.colour}: ${bar.texts.join(" against ")}`,
    },
    h("rect", { x: x - pitch / 2, y: axis - reach, width: pitch, height: 2 * reach, rx: 6 }),
    arms,
    ring(x, axis, radius + 3.5, classes("xp-ring", bar.differs && "xp-differs")),
    disc(scene, x, axis, radius, look),
  );
}

export function histogramPanel(frame, width) {
  const { scene, stage, test } = frame;
  const { bars } = stage;
  const least = Math.max(27, ...bars.flatMap((bar) => bar.texts.map((t) => textWidth(t, 14) + 4)));
  const rows = Math.ceil(bars.length / Math.max(1, Math.floor((width - 30) / least))) || 1;
  const columns = Math.ceil(bars.length / rows);
  const pitch = Math.min(Math.max(least, 48), (width - 30) / columns);
  const height = Math.max(210 / rows, 105);
  const left = 24 + (width - 30 - pitch * columns) / 2;
  const axis = (row) => (row + 0.5) * height;
  const names = [...Array(rows).keys()].map((row) =>
    scene.sides.map(({ name }, side) =>
      text(left - 13, axis(row) + 54 * side - 27, name, 15, "xp-inside"),
    ),
  );
  const drawn = bars.map((bar, place) => {
    const x = left + ((place % columns) + 0.5) * pitch;
    return drawBar(frame, bar, x, axis(Math.floor(place / columns)), pitch, height / 2 - 41);
  });
  return h(
    "section",
    { class: "xp-panel xp-histograms" },
    h("header", {}, h("b", {}, test.run.counting), h("span", {}, stage.remark)),
    sheet(width, rows * height, [h("g", {}, names), h("g", {}, drawn)]),
  );
}
