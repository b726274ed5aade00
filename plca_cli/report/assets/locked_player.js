// The stems on one clock, sample for sample, from files that the user has handed to the page.

const BLOCK_SECONDS = 0.5;
const AHEAD_SECONDS = 2; // of sound that is queued, which carries a busy machine over its pauses
const LEAD_SECONDS = 0.05;
const FADE_SECONDS = 0.005;

class LockedPlayer {
  #run = null;

  /** `readers` come from stem_readers.js, by the stem's number. */
  constructor(context, readers, listener) {
    Object.assign(this, { context, listener });
    this.stems = [...readers].map(([number, read]) => ({ number, read, fader: new GainNode(context, { gain: 0 }) }));
    for (const { fader } of this.stems) fader.connect(context.destination);
  }

  get time() {
    const now = this.context.currentTime;
    const block = this.#run.blocks.findLast(({ at }) => at <= now);
    return block ? Math.min(block.from + Math.min(now - block.at, block.seconds), data.duration) : this.#run.from;
  }

  hear(volumes) {
    for (const { number, fader } of this.stems) {
      fader.gain.setTargetAtTime(volumes[number], this.context.currentTime, FADE_SECONDS);
    }
  }

  stop() {
    for (const { sources } of this.#run?.blocks ?? []) for (const source of sources) source.stop();
    this.#run = null;
  }

  async play(from, span) {
    this.stop();
    const { context } = this;
    const run = (this.#run = { from, blocks: [] });
    const samples = (seconds) => Math.round(seconds * context.sampleRate);
    context.resume();
    // All in samples: the next to read, the one to stop at, and when on the context's clock the queue runs out.
    let [next, stop, queued] = [samples(from), Math.max(samples(span.end), samples(span.start) + 1), 0];
    while (run === this.#run) {
      const now = samples(context.currentTime);
      if (next >= stop && span.repeats) next = samples(span.start);
      if (next >= stop && now >= queued) return this.listener.stopped(span.end);
      if (next >= stop || queued - now > samples(AHEAD_SECONDS)) {
        await sleep(20);
        continue;
      }
      const count = Math.min(samples(BLOCK_SECONDS), stop - next);
      const buffers = await Promise.all(this.stems.map(({ read }) => read(next, count))).catch(() => null);
      if (run !== this.#run) return;
      if (!buffers) return this.listener.changedOnDisk();
      queued = Math.max(queued, samples(context.currentTime + LEAD_SECONDS));
      this.#queue(buffers, queued / context.sampleRate, next / context.sampleRate);
      [next, queued] = [next + count, queued + count];
    }
  }

  #queue(buffers, at, from) {
    const sources = buffers.map((buffer, i) => {
      const source = new AudioBufferSourceNode(this.context, { buffer });
      source.connect(this.stems[i].fader);
      source.start(at);
      return source;
    });
    const recent = this.#run.blocks.filter((block) => block.at + block.seconds + BLOCK_SECONDS > this.context.currentTime);
    this.#run.blocks = [...recent, { at, from, seconds: buffers[0].duration, sources }];
  }
}
