// Sends files from the browser's machine, chosen or dropped anywhere on the page, and goes on with them.
import { LOST, ask, counted, tell, ui, useFile } from "./shared.js";

const { onBeforeUnmount, reactive, ref } = Vue;

const state = reactive({ sending: null, isOver: false, answers: () => false });

/** Unlike fetch, XMLHttpRequest tells how much has been sent. */
const send = (folder, name, file, signal, onProgress) =>
  new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const request = new XMLHttpRequest();
    request.open("POST", `api/upload?${new URLSearchParams({ folder, name })}`);
    request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onload = () => (request.status === 200 ? resolve() : reject(new Error(request.responseText)));
    request.onerror = () => reject(new Error(LOST));
    signal.onabort = () => (request.abort(), reject(signal.reason));
    request.send(file);
  });

/** `files` are pairs of a relative path and a file. */
async function upload(files) {
  if (state.sending) return void (ui.notice = "Wait for the upload in progress, or cancel it.");
  if (!files.length) return void (ui.notice = "There is no file in what you gave.");
  const stopper = new AbortController();
  const total = files.reduce((sum, [, file]) => sum + file.size, 0);
  const what = files.length > 1 ? counted(files.length, "file") : files[0][0];
  state.sending = { what, total, sent: 0, cancel: () => stopper.abort(new Error("The upload was cancelled.")) };
  ui.dialog = null; // It would keep the focus from the Cancel button.
  let folder;
  try {
    folder = await ask("upload/begin", { sizes: Object.fromEntries(files.map(([name, file]) => [name, file.size])) });
    let done = 0;
    for (const [name, file] of files) {
      await send(folder, name, file, stopper.signal, (bytes) => (state.sending.sent = done + bytes));
      done += file.size;
    }
    await ask("upload/finish", { folder });
  } catch (error) {
    ui.notice = `${error.message} Nothing was kept.`;
    if (folder) await ask("upload/discard", { folder }).catch(() => (ui.notice = error.message));
    folder = null;
  }
  state.sending = null;
  if (folder) await goOn(folder, files.map(([name]) => name));
  if (ui.seeking) ui.dialog = "files";
}

/** A lone file or folder is shown, and so is the one workflow among several files. Otherwise the user chooses. */
async function goOn(folder, names) {
  const tops = [...new Set(names.map((name) => name.split("/")[0]))];
  const likely = tops.length > 1 ? tops.filter((name) => name.toLowerCase().endsWith(".json")) : tops;
  const path = `${folder}/${likely[0]}`;
  if (tops.length === 1 && names[0] === tops[0]) {
    const summary = await tell("summary", { path });
    return summary && useFile(summary, state.answers());
  }
  const summary = likely.length === 1 && (await ask("summary", { path }).catch(() => null));
  if (summary && (tops.length === 1 || summary.isWorkflow)) useFile(summary, state.answers());
  else Object.assign(ui, { folder: tops.length === 1 ? path : folder, dialog: "files" });
}

/** All the files in a dropped folder, or the dropped file. A reader gives a folder's entries a batch at a time. */
async function filesIn(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((...ends) => entry.file(...ends))]];
  const [reader, found] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
    for (const inner of batch) found.push(...(await filesIn(inner)));
  }
  return found;
}

const named = (file) => [file.name, file];

export const UploadButton = {
  setup() {
    const input = ref(null);
    function chosen() {
      if (input.value.files.length) upload([...input.value.files].map(named));
      input.value.value = "";
    }
    return { input, chosen };
  },
  inheritAttrs: false,
  template: `
    <v-btn v-bind="$attrs" variant="outlined" prepend-icon="mdi-tray-arrow-up" @click="input.click()">Upload…</v-btn>
    <input ref="input" type="file" multiple hidden aria-label="Files to upload" @change="chosen">`,
};

/** Takes what is dropped on the page, and shows how far an upload has come. */
export default {
  props: ["answers", "largest"],
  setup(props) {
    const listening = new AbortController();
    const on = (name, act) =>
      addEventListener(name, (event) => event.dataTransfer?.types.includes("Files") && (event.preventDefault(), act(event)), {
        signal: listening.signal,
      });
    on("dragover", () => (state.isOver = true));
    on("dragleave", (event) => (state.isOver = Boolean(event.relatedTarget)));
    on("drop", ({ dataTransfer }) => {
      state.isOver = false;
      const items = [...dataTransfer.items].filter((item) => item.kind === "file");
      const found = items.map((item) => (item.webkitGetAsEntry() ? filesIn(item.webkitGetAsEntry()) : [named(item.getAsFile())]));
      Promise.all(found).then((all) => upload(all.flat()), () => (ui.notice = "The browser couldn't read what was dropped."));
    });
    state.answers = () => props.answers;
    onBeforeUnmount(() => listening.abort());
    return { state, megabytes: (bytes) => (bytes / 1e6).toLocaleString("en", { maximumFractionDigits: 1 }) };
  },
  template: `
    <div v-if="state.isOver" class="drop">
      <div><h2>Drop to upload</h2><p>Data, a folder of time steps, or a workflow file. Up to {{ largest }} a file.</p></div>
    </div>
    <div v-if="state.sending" class="banner sending" role="status">
      <span>Uploading {{ state.sending.what }}</span>
      <progress aria-label="Upload" :value="state.sending.sent" :max="state.sending.total || 1" />
      <small>{{ megabytes(state.sending.sent) }} of {{ megabytes(state.sending.total) }} MB</small>
      <v-btn size="small" aria-label="Cancel the upload" @click="state.sending.cancel">Cancel</v-btn>
    </div>`,
};
