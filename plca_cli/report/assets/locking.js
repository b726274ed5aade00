// Changing to the locked player, once the user has chosen or dropped the stems' files.

const explainLock = (text) => ($("#locking span").textContent = text);

function offerLocking() {
  notify("ragged", "This browser cannot keep several stems together just now. “Lock in step”, under Stems, mends that.");
}

async function lockStems(files) {
  const written = [...data.stems.keys()].filter((stem) => data.stems[stem].url);
  const fileOf = (stem) => files.find((file) => file.name.normalize() === data.stems[stem].file.normalize());
  const isOurs = (stem) => fileOf(stem)?.size === data.stems[stem].bytes;
  const lacking = written.filter((stem) => !isOurs(stem));
  if (lacking.length) {
    return explainLock(`Choose all the stems in this page’s folder at once. Still needed: ${namesOf(lacking)}.`);
  }
  try {
    const context = new AudioContext({ sampleRate: data.rate });
    context.createBuffer(data.channels, 1, data.rate); // refuses too many channels
    const readers = new Map();
    for (const stem of written) readers.set(stem, await stemReader(fileOf(stem), context, written.length));
    const changedOnDisk = () => {
      playback.pause();
      notify("changed", "The stems have changed on disk. Reload this page.");
    };
    playback.use(new LockedPlayer(context, readers, { stopped: (time) => playback.pause(time), changedOnDisk }));
  } catch (error) {
    return explainLock(`This browser cannot lock these stems (${data.format}): ${error.message}`);
  }
  faults.clear();
  showFaults();
  notify("ragged", null);
  explainLock("The stems now play on one clock, until this page is reloaded.");
  Object.assign($("#lock"), { textContent: "Locked in step", disabled: true });
}

function setUpLocking() {
  $("#lock").onclick = () => $("#stem-files").click();
  $("#stem-files").onchange = ({ target }) => lockStems([...target.files]);
  const hasFiles = ({ dataTransfer }) => dataTransfer.types.includes("Files");
  document.ondragover = (event) => void (hasFiles(event) && event.preventDefault());
  document.ondrop = (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    if (!$("#lock").disabled) lockStems([...event.dataTransfer.files]);
  };
}
