// The boxes: selections that were kept, each with a name and a use. pointing.js makes commands of them.

const BOXES_LISTED = 100;

const editedBoxes = (number, edits) => state.boxes.with(number, { ...state.boxes[number], ...edits });
const rangeOf = ({ start, end }) => `${clock(start)}-${clock(end)}`;
const isNamed = ({ use }) => use === "example" || use === "label";

/** An example, like a sample of noise, takes every frequency, whatever was drawn. */
const extentOf = (box) => (box.use === "label" || box.use === "repair" ? box : { ...box, low: WHOLE.low, high: WHOLE.high });

function selectBox(box) {
  select(extentOf(state.boxes[box]), { box });
}

function removeBox(number) {
  // What was removed stays selected, so that keeping it again undoes a slip.
  change({ boxes: state.boxes.toSpliced(number, 1), selection: regionOf(state.boxes[number]), box: null });
}

/** A run of boxes is mostly of one sound, so each starts as the last was. */
function keepSelection() {
  const first = { name: "sound", use: data.shell?.verb === "denoise" ? "noise" : "example" };
  const { name, use } = state.boxes.at(-1) ?? first;
  const event = events[state.event];
  const eventsName = event?.start === state.selection.start && data.stems[event.stem].name;
  change({ boxes: [...state.boxes, { ...state.selection, name: eventsName || name, use }] });
  selectBox(state.boxes.length - 1);
}

function setUpBoxes() {
  const list = $("#boxes");
  let first = 0; // the number of the first box in the list

  function addRow(place) {
    const row = list.appendChild(copyOf("#box"));
    $(".name", row).oninput = ({ target }) => change({ boxes: editedBoxes(first + place, { name: target.value }) });
    $("select", row).onchange = ({ target }) => {
      change({ boxes: editedBoxes(first + place, { use: target.value }) });
      selectBox(first + place);
    };
    $(".where", row).onclick = () => {
      selectBox(first + place);
      bringIntoView(state.selection);
      playback.audition(state.selection);
    };
    $(".remove", row).onclick = () => removeBox(first + place);
    return row;
  }

  function showList() {
    const count = state.boxes.length;
    first = BOXES_LISTED * Math.floor(clamp(state.box ?? first, 0, Math.max(count - 1, 0)) / BOXES_LISTED);
    const boxes = state.boxes.slice(first, first + BOXES_LISTED);
    for (const row of [...list.children].slice(boxes.length)) row.remove();
    boxes.forEach((box, place) => {
      const row = list.children[place] ?? addRow(place);
      row.ariaCurrent = first + place === state.box;
      $(".name", row).value = box.name;
      $("select", row).value = box.use;
      const where = [rangeOf(box), bandOf(extentOf(box))].filter(Boolean).join(" · ");
      Object.assign($(".where", row), { textContent: where, title: `Show and play ${where}` });
    });
    const textContent = `Boxes ${first + 1} to ${first + boxes.length} of ${count}. To list another, click it on the spectrogram.`;
    Object.assign($("#more-boxes"), { hidden: boxes.length === count, textContent });
    const names = new Set([...data.stems.filter(({ components }) => !components), ...state.boxes].map(({ name }) => name));
    $("#names").replaceChildren(...[...names].filter((name) => !objection(name)).map((value) => make("option", { value })));
  }

  $("#keep").onclick = () => {
    keepSelection();
    rename(list.lastChild);
  };
  watch(["boxes", "box"], showList);
  watch(["box"], () => state.box !== null && reveal(list, list.children[state.box - first]));
}
