// Bokeh sends no Tap for a click that comes within 300 ms of another, wherever that one was, nor
// for a click that is held for 300 ms. This sends one for both. `last` is the latest tap or press.
//
// It is the body of a function. Bokeh would load a module later, and taps could change places.

const SAME_SPOT_PIXELS = 5;
const { event_name: gesture, origin: plot, sx, sy, x, y, modifiers } = cb_obj;
const sameSpot = Math.hypot(sx - last.sx, sy - last.sy) <= SAME_SPOT_PIXELS;
Object.assign(last, { sx, sy });

// Where a tap toggles, the second half of a double click would undo the first.
const quickClick = gesture === "doubletap" && !(sameSpot && tapsToggle);
const slowClick = gesture === "pressup" && sameSpot;
if (quickClick || slowClick) {
  const { Tap } = Bokeh.require("core/bokeh_events");
  plot.trigger_event(new Tap(sx, sy, x, y, modifiers));
}
