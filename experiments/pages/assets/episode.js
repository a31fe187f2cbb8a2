// The episode page: loading, playback, and the first disagreement.

import { counted, element, inputNow } from "./dom.js";
import { stepMove } from "./moves.js";
import { firedLines, outcomeOf, SideView } from "./side.js";

const ADDRESS_PAUSE = 400; // milliseconds. Browsers refuse an address that changes much oftener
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
let [addressTimer, pageWidth] = [null, innerWidth];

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
  const seed = episode.seed === null ? "" : `, seed ${episode.seed}`;
  byId("about").textContent = `${outcome}${episode.about}${seed}`;
  repaint();
  scrollTo({ top });
}

function goToParting() {
  if (!episode.parting) return;
  pick(episode.parting.dog);
  goTo(episode.parting.step);
  byId("parting").open = true;
  scrollTo({ top: 0 }); // the card is the first thing under the controls
}

/** It replaces the address, so that Back still leaves the page. */
function keepAddress() {
  if (addressTimer || location.hash === byId("link").hash) return;
  history.replaceState(null, "", byId("link").hash);
  addressTimer = setTimeout(() => {
    addressTimer = null;
    keepAddress();
  }, ADDRESS_PAUSE);
}

function redraw() {
  const step = currentStep();
  byId("scrub").value = step;
  byId("link").textContent = `step ${counted(step)} of ${counted(finalStep)}`;
  byId("link").hash = `step=${step}${teamSize > 1 ? `&dog=${picked + 1}` : ""}`;
  byId("play").textContent = playback.playing ? "Pause" : "Play";
  keepAddress();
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

function followLink(address) {
  const { hash } = new URL(address);
  const linked = Number(hash.match(/dog=(\d+)/)?.[1]) - 1;
  const step = Number(hash.match(/step=(\d+)/)?.[1] ?? 0);
  playback.position = Math.min(step, finalStep);
  pick(linked >= 0 && linked < teamSize ? linked : (picked ?? episode.dog));
  goTo(step);
}

/** A key is left alone where it has a job already: on a control, or in scrolling the page. */
function press(event) {
  const { target, shiftKey } = event;
  const stride = shiftKey ? 10 : 1;
  const keys = {
    arrowleft: () => goTo(currentStep() - stride),
    arrowright: () => goTo(currentStep() + stride),
    "+": () => changeSpeed(1),
    "=": () => changeSpeed(1),
    "-": () => changeSpeed(-1),
    d: goToParting,
    n: () => pick((picked + (shiftKey ? teamSize - 1 : 1)) % teamSize),
  };
  if (!target.matches("button, summary, select, [type=checkbox]")) keys[" "] = togglePlay;
  if (target.matches("#scrub, .timeline canvas")) {
    Object.assign(keys, { arrowup: keys["+"], arrowdown: keys["-"] });
    Object.assign(keys, { home: () => goTo(0), end: () => goTo(finalStep) });
  }
  for (const dog of dogButtons.keys()) keys[dog + 1] = () => pick(dog);
  const key = event.key.toLowerCase();
  if (event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, key)) return;
  event.preventDefault();
  keys[key]();
}

function describeParting({ step, dog }) {
  const sides = sidesOf(dog);
  // Each side's values are rounded to suit its own conditions.
  const stateOf = (side) => {
    const policy = side.policies[side.behaviours[step]];
    const inputs = (side.reasons[step].values ?? []).map((value, place) =>
      element("li", "", ...inputNow(policy, policy.shown[place], value)),
    );
    return element("ul", "faint", ...inputs);
  };
  const whose = teamSize > 1 ? `, over dog ${dog + 1}'s move` : "";
  const dashed = episode.field ? " At that step, dashed lines show what follows." : "";
  const isBrief = sides.every((side) => !(side.reasons[step].conditions?.length > 3));
  const choices = sides.map((side) => {
    const { rule: number, title, conditions, move, planned } = side.reasons[step];
    const by = number ? ` by ${title.toLowerCase()}` : "";
    const lines = conditions ? firedLines(side, step) : [];
    const does = `${planned ? "is" : move ? "sets" : side.words.goes} ${stepMove(side, step).name}`;
    const sentence = ` ${does}${by}, and ${outcomeOf(side)}.`;
    const words = element("p", "", element("b", "", side.title), sentence);
    const rule = element("div", "conditions", ...lines);
    const why = element("details", "", element("summary", "", "Why"), stateOf(side), rule);
    Object.assign(why, { open: innerWidth > 600 && isBrief, hidden: !side.reasons[step].values });
    return element("div", "", words, why);
  });
  byId("parting").append(
    element("summary", "", `They part at step ${counted(step)}${whose}.`),
    element("div", "choices", ...choices),
    element("p", "faint", `Until then, both see the same.${dashed}`),
  );
  byId("parting").hidden = false;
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
byId("link").style.minWidth = `${7 + 2 * counted(finalStep).length}ch`; // so the slider keeps still
byId("link").addEventListener("click", (event) => {
  if (!(event.ctrlKey || event.metaKey || event.shiftKey)) event.preventDefault();
});
window.addEventListener("hashchange", (event) => followLink(event.newURL));
window.addEventListener("resize", () => {
  if (innerWidth === pageWidth) return; // a phone's address bar comes and goes as it scrolls
  pageWidth = innerWidth;
  for (const view of viewsByDog.flat()) view.releaseHeights();
  repaint();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", repaint);
followLink(location.href);
