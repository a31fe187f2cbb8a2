// One controller's half of the page: its views, its reasons, and the rules that it used.

import { Chart } from "./chart.js";
import { badge, counted, element, ruleLines, unitVector } from "./dom.js";
import { FieldView } from "./field.js";
import { MapView } from "./map.js";
import { TimelineView } from "./timeline.js";

const MOST_LISTED = 16; // a list of up to this many rules is shown whole

export function outcomeOf(side) {
  const ending = side.success ? "succeeds" : "runs out of time";
  const fidelity = side.fidelity ? `, with ${side.fidelity}` : "";
  return `${ending} after ${counted(side.steps)} steps${fidelity}`;
}

function isShortList(policy) {
  return policy.listed?.length <= MOST_LISTED;
}

/** Whether it can stand open without pushing the timeline off the screen. */
function isBrief(policy) {
  return isShortList(policy) && policy.conditions.flat().length <= MOST_LISTED;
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
    this.part(".tuning").textContent = side.tuning ?? "";
    this.part(".significance").hidden = !side.significance;
    this.part(".overlay").hidden = !side.lines;
    this.part(".overlay input").addEventListener("change", player.redraw);
    this.part("details").open = Object.values(side.policies).every(isBrief);
    this.listRules();
    this.listDifferences();
  }

  listDifferences() {
    for (const { differences } of Object.values(this.side.policies)) {
      if (!differences) continue;
      const [heading, sentences] = differences;
      const items = sentences.map((sentence) => element("li", "", sentence));
      this.part(".differences").append(element("h3", "", heading), element("ul", "", ...items));
    }
  }

  part(selector) {
    return this.root.querySelector(selector);
  }

  listRules() {
    const { side } = this;
    const uses = new Map();
    side.reasons.forEach(({ rule, isDefault }, step) => {
      const which = isDefault ? "default" : `rule ${rule && counted(rule)}`;
      const name = `${this.data.doing[side.behaviours[step]]} ${which}`;
      if (rule)
        uses
          .set(name, uses.get(name) ?? [])
          .get(name)
          .push(step);
    });
    const ranked = [...uses].sort(([, first], [, second]) => second.length - first.length);
    const buttons = ranked.map(([name, steps]) => {
      const count = element("span", "faint", `${counted(steps.length)}×`);
      const move = side.actions[side.moves[steps[0]]];
      const text = side.lines ? `${name}: ${move.name}` : name;
      const button = element("button", "", badge(move, side), text, count);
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
    const stretches = () => [
      stretch(from - 2, from, below),
      stretch(from, to, side.moves[step]),
      stretch(to, to + 2, above),
    ];
    const parts = limits ? stretches() : [];
    const value = element("b", "", side.reasons[step].values[input]);
    const room = element("div", "faint", limits ? `same move ${limits}` : "\u00a0");
    const words = element("div", "phrase", `${policy.phrases[input]}: `, value);
    return element("div", "range", words, element("div", "bar", ...parts, now), room);
  }

  drawSignificance(step) {
    const { side } = this;
    const behaviour = side.behaviours[step];
    const phrases = side.policies[behaviour]?.phrases ?? side.phrases[behaviour];
    const rows = side.significance[step].flatMap((share, input) => {
      const meter = Object.assign(element("meter", ""), { max: 100, value: share });
      meter.ariaLabel = phrases[input];
      return [element("div", "phrase", phrases[input]), meter, element("b", "", `${share}%`)];
    });
    this.part(".shares").replaceChildren(...rows);
  }

  drawReasons(step) {
    const { side } = this;
    const { rule, headline, precedence, values, ranges, margin, change } = side.reasons[step];
    const action = side.actions[side.moves?.[step]];
    const heading = { colour: "var(--no-action)", arrow: unitVector(side.headings[step]) };
    this.part(".headline .badge").replaceWith(badge(action ?? heading, side));
    this.part(".precedence").textContent = precedence ?? "";
    this.part(".use").textContent = side.policies[side.behaviours[step]]?.uses?.[rule] ?? "";
    this.part(".words").textContent = headline;
    const theirs = side.actions[side.networkMoves?.[step]] ?? action;
    this.part(".notice").textContent =
      theirs === action ? "" : `The network would go ${theirs.name}.`;
    const rows = (values ?? []).map((_, input) => ranges.find(([i]) => i === input) ?? [input]);
    this.part(".ranges").replaceChildren(...rows.map((range) => this.rangeRow(range, step)));
    this.part(".margin").textContent = margin ?? "";
    this.part(".change").textContent = change ?? "";
    this.part("details").hidden = !values;
    if (values) this.drawRule(step);
  }

  drawRule(step) {
    const { side } = this;
    const { rule, title, isDefault, precedence, conditions } = side.reasons[step];
    const policy = side.policies[side.behaviours[step]];
    const whole = isShortList(policy);
    const order = precedence ? "as it is written" : "in full, tightest condition first";
    this.part(".rule").textContent = `${title} ${whole ? "in its list" : order}`;
    const lines = whole
      ? policy.listed.map((_, place) => this.listedRule(policy, place, place + 1 === rule))
      : ruleLines(conditions, side.actions[side.moves[step]], isDefault);
    this.part("details .conditions").replaceChildren(...lines);
  }

  listedRule({ listed, conditions }, place, fires) {
    const isDefault = place === listed.length - 1;
    const lines = ruleLines(conditions[place], this.side.actions[listed[place][0]], isDefault);
    const text = lines.map((line) => line.textContent.replace(/ +/, " ")).join(" ");
    const number = isDefault ? "" : `${place + 1}.`;
    return element("div", fires ? "fires" : "", `${number.padEnd(5)}${text}`);
  }

  draw(wanted) {
    const { side } = this;
    const step = Math.min(wanted, side.steps);
    const decision = Math.min(step, side.steps - 1);
    const doing = `${this.data.doing[side.behaviours[decision]]}: ${moveOf(side, decision)}`;
    const held = side.stood[decision] ? " (blocked)" : "";
    const ended = `${side.success ? "success" : "out of time"}`;
    this.part(".status").textContent = step < side.steps ? doing + held : ended;
    const chart = Chart.at(side, decision);
    const overlaid = side.lines && this.part(".overlay input").checked;
    this.field.draw(step, wanted === this.data.parting, overlaid ? chart : null);
    this.map.draw(decision, chart);
    this.timeline.draw(step);
    this.drawReasons(decision);
    if (side.significance) this.drawSignificance(decision);
  }
}
