// Commands for a POSIX shell. What was typed on the page is quoted here; the rest comes quoted from shell.py.

const MAX_NAME_BYTES = 200;

function shellQuoted(word) {
  return /^[\w=,.:+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A short hash, which gives each command an output of its own, so that none replaces another's. */
function tag(text, run = data.run) {
  const hash = [...(run + text)].reduce((sum, c) => Math.imul(sum ^ c.codePointAt(0), 0x01000193), 0x811c9dc5);
  return (hash >>> 8).toString(16).padStart(6, "0");
}

/** The words of a whole command, whose `output` of remix becomes separated/song-remix-5c1e09. */
function withOutput(words, output, isOneFile, { format, suffix } = data.shell) {
  const options = format.filter((option) => !(isOneFile && option.startsWith("--format")));
  return ["plca", ...words, ...options, `-o ${data.shell.output}-${output}-${tag(words)}${isOneFile ? `.${suffix}` : ""}`];
}

const wordsOf = (options) => options.map(({ words }) => words);

/** Why these options of the run cannot be given again, if they cannot. */
function pipeObjection(options) {
  const piped = options.find(({ isPiped }) => isPiped);
  return piped && `The file for ${piped.name} came through a pipe, so no command can read it again.`;
}

const nameKey = (name) => name.normalize("NFKC").toUpperCase().toLowerCase();

/** Why plca would refuse this name, if it would. */
function objection(name) {
  if (!name) return "A name is missing.";
  if (/^\.|[/\\\p{Cc}\p{Cs}]/u.test(name)) return "A name cannot hold / or \\, or start with a dot.";
  if (new TextEncoder().encode(name).length > MAX_NAME_BYTES) return "A name is too long for a file.";
  if (nameKey(name) === data.reserved) return `“${data.reserved}” is kept for what is left over.`;
}

/** The same, for a name that stands before the equals sign of an option. */
const optionObjection = (name) => objection(name) ?? (name.includes("=") ? "This name cannot hold =." : undefined);

/** `command` is its words, or else a sentence that says why there is none. */
function showCommand(panel, command) {
  const [code, copy, isReady] = [$("code", panel), $(".copy", panel), Array.isArray(command)];
  const words = isReady ? command.map((option, i) => (i < command.length - 1 ? `${option} ` : option)) : [command];
  code.replaceChildren(...words.map((textContent) => make("span", { textContent })));
  Object.assign(copy, { disabled: !isReady, textContent: "Copy" });
  copy.onclick = async () => {
    getSelection().selectAllChildren(code); // ready for Ctrl-C, should the browser refuse
    copy.textContent = await navigator.clipboard.writeText(code.textContent).then(() => "Copied", () => "Selected");
  };
}
