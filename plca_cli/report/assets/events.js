// The run's events: listed, and played one by one.

const EVENTS_A_PAGE = 100;
const EVENT_MARGIN = 0.15; // seconds that are played on each side

const events = (data.events ?? []).map(([stem, start, end, score, low, high, pitch]) => {
  const band = { low: withinWhole("low", low), high: withinWhole("high", high) };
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

/** The numbers of the chosen source's events. */
function listedEvents() {
  return [...events.keys()].filter((number) => !state.eventSource || events[number].stem === Number(state.eventSource));
}

function setUpEvents() {
  const [list, source, order] = [$("#events"), $("#event-source"), $("#event-order")];
  let numbers = []; // of the events that are listed, in their order
  let page = 0;

  function rowOfEvent(number) {
    const { stem, start, end, score, pitch } = events[number];
    const row = copyOf("#event");
    const length = end - start < 1 ? `${Math.round(1000 * (end - start))} ms` : `${(end - start).toFixed(1)} s`;
    const cells = [data.stems[stem].name, clock(start, 3), length, pitch || bandOf(events[number]), score.toFixed(2)];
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
    if (current) reveal(list, current);
    return current;
  }

  function showCurrent() {
    const [place, hadFocus] = [numbers.indexOf(state.event), list.contains(document.activeElement)];
    if (place >= 0 && Math.floor(place / EVENTS_A_PAGE) !== page) turnTo(Math.floor(place / EVENTS_A_PAGE));
    const current = markCurrent();
    if (hadFocus) current?.focus({ preventScroll: true });
  }

  function showList() {
    [source.value, order.value] = [state.eventSource, state.eventOrder];
    numbers = listedEvents();
    if (order.value) numbers.sort((a, b) => order.value * (events[a].score - events[b].score));
    turnTo(0);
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

  source.onchange = order.onchange = () => change({ eventSource: source.value, eventOrder: order.value, event: null });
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
  watch(["eventSource", "eventOrder"], showList);
  watch(["event"], showCurrent);
}
