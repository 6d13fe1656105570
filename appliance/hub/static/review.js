// The review page's keys. Rating is an ordinary form, and works without this script.
import { Player } from "./player.js";

const STEP_S = 0.1;
const motions = JSON.parse(document.getElementById("motions").textContent);
const player = motions.length ? new Player(document.querySelector(".replay"), motions) : null;

const PLAYER_KEYS = {
  " ": () => player.toggle(),
  arrowleft: () => player.pauseAt(player.time - STEP_S),
  arrowright: () => player.pauseAt(player.time + STEP_S),
  t: () => player.pick(player.index + 1),
  s: () => player.changeSpeed(),
};

// A digit only chooses and Enter saves, so that a slip of the finger never becomes the blind rating.
function press(control) {
  control.closest("details")?.setAttribute("open", "");
  control.focus();
  control.click();
}

document.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (key === "escape") event.target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input[type=text]")) return;
  if (key === "enter" && event.repeat) return event.preventDefault();
  if (key === " " && event.target.matches("button, summary")) return;
  const control = [...document.querySelectorAll("[data-key]")].find((element) => element.dataset.key === key);
  const action = control ? () => press(control) : player && PLAYER_KEYS[key];
  if (!action) return;
  event.preventDefault();
  action();
});
