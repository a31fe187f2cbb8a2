// Making elements and canvases. Text always goes in as text, never as markup.

export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

export const MAP_INK = themeValue("map-ink");
export const MAP_WHITE = themeValue("map-white");
const ARROW = JSON.parse(themeValue("arrow"));

export function counted(number) {
  return number.toLocaleString("en");
}

export function stepCount(count) {
  return `${counted(count)} ${count === 1 ? "step" : "steps"}`;
}

/** An input's phrase and value, with the name that rules know it by if that is another. */
export function inputNow({ phrases, names }, input, value) {
  const name = names[input] === phrases[input] ? [] : [element("code", "", names[input]), " = "];
  return [`${phrases[input]}: `, element("span", "value", ...name, element("b", "", value))];
}

/** A cleared context that is sharp on any screen, and measures in CSS pixels. */
export function freshContext(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = Math.max(Math.round(width * devicePixelRatio), 1);
  canvas.height = Math.round(height * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.lineJoin = "round";
  return { context, width, height };
}

export function pathOf(points, closed = false) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  if (closed) path.closePath();
  return path;
}

export function disc([x, y], radius) {
  const path = new Path2D();
  path.arc(x, y, radius, 0, 2 * Math.PI);
  return path;
}

export function paint(context, path, fill, stroke = null, lineWidth = 1) {
  if (fill) {
    context.fillStyle = fill;
    context.fill(path);
  }
  if (stroke) {
    Object.assign(context, { strokeStyle: stroke, lineWidth });
    context.stroke(path);
  }
}

export function label(context, text, [x, y], textAlign = "center", maxWidth = undefined) {
  Object.assign(context, { fillStyle: themeValue("ink"), textAlign, textBaseline: "middle" });
  context.fillText(text, x, y, maxWidth);
}

/** A solid arrow around `middle`, along (east, north). */
export function arrowPath([x, y], [east, north], size) {
  const corners = ARROW.map(([along, off]) => [
    x + size * (along * east - off * north),
    y - size * (along * north + off * east),
  ]);
  return pathOf(corners, true);
}

/** An action's colour, and its arrow if it has one. With a field map, that is above the line. */
export function badge({ colour, arrow: direction }, side) {
  const made = element("span", side.lines && direction ? "badge lined" : "badge");
  made.style.background = colour;
  if (!direction) return made;
  const [arrow, [east, north]] = [element("i", ""), direction];
  const corners = ARROW.map((corner) => corner.map((value) => `${50 + 50 * value}%`).join(" "));
  arrow.style.clipPath = `polygon(${corners})`;
  arrow.style.rotate = `${-Math.atan2(north, east)}rad`;
  made.append(arrow);
  return made;
}

/** An entry of a legend. */
export function swatch(colour, text) {
  const square = element("i", "");
  square.style.background = colour;
  return element("span", "", square, text);
}

export function unitVector(degrees) {
  const angle = (degrees * Math.PI) / 180;
  return [Math.cos(angle), Math.sin(angle)];
}

export function ruleLines(conditions, action, isDefault = false) {
  const lines = conditions.map((text, place) => `${place ? "and " : "if  "} ${text}`);
  lines.push(`${lines.length ? "then" : isDefault ? "otherwise" : "always"} ${action.name}`);
  return lines.map((line) => element("div", "", line));
}
