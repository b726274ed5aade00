// What plays, and where. The sound itself comes from one of the two players.

const playback = {
  isPlaying: false,
  once: null, // a region that is being played to its end
  volumes: [],
  player: new ElementPlayer({
    stopped: (time) => playback.pause(time),
    resumed: () => playback.play(),
    failed: (stem, fault) => reportFault(stem, fault),
    ragged: () => offerLocking(),
  }),

  get time() {
    return this.isPlaying ? this.player.time : state.time;
  },

  play(from = this.time, once = null) {
    if (!sounds.some((_, stem) => canPlay(stem))) return change({ time: from });
    const loop = state.loop && state.selection;
    const span = once ?? { ...(loop || WHOLE), repeats: Boolean(loop) };
    const time = from < span.end ? from : span.start;
    Object.assign(this, { isPlaying: true, once });
    this.player.play(time, span);
    change({ time });
  },

  pause(time = this.time) {
    this.player.stop();
    Object.assign(this, { isPlaying: false, once: null });
    change({ time });
  },

  toggle() {
    this.isPlaying ? this.pause() : this.play();
  },

  seek(time) {
    time = clamp(time, 0, data.duration);
    if (this.isPlaying && time < data.duration) this.play(time);
    else this.pause(time);
  },

  /** Once, with a `margin` of seconds on each side; or round and round, if the loop is on. */
  audition({ start, end }, margin = 0) {
    const span = { start: Math.max(0, start - margin), end: Math.min(data.duration, end + margin) };
    state.loop ? this.play(start) : this.play(span.start, span);
  },

  hear(volumes) {
    this.player.hear((this.volumes = volumes));
  },

  use(player) {
    this.pause();
    this.player.close?.();
    this.player = player;
    this.hear(this.volumes);
  },
};
