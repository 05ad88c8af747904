// What stands in the view's place until there is a picture.
import History from "./history.js";
import { say, ui } from "./shared.js";
import { UploadButton } from "./upload.js";

export default {
  components: { History, UploadButton },
  props: ["offers", "busy", "current"],
  setup: () => ({ say, ui }),
  template: `
    <main class="welcome">
      <div v-if="offers.talks">
        <h1>What do you want to see?</h1>
        <p>Say it in plain words. TopoPilot asks for what is missing, computes the topology exactly, and shows where
          every value came from.</p>
        <div class="row">
          <v-btn color="primary" variant="flat" size="large" prepend-icon="mdi-folder-open-outline"
            @click="ui.dialog = 'files'">Browse for a file</v-btn>
          <upload-button size="large" />
          <small>Or drop data or a workflow file here, up to {{ offers.largestUpload }} a file.</small>
        </div>
        <h2>Or try a sample</h2>
        <div class="samples">
          <button v-for="sample in offers.samples" class="once" :disabled="busy" @click="say(sample.request)">
            <b>{{ sample.request }}</b><small>{{ sample.description }}</small>
          </button>
        </div>
        <history :current="current" :most="3" heading="Pick up where you left off" />
      </div>
      <div v-else>
        <h1>Waiting for a picture</h1>
        <p>Ask your assistant for one. It appears here, where you can turn it, edit it and download it.</p>
      </div>
    </main>`,
};
