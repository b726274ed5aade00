// The run's events: marked on the spectrogram, listed, and played one by one.

const EVENTS_A_PAGE = 100;
const EVENT_MARGIN = 0.15; // seconds that are played on each side
const MARK_PIXELS = 7;

const events = (data.events ?? []).map(([stem, start, end, score, low, high, pitch]) => {
  const band = { low: clamp(low ?? 0, WHOLE.low, WHOLE.high), high: clamp(high ?? Infinity, WHOLE.low, WHOLE.high) };
  return { ...WHOLE, ...(band.low < band.high ? band : {}), stem, start, end: Math.min(end, data.duration), score, pitch };
});

function selectEvent(event) {
  select(events[event]);
  change({ event });
}

function playEvent(event) {
  selectEvent(event);
  bringIntoView(events[event]);
  playback.audition(events[event], EVENT_MARGIN);
}

function drawEvents(numbers) {
  const canvas = $("#marks");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const context = Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio }).getContext("2d");
  context.scale(devicePixelRatio, devicePixelRatio);
  for (const { stem, start, end, low, high } of numbers.map((number) => events[number])) {
    if (end < state.view.start || start > state.view.end) continue;
    const [left, right] = [start, end].map((time) => clamp(xOf(time), -1, 2) * width);
    const [top, bottom] = [high, low].map((hz) => (1 - yOf(hz)) * height);
    context.fillStyle = context.strokeStyle = data.stems[stem].colour;
    context.fillRect(left, 0, Math.max(right - left, 2), MARK_PIXELS);
    if (right - left > MARK_PIXELS) context.strokeRect(left, top, right - left, bottom - top);
  }
}

function setUpEvents() {
  const [list, source, order] = [$("#events"), $("#event-source"), $("#event-order")];
  let numbers = []; // of the events that are listed, in their order
  let page = 0;

  function rowOfEvent(number) {
    const { stem, start, end, score, pitch } = events[number];
    const row = copyOf("#event");
    const band = hasBand(events[number]) ? `${hertz(+events[number].low.toPrecision(2))}-${hertz(+events[number].high.toPrecision(2))}Hz` : "";
    const length = end - start < 1 ? `${Math.round(1000 * (end - start))} ms` : `${(end - start).toFixed(1)} s`;
    const cells = [data.stems[stem].name, clock(start, 3), length, pitch || band, score.toFixed(2)];
    cells.forEach((text, i) => (row.children[i].textContent = text));
    row.style = `--stem:${data.stems[stem].colour};--score:${percent(score)}`;
    return Object.assign(row, { value: number, onclick: () => playEvent(number) });
  }

  function turnTo(newPage) {
    page = newPage;
    list.replaceChildren(...numbers.slice(page * EVENTS_A_PAGE, (page + 1) * EVENTS_A_PAGE).map(rowOfEvent));
    list.scrollTop = 0;
    $("#pages").hidden = numbers.length <= EVENTS_A_PAGE;
    $("#pages span").textContent = `${page * EVENTS_A_PAGE + 1} to ${page * EVENTS_A_PAGE + list.children.length} of ${numbers.length}`;
    $("#page-back").disabled = !page;
    $("#page-on").disabled = (page + 1) * EVENTS_A_PAGE >= numbers.length;
    markCurrent();
  }

  /** Tab stops at one row only, and the arrow keys go on from there. */
  function markCurrent() {
    const rows = [...list.children];
    const current = rows.find((row) => row.value === String(state.event));
    for (const row of rows) Object.assign(row, { ariaCurrent: row === current, tabIndex: row === (current ?? rows[0]) ? 0 : -1 });
    if (current) list.scrollTop = clamp(list.scrollTop, current.offsetTop + current.offsetHeight - list.clientHeight, current.offsetTop);
    return current;
  }

  function showCurrent() {
    const [place, hadFocus] = [numbers.indexOf(state.event), list.contains(document.activeElement)];
    if (place >= 0 && Math.floor(place / EVENTS_A_PAGE) !== page) turnTo(Math.floor(place / EVENTS_A_PAGE));
    const current = markCurrent();
    if (hadFocus) current?.focus({ preventScroll: true });
  }

  function showList() {
    numbers = [...events.keys()].filter((number) => !source.value || events[number].stem === Number(source.value));
    if (order.value) numbers.sort((a, b) => order.value * (events[a].score - events[b].score));
    turnTo(0);
    drawEvents(numbers);
  }

  /** In order of time, go on from the playhead once that has been moved away from the current event. */
  function go(direction) {
    const [place, current] = [numbers.indexOf(state.event), events[state.event]];
    const isAway = place < 0 || Math.abs(state.time - clamp(state.time, current.start, current.end)) > 2 * EVENT_MARGIN;
    const byTime = () =>
      direction > 0 ? numbers.find((n) => events[n].start >= state.time) : numbers.findLast((n) => events[n].start < state.time);
    const number = isAway && !order.value ? byTime() : numbers[place + direction];
    if (number !== undefined) playEvent(number);
  }

  source.onchange = order.onchange = showList;
  $("#next-event").onclick = () => go(1);
  $("#previous-event").onclick = () => go(-1);
  $("#page-back").onclick = () => turnTo(page - 1);
  $("#page-on").onclick = () => turnTo(page + 1);
  list.onkeydown = (event) => {
    const direction = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const number = direction && numbers[numbers.indexOf(Number(event.target.value)) + direction];
    if (direction) event.preventDefault();
    if (number !== undefined) playEvent(number);
  };
  showList();
  watch(["event"], showCurrent);
  watch(["view"], () => drawEvents(numbers));
}
