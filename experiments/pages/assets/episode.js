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
const player = { go: goTo, step: currentStep, redraw, pick, overlay: true };
const teamSize = episode.sides[0].dogs.length;
const viewsByDog = [];
const dogButtons = [];
let [views, picked] = [[], null];

/** Each side as one of its dogs has it. */
function sidesOf(dog) {
  return episode.sides.map((side) => ({ ...side, ...side.dogs[dog], dog }));
}

function pick(dog) {
  if (dog === picked || !(dog >= 0 && dog < teamSize)) return;
  viewsByDog[dog] ??= sidesOf(dog).map((side) => new SideView(side, episode, finalStep, player));
  [views, picked] = [viewsByDog[dog], dog];
  const top = scrollY; // the page is shorter until its reasons are filled in
  document.querySelector("main").replaceChildren(...views.map((view) => view.root));
  for (const [place, button] of dogButtons.entries()) button.ariaPressed = String(place === dog);
  const outcome = views.length === 1 ? `${outcomeOf(views[0].side)}; ` : "";
  byId("about").textContent = `${outcome}${episode.about}, seed ${episode.seed}`;
  repaint();
  scrollTo({ top });
}

function goToParting() {
  if (!episode.parting) return;
  pick(episode.parting.dog);
  goTo(episode.parting.step);
}

function redraw() {
  const step = currentStep();
  byId("scrub").value = step;
  byId("link").textContent = `step ${counted(step)} of ${counted(finalStep)}`;
  byId("link").hash = `step=${step}${teamSize > 1 ? `&dog=${picked + 1}` : ""}`;
  byId("play").textContent = playback.playing ? "Pause" : "Play";
  byId("parting").hidden = step !== episode.parting?.step || playback.playing;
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
  const linked = Number(location.hash.match(/dog=(\d+)/)?.[1]) - 1;
  pick(linked >= 0 && linked < teamSize ? linked : (picked ?? episode.dog));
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
    d: goToParting,
    n: () => pick((picked + 1) % teamSize),
    N: () => pick((picked + teamSize - 1) % teamSize),
  };
  for (const dog of dogButtons.keys()) keys[dog + 1] = () => pick(dog);
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
  event.preventDefault();
  keys[event.key]();
}

function describeParting({ step, dog }) {
  const sides = sidesOf(dog);
  const explained = sides.find((side) => side.reasons[step].values);
  const { phrases, shown = [] } = explained?.policies[explained.behaviours[step]] ?? {};
  const state = shown.map(
    (input, place) => `${phrases[input]} is ${explained.reasons[step].values[place]}`,
  );
  const whose = teamSize > 1 ? `, over dog ${dog + 1}'s move` : "";
  const dashed = episode.field ? " Dashed lines show what follows." : "";
  const choices = sides.flatMap((side) => {
    const { rule, title, conditions, move, planned } = side.reasons[step];
    const by = rule ? ` by ${title.toLowerCase()}` : "";
    const lines = conditions ? firedLines(side, step) : [];
    const does = `${planned ? "is" : move ? "sets" : side.words.goes} ${stepMove(side, step).name}`;
    const sentence = ` ${does}${by}, and ${outcomeOf(side)}.`;
    const summary = element("summary", "", element("b", "", side.title), sentence);
    const choice = element("details", "", summary, element("div", "conditions", ...lines));
    return Object.assign(choice, { open: innerWidth > 600 });
  });
  byId("parting").append(
    element("h3", "", `They part at step ${counted(step)}${whose}.${dashed}`),
    element("p", "", state.length ? `For both, ${state.join("; ")}.` : ""),
    ...choices,
  );
}

function repaint() {
  for (const view of views) view.timeline.mark();
  redraw();
}

byId("glossary").textContent = episode.glossary;
if (teamSize > 1) {
  for (let dog = 0; dog < teamSize; dog++) {
    const button = Object.assign(element("button", "", dog + 1), { ariaLabel: `Dog ${dog + 1}` });
    button.addEventListener("click", () => pick(dog));
    dogButtons.push(button);
  }
  byId("dogs").append(...dogButtons);
  for (const id of ["dogs", "team-keys"]) byId(id).hidden = false;
}
if (episode.sides.length === 2) {
  Object.assign(byId("jump"), { hidden: false, disabled: episode.parting === null });
  if (episode.parting === null) byId("jump").textContent = "They never disagree";
  else describeParting(episode.parting);
}
byId("scrub").max = finalStep;
byId("scrub").addEventListener("input", (event) => goTo(Number(event.target.value)));
byId("play").addEventListener("click", togglePlay);
byId("back").addEventListener("click", () => goTo(currentStep() - 1));
byId("forward").addEventListener("click", () => goTo(currentStep() + 1));
byId("jump").addEventListener("click", goToParting);
document.addEventListener("keydown", press);
window.addEventListener("hashchange", followLink);
window.addEventListener("resize", repaint);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
followLink();
