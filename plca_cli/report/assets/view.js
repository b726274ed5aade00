// Which part of the spectrogram is in sight. A place in it is a fraction: x from the left, y from the bottom.

const FEWEST_COLUMNS = 12;
const NARROWEST = Math.log(1.15); // of the frequency axis
const CONTEXT = 0.15; // of a region's size, on each side, when it is zoomed to

const xOf = (time, { start, end } = state.view) => (time - start) / (end - start);
const yOf = (hz, { low, high } = state.view) => Math.log(Math.max(hz, 1) / low) / Math.log(high / low);
const timeAt = (x, { start, end } = state.view) => start + x * (end - start);
const hzAt = (y, { low, high } = state.view) => low * (high / low) ** y;

/** A stretch of about this middle and size that lies between `first` and `last`. */
function fitted(from, to, least, first, last) {
  const size = Math.min(Math.max(to - from, least), last - first);
  const start = clamp((from + to - size) / 2, first, last - size);
  return [start, start + size];
}

function look(region) {
  const { start, end, low, high } = { ...state.view, ...region };
  const times = fitted(start, end, FEWEST_COLUMNS * data.spectrogram.step, 0, data.duration);
  const logs = fitted(Math.log(low), Math.log(high), NARROWEST, Math.log(WHOLE.low), Math.log(WHOLE.high));
  change({ view: { start: times[0], end: times[1], low: Math.exp(logs[0]), high: Math.exp(logs[1]) } });
}

/** By default about the playhead, if that is in sight. */
function zoomTime(factor, x = xOf(state.time) >= 0 && xOf(state.time) <= 1 ? xOf(state.time) : 0.5) {
  factor = Math.min(factor, Math.max(1, (state.view.end - state.view.start) / FEWEST_COLUMNS / data.spectrogram.step));
  look({ start: timeAt(x - x / factor), end: timeAt(x + (1 - x) / factor) });
}

/** By default about the selection. */
function zoomFrequency(factor, y) {
  y ??= state.selection ? clamp(yOf(Math.sqrt(state.selection.low * state.selection.high)), 0, 1) : 0.5;
  factor = Math.min(factor, Math.max(1, Math.log(state.view.high / state.view.low) / NARROWEST));
  look({ low: hzAt(y - y / factor), high: hzAt(y + (1 - y) / factor) });
}

function pan(x, y) {
  look({ start: timeAt(x), end: timeAt(1 + x), low: hzAt(y), high: hzAt(1 + y) });
}

function zoomTo(region) {
  const [start, end] = [-CONTEXT, 1 + CONTEXT].map((x) => timeAt(x, region));
  const [low, high] = [-CONTEXT, 1 + CONTEXT].map((y) => hzAt(y, region));
  look({ start, end, low, high });
}

/** Move the view only if the region is out of sight, and zoom only if it is too small or too large to make out. */
function bringIntoView(region) {
  const [length, shown] = [region.end - region.start, state.view.end - state.view.start];
  const isLegible = length > shown / 100 && length < shown;
  const size = isLegible ? shown : Math.max(8 * length, 4 * FEWEST_COLUMNS * data.spectrogram.step);
  if (!isLegible || xOf(region.start) < 0 || xOf(region.end) > 1) {
    look({ start: timeAt(0.5, region) - size / 2, end: timeAt(0.5, region) + size / 2 });
  }
  if (yOf(region.high) < 0 || yOf(region.low) > 1) look({ low: WHOLE.low, high: WHOLE.high });
}

/** Lay an element over a region of the plot. Far edges are drawn in, since a browser cannot lay out any size. */
function place(element, { start, end, low, high }) {
  const sides = [1 - yOf(high), 1 - xOf(end), yOf(low), xOf(start)];
  element.style.inset = sides.map((side) => percent(clamp(side, -0.1, 1.1))).join(" ");
}

function setUpView() {
  const plot = $("#viewer .plot");
  let lastTime = state.time;

  function showView() {
    drawTicks($("#viewer .across"), timeTicks(state.view, plot.clientWidth));
    drawTicks($("#viewer .up"), frequencyTicks(state.view, plot.clientHeight));
    const [left, right] = [state.view.start, state.view.end].map((time) => xOf(time, WHOLE));
    Object.assign($("#in-sight"), { hidden: right - left > 0.999, style: `left:${percent(left)};width:${percent(right - left)}` });
  }

  /** The view follows a jump, and turns the page as the sound runs off it, but stays where the user has taken it. */
  function followPlayhead() {
    const [was, x] = [xOf(lastTime), xOf(state.time)];
    const hasJumped = Math.abs(state.time - lastTime) > (playback.isPlaying ? 0.5 : 0);
    const isHeld = playback.isPlaying && (playback.once || state.loop || plot.matches(".dragged"));
    lastTime = state.time;
    if (isHeld || (x >= 0 && x <= 1)) return;
    if (hasJumped) pan(x - 0.5, 0);
    else if (was >= 0 && was <= 1) pan(x, 0);
  }

  $("#time-in").onclick = () => zoomTime(2);
  $("#time-out").onclick = () => zoomTime(1 / 2);
  $("#hz-in").onclick = () => zoomFrequency(2);
  $("#hz-out").onclick = () => zoomFrequency(1 / 2);
  $("#whole").onclick = () => look(WHOLE);
  $("#brightness").value = state.brightness;
  $("#brightness").oninput = ({ target }) => change({ brightness: target.valueAsNumber });
  watch(["view"], showView);
  watch(["time"], followPlayhead);
  watch(["time", "view"], () => {
    $(".playhead", plot).style.transform = `translateX(${percent(clamp(xOf(state.time), -1, 2))})`;
  });
  new ResizeObserver(() => change({ view: state.view })).observe(plot);
}
