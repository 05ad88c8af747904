// The figure panel: the settings of the figure and its panes, beside a preview of the file that they give.
import { useAction } from "./acting.js";
import { download } from "./downloads.js";
import FormFields, { editsOf, entriesOf } from "./form_fields.js";
import { dress, post } from "./shared.js";

const { computed, onBeforeUnmount, reactive, ref, watch } = Vue;

const REST_MS = 350;
const FORMATS = [".png", ".pdf", ".svg"];

export default {
  components: { FormFields },
  props: ["picture", "close"],
  setup(props) {
    const [tab, canvas] = [ref(0), ref(null)];
    const pages = computed(() => props.picture.pages);
    const values = reactive(pages.value.map((page) => entriesOf(page.form)));
    const seen = reactive({ size: "", error: "", isBusy: true });
    const { act, problem, isActing } = useAction();
    const changes = () =>
      pages.value
        .map(({ pane, form }, number) => ({ kind: "page", pane, values: editsOf(form, values[number]) }))
        .filter((change) => Object.keys(change.values).length);
    let timer;
    let latest = 0;

    async function draw() {
      const request = ++latest;
      try {
        const response = await post("preview", { changes: changes(), appearance: dress() });
        const image = await createImageBitmap(await response.blob());
        if (request !== latest || !canvas.value) return;
        Object.assign(canvas.value, { width: image.width, height: image.height }).getContext("2d").drawImage(image, 0, 0);
        Object.assign(seen, { size: JSON.parse(response.headers.get("X-Size")), error: "", isBusy: false });
      } catch (error) {
        if (request === latest) Object.assign(seen, { error: error.message, isBusy: false });
      }
    }
    function drawSoon() {
      clearTimeout(timer);
      latest++;
      seen.isBusy = true;
      timer = setTimeout(draw, REST_MS);
    }
    /** Each page that has changed is a turn of its own. */
    async function apply() {
      let waiting;
      try {
        waiting = changes();
      } catch (error) {
        return void (problem.value = error.message);
      }
      for (const change of waiting) if (!(await act(() => change))) return false;
      return true;
    }
    const save = async (suffix) => (await apply()) && download("download", { what: "picture", suffix });
    const finish = async () => (await apply()) && props.close();

    // A page that a turn has changed starts anew, and the others keep what was typed.
    watch(pages, (now, before) => {
      now.forEach((page, number) => JSON.stringify(page) === JSON.stringify(before[number]) || (values[number] = entriesOf(page.form)));
      tab.value = Math.min(tab.value, now.length - 1);
    }, { flush: "sync" });
    watch([values, () => props.picture.revision], drawSoon);
    onBeforeUnmount(() => clearTimeout(timer));
    draw();
    return { tab, canvas, pages, values, seen, problem, isActing, save, finish, FORMATS };
  },
  template: `
    <v-dialog :model-value="true" max-width="1180" aria-label="Figure" no-click-animation persistent @keydown.esc="close">
      <v-card class="dialog figure-panel" tag="form" @submit.prevent="finish">
        <div class="proof">
          <canvas ref="canvas" role="img" aria-label="Preview of the export" :aria-busy="seen.isBusy" :class="{ stale: seen.isBusy || seen.error }" />
          <p v-if="seen.error" class="warning" role="alert">{{ seen.error }}</p>
          <small v-else role="status">{{ seen.isBusy ? "Drawing…" : seen.size }}</small>
        </div>
        <div class="settings">
          <div class="tabs" role="group" aria-label="Settings of">
            <button v-for="(page, number) in pages" type="button" :aria-pressed="tab === number" @click="tab = number">{{ page.title }}</button>
          </div>
          <div :key="tab" class="scrolling node-form"><form-fields :form="pages[tab].form" :values="values[tab]" /></div>
        </div>
        <footer>
          <p v-if="problem" class="warning" role="alert">{{ problem }}</p>
          <v-btn v-for="suffix in FORMATS" variant="tonal" prepend-icon="mdi-tray-arrow-down" :aria-label="'Save as ' + suffix.slice(1).toUpperCase()"
            @click="save(suffix)">{{ suffix.slice(1).toUpperCase() }}</v-btn>
          <v-btn @click="close">Close</v-btn>
          <v-btn type="submit" color="primary" variant="flat" :loading="isActing">Apply</v-btn>
        </footer>
      </v-card>
    </v-dialog>`,
};
