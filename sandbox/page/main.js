// Follows the chat that is in view, and switches between chats, people and languages.

import { resetComposer, sendCommand, updateComposer } from "./composer.js";
import { $ } from "./dom.js";
import { clearMessages, showMessages } from "./messages.js";
import { hideToast } from "./notices.js";
import { address, seat } from "./seat.js";
import { translatePage, words } from "./words.js";

const switches = document.querySelectorAll("[data-seat]");
let events;

function takeSeat() {
  translatePage();
  for (const button of switches) button.ariaPressed = seat[button.dataset.seat] === button.value;
  $("#title").textContent = words(`${seat.chat}Title`);
  $("#hint").textContent = words(seat.chat === "group" ? "groupHint" : `${seat.person}Hint`);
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
  const source = (kind, name) => words(`${view.realModels.includes(kind) ? "real" : "standIn"}${name}`);
  $("#models").textContent = words("simulated") + source("CHAT", "Chat") + source("IMAGE", "Images");
  showStatus(view.action && (view.action === "typing" ? "typing" : "sending"));
  $("#start").hidden = seat.chat === "group" || view.messages.length > 0;
  showMessages(view.messages);
  updateComposer(view);
}

function showStatus(activity) {
  $("#status").textContent = words(activity || `${seat.chat}Status`);
  $("#status").classList.toggle("busy", Boolean(activity));
}

for (const button of switches) {
  button.onclick = () => {
    seat[button.dataset.seat] = button.value;
    takeSeat();
  };
}
$("#start").onclick = () => sendCommand("/start");
takeSeat();
