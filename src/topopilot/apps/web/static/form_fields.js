// The fields of a form that the server made of an operation's parameters, and what they send back.
import Histogram from "./histogram.js";
import NumberSlider from "./number_slider.js";
import { numbersIn, ungrouped } from "./numbers.js";
import { ask, ui } from "./shared.js";

const { reactive, watch } = Vue;

const [AUTOMATIC, NO_TEXT] = ["auto", "(none)"];

function entered({ widget, value, many, pairs, form }) {
  if (form === "label" && value === "") return NO_TEXT;
  if (pairs && Array.isArray(value)) return JSON.stringify(value);
  if (widget === "json") return value === null ? "" : JSON.stringify(value);
  if (widget === "colors") return { ...value };
  if (widget === "numbers") return value?.map((part) => part ?? AUTOMATIC).join(", ") ?? "";
  return many ? [...(value ?? [])] : value;
}

function sent(field, value) {
  if (field.form === "label" && value === NO_TEXT) return "";
  if (field.widget === "json" || (field.pairs && String(value).trim().startsWith("["))) {
    try {
      return JSON.parse(value.trim() || "null");
    } catch {
      throw new Error(`I can't read ${field.name}. Write a list in square brackets, as in [[1, 2], [3, 4]], with words in double quotes.`);
    }
  }
  if (field.widget === "colors") return Object.fromEntries(Object.entries(value).filter(([, color]) => color));
  if (field.widget === "numbers") value = numbersIn(field.name, value, field.count).map((part) => (part === AUTOMATIC ? null : part));
  else if (field.numeric && typeof value === "string") value = ungrouped(value.trim());
  if (field.form === "size" && value.length === 1) return [...value, null];
  return value === "" || (field.optional && value?.length === 0) ? null : value;
}

/** As the browser reads it, until the server has. */
function hex(color) {
  const pen = Object.assign(document.createElement("canvas").getContext("2d"), { fillStyle: "#888888" });
  pen.fillStyle = color;
  return pen.fillStyle;
}

/** What the fields hold at first, by name. */
export const entriesOf = (form) => Object.fromEntries(form.map((field) => [field.name, entered(field)]));

export const changedFields = (form, values) =>
  form.filter((field) => JSON.stringify(values[field.name]) !== JSON.stringify(entered(field)));

/** The values that were changed, as the server takes them. It throws for one that can't be read. */
export const editsOf = (form, values) =>
  Object.fromEntries(changedFields(form, values).map((field) => [field.name, sent(field, values[field.name])]));

/**
 * `node` names an embedding on show, whose data the fields then show. Numbers get sliders if the form's `operation` and
 * the node that it is `given` are named. `notes` take the place of the fields' help.
 */
export default {
  components: { Histogram, NumberSlider },
  props: ["form", "values", "node", "operation", "given", "notes"],
  emits: ["enter"],
  setup(props, { emit }) {
    const data = reactive({ histogram: null, columns: [], stops: {} });
    async function look() {
      const step = ui.step;
      const found = await ask("coloring", { node: props.node, step }).catch(() => ({ histogram: null }));
      if (step === ui.step) Object.assign(data, found);
    }
    watch(() => [ui.step, ui.playing, ui.counts?.revision].join(), () => props.node && !ui.playing && look(), { immediate: true });
    // A failure leaves the boxes without sliders, and is told when the form is applied.
    if (props.given) ask("stops", { operation: props.operation, node: props.given, step: ui.step }).then((stops) => (data.stops = stops), () => {});
    return {
      data, entered,
      stopsOf: ({ name, axis }) => (Array.isArray(data.stops[name]) ? data.stops[name] : data.stops[name]?.[props.values[axis]]),
      /** A combobox keeps Enter to itself, and has its value only afterwards. A select opens by it. */
      enter: ({ target }) => target.closest(".v-combobox") && setTimeout(() => emit("enter")),
      gradient: (colors) => ({ background: colors ? `linear-gradient(90deg, ${colors})` : "none" }),
      swatch: (field, color) => field.swatches[color] ?? hex(color),
    };
  },
  template: `
    <div v-for="field in form" :key="field.name" class="field" @keydown.enter.capture="enter">
      <v-switch v-if="field.widget === 'switch'" v-model="values[field.name]" :label="field.name" />
      <v-select v-else-if="field.widget === 'choice'" v-one-combobox v-model="values[field.name]" :label="field.name"
        :items="field.options" :multiple="field.many" :clearable="field.optional" />
      <v-combobox v-else-if="field.widget === 'words'" v-one-combobox v-model="values[field.name]" :label="field.name"
        :items="field.options" :multiple="field.many" :chips="field.many" :closable-chips="field.many" />
      <v-combobox v-else-if="field.form === 'column'" v-one-combobox v-model="values[field.name]" :label="field.name" :items="data.columns" clearable />
      <v-combobox v-else-if="field.widget === 'colormap'" v-one-combobox v-model="values[field.name]" :label="field.name"
        :items="Object.keys(field.swatches)">
        <template #item="{ props, item }">
          <v-list-item v-bind="props">
            <template #append><i class="swatch" :style="gradient(field.swatches[item.value])" /></template>
          </v-list-item>
        </template>
      </v-combobox>
      <div v-else-if="field.widget === 'colors'" class="colors">
        <template v-for="kind in field.options">
          <span>{{ kind }}</span>
          <input v-model.trim="values[field.name][kind]" :aria-label="'Colour of ' + kind" placeholder="automatic">
          <input type="color" :aria-label="'Pick for ' + kind" :class="{ unset: !values[field.name][kind] }"
            :value="swatch(field, values[field.name][kind])" @input="values[field.name][kind] = $event.target.value">
        </template>
      </div>
      <v-text-field v-else v-model="values[field.name]" :label="field.name"
        :placeholder="field.optional && !field.isNeeded ? 'automatic' : ''" persistent-placeholder />
      <small v-if="notes" :title="field.help">{{ notes[field.name] ?? "default" }}</small>
      <template v-else>
        <number-slider v-if="stopsOf(field)?.length" v-model="values[field.name]" :field="field" :stops="stopsOf(field)" />
        <p v-if="field.presets.length" class="presets">
          <button v-for="[value, name] in field.presets" type="button" :aria-label="field.name + ': ' + name"
            @click="values[field.name] = entered({ ...field, value })">{{ name }}</button>
        </p>
        <histogram v-if="data.histogram && (field.form === 'range' || (field.form === 'opacity' && data.histogram.opacity.length))"
          v-model="values[field.name]" :histogram="data.histogram" :is-curve="field.form === 'opacity'" />
        <small>{{ field.help }}</small>
      </template>
    </div>`,
};
