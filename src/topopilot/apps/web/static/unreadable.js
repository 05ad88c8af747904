// Stands in the view's place when a picture's data has moved, or can no longer be read.
import { fileName, openWorkflow, seek, tell, ui } from "./shared.js";

export default {
  props: ["picture", "busy", "talks"],
  setup: () => ({
    fileName,
    find: (path) => seek(path, (found) => openWorkflow("", { [path]: found })),
    recompute: async () => (await tell("recompute")) === false && (ui.notice = "Nothing has changed on disk."),
  }),
  template: `
    <main class="welcome unreadable">
      <div>
        <h1>This picture can't be made now</h1>
        <p class="path" role="alert">{{ picture.problem }}</p>
        <div class="row">
          <v-btn v-for="path in talks ? picture.paths : []" color="primary" variant="flat" :disabled="busy"
            prepend-icon="mdi-folder-search-outline" @click="find(path)">Find {{ fileName(path) }}…</v-btn>
          <v-btn variant="outlined" prepend-icon="mdi-refresh" :disabled="busy" @click="recompute">Compute again</v-btn>
        </div>
      </div>
    </main>`,
};
