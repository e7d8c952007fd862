// Builds nodes from text and entities. Offsets count UTF-16 units, as JavaScript's strings do.

import { invitationIn, sendCommand } from "./composer.js";
import { element } from "./dom.js";
import { copy } from "./notices.js";

const TAGS = { bold: "b", italic: "i", underline: "u", strikethrough: "s", blockquote: "blockquote" };

export const richText = ({ text, entities }) => nodesBetween(0, text.length, text, entities);

// Entities come in order, each before those inside it.
function nodesBetween(start, end, text, entities) {
  const nodes = [];
  let position = start;
  entities.forEach((entity, index) => {
    if (entity.offset < position || entity.offset >= end) return;
    const stop = Math.min(entity.offset + entity.length, end);
    const node = wrapper(entity, text.slice(entity.offset, stop));
    node.append(...nodesBetween(entity.offset, stop, text, entities.slice(index + 1)));
    nodes.push(text.slice(position, entity.offset), node);
    position = stop;
  });
  return [...nodes, text.slice(position, end)];
}

function wrapper({ type, url }, covered) {
  switch (type) {
    case "pre":
    case "code":
      return element(type, { onclick: () => copy(covered) });
    case "bot_command":
      return inlineAction(() => sendCommand(covered));
    case "url":
    case "text_link":
      return link(url ?? covered);
    case "mention":
    case "text_mention":
      return element("span", { className: "mention" });
    case "expandable_blockquote":
      return element("blockquote", { className: "folded", onclick: unfold });
    default:
      return element(TAGS[type] ?? "span", { className: type });
  }
}

const unfold = ({ currentTarget }) => currentTarget.classList.toggle("folded");

export function link(href) {
  const accept = invitationIn(href);
  if (accept) return inlineAction(accept);
  return element("a", /^https?:/i.test(href) ? { href, target: "_blank", rel: "noreferrer" } : {});
}

function inlineAction(act) {
  const onclick = (event) => {
    event.preventDefault();
    act();
  };
  return element("a", { href: "", onclick });
}
