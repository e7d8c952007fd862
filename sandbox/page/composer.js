// The box at the bottom: text, the reply box, attachments and the command menu.

import { $, element } from "./dom.js";
import { hideResults, showResults } from "./inline.js";
import { showToast } from "./notices.js";
import { quote } from "./quote.js";
import { post, seat } from "./seat.js";
import { words } from "./words.js";

const ACCEPTED = { photo: "image/png,image/jpeg,image/webp", document: "", voice: "audio/*,.oga" };
const ALBUM_SIZE = 10;

const box = $("#text");
let view = { menu: {} };
let questionOpened = null;
let reply = null; // { message, placeholder }
let attached = null; // { kind, files, seconds }
let sending = Promise.resolve(); // messages leave one by one, so they keep their order

export function resetComposer() {
  reply = attached = questionOpened = null;
  redraw();
}

export function updateComposer(newView) {
  view = newView;
  if (view.question && view.question.id !== questionOpened) {
    questionOpened = view.question.id;
    replyTo(view.messages.find((message) => message.id === questionOpened), view.question.placeholder);
  }
}

export function replyTo(message, placeholder = "") {
  reply = message && { message, placeholder };
  redraw();
}

// In a group, the apps address a tapped command to its bot.
export function sendCommand(command) {
  send(seat.chat === "group" && !command.includes("@") ? `${command}@${view.botName}` : command);
}

export function typeForTheBot(query) {
  box.value = query === null ? "" : `@${view.botName} ${query}`;
  box.oninput();
}

function send(text, attachment = null) {
  const form = new FormData();
  form.set("text", text);
  if (reply) form.set("replyTo", reply.message.id);
  if (attachment) form.set("seconds", attachment.seconds);
  for (const file of attachment?.files ?? []) form.append(attachment.kind, file);
  sending = sending.then(() => post("/send", form)).catch(() => showToast(words("failed")));
  reply = null;
  redraw();
  $("#scroller").scrollTop = 0;
}

function redraw() {
  $("#replying").hidden = !reply;
  $("#replying div").replaceChildren(reply ? quote(reply.message) : "");
  $("#attached").hidden = !attached;
  $("#attached div").textContent = attached?.files.map((file) => `📎 ${file.name}`).join(" ");
  $("#menu").hidden = $("#attachments").hidden = true;
  hideResults();
  box.placeholder = reply?.placeholder || words(attached ? "caption" : "message");
  box.focus();
}

function showMenu(typed) {
  const entries = Object.entries(view.menu).filter(([name]) => `/${name}`.startsWith(typed));
  const buttons = entries.map(([name, description]) => {
    const onclick = () => {
      if (typed) box.value = "";
      sendCommand(`/${name}`);
    };
    return element("button", { onclick }, element("b", {}, `/${name}`), element("span", {}, description));
  });
  $("#menu").replaceChildren(...buttons);
  $("#menu").hidden = !buttons.length;
  $("#attachments").hidden = true;
}

function pickFiles(kind) {
  const picker = Object.assign($("#picker"), { accept: ACCEPTED[kind], multiple: kind === "photo", value: "" });
  picker.onchange = async () => {
    const files = [...picker.files].slice(0, ALBUM_SIZE);
    if (!files.length) return;
    attached = { kind, files, seconds: kind === "voice" ? await secondsOf(files[0]) : 0 };
    redraw();
  };
  picker.click();
}

function secondsOf(file) {
  return new Promise((resolve) => {
    const audio = new Audio(URL.createObjectURL(file));
    audio.onloadedmetadata = audio.onerror = () => {
      URL.revokeObjectURL(audio.src);
      resolve(Number.isFinite(audio.duration) ? Math.ceil(audio.duration) : 1);
    };
  });
}

$("#composer").onsubmit = (event) => {
  event.preventDefault();
  const [text, attachment] = [box.value.trim(), attached];
  if (!text && !attachment) return;
  box.value = "";
  attached = null;
  send(text, attachment);
};
box.onkeydown = (event) => {
  // An Enter that picks a Chinese candidate must not send. Safari reports it only as key code 229.
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229) {
    event.preventDefault();
    $("#composer").requestSubmit();
  }
};
box.oninput = () => {
  const name = `@${view.botName} `;
  if (box.value.startsWith(name)) showResults(box.value.slice(name.length), () => typeForTheBot(null));
  else if (box.value.startsWith("/")) showMenu(box.value);
  else redraw();
};
$("#open-menu").onclick = () => ($("#menu").hidden ? showMenu("") : redraw());
$("#open-attachments").onclick = () => {
  $("#menu").hidden = true;
  $("#attachments").hidden = !$("#attachments").hidden;
};
for (const button of $("#attachments").children) button.onclick = () => pickFiles(button.value);
$("#replying > button").onclick = () => replyTo(null);
$("#attached > button").onclick = () => {
  attached = null;
  redraw();
};
