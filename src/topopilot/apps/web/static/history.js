// The saved conversations, latest first.
import { counted, tell, ui } from "./shared.js";

const { computed, nextTick, ref, watch } = Vue;

/** One list for the welcome page and the dialog, so that what is deleted in one goes from both. */
const all = ref(null);

export default {
  props: ["current", "most", "heading", "empty"],
  setup(props) {
    const list = ref(null);
    const doomed = ref("");
    const load = async () => (all.value = await tell("saved"));
    watch(() => props.current, load, { immediate: true });
    return {
      all, list, doomed, counted,
      listed: computed(() => (all.value ?? []).filter((one) => !props.heading || one.name !== props.current).slice(0, props.most)),
      when: (one) => new Date(one.changed * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" }),
      open(one) {
        ui.dialog = null;
        if (one.name !== props.current) tell("reopen", { name: one.name });
      },
      /** The focus goes to the safe choice, and then back to the bin. */
      async doom(name, row) {
        doomed.value = name;
        await nextTick();
        list.value.children[row].lastElementChild.focus();
      },
      async remove(one) {
        await tell("delete", { name: one.name }).then(load);
        await nextTick();
        list.value?.querySelector("button")?.focus();
      },
    };
  },
  template: `
    <h2 v-if="heading && listed.length">{{ heading }}</h2>
    <p v-if="empty && all && !listed.length" class="muted">{{ empty }}</p>
    <ul ref="list" class="history">
      <li v-for="(one, row) in listed" :key="one.name">
        <button class="entry" @click="open(one)">
          <span :title="one.title">{{ one.title }}</span>
          <small>{{ one.name === current ? "open now · " : "" }}{{ one.problem || counted(one.turns, "turn") }} · {{ when(one) }}</small>
        </button>
        <template v-if="doomed === one.name">
          <v-btn color="error" @click="remove(one)">Delete for good</v-btn>
          <v-btn @click="doom('', row)">Keep</v-btn>
        </template>
        <tp-tool v-else-if="!heading" icon="trash-can-outline" :label="'Delete ' + one.title" @click="doom(one.name, row)" />
      </li>
    </ul>`,
};
