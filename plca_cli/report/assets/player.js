// The stems on one clock. A page on file:// may play the files beside it but not read them, which rules out Web Audio:
// each stem is a media element of its own, steered towards the others.

const IN_STEP = 0.003; // seconds apart
const RAGGED = 0.012;
const LOST = 0.15;
const NUDGE = 0.01; // of the speed
const RETRIES = 2; // a ragged start is quicker to repeat than to steer straight
const STEERING_MS = 100;
const STUCK_POLLS = 100; // of 10 ms
const INAUDIBLE = 1e-9; // Chromium moves a track that is quite silent to another clock

class Player {
  playing = false;
  #tracks = new Map(); // by the stem's number
  #starts = 0; // so that a start that was overtaken by another gives way
  #steering;
  #retries = 0;

  constructor(urls, { onChange, onMissing }) {
    this.onChange = onChange;
    urls.forEach((url, stem) => {
      if (!url) return;
      // With only its metadata preloaded, Chromium may never finish a track's first seek.
      const track = Object.assign(new Audio(url), { preload: "auto", preservesPitch: false });
      track.onended = () => this.pause();
      track.onerror = () => {
        this.#tracks.delete(stem);
        if (!this.#tracks.size) this.pause();
        onMissing(stem);
      };
      this.#tracks.set(stem, document.body.appendChild(track));
    });
  }

  get #all() {
    return [...this.#tracks.values()];
  }

  get time() {
    return this.#all[0]?.currentTime ?? 0;
  }

  toggle() {
    if (this.playing) return this.pause();
    this.playing = this.#tracks.size > 0;
    this.seek(this.#all.some((track) => track.ended) ? 0 : this.time);
  }

  pause() {
    this.playing = false;
    this.#halt();
    this.onChange();
  }

  /** Every track waits until the last is ready. */
  async seek(time, retries = RETRIES) {
    this.#retries = retries;
    const start = this.#halt();
    for (const track of this.#all) Object.assign(track, { currentTime: time, playbackRate: 1 });
    this.onChange();
    const waiting = (track) => track.seeking || track.readyState < track.HAVE_CURRENT_DATA;
    for (let polls = 0; this.playing && start === this.#starts && this.#all.some(waiting); polls++) {
      for (const track of polls === STUCK_POLLS ? this.#all.filter(waiting) : []) {
        track.load(); // a seek made while the track was still loading can hang, and only this frees it
        track.currentTime = time;
      }
      await new Promise((resume) => setTimeout(resume, 10));
    }
    if (!this.playing || start !== this.#starts) return;
    if (this.#all.some((track) => track.ended)) return this.pause();
    // A start is refused when a pause overtakes it, or for a broken file, which `onerror` reports.
    for (const track of this.#all) track.play().catch(() => {});
    this.#steering = setInterval(() => this.#steer(), STEERING_MS);
  }

  hear(audible) {
    for (const [stem, track] of this.#tracks) track.volume = audible[stem] ? 1 : INAUDIBLE;
  }

  #halt() {
    clearInterval(this.#steering);
    for (const track of this.#all) track.pause();
    return ++this.#starts;
  }

  #steer() {
    const tracks = this.#all;
    const times = tracks.map((track) => track.currentTime);
    const median = [...times].sort((a, b) => a - b)[times.length >> 1];
    if (this.#retries && Math.max(...times) - Math.min(...times) > RAGGED) return this.seek(median, this.#retries - 1);
    tracks.forEach((track, i) => {
      const ahead = times[i] - median;
      if (Math.abs(ahead) > LOST && !track.seeking) track.currentTime = median;
      else track.playbackRate = Math.abs(ahead) < IN_STEP ? 1 : 1 - Math.sign(ahead) * NUDGE;
    });
  }
}
