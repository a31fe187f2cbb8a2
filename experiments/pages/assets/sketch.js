// A map that is not cut into polygons: the actions on a grid, which the page has at some steps.

import { channelsOf, shadeOf } from "./moves.js";
import { valuesAt } from "./slice.js";

export class Sketch {
  constructor(side, policy, step, output) {
    const { stride, grids } = policy.sketches;
    const taken = Math.floor(step / stride);
    Object.assign(this, { side, policy, step: taken * stride, cells: grids[taken][output] });
    this.patches = [];
  }

  stateAt(step) {
    return this.policy.axes.map((input) => this.side.inputs[step][input]);
  }

  patchAt() {
    return null;
  }

  paintPatches(context, toPixels) {
    const { side, policy } = this;
    const { across, levels } = policy.sketches;
    const image = new ImageData(across, across);
    this.cells.forEach((cell, place) => {
      const colour = side.outputs.length
        ? shadeOf(side, cell / levels)
        : channelsOf(side.actions[cell].colour);
      image.data.set([...colour, 255], 4 * place);
    });
    const canvas = new OffscreenCanvas(across, across);
    canvas.getContext("2d").putImageData(image, 0, 0);
    const [left, top] = toPixels(valuesAt(policy, [0, 1]));
    const [right, bottom] = toPixels(valuesAt(policy, [1, 0]));
    context.drawImage(canvas, left, top, right - left, bottom - top);
  }
}
