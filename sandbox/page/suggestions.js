// What to try in a chat where nothing has been sent yet.

import { send, sendCommand } from "./composer.js";
import { $, element } from "./dom.js";
import { seat } from "./seat.js";
import { words } from "./words.js";

export function offerSuggestions() {
  const place = seat.chat === "group" ? "group" : seat.person;
  const buttons = words(`${place}Suggestions`).map(([label, text = label]) =>
    element("button", { onclick: () => (/^\/\w+$/.test(text) ? sendCommand(text) : send(text)) }, label),
  );
  $("#hint").textContent = words(`${place}Hint`);
  $("#suggestions").replaceChildren(...buttons);
}

export function updateSuggestions(messages) {
  $("#suggestions").hidden = messages.some(({ side }) => side === "mine");
}
