// The whole episode in rows: the behaviour or the reward, the move or the law, the margin or the
// outputs, and where the network would differ.

import { counted, freshContext, label, paint, stepCount, swatch, themeValue } from "./dom.js";
import { PLANNED, stepMove } from "./moves.js";

const ROW_LABELS = 78;
const ROW_GAP = 4;
const DRAG_PIXELS = 8; // sideways, before a finger is taken to drag and not to scroll
const JUDGES = {
  network: { owner: "network's", rates: "the network rates" },
  rules: { owner: "rules'", rates: "the rules rate" },
};

export class TimelineView {
  constructor(section, side, data, lastStep, go) {
    Object.assign(this, { side, lastStep, chosen: [], picture: null });
    this.canvas = section.querySelector("canvas");
    this.reading = section.querySelector(".reading");
    this.canvas.ariaValueMax = lastStep;
    this.followPointer(go);
    this.differing = [...(side.notices?.keys() ?? [])].filter((step) => side.notices[step]);
    this.departing = [...(side.logged?.keys() ?? [])].filter((step) => side.logged[step].differs);
    this.moves = side.reasons.map((_, step) => stepMove(side, step));
    this.planned = [...side.reasons.keys()].filter((step) => side.reasons[step].planned);
    this.lawful = side.reasons.some(({ law }) => law?.length);
    this.rows = this.layOut();
    const height = this.rows.reduce((sum, [, pixels]) => sum + pixels + ROW_GAP, ROW_GAP);
    this.canvas.style.height = `${height}px`;
    section.querySelector(".legend").append(...this.legend(data));
  }

  /** A mouse seeks as it is pressed. A finger may be scrolling, so it must tap or go sideways. */
  followPointer(go) {
    const { canvas } = this;
    let press = null;
    const seek = ({ clientX }) => {
      const { left, top, width } = canvas.getBoundingClientRect();
      go(Math.round(((clientX - left - ROW_LABELS) / (width - ROW_LABELS)) * this.lastStep));
      scrollBy(0, canvas.getBoundingClientRect().top - top); // what is above it may have grown
    };
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button) return;
      canvas.setPointerCapture(event.pointerId);
      press = { x: event.clientX, y: event.clientY, dragging: event.pointerType === "mouse" };
      if (press.dragging) seek(event);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!press) return;
      const [across, down] = [event.clientX - press.x, event.clientY - press.y].map(Math.abs);
      press.dragging ||= across > Math.max(down, DRAG_PIXELS);
      if (press.dragging) seek(event);
    });
    canvas.addEventListener("pointerup", (event) => press && seek(event));
    canvas.addEventListener("lostpointercapture", () => {
      press = null;
    });
  }

  /** Each row's name, its height, and what draws it. */
  layOut() {
    const { side } = this;
    const doing = (step) => themeValue(side.behaviours[step] === "collect" ? "collect" : "drive");
    const strip = (colourAt) => (row) => this.fill(row, side.reasons.keys(), colourAt);
    const moved = (at) => (this.moves[at] === PLANNED ? "transparent" : this.moves[at].colour);
    const marks = (steps, colour) => (row) => this.fill(row, steps(), () => themeValue(colour));
    const coloured = this.lawful || (side.moves && !side.outputs.length);
    return [
      side.rewards
        ? ["reward", 32, (row) => this.drawBars(row, side.rewards)]
        : ["behaviour", 14, strip(doing)],
      this.planned.length && ["planner", 14, marks(() => this.planned, "planner")],
      coloured && [this.lawful ? "law" : side.words.move, 18, strip(moved)],
      side.leads && [
        `${JUDGES[side.judge].owner}\nmargin`,
        44,
        (row) => this.drawBars(row, side.leads, "alert"),
      ],
      ...side.outputs.map((output) => [output.name, 44, (row) => this.drawOutput(row, output)]),
      side.notices && ["differs", 14, marks(() => this.differing, "alert")],
      side.logged && ["dog differs", 14, marks(() => this.departing, "accent")],
      ["chosen rule", 14, marks(() => this.chosen, "accent")],
    ].filter(Boolean);
  }

  legend({ doing }) {
    const { side } = this;
    const entries = [...new Set(side.rewards ? [] : side.behaviours)].map((name) => [
      `var(--${name === "collect" ? name : "drive"})`,
      doing[name],
    ]);
    if (this.planned.length) {
      entries.push([PLANNED.colour, `the planner leads: ${stepCount(this.planned.length)}`]);
    }
    const taken = new Set(side.moves?.filter((move) => move !== null));
    for (const move of [...taken].sort((a, b) => a - b)) {
      entries.push([side.actions[move].colour, side.actions[move].name]);
    }
    const laws = new Map();
    side.reasons.forEach(({ rule, law, isDefault }, step) => {
      const entry = [
        this.moves[step].colour,
        isDefault ? `the ${doing[side.behaviours[step]]} default` : `rule ${counted(rule ?? 0)}`,
      ];
      if (law?.length) laws.set(rule + Number(isDefault) / 2, entry);
    });
    const few = laws.size <= side.lawColours.length;
    if (few) entries.push(...[...laws].sort(([a], [b]) => a - b).map(([, entry]) => entry));
    if (side.notices) {
      entries.push(["var(--alert)", `the network differs: ${stepCount(this.differing.length)}`]);
    }
    if (side.logged) {
      entries.push([
        "var(--accent)",
        `the dog is over 45° off: ${stepCount(this.departing.length)}`,
      ]);
    }
    const notes = [
      side.rewards ? "Reward bars point up for a gain, and down for a cost." : "",
      few ? "" : "The colour changes with the law.",
      side.leads ? this.marginNote() : "",
      side.outputs.length && side.headings ? "The outputs are scaled to a length of 1." : "",
      side.outputs.length && side.notices ? "To differ is to be over 5% of a range away." : "",
    ];
    return [...entries.flatMap((entry) => [swatch(...entry), " "]), notes.join(" ")];
  }

  /** Mark some steps, or with none given, only forget the picture. */
  mark(steps = this.chosen) {
    Object.assign(this, { chosen: steps, picture: null });
  }

  fill({ context, top, height, perStep }, steps, colourAt) {
    for (const step of steps) {
      context.fillStyle = colourAt(step);
      context.fillRect(ROW_LABELS + step * perStep, top, Math.max(perStep + 0.3, 1), height);
    }
  }

  marginNote() {
    const { leads, judge, words } = this.side;
    const { owner, rates } = JUDGES[judge];
    const below = leads.some((lead) => lead < 0) ? ", or below its own choice (red)" : "";
    return `The ${owner} margin is how far ${rates} the ${words.move} taken above the next best${below}.`;
  }

  marginAt(step) {
    const { leads, judge, reasons } = this.side;
    if (!leads || !reasons[step] || reasons[step].planned) return "";
    const lead = `${leads[step] < 0 ? "−" : "+"}${Math.abs(leads[step])}`;
    return `the ${JUDGES[judge].owner} margin here: ${lead}`;
  }

  /** Bars up and down from zero. A few huge values are cut short, so that the rest still show. */
  drawBars(row, values, colourBelow = "faint") {
    const sizes = values.map(Math.abs).sort((a, b) => a - b);
    const tall = sizes[Math.floor(0.95 * sizes.length)] || sizes.at(-1) || 1;
    const shares = values.map((x) => Math.sign(x) * Math.sqrt(Math.min(Math.abs(x) / tall, 1)));
    const [up, down] = [1, -1].map((sign) => Number(shares.some((share) => sign * share > 0)));
    const unit = row.height / (up + down || 1);
    const [zero, above, below] = [
      row.top + unit * up,
      themeValue("faint"),
      themeValue(colourBelow),
    ];
    row.context.fillStyle = themeValue("line");
    row.context.fillRect(ROW_LABELS, zero - 0.5, row.perStep * values.length, 1);
    shares.forEach((share, step) => {
      this.fill({ ...row, top: zero, height: -unit * share }, [step], () =>
        share < 0 ? below : above,
      );
    });
  }

  drawOutput({ context, top, height, perStep }, { values, ends: [low, high], labels }) {
    const level = (value) => top + 1 + (height - 2) * (1 - (value - low) / (high - low));
    context.fillStyle = themeValue("page");
    context.fillRect(ROW_LABELS, top, perStep * values.length, height);
    context.fillStyle = themeValue("line");
    if (low < 0 && high > 0) context.fillRect(ROW_LABELS, level(0), perStep * values.length, 1);
    const path = new Path2D();
    values.forEach((value, step) => {
      const broken = this.moves[step] === PLANNED || this.moves[step - 1] === PLANNED;
      path[broken ? "moveTo" : "lineTo"](ROW_LABELS + (step + 0.5) * perStep, level(value));
    });
    paint(context, path, null, themeValue("accent"), 1.3);
    context.save();
    Object.assign(context, { font: "10px system-ui, sans-serif", globalAlpha: 0.75 });
    label(context, labels[1], [ROW_LABELS - 4, top + 5], "right");
    label(context, labels[0], [ROW_LABELS - 4, top + height - 5], "right");
    context.restore();
  }

  drawRows(context, width) {
    const perStep = (width - ROW_LABELS) / this.lastStep;
    let top = ROW_GAP / 2;
    for (const [name, height, draw] of this.rows) {
      draw({ context, top, height, perStep });
      const shown = name !== "chosen rule" || this.chosen.length;
      const lines = shown ? name.split("\n") : [];
      lines.forEach((line, place) => {
        const middle = top + height / 2 + 13 * (place - (lines.length - 1) / 2);
        label(context, line, [0, middle], "left", ROW_LABELS - 4);
      });
      top += height + ROW_GAP;
    }
  }

  draw(step) {
    const { context, width, height } = freshContext(this.canvas);
    this.canvas.ariaValueNow = step;
    this.reading.textContent = this.marginAt(step);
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
