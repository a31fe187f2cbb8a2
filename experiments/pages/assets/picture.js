// In place of the field: the environment's own picture, or else its inputs over time.

import { disc, freshContext, label, paint, pathOf, themeValue } from "./dom.js";

const TRACE_TOP = 200; // a trace's highest value, as the page stores it
const LEAST_TRACE_PIXELS = 42;

export class FieldView {
  constructor(section, side) {
    Object.assign(this, { section, side });
    this.image = section.querySelector("img");
    this.canvas = section.querySelector("canvas");
    (side.pictures.length ? this.canvas : this.image).remove();
    this.canvas.style.minHeight = `${LEAST_TRACE_PIXELS * side.traces.length}px`;
  }

  status(step) {
    return this.side.statuses[step];
  }

  draw(step) {
    const note = this.section.querySelector(".note");
    if (this.side.pictures.length) {
      const [at, content] = this.side.pictures.findLast(([taken]) => taken <= step);
      if (this.image.dataset.step !== String(at)) {
        this.image.src = `data:image/webp;base64,${content}`;
        this.image.dataset.step = at;
      }
      const skips = this.side.pictures.length <= this.side.steps;
      note.textContent = skips ? `Some steps have no picture. This is step ${at}.` : "";
    } else {
      this.drawTraces(Math.min(step, this.side.steps - 1));
      note.textContent = "There is no picture, so these are the inputs over the episode.";
    }
  }

  drawTraces(step) {
    const { context, width, height } = freshContext(this.canvas);
    const { traces, steps } = this.side;
    const band = height / traces.length;
    const [ink, page, accent] = ["ink", "page", "accent"].map(themeValue);
    traces.forEach(({ name, shares, low, high }, row) => {
      const [top, room] = [row * band + 18, band - 22];
      const points = shares.map((share, at) => [
        3 + ((width - 6) * at) / Math.max(steps - 1, 1),
        top + room * (1 - share / TRACE_TOP),
      ]);
      context.fillStyle = page;
      context.fillRect(0, top, width, room);
      label(context, name, [0, top - 8], "left", width / 2);
      label(context, `${low} to ${high}`, [width, top - 8], "right", width / 2 - 8);
      paint(context, pathOf(points), null, accent, 1.3);
      context.fillRect(points[step][0] - 0.5, top, 1, room);
      paint(context, disc(points[step], 3), ink);
    });
  }
}
