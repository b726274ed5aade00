// Times and frequencies as text, and where an axis has its ticks.

const LONG_STEPS = [15, 30, 60, 120, 300, 600, 900, 1800, 3600];
const TYPED_TIME = /^(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+)$/;
const TYPED_HZ = /^(\d+[.,]?\d*|[.,]\d+)\s*(k?)(hz)?$/i;

/** M:SS or H:MM:SS, as a RANGE takes it. With no `decimals`, as many as it needs. */
function clock(seconds, decimals) {
  const [whole, part] = seconds.toFixed(decimals ?? 4).split(".");
  const two = (number) => String(Math.floor(number) % 60).padStart(2, "0");
  const minutes = whole < 3600 ? Math.floor(whole / 60) : `${Math.floor(whole / 3600)}:${two(whole / 60)}`;
  const places = decimals === undefined ? part.replace(/0+$/, "") : part;
  return `${minutes}:${two(whole)}${places ? `.${places}` : ""}`;
}

/** NaN for what is no time. */
function parseTime(text) {
  const parts = text.trim().replace(",", ".").split(":");
  return TYPED_TIME.test(text.trim()) ? parts.reduce((sum, part) => 60 * sum + Number(part), 0) : NaN;
}

function parseHz(text) {
  const match = TYPED_HZ.exec(text.trim().replace(/,(?=\d{3}\b)/, ""));
  return match ? match[1].replace(",", ".") * (match[2] ? 1000 : 1) : NaN;
}

const hertz = (hz) => (hz < 1000 ? `${+hz.toPrecision(4)}` : `${+(hz / 1000).toPrecision(4)}k`);

/** The first of 1, 2, 5, 10, 20 ... that is at least this. */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].map((multiple) => multiple * power).find((step) => step >= least);
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, i) => (first + i) * step);
}

/** Ticks are pairs of a fraction of the axis and a label. */
function timeTicks({ start, end }, pixels) {
  const least = (end - start) / Math.max(2, pixels / (end < 3600 ? 75 : 100));
  const step = least <= 10 ? roundStep(least) : (LONG_STEPS.find((s) => s >= least) ?? 3600 * roundStep(least / 3600));
  const decimals = Math.max(0, -Math.floor(Math.log10(step) + 1e-9));
  const ticks = multiples(step, start, end).map((time) => [(time - start) / (end - start), clock(time, decimals)]);
  return ticks.filter(([at]) => (1 - at) * pixels > 24);
}

/** On a logarithmic axis: the roundest numbers that have room. */
function frequencyTicks({ low, high }, pixels, room = 24) {
  const at = (hz) => Math.log(hz / low) / Math.log(high / low);
  const decades = [1, 5, 2, 3].flatMap((first) => [1, 2, 3, 4, 5].map((power) => first * 10 ** power));
  const even = high / low < 10 ? multiples(roundStep((high - low) / 8), low, high) : [];
  const chosen = [];
  for (const hz of even.length ? even : decades) {
    const clear = (other, by) => Math.abs(at(hz) - other) * pixels >= by;
    if (hz > low && hz < high && clear(0, 4) && clear(1, 4) && chosen.every((other) => clear(at(other), room))) {
      chosen.push(hz);
    }
  }
  return chosen.map((hz) => [at(hz), hertz(hz)]);
}

function drawTicks(axis, ticks) {
  const side = axis.matches(".up") ? "bottom" : "left";
  axis.replaceChildren(...ticks.map(([at, textContent]) => make("span", { textContent, style: `${side}:${percent(at)}` })));
}
