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
  busy: false,
  /** What the last frame's nodes found, and the revision of the picture that it was drawn from. */
  counts: null,
  holdsTime: false,
  /** While the file browser looks for data that has moved: its old path, and what takes the new one. */
  seeking: null,
  folder: ".",
  /** The feature that is lit in the picture and in the tables, and the row, if any, that was chosen to light it. */
  selection: null,
  chosenRow: null,
  tables: false,
  /** The title of the table on show. */
  table: "",
});
watch(() => ui.unsent, (text) => sessionStorage.setItem("unsent", text));

export const dress = () => ({ dark: prefs.dark, axes: prefs.axes, keys: prefs.keys });

export const LOST = "The connection to TopoPilot is lost. Check that it is still running, and try again.";

export async function post(route, body = {}) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`api/${route}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
    throw new Error(LOST);
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export const ask = async (route, body) => (await post(route, body)).json();

/** For what has no place of its own to show a failure. */
export const tell = (route, body) => ask(route, body).catch((error) => void (ui.notice = error.message));

/** A message that can't be sent now goes to the box, where it is seen. */
export async function say(text) {
  const sending = ui.busy ? Promise.reject(new Error("The last request is still being worked on.")) : ask("say", { text });
  return sending.catch((error) => {
    ui.unsent = [ui.unsent.trim(), text].filter(Boolean).join("\n");
    ui.chat = true;
    ui.notice = `${error.message} Your request is in the message box.`;
  });
}

/** Shows a workflow file, or with no path the current picture. Each file of its data that has moved is asked for. */
export async function openWorkflow(path, moved = {}) {
  if (ui.busy) return void (ui.notice = "The last request is still being worked on. Open the workflow when it is done.");
  const { lost } = (await tell("open", { path, moved })) ?? {};
  if (lost) seek(lost, (found) => openWorkflow(path, { ...moved, [lost]: found }));
}

export const seek = (lost, take) => Object.assign(ui, { seeking: { lost, take }, dialog: "files" });

/** Goes on with a file that was chosen or uploaded, given its summary. With `answers`, a question asks for its path. */
export function useFile({ path, words, isWorkflow }, answers) {
  const { seeking } = ui;
  Object.assign(ui, { dialog: null, seeking: null });
  if (seeking) seeking.take(path);
  else if (isWorkflow) openWorkflow(path);
  else say(answers ? words : `show ${words}`);
}

/** The counts of the last frame, if that was of this picture. */
export const countsOf = (picture) => (ui.counts?.revision === picture.revision ? ui.counts : null);

export const fileName = (path) => path.split(/[\\/]/).at(-1);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
