// The transport's controls, and the playheads.

const FINE_STEPS = 100; // across the view
const FRAME_MS = 33; // drawing any oftener would take from the sound on a busy machine

function step(seconds) {
  playback.seek(playback.time + seconds);
}

/** A round step that suits the zoom. */
function fineStep() {
  return clamp(roundStep((state.view.end - state.view.start) / FINE_STEPS / 2), 0.001, 1);
}

/** Calls `use` with what was typed, or marks the field if `parse` makes nothing of it. */
function onTyped(field, parse, use) {
  field.onchange = () => {
    const value = parse(field.value);
    field.setAttribute("aria-invalid", Number.isNaN(value));
    if (!Number.isNaN(value)) use(value);
  };
}

function setUpTransport() {
  const [play, now, position, playheads] = [$("#play"), $("#now"), $("#position"), $$(".timed .playhead")];
  let nextFrame, isTyping;

  function showTime() {
    const text = clock(state.time, 3);
    if (!isTyping) Object.assign(now, { value: text, ariaInvalid: false });
    Object.assign(position, { value: state.time, ariaValueText: text });
    play.setAttribute("aria-label", playback.isPlaying ? "Pause" : "Play");
    for (const playhead of playheads) playhead.style.transform = `translateX(${percent(state.time / data.duration)})`;
    clearTimeout(nextFrame);
    if (playback.isPlaying) nextFrame = setTimeout(() => change({ time: playback.time }), FRAME_MS);
  }

  let looped = null;
  function followLoop() {
    const loop = state.loop ? state.selection : null;
    const hasChanged = loop?.start !== looped?.start || loop?.end !== looped?.end;
    looped = loop;
    press($("#loop"), state.loop);
    $("#loop").disabled = !state.selection;
    if (hasChanged && playback.isPlaying) playback.play(Math.max(playback.time, loop?.start ?? 0));
  }

  play.onclick = () => playback.toggle();
  $("#back").onclick = () => step(-fineStep());
  $("#forward").onclick = () => step(fineStep());
  $("#loop").onclick = () => {
    change({ loop: !state.loop });
    if (state.loop && !playback.isPlaying) playback.play(state.selection.start);
  };
  position.oninput = () => playback.seek(position.valueAsNumber);
  now.onfocus = () => {
    isTyping = true;
    now.select();
  };
  now.oninput = () => (isTyping = true);
  now.onblur = () => {
    isTyping = false;
    showTime();
  };
  onTyped(now, parseTime, (time) => {
    isTyping = false;
    playback.seek(time);
  });
  for (const plot of $$(".timed")) {
    plot.onclick = ({ clientX }) => {
      const { left, width } = plot.getBoundingClientRect();
      playback.seek(((clientX - left) / width) * data.duration);
    };
  }
  for (const [action, handler] of Object.entries({ play: () => playback.play(), pause: () => playback.pause() })) {
    navigator.mediaSession?.setActionHandler(action, handler);
  }
  watch(["time"], showTime);
  watch(["loop", "selection"], followLoop);
}
