export const $ = (selector) => document.querySelector(selector);

// A child that is a string becomes a text node, so nobody's words are ever read as markup.
export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.filter(Boolean));
  return node;
}
