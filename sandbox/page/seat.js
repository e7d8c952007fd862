// Who is speaking, where, and in which language. The address holds it, so a reload keeps it and each tab has its own.

const CHOICES = {
  person: ["ann", "ben"],
  chat: ["private", "group"],
  language: navigator.language.startsWith("zh") ? ["zh", "en"] : ["en", "zh"],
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
