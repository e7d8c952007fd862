// Draws the chat.

import { replyTo, typeForTheBot } from "./composer.js";
import { $, element } from "./dom.js";
import { copy, showAlert, showToast } from "./notices.js";
import { quote } from "./quote.js";
import { post } from "./requests.js";
import { countNew, scrollToNewest } from "./scrolling.js";
import { seat } from "./seat.js";
import { link, richText } from "./text.js";
import { words } from "./words.js";

const drawn = new Map();

export function clearMessages() {
  drawn.clear();
  $("#messages").replaceChildren();
  scrollToNewest();
}

export function showMessages(messages) {
  const present = new Set(messages.map((message) => message.id));
  for (const [id, { node }] of drawn) if (!present.has(id)) node.remove();
  countNew(messages.filter(({ id }) => !drawn.has(id)).length);
  messages.forEach(showMessage);
}

// Only the part that changed is drawn again, or a streaming edit would take a button from under a finger.
function showMessage(message) {
  const { node, shown } = drawn.get(message.id) ?? { node: appendFrame(message) };
  const [bubble, keyboard, replyButton, editButton] = node.children;
  if (differ(message, shown)) bubble.replaceChildren(...bubbleParts(message).filter(Boolean));
  if (differ(message.keyboard, shown?.keyboard)) keyboard.replaceChildren(...keyboardRows(message));
  replyButton.onclick = () => replyTo(message);
  if (editButton) editButton.onclick = () => edit(message);
  drawn.set(message.id, { node, shown: message });
}

const differ = (one, other) => JSON.stringify(one) !== JSON.stringify(other);

function appendFrame({ id, side, album }) {
  const frame = element(
    "li",
    { className: `message ${side}${album ? " album" : ""}`, id: `message-${id}` },
    element("div", { className: "bubble" }),
    element("div", { className: "keyboard" }),
    element("button", { className: "reply", ariaLabel: words("reply") }, "↩︎"),
  );
  if (side === "mine") frame.append(element("button", { className: "reply edit", ariaLabel: words("edit") }, "✎"));
  return $("#messages").appendChild(frame);
}

function edit({ id, text }) {
  const edited = prompt(words("edit"), text)?.trim();
  if (edited) post("/edit", new URLSearchParams({ message: id, text: edited }));
}

function bubbleParts(message) {
  return [
    seat.chat === "group" && message.side !== "mine" && element("b", { className: "sender" }, message.sender),
    message.replyTo && !message.album && quote(message.replyTo),
    message.file && fileNode(message.file),
    message.poll && pollNode(message),
    message.text && element("div", { className: "text", dir: "auto" }, ...richText(message)),
    element("div", { className: "note" }, message.unheard && `${words("unheard")} · `, clockTime(message.date)),
  ];
}

function keyboardRows(message) {
  return message.keyboard.map((row) => element("div", {}, ...row.map((key) => buttonNode(message, key))));
}

function fileNode({ kind, url, name, bytes, size }) {
  if (kind === "voice") return element("audio", { src: url, controls: true });
  if (kind === "photo") {
    const picture = element("img", { src: url, alt: words("photo"), width: size[0], height: size[1] });
    return element("a", { className: "photo", href: url, target: "_blank" }, picture);
  }
  const weight = element("small", {}, `${Math.ceil(bytes / 1024).toLocaleString()} KB`);
  return element("a", { className: "file", href: url, download: name }, `↓ ${name}`, weight);
}

function pollNode({ id, poll }) {
  const options = poll.options.map(({ text, voter_count: votes }, option) => {
    const choice = element("button", { ariaPressed: poll.mine === option }, text, element("small", {}, `${votes}`));
    choice.style.setProperty("--share", `${(100 * votes) / (poll.total_voter_count || 1)}%`);
    choice.onclick = () => post("/vote", new URLSearchParams({ message: id, option }));
    return choice;
  });
  return element("div", { className: "poll" }, element("b", {}, poll.question), ...options);
}

function buttonNode(message, key) {
  const button = element("button", { dir: "auto" }, key.text);
  if (key.copy_text) button.onclick = () => copy(key.copy_text.text);
  else if ("switch_inline_query" in key) button.onclick = () => typeForTheBot(key.switch_inline_query);
  else if (key.url) button.onclick = () => link(key.url).click();
  else button.onclick = () => press(button, message, key.callback_data);
  return button;
}

async function press(button, message, data) {
  button.ariaBusy = "true";
  const answer = await post("/press", new URLSearchParams({ message: message.id, data }));
  if (answer?.toast) (answer.alert ? showAlert : showToast)(answer.toast);
  button.ariaBusy = "false";
}

const clockTime = (date) => new Date(date * 1000).toLocaleTimeString(seat.language, { timeStyle: "short" });
