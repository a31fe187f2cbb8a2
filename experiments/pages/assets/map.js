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
  swatch,
  themeValue,
} from "./dom.js";
import { ruleMove } from "./moves.js";

const MAP_MARGIN = { left: 50, top: 8, right: 12 };
const PATH_STEPS = 60;
const MAP_ARROWS = 12;
const NUMBER_GRID = 24;

export class MapView {
  constructor(section, side, redraw) {
    Object.assign(this, { section, side, chart: null });
    this.canvas = section.querySelector("canvas");
    this.tip = section.querySelector(".tip");
    section.querySelector("h3").textContent = side.mapTitle;
    this.menu = section.querySelector("select");
    this.addKey(redraw);
    this.followPointer();
  }

  /** A mouse shows the rule under it. A tap pins the rule there, until a tap on anything else. */
  followPointer() {
    const { canvas } = this;
    let pinned = false;
    const follow = (event) => {
      pinned = event.pointerType !== "mouse";
      if (!pinned) this.point(event);
    };
    for (const name of ["pointermove", "pointerdown"]) canvas.addEventListener(name, follow);
    canvas.addEventListener("pointerleave", () => pinned || this.closeTip());
    canvas.addEventListener("pointerup", (event) => pinned && this.point(event, true));
    document.addEventListener("pointerup", ({ target }) => target === canvas || this.closeTip());
    document.addEventListener("keydown", ({ key }) => key === "Escape" && this.closeTip());
  }

  closeTip() {
    this.tip.hidden = true;
  }

  /** Where actions have no arrows: their colours, or an output's scale and a choice of outputs. */
  addKey(redraw) {
    const { outputs, actions, shades, headings, moves, policies } = this.side;
    this.section.hidden = !headings && !policies.whole.axes;
    this.section.querySelector(".scale").hidden = Boolean(headings) || !outputs.length;
    this.section.querySelector(".ramp").style.background = `linear-gradient(to right, ${shades})`;
    this.menu.append(...outputs.map(({ name }) => new Option(name)));
    this.menu.disabled = outputs.length < 2;
    this.menu.addEventListener("change", redraw);
    if (headings || outputs.length) return;
    const keyed = actions.filter((_, move) => actions.length <= 8 || moves.includes(move));
    const entries = keyed.flatMap(({ name, colour }) => [swatch(colour, name), " "]);
    this.section.querySelector(".legend").append(...entries);
  }

  get output() {
    return Math.max(this.menu.selectedIndex, 0);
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

  point({ offsetX, offsetY }, pinned = false) {
    const shares = this.sharesOf([offsetX, offsetY]);
    const inside = shares.every((share) => share >= 0 && share <= 1);
    const patch = inside && this.chart?.patchAt(this.valuesOf(shares));
    this.tip.hidden = !patch;
    if (!patch) return;
    const { rule, action, isDefault } = patch;
    const { conditions, listed, laws, clips } = this.chart.policy;
    const move = ruleMove(this.side, this.chart.policy, rule, action);
    const theirs = this.side.actions[this.chart.networkAt(this.valuesOf(shares))?.action] ?? move;
    const lines = conditions.length
      ? ruleLines(conditions[rule - 1], move, isDefault)
      : [move.name];
    const differs = `Here the network ${this.side.words.goes} ${theirs.name}.`;
    const name = isDefault ? "The default" : `Rule ${counted(rule)}`;
    this.tip.replaceChildren(
      element("h3", "", badge(move, this.side), laws ? ` ${name}` : ` ${name}: ${move.name}`),
      element("div", "conditions", ...lines),
      element("div", "faint", clips ?? ""),
      element("div", "faint", listed && rule > 1 ? "Where no earlier rule holds." : ""),
      element("div", "differs", theirs === move ? "" : differs),
      element("div", "faint", pinned ? "Tap here to close." : ""),
    );
    this.tip.classList.toggle("pinned", pinned);
    this.tip.style.top = `${this.canvas.offsetTop + offsetY + 18}px`;
  }

  draw(step, chart) {
    const { side } = this;
    if (this.section.hidden) return;
    const { context, width } = freshContext(this.canvas);
    const caption = this.section.querySelector(".held");
    Object.assign(this, { chart, size: width - MAP_MARGIN.left - MAP_MARGIN.right });
    this.closeTip();
    if (!chart) {
      const many = side.reasons[step].values && !side.reasons[step].unmapped;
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
    this.section.querySelectorAll(".scale .end").forEach((end, place) => {
      end.textContent = side.outputs[this.output]?.labels[place] ?? "";
    });
  }

  caption(step) {
    const { side, chart } = this;
    const { phrases, shown, axes, listed, network, laws, sketches } = chart.policy;
    const held = shown.flatMap((input, place) =>
      axes.includes(input)
        ? []
        : [`${phrases[input]} at ${side.reasons[chart.step].values[place]}`],
    );
    const others = held.length > 4 ? "the other inputs held" : held.join(" and ");
    const when = chart.step === step ? "" : `, as at step ${counted(chart.step)}`;
    const pale = side.lines || laws ? "" : ", and the pale part is the default's";
    return [
      others && `With ${others}${when}.`,
      side.mapNote,
      laws && side.headings && "Each colour is one law.",
      listed && `Earlier rules cover later ones${pale}.`,
      network && `In stripes the network differs: their colour is its ${side.words.move}.`,
      sketches ? "It is sampled on a grid." : "Point at a polygon, or tap it, for its rule.",
    ]
      .filter(Boolean)
      .join(" ");
  }

  drawChart(context, step) {
    const { chart, side, size, toPixels } = this;
    const lit = side.reasons[step].planned ? null : chart.patchAt(chart.stateAt(step));
    Object.assign(this.canvas.dataset, { rule: lit?.rule ?? "", polygons: chart.patches.length });
    const square = [MAP_MARGIN.left, MAP_MARGIN.top, size];
    context.save();
    context.beginPath();
    context.rect(...square, size);
    context.clip();
    chart.paintPatches(context, toPixels, true, lit);
    if (!side.headings) {
      if (chart.policy.whole) this.numberRules(context);
    } else if (side.lines || chart.policy.listed || chart.policy.laws) {
      chart.paintLattice(context, this, square, MAP_ARROWS, MAP_INK);
    } else {
      chart.paintArrows(context, toPixels, size);
    }
    if (side.lines) this.drawLine(context, side.lines[step]);
    paint(context, this.recentPath(step), null, `${MAP_INK}99`, 1.2);
    context.restore();
    paint(context, disc(toPixels(chart.stateAt(step)), 5), MAP_WHITE, MAP_INK, 2.5);
  }

  /** Each rule's number, where it is furthest from any other rule and from the map's edge. */
  numberRules(context) {
    const cells = Array.from({ length: NUMBER_GRID ** 2 }, (_, cell) => {
      const shares = [cell % NUMBER_GRID, Math.floor(cell / NUMBER_GRID)].map(
        (n) => (n + 0.5) / NUMBER_GRID,
      );
      return { shares, patch: this.chart.patchAt(this.valuesOf(shares)) };
    });
    const deepest = new Map();
    for (const { shares, patch } of cells) {
      const [x, y] = shares;
      let depth = Math.min(x, y, 1 - x, 1 - y) ** 2;
      for (const {
        shares: [otherX, otherY],
        patch: other,
      } of cells) {
        if (other !== patch) depth = Math.min(depth, (otherX - x) ** 2 + (otherY - y) ** 2);
      }
      if (depth > (deepest.get(patch)?.depth ?? 0)) deepest.set(patch, { depth, shares });
    }
    Object.assign(context, { textAlign: "center", textBaseline: "middle", lineWidth: 4 });
    Object.assign(context, { fillStyle: MAP_INK, strokeStyle: MAP_WHITE });
    context.font = "bold 12px system-ui, sans-serif";
    for (const [{ rule, isDefault }, { shares }] of deepest) {
      const text = isDefault ? "otherwise" : rule;
      const half = (context.measureText(text).width / 2 + 2) / this.size;
      const inside = [Math.min(Math.max(shares[0], half), 1 - half), shares[1]];
      const placed = [text, ...this.toPixels(this.valuesOf(inside))];
      context.strokeText(...placed);
      context.fillText(...placed);
    }
  }

  /** The name in the middle is on the other side of the line from the dog. */
  drawLine(context, { names: [start, end], side }) {
    const [x, y] = this.toPixels([0, 0]);
    const edge = [MAP_MARGIN.left, y];
    paint(context, pathOf([edge, [x, y]]), null, MAP_INK);
    paint(context, disc([x, y], 3.5), MAP_INK);
    const names = [end === "target" ? "← target" : "← forward", start]; // a flock may be on the map
    Object.assign(context, { textAlign: "left", textBaseline: "middle", lineWidth: 4 });
    Object.assign(context, { fillStyle: MAP_INK, strokeStyle: MAP_WHITE });
    [MAP_MARGIN.left + 3, x - 14].forEach((left, place) => {
      context.strokeText(names[place], left, y + 11 * place * side);
      context.fillText(names[place], left, y + 11 * place * side);
    });
  }

  /** It breaks where a bearing wraps, or where the line jumps. */
  recentPath(step) {
    const { behaviours, lines } = this.side;
    const [path, leap] = [new Path2D(), this.size * (lines ? 0.08 : 0.5)];
    let later = null;
    for (
      let past = step;
      past > step - PATH_STEPS && behaviours[past] === behaviours[step];
      past--
    ) {
      const at = this.toPixels(this.chart.stateAt(past));
      const jumps = later?.some((pixel, axis) => Math.abs(pixel - at[axis]) > leap);
      path[jumps ? "moveTo" : "lineTo"](...at);
      later = at;
    }
    return path;
  }

  /** Values along an axis, with their texts: the page's round ones, or else its quarters. */
  ticks(axis) {
    const { ticks, axes, units } = this.chart.policy;
    const quarters = [0, 0.25, 0.5, 0.75, 1].map((share) => {
      const value = this.valuesOf([share, share])[axis];
      const size = axis && this.side.lines ? Math.abs(value) : value;
      return [value, `${Number(size.toPrecision(3))}${units[axes[axis]] === "°" ? "°" : ""}`];
    });
    return ticks?.[axis] ?? quarters;
  }

  drawAxes(context) {
    const { axes, units, phrases } = this.chart.policy;
    const [across, up] = axes;
    const title = (input) =>
      phrases[input] + (["", "°"].includes(units[input]) ? "" : ` (${units[input]})`);
    for (const [value, text] of this.ticks(0)) {
      const [x] = this.toPixels([value, 0]);
      const inward = (3 * (x - MAP_MARGIN.left)) / this.size;
      label(context, text, [x - inward, MAP_MARGIN.top + this.size + 13]);
    }
    for (const [value, text] of this.chart.strip ? [] : this.ticks(1)) {
      label(context, text, [MAP_MARGIN.left - 3, this.toPixels([0, value])[1]], "right", 34);
    }
    const [x, y] = this.toPixels(this.valuesOf([0.5, 0.5]));
    label(context, title(across), [x, MAP_MARGIN.top + this.size + 33], "center", this.size + 20);
    context.strokeStyle = themeValue("faint");
    context.lineWidth = 1;
    context.strokeRect(MAP_MARGIN.left, MAP_MARGIN.top, this.size, this.size);
    context.rotate(-Math.PI / 2);
    if (!this.chart.strip) label(context, title(up), [-y, 7], "center", this.size + 14);
  }
}
