// Stems that do not play, and what to do about them.

const faults = new Map(); // by the sound's number
const canPlay = (stem) => Boolean(sounds[stem].url) && !faults.has(stem);
const namesOf = (stems) => new Intl.ListFormat("en").format(stems.map((stem) => sounds[stem].name));

function reportFault(stem, fault) {
  if (fault === "device") return notify(fault, "This browser has no sound output. Check the computer’s audio device.");
  faults.set(stem, fault);
  showFaults();
}

function showFaults() {
  const advice = {
    missing: (names) => `Not found: ${names}. Keep this page in the same folder as its stems.`,
    format: (names) =>
      `This browser cannot play ${names} (${data.format}). Try another browser, or an audio editor. ` +
      "If a file is damaged, run the command again with --force.",
  };
  for (const [kind, words] of Object.entries(advice)) {
    const stems = [...sounds.keys()].filter((stem) => faults.get(stem) === kind);
    notify(kind, stems.length ? words(namesOf(stems)) : null);
  }
  change({ solos: state.solos.filter((stem) => !faults.has(stem)) });
}
