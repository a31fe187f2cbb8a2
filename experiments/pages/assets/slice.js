// The exact polygons of a tree or a list of rules over two inputs, with the others held.
// The map runs from 0 to 1 both ways. A line [a, b, c] has a x + b y + c > 0 above it.

const SLIVER = 1e-10;
const SQUARE = [0, 1, 2, 3].map((corner) => [Number(corner % 3 > 0), corner >> 1]);

export function lineOf(row, constant, policy, state) {
  const line = [0, 0, constant];
  state.forEach((value, input) => {
    const axis = policy.axes.indexOf(input);
    line[2] += row[input] * (axis < 0 ? value : policy.low[input]);
    if (axis >= 0) line[axis] = row[input] * (policy.high[input] - policy.low[input]);
  });
  return line;
}

/** The parts of a convex polygon below and above a line. An empty one is null. */
function split(corners, [a, b, c]) {
  const values = corners.map(([x, y]) => a * x + b * y + c);
  const tolerance = SLIVER * Math.hypot(a, b);
  if (values.every((value) => value <= tolerance)) return [corners, null];
  if (values.every((value) => value >= -tolerance)) return [null, corners];
  const parts = [[], []];
  corners.forEach((corner, here) => {
    const next = (here + 1) % corners.length;
    parts[Number(values[here] > 0)].push(corner);
    if (values[here] > 0 !== values[next] > 0) {
      const share = values[here] / (values[here] - values[next]);
      const crossing = corner.map((value, i) => value + share * (corners[next][i] - value));
      for (const part of parts) part.push(crossing);
    }
  });
  return parts;
}

function winnersOf(tree, leaf) {
  return tree.winners[leaf].flatMap((wins, action) => (wins ? [action] : []));
}

function leafPatches(policy, leaf, corners, state) {
  const winners = winnersOf(policy.tree, leaf);
  return winners.flatMap((action, offset) => {
    let part = corners;
    for (const rival of winners) {
      if (rival === action || !part) continue;
      const scores = policy.tree.scores[leaf];
      const earlier = scores[Math.min(action, rival)];
      const lead = scores[Math.max(action, rival)].map((value, i) => value - earlier[i]);
      part = split(part, lineOf(lead, lead.at(-1), policy, state))[Number(rival < action)];
    }
    return part ? [{ rule: policy.rulesBefore[leaf] + offset + 1, action, corners: part }] : [];
  });
}

/** Each rule in full, the last first: painted in this order, earlier rules cover later ones. */
function listPatches(policy, state) {
  const patches = policy.listed.flatMap(([action, planes], place) => {
    let corners = SQUARE;
    for (const plane of planes) {
      corners &&= split(corners, lineOf(plane, -plane.at(-2), policy, state))[plane.at(-1)];
    }
    const isDefault = place === policy.listed.length - 1;
    return corners ? [{ rule: place + 1, action, corners, isDefault }] : [];
  });
  return patches.reverse();
}

export function slicePatches(policy, state) {
  if (policy.listed) return listPatches(policy, state);
  const { tree } = policy;
  if (!policy.rulesBefore) {
    policy.rulesBefore = [0];
    for (const leaf of tree.winners.keys()) {
      policy.rulesBefore.push(policy.rulesBefore[leaf] + winnersOf(tree, leaf).length);
    }
  }
  const patches = [];
  const stack = [[tree.tests.length ? 0 : -1, SQUARE]];
  while (stack.length) {
    const [node, corners] = stack.pop();
    if (node < 0) {
      patches.push(...leafPatches(policy, -1 - node, corners, state));
      continue;
    }
    const test = tree.tests[node];
    split(corners, lineOf(test, -test.at(-1), policy, state)).forEach((part, side) => {
      if (part) stack.push([tree.children[node][side], part]);
    });
  }
  return patches;
}

/** How far inside the polygon a point is. It is negative outside. */
export function clearance(corners, [x, y]) {
  let least = Number.POSITIVE_INFINITY;
  corners.forEach(([fromX, fromY], here) => {
    const [toX, toY] = corners[(here + 1) % corners.length];
    const length = Math.hypot(toX - fromX, toY - fromY);
    const area = (toX - fromX) * (y - fromY) - (toY - fromY) * (x - fromX);
    if (length > SLIVER) least = Math.min(least, area / length);
  });
  return least;
}

/** The topmost patch that holds a point, or else the nearest. */
export function patchAt(patches, point) {
  const depths = patches.map((patch) => Math.min(clearance(patch.corners, point), 0));
  return patches[depths.lastIndexOf(Math.max(...depths))];
}

/** From the values of the two inputs to a place on the map. */
export function placeOf({ axes, low, high }, values) {
  return axes.map((input, axis) => (values[axis] - low[input]) / (high[input] - low[input]));
}

export function valuesAt({ axes, low, high }, place) {
  return axes.map((input, axis) => low[input] + place[axis] * (high[input] - low[input]));
}
