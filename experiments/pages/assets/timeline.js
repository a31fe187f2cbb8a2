// The whole episode in rows: behaviour, move, margin, and where the network would differ.

import { counted, element, freshContext, label, themeValue } from "./dom.js";

const ROW_LABELS = 78;

export class TimelineView {
  constructor(section, side, data, lastStep, go) {
    Object.assign(this, { side, lastStep, chosen: [], picture: null });
    this.canvas = section.querySelector("canvas");
    const seek = ({ buttons, offsetX }) => {
      const share = (offsetX - ROW_LABELS) / (this.canvas.clientWidth - ROW_LABELS);
      if (buttons) go(Math.round(share * lastStep));
    };
    for (const name of ["pointerdown", "pointermove"]) this.canvas.addEventListener(name, seek);
    this.differing = [...(side.networkMoves?.keys() ?? [])].filter(
      (step) => side.networkMoves[step] !== side.moves[step],
    );
    section.querySelector(".legend").append(...this.legend(data));
  }

  legend({ doing }) {
    const { side } = this;
    const entries = [...new Set(side.behaviours)].map((name) => [
      `var(--${name === "collect" ? name : "drive"})`,
      doing[name],
    ]);
    for (const move of [...new Set(side.moves ?? [])].sort()) {
      entries.push([side.actions[move].colour, side.actions[move].name]);
    }
    if (side.networkMoves) {
      entries.push([
        "var(--alert)",
        `the network differs: ${counted(this.differing.length)} steps`,
      ]);
    }
    const spans = entries.map(([colour, text]) => {
      const swatch = element("i", "");
      swatch.style.background = colour;
      return [element("span", "", swatch, text), " "];
    });
    return [...spans.flat(), side.leads ? "A short margin bar is a close call." : ""];
  }

  /** Mark some steps, or with none given, only forget the picture. */
  mark(steps = this.chosen) {
    Object.assign(this, { chosen: steps, picture: null });
  }

  drawRows(context, width) {
    const { side } = this;
    const perStep = (width - ROW_LABELS) / this.lastStep;
    const fill = (step, top, height, colour) => {
      context.fillStyle = colour;
      context.fillRect(ROW_LABELS + step * perStep, top, Math.max(perStep + 0.3, 1), height);
    };
    const [collect, drive, faint, alert, accent] = [
      "collect",
      "drive",
      "faint",
      "alert",
      "accent",
    ].map(themeValue);
    const sizes = (side.leads ?? []).map(Math.abs).sort((a, b) => a - b);
    const tall = sizes[Math.floor(0.95 * sizes.length)] || 1;
    for (let step = 0; step < side.steps; step++) {
      fill(step, 2, 14, side.behaviours[step] === "collect" ? collect : drive);
      if (side.moves) fill(step, 20, 18, side.actions[side.moves[step]].colour);
      const height = 36 * Math.sqrt(Math.min(Math.max(side.leads?.[step] ?? 0, 0) / tall, 1));
      fill(step, 78 - height, height, faint);
    }
    for (const step of this.differing) fill(step, 82, 14, alert);
    for (const step of this.chosen) fill(step, 100, 14, accent);
    const rows = [
      ["behaviour", 9, true],
      ["move", 29, side.moves],
      ["margin", 60, side.leads],
      ["differs", 89, side.networkMoves],
      ["chosen rule", 107, this.chosen.length],
    ];
    for (const [text, y, shown] of rows) if (shown) label(context, text, [0, y], "left");
  }

  draw(step) {
    const { context, width, height } = freshContext(this.canvas);
    if (!this.picture) {
      this.drawRows(context, width);
      this.picture = new OffscreenCanvas(this.canvas.width, this.canvas.height);
      this.picture.getContext("2d").drawImage(this.canvas, 0, 0);
    } else {
      context.drawImage(this.picture, 0, 0, width, height);
    }
    context.fillStyle = themeValue("ink");
    context.fillRect(ROW_LABELS + (step / this.lastStep) * (width - ROW_LABELS - 2), 0, 2, height);
  }
}
