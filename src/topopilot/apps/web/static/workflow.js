// The workflow as a diagram. A card opens into the form that the server made of its parameters.
import FormFields, { changedFields, editsOf, entriesOf } from "./form_fields.js";
import { ask } from "./shared.js";
import { HiddenLayers, StepTools } from "./step_tools.js";

const { computed, nextTick, onBeforeUnmount, onMounted, reactive, ref, watch } = Vue;

const LANE = 8;
const ICONS = {
  loader: "database-outline",
  derivation: "function-variant",
  preparation: "filter-outline",
  descriptor: "vector-polyline",
  follower: "chart-timeline-variant",
  embedding: "palette-outline",
};
const ORIGINS = { user: "you said", answer: "you chose", reading: "reading", relayed: "relayed", file: "file", default: "default" };
const MOST_NAMES = 4;

/** Values that are left to their defaults share a line, and a loader has a dozen. Its form lists them. */
function briefly(names) {
  const count = names.split(", ").length;
  return count > MOST_NAMES ? `${count} more values` : names;
}

const NodeForm = {
  components: { FormFields },
  // `close` is no event, since an edit's new values replace the form before its reply comes, and it would go unheard.
  props: ["card", "busy", "unapplied", "close"],
  setup(props) {
    const values = reactive(entriesOf(props.card.form));
    Object.assign(values, props.unapplied[props.card.id]);
    let isApplying = false;
    const problem = ref("");
    const element = ref(null);
    const reveal = () => element.value.parentElement.scrollIntoView({ block: "nearest" });
    onMounted(reveal);
    watch(problem, reveal, { flush: "post" });
    const changed = computed(() => changedFields(props.card.form, values));
    // What was typed outlives the form, until it is applied or cancelled.
    watch(changed, (fields) => {
      props.unapplied[props.card.id] = fields.length ? Object.fromEntries(fields.map(({ name }) => [name, values[name]])) : null;
    });
    const enter = () => changed.value.length && apply();
    async function apply() {
      if (isApplying) return;
      if (props.busy) return void (problem.value = "The last request is still being worked on. Apply this when it is done.");
      isApplying = true;
      try {
        if (!changed.value.length) return props.close();
        const edits = editsOf(props.card.form, values);
        const reply = await ask("edit", { edit: { node: props.card.id, values: edits } });
        if (["done", "question"].includes(reply.status)) props.close();
        else problem.value = reply.text;
      } catch (error) {
        problem.value = error.message;
      } finally {
        isApplying = false;
      }
    }
    return { values, problem, element, apply, enter };
  },
  template: `
    <form ref="element" class="node-form" @submit.prevent="apply">
      <p class="muted">{{ card.explanation }}</p>
      <form-fields :form="card.form" :values="values" :node="card.role === 'embedding' && card.id"
        :operation="card.operation" :given="card.inputs[0]" @enter="enter" />
      <p v-if="problem" class="warning" role="alert">{{ problem }}</p>
      <footer>
        <v-btn size="small" @click="close">{{ card.form.length ? "Cancel" : "Close" }}</v-btn>
        <v-btn v-if="card.form.length" size="small" type="submit" color="primary" variant="flat" :aria-disabled="busy">Apply</v-btn>
      </footer>
    </form>`,
};

/** Each edge that skips a card takes the first lane in the gutter that is free from its start to its end. */
function lanes(cards) {
  const rows = Object.fromEntries(cards.map((card, row) => [card.id, row]));
  const taken = [];
  return cards.flatMap((card, to) =>
    card.inputs.map((given) => {
      const edge = { from: rows[given], to, lane: 0 };
      if (edge.from === to - 1) return edge;
      const blocks = (other) => other.lane === edge.lane && other.from !== edge.from && other.to > edge.from;
      do edge.lane++;
      while (taken.some(blocks));
      taken.push(edge);
      return edge;
    }),
  );
}

export default {
  components: { HiddenLayers, NodeForm, StepTools },
  props: ["cards", "hidden", "busy"],
  setup(props) {
    const list = ref(null);
    const open = ref("");
    const unapplied = reactive({});
    const paths = ref([]);
    const edges = computed(() => lanes(props.cards));
    const gutter = computed(() => Math.max(0, ...edges.value.map(({ lane }) => lane && LANE * lane + 6)));

    function connect() {
      const boxes = [...(list.value?.querySelectorAll(".node") ?? [])];
      if (boxes.length !== props.cards.length) return;
      paths.value = edges.value.map(({ from, to, lane }) => {
        const [start, end, left] = [boxes[from].offsetTop + boxes[from].offsetHeight, boxes[to].offsetTop, gutter.value];
        if (!lane) return `M${left + 22} ${start}V${end - 1}m-3.5-4.5l3.5 4.5 3.5-4.5`;
        const x = left - 5 - LANE * lane;
        return `M${left} ${start - 14}H${x + 5}q-5 0-5 5V${end + 13}q0 5 5 5H${left - 1}m-4.5-3.5l4.5 3.5-4.5 3.5`;
      });
    }
    const resizing = new ResizeObserver(connect);
    onMounted(() => resizing.observe(list.value));
    onBeforeUnmount(() => resizing.disconnect());
    watch(() => props.cards, () => nextTick(connect));
    async function close(id) {
      unapplied[id] = null;
      if (open.value !== id) return;
      open.value = "";
      await nextTick();
      const title = list.value?.querySelectorAll(".node .title")[props.cards.findIndex((card) => card.id === id)];
      if (document.activeElement === document.body) title?.focus();
    }
    return { unapplied, close, list, open, paths, gutter, briefly, ICONS, ORIGINS };
  },
  template: `
    <section class="workflow" aria-label="Workflow">
      <h2>Workflow <small>Click a step to edit it</small></h2>
      <div class="scroller">
        <div ref="list" class="nodes" :style="{ paddingLeft: gutter + 'px' }">
          <svg aria-hidden="true"><path v-for="path in paths" :d="path" /></svg>
          <div v-for="card in cards" :key="card.id" class="node" :class="[card.role, { open: open === card.id }]"
            role="group" :aria-label="card.title" @click="open = card.id">
            <button class="title" :aria-expanded="open === card.id" @click.stop="open = open === card.id ? '' : card.id">
              <v-icon :icon="'mdi-' + ICONS[card.role]" size="15" /><b>{{ card.title }}</b>
              <small v-if="card.panes.length">pane {{ card.panes.join(", ") }}</small>
            </button>
            <node-form v-if="open === card.id" :key="JSON.stringify(card.form)" :card="card" :busy="busy"
              :unapplied="unapplied" :close="() => close(card.id)" @click.stop />
            <template v-else>
              <div v-for="value in card.values" class="value" :title="value.origin">
                <span>{{ briefly(value.name) }} <b>{{ value.text }}</b></span>
                <small :class="value.origin_kind">{{ ORIGINS[value.origin_kind] ?? value.origin_kind }}</small>
              </div>
              <p v-if="unapplied[card.id]" class="unapplied">Not applied yet: {{ Object.keys(unapplied[card.id]).join(", ") }}</p>
              <p v-if="card.findings" class="findings" :title="card.findings">{{ card.findings }}</p>
              <step-tools :card="card" :busy="busy" />
            </template>
          </div>
        </div>
        <hidden-layers :layers="hidden" :busy="busy" />
      </div>
    </section>`,
};
