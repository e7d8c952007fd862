// Who is speaking, where, and in which language. Every request to the sandbox carries it.

export const seat = { person: "ann", chat: "private", language: navigator.language.startsWith("zh") ? "zh" : "en" };

export const address = (path) => `${path}?${new URLSearchParams(seat)}`;

export async function post(path, body) {
  const response = await fetch(address(path), { method: "POST", body });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}
