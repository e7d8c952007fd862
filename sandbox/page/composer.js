// The box at the bottom: text, the reply box, attachments and the command menu.

import { pickFiles } from "./attachments.js";
import { $, element } from "./dom.js";
import { hideResults, showResults } from "./inline.js";
import { quote } from "./quote.js";
import { post } from "./requests.js";
import { scrollToNewest } from "./scrolling.js";
import { changeSeat, seat } from "./seat.js";
import { words } from "./words.js";

const box = $("#text");
let view = { menu: {} };
let questionOpened = null;
let reply = null; // { message, placeholder }
let attached = null; // { kind, files, seconds }
let sending = Promise.resolve(); // messages leave one by one, so they keep their order

// As in the apps, each chat keeps what was typed in it and not yet sent.
const draftKey = (speaker = seat) => `draft ${speaker.person} ${speaker.chat}`;
const draftOf = (speaker) => sessionStorage.getItem(draftKey(speaker)) ?? "";
const replyKey = () => `${draftKey()} replies to`;
const dismissedKey = () => `${draftKey()} dismissed`;
const seen = () => view.messages.find(({ id }) => id === view.question.id)?.date + ` ${view.question.id}`;
const handedBack = new Map(); // by chat: how its box begins, so that a second failure goes after the first
let shownKey = null;

export function resetComposer() {
  if (shownKey !== draftKey()) reply = attached = questionOpened = null;
  shownKey = draftKey();
  box.value = draftOf(seat);
  redraw();
}

export function updateComposer(newView) {
  view = newView;
  const repliedTo = view.messages.find(({ id }) => `${id}` === sessionStorage.getItem(replyKey()));
  if (repliedTo && box.value && !reply) replyTo(repliedTo);
  if (view.question && view.question.id !== questionOpened && sessionStorage.getItem(dismissedKey()) !== seen()) {
    questionOpened = view.question.id;
    replyTo(view.messages.find((message) => message.id === questionOpened), view.question.placeholder);
  }
}

export function replyTo(message, placeholder = "") {
  setReply(message && { message, placeholder });
  redraw();
  box.focus();
}

function setReply(chosen) {
  reply = chosen;
  sessionStorage.setItem(replyKey(), reply?.message.id ?? "");
}

export function type(text) {
  box.value = text;
  box.oninput();
  box.focus();
}

export const typeForTheBot = (query) => type(`@${view.botName} ${query}`);

// In a group, the apps address a tapped command to its bot.
export function sendCommand(command) {
  send(seat.chat === "group" && !command.includes("@") ? `${command}@${view.botName}` : command);
}

// A link to the bot must not lead to the real Telegram. It is an invitation, so Ben is the one who opens it.
export function invitationIn(url) {
  const [before, code] = url.split(`https://t.me/${view.botName}?start=`);
  if (before || !code) return null;
  return () => {
    changeSeat({ person: "ben", chat: "private" });
    send(`/start ${code}`);
  };
}

export function send(text, attachment = null) {
  const message = { text, attachment, reply, speaker: { ...seat } };
  sending = sending.then(async () => (await post("/send", formOf(message), message.speaker)) || handBack(message));
  setReply(null);
  redraw();
  scrollToNewest();
}

function formOf({ text, attachment, reply }) {
  const form = new FormData();
  form.set("text", text);
  if (reply) form.set("replyTo", reply.message.id);
  if (attachment) form.set("seconds", attachment.seconds);
  for (const file of attachment?.files ?? []) form.append(attachment.kind, file);
  return form;
}

function handBack(unsent) {
  const [key, typed] = [draftKey(unsent.speaker), draftOf(unsent.speaker)];
  const earlier = typed.startsWith(handedBack.get(key) ?? "") ? (handedBack.get(key) ?? "") : "";
  const joined = (...texts) => texts.filter(Boolean).join("\n");
  handedBack.set(key, joined(earlier, unsent.text));
  sessionStorage.setItem(key, joined(handedBack.get(key), typed.slice(earlier.length).trimStart()));
  if (key !== draftKey()) return;
  box.value = draftOf(seat);
  setReply(reply ?? unsent.reply);
  attached ??= unsent.attachment;
  redraw();
}

function attach(attachment) {
  attached = attachment;
  redraw();
  box.focus();
}

function redraw() {
  $("#replying").hidden = !reply;
  $("#replying div").replaceChildren(reply ? quote(reply.message) : "");
  $("#attached").hidden = !attached;
  $("#attached div").textContent = attached?.files.map((file) => `📎 ${file.name}`).join(" ");
  $("#menu").hidden = $("#attachments").hidden = true;
  hideResults();
  box.placeholder = reply?.placeholder || words(attached ? "caption" : "message");
}

function showMenu(typed) {
  const entries = Object.entries(view.menu).filter(([name]) => `/${name}`.startsWith(typed));
  const buttons = entries.map(([name, description]) => {
    const onclick = () => {
      if (typed) type("");
      sendCommand(`/${name}`);
    };
    return element("button", { onclick }, element("b", {}, `/${name}`), element("span", {}, description));
  });
  $("#menu").replaceChildren(...buttons);
  $("#menu").hidden = !buttons.length;
  $("#attachments").hidden = true;
}

$("#composer").onsubmit = (event) => {
  event.preventDefault();
  const [text, attachment] = [box.value.trim(), attached];
  if (!text && !attachment) return;
  attached = null;
  type("");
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
  sessionStorage.setItem(draftKey(), box.value);
  const name = `@${view.botName} `;
  if (box.value.startsWith(name)) showResults(box.value.slice(name.length), () => type(""));
  else if (box.value.startsWith("/")) showMenu(box.value);
  else redraw();
};
$("#open-menu").onclick = () => ($("#menu").hidden ? showMenu("") : redraw());
$("#open-attachments").onclick = () => {
  $("#menu").hidden = true;
  $("#attachments").hidden = !$("#attachments").hidden;
};
for (const button of $("#attachments").children) button.onclick = () => pickFiles(button.value, attach);
$("#replying > button").onclick = () => {
  if (view.question) sessionStorage.setItem(dismissedKey(), seen());
  replyTo(null);
};
$("#attached > button").onclick = () => attach(null);
$("#scroller").addEventListener("click", redraw, { capture: true }); // a tap on the chat closes what lies over it
