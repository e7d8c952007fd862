// Builds nodes from text and entities. Offsets count UTF-16 units, as JavaScript's strings do.

import { element } from "./dom.js";
import { copy } from "./notices.js";

const TAGS = { bold: "b", italic: "i", underline: "u", strikethrough: "s" };

export const richText = ({ text, entities }, onCommand) => nodesBetween(0, text.length, text, entities, onCommand);

// Entities come in order, each before those inside it.
function nodesBetween(start, end, text, entities, onCommand) {
  const nodes = [];
  let position = start;
  entities.forEach((entity, index) => {
    if (entity.offset < position || entity.offset >= end) return;
    const stop = Math.min(entity.offset + entity.length, end);
    const node = wrapper(entity, text.slice(entity.offset, stop), onCommand);
    node.append(...nodesBetween(entity.offset, stop, text, entities.slice(index + 1), onCommand));
    nodes.push(text.slice(position, entity.offset), node);
    position = stop;
  });
  return [...nodes, text.slice(position, end)];
}

function wrapper({ type, url }, covered, onCommand) {
  switch (type) {
    case "pre":
    case "code":
      return element(type, { onclick: () => copy(covered) });
    case "bot_command":
      return element("button", { className: "command", onclick: () => onCommand(covered) });
    case "url":
    case "text_link":
      return link(url ?? covered);
    case "mention":
    case "text_mention":
      return element("span", { className: "mention" });
    case "blockquote":
    case "expandable_blockquote":
      return element("blockquote");
    default:
      return element(TAGS[type] ?? "span", { className: type });
  }
}

export const link = (href) => element("a", /^https?:/i.test(href) ? { href, target: "_blank", rel: "noreferrer" } : {});
