// What the parts of the page share: the way to the server, and the state that is the page's own.
const { reactive, watch } = Vue;

const kept = JSON.parse(localStorage.getItem("topopilot") ?? "{}");

export const prefs = reactive({
  dark: matchMedia("(prefers-color-scheme: dark)").matches,
  axes: true,
  keys: true,
  linked: true,
  workflow: innerWidth >= 1100,
  ...kept,
});
watch(prefs, () => localStorage.setItem("topopilot", JSON.stringify(prefs)));

export const ui = reactive({
  unsent: sessionStorage.getItem("unsent") ?? "",
  chat: true,
  dialog: null,
  notice: "",
  preview: null,
  step: 0,
  playing: false,
  turning: [],
});
watch(() => ui.unsent, (text) => sessionStorage.setItem("unsent", text));

export const dress = () => ({ dark: prefs.dark, axes: prefs.axes, keys: prefs.keys });

export async function post(route, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const ask = async (route, body) => (await post(route, body)).json();

/** For what has no place of its own to show a failure. */
export const tell = (route, body) => ask(route, body).catch((error) => void (ui.notice = error.message));

export const say = (text) => tell("say", { text });

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
