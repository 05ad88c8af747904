// The saved conversations, latest first.
import { counted, tell, ui } from "./shared.js";

const { computed, ref, watch } = Vue;

export default {
  props: ["current", "most", "heading", "empty"],
  setup(props) {
    const all = ref(null);
    const doomed = ref("");
    const load = async () => (all.value = await tell("saved"));
    watch(() => props.current, load, { immediate: true });
    return {
      all, doomed, counted,
      listed: computed(() => (all.value ?? []).filter((one) => one.name !== props.current).slice(0, props.most)),
      when: (one) => new Date(one.changed * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
      open(one) {
        ui.dialog = null;
        tell("reopen", { name: one.name });
      },
      remove: (one) => tell("delete", { name: one.name }).then(load),
    };
  },
  template: `
    <h2 v-if="heading && listed.length">{{ heading }}</h2>
    <p v-if="empty && all && !listed.length" class="muted">{{ empty }}</p>
    <ul class="history">
      <li v-for="one in listed" :key="one.name">
        <button class="entry" @click="open(one)">
          <span>{{ one.title }}</span>
          <small>{{ one.problem || counted(one.turns, "turn") }} · {{ when(one) }}</small>
        </button>
        <v-btn v-if="doomed === one.name" color="error" @click="remove(one)">Delete for good</v-btn>
        <tp-tool v-else-if="!heading" icon="trash-can-outline" label="Delete" @click="doomed = one.name" />
      </li>
    </ul>`,
};
