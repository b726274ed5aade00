// From a stem's File to a function that reads any run of its samples as an AudioBuffer.

const MOST_DECODED_BYTES = 1e9; // browsers decode a compressed file only as a whole

async function stemReader(file, context, stems) {
  const newBuffer = (length) => context.createBuffer(data.channels, length, data.rate);
  if (/\.wav$/i.test(file.name)) return wavReader(file, newBuffer);
  if (4 * data.duration * data.rate * data.channels * stems > MOST_DECODED_BYTES) {
    throw new Error("at this length they must be WAV files");
  }
  const whole = await context.decodeAudioData(await file.arrayBuffer());
  return async (first, count) => {
    const buffer = newBuffer(count);
    for (let channel = 0; channel < Math.min(data.channels, whole.numberOfChannels); channel++) {
      buffer.copyToChannel(whole.getChannelData(channel).subarray(first, first + count), channel);
    }
    return buffer;
  };
}

/** For plca's own WAV and RF64 files: floats, or integers of 16 or 24 bits. */
async function wavReader(file, newBuffer) {
  const viewOf = async (start, length) => new DataView(await file.slice(start, start + length).arrayBuffer());
  let [start, width] = [12, 0];
  for (let name; name !== "data"; ) {
    const chunk = await viewOf(start, 24);
    name = new TextDecoder().decode(chunk.buffer.slice(0, 4));
    if (name === "fmt ") width = chunk.getUint16(22, true) / 8;
    start += 8 + (name === "data" ? 0 : 2 * Math.ceil(chunk.getUint32(4, true) / 2));
  }
  const sampleAt = {
    2: (view, at) => view.getInt16(at, true) / 2 ** 15,
    3: (view, at) => (256 * view.getInt16(at + 1, true) + view.getUint8(at)) / 2 ** 23,
    4: (view, at) => view.getFloat32(at, true),
  }[width];
  const frame = width * data.channels;
  return async (first, count) => {
    const [view, buffer] = [await viewOf(start + first * frame, count * frame), newBuffer(count)];
    for (let channel = 0; channel < data.channels; channel++) {
      const samples = buffer.getChannelData(channel);
      for (let i = 0; i < count; i++) samples[i] = sampleAt(view, i * frame + channel * width);
    }
    return buffer;
  };
}
