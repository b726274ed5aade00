// The keyboard. The page lists these keys in its footer.

const SKIP_SECONDS = 5;
const TOGGLES = "button, select, summary, [type=checkbox]"; // what Space works, when the keyboard has led to it

function setUpKeys() {
  const click = (selector) => () => $(selector)?.click();
  const anywhere = {
    " ": () => playback.toggle(),
    ArrowLeft: ({ shiftKey }) => step(shiftKey ? -fineStep() : -SKIP_SECONDS),
    ArrowRight: ({ shiftKey }) => step(shiftKey ? fineStep() : SKIP_SECONDS),
    "+": click("#time-in"),
    "=": click("#time-in"),
    "-": click("#time-out"),
    0: click("#whole"),
    z: click("#zoom-to"),
    i: () => markEdge("start", +playback.time.toFixed(3)),
    o: () => markEdge("end", +playback.time.toFixed(3)),
    l: click("#loop"),
    b: click("#keep"),
    n: click("#next-event"),
    p: click("#previous-event"),
    t: () => $("#now").focus(),
    Escape: () => select(null),
    ...Object.fromEntries([1, 2, 3].map((number) => [number, click(`#versions :nth-child(${number})`)])),
  };
  const onPlot = {
    ArrowUp: ({ shiftKey }) => (shiftKey ? zoomFrequency(2) : pan(0, 0.25)),
    ArrowDown: ({ shiftKey }) => (shiftKey ? zoomFrequency(1 / 2) : pan(0, -0.25)),
    PageUp: () => pan(-0.9, 0),
    PageDown: () => pan(0.9, 0),
    Delete: () => state.box !== null && removeBox(state.box),
  };
  let isPointing = false; // the focus is where a click left it, and Space must not repeat that click

  /** Whether the focused control has a use of its own for this key. */
  function belongsTo(target, key) {
    // Space is typed only after other letters. Elsewhere it plays, instead of wiping what is selected.
    const isWithinWords = !target.matches(".time") && target.selectionStart > 0 && target.selectionStart === target.selectionEnd;
    if (target.type === "text") return key !== " " || isWithinWords;
    if (key === " ") return !isPointing && target.matches(TOGGLES);
    return target.matches(key.startsWith("Arrow") ? ".fader input, #brightness, select" : "select");
  }

  addEventListener("pointerdown", () => (isPointing = true), true);
  document.onkeydown = (event) => {
    const { target } = event;
    const key = event.key?.length === 1 ? event.key.toLowerCase() : event.key; // a choice from a list of names has none
    if (key === "Tab") isPointing = false;
    if (event.altKey || event.ctrlKey || event.metaKey || event.isComposing) return;
    if (target.type === "text" && (key === "Enter" || key === "Escape")) {
      target.blur(); // which hands the keys back to the page
      return;
    }
    const action = (target.matches("#viewer .plot") && onPlot[key]) || anywhere[key];
    if (!action || belongsTo(target, key)) return;
    event.preventDefault();
    if (key !== " " || !event.repeat) action(event);
  };
  // A browser works a button or a tick when Space comes up.
  document.onkeyup = (event) => void (event.key === " " && isPointing && event.preventDefault());
}
