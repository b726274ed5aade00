// From ticked components to the --group options. The rest of the command comes, quoted, from regrouping.py.

function shellQuoted(word) {
  return /^[\w=,.+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}

/** [1, 3, 4, 5] becomes "1,3-5". */
function listed(numbers) {
  const runs = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

/** A short hash, which gives each grouping a folder of its own. */
function tag(text) {
  const hash = [...text].reduce((sum, c) => Math.imul(sum ^ c.codePointAt(0), 0x01000193), 0x811c9dc5);
  return (hash >>> 8).toString(16).padStart(6, "0");
}

/** Why plca would refuse these names, if it would. */
function objection(names, reserved) {
  const folded = names.map((name) => name.toUpperCase().toLowerCase());
  if (names.includes("")) return "Give every group a name.";
  if (names.some((name) => /^\.|[/\\=\p{Cc}]/u.test(name))) return "A name cannot hold / \\ or =, or start with a dot.";
  if (folded.includes(reserved)) return `“${reserved}” is kept for what is left over.`;
  if (new Set(folded).size < names.length) return "Two groups have the same name.";
}

function setUpGroups({ regrouping, stems }, solo) {
  const [list, command, copy] = ["groups", "command", "copy"].map((id) => document.getElementById(id));
  const boxes = (group) => [...group.querySelectorAll(".members input")];
  const members = (group) => boxes(group).flatMap((box, stem) => (box.checked ? [stem] : []));

  function showCommand() {
    const groups = [...list.children].filter((group) => members(group).length);
    const names = groups.map((group) => group.querySelector(".name").value.trim());
    const options = groups.map((group, i) => {
      const components = members(group).flatMap((stem) => stems[stem].components);
      return `--group ${shellQuoted(`${names[i]}=${listed(components)}`)}`;
    });
    const output = `${regrouping.output}-${tag(regrouping.run + options)}`;
    const problem = groups.length ? objection(names, regrouping.reserved) : "Tick some components to see the command.";
    const words = (problem ?? [regrouping.start, ...options, output].join(" ")).split(/(?<= )/);
    command.replaceChildren(...words.map((word) => Object.assign(document.createElement("span"), { textContent: word })));
    copy.disabled = Boolean(problem);
    copy.textContent = "Copy";
    for (const group of list.children) group.querySelector(".listen").disabled = !groups.includes(group);
  }

  function addGroup() {
    const group = document.getElementById("group").content.firstElementChild.cloneNode(true);
    group.querySelector(".name").value = `group-${list.children.length + 1}`;
    group.querySelector(".listen").onclick = () => solo(members(group));
    group.oninput = ({ target }) => {
      const stem = boxes(group).indexOf(target);
      for (const other of list.children) if (other !== group && stem >= 0) boxes(other)[stem].checked = false;
      showCommand();
    };
    list.append(group);
    showCommand();
    return group;
  }

  document.getElementById("add-group").onclick = () => addGroup().querySelector(".name").select();
  copy.onclick = async () => {
    getSelection().selectAllChildren(command); // ready for Ctrl-C, should the browser refuse
    await navigator.clipboard.writeText(command.textContent);
    copy.textContent = "Copied";
  };
  addGroup();
  addGroup();
}
