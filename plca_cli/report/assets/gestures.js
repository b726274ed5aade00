// The mouse and the fingers on the spectrogram.

const SLIP = 4; // pixels that a click may move
const FLAT = 14; // a drag that is no taller takes every frequency
const GRIP = 6; // around an edge of the selection
const WHEEL_PIXELS = 150; // that double the zoom

function setUpGestures() {
  const plot = $("#viewer .plot");
  const fingers = new Map();
  let drag = null;

  function placeOf({ clientX, clientY }) {
    const { left, bottom, width, height } = plot.getBoundingClientRect();
    return { x: (clientX - left) / width, y: (bottom - clientY) / height };
  }

  /** The time and frequency there, no finer than a pixel shows. */
  function pointAt({ x, y }) {
    const decimals = clamp(Math.ceil(-Math.log10((timeAt(1) - timeAt(0)) / plot.clientWidth)), 0, 4);
    const [time, hz] = [+timeAt(clamp(x, 0, 1)).toFixed(decimals), Math.round(hzAt(clamp(y, 0, 1)))];
    return { time: Math.min(time, data.duration), hz };
  }

  function edgeAt({ x, y }) {
    if (!state.selection) return null;
    const { start, end, low, high } = state.selection;
    const [left, right] = [x - xOf(start), xOf(end) - x].map((gap) => gap * plot.clientWidth);
    const [bottom, top] = [y - yOf(low), yOf(high) - y].map((gap) => gap * plot.clientHeight);
    const [edge, gap] = Object.entries({ start: left, end: right, low: bottom, high: top }).sort((a, b) => a[1] - b[1])[0];
    return Math.abs(gap) <= GRIP ? edge : null;
  }

  function dragTo(here) {
    const [from, to] = [pointAt(drag.from), pointAt(here)];
    if (drag.edge) return adjustSelection(drag.edge, ["start", "end"].includes(drag.edge) ? to.time : to.hz);
    const [start, end] = [from.time, to.time].sort((a, b) => a - b);
    const [low, high] = [from.hz, to.hz].sort((a, b) => a - b);
    const isFlat = Math.abs(here.y - drag.from.y) * plot.clientHeight < FLAT || low === high;
    if (start < end) select({ ...WHOLE, start, end, ...(isFlat ? {} : { low, high }) });
  }

  function click(here) {
    const holds = ({ start, end, low, high }) =>
      Math.abs(here.x - clamp(here.x, xOf(start), xOf(end))) * plot.clientWidth < SLIP && here.y >= yOf(low) && here.y <= yOf(high);
    const [box, event] = [state.boxes.map(extentOf).findLastIndex(holds), listedEvents().find((n) => holds(events[n]))];
    if (box >= 0) selectBox(box);
    else if (event !== undefined) selectEvent(event);
    else if (state.selection && !holds(state.selection)) select(null);
    playback.seek(pointAt(here).time);
  }

  /** One of two fingers has moved: the picture stays under both, along each axis on which they are well apart. */
  function pinch(was, here, other) {
    const factor = (axis, pixels) => {
      const [before, after] = [was, here].map((finger) => Math.abs(finger[axis] - other[axis]) * pixels);
      return Math.min(before, after) > 40 ? after / before : 1;
    };
    zoomTime(factor("x", plot.clientWidth), (was.x + other.x) / 2);
    zoomFrequency(factor("y", plot.clientHeight), (was.y + other.y) / 2);
    pan((was.x - here.x) / 2, (was.y - here.y) / 2);
  }

  const figure = $("#viewer");
  figure.onpointerdown = (event) => {
    if (event.button) return;
    const from = placeOf(event);
    figure.setPointerCapture(event.pointerId);
    fingers.set(event.pointerId, from);
    if (drag?.hasMoved) change(drag.before); // that was the first finger of a pinch
    const pans = event.shiftKey || !plot.contains(event.target);
    const { selection, box, boxes, loop } = state;
    drag = fingers.size > 1 ? null : { from, pans, edge: edgeAt(from), before: { selection, box, boxes, loop } };
    plot.classList.add("dragged");
  };
  figure.onpointermove = (event) => {
    const [was, here] = [fingers.get(event.pointerId), placeOf(event)];
    const { time, hz } = pointAt(here);
    $("#under-pointer").textContent = `${clock(time)} · ${hz} Hz`;
    if (!was) return void (plot.dataset.edge = edgeAt(here));
    fingers.set(event.pointerId, here);
    if (fingers.size === 2) return pinch(was, here, [...fingers.values()].find((finger) => finger !== here));
    if (!drag) return;
    drag.hasMoved ||= Math.hypot((here.x - drag.from.x) * plot.clientWidth, (here.y - drag.from.y) * plot.clientHeight) > SLIP;
    if (drag.pans) pan(was.x - here.x, was.y - here.y);
    else if (drag.hasMoved) dragTo(here);
  };
  figure.onpointerup = figure.onpointercancel = (event) => {
    fingers.delete(event.pointerId);
    plot.classList.remove("dragged");
    if (drag && !drag.pans && event.type === "pointerup") {
      if (!drag.hasMoved) click(drag.from);
      else if (state.selection && !playback.isPlaying) playback.seek(state.selection.start);
    }
    drag = null;
  };
  figure.onwheel = (event) => {
    const [{ x, y }, { deltaX, deltaY }] = [placeOf(event), event];
    const factor = 2 ** (-clamp(deltaY, -WHEEL_PIXELS, WHEEL_PIXELS) / WHEEL_PIXELS);
    if (event.altKey || x < 0) zoomFrequency(factor, clamp(y, 0, 1));
    else if (event.ctrlKey || event.metaKey || y < 0) zoomTime(factor, x);
    else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) pan((deltaX || deltaY) / plot.clientWidth, 0);
    else return;
    event.preventDefault();
  };
}
