// The toolbar's download menu.
import { dress, post, tell, ui } from "./shared.js";

const { reactive, ref } = Vue;

const FORMATS = [".png", ".pdf", ".svg"];
const SIZES = [["Figure", null, null], ["Slide", 1920, 1080], ["Page", 2400, 1800], ["4K", 3840, 2160]];

export async function download(route, wish = {}) {
  try {
    const response = await post(route, { ...dress(), ...wish });
    const link = document.createElement("a");
    link.download = decodeURIComponent(response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1]);
    link.href = URL.createObjectURL(await response.blob());
    link.click();
    ui.notice = JSON.parse(response.headers.get("X-Remarks"))?.join(" ") || ui.notice;
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  } catch (error) {
    ui.notice = error.message;
  }
}

export default {
  props: ["picture", "making", "busy"],
  setup() {
    const sizing = ref("");
    const size = reactive({ width: null, height: null });
    const format = ref(".png");
    function downloadSized() {
      const pixels = size.width || size.height ? [Number(size.width), Number(size.height)] : null;
      download("download", { what: sizing.value, size: pixels, suffix: format.value });
      sizing.value = "";
    }
    return { sizing, size, format, download, downloadSized, tell, FORMATS, SIZES };
  },
  template: `
    <span v-if="making" class="making" role="status">
      <v-progress-circular indeterminate size="14" width="2" color="primary" /><span>{{ making }}…</span>
      <v-btn size="small" @click="tell('stop', { what: 'turn' })">Stop</v-btn>
    </span>
    <v-menu v-else location="bottom end">
      <template #activator="{ props }">
        <v-btn v-bind="props" :disabled="busy" prepend-icon="mdi-tray-arrow-down" append-icon="mdi-chevron-down">Download</v-btn>
      </template>
      <v-list class="downloads" rounded="lg">
        <v-list-item prepend-icon="mdi-image-outline" title="Screenshot…" @click="sizing = 'picture'" />
        <v-list-item prepend-icon="mdi-movie-outline" title="Video…" :disabled="!picture.steps" @click="sizing = 'video'" />
        <v-list-item prepend-icon="mdi-file-document-outline" title="HTML report" @click="download('download', { what: 'report' })" />
        <v-list-item prepend-icon="mdi-language-python" title="Python script" @click="download('download', { what: 'script' })" />
        <v-list-item prepend-icon="mdi-code-json" title="Workflow file" @click="download('download', { what: 'workflow_file' })" />
        <v-list-item prepend-icon="mdi-sitemap-outline" title="Workflow diagram" @click="download('diagram')" />
        <v-divider /><v-list-subheader title="Data" />
        <v-list-item v-for="result in picture.results" :title="result.title"
          :subtitle="result.steps ? 'All ' + result.steps + ' ' + result.noun + 's' : undefined">
          <template #append>
            <v-btn v-for="suffix in result.suffixes" size="small" color="primary" :aria-label="result.title + ' as ' + suffix"
              @click="download('download', { what: 'data', node: result.node, suffix })">{{ suffix }}</v-btn>
          </template>
        </v-list-item>
      </v-list>
    </v-menu>
    <v-dialog :model-value="Boolean(sizing)" max-width="420" aria-label="Size of the download" @update:model-value="sizing = ''">
      <v-card class="dialog" tag="form" @submit.prevent="downloadSized">
        <h2>{{ sizing === "video" ? "Video" : "Screenshot" }}</h2>
        <p class="muted">With the camera, theme, axes and colour bars that you see. Without a width and height in
          pixels, it has the figure's own size.</p>
        <div v-if="sizing === 'picture'" class="row">
          <v-btn v-for="suffix in FORMATS" variant="tonal" :color="format === suffix ? 'primary' : undefined"
            :aria-pressed="format === suffix" @click="format = suffix">{{ suffix.slice(1).toUpperCase() }}</v-btn>
        </div>
        <div class="row">
          <v-btn v-for="[name, width, height] in SIZES" variant="tonal"
            :color="size.width == width && size.height == height ? 'primary' : undefined"
            @click="Object.assign(size, { width, height })">{{ name }}</v-btn>
        </div>
        <div class="row">
          <v-text-field v-model="size.width" type="number" min="200" max="8000" :required="Boolean(size.height)" label="Width" suffix="px" />
          <v-text-field v-model="size.height" type="number" min="200" max="8000" :required="Boolean(size.width)" label="Height" suffix="px" />
        </div>
        <footer>
          <v-btn @click="sizing = ''">Cancel</v-btn>
          <v-btn type="submit" color="primary" variant="flat">Save</v-btn>
        </footer>
      </v-card>
    </v-dialog>`,
};
