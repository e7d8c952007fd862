// Follows the chat that is in view, and switches between chats, people and languages.

import { resetComposer, updateComposer } from "./composer.js";
import { $ } from "./dom.js";
import { clearMessages, showMessages } from "./messages.js";
import { hideToast } from "./notices.js";
import { address, changeSeat, seat } from "./seat.js";
import { updateSuggestions } from "./suggestions.js";
import { translatePage, words } from "./words.js";

const switches = document.querySelectorAll("[data-seat]");
let events;

function takeSeat() {
  translatePage();
  for (const button of switches) button.ariaPressed = seat[button.dataset.seat] === button.value;
  $("#language").value = seat.language;
  $("#title").textContent = words(`${seat.chat}Title`);
  clearMessages();
  resetComposer();
  hideToast();
  events?.close();
  events = new EventSource(address("/events"));
  events.onopen = clearMessages; // after a restart of the sandbox, the same ids mean other messages
  events.onmessage = ({ data }) => show(JSON.parse(data));
  events.onerror = () => showStatus("offline");
}

function show(view) {
  $("#models").textContent = words("models")(view.realModels.includes("CHAT"), view.realModels.includes("IMAGE"));
  showStatus(view.action && (view.action === "typing" ? "typing" : "sending"));
  updateSuggestions(view);
  showMessages(view.messages);
  updateComposer(view);
}

function showStatus(activity) {
  $("#status").textContent = words(activity || `${seat.chat}Status`);
  $("#status").classList.toggle("busy", Boolean(activity));
}

for (const button of switches) button.onclick = () => changeSeat({ [button.dataset.seat]: button.value });
$("#language").onchange = ({ target }) => changeSeat({ language: target.value });
addEventListener("seat", takeSeat);
takeSeat();
