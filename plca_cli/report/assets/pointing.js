// From the boxes to commands, and to a label file for --guide.

const NAMING = ["-d", "--example", "--guide", "--score", "--known"];

const boxesFor = (...uses) => state.boxes.filter(({ use }) => uses.includes(use));
const nameOf = ({ name }) => name.trim().replace(/\s+/g, " ");
const rangesOf = (boxes) => boxes.map(rangeOf).join(",");

/** Audacity's form, after the labels that this run had. An open side of a band is -1. */
function labelFile(boxes, earlier = "") {
  const lines = boxes.map((box) => {
    const band = [box.low > WHOLE.low ? box.low : -1, box.high < WHOLE.high ? box.high : -1];
    const numbers = (...values) => values.map((value) => value.toFixed(6)).join("\t");
    return `${numbers(box.start, box.end)}\t${nameOf(box)}\n${hasBand(box) ? `\\\t${numbers(...band)}\n` : ""}`;
  });
  const text = earlier + lines.join("");
  return { text, name: `labels-${tag(text)}.txt` };
}

/** This run's own options if the new command `buildsOn` it, less those `replaced`. Any command reads the same track. */
function carried(buildsOn, replaced) {
  const isKept = ([name]) => name === "--track" || (buildsOn && !replaced.includes(name));
  return data.shell.options.filter(isKept).map(([, option]) => option);
}

function separating() {
  const [examples, labels] = [boxesFor("example"), boxesFor("label")];
  const file = labels.length ? labelFile(labels, data.shell?.verb === "denoise" ? "" : data.labels) : null;
  if (!data.shell) return { file };
  const isNamed = data.shell.verb === "separate" && data.shell.options.some(([name]) => NAMING.includes(name));
  const sources = [...new Set(examples.map(nameOf))].map((name) => {
    return `--example ${shellQuoted(`${name}=${rangesOf(examples.filter((box) => nameOf(box) === name))}`)}`;
  });
  const options = [...carried(isNamed, file ? ["--guide"] : []), ...sources, ...(file ? [`--guide ${file.name}`] : [])];
  return { file, command: withOutput(["separate", data.shell.input, ...options, ...data.shell.extras], "sources") };
}

function denoising() {
  const [noises, repairs] = [boxesFor("noise"), boxesFor("repair")];
  if (!data.shell) return {};
  const options = carried(data.shell.verb === "denoise", repairs.length ? ["--during", "--guide"] : []);
  if (noises.length) options.push(`--noise ${rangesOf(noises)}`);
  if (!repairs.length) return { command: withOutput(["denoise", data.shell.input, ...options, "--report"], "denoised") };
  // With no example of the noise, the boxes themselves say what is to go.
  const isKnown = options.some((option) => option.startsWith("--noise ") && option !== "--noise auto");
  const file = isKnown ? null : labelFile(repairs);
  options.push(...(file ? [`--guide ${file.name}`] : []), `--during ${rangesOf(repairs)}`);
  return { file, command: withOutput(["denoise", data.shell.input, ...options], "repaired.wav") };
}

function download({ name, text }) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain;charset=utf-8" }));
  make("a", { href, download: name }).click();
}

function showPointing(panel, boxes, { file, command }) {
  const problem = boxes.filter((box) => isNamed(box) || file).map((box) => objection(nameOf(box))).find(Boolean);
  panel.hidden = !boxes.length;
  showCommand(panel, problem ?? command ?? "The input came through a pipe, so no command can read it again.");
  Object.assign($(".save", panel), { hidden: !file, disabled: Boolean(problem), onclick: () => download(file) });
}

function setUpPointing() {
  watch(["boxes"], () => {
    showPointing($("#separating"), boxesFor("example", "label"), separating());
    showPointing($("#denoising"), boxesFor("noise", "repair"), denoising());
    $("#no-boxes").hidden = state.boxes.length > 0;
    $("#box-hint").hidden = !state.boxes.length;
  });
}
