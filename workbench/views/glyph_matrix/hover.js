// A glyph under the pointer lights its two components; a component lights all its glyphs.

function hovered({ x, y, event_name }, places) {
  if (event_name === "mouseleave") return [];
  const near = places.findLastIndex((place) => Math.hypot(place.x - x, place.y - y) <= place.radius);
  if (near >= 0) return [near];
  const [column, row] = [Math.round(x), Math.round(-y)];
  return column >= 0 && column <= row && row < places.length ? [...new Set([column, row])] : [];
}

export default ({ overview, rings, links, diagonal }, event) => {
  const { x, y, radius } = overview.data;
  const places = Array.from(x, (_, at) => ({ x: x[at], y: y[at], radius: radius[at] }));
  const components = hovered(event, places);
  const glyph = (a, b) => ({ x: Math.min(a, b), y: -Math.max(a, b), radius: 0.5 });
  const [first, second] = components;
  const glyphs = components.length === 2
    ? [glyph(first, second)]
    : components.flatMap((one) => places.flatMap((_, other) => (other === one ? [] : [glyph(one, other)])));
  const ends = components.map((at) => [{ x: at, y: -at, radius: diagonal }, places[at]]);
  const lit = [...ends.flat(), ...glyphs];
  const column = (name) => lit.map((circle) => circle[name]);
  if (["x", "y"].every((name) => String(column(name)) === String(rings.data[name]))) return;

  // A link runs from rim to rim, clear of the numbers in its circles.
  const link = (name) => ends.flatMap(([from, to]) => {
    const step = (to[name] - from[name]) / Math.hypot(to.x - from.x, to.y - from.y);
    return [from[name] + step * from.radius, to[name] - step * to.radius, NaN];
  });
  rings.data = { x: column("x"), y: column("y"), radius: column("radius") };
  links.data = { x: link("x"), y: link("y") };
};
