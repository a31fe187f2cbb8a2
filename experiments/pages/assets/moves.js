// What a step or a rule does: a discrete move, or a law. Each has a name and a colour, and may have
// an arrow.

import { unitVector } from "./dom.js";

const NO_ACTION = "var(--no-action)";
export const PLANNED = { name: "led by the planner", colour: "var(--planner)" };

export function lawColour({ lawColours }, rule) {
  return lawColours[(rule - 1) % lawColours.length];
}

export function ruleMove(side, policy, rule, action) {
  if (!policy?.laws) return side.actions[action];
  return { name: policy.laws[rule - 1], colour: lawColour(side, rule) };
}

export function stepMove(side, step) {
  const { move, rule, planned } = side.reasons[step];
  if (planned) return PLANNED;
  if (move) return { ...move, colour: rule ? lawColour(side, rule) : NO_ACTION };
  if (side.moves) return side.actions[side.moves[step]];
  const heading = side.headings[step];
  return { name: `toward ${heading}°`, colour: NO_ACTION, arrow: unitVector(heading) };
}

/** An output, brought within its bounds. */
export function bounded({ low, high, squash }, output, value) {
  const [least, most] = [low[output] ?? -Infinity, high[output] ?? Infinity];
  if (squash) return (least + most) / 2 + ((most - least) / 2) * Math.tanh(value);
  return Math.min(Math.max(value, least), most);
}

/** The value that `bounded` turns into this one. */
export function unbounded({ low, high, squash }, output, value) {
  const share = (value - low[output]) / (high[output] - low[output]);
  return squash ? Math.atanh(Math.min(Math.max(2 * share - 1, -0.999), 0.999)) : value;
}

export function channelsOf(colour) {
  return [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
}

/** The red, green and blue for a share of an output's range. */
export function shadeOf({ shades }, share) {
  const place = Math.min(Math.max(share, 0), 1) * (shades.length - 1);
  const [from, to] = [Math.floor, Math.ceil].map((round) => channelsOf(shades[round(place)]));
  return from.map((value, i) => Math.round(value + (place % 1) * (to[i] - value)));
}
