// Who is speaking, where, and in which language. The address holds it, so a reload keeps it and each tab has its own.

const LANGUAGES = ["en", "zh", "zh-hant", "ja", "ru", "es", "pt-br", "fa"];
const browsers = navigator.language.toLowerCase().replace(/^zh-(tw|hk).*/, "zh-hant");
const likely = LANGUAGES.findLast((each) => browsers.startsWith(each.replace("-br", ""))) ?? "en";

const CHOICES = {
  person: ["ann", "ben"],
  chat: ["private", "group"],
  language: [likely, ...LANGUAGES],
};

const asked = new URLSearchParams(location.search);
const chosen = ([name, values]) => [name, values.find((value) => value === asked.get(name)) ?? values[0]];

export const seat = Object.fromEntries(Object.entries(CHOICES).map(chosen));

export function changeSeat(changes) {
  Object.assign(seat, changes);
  history.replaceState(null, "", address("/"));
  dispatchEvent(new Event("seat"));
}

export const address = (path, speaker = seat) => `${path}?${new URLSearchParams(speaker)}`;
