// All that the user has set. It outlives a reload, and each part of the page watches the keys that it shows.

/** A region, which is what the view, the selection, a box and an event all are. Infinity would not survive JSON. */
const WHOLE = { start: 0, end: data.duration, low: data.lowHz, high: data.highHz };
const OFF = -40; // decibels: the foot of a fader
const MEMORY_KEY = `plca ${location.pathname} ${data.run} ${data.events?.length} ${data.gains}`;
const remembered = withStorage((storage) => JSON.parse(storage.getItem(MEMORY_KEY)));

const state = {
  time: data.during[0]?.[0] ?? 0,
  view: WHOLE,
  brightness: 0,
  selection: null,
  loop: false,
  boxes: data.boxes.map((box) => ({ ...box, low: Math.max(box.low, WHOLE.low) })), // regions with a name and a use
  box: null, // the number of the one that is selected
  findsEvents: Boolean(data.events),
  event: null,
  eventSource: "",
  eventOrder: "",
  solos: [],
  mutes: [],
  gains: data.gains.map((gain) => (gain === "off" ? OFF : Math.max(gain, OFF))),
  groups: ["group-1", "group-2"].map((name) => ({ name, stems: [] })),
  ...remembered,
};
const watchers = [];
let saving;

/** A browser may refuse storage, and the page then works without. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function save() {
  saving = clearTimeout(saving);
  withStorage((storage) => storage.setItem(MEMORY_KEY, JSON.stringify(state)));
}

function change(changes) {
  Object.assign(state, changes);
  for (const { keys, show } of watchers) if (keys.some((key) => key in changes)) show();
  saving ??= setTimeout(save, 500);
}

function watch(keys, show) {
  watchers.push({ keys, show });
  show();
}

function startOver() {
  addEventListener("pagehide", () => withStorage((storage) => storage.removeItem(MEMORY_KEY))); // after the last save
  location.reload();
}

addEventListener("pagehide", () => saving && save());
