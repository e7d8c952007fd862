// What to try. The list is open until something is sent, and then it also has the stand-in's phrases.

import { send, sendCommand } from "./composer.js";
import { $, element } from "./dom.js";
import { seat } from "./seat.js";
import { words } from "./words.js";

let offeredFor;

export function updateSuggestions({ messages, botName }) {
  const place = seat.chat === "group" ? "group" : seat.person;
  const hasBegun = messages.some(({ side }) => side === "mine");
  const state = [place, seat.language, hasBegun].join();
  if (state === offeredFor) return;
  offeredFor = state;
  const suggestions = [...(hasBegun && place !== "group" ? words("nextSuggestions") : []), ...words(`${place}Suggestions`)];
  $("#hint").textContent = words(`${place}Hint`).replace("@bot", `@${botName}`);
  $("#suggestions").replaceChildren(...suggestions.map(asButton));
  $("#to-try").open = !hasBegun;
}

function asButton([label, text = label]) {
  const onclick = () => {
    $("#to-try").open = false;
    return /^\/\w+$/.test(text) ? sendCommand(text) : send(text);
  };
  return element("button", { onclick }, label);
}
