// The controls, and the parts of the view in their places.

import { cards } from "./cards.js";
import { classes, GAP, h, PADDING } from "./elements.js";
import { frameOf } from "./frame.js";
import { geometry, graphPanel } from "./graphs.js";
import { histogramPanel } from "./histograms.js";

const NARROWEST_ROW = 640;
const TOOLS = {
  Point: "Point at a node or a bar. Click to keep it, drag to move it. ← and → step the rounds.",
  Draw: "Click an empty place to add a node. Click two nodes to join them, or to part them.",
  Erase: "Click a node or an edge to remove it.",
  Label: "Type a label, then click the nodes or edges that should bear it.",
};

const button = (words, onclick, attributes = {}) =>
  h("button", { type: "button", onclick, ...attributes }, words);

function testSwitch({ scene, test }, act) {
  const buttons = scene.tests.map(({ name, caption, rule, refusal }) =>
    button(caption, () => act.test(name), {
      "aria-pressed": String(name === test.name),
      "data-test": name,
      disabled: Boolean(refusal),
      title: refusal ?? rule,
    }),
  );
  return h("div", { class: "xp-buttons", role: "group", "aria-label": "Test" }, buttons);
}

function stepper({ stages, place, stage, test }, act) {
  const last = stages.length - 1;
  const slider = h("input", {
    type: "range",
    min: 0,
    max: last,
    value: place,
    "aria-label": "Round",
    "aria-valuetext": `round ${stage.round}`,
    oninput: ({ target }) => act.step(target.valueAsNumber - place),
  });
  return h(
    "div",
    { class: "xp-stepper" },
    h(
      "div",
      { class: "xp-buttons" },
      button("←", () => act.step(-1), { "aria-label": "Back", "aria-disabled": String(!place) }),
      slider,
      button("→", () => act.step(1), {
        "aria-label": "Next",
        "aria-disabled": String(place === last),
      }),
    ),
    h(
      "p",
      { class: `xp-verdict xp-${stage.outcome}`, role: "status" },
      h("b", {}, `${test.name}, round ${stage.round.toLocaleString("en")}`),
      " ",
      h("span", {}, stage.verdict),
      stage.outcome === "open" && h("span", { class: "xp-prompt" }, " Will they stay so?"),
    ),
  );
}

function toolbar(state, act) {
  const tools = Object.keys(TOOLS).map((tool) =>
    button(tool, () => act.tool(tool), {
      "aria-pressed": String(tool === state.tool),
    }),
  );
  return h(
    "div",
    { class: "xp-buttons", role: "group", "aria-label": "Tool" },
    tools,
    h("input", {
      type: "text",
      value: state.label,
      placeholder: "label",
      "aria-label": "Label",
      oninput: ({ target }) =>
        act.set({ label: target.value, tool: "Label", joining: null, problem: null }),
    }),
    button("Undo", () => act.send({ edit: "undo" }), {
      "aria-disabled": String(!state.scene.canUndo),
    }),
  );
}

function picker({ prompt, names, chosen, choose }) {
  const options = names.map((name, value) => h("option", { value: String(value) }, name));
  return h(
    "select",
    {
      "aria-label": "Pair",
      value: String(chosen ?? ""),
      onchange({ target }) {
        choose(Number(target.value));
        target.closest(".xp").focus();
      },
    },
    prompt && h("option", { value: "", disabled: true }, prompt),
    options,
  );
}

export function page(state, host, act, width) {
  const { scene } = state;
  const frame = frameOf(state);
  const isNarrow = width < NARROWEST_ROW;
  const share = (part) => (isNarrow ? width : part * (width - GAP));
  const bars = scene.centres ? 0 : 0.4;
  state.shape = scene.picture && geometry(scene.picture, share(0.5) - 2 * PADDING, isNarrow);
  const canEdit = host.edit && scene.picture;
  const choice = host.choice();
  return [
    h(
      "div",
      { class: "xp-top" },
      h("b", { class: "xp-title" }, scene.heading),
      h(
        "div",
        { class: "xp-buttons" },
        choice.names.length > 1 && picker(choice),
        button("Save as SVG", act.save),
      ),
    ),
    h(
      "div",
      {},
      scene.notes.map((note) => h("p", {}, note)),
    ),
    testSwitch(frame, act),
    h(
      "div",
      { class: classes("xp-board", isNarrow && "xp-narrow"), "data-tool": state.tool },
      h("p", { class: "xp-rule" }, frame.test.rule),
      stepper(frame, act),
      h("div", { class: "xp-tools" }, canEdit && toolbar(state, act), canEdit && advice(state)),
      h(
        "div",
        { class: "xp-row" },
        [0, 1].map((side) => graphPanel(frame, state, side)),
      ),
      h("small", {}, legend(frame)),
      h(
        "div",
        { class: "xp-row xp-reasons" },
        bars > 0 && histogramPanel(frame, share(bars) - 2 * PADDING),
        cards(frame, bars ? share(1 - bars) : width, isNarrow),
      ),
    ),
    !canEdit && advice(state),
  ];
}

function legend({ scene, stage, test }) {
  const where = scene.picture?.isMolecules ? "beside an atom" : "in a node";
  const rings = stage.bars.some(({ differs }) => differs)
    ? "Dashed rings mark the colours in which the graphs differ. "
    : "";
  const bearsLabels = !stage.round && test.run.startsFromLabels && scene.labels.length;
  const numbers =
    bearsLabels && !scene.key
      ? "Round 0 shows the labels."
      : `A number ${where} is its colour, not its name.`;
  return `${numbers} ${rings}${scene.key}`;
}

function advice({ scene, tool, problem }) {
  if (problem) return h("small", { class: "xp-problem", role: "alert" }, problem);
  return h(
    "small",
    { class: "xp-prompt" },
    scene.picture ? TOOLS[tool] : "← and → step the rounds.",
  );
}
