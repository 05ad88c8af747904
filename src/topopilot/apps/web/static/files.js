// Browses the server's files, which over a tunnel are not the browser's.
import { ask, fileName, ui, useFile } from "./shared.js";
import { UploadButton } from "./upload.js";

const { nextTick, reactive, ref, watch } = Vue;

export default {
  components: { UploadButton },
  props: ["answers", "largest"],
  setup(props) {
    const state = reactive({ listing: null, typed: "", search: "", chosen: "", summary: null, problem: "" });
    const [list, row] = [ref(null), ref(0)];
    let asked = 0;

    /** Only the latest request may answer. */
    async function latest(route, body, use) {
      const own = ++asked;
      Object.assign(state, { summary: null, problem: "" });
      await ask(route, body).then(
        (answer) => own === asked && use(answer),
        (error) => own === asked && (state.problem = error.message),
      );
    }
    const enter = (path, search = "") =>
      latest("folder", { path, search }, (listing) => {
        [ui.folder, row.value] = [listing.folder, 0];
        Object.assign(state, { listing, typed: listing.folder, chosen: "", search: search && state.search });
        if (list.value?.contains(document.activeElement)) nextTick(() => walk(0));
      });
    const choose = (path) => ((state.chosen = path), latest("summary", { path }, (summary) => (state.summary = summary)));

    /** A file's path may be pasted in place of a folder's. */
    const go = (path) => ask("folder", { path, search: "" }).then(() => enter(path), () => choose(path));
    const show = (path) => choose(path).then(() => state.chosen === path && state.summary && use(true));

    /** The list is one stop for Tab, however long it is, and the arrow keys move in it. */
    const walk = (by) => list.value?.querySelectorAll(".entry")[row.value + by]?.focus();

    function use(shown) {
      if (shown) return useFile(state.summary, props.answers);
      ui.dialog = null;
      ui.unsent = `${ui.unsent.trim() || "show"} ${state.summary.words} `;
    }
    const close = () => Object.assign(ui, { dialog: null, seeking: null });
    watch(() => ui.folder, (folder) => folder === state.listing?.folder || enter(folder), { immediate: true });
    return { state, list, row, walk, enter, go, choose, show, use, close, fileName, ui };
  },
  template: `
    <v-dialog model-value max-width="860" aria-label="Files" @update:model-value="close">
      <v-card class="dialog files">
        <div class="row">
          <h2 class="mr-auto">{{ ui.seeking ? "Where is " + fileName(ui.seeking.lost) + "?" : "Choose data or a workflow file" }}</h2>
          <small>Up to {{ largest }} a file</small><upload-button />
        </div>
        <p v-if="ui.seeking" class="muted path">It was at {{ ui.seeking.lost }}.</p>
        <div class="row">
          <tp-tool icon="arrow-up" label="Parent folder" @click="enter(state.listing?.parent ?? '~')" />
          <v-text-field v-model="state.typed" aria-label="Folder" @keydown.enter="go(state.typed)" />
          <v-text-field v-model="state.search" class="search" placeholder="Filter" aria-label="Filter"
            prepend-inner-icon="mdi-magnify" @update:model-value="enter(state.listing?.folder ?? state.typed, $event)"
            @keydown.down.prevent="walk(0)" />
        </div>
        <div class="panes">
          <ul ref="list" @keydown.down.prevent="walk(1)" @keydown.up.prevent="walk(-1)">
            <li v-for="(entry, number) in state.listing?.entries" :key="entry.path">
              <button class="entry" :aria-pressed="state.chosen === entry.path" :tabindex="number === row ? 0 : -1" @focus="row = number"
                @click="entry.isFolder ? enter(entry.path) : choose(entry.path)"
                @dblclick="entry.isFolder || show(entry.path)">
                <v-icon :icon="entry.isFolder ? 'mdi-folder' : 'mdi-cube-outline'" size="18" /> {{ entry.name }}
              </button>
            </li>
            <li v-if="state.listing?.more" class="muted">{{ state.listing.more }} more: use the filter.</li>
            <li v-if="state.listing?.entries.length === 0" class="muted">Nothing here that TopoPilot can read.</li>
          </ul>
          <div>
            <div v-if="state.summary" class="prose" v-html="state.summary.html" />
            <p v-else-if="state.problem" class="warning" role="alert">{{ state.problem }}</p>
            <p v-else class="muted">Choose a file to see what it holds, or take a folder of numbered files as a time series.</p>
          </div>
        </div>
        <footer>
          <v-btn class="mr-auto" prepend-icon="mdi-filmstrip" :disabled="!state.listing" @click="choose(state.listing.folder)">
            Take this folder as a series
          </v-btn>
          <v-btn @click="close">Cancel</v-btn>
          <v-btn v-if="!answers && !ui.seeking" :disabled="!state.summary || state.summary.isWorkflow" @click="use(false)">Add to my message</v-btn>
          <v-btn color="primary" variant="flat" :disabled="!state.summary" @click="use(true)">
            {{ state.summary?.isWorkflow ? "Open it" : answers || ui.seeking ? "Use it" : "Show it" }}
          </v-btn>
        </footer>
      </v-card>
    </v-dialog>`,
};
