// The stems, each in a media element. A page on disk may play the files beside it but not read them, which rules out
// one clock for all until the user hands them over: see locked_player.js. So as few as possible are heard at once:
// the input stands in for all the stems together.
//
// Silent elements run along, so that a solo is instant, until the browser shows that it cannot keep them all going.
// Those that are heard are started again when they are found apart. Their speed is never touched: in Firefox each
// change of it shifts the sound against the time that the element reports.

const IN_STEP = 0.012; // seconds apart, for tracks that are heard together
const LOST = 1; // seconds apart, which is worth a new start however recent the last
const STALL = 0.2; // seconds lost against the wall clock
const MENDING_MS = 20_000; // between new starts, each of which is a gap in the sound
const FEW_SOUNDS = 2;
const SAME_LENGTH = 0.1; // seconds, by which decoders may differ
const POLL_MS = 15;
const APART_MS = 300; // on end, since one reading can be stale
const STUCK_MS = 3000;
const INAUDIBLE = 1e-9; // a browser moves a track that is quite silent to another clock
const INPUT = sounds.length; // the number of its track

const timesOf = (tracks) => tracks.map((track) => track.currentTime).sort((a, b) => a - b);

class ElementPlayer {
  #tracks = new Map(); // by the sound's number
  #wanted = []; // the sounds' volumes
  #volumes = []; // the tracks'
  #run = null; // one start: a later one overtakes it
  #mendedAt = -Infinity;
  // Only what is heard runs. Firefox reads WAV in tiny packets, and stalls with many tracks.
  #isLean = sounds.length > FEW_SOUNDS && navigator.userAgent.includes("Firefox");

  /** `listener` hears of `stopped`, `resumed` (by a media key), `failed` and `ragged`. */
  constructor(listener) {
    this.listener = listener;
    sounds.forEach(({ url }, number) => url && this.#open(url, number));
    if (data.inputUrl) this.#open(data.inputUrl, INPUT);
  }

  #open(url, number) {
    // With only its metadata preloaded, Chromium may never finish a track's first seek.
    const track = make("audio", { src: url, preload: "auto" });
    let isThere = false;
    track.onprogress = () => (isThere = true);
    track.onloadedmetadata = () => number === INPUT && Math.abs(track.duration - data.duration) > SAME_LENGTH && this.#close(number);
    track.onvolumechange = () => this.#silence(track, number);
    track.onpause = () => this.#run?.isSounding && this.#running.includes(track) && track.paused && !track.ended && this.listener.stopped();
    track.onplay = () => !this.#run && !track.paused && this.listener.resumed();
    track.onerror = () => {
      const fault = faultOf(track.error, isThere);
      if (fault !== "device") this.#close(number);
      if (number !== INPUT) this.listener.failed(number, fault);
    };
    this.#tracks.set(number, document.body.appendChild(track));
  }

  #close(number) {
    this.#tracks.get(number)?.remove();
    this.#tracks.delete(number);
    this.hear(this.#wanted);
  }

  get #all() {
    return [...this.#tracks.values()];
  }

  /** With nothing to hear, one track still keeps the time. */
  get #heard() {
    const heard = [...this.#tracks].filter(([number]) => this.#volumes[number]).map(([, track]) => track);
    return heard.length ? heard : this.#all.slice(0, 1);
  }

  get #running() {
    return this.#run.tracks.filter((track) => track.isConnected);
  }

  get time() {
    const heard = this.#heard.filter((track) => this.#run.tracks.includes(track));
    const times = this.#run.isSounding ? timesOf(heard.length ? heard : this.#running) : [];
    return clamp(times[times.length >> 1] ?? 0, this.#run.from, this.#run.span.end);
  }

  hear(volumes) {
    const time = this.#run && this.time;
    const isWhole = this.#tracks.size > INPUT && volumes.every((volume) => volume === 1);
    [this.#wanted, this.#volumes] = [volumes, isWhole ? [...volumes.map(() => 0), 1] : volumes];
    for (const [number, track] of this.#tracks) {
      track.volume = this.#volumes[number] || INAUDIBLE;
      this.#silence(track, number);
    }
    if (this.#run && !this.#heard.every((track) => this.#run.tracks.includes(track))) this.play(time, this.#run.span);
    else if (this.#run && this.#isLean) this.#shed();
  }

  /** iOS keeps the volume at 1, or puts it back a moment later. */
  #silence(track, number) {
    track.muted = !this.#volumes[number] && track.volume > 2 * INAUDIBLE;
  }

  #shed() {
    [this.#isLean, this.#run.tracks, this.#run.leastLag] = [true, this.#heard, undefined];
    for (const track of this.#all) if (!this.#run.tracks.includes(track)) track.pause();
  }

  stop() {
    this.#run = null;
    for (const track of this.#all) track.pause();
  }

  close() {
    this.stop();
    for (const number of [...this.#tracks.keys()]) this.#close(number);
  }

  /** From `from` to `span.end`, and then again from `span.start` if it `repeats`. */
  async play(from, span) {
    this.stop();
    const run = (this.#run = { from, span, tracks: this.#isLean ? this.#heard : this.#all, isSounding: false });
    await this.#cue(run);
    if (run !== this.#run) return;
    // A start is refused when a pause overtakes it, or for a broken file, which `onerror` reports.
    for (const track of this.#running) track.play().catch(({ name }) => name === "NotAllowedError" && this.listener.stopped());
    run.isSounding = true;
    const areApart = lasting(() => this.#spread > IN_STEP);
    while ((await sleep(POLL_MS), run === this.#run)) {
      if (!this.#tracks.size) return this.listener.stopped();
      if (this.time >= span.end || this.#heard.every((track) => track.ended)) {
        return span.repeats ? this.play(span.start, span) : this.listener.stopped(span.end);
      }
      if (this.#hasStalled()) this.#isLean ? this.#heard.length > 1 && this.listener.ragged() : this.#shed();
      if (!areApart()) continue;
      if (performance.now() - this.#mendedAt > MENDING_MS || this.#spread > LOST) {
        this.#mendedAt = performance.now();
        return this.play(this.time, span);
      }
      this.listener.ragged();
    }
  }

  /** Every track waits until the last is ready. */
  async #cue(run) {
    for (const track of this.#running) {
      if (track.readyState < track.HAVE_CURRENT_DATA) {
        track.play().catch(() => {}); // iOS loads nothing until a touch asks it to play
        track.pause();
      }
      track.currentTime = run.from;
    }
    const waiting = () => this.#running.filter((track) => track.seeking || track.readyState < track.HAVE_CURRENT_DATA);
    for (let waited = 0, patience = STUCK_MS; run === this.#run && waiting().length; waited += POLL_MS) {
      if (waited >= patience) {
        patience *= 3;
        for (const track of waiting()) {
          track.load(); // a seek made while the track was still loading can hang, and only this frees it
          track.currentTime = run.from;
        }
      }
      await sleep(POLL_MS);
    }
  }

  get #spread() {
    const times = timesOf(this.#heard);
    return times.at(-1) - times[0];
  }

  /** A track that has not yet moved is only slow to start. */
  #hasStalled() {
    const [run, [slowest]] = [this.#run, timesOf(this.#running)];
    const lag = performance.now() / 1000 - slowest;
    if (slowest > run.from + STALL) run.leastLag = Math.min(run.leastLag ?? lag, lag);
    return lag - run.leastLag > STALL;
  }
}

/** A test that holds only once `test` has held for a while. */
function lasting(test) {
  let since = null;
  return () => {
    since = test() ? (since ?? performance.now()) : null;
    return since !== null && performance.now() - since > APART_MS;
  };
}

/** A missing file and an unknown format have one code. Firefox reads some of the latter; Chromium words the former. */
function faultOf({ code, message }, isThere) {
  if (/MediaSink|AUDIO_RENDERER/.test(message)) return "device";
  const wasNotRead = code === MediaError.MEDIA_ERR_SRC_NOT_SUPPORTED && !isThere;
  return wasNotRead && message && !/DEMUXER|DECODER/.test(message) ? "missing" : "format";
}
