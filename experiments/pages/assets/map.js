// The slice of the rules at this step's distances, with the state's recent path.

import {
  arrowPath,
  badge,
  counted,
  disc,
  element,
  freshContext,
  label,
  paint,
  pathOf,
  ruleLines,
  themeColour,
} from "./dom.js";
import { clearance, patchAt, slicePatches } from "./slice.js";

const MAP_INK = "#20242b"; // the actions' colours are light in both themes
const MAP_MARGIN = { left: 50, top: 8, right: 12 };
const PATH_STEPS = 60;

export class MapView {
  constructor(section, side) {
    Object.assign(this, { section, side, patches: [] });
    this.canvas = section.querySelector("canvas");
    this.tip = section.querySelector(".tip");
    for (const name of ["pointermove", "pointerdown"]) {
      this.canvas.addEventListener(name, (event) => this.point(event));
    }
    this.canvas.addEventListener("pointerleave", (event) => {
      if (event.pointerType === "mouse") this.tip.hidden = true;
    });
  }

  toPixels([x, y]) {
    return [MAP_MARGIN.left + x * this.size, MAP_MARGIN.top + (1 - y) * this.size];
  }

  place(state) {
    const { axes, low, high } = this.policy;
    return axes.map((input) => (state[input] - low[input]) / (high[input] - low[input]));
  }

  point({ offsetX, offsetY }) {
    const at = [
      (offsetX - MAP_MARGIN.left) / this.size,
      1 - (offsetY - MAP_MARGIN.top) / this.size,
    ];
    this.tip.hidden = !this.patches.length || at.some((share) => share < 0 || share > 1);
    if (this.tip.hidden) return;
    const { rule, action } = patchAt(this.patches, at);
    const move = this.side.actions[action];
    this.tip.replaceChildren(
      element("h3", "", badge(move), ` Rule ${counted(rule)}: ${move.name}`),
      element("div", "conditions", ...ruleLines(this.policy.conditions[rule - 1], move)),
    );
    this.tip.style.top = `${this.canvas.offsetTop + offsetY + 18}px`;
  }

  draw(step) {
    const { side } = this;
    const { context, width } = freshContext(this.canvas);
    const caption = this.section.querySelector(".held");
    const { values } = side.reasons[step];
    this.policy = side.policies[side.behaviours[step]];
    this.size = width - MAP_MARGIN.left - MAP_MARGIN.right;
    this.tip.hidden = true;
    this.patches = values && this.policy.tree ? slicePatches(this.policy, side.inputs[step]) : [];
    if (!this.patches.length) {
      const reason = values ? "There are too many rules to map." : "There is no map here.";
      label(context, reason, [width / 2, width / 2]);
      caption.textContent = "";
      return;
    }
    const lit = patchAt(this.patches, this.place(side.inputs[step]));
    Object.assign(this.canvas.dataset, { rule: lit.rule, polygons: this.patches.length });
    this.drawPatches(context, lit);
    this.drawPath(context, step);
    this.drawAxes(context);
    const held = this.policy.phrases.flatMap((phrase, input) =>
      this.policy.axes.includes(input) ? [] : [`${phrase} at ${values[input]}`],
    );
    caption.textContent = `With ${held.join(" and ")}. The dot is now. Point at a polygon for its rule.`;
  }

  drawPatches(context, lit) {
    const outline = (patch) =>
      pathOf(
        patch.corners.map((corner) => this.toPixels(corner)),
        true,
      );
    const edge = this.patches.length > 150 ? 0.3 : 0.8;
    for (const patch of this.patches) {
      paint(context, outline(patch), this.side.actions[patch.action].colour, "#fff", edge);
    }
    for (const { corners, action } of this.patches) {
      const middle = [0, 1].map((i) => corners.reduce((sum, c) => sum + c[i], 0) / corners.length);
      const size = Math.min(0.9 * clearance(corners, middle), 0.035) * this.size;
      const { arrow } = this.side.actions[action];
      if (size > 2) paint(context, arrowPath(this.toPixels(middle), arrow, size), MAP_INK);
    }
    paint(context, outline(lit), "#ffffff66", MAP_INK, 2.5);
  }

  drawPath(context, step) {
    const { behaviours, inputs } = this.side;
    const path = new Path2D();
    let later = null;
    for (
      let past = step;
      past > step - PATH_STEPS && behaviours[past] === behaviours[step];
      past--
    ) {
      const at = this.place(inputs[past]);
      const wraps = later?.some((share, i) => Math.abs(share - at[i]) > 0.5);
      path[wraps ? "moveTo" : "lineTo"](...this.toPixels(at));
      later = at;
    }
    paint(context, path, null, "#20242b99", 1.2);
    paint(context, disc(this.toPixels(this.place(inputs[step])), 5), "#fff", MAP_INK, 2.5);
  }

  drawAxes(context) {
    const { axes, low, high, units, phrases } = this.policy;
    const [across, up] = axes;
    const tick = (input, share) => {
      const value = Number((low[input] + share * (high[input] - low[input])).toPrecision(3));
      return `${value}${units[input]}`;
    };
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const [x, y] = this.toPixels([share, share]);
      label(context, tick(across, share), [x - 3 * share, MAP_MARGIN.top + this.size + 13]);
      label(context, tick(up, share), [MAP_MARGIN.left - 3, y], "right");
    }
    const [x, y] = this.toPixels([0.5, 0.5]);
    label(context, phrases[across], [x, MAP_MARGIN.top + this.size + 33], "center", this.size + 20);
    context.strokeStyle = themeColour("faint");
    context.lineWidth = 1;
    context.strokeRect(MAP_MARGIN.left, MAP_MARGIN.top, this.size, this.size);
    context.rotate(-Math.PI / 2);
    label(context, phrases[up], [-y, 7], "center", this.size + 14);
  }
}
