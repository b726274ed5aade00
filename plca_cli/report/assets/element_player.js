// The stems, each in a media element. A page on disk may play the files beside it but not read them, which rules out
// one clock for all until the user hands them over: see locked_player.js.
//
// Elements that start together stay together, so they are started again when they are found apart. Their speed is never
// touched: in Firefox each change of it shifts the sound against the time that the element reports.

const IN_STEP = 0.012; // seconds apart
const POLL_MS = 10;
const APART_POLLS = 40; // in a row, since one reading can be stale
const STUCK_POLLS = 300;
const BACKING_OFF = 3; // after a new start, so that a busy machine plays on instead of starting again and again
const RECOVERY = 0.999; // in each poll that is well within the tolerance
const INAUDIBLE = 1e-9; // a browser moves a track that is quite silent to another clock

class ElementPlayer {
  #tracks = new Map(); // by the stem's number
  #volumes = [];
  #run = null; // one start: a later one overtakes it
  #tolerance = IN_STEP;

  /** `listener` hears of `stopped`, `resumed` (by a media key), `failed` and `ragged`. */
  constructor(listener) {
    this.listener = listener;
    sounds.forEach(({ url }, stem) => url && this.#open(url, stem));
  }

  #open(url, stem) {
    // With only its metadata preloaded, Chromium may never finish a track's first seek.
    const track = make("audio", { src: url, preload: "auto" });
    let isThere = false;
    track.onprogress = () => (isThere = true);
    track.onvolumechange = () => this.#silence(track, stem);
    track.onpause = () => this.#run?.isSounding && track.paused && !track.ended && this.listener.stopped();
    track.onplay = () => !this.#run && !track.paused && this.listener.resumed();
    track.onerror = () => {
      const fault = faultOf(track.error, isThere);
      if (fault !== "device") this.#tracks.delete(stem);
      this.listener.failed(stem, fault);
    };
    this.#tracks.set(stem, document.body.appendChild(track));
  }

  get #all() {
    return [...this.#tracks.values()];
  }

  get time() {
    const times = this.#all.map((track) => track.currentTime).sort((a, b) => a - b);
    return Math.max(this.#run.from, (this.#run.isSounding && times[times.length >> 1]) || 0);
  }

  hear(volumes) {
    this.#volumes = volumes;
    for (const [stem, track] of this.#tracks) {
      track.volume = volumes[stem] || INAUDIBLE;
      this.#silence(track, stem);
    }
  }

  /** iOS keeps the volume at 1, or puts it back a moment later. */
  #silence(track, stem) {
    track.muted = !this.#volumes[stem] && track.volume > 2 * INAUDIBLE;
  }

  stop() {
    this.#run = null;
    for (const track of this.#all) track.pause();
  }

  /** From `from` to `span.end`, and then again from `span.start` if it `repeats`. */
  async play(from, span) {
    this.stop();
    const run = (this.#run = { from, isSounding: false });
    await this.#cue(run);
    if (run !== this.#run) return;
    // A start is refused when a pause overtakes it, or for a broken file, which `onerror` reports.
    for (const track of this.#all) track.play().catch(({ name }) => name === "NotAllowedError" && this.listener.stopped());
    run.isSounding = true;
    for (let apart = 0; await sleep(POLL_MS), run === this.#run; ) {
      if (!this.#tracks.size) return this.listener.stopped();
      if (this.time >= span.end || this.#all.every((track) => track.ended)) {
        return span.repeats ? this.play(span.start, span) : this.listener.stopped(span.end);
      }
      apart = this.#areApart() ? apart + 1 : 0;
      if (apart > APART_POLLS) {
        if (this.#tolerance > IN_STEP) this.listener.ragged();
        this.#tolerance *= BACKING_OFF;
        return this.play(this.time, span);
      }
    }
  }

  /** Every track waits until the last is ready. */
  async #cue(run) {
    for (const track of this.#all) {
      if (track.readyState < track.HAVE_CURRENT_DATA) {
        track.play().catch(() => {}); // iOS loads nothing until a touch asks it to play
        track.pause();
      }
      track.currentTime = run.from;
    }
    const isWaiting = (track) => track.seeking || track.readyState < track.HAVE_CURRENT_DATA;
    for (let polls = 0, patience = STUCK_POLLS; run === this.#run && this.#all.some(isWaiting); polls++) {
      if (polls === patience) {
        patience *= BACKING_OFF;
        for (const track of this.#all.filter(isWaiting)) {
          track.load(); // a seek made while the track was still loading can hang, and only this frees it
          track.currentTime = run.from;
        }
      }
      await sleep(POLL_MS);
    }
  }

  #areApart() {
    const times = this.#all.map((track) => track.currentTime);
    const spread = Math.max(...times) - Math.min(...times);
    if (spread < this.#tolerance / 2) this.#tolerance = Math.max(IN_STEP, RECOVERY * this.#tolerance);
    return spread > this.#tolerance;
  }
}

/** A missing file and an unknown format have one code. Firefox reads some of the latter; Chromium words the former. */
function faultOf({ code, message }, isThere) {
  if (/MediaSink|AUDIO_RENDERER/.test(message)) return "device";
  const wasNotRead = code === MediaError.MEDIA_ERR_SRC_NOT_SUPPORTED && !isThere;
  return wasNotRead && message && !/DEMUXER|DECODER/.test(message) ? "missing" : "format";
}
