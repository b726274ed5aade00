// The selection: a region to loop, to zoom to, or to keep as a box. While a box is selected, the two change together.

const regionOf = ({ start, end, low, high }) => ({ start, end, low, high });
const hasBand = ({ low, high }) => low > WHOLE.low || high < WHOLE.high;

function select(region, { box = null } = {}) {
  change({ selection: region && regionOf(region), box, loop: state.loop && Boolean(region) });
}

/** Move one edge. False if that would leave nothing between it and the opposite one. */
function adjustSelection(edge, value) {
  const limits = ["start", "end"].includes(edge) ? [0, data.duration] : [WHOLE.low, WHOLE.high];
  const selection = { ...(state.selection ?? WHOLE), [edge]: clamp(value, ...limits) };
  if (selection.start >= selection.end || selection.low >= selection.high) return false;
  change({ selection, ...(state.box === null ? {} : { boxes: editedBoxes(state.box, selection) }) });
  return true;
}

/** A typed or marked time past the other edge starts a new selection, so that either edge can be given first. */
function markEdge(edge, value) {
  if (adjustSelection(edge, value)) return true;
  const other = { start: "end", end: "start", low: "high", high: "low" }[edge];
  const opened = { ...(state.selection ?? WHOLE), [other]: WHOLE[other], [edge]: value };
  if (opened.start >= opened.end || opened.low >= opened.high) return false;
  select(opened);
  return true;
}

function setUpSelection() {
  const fields = $$("#selection input");

  function showFields() {
    for (const field of fields) {
      const value = state.selection?.[field.name];
      const isTime = field.matches(".time");
      const text = value === undefined || (!isTime && value === WHOLE[field.name]) ? "" : isTime ? clock(value) : Math.round(value);
      Object.assign(field, { value: text, ariaInvalid: false });
    }
    $("#zoom-to").disabled = !state.selection;
    $("#keep").disabled = !state.selection || state.box !== null;
  }

  for (const field of fields) {
    const parse = field.matches(".time") ? parseTime : parseHz;
    onTyped(
      field,
      (text) => (text.trim() ? parse(text) : WHOLE[field.name]),
      (value) => (field.ariaInvalid = !markEdge(field.name, value)),
    );
  }
  $("#zoom-to").onclick = () => zoomTo(state.selection);
  watch(["selection"], showFields);
  watch(["selection", "view"], () => {
    $("#selected").hidden = !state.selection;
    if (state.selection) place($("#selected"), state.selection);
  });
}
