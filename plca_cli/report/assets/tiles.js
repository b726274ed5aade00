// The tiles that tiles.py packs, fetched when they come into sight.

const TILES_KEPT = 24;

const tiles = new Map(); // promises, the one that was wanted longest ago first

function tileAt(level, index) {
  const key = `${level}-${index}`;
  const tile = tiles.get(key) ?? fetchTile(data.spectrogram.levels[level].tiles[index], key);
  tiles.delete(key);
  tiles.set(key, tile);
  if (tiles.size > TILES_KEPT) tiles.delete(tiles.keys().next().value);
  return tile;
}

/** Null if its file is missing. `values` is columns by `stride`: the layers' levels by rows, and then their stems. */
async function fetchTile(packed, key) {
  packed ??= await new Promise((resolve) => {
    const script = make("script", { src: `./${data.spectrogram.folder}/${key}.js` });
    script.onload = script.onerror = () => {
      script.remove();
      resolve(script.tile);
    };
    document.head.append(script);
  });
  if (!packed) return null;
  const inflated = new Blob([unpack(packed.bytes)]).stream().pipeThrough(new DecompressionStream("deflate"));
  const values = new Uint8Array(await new Response(inflated).arrayBuffer());
  const { layers, hz } = data.spectrogram;
  const stride = layers * hz.length * (data.stems.length > layers ? 2 : 1);
  for (let i = stride; i < values.length; i++) values[i] += values[i - stride];
  return { floor: packed.floor, peak: packed.peak, values, stride };
}

/** The columns of a `view`, no more than two to a pixel, from the finest such level whose tiles are all there. */
async function columnsIn({ start, end }, pixels) {
  const { step, pooling, levels, columns, folder } = data.spectrogram;
  for (const [level, { columns: count }] of levels.entries()) {
    const seconds = step * pooling ** level;
    if ((end - start) / seconds > 2 * pixels && level < levels.length - 1) continue;
    // The first frame is centred on time 0. One more column on each side lets the edges blend.
    const [left, right] = [start, end].map((time) => (time + step / 2) / seconds);
    const [first, last] = [left - 1, right + 1].map((column) => clamp(Math.floor(column), 0, count - 1));
    const indices = multiples(1, Math.floor(first / columns), last / columns);
    const found = await Promise.all(indices.map((index) => tileAt(level, index)));
    if (found.every(Boolean)) return { tiles: found, skip: first % columns, count: last - first + 1, left: left - first, right: right - first };
    notify("tiles", `The picture cannot get sharper without the folder “${folder}”. Keep it beside this page.`);
  }
}
