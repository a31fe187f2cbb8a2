// The slice of the rules through this step's state, with the state's recent path.

import {
  badge,
  counted,
  disc,
  element,
  freshContext,
  label,
  MAP_INK,
  MAP_WHITE,
  paint,
  pathOf,
  ruleLines,
  themeValue,
} from "./dom.js";

const MAP_MARGIN = { left: 50, top: 8, right: 12 };
const PATH_STEPS = 60;
const MAP_ARROWS = 12;

export class MapView {
  constructor(section, side) {
    Object.assign(this, { section, side, chart: null });
    this.canvas = section.querySelector("canvas");
    this.tip = section.querySelector(".tip");
    section.querySelector("h3").textContent = side.mapTitle;
    for (const name of ["pointermove", "pointerdown"]) {
      this.canvas.addEventListener(name, (event) => this.point(event));
    }
    this.canvas.addEventListener("pointerleave", (event) => {
      if (event.pointerType === "mouse") this.tip.hidden = true;
    });
  }

  sharesOf([x, y]) {
    return [(x - MAP_MARGIN.left) / this.size, 1 - (y - MAP_MARGIN.top) / this.size];
  }

  valuesOf(shares) {
    return this.limits.map(([low, high], axis) => low + shares[axis] * (high - low));
  }

  fromPixels = (pixels) => this.valuesOf(this.sharesOf(pixels));

  toPixels = (point) => {
    const [x, y] = this.limits.map(([low, high], axis) => (point[axis] - low) / (high - low));
    return [MAP_MARGIN.left + x * this.size, MAP_MARGIN.top + (1 - y) * this.size];
  };

  point({ offsetX, offsetY }) {
    const shares = this.sharesOf([offsetX, offsetY]);
    const inside = shares.every((share) => share >= 0 && share <= 1);
    const patch = inside && this.chart?.patchAt(this.valuesOf(shares));
    this.tip.hidden = !patch;
    if (!patch) return;
    const { rule, action, isDefault } = patch;
    const { conditions, listed } = this.chart.policy;
    const move = this.side.actions[action];
    const theirs = this.side.actions[this.chart.networkAt(this.valuesOf(shares))?.action ?? action];
    const name = isDefault ? "The default" : `Rule ${counted(rule)}`;
    this.tip.replaceChildren(
      element("h3", "", badge(move, this.side), ` ${name}: ${move.name}`),
      element("div", "conditions", ...ruleLines(conditions[rule - 1], move, isDefault)),
      element("div", "faint", listed && rule > 1 ? "Where no earlier rule holds." : ""),
      element("div", "differs", theirs === move ? "" : `Here the network goes ${theirs.name}.`),
    );
    this.tip.style.top = `${this.canvas.offsetTop + offsetY + 18}px`;
  }

  draw(step, chart) {
    const { side } = this;
    const { context, width } = freshContext(this.canvas);
    const caption = this.section.querySelector(".held");
    Object.assign(this, { chart, size: width - MAP_MARGIN.left - MAP_MARGIN.right });
    this.tip.hidden = true;
    if (!chart) {
      const many = side.reasons[step].values;
      const reason = many ? "There are too many rules to map." : "There is no map here.";
      label(context, reason, [width / 2, width / 2]);
      caption.textContent = "";
      return;
    }
    const { axes, low, high } = chart.policy;
    const reach = side.lines?.[step].reach;
    this.limits = axes.map((input) => (reach ? [-reach, reach] : [low[input], high[input]]));
    this.drawChart(context, step);
    this.drawAxes(context);
    caption.textContent = this.caption(step);
  }

  caption(step) {
    const { side } = this;
    const { phrases, axes, listed, network } = this.chart.policy;
    const held = phrases.flatMap((phrase, input) =>
      axes.includes(input) ? [] : [`${phrase} at ${side.reasons[step].values[input]}`],
    );
    const dot = side.lines
      ? "The field is turned so that the line runs left, and the ring is the dog."
      : "The dot is now.";
    const pale = side.lines ? "" : ", and the pale part is the default's";
    const order = listed ? ` Earlier rules cover later ones${pale}.` : "";
    const striped = network ? " In stripes the network differs: their colour is its move." : "";
    return `With ${held.join(" and ")}. ${dot}${order}${striped} Point at a polygon for its rule.`;
  }

  drawChart(context, step) {
    const { chart, side, size, toPixels } = this;
    const lit = chart.patchAt(chart.dogAt(step));
    Object.assign(this.canvas.dataset, { rule: lit.rule, polygons: chart.patches.length });
    const square = [MAP_MARGIN.left, MAP_MARGIN.top, size];
    context.save();
    context.beginPath();
    context.rect(...square, size);
    context.clip();
    chart.paintPatches(context, toPixels, lit);
    if (side.lines || chart.policy.listed) {
      chart.paintLattice(context, this, square, MAP_ARROWS, MAP_INK);
    } else {
      chart.paintArrows(context, toPixels, size);
    }
    if (side.lines) this.drawLine(context, side.lines[step].names);
    paint(context, this.recentPath(step), null, `${MAP_INK}99`, 1.2);
    context.restore();
    paint(context, disc(toPixels(chart.dogAt(step)), 5), MAP_WHITE, MAP_INK, 2.5);
  }

  drawLine(context, [start, end]) {
    const [x, y] = this.toPixels([0, 0]);
    const edge = [MAP_MARGIN.left, y];
    paint(context, pathOf([edge, [x, y]]), null, MAP_INK);
    paint(context, disc([x, y], 3.5), MAP_INK);
    const names = [end === "target" ? "← target" : "← forward", start]; // a flock may be on the map
    Object.assign(context, { textAlign: "left", textBaseline: "middle", lineWidth: 4 });
    Object.assign(context, { fillStyle: MAP_INK, strokeStyle: MAP_WHITE });
    [MAP_MARGIN.left + 3, x - 14].forEach((left, place) => {
      context.strokeText(names[place], left, y + 11 * place);
      context.fillText(names[place], left, y + 11 * place);
    });
  }

  /** It breaks where a bearing wraps, or where the line jumps to another stray. */
  recentPath(step) {
    const { behaviours, lines } = this.side;
    const [path, leap] = [new Path2D(), this.size * (lines ? 0.08 : 0.5)];
    let later = null;
    for (
      let past = step;
      past > step - PATH_STEPS && behaviours[past] === behaviours[step];
      past--
    ) {
      const at = this.toPixels(this.chart.dogAt(past));
      const jumps = later?.some((pixel, axis) => Math.abs(pixel - at[axis]) > leap);
      path[jumps ? "moveTo" : "lineTo"](...at);
      later = at;
    }
    return path;
  }

  drawAxes(context) {
    const { axes, units, phrases } = this.chart.policy;
    const [across, up] = axes;
    const tick = (input, value) =>
      `${Number(value.toPrecision(3))}${units[input] === "°" ? "°" : ""}`;
    const title = (input) => phrases[input] + (units[input] === "m" ? " (m)" : "");
    for (const share of [0, 0.25, 0.5, 0.75, 1]) {
      const point = this.valuesOf([share, share]);
      const [x, y] = this.toPixels(point);
      const height = this.side.lines ? Math.abs(point[1]) : point[1];
      label(context, tick(across, point[0]), [x - 3 * share, MAP_MARGIN.top + this.size + 13]);
      label(context, tick(up, height), [MAP_MARGIN.left - 3, y], "right");
    }
    const [x, y] = this.toPixels(this.valuesOf([0.5, 0.5]));
    label(context, title(across), [x, MAP_MARGIN.top + this.size + 33], "center", this.size + 20);
    context.strokeStyle = themeValue("faint");
    context.lineWidth = 1;
    context.strokeRect(MAP_MARGIN.left, MAP_MARGIN.top, this.size, this.size);
    context.rotate(-Math.PI / 2);
    label(context, title(up), [-y, 7], "center", this.size + 14);
  }
}
