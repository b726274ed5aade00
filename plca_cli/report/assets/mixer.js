// Solo, mute, faders and the Original / Cleaned / Removed switch, and the --gain command for what they let through.

/** With no stems at all, the controls still work on the picture and the command. */
const isAbsent = (stem) => data.stems.some(({ url }) => url) && !canPlay(stem);
const isChosen = (stem) => (state.solos.length ? state.solos.includes(stem) : !state.mutes.includes(stem));
const isOn = (stem) => isChosen(stem) && state.gains[stem] > OFF;
const amplitudeOf = (stem) => (isOn(stem) ? 10 ** (state.gains[stem] / 20) : 0);
const toggled = (stems, stem) => (stems.includes(stem) ? stems.filter((other) => other !== stem) : [...stems, stem]);
const areSolo = (stems) => stems.length === state.solos.length && stems.every((stem) => state.solos.includes(stem));
const hearOnly = (solos) => change({ solos, mutes: [], gains: data.stems.map(() => 0) });

function setUpMixer() {
  const [rows, hearAll] = [$$(".stem"), $("#hear-all")];
  const versions = $$("#versions button").map((button) => ({ button, stems: JSON.parse(button.dataset.stems) }));

  function showMix() {
    const isFlat = !state.mutes.length && !state.gains.some(Boolean);
    rows.forEach((row, stem) => {
      const gain = state.gains[stem];
      const text = gain > OFF ? `${gain > 0 ? "+" : ""}${gain} dB`.replace("-", "−") : "off";
      row.classList.toggle("silenced", !isOn(stem) || isAbsent(stem));
      press($(".solo", row), state.solos.includes(stem));
      press($(".mute", row), state.mutes.includes(stem));
      Object.assign($(".fader input", row), { value: gain, ariaValueText: text });
      $(".fader span", row).textContent = text;
      for (const control of $$("button, input", row)) control.disabled = isAbsent(stem);
    });
    for (const { button, stems } of versions) {
      press(button, isFlat && areSolo(stems));
      button.disabled = (stems.length ? stems : [...data.stems.keys()]).some(isAbsent);
    }
    if (hearAll) hearAll.disabled = isFlat && !state.solos.length;
    // A media element cannot amplify, so a boost lowers the others instead.
    const amplitudes = data.stems.map((_, stem) => amplitudeOf(stem));
    playback.hear(data.remix ? [1] : amplitudes.map((amplitude) => amplitude / Math.max(1, ...amplitudes)));
  }

  rows.forEach((row, stem) => {
    const fader = $(".fader input", row);
    const setGain = (gain) => change({ gains: state.gains.with(stem, gain) });
    $(".solo", row).onclick = () => change({ solos: toggled(state.solos, stem) });
    $(".mute", row).onclick = () => change({ mutes: toggled(state.mutes, stem) });
    fader.min = OFF;
    fader.oninput = () => setGain(fader.valueAsNumber);
    fader.ondblclick = () => setGain(0);
  });
  for (const { button, stems } of versions) button.onclick = () => hearOnly(stems);
  if (hearAll) hearAll.onclick = () => hearOnly([]);
  watch(["solos", "mutes", "gains"], showMix);
  if (data.shell) watch(["solos", "mutes", "gains"], () => showCommand($("#remix"), remixCommand()));
}

function remixCommand() {
  const gains = data.stems.flatMap(({ word }, stem) =>
    isOn(stem) && !state.gains[stem] ? [] : [`--gain ${word}=${isOn(stem) ? state.gains[stem] : "off"}`],
  );
  const { verb, inputs, options } = data.shell;
  if (!gains.length) return "Move a fader, solo or mute, to see the command that writes what you hear.";
  return pipeObjection(options) ?? withOutput([verb, ...inputs, ...wordsOf(options), ...gains], "remix", inputs.length === 1);
}
