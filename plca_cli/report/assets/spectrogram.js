// Painting the tiles: each cell blends the colours of its stems, as loud as the mixer has them.

const BACKDROP = [11, 13, 22];
const ABSENT = [84, 84, 84];
const RANGE_DB = 66;
const STEP_DB = 10 * Math.log10(Math.SQRT2);
const MOST_LIFT_DB = 30; // a quiet stretch is brightened by up to this

/** Returns a function from a tile's column to its rows' red, green and blue. `top` is the step that is brightest. */
function columnPainter(top) {
  const { layers, hz } = data.spectrogram;
  const rows = hz.length;
  const hasOwners = data.stems.length > layers;
  const weights = data.stems.map((_, stem) => amplitudeOf(stem) ** 2);
  const colours = data.stems.flatMap(({ colour }, stem) =>
    isAbsent(stem) ? ABSENT : [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16)),
  );
  const energies = Float64Array.from({ length: 256 }, (_, step) => step && 2 ** (step / 2));
  const rgb = new Float32Array(3 * rows);

  return ({ values, stride, floor }, column) => {
    const lift = (floor - top) * STEP_DB + state.brightness;
    for (let row = 0; row < rows; row++) {
      let [total, red, green, blue] = [0, 0, 0, 0];
      for (let layer = 0, at = column * stride + row; layer < layers; layer++, at += rows) {
        const stem = hasOwners ? values[at + layers * rows] : layer;
        const energy = weights[stem] * energies[values[at]];
        total += energy;
        red += energy * colours[3 * stem];
        green += energy * colours[3 * stem + 1];
        blue += energy * colours[3 * stem + 2];
      }
      const level = total && clamp(1 + (10 * Math.log10(total) + lift) / RANGE_DB, 0, 1.05);
      const strength = Math.min(1, 1.45 * level * level);
      const glare = 2.2 * Math.max(0, level - 0.82);
      const [own, ground] = [((1 - glare) * strength) / (total || 1), (1 - glare) * (1 - strength)];
      rgb[3 * row] = own * red + ground * BACKDROP[0] + 255 * glare;
      rgb[3 * row + 1] = own * green + ground * BACKDROP[1] + 255 * glare;
      rgb[3 * row + 2] = own * blue + ground * BACKDROP[2] + 255 * glare;
    }
    return rgb;
  };
}

/** The row, with a fraction, at which a frequency lies. */
function rowOf(frequency) {
  const { hz } = data.spectrogram;
  const above = hz.findIndex((centre) => centre > frequency);
  if (above <= 0) return above ? hz.length - 1 : 0;
  return above - (hz[above] - frequency) / (hz[above] - hz[above - 1]);
}

/** An image with a pixel for each column. A line of it blends two rows, or keeps the brightest of several. */
function imageOf({ tiles, skip, count }, view, height) {
  const { columns, levels } = data.spectrogram;
  const loudest = levels.at(-1).tiles[0].peak;
  const paint = columnPainter(Math.max(loudest - MOST_LIFT_DB / STEP_DB, ...tiles.map(({ peak }) => peak)));
  const edges = Array.from({ length: height + 1 }, (_, line) => rowOf(hzAt(1 - line / height, view)));
  const image = new ImageData(count, height);
  const pixels = image.data.fill(255);
  for (let x = 0; x < count; x++) {
    const rgb = paint(tiles[Math.floor((skip + x) / columns)], (skip + x) % columns);
    for (let line = 0; line < height; line++) {
      const [top, bottom] = [edges[line], edges[line + 1]];
      const middle = (top + bottom) / 2;
      const [below, above] = [3 * Math.floor(middle), 3 * Math.ceil(middle)];
      for (let c = 0; c < 3; c++) {
        let value = rgb[below + c] + (middle % 1) * (rgb[above + c] - rgb[below + c]);
        for (let row = Math.ceil(bottom); row < top; row++) value = Math.max(value, rgb[3 * row + c]);
        pixels[4 * (line * count + x) + c] = value;
      }
    }
  }
  return image;
}

function setUpSpectrogram() {
  const canvas = $("#spectrogram");
  let isStale;

  async function paint() {
    const [view, width, height] = [state.view, canvas.clientWidth || 1, canvas.clientHeight || 1];
    const columns = await columnsIn(view, width);
    const strip = make("canvas", { width: columns.count, height });
    strip.getContext("2d").putImageData(imageOf(columns, view, height), 0, 0);
    const scale = width / (columns.right - columns.left);
    Object.assign(canvas, { width, height });
    canvas.getContext("2d").drawImage(strip, -columns.left * scale, 0, columns.count * scale, height);
  }

  // Changes that come while it paints are drawn together afterwards.
  watch(["view", "brightness", "solos", "mutes", "gains"], async () => {
    isStale = true;
    if (canvas.ariaBusy === "true") return;
    canvas.ariaBusy = true;
    while (isStale) {
      await new Promise(requestAnimationFrame);
      isStale = false;
      await paint();
    }
    canvas.ariaBusy = false;
  });
}
