// From ticked components to the --group options. The rest of the command comes from regrouping.py.

/** [1, 3, 4, 5] becomes "1,3-5". */
function listed(numbers) {
  const runs = [];
  for (const number of [...numbers].sort((a, b) => a - b)) {
    if (runs.at(-1)?.[1] === number - 1) runs.at(-1)[1] = number;
    else runs.push([number, number]);
  }
  return runs.map(([first, last]) => (first === last ? first : `${first}-${last}`)).join(",");
}

function groupingCommand() {
  const groups = state.groups.filter(({ stems }) => stems.length);
  const names = groups.map(({ name }) => name.trim());
  if (!groups.length) return "Tick some components to see the command.";
  if (names.some(optionObjection)) return names.map(optionObjection).find(Boolean);
  if (new Set(names.map(nameKey)).size < names.length) return "Two groups have the same name.";
  const options = groups.map(({ stems }, i) => {
    const components = stems.flatMap((stem) => data.stems[stem].components);
    return `--group ${shellQuoted(`${names[i]}=${listed(components)}`)}`;
  });
  return [data.regrouping.start, ...options, `${data.regrouping.output}-${tag(options)}`];
}

function setUpGroups() {
  const list = $("#groups");
  const playable = (number) => state.groups[number].stems.filter((stem) => !isAbsent(stem));

  function addRow(number) {
    const row = list.appendChild(copyOf("#group"));
    $(".name", row).oninput = ({ target }) => {
      change({ groups: state.groups.with(number, { ...state.groups[number], name: target.value }) });
    };
    $$(".members input", row).forEach((tick, stem) => {
      const moved = (stems, i) => (i === number ? toggled(stems, stem) : stems.filter((other) => other !== stem));
      tick.onchange = () => change({ groups: state.groups.map(({ name, stems }, i) => ({ name, stems: moved(stems, i) })) });
    });
    $(".listen", row).onclick = () => change({ solos: areSolo(playable(number)) ? [] : playable(number) });
    return row;
  }

  function showGroups() {
    state.groups.forEach(({ name, stems }, number) => {
      const row = list.children[number] ?? addRow(number);
      $(".name", row).value = name;
      $$(".members input", row).forEach((tick, stem) => (tick.checked = stems.includes(stem)));
      $(".listen", row).disabled = !playable(number).length;
      press($(".listen", row), state.solos.length > 0 && areSolo(playable(number)));
    });
    showCommand($("#grouping"), groupingCommand());
  }

  $("#add-group").onclick = () => {
    change({ groups: [...state.groups, { name: `group-${state.groups.length + 1}`, stems: [] }] });
    rename(list.lastChild);
  };
  watch(["groups", "solos"], showGroups);
}
