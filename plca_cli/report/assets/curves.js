// The curves beside each stem, from the bytes that curves.py packs.

/** Add a curve through values from 0 to 255, one unit apart, closed beyond the plot's edges. */
function addCurve(svg, kind, values) {
  const path = document.createElementNS(svg.namespaceURI, "path");
  const points = [values[0], ...values, values.at(-1)].map((value, i) => `${i - 1},${255 - value}`);
  path.setAttribute("d", `M-1,270 ${points.join(" ")} ${values.length},270`);
  path.classList.add(kind);
  svg.append(path);
}

function drawSpectra(svg, { mean, atoms }) {
  const values = unpack(mean);
  svg.setAttribute("viewBox", `0 -8 ${values.length - 1} 263`);
  for (const atom of atoms) addCurve(svg, "atom", unpack(atom));
  addCurve(svg, "mean", values);
}

function drawActivation(svg, { activations, duration }, stem) {
  const { start, step } = activations;
  const shares = unpack(activations.shares[stem]);
  const totals = unpack(activations.totals);
  svg.setAttribute("viewBox", `${-start / step - 0.5} 0 ${duration / step} 255`);
  addCurve(svg, "share", shares);
  addCurve(svg, "level", shares.map((share, i) => Math.round((share * totals[i]) / 255)));
}

function setUpCurves() {
  $$(".stem").forEach((row, stem) => {
    drawSpectra($(".spectrum", row), data.spectra[stem]);
    drawActivation($(".activation", row), data, stem);
  });
  new ResizeObserver(() => {
    const [times, frequencies] = [$$("main .across.time"), $$("main .across.hz")];
    const widths = new Map([...times, ...frequencies].map((axis) => [axis, axis.clientWidth]));
    for (const axis of times) drawTicks(axis, timeTicks(WHOLE, widths.get(axis)));
    for (const axis of frequencies) drawTicks(axis, frequencyTicks(WHOLE, widths.get(axis), 36));
  }).observe($("#stems .row"));
}
