// The selection: a region to loop, to zoom to, or to keep as a box. While a box is selected, the two change together.

const regionOf = ({ start, end, low, high }) => ({ start, end, low, high });
const hasBand = ({ low, high }) => low > WHOLE.low || high < WHOLE.high;

function bandOf(region) {
  const [scale, unit] = region.low < 1000 ? [1, "Hz"] : [1000, "kHz"];
  return hasBand(region) ? `${[region.low, region.high].map((hz) => +(hz / scale).toPrecision(3)).join("-")} ${unit}` : "";
}

function select(region, { box = null } = {}) {
  change({ selection: region && regionOf(region), box, loop: state.loop && Boolean(region) });
}

function withinWhole(edge, value) {
  return ["start", "end"].includes(edge) ? clamp(value, 0, WHOLE.end) : clamp(value, WHOLE.low, WHOLE.high);
}

/** Move one edge. False if that would leave nothing between it and the opposite one. */
function adjustSelection(edge, value) {
  const selection = { ...(state.selection ?? WHOLE), [edge]: withinWhole(edge, value) };
  if (selection.start >= selection.end || selection.low >= selection.high) return false;
  change({ selection, ...(state.box === null ? {} : { boxes: editedBoxes(state.box, { [edge]: selection[edge] }) }) });
  return true;
}

/** A typed or marked time past the other edge starts a new selection, so that either edge can be given first. */
function markEdge(edge, value) {
  if (adjustSelection(edge, value)) return true;
  const other = { start: "end", end: "start", low: "high", high: "low" }[edge];
  const opened = { ...(state.selection ?? WHOLE), [other]: WHOLE[other], [edge]: withinWhole(edge, value) };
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
