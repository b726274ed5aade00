// All that the user has set. It outlives a reload, and each part of the page watches the keys that it shows.

/** A region, which is what the view, the selection, a box and an event all are. Infinity would not survive JSON. */
const WHOLE = { start: 0, end: data.duration, low: data.lowHz, high: data.highHz };
const MEMORY_KEY = `plca ${location.pathname} ${data.run}`;

const state = {
  time: 0,
  view: WHOLE,
  brightness: 0,
  selection: null,
  loop: false,
  boxes: [], // regions, each with a name and a use
  box: null, // the number of the one that is selected
  event: null,
  solos: [],
  mutes: [],
  gains: data.stems.map(() => 0),
  groups: ["group-1", "group-2"].map((name) => ({ name, stems: [] })),
  ...withStorage((storage) => JSON.parse(storage.getItem(MEMORY_KEY))),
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

addEventListener("pagehide", () => saving && save());
