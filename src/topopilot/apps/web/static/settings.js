// Chooses what reads the requests. The key's field is write-only.
import { ask, tell, ui } from "./shared.js";

const { computed, reactive, ref } = Vue;

const TITLES = {
  builtin: "Built-in (no model, no key)",
  openai: "OpenAI",
  anthropic: "Anthropic",
  ollama: "Ollama",
  compatible: "Another OpenAI-compatible server",
};

export default {
  setup() {
    const known = ref(null);
    const form = reactive({ kind: "builtin", name: "", base_url: "", verifier: "", api_key: "" });
    const state = reactive({ problem: "", saving: false });
    const provider = computed(() => known.value.providers[form.kind]);
    tell("settings").then((settings) => {
      const [kind, ...name] = settings.model.split(":");
      Object.assign(form, { kind, name: name.join(":"), base_url: settings.base_url, verifier: settings.verifier });
      known.value = settings;
    });
    async function save() {
      const { kind, name, ...rest } = form;
      state.saving = true;
      await ask("model", { settings: provider.value ? { model: `${kind}:${name}`, ...rest } : {} }).then(
        () => (ui.dialog = null),
        (error) => (state.problem = error.message),
      );
      state.saving = false;
    }
    return {
      known, form, state, provider, save, ui,
      forget: () => Object.assign(form, { name: "", base_url: "", verifier: "", api_key: "" }),
      kinds: computed(() => ["builtin", ...Object.keys(known.value.providers)].map((value) => ({ value, title: TITLES[value] ?? value }))),
      keyHint: computed(() => {
        const isKept = known.value.hasKey && known.value.model.startsWith(form.kind) && known.value.base_url === form.base_url;
        if (isKept) return "Leave it blank to keep the key that you gave.";
        if (provider.value.hasKey) return `Leave it blank to use ${provider.value.keyVariable}.`;
        return `Kept until TopoPilot closes, and never saved. Or set ${provider.value.keyVariable}.`;
      }),
    };
  },
  template: `
    <v-dialog aria-label="Settings" v-if="known" model-value max-width="500" @update:model-value="ui.dialog = null">
      <v-card class="dialog" tag="form" autocomplete="off" @submit.prevent="save">
        <h2>What reads your requests</h2>
        <v-select v-one-combobox v-model="form.kind" :items="kinds" label="Provider" @update:model-value="forget" />
        <template v-if="provider">
          <v-text-field v-model.trim="form.name" label="Model" required />
          <v-text-field v-model.trim="form.base_url" label="Address" persistent-placeholder
            :placeholder="provider.addressFrom ? 'from ' + provider.addressFrom : provider.address" />
          <v-text-field v-model="form.api_key" type="password" autocomplete="off" label="API key" :hint="keyHint" persistent-hint />
          <v-text-field v-model.trim="form.verifier" label="Verifier" placeholder="the same model, or PROVIDER:NAME" persistent-placeholder />
          <p class="muted">The model sees your messages and the names, shapes and summaries of your data, never its arrays.</p>
        </template>
        <p v-else class="muted">A parser made for this vocabulary. It answers at once, and nothing leaves this machine.</p>
        <p v-if="state.problem" class="warning" role="alert">{{ state.problem }}</p>
        <footer>
          <v-btn @click="ui.dialog = null">Cancel</v-btn>
          <v-btn type="submit" color="primary" variant="flat" :loading="state.saving">Use it</v-btn>
        </footer>
      </v-card>
    </v-dialog>`,
};
