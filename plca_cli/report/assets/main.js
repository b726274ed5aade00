// Wiring: the controls, the player and the plots.

const SKIP_SECONDS = 5;

const data = JSON.parse(document.getElementById("data").textContent);
const [play, now, position, hearAll, trouble] = ["play", "now", "position", "hear-all", "trouble"].map((id) =>
  document.getElementById(id),
);
const [rows, solos, mutes, playheads] = [".stem", ".solo", ".mute", ".playhead"].map((selector) => [
  ...document.querySelectorAll(selector),
]);
const isOn = (button) => button.getAttribute("aria-pressed") === "true";
const turn = (button, on) => button.setAttribute("aria-pressed", on);

const paint = spectrogramPainter(document.querySelector("canvas"), data);
const urls = data.stems.map((stem) => stem.url);
const player = new Player(urls, { onChange: showTime, onMissing: showMissing });
let nextFrame;

function showTime() {
  const { time, playing } = player;
  const stamp = new Date(1000 * time).toISOString();
  now.textContent = data.duration < 3600 ? stamp.slice(14, 21).replace(/^0/, "") : stamp.slice(11, 19);
  position.value = time;
  position.setAttribute("aria-valuetext", now.textContent);
  play.setAttribute("aria-label", playing ? "Pause" : "Play");
  for (const playhead of playheads) playhead.style.transform = `translateX(${(100 * time) / data.duration}%)`;
  cancelAnimationFrame(nextFrame);
  if (playing) nextFrame = requestAnimationFrame(showTime);
}

function showMissing(stem) {
  const name = rows[stem].querySelector("h4").textContent;
  trouble.textContent = `${name} cannot be played. Keep this page in the same folder as its stems.`;
  trouble.hidden = false;
}

function showMix() {
  const soloing = solos.some(isOn);
  const audible = rows.map((_, stem) => (soloing ? isOn(solos[stem]) : !isOn(mutes[stem])));
  rows.forEach((row, stem) => row.classList.toggle("silenced", !audible[stem]));
  hearAll.disabled = !soloing && !mutes.some(isOn);
  player.hear(audible);
  paint(audible);
}

function soloOnly(stems) {
  solos.forEach((button, stem) => turn(button, stems.includes(stem)));
  showMix();
}

function seek(time) {
  player.seek(Math.min(Math.max(time, 0), data.duration));
}

for (const button of [...solos, ...mutes]) {
  button.onclick = () => {
    turn(button, !isOn(button));
    showMix();
  };
}
for (const plot of document.querySelectorAll(".timed")) {
  plot.onclick = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    seek(((clientX - left) / width) * data.duration);
  };
}
play.onclick = () => player.toggle();
position.oninput = () => seek(position.valueAsNumber);
hearAll.onclick = () => {
  for (const button of mutes) turn(button, false);
  soloOnly([]);
};
document.onkeydown = (event) => {
  const { key, target } = event;
  if (target.type === "text" || event.altKey || event.ctrlKey || event.metaKey) return;
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (direction) seek(player.time + direction * SKIP_SECONDS);
  else if (key === " " && !target.matches("button, [type=checkbox]")) player.toggle();
  else return;
  event.preventDefault();
};
// A click leaves the focus where it was, so that Space still plays instead of repeating the click.
for (const button of [...solos, ...mutes, hearAll]) button.onmousedown = (event) => event.preventDefault();

rows.forEach((row, stem) => {
  drawSpectra(row.querySelector(".spectrum"), data.spectra[stem]);
  drawActivation(row.querySelector(".activation"), data, stem);
});
if (data.regrouping) setUpGroups(data, soloOnly);
showMix();
showTime();
