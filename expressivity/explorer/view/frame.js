// What is shown: one round of one test, and the nodes or colours that are in focus.

export function frameOf(state) {
  const { scene } = state;
  const test = scene.tests.find(({ name }) => name === state.test);
  const { stages } = test.run;
  const place = stages.findLastIndex(({ round }) => round <= state.round);
  const stage = stages[place];
  const nodes = scene.picture?.nodes ?? [];
  const subjectOf = (target) => {
    const isPointed = same(target, state.pointed);
    if (!target.key) return { ...target, isPointed, example: exampleOf(target.colour) };
    const node = nodes.findIndex(({ key }) => key === target.key);
    return node >= 0 && { node, colour: stage.colours[node], isPointed };
  };
  // The nodes u and v of one tuple (u, v, ..., v) that has this colour.
  const exampleOf = (colour) => {
    const u =
      (test.run.arity > 1 ? stage.rows?.findIndex((row) => row.includes(colour)) : -1) ?? -1;
    if (u < 0) return null;
    const first = nodes.findIndex(({ side }) => side === nodes[u].side);
    return [u, first + stage.rows[u].indexOf(colour)];
  };
  // With nothing kept, the focus returns to the two nodes that are compared.
  const kept = state.kept.length ? state.kept : (scene.centres ?? []).map((key) => ({ key }));
  const isNew = state.pointed && !kept.some((target) => same(target, state.pointed));
  const focus = (isNew ? [...kept, state.pointed] : kept).map(subjectOf).filter(Boolean).slice(-2);
  // What the cards explain: the focus, or else the colours that differ.
  const telling = stage.telling.slice(0, 2).map((colour) => subjectOf({ colour }));
  const subjects = focus.length ? focus : telling;
  // A colour's place in the palette, and what it bears.
  const look = (colour, round = stage.round) =>
    (round === 0 && test.run.startsFromLabels && scene.labels[colour]) || [colour, colour];
  return { scene, test, stages, place, stage, nodes, focus, subjects, look };
}

// In the order of the subjects, how the pairs of their colours are joined.
export const DASHES = ["Dashed", "Dotted"];

export const same = (a, b) => a?.key === b?.key && a?.colour === b?.colour;

// Under a test on tuples a node stands for its row, and marks no colour.
export const markedColours = ({ focus, test }) =>
  focus.filter(({ node }) => test.arity === 1 || node === undefined).map(({ colour }) => colour);
