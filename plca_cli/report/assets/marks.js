// What is drawn over the spectrogram: the events, the boxes, and a shade where --during left the input alone.

const MARK_PIXELS = 7;
const NAME_PIXELS = 24; // the narrowest box that shows its name
const USE_COLOURS = { example: "#ffffff", label: "#ffffff", noise: "#ffd27a", repair: "#8ff0d0" };

function drawMarks() {
  const canvas = $("#marks");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pen = Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio }).getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const isInSight = ({ start, end }) => end >= state.view.start && start <= state.view.end;

  /** Its left, top, width and height. */
  function frameOf({ start, end, low, high }) {
    const [left, right] = [start, end].map((time) => clamp(xOf(time), -1, 2) * width);
    const [top, bottom] = [high, low].map((hz) => (1 - clamp(yOf(hz), -1, 2)) * height);
    return [left, top, Math.max(right - left, 2), bottom - top];
  }

  pen.fillStyle = "#0b0d1670";
  if (data.during.length) pen.fillRect(0, 0, width, height);
  for (const [start, end] of data.during) pen.clearRect(...frameOf({ ...WHOLE, start, end }));

  for (const event of listedEvents().map((number) => events[number]).filter(isInSight)) {
    const [left, top, across, down] = frameOf(event);
    pen.fillStyle = pen.strokeStyle = data.stems[event.stem].colour;
    pen.fillRect(left, 0, across, MARK_PIXELS);
    // The notes of all a score's parts would hide the picture.
    if (across > MARK_PIXELS && (!event.pitch || state.eventSource)) pen.strokeRect(left, top, across, down);
  }

  pen.font = `600 11px ${getComputedStyle(canvas).fontFamily}`;
  pen.setLineDash([4, 3]);
  for (const box of state.boxes.filter(isInSight)) {
    const [left, top, across, down] = frameOf(extentOf(box));
    pen.fillStyle = pen.strokeStyle = USE_COLOURS[box.use];
    pen.strokeRect(left, top, across, down);
    if (across < NAME_PIXELS) continue;
    const [text, x, y] = [(isNamed(box) ? box.name : box.use).slice(0, 24), Math.max(left, 0), Math.max(top - 16, 0)];
    pen.fillRect(x, y, pen.measureText(text).width + 10, 16);
    pen.fillStyle = "#0b0d16";
    pen.fillText(text, x + 5, y + 12);
  }
}

function setUpMarks() {
  watch(["view", "boxes", "eventSource"], drawMarks);
}
