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
  swatch,
  themeValue,
  unitVector,
} from "./dom.js";
import { PLANNED } from "./moves.js";

const AHEAD_STEPS = 80;
const FIELD_ARROWS = 16;
const THINNEST = 2.5; // pixels, so that every obstacle shows
const PICKING_PIXELS = 22;
const DOG_RADIUS = 7.5; // pixels, in a team
const decoded = new WeakMap(); // each dog's view has the same tracks

/** Positions, from the changes that the page stores. Each step has `width` numbers. */
function positionsOf(changes, width) {
  if (!decoded.has(changes)) {
    const values = Float64Array.from(changes);
    for (let i = width; i < values.length; i++) values[i] += values[i - width];
    decoded.set(changes, values);
  }
  return decoded.get(changes);
}

/** The nearest place to `wanted` at which a dog's marker covers none of those `taken`. */
function freePlace([x, y], taken, width) {
  for (let tried = 0; tried < 400; tried++) {
    const [away, [east, north]] = [5 * Math.sqrt(tried), unitVector(137.5 * tried)];
    const place = [x + away * east, y - away * north];
    const inside = !tried || place.every((at) => at > DOG_RADIUS && at < width - DOG_RADIUS);
    const isClear = ([a, b]) => Math.hypot(a - place[0], b - place[1]) > 2 * DOG_RADIUS + 1;
    if (inside && taken.every(isClear)) return place;
  }
  return [x, y];
}

export class FieldView {
  constructor(section, side, { field, doing }, player) {
    Object.assign(this, { side, field, doing, player, team: side.dogs.length > 1, places: [] });
    this.canvas = section.querySelector("canvas");
    this.overlay = section.querySelector(".overlay input");
    this.overlay.addEventListener("change", () => {
      player.overlay = this.overlay.checked;
      player.redraw();
    });
    this.overlay.parentElement.hidden = !side.lines;
    this.canvas.addEventListener("click", (event) => player.pick(this.dogAt(event)));
    this.canvas.addEventListener("pointermove", (event) => {
      this.canvas.style.cursor = this.team && this.dogAt(event) >= 0 ? "pointer" : "";
    });
    section.querySelector(this.team ? ".alone" : ".team").remove();
    section.querySelector(".obstacles").hidden = !field.obstacles.length;
    const key = [
      side.logged && ["var(--player)", "near arrow: where the controller would go"],
      side.logged && ["var(--accent)", "far arrow: where the dog went"],
      field.obstacles.length && ["var(--obstacle)", "obstacle"],
      side.routes && ["var(--route)", "route, and ◆ waypoint"],
      side.dogs.some(({ reasons }) => reasons.some(({ planned }) => planned)) && [
        PLANNED.colour,
        PLANNED.name,
      ],
    ];
    const entries = key.filter(Boolean).flatMap((entry) => [swatch(...entry), " "]);
    section.querySelector(".legend").append(...entries);
  }

  status(step) {
    const { steps, ending, behaviours, moves, headings, actions, stood, reasons, dog } = this.side;
    if (step === steps) return ending;
    const own = actions[moves?.[step]]?.name ?? `toward ${headings[step]}°`;
    const held = stood[step] && !this.side.logged;
    const move = `${reasons[step].planned ? PLANNED.name : own}${held ? " (blocked)" : ""}`;
    return `${this.team ? `dog ${dog + 1}, ` : ""}${this.doing[behaviours[step]]}: ${move}`;
  }

  /** The nearest dog to a click, or -1. */
  dogAt({ offsetX, offsetY }) {
    const gaps = this.places.map(([x, y]) => Math.hypot(x - offsetX, y - offsetY));
    return gaps.indexOf(Math.min(...gaps, PICKING_PIXELS));
  }

  at(changes, index, width = 2) {
    const track = positionsOf(changes, width);
    return this.toPixels(track[2 * index], track[2 * index + 1]);
  }

  toPixels(x, y) {
    const [left, bottom, side] = this.view.square;
    return [(x - left) * this.scale, (bottom + side - y) * this.scale];
  }

  points(changes, first, last) {
    return Array.from({ length: last - first + 1 }, (_, i) => this.at(changes, first + i));
  }

  /** With `ahead`, the steps that follow are dashed in. A `chart` is drawn over the field. */
  draw(step, ahead, chart) {
    const { side } = this;
    const { context, width } = freshContext(this.canvas);
    const order = [...side.dogs.keys()].sort((a, b) => (a === side.dog) - (b === side.dog));
    this.view = side.views[Math.floor(step / side.stretch)];
    this.scale = width / this.view.square[2];
    this.overlay.checked = this.player.overlay;
    this.drawGround(context, width, side.lines && this.overlay.checked ? chart : null);
    if (side.routes) this.drawRoute(context, step);
    context.globalAlpha = 0.5;
    paint(context, pathOf(this.points(side.tracks.centre, 0, step)), null, themeValue("faint"));
    for (const dog of order) this.drawTrail(context, dog, step);
    context.globalAlpha = 1;
    if (ahead) {
      const next = this.points(side.trail, step, Math.min(step + AHEAD_STEPS, side.steps));
      context.setLineDash([4, 3]);
      paint(context, pathOf(next), null, themeValue("player"), 2);
      context.setLineDash([]);
    }
    this.drawFlock(context, step);
    for (const dog of order) this.drawStray(context, dog, step);
    this.placeDogs(context, width, order.toReversed(), step);
    for (const dog of order) this.drawDog(context, width, dog, step);
  }

  /** The first keeps its place. A dog that would be hidden stands aside, on a line to its own. */
  placeDogs(context, width, dogs, step) {
    const taken = [];
    for (const dog of dogs) {
      const place = this.at(this.side.dogs[dog].trail, step);
      const shown = place.map((at) => (at < 0 ? 8 : at > width ? width - 8 : at));
      this.places[dog] = freePlace(shown, taken, width);
      taken.push(this.places[dog]);
      paint(context, pathOf([shown, this.places[dog]]), null, themeValue("player"));
    }
    this.canvas.dataset.dogs = JSON.stringify(this.places);
  }

  drawTrail(context, dog, step) {
    const { trail, reasons } = this.side.dogs[dog];
    const [points, own, led] = [this.points(trail, 0, step), dog === this.side.dog, new Path2D()];
    context.globalAlpha = own ? 0.5 + 0.2 * this.team : 0.22;
    paint(context, pathOf(points), null, themeValue("player"));
    for (let past = 0; past <= step; past++) {
      led[reasons[past - 1]?.planned ? "lineTo" : "moveTo"](...points[past]);
    }
    context.globalAlpha = own ? 1 : 0.4;
    paint(context, led, null, themeValue("planner"), own ? 2.5 : 1.5);
  }

  drawStray(context, dog, step) {
    const { stray, collecting } = this.side.dogs[dog];
    if (this.team && !collecting[step]) return;
    const [x, y] = this.at(stray, step);
    paint(context, disc([x, y], 6.5), null, themeValue("player"), 1.2);
    if (this.team)
      this.number(
        context,
        dog,
        [x + (x > this.canvas.clientWidth - 20 ? -13 : 13), Math.max(y - 6, 6)],
        themeValue("player"),
      );
  }

  number(context, dog, place, fillStyle) {
    context.save();
    Object.assign(context, { fillStyle, textAlign: "center", textBaseline: "middle" });
    context.font = "bold 11px system-ui, sans-serif";
    context.fillText(dog + 1, ...place);
    context.restore();
  }

  drawDog(context, width, dog, step) {
    const { trail, headings, reasons } = this.side.dogs[dog];
    const [place, own] = [this.at(trail, step), dog === this.side.dog];
    const [colour, card] = [themeValue("player"), themeValue("card")];
    const away = place.some((value) => value < 0 || value > width);
    const [x, y] = this.places[dog];
    if (own && step < this.side.steps) {
      const [[east, north], gap] = [unitVector(headings[step]), this.team ? 18 : 15];
      const arrow = arrowPath([x + gap * east, y - gap * north], [east, north], 8);
      const went = this.side.logged?.[step].angle;
      if (went !== undefined) {
        const [way, far] = [unitVector(went), gap + 14];
        const made = arrowPath([x + far * way[0], y - far * way[1]], way, 8);
        paint(context, made, themeValue("accent"));
      }
      paint(context, arrow, reasons[step].planned ? themeValue("planner") : colour);
    }
    paint(
      context,
      disc([x, y], this.team ? DOG_RADIUS : 5),
      own ? colour : card,
      this.team && colour,
    );
    if (this.team) this.number(context, dog, [x, y + 0.5], own ? card : colour);
    if (this.team && !away) return;
    const below = y < 20 || (headings[step] > 20 && headings[step] < 160);
    const middle = away ? Math.min(Math.max(x, 52), width - 52) : x;
    const top = y + (below ? 13 : -13);
    const [targetX, targetY] = this.toPixels(...this.field.target);
    const covers = Math.abs(middle - targetX) < 32 && Math.abs(top - targetY - 10) < 13;
    if (away || !covers) label(context, away ? "dog, out of view" : "dog", [middle, top]);
  }

  /** Dashed from the target back, so that the dashes keep still as the flock moves. */
  drawRoute(context, step) {
    const { routes, tracks } = this.side;
    const corners = routes.corners[routes.taken[step]];
    const points = this.points(corners, 0, corners.length / 2 - 1).reverse();
    context.setLineDash([5, 4]);
    paint(context, pathOf([...points, this.at(tracks.centre, step)]), null, themeValue("route"), 2);
    context.setLineDash([]);
    const [x, y] = this.at(tracks.waypoint, step);
    if (x === points[0][0] && y === points[0][1]) return; // the target itself
    paint(context, new Path2D(`M${x - 6} ${y}l6 -6l6 6l-6 6z`), themeValue("route"));
  }

  drawObstacles(context, ground) {
    const colour = themeValue("obstacle");
    context.save();
    context.clip(ground);
    context.lineCap = "round";
    for (const { points, radius } of this.field.obstacles) {
      const pixels = points.map((point) => this.toPixels(...point));
      const thickness = Math.max(2 * radius * this.scale, THINNEST);
      paint(context, disc(pixels[0], thickness / 2), colour); // a lone point has no stroke
      paint(context, pathOf(pixels), null, colour, thickness);
    }
    context.restore();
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
    this.drawObstacles(context, ground);
    if (fence) paint(context, ground, null, themeValue("faint"), 1.5);
    label(context, "target", [x, y + 10]);
    const ends = [width - 10 - bar[0] * this.scale, width - 10].map((end) => [end, width - 6]);
    paint(context, pathOf(ends), null, themeValue("ink"), 2);
    label(context, bar[1], [(ends[0][0] + ends[1][0]) / 2, width - 15]);
  }

  drawFlock(context, step) {
    const { sheep, gathering } = this.field;
    const [x, y] = this.at(this.side.tracks.centre, step);
    paint(context, disc([x, y], gathering * this.scale), null, themeValue("faint"));
    for (let one = 0; one < sheep; one++) {
      const place = this.at(this.side.tracks.sheep, step * sheep + one, 2 * sheep);
      const body = disc(place, sheep > 60 ? 2 : 3);
      paint(context, body, MAP_WHITE, MAP_INK, 0.8);
    }
    paint(
      context,
      new Path2D(`M${x - 5} ${y}h10M${x} ${y - 5}v10`),
      null,
      themeValue("player"),
      1.5,
    );
  }
}
