// Each part of the page, for the runs that have it.

setUpTransport();
setUpView();
setUpSpectrogram();
setUpGestures();
setUpSelection();
setUpBoxes();
setUpPointing();
setUpMixer();
setUpCurves();
setUpKeys();
if ($("#lock")) setUpLocking();
if (events.length) setUpEvents();
if (data.regrouping) setUpGroups();

// What scrolls into view must not come to lie under the spectrogram.
new ResizeObserver(() => (document.documentElement.style.scrollPaddingTop = `${$("#deck").offsetHeight + 8}px`)).observe($("#deck"));
