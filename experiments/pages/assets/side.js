// One controller's half of the page: its views, its reasons, and the rules that it used.

import { badge, counted, element, glyph, ruleLines } from "./dom.js";
import { FieldView } from "./field.js";
import { MapView } from "./map.js";
import { TimelineView } from "./timeline.js";

export function outcomeOf(side) {
  return `${side.success ? "succeeds" : "runs out of time"} after ${counted(side.steps)} steps`;
}

export function moveOf(side, step) {
  return side.moves ? side.actions[side.moves[step]].name : `toward ${side.headings[step]}°`;
}

export class SideView {
  constructor(side, data, lastStep, player) {
    Object.assign(this, { side, data, player });
    this.root = document.querySelector("#side").content.firstElementChild.cloneNode(true);
    this.field = new FieldView(this.part(".field canvas"), side, data.field);
    this.map = new MapView(this.part(".map"), side);
    this.timeline = new TimelineView(this.part(".timeline"), side, data, lastStep, player.go);
    this.part(".name").textContent = side.title;
    this.part(".outcome").textContent = outcomeOf(side);
    this.listRules();
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  listRules() {
    const { side } = this;
    const uses = new Map();
    side.reasons.forEach(({ rule }, step) => {
      const name = `${this.data.doing[side.behaviours[step]]} rule ${rule && counted(rule)}`;
      if (rule)
        uses
          .set(name, uses.get(name) ?? [])
          .get(name)
          .push(step);
    });
    const ranked = [...uses].sort(([, first], [, second]) => second.length - first.length);
    const buttons = ranked.map(([name, steps]) => {
      const count = element("span", "faint", `${counted(steps.length)}×`);
      const button = element("button", "", badge(side.actions[side.moves[steps[0]]]), name, count);
      button.addEventListener("click", () => {
        for (const other of buttons) other.ariaPressed = String(other === button);
        const starts = steps.filter((step, place) => steps[place - 1] !== step - 1);
        this.timeline.mark(steps);
        this.player.go(starts.find((step) => step > this.player.step()) ?? starts[0]);
      });
      return button;
    });
    this.part(".list").append(...buttons);
    this.part(".used").hidden = !buttons.length;
  }

  rangeRow([input, low, high, below, above, limits], step) {
    const { side } = this;
    const policy = side.policies[side.behaviours[step]];
    const share = (value) =>
      (100 * (value - policy.low[input])) / (policy.high[input] - policy.low[input]);
    const stretch = (from, to, move) => {
      const part = element("span", "");
      const [left, right] = [Math.max(from, 0), Math.min(to, 100)];
      const background = side.actions[move]?.colour ?? "none";
      Object.assign(part.style, { left: `${left}%`, width: `${right - left}%`, background });
      return part;
    };
    const now = element("span", "now");
    now.style.left = `${share(side.inputs[step][input])}%`;
    const [from, to] = [share(low), share(high)];
    const parts = [
      stretch(from - 2, from, below),
      stretch(from, to, side.moves[step]),
      stretch(to, to + 2, above),
    ];
    const value = element("b", "", side.reasons[step].values[input]);
    const room = element("div", "faint", `same move ${limits}`);
    const words = element("div", "phrase", `${policy.phrases[input]}: `, value);
    return element("div", "range", words, element("div", "bar", ...parts, now), room);
  }

  drawReasons(step) {
    const { side } = this;
    const { headline, rule, ranges, margin, change, conditions } = side.reasons[step];
    const action = side.actions[side.moves?.[step]];
    const plain = element("span", "badge", glyph(side.headings[step]));
    plain.style.background = "#c9ced6";
    this.part(".headline .badge").replaceWith(action ? badge(action) : plain);
    this.part(".words").textContent = headline;
    const theirs = side.actions[side.networkMoves?.[step]] ?? action;
    this.part(".notice").textContent =
      theirs === action ? "" : `The network would go ${theirs.name}.`;
    this.part(".ranges").replaceChildren(
      ...(ranges ?? [])
        .toSorted(([first], [second]) => first - second)
        .map((range) => this.rangeRow(range, step)),
    );
    this.part(".margin").textContent = margin ?? "";
    this.part(".change").textContent = change ?? "";
    this.part("details").hidden = !conditions;
    const name = rule ? `Rule ${counted(rule)}` : "The rule";
    this.part(".rule").textContent = `${name} in full, tightest condition first`;
    this.part("details .conditions").replaceChildren(
      ...(conditions ? ruleLines(conditions, action) : []),
    );
  }

  draw(wanted) {
    const { side } = this;
    const step = Math.min(wanted, side.steps);
    const decision = Math.min(step, side.steps - 1);
    const doing = `${this.data.doing[side.behaviours[decision]]}: ${moveOf(side, decision)}`;
    const held = side.stood[decision] ? " (blocked)" : "";
    const ended = `${side.success ? "success" : "out of time"}`;
    this.part(".status").textContent = step < side.steps ? doing + held : ended;
    this.field.draw(step, wanted === this.data.parting);
    this.map.draw(decision);
    this.timeline.draw(step);
    this.drawReasons(decision);
  }
}
