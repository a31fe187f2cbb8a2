// One step's slice of the rules, to be painted on the map or, with a field map, on the field.
// Points are in the units of the two inputs. On a field map the second has a sign, which is the
// side of the line, and the two sides mirror each other.

import { arrowPath, MAP_INK, MAP_WHITE, paint, pathOf } from "./dom.js";
import { bounded, ruleMove, shadeOf, unbounded } from "./moves.js";
import { Sketch } from "./sketch.js";
import { clearance, lineOf, patchAt, placeOf, slicePatches, valuesAt } from "./slice.js";

const STRIPE_PIXELS = 13; // from one to the next, along an edge
const SHADE_STOPS = 16;

function stripesOver({ clientWidth: width }) {
  const path = new Path2D();
  for (let end = 0; end < 2 * width; end += STRIPE_PIXELS) {
    path.moveTo(end, 0);
    path.lineTo(0, end);
  }
  return path;
}

export class Chart {
  /** Null if the step has no map. Of laws that are shaded, it shows one `output`. */
  static at(side, step, output) {
    const policy = side.policies[side.behaviours[step]];
    const { values, unmapped } = side.reasons[step];
    if (!values || unmapped || !policy.axes) return null;
    return new (policy.sketches ? Sketch : Chart)(side, policy, step, output);
  }

  constructor(side, policy, step, output) {
    Object.assign(this, { side, policy, step, output, shaded: policy.laws && !policy.steering });
    this.patches = slicePatches(policy, side.inputs[step]);
    this.strip = policy.axes[0] === policy.axes[1]; // its rules have one input
    this.mirrors = side.lines ? [1, -1] : [1];
    const { axes, low, high, network } = policy;
    this.theirs = network
      ? slicePatches(Object.assign(network, { axes, low, high }), side.inputs[step])
      : [];
  }

  /** The network's patch at a point of the box, if the page has the network. */
  networkAt([across, up]) {
    const place = placeOf(this.policy, [across, this.side.lines ? Math.abs(up) : up]);
    return this.theirs.length ? patchAt(this.theirs, place) : null;
  }

  /** Where the network makes another move than `patch`, stripes in the colour of that move. */
  paintStripes(context, toPixels, patch) {
    const areas = new Map();
    for (const other of this.theirs.filter(({ action }) => action !== patch.action)) {
      if (!areas.has(other.action)) areas.set(other.action, new Path2D());
      areas.get(other.action).addPath(this.outline(other, toPixels));
    }
    const stripes = stripesOver(context.canvas);
    for (const [action, area] of areas) {
      context.save();
      context.clip(this.outline(patch, toPixels));
      context.clip(area);
      paint(context, stripes, null, `${MAP_INK}99`, 4.6);
      paint(context, stripes, null, this.side.actions[action].colour, 3.4);
      context.restore();
    }
  }

  stateAt(step) {
    const [across, up] = this.policy.axes.map((input) => this.side.inputs[step][input]);
    if (this.strip) return [across, valuesAt(this.policy, [0, 0.5])[1]];
    return [across, up * (this.side.lines?.[step].side ?? 1)];
  }

  /** The patch at a point, and null outside the rules' box. */
  patchAt([across, up]) {
    const place = placeOf(this.policy, [across, this.side.lines ? Math.abs(up) : up]);
    return place.some((share) => Math.abs(share - 0.5) > 0.5001)
      ? null
      : patchAt(this.patches, place);
  }

  outline({ corners }, toPixels) {
    const path = new Path2D();
    const points = corners.map((corner) => valuesAt(this.policy, corner));
    for (const sign of this.mirrors) {
      const mirrored = points.map(([across, up]) => toPixels([across, sign * up]));
      path.addPath(pathOf(mirrored, true));
    }
    return path;
  }

  /** One output of a patch's law, before its bounds, as a line over the map. */
  lawOf({ rule }, output) {
    const { policy } = this;
    const row = (policy.tree ?? policy).scores[rule - 1][output];
    return lineOf(row, row.at(-1), policy, this.side.inputs[this.step]);
  }

  /** A law is affine, so its output is a gradient, with a stop at each step of the scale. */
  shadingOf(context, patch, toPixels) {
    const { side, policy, output } = this;
    const [low, high] = side.outputs[output].ends;
    const colourOf = (value) =>
      `rgb(${shadeOf(side, (bounded(policy.decision, output, value) - low) / (high - low))})`;
    const [a, b, c] = this.lawOf(patch, output);
    const values = patch.corners.map(([x, y]) => a * x + b * y + c);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    if (most - least < 1e-6 * (high - low)) return colourOf(least);
    const [x, y] = patch.corners[values.indexOf(least)];
    const length = (most - least) / (a * a + b * b);
    const ends = [0, length].flatMap((t) => toPixels(valuesAt(policy, [x + a * t, y + b * t])));
    const gradient = context.createLinearGradient(...ends);
    const stops = Array.from({ length: SHADE_STOPS + 1 }, (_, stop) =>
      unbounded(policy.decision, output, low + ((high - low) * stop) / SHADE_STOPS),
    );
    for (const value of [least, ...stops.filter((stop) => stop > least && stop < most), most]) {
      gradient.addColorStop((value - least) / (most - least), colourOf(value));
    }
    return gradient;
  }

  fillOf(context, patch, toPixels) {
    if (this.shaded) return this.shadingOf(context, patch, toPixels);
    const { colour, pale } = ruleMove(this.side, this.policy, patch.rule, patch.action);
    return patch.isDefault && !this.side.lines ? (pale ?? colour) : colour;
  }

  /** If `edged`, each patch has an edge and its stripes. The `lit` one has a bold edge. */
  paintPatches(context, toPixels, edged = false, lit = null) {
    const edge = this.patches.length > 300 ? 0.3 : 0.7;
    const { lines } = this.side;
    const border = this.shaded ? `${MAP_INK}88` : MAP_WHITE;
    const { listed } = this.policy;
    const washed = !this.shaded && (lines || !listed); // it would pass for a paler colour
    const wash = washed ? `${MAP_WHITE}66` : null;
    const light = () => paint(context, this.outline(lit, toPixels), wash, MAP_INK, 2.5);
    for (const patch of this.patches) {
      const fill = this.fillOf(context, patch, toPixels);
      paint(context, this.outline(patch, toPixels), fill, edged ? border : fill, edge);
      if (edged && this.theirs.length) this.paintStripes(context, toPixels, patch);
      if (patch === lit && listed) light();
    }
    if (lit && listed) {
      context.setLineDash([3, 3]); // where earlier rules cover it
      paint(context, this.outline(lit, toPixels), null, MAP_INK);
      context.setLineDash([]);
    } else if (lit) light();
  }

  /** The way that a patch's move or steering law points, at a point. */
  directionAt([across, up], patch) {
    const { policy, side } = this;
    if (!policy.laws) return side.actions[patch.action].arrow;
    const [x, y] = placeOf(policy, [across, side.lines ? Math.abs(up) : up]);
    const [first, second] = [0, 1].map((output) => {
      const [a, b, c] = this.lawOf(patch, output);
      return bounded(policy.decision, output, a * x + b * y + c);
    });
    return [0, 1].map((i) => first * policy.steering[0][i] + second * policy.steering[1][i]);
  }

  /** The move at a point, as an arrow that is `size` pixels each way. */
  arrowAt(point, patch, toPixels, size) {
    const [across, up] = this.directionAt(point, patch);
    if (!across && !up) return new Path2D();
    const from = toPixels(point);
    const to = toPixels([
      point[0] + across,
      point[1] + (this.side.lines && point[1] < 0 ? -up : up),
    ]);
    const angle = Math.atan2(from[1] - to[1], to[0] - from[0]);
    return arrowPath(from, [Math.cos(angle), Math.sin(angle)], size);
  }

  /** Arrows in the middles of a grid of `count` squares a side, over a canvas square. */
  paintLattice(context, { toPixels, fromPixels }, [left, top, width], count, colour) {
    for (let cell = 0; cell < count * count; cell++) {
      const [x, y] = [cell % count, Math.floor(cell / count)].map((n) => (n + 0.5) / count);
      const point = fromPixels([left + x * width, top + y * width]);
      const patch = this.patchAt(point);
      if (patch) paint(context, this.arrowAt(point, patch, toPixels, width / count / 4), colour);
    }
  }

  /** An arrow in each patch that has room for one, on a map that is `width` pixels a side. */
  paintArrows(context, toPixels, width) {
    for (const patch of this.patches) {
      const { corners } = patch;
      const middle = [0, 1].map((i) => corners.reduce((sum, c) => sum + c[i], 0) / corners.length);
      const size = Math.min(0.9 * clearance(corners, middle), 0.035) * width;
      const point = valuesAt(this.policy, middle);
      if (size > 2) paint(context, this.arrowAt(point, patch, toPixels, size), MAP_INK);
    }
  }
}
