// Each part of the page, for the runs that have it.

setUpTransport();
setUpView();
setUpSpectrogram();
setUpMarks();
setUpGestures();
setUpSelection();
setUpBoxes();
setUpPointing();
setUpMixer();
setUpCurves();
setUpKeys();
$("#start-over").onclick = () => confirm("Forget the boxes, groups and faders set on this page?") && startOver();
if ($("#lock")) setUpLocking();
if (events.length) setUpEvents();
if (data.regrouping) setUpGroups();

// A repair opens on its first range, since all else is as it was.
if (data.during.length && !remembered) {
  const box = state.boxes.findIndex(({ use }) => use === "repair");
  box < 0 ? select({ ...WHOLE, start: data.during[0][0], end: data.during[0][1] }) : selectBox(box);
  bringIntoView(state.selection);
}

// What scrolls into view must not come to lie under the spectrogram.
new ResizeObserver(() => {
  document.documentElement.style.scrollPaddingTop = `${($("#deck").offsetHeight || $("#stage").offsetHeight) + 8}px`;
}).observe($("#stage"));
