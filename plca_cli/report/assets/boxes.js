// The boxes: selections that were kept, each with a name and a use. pointing.js makes commands of them.

const editedBoxes = (number, edits) => state.boxes.with(number, { ...state.boxes[number], ...edits });
const rangeOf = ({ start, end }) => `${clock(start)}-${clock(end)}`;
const isNamed = ({ use }) => use === "example" || use === "label";

function selectBox(box) {
  select(state.boxes[box], { box });
}

function setUpBoxes() {
  const list = $("#boxes");

  function addRow(number) {
    const row = list.appendChild(copyOf("#box"));
    $(".name", row).oninput = ({ target }) => change({ boxes: editedBoxes(number, { name: target.value }) });
    $("select", row).onchange = ({ target }) => change({ boxes: editedBoxes(number, { use: target.value }) });
    $(".where", row).onclick = () => {
      selectBox(number);
      bringIntoView(state.selection);
      playback.audition(state.selection);
    };
    $(".remove", row).onclick = () => removeBox(number);
    return row;
  }

  function showList() {
    for (const row of [...list.children].slice(state.boxes.length)) row.remove();
    state.boxes.forEach((box, number) => {
      const row = list.children[number] ?? addRow(number);
      row.ariaCurrent = number === state.box;
      $(".name", row).value = box.name;
      $("select", row).value = box.use;
      $(".where span", row).textContent = rangeOf(box) + (hasBand(box) ? ` · ${hertz(box.low)}-${hertz(box.high)}Hz` : "");
    });
    const names = [...data.stems.map(({ name }) => name), ...state.boxes.map(({ name }) => name.trim())];
    $("#names").replaceChildren(...[...new Set(names)].filter((name) => !objection(name)).map((value) => make("option", { value })));
  }

  function showOnPlot() {
    const drawn = state.boxes.map((box) => {
      const frame = make("div", { className: "box" });
      frame.append(make("span", { textContent: box.name }));
      place(frame, box);
      return frame;
    });
    $("#drawn").replaceChildren(...drawn);
  }

  // A run of boxes is mostly of one sound, so each starts as the last was.
  $("#keep").onclick = () => {
    const { name = "sound", use = data.firstUse } = state.boxes.at(-1) ?? {};
    change({ boxes: [...state.boxes, { ...state.selection, name, use }] });
    selectBox(state.boxes.length - 1);
    rename(list.lastChild);
  };
  watch(["boxes", "box"], showList);
  watch(["boxes", "view"], showOnPlot);
}

function removeBox(number) {
  // What was removed stays selected, so that keeping it again undoes a slip.
  change({ boxes: state.boxes.toSpliced(number, 1), selection: regionOf(state.boxes[number]), box: null });
}
