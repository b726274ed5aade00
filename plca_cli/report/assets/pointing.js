// From the boxes to commands, and to a label file for --guide.

const NAMING = ["-d", "--example", "--guide", "--score", "--known"];
const EXACT = { format: [], suffix: "wav" }; // another format could change the samples outside a repair

const boxesFor = (...uses) => state.boxes.filter(({ use }) => uses.includes(use));
const nameOf = ({ name }) => name.trim().replace(/\s+/g, " ");
const rangesOf = (boxes) => boxes.map(rangeOf).join(",");

/** Audacity's form. An open side of a band is -1. */
function labelFile(boxes) {
  const numbers = (...values) => values.map((value) => value.toFixed(6)).join("\t");
  const lines = boxes.map((box) => {
    const band = [box.low > WHOLE.low ? box.low : -1, box.high < WHOLE.high ? box.high : -1];
    return `${numbers(box.start, box.end)}\t${nameOf(box)}\n${hasBand(box) ? `\\\t${numbers(...band)}\n` : ""}`;
  });
  return { text: lines.join(""), name: `labels-${tag(lines.join(""), "")}.txt` };
}

/** If the new command `buildsOn` this run, its options, less those that boxes stand for. Any reads the same track. */
function carried(buildsOn) {
  return data.shell?.options.filter(({ name, isBoxed }) => name === "--track" || (buildsOn && !isBoxed)) ?? [];
}

function boxObjection(box, buildsOn) {
  const name = nameOf(box);
  if (buildsOn && data.shell.taken[box.use].some((other) => nameKey(other) === nameKey(name))) {
    return `“${name}” already comes from a dictionary or a known recording. Give this ${box.use} another name.`;
  }
  return box.use === "example" ? optionObjection(name) : objection(name);
}

/** The verb and options of a command, its output's name, the label `file` that it reads, and any `problem`. */
function separating() {
  const [examples, labels] = [boxesFor("example"), boxesFor("label")];
  const file = labels.length ? labelFile(labels) : null;
  const hasSources = data.shell?.verb === "separate" && data.shell.options.some(({ name }) => NAMING.includes(name));
  const sources = [...new Set(examples.map(nameOf))].map((name) => {
    return `--example ${shellQuoted(`${name}=${rangesOf(examples.filter((box) => nameOf(box) === name))}`)}`;
  });
  const options = [...wordsOf(carried(hasSources)), ...sources, file && `--guide ${file.name}`, state.findsEvents && data.shell?.events];
  const problem = [...examples, ...labels].map((box) => boxObjection(box, hasSources)).find(Boolean) ?? pipeObjection(carried(hasSources));
  return { verb: "separate", options: [...options, "--report"], output: "sources", file, problem };
}

function denoising() {
  const [noises, repairs] = [boxesFor("noise"), boxesFor("repair")];
  const options = [...wordsOf(carried(data.shell?.verb === "denoise")), ...(noises.length ? [`--noise ${rangesOf(noises)}`] : [])];
  if (!repairs.length) return { verb: "denoise", options: [...options, "--report"], output: "denoised" };
  // Only labels have a band. And with no example of the noise, they are what says what is to go.
  const needsLabels = repairs.some(hasBand) || !options.some((words) => words.startsWith("--noise "));
  const file = needsLabels ? labelFile(repairs.map((box) => ({ ...box, name: "noise" }))) : null;
  options.push(file ? `--guide ${file.name}` : `--during ${rangesOf(repairs)}`);
  return { verb: "denoise", options, output: "repaired", isRepair: true, file };
}

function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  make("a", { href, download: name }).click();
}

function showPointing(panel, boxes, { verb, options, output, isRepair, file, problem }) {
  const words = [verb, data.shell?.input, ...options.filter(Boolean)];
  const command = data.shell && withOutput(words, output, isRepair, isRepair ? EXACT : data.shell);
  panel.hidden = !boxes.length;
  showCommand(panel, problem ?? command ?? "The input came through a pipe, so no command can read it again.");
  Object.assign($(".save", panel), { hidden: !file, disabled: Boolean(problem), onclick: () => download(file) });
}

function setUpPointing() {
  $("#finds-events").onchange = ({ target }) => change({ findsEvents: target.checked });
  watch(["boxes", "findsEvents"], () => {
    showPointing($("#separating"), boxesFor("example", "label"), separating());
    showPointing($("#denoising"), boxesFor("noise", "repair"), denoising());
    $("#finds-events").checked = state.findsEvents;
    $("#box-hint").hidden = !state.boxes.length;
  });
}
