// One controller's half of the page: its views, its reasons, and the rules that it used.

import { Chart } from "./chart.js";
import { badge, counted, element, inputNow, ruleLines } from "./dom.js";
import { FieldView } from "./field.js";
import { MapView } from "./map.js";
import { ruleMove, stepMove } from "./moves.js";
import { TimelineView } from "./timeline.js";

const MOST_OPEN = 16; // conditions

export function outcomeOf(side) {
  const who = side.dogs.length > 1 ? `dog ${side.dog + 1} making ` : "";
  const fidelity = side.fidelity ? `, with ${who}${side.fidelity}` : "";
  return side.outcome + fidelity;
}

/** Whether it can stand open without pushing the timeline off the screen. */
function isBrief(policy) {
  return policy.whole && policy.conditions.flat().length <= MOST_OPEN;
}

/** The lines of the rule that fires. */
export function firedLines(side, step) {
  const { conditions, isDefault, law } = side.reasons[step];
  const equations = { name: law.map(([equation]) => equation).join(", ") };
  return ruleLines(conditions, law.length ? equations : stepMove(side, step), isDefault);
}

export class SideView {
  constructor(side, data, lastStep, player) {
    Object.assign(this, { side, data, player });
    this.root = document.querySelector("#side").content.firstElementChild.cloneNode(true);
    this.field = new FieldView(this.part(".field"), side, data, player);
    this.map = new MapView(this.part(".map"), side, player.redraw);
    this.timeline = new TimelineView(this.part(".timeline"), side, data, lastStep, player.go);
    this.part(".notice").hidden = !data.sides.some((each) => each.dogs[0].notices);
    this.part(".logged").hidden = !side.logged;
    this.part(".name").textContent = side.title;
    this.part(".outcome").textContent = outcomeOf(side);
    this.part(".tuning").textContent = side.tuning ?? "";
    this.part(".significance").hidden = !side.significance;
    this.root.classList.toggle("continuous", side.moves?.every((move) => move === null) ?? false);
    this.part("details").open = Object.values(side.policies).every(isBrief);
    this.part("summary").addEventListener("click", () => this.releaseHeights());
    if (!this.timeline.planned.length) this.part(".left-out")?.remove();
    this.listRules();
    this.listDifferences();
  }

  listDifferences() {
    for (const { differences } of Object.values(this.side.usage)) {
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
      const name = `${this.data.doing[side.behaviours[step]]} ${which}`.trim();
      if (rule)
        uses
          .set(name, uses.get(name) ?? [])
          .get(name)
          .push(step);
    });
    const ranked = [...uses].sort(([, first], [, second]) => second.length - first.length);
    const buttons = ranked.map(([name, steps]) => {
      const count = element("span", "faint", `${counted(steps.length)}×`);
      const [move, lawful] = [stepMove(side, steps[0]), side.moves[steps[0]] === null];
      const text = !lawful && (side.lines || !move.arrow) ? `${name}: ${move.name}` : name;
      const sign = badge(lawful ? { colour: move.colour } : move, side);
      const button = element("button", "", sign, text, count);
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

  rangeRow([input, low, high, below, above, limits], text, step) {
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
    const room = element(
      "div",
      "room faint",
      limits ? `same ${side.words.move} ${limits}` : "\u00a0",
    );
    const words = element("div", "phrase", ...inputNow(policy, input, text));
    const bar = policy.groups.includes(input) ? [] : [element("div", "bar", ...parts, now), room];
    return element("div", "range", words, ...bar);
  }

  drawSignificance(step) {
    const { side } = this;
    const behaviour = side.behaviours[step];
    const policy = side.policies[behaviour];
    const phrases = policy?.shown.map((input) => policy.phrases[input]) ?? side.phrases[behaviour];
    const rows = side.significance[step].slice(0, phrases.length).flatMap((share, input) => {
      const meter = Object.assign(element("meter", ""), { max: 100, value: share });
      meter.ariaLabel = phrases[input];
      return [element("div", "phrase", phrases[input]), meter, element("b", "", `${share}%`)];
    });
    this.part(".shares").replaceChildren(...rows);
  }

  drawReasons(step) {
    const { side } = this;
    const { rule, headline, precedence, values, ranges, margin, change, law } = side.reasons[step];
    const policy = side.policies[side.behaviours[step]];
    const { planned = false } = side.reasons[step];
    const uses = side.usage[side.behaviours[step]]?.uses;
    this.root.classList.toggle("planned", planned);
    this.part(".headline .badge").replaceWith(badge(stepMove(side, step), side));
    this.part(".precedence").textContent = precedence ?? "";
    this.part(".use").textContent = uses?.[rule] ?? (uses && planned ? "\u00a0" : "");
    this.part(".words").textContent = headline;
    this.part(".logged").textContent = side.logged?.[step].words ?? "";
    this.part(".logged").classList.toggle("differs", side.logged?.[step].differs ?? false);
    this.part(".notice").textContent = side.notices?.[step] ?? "";
    const equations = (law ?? []).map(([equation, now]) =>
      element(
        "div",
        "",
        element("code", "", equation),
        element("div", "", "now ", element("b", "", now)),
      ),
    );
    this.part(".law").replaceChildren(...equations);
    const rows = (values ?? []).map((text, place) => {
      const input = policy.shown[place];
      return this.rangeRow(ranges?.find(([i]) => i === input) ?? [input], text, step);
    });
    this.part(".ranges").replaceChildren(...rows);
    this.part(".margin").textContent = margin ?? "";
    this.part(".change").textContent = change ?? "";
    // A short list stays, so that the page does not jump as the planner comes and goes.
    const shown = law || (planned && policy?.whole);
    this.part("details").hidden = !shown;
    if (shown) this.drawRule(step);
  }

  drawRule(step) {
    const { side } = this;
    const { rule, title, precedence, finerList } = side.reasons[step];
    const policy = side.policies[side.behaviours[step]];
    const { whole } = policy;
    const order = precedence ? "as it is written" : "with its tightest condition first";
    this.part(".rule").textContent =
      rule === undefined ? "No rule fires" : `${title} ${whole ? "in its list" : order}`;
    const lines = whole
      ? (finerList ?? policy.conditions).map((texts, place) =>
          this.listedRule(policy, place, texts, place + 1 === rule),
        )
      : firedLines(side, step);
    this.part("details .conditions").replaceChildren(...lines);
  }

  listedRule(policy, place, conditions, fires) {
    const { listed } = policy;
    const move = ruleMove(this.side, policy, place + 1, listed[place][0]);
    const isDefault = place === listed.length - 1;
    const lines = ruleLines(conditions, move, isDefault);
    const text = lines.map((line) => line.textContent.replace(/ +/, " ")).join(" ");
    const number = isDefault ? "" : `${place + 1}.`;
    return element("div", fires ? "fires" : "", `${number.padEnd(5)}${text}`);
  }

  draw(wanted) {
    const { side } = this;
    const step = Math.min(wanted, side.steps);
    const decision = Math.min(step, side.steps - 1);
    this.part(".status").textContent = this.field.status(step);
    const chart = Chart.at(side, decision, this.map.output);
    this.field.draw(step, wanted === this.data.parting?.step, chart);
    this.map.draw(decision, chart);
    this.timeline.draw(step);
    this.drawReasons(decision);
    if (side.significance) this.drawSignificance(decision);
    this.holdHeights();
  }

  /** A card that has grown stays so, or the page would shake as the words change. */
  holdHeights() {
    const cards = [...this.root.querySelectorAll(":scope > .card")];
    const heights = cards.map((card) => card.getBoundingClientRect().height);
    for (const [place, card] of cards.entries()) card.style.minHeight = `${heights[place]}px`;
  }

  releaseHeights() {
    for (const card of this.root.children) card.style.minHeight = "";
  }
}
