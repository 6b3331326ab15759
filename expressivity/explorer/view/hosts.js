// The view in its two hosts: the stand-alone page and a notebook. Python computes the scene
// (scene.py), and joins these files into one module (page.py), so top-level names must differ.

import { page } from "./board.js";
import { reveal } from "./cards.js";
import { clamp, GAP, PADDING, patch } from "./elements.js";
import { frameOf } from "./frame.js";
import { listen } from "./pointer.js";
import { asSvg, download, fileName } from "./saving.js";

// `host.choice()` lists the other pairs on offer, `host.tell(name, value)` hears of a new test or
// round, and `host.edit(message)` is there if the graphs can be changed. So is `host.moveOn()`.
function mount(parent, host) {
  const root = Object.assign(document.createElement("div"), { className: "xp", tabIndex: 0 });
  parent.append(root);
  const state = { round: 0, kept: [], pointed: null, tool: "Point", label: "" };
  // A colour means nothing in another round or under another test.
  const nodesOnly = () => ({
    kept: state.kept.filter(({ key }) => key),
    pointed: state.pointed?.key ? state.pointed : null,
  });
  const act = {
    set(changes) {
      Object.assign(state, changes);
      const width = (16 * root.clientWidth) / Number.parseFloat(getComputedStyle(root).fontSize);
      if (!(width > 8 * PADDING)) return; // hidden, or not yet on the page
      const hadFocus = root.matches(":focus-within");
      patch(root, page(state, host, act, width - 2 * GAP).filter(Boolean));
      // An erased node would take the focus with it, and the next key would go to the notebook.
      if (hadFocus && !root.matches(":focus-within")) root.focus({ preventScroll: true });
      reveal(root);
    },
    tool(tool) {
      act.set({ tool, joining: null, pointed: null, problem: null });
      if (tool === "Label") act.focusLabel();
    },
    focusLabel() {
      const box = root.querySelector("input[type=text]");
      box?.focus();
      box?.select();
    },
    moveOn: () => host.moveOn?.(),
    step(by) {
      const { stages, place } = frameOf(state);
      const { round } = stages[clamp(place + by, 0, stages.length - 1)];
      act.set({ round, problem: null, ...nodesOnly() });
      host.tell("round", round);
    },
    test(test) {
      const { round } = frameOf(state).stage;
      if (state.scene.tests.find(({ name }) => name === test).run)
        act.set({ test, round, ...nodesOnly() });
      host.tell("test", test);
    },
    send: (message) => host.edit?.(message),
    save() {
      const { test, stage } = frameOf(state);
      act.set({ pointed: null });
      const { heading, name = "" } = state.scene;
      download(fileName(`${heading} ${name} ${test.name} round ${stage.round}`), asSvg(root));
    },
  };
  const onKey = listen(root, state, act);
  const observer = new ResizeObserver(() => requestAnimationFrame(() => act.set({})));
  observer.observe(root);
  return {
    root,
    onKey,
    set: (changes) => act.set({ ...nodesOnly(), ...changes }),
    show(scene, changes) {
      const isNew = scene.heading !== state.scene?.heading || scene.name !== state.scene.name;
      const kept = isNew ? [] : nodesOnly().kept;
      act.set({ ...nodesOnly(), scene, test: scene.test, kept, problem: null, ...changes });
    },
    close: () => observer.disconnect(),
  };
}

// The stand-alone page, which holds every round of every test.
export function standAlone(parent, scenes) {
  let chosen = 0;
  function choose(number) {
    chosen = number;
    view.show(scenes[number], { round: 0 });
  }
  const names = scenes.map(({ name }) => name);
  const view = mount(parent, { choice: () => ({ names, chosen, choose }), tell() {} });
  document.addEventListener("keydown", view.onKey);
  choose(0);
}

const PATIENCE = 2500; // milliseconds
const SILENCE =
  "Python does not answer. If it is not busy, its kernel is gone: run the cell again.";

// In Jupyter, as its own arrow key does.
function selectNextCell(element) {
  const cell = element.closest(".jp-Cell");
  const down = { key: "ArrowDown", keyCode: 40, bubbles: true, cancelable: true };
  cell?.focus();
  cell?.dispatchEvent(new KeyboardEvent("keydown", down));
}

// In a notebook. Python sends a new scene after each edit, and for each test when it is chosen.
export default {
  render({ model, el }) {
    const names = model.get("_pairs");
    let waiting;
    const answered = () => clearTimeout(waiting);
    function expectAnswer() {
      answered();
      waiting = setTimeout(() => view.set({ problem: SILENCE }), PATIENCE);
    }
    function edit(message) {
      expectAnswer();
      model.send(message);
    }
    const choose = (number) => edit({ edit: "open", name: names[number] });
    const view = mount(el, {
      choice: () => ({ prompt: "Catalogue…", names, choose }),
      edit,
      moveOn: () => selectNextCell(el),
      tell(name, value) {
        if (name === "test" && value !== JSON.parse(model.get("_scene")).test) expectAnswer();
        model.set(name, value);
        model.save_changes();
      },
    });
    function show() {
      answered();
      view.show(JSON.parse(model.get("_scene")), { round: model.get("round") });
    }
    model.on("change:_scene", show);
    model.on("change:round", () => view.set({ round: model.get("round") }));
    model.on("msg:custom", ({ problem }) => {
      answered();
      view.set({ problem });
    });
    show();
    return view.close;
  },
};
