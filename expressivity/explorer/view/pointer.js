// The pointer and the keys.

import { same } from "./frame.js";

const DRAG_THRESHOLD = 4;
const DOUBLE_CLICK = 500; // milliseconds

function targetOf(element) {
  const { key, colour } = element.closest("[data-key], [data-colour]")?.dataset ?? {};
  if (key) return { key };
  return colour ? { colour: Number(colour) } : null;
}

function onSheet(svg, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
  return [x, y];
}

export function listen(root, state, act) {
  let press = null;
  let lastClick = null;
  const nodeAt = (key) => state.scene.picture.nodes.find((node) => node.key === key);

  function join(key) {
    const { joining } = state;
    const isEnd = joining && nodeAt(joining)?.side === nodeAt(key).side;
    if (isEnd && joining !== key) act.send({ edit: "join", ends: [joining, key] });
    act.set({ joining: isEnd ? null : key, pen: null });
  }

  function click(element, event) {
    const { tool, label, kept } = state;
    const target = targetOf(element);
    const edge = state.scene.picture?.edges[element.closest("[data-edge]")?.dataset.edge];
    const svg = element.closest("[data-graph]");
    if (tool === "Point" || !svg) {
      const others = kept.filter((each) => !same(each, target));
      const chosen = others.length < kept.length ? others : [...kept, target].slice(-2);
      act.set({ kept: target ? chosen : [] });
      // A finger cannot point, so it points at what it keeps.
      if (event.pointerType === "touch") point(others.length === kept.length && element);
    } else if (tool === "Draw") {
      if (target) join(target.key);
      else if (state.joining) act.set({ joining: null });
      else {
        const place = state.shape.toLayout(onSheet(svg, event));
        act.send({ edit: "add", side: Number(svg.dataset.graph), ...place });
      }
    } else if (target || edge) {
      const ends = edge?.ends.map((node) => state.scene.picture.nodes[node].key);
      const what = target ?? { ends, old: edge.key };
      act.send(tool === "Erase" ? { edit: "erase", ...what } : { edit: "label", label, ...what });
    }
  }

  function move(event) {
    const svg = press?.svg ?? event.target.closest("[data-graph]");
    const isDrag =
      press?.key && Math.hypot(event.clientX - press.x, event.clientY - press.y) > DRAG_THRESHOLD;
    if (isDrag && !press.isDrag) {
      press.isDrag = true;
      root.setPointerCapture(event.pointerId);
      if (state.tool === "Draw") state.joining = press.key;
    }
    if (press?.isDrag && state.tool !== "Draw") {
      Object.assign(nodeAt(press.key), state.shape.toLayout(onSheet(svg, event)));
      act.set({});
    } else if (state.joining) {
      const isOwn = Number(svg?.dataset.graph) === nodeAt(state.joining)?.side;
      act.set({ pen: isOwn ? onSheet(svg, event) : null });
    } else if (event.pointerType !== "touch") point(event.target);
  }

  function point(element) {
    const pointed = element ? targetOf(element) : null;
    if (!same(pointed, state.pointed)) act.set({ pointed });
  }

  // The second half of a double click would edit whatever the first has left in that place.
  function isRepeat({ x, y }, { timeStamp: time }) {
    const before = lastClick;
    lastClick = { x, y, time, tool: state.tool };
    if (state.tool === "Point" || before?.tool !== state.tool) return false;
    const isNear = Math.hypot(x - before.x, y - before.y) <= DRAG_THRESHOLD;
    return isNear && time - before.time < DOUBLE_CLICK;
  }

  function release(event) {
    const ended = press;
    press = null;
    if (!ended) return;
    if (!ended.isDrag) {
      if (!isRepeat(ended, event)) click(ended.element, event);
    } else if (state.tool === "Draw") {
      const under = root.getRootNode().elementFromPoint(event.clientX, event.clientY);
      join((under && targetOf(under)?.key) ?? ended.key);
      act.set({ joining: null });
    } else {
      const { key, x, y } = nodeAt(ended.key);
      act.send({ edit: "move", key, x, y });
    }
  }

  // What a key does here, if anything.
  function actionOf(event) {
    const { key, target, shiftKey, altKey } = event;
    const isCommand = event.ctrlKey || event.metaKey;
    // The notebook would run this cell again, and so lose the drawing.
    if (key === "Enter" && (shiftKey || altKey || isCommand)) return () => shiftKey && act.moveOn();
    if (target.matches("input[type=text], select") || altKey) return null;
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 }[key];
    if (step) return () => act.step(step);
    if (key === "Escape") return () => act.set({ kept: [], joining: null, problem: null });
    if (key === "z" && isCommand) return () => act.send({ edit: "undo" });
    return ["Enter", " "].includes(key) && targetOf(target) && (() => click(target, event));
  }

  function type(event) {
    const action = actionOf(event);
    const isPlain = !(event.ctrlKey || event.metaKey || event.altKey);
    // To a notebook, plain keys are commands: x cuts the cell.
    if (action || isPlain) event.stopPropagation();
    if (action) {
      event.preventDefault();
      action();
    } else if (isPlain && /^\S$/u.test(event.key) && state.tool === "Label") {
      if (!event.target.matches("input[type=text], select")) act.focusLabel();
    }
  }

  const handlers = {
    pointerdown({ target, clientX: x, clientY: y, button: which }) {
      if (which || !target.closest("[data-graph], [data-colour]")) return;
      press = { element: target, svg: target.closest("svg"), key: targetOf(target)?.key, x, y };
    },
    pointermove: move,
    pointerup: release,
    pointercancel() {
      press = null;
      point(null);
    },
    pointerleave: ({ pointerType }) => pointerType !== "touch" && point(null),
    focusin: ({ target }) => target.matches("g:focus-visible") && point(target),
    // Or else a finger on a node would scroll the page.
    touchstart: (event) => targetOf(event.target)?.key && event.preventDefault(),
    keydown: type,
  };
  for (const [name, handler] of Object.entries(handlers))
    root.addEventListener(name, handler, { passive: false });
  return type;
}
