// The episode page: loading, playback, and the first disagreement.

import { counted, element } from "./dom.js";
import { stepMove } from "./moves.js";
import { firedLines, outcomeOf, SideView } from "./side.js";

const byId = (id) => document.getElementById(id);

async function loadData() {
  const bytes = Uint8Array.from(atob(byId("data").textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const episode = await loadData();
const finalStep = Math.max(...episode.sides.map((side) => side.steps));
const playback = { position: 0, playing: false, clock: null };
const currentStep = () => Math.floor(playback.position);
const views = episode.sides.map(
  (side) => new SideView(side, episode, finalStep, { go: goTo, step: currentStep, redraw }),
);

function redraw() {
  const step = currentStep();
  byId("scrub").value = step;
  byId("link").textContent = `step ${counted(step)} of ${counted(finalStep)}`;
  byId("link").hash = `step=${step}`;
  byId("play").textContent = playback.playing ? "Pause" : "Play";
  byId("parting").hidden = step !== episode.parting || playback.playing;
  for (const view of views) view.draw(step);
}

function goTo(step) {
  Object.assign(playback, { position: Math.min(Math.max(step, 0), finalStep), playing: false });
  redraw();
}

function advance(now) {
  if (!playback.playing) return;
  const before = currentStep();
  const seconds = Math.min((now - (playback.clock ?? now)) / 1000, 0.25);
  playback.position = Math.min(playback.position + seconds * byId("speed").value, finalStep);
  Object.assign(playback, { clock: now, playing: playback.position < finalStep });
  if (currentStep() !== before) redraw();
  playback.frame = requestAnimationFrame(advance);
}

function togglePlay() {
  if (currentStep() === finalStep) playback.position = 0;
  Object.assign(playback, { playing: !playback.playing, clock: null });
  cancelAnimationFrame(playback.frame);
  playback.frame = requestAnimationFrame(advance);
  redraw();
}

function changeSpeed(by) {
  const menu = byId("speed");
  menu.selectedIndex = Math.min(Math.max(menu.selectedIndex + by, 0), menu.length - 1);
}

function followLink() {
  goTo(Number(location.hash.match(/step=(\d+)/)?.[1] ?? 0));
}

function press(event) {
  const stride = event.shiftKey ? 10 : 1;
  if (event.key === " " && event.target.type === "checkbox") return;
  if (event.target.matches(".scale select")) return;
  const keys = {
    " ": togglePlay,
    ArrowLeft: () => goTo(currentStep() - stride),
    ArrowRight: () => goTo(currentStep() + stride),
    ArrowUp: () => changeSpeed(1),
    ArrowDown: () => changeSpeed(-1),
    Home: () => goTo(0),
    End: () => goTo(finalStep),
    d: () => goTo(episode.parting ?? currentStep()),
  };
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

function describeParting(step) {
  const explained = episode.sides.find((side) => side.reasons[step].values);
  const { phrases, shown = [] } = explained?.policies[explained.behaviours[step]] ?? {};
  const state = shown.map(
    (input, place) => `${phrases[input]} is ${explained.reasons[step].values[place]}`,
  );
  const dashed = episode.field ? " Dashed lines show what follows." : "";
  const choices = episode.sides.flatMap((side) => {
    const { rule, title, conditions, move } = side.reasons[step];
    const by = rule ? ` by ${title.toLowerCase()}` : "";
    const lines = conditions ? firedLines(side, step) : [];
    const does = `${move ? "sets" : side.words.goes} ${stepMove(side, step).name}`;
    const sentence = ` ${does}${by}, and ${outcomeOf(side)}.`;
    const summary = element("summary", "", element("b", "", side.title), sentence);
    const choice = element("details", "", summary, element("div", "conditions", ...lines));
    return Object.assign(choice, { open: innerWidth > 600 });
  });
  byId("parting").append(
    element("h3", "", `They part at step ${counted(step)}.${dashed}`),
    element("p", "", state.length ? `For both, ${state.join("; ")}.` : ""),
    ...choices,
  );
}

function repaint() {
  for (const view of views) view.timeline.mark();
  redraw();
}

byId("about").textContent = `${episode.about}, seed ${episode.seed}`;
byId("glossary").textContent = episode.glossary;
document.querySelector("main").append(...views.map((view) => view.root));
if (views.length === 2) {
  Object.assign(byId("jump"), { hidden: false, disabled: episode.parting === null });
  if (episode.parting === null) byId("jump").textContent = "They never disagree";
  else describeParting(episode.parting);
} else {
  byId("about").prepend(`${outcomeOf(episode.sides[0])}; `);
}
byId("scrub").max = finalStep;
byId("scrub").addEventListener("input", (event) => goTo(Number(event.target.value)));
byId("play").addEventListener("click", togglePlay);
byId("back").addEventListener("click", () => goTo(currentStep() - 1));
byId("forward").addEventListener("click", () => goTo(currentStep() + 1));
byId("jump").addEventListener("click", () => goTo(episode.parting));
document.addEventListener("keydown", press);
window.addEventListener("hashchange", followLink);
window.addEventListener("resize", repaint);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
followLink();
