// The button that leads back down, and counts what has come since the reader scrolled up.

import { $ } from "./dom.js";
import { words } from "./words.js";

const NEAR_PIXELS = 60;
const scroller = $("#scroller"); // laid out in reverse, so 0 is the bottom
let unseen = 0;

export function scrollToNewest() {
  scroller.scrollTop = 0;
  countNew(0);
}

export function countNew(arrived) {
  const away = scroller.scrollTop < -NEAR_PIXELS;
  unseen = away ? unseen + arrived : 0;
  $("#below").hidden = !away;
  $("#below").classList.toggle("unseen", unseen > 0);
  $("#below span").textContent = unseen ? words("newBelow")(unseen) : "";
}

scroller.onscroll = () => countNew(0);
$("#below").onclick = scrollToNewest;
