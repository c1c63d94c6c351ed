// Elements and Bokeh models. Text only ever goes in as text nodes, so markup in it stays text.

import { data } from "./data.js";

const { Bokeh } = globalThis;
const { Uint8NDArray } = Bokeh.require("core/util/ndarray");

export const byId = (id) => document.getElementById(id);

export function element(name, properties, ...children) {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
}

/** Calls back for a click, but not for the rest of a double click, which would meet the next row. */
export function onPress(id, action) {
  byId(id).onclick = ({ detail }) => {
    if (detail < 2) action();
  };
}

export const grouped = (number) => number.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) =>
  `${grouped(count)} ${count === 1 ? noun : plural}`;
export const shorten = (text, length) => (text.length <= length ? text : `${text.slice(0, length - 1)}…`);

/** Wraps a function, so that it runs again only when one of its arguments is another. */
export function remember(compute) {
  let last = null;
  return (...inputs) => {
    if (!last?.inputs.every((input, at) => input === inputs[at]))
      last = { inputs, result: compute(...inputs) };
    return last.result;
  };
}

await Promise.all(data.figures.map((item) => Bokeh.embed.embed_item(item)));

export const model = (name) => Bokeh.documents.map((each) => each.get_model_by_name(name)).find(Boolean);

/** Replaces the rows of a source with `records`, which are objects keyed by its columns. */
export function fill(name, records) {
  const source = model(name);
  source.data = Object.fromEntries(
    source.columns().map((column) => [column, records.map((each) => each[column])]),
  );
}

/** Replaces some columns of a source. */
export function update(name, columns) {
  const source = model(name);
  source.data = {
    ...Object.fromEntries(source.columns().map((each) => [each, source.get_column(each)])),
    ...columns,
  };
}

export const blankImage = (width, height) => new Uint8NDArray(width * height, [height, width]);

/** The glyph that draws a figure's layer. */
export const glyphOf = (figure, layer) =>
  model(figure).renderers.find((each) => each.data_source.name === `${figure}-${layer}`).glyph;

/** A figure's frame in pixels. */
export function frameOf(name) {
  const { inner_width, inner_height } = model(name).properties;
  return [inner_width, inner_height].map((side) => Math.max(side.is_unset ? 0 : side.get_value(), 50));
}

/** Calls back with each finished box or lasso, each tap, and whenever the view or its size changes. */
export function listen(name, { brushed, tapped, moved = () => {} }) {
  addEventListener(name, ({ detail: event }) => {
    if (event.event_name === "tap") tapped(event.x, event.y);
    else if (event.event_name === "rangesupdate") moved();
    else if (event.final && event.geometry.type !== "point") brushed(event.geometry);
  });
  for (const side of ["inner_width", "inner_height"]) model(name).properties[side].change.connect(moved);
}

export function boxOf({ x0, x1, y0, y1 }) {
  const [left, right, low, high] = [Math.min(x0, x1), Math.max(x0, x1), Math.min(y0, y1), Math.max(y0, y1)];
  return { left, right, low, high, holds: (x, y) => x >= left && x <= right && y >= low && y <= high };
}
