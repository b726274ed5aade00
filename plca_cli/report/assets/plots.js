// Drawing, from the bytes that pictures.py packs.

const BACKDROP = [11, 13, 22];

function unpack(text) {
  const characters = atob(text);
  const bytes = new Uint8Array(characters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = characters.charCodeAt(i);
  return bytes;
}

/** Returns a function that paints the stems for which its argument holds true. */
function spectrogramPainter(canvas, { spectrogram, stems, duration }) {
  const { rows, layers, range, start, step } = spectrogram;
  const owners = unpack(spectrogram.owners);
  const levels = unpack(spectrogram.levels);
  const cells = levels.length / layers;
  const columns = cells / rows;
  const colours = stems.map(({ colour }) => [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)));
  const energies = Array.from({ length: 256 }, (_, level) => level && 10 ** (((level / 255 - 1) * range) / 10));

  Object.assign(canvas, { width: columns, height: rows });
  Object.assign(canvas.style, { left: `${(100 * start) / duration}%`, width: `${(100 * columns * step) / duration}%` });
  const context = canvas.getContext("2d");
  const image = context.createImageData(columns, rows);

  return (shown) => {
    for (let cell = 0; cell < cells; cell++) {
      const mix = [0, 0, 0];
      let total = 0;
      for (let at = cell; at < levels.length; at += cells) {
        const energy = shown[owners[at]] ? energies[levels[at]] : 0;
        total += energy;
        for (let c = 0; c < 3; c++) mix[c] += energy * colours[owners[at]][c];
      }
      const level = total && Math.max(0, 1 + (10 * Math.log10(total)) / range);
      const strength = Math.min(1, 1.45 * level * level);
      const glare = 2.2 * Math.max(0, level - 0.82);
      const pixel = 4 * ((rows - 1 - (cell % rows)) * columns + Math.floor(cell / rows));
      for (let c = 0; c < 3; c++) {
        const value = BACKDROP[c] + strength * (mix[c] / (total || 1) - BACKDROP[c]);
        image.data[pixel + c] = value + glare * (255 - value);
      }
      image.data[pixel + 3] = 255;
    }
    context.putImageData(image, 0, 0);
  };
}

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
