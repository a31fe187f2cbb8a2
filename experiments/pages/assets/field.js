// The field from above, north up.

import {
  arrowPath,
  disc,
  freshContext,
  label,
  MAP_INK,
  MAP_WHITE,
  paint,
  pathOf,
  themeValue,
  unitVector,
} from "./dom.js";

const AHEAD_STEPS = 80;
const FIELD_ARROWS = 16;

/** Positions, from the changes that the page stores. Each step has `width` numbers. */
function positionsOf(changes, width) {
  const values = Float64Array.from(changes);
  for (let i = width; i < values.length; i++) values[i] += values[i - width];
  return values;
}

export class FieldView {
  constructor(section, side, { field, doing }, redraw) {
    Object.assign(this, {
      canvas: section.querySelector("canvas"),
      side,
      field,
      doing,
      tracks: {},
    });
    this.overlay = section.querySelector(".overlay input");
    this.overlay.addEventListener("change", redraw);
    this.overlay.parentElement.hidden = !side.lines;
    for (const [name, changes] of Object.entries(side.tracks)) {
      this.tracks[name] = positionsOf(changes, name === "sheep" ? 2 * field.sheep : 2);
    }
  }

  status(step) {
    const { steps, ending, behaviours, moves, headings, actions, stood } = this.side;
    if (step === steps) return ending;
    const move = actions[moves?.[step]]?.name ?? `toward ${headings[step]}°`;
    return `${this.doing[behaviours[step]]}: ${move}${stood[step] ? " (blocked)" : ""}`;
  }

  at(name, index) {
    const track = this.tracks[name];
    return this.toPixels(track[2 * index], track[2 * index + 1]);
  }

  toPixels(x, y) {
    const [left, bottom, side] = this.view.square;
    return [(x - left) * this.scale, (bottom + side - y) * this.scale];
  }

  trail(name, first, last) {
    return pathOf(Array.from({ length: last - first + 1 }, (_, i) => this.at(name, first + i)));
  }

  /** With `ahead`, the steps that follow are dashed in. A `chart` is drawn over the field. */
  draw(step, ahead, chart) {
    const { context, width } = freshContext(this.canvas);
    const [dog, faint] = [themeValue("player"), themeValue("faint")];
    this.view = this.side.views[Math.floor(step / this.side.stretch)];
    this.scale = width / this.view.square[2];
    this.drawGround(context, width, this.side.lines && this.overlay.checked ? chart : null);
    context.globalAlpha = 0.5;
    paint(context, this.trail("centre", 0, step), null, faint);
    paint(context, this.trail("dog", 0, step), null, dog);
    context.globalAlpha = 1;
    if (ahead) {
      context.setLineDash([4, 3]);
      paint(
        context,
        this.trail("dog", step, Math.min(step + AHEAD_STEPS, this.side.steps)),
        null,
        dog,
        2,
      );
      context.setLineDash([]);
    }
    this.drawFlock(context, step);
    const place = this.at("dog", step);
    const away = place.some((value) => value < 0 || value > width);
    const [x, y] = place.map((value) => (away ? Math.min(Math.max(value, 8), width - 8) : value));
    if (step < this.side.steps) {
      const [east, north] = unitVector(this.side.headings[step]);
      paint(context, arrowPath([x + 15 * east, y - 15 * north], [east, north], 8), dog);
    }
    paint(context, disc([x, y], 5), dog);
    const below = y < 20 || (this.side.headings[step] > 20 && this.side.headings[step] < 160);
    const middle = away ? Math.min(Math.max(x, 52), width - 52) : x;
    label(context, away ? "dog, out of view" : "dog", [middle, y + (below ? 13 : -13)]);
  }

  /** Between a field map's metres (behind, and right of the line) and pixels. */
  projection({ start, angle }) {
    const [x, y] = this.toPixels(...start);
    const metre = this.field.metre * this.scale;
    const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
    // This reflection is its own inverse.
    const turned = (a, b) => [b * sin - a * cos, a * sin + b * cos];
    return {
      toPixels: ([behind, right]) => {
        const [east, south] = turned(behind * metre, right * metre);
        return [x + east, y + south];
      },
      fromPixels: ([left, top]) => turned((left - x) / metre, (top - y) / metre),
    };
  }

  drawChart(context, width, chart, ground) {
    const line = this.side.lines[chart.step];
    const projection = this.projection(line);
    context.save();
    context.clip(ground);
    chart.paintPatches(context, projection.toPixels);
    context.globalAlpha = themeValue("veil");
    paint(context, ground, themeValue("grass"));
    context.globalAlpha = 0.4;
    chart.paintLattice(context, projection, [0, 0, width], FIELD_ARROWS, themeValue("ink"));
    const ends = [line.start, line.end].map((point) => this.toPixels(...point));
    context.setLineDash([4, 3]);
    context.globalAlpha = 0.8;
    paint(context, pathOf(ends), null, themeValue("ink"));
    context.restore();
  }

  drawGround(context, width, chart) {
    const { fence, target } = this.field;
    const { square, bar } = this.view;
    const [left, bottom, side] = fence ?? square;
    const ground = new Path2D();
    ground.rect(...this.toPixels(left, bottom + side), side * this.scale, side * this.scale);
    paint(context, ground, themeValue("grass"));
    if (chart) this.drawChart(context, width, chart, ground);
    const [x, y] = this.toPixels(target[0], target[1]);
    paint(context, disc([x, y], Math.max(3, target[2] * this.scale)), themeValue("target"));
    if (fence) paint(context, ground, null, themeValue("faint"), 1.5);
    label(context, "target", [x, y + 10]);
    const ends = [width - 10 - bar[0] * this.scale, width - 10].map((end) => [end, width - 6]);
    paint(context, pathOf(ends), null, themeValue("ink"), 2);
    label(context, bar[1], [(ends[0][0] + ends[1][0]) / 2, width - 15]);
  }

  drawFlock(context, step) {
    const { sheep, gathering } = this.field;
    const [x, y] = this.at("centre", step);
    paint(context, disc([x, y], gathering * this.scale), null, themeValue("faint"));
    for (let one = 0; one < sheep; one++) {
      const body = disc(this.at("sheep", step * sheep + one), sheep > 60 ? 2 : 3);
      paint(context, body, MAP_WHITE, MAP_INK, 0.8);
    }
    paint(context, disc(this.at("furthest", step), 6.5), null, themeValue("player"), 1.2);
    paint(
      context,
      new Path2D(`M${x - 5} ${y}h10M${x} ${y - 5}v10`),
      null,
      themeValue("player"),
      1.5,
    );
  }
}
