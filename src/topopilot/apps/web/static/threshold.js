// The threshold slider, over the curve of how many features outlast each threshold.
import { ask, tell, ui } from "./shared.js";

const { computed, onBeforeUnmount, ref, watch } = Vue;

const KEYS_REST_MS = 600;
const rounded = (value, digits = 6) => String(Number(value.toPrecision(digits)));

export default {
  props: ["picture", "busy"],
  setup(props) {
    const number = ref(0);
    const curve = ref(null);
    const held = ref(null);
    const problem = ref("");
    const slider = computed(() => props.picture.sliders[number.value] ?? props.picture.sliders[0]);
    const last = computed(() => curve.value.stops.length - 1);
    const stop = computed(() => held.value ?? Math.max(0, curve.value.stops.findIndex((one) => one >= slider.value.value)));
    const most = computed(() => Math.max(10, ...Object.values(curve.value.counts).map((counts) => counts[0])));
    const x = (index) => (100 * index) / last.value;
    const y = (count) => 100 - (94 * Math.log(count + 1)) / Math.log(most.value + 1);
    const label = (value) => (curve.value.isFraction ? `${rounded(100 * value)}%` : rounded(value));
    let [isLoading, isStale, byKeys, timer, sent] = [false, false, false];

    async function load() {
      isStale = isLoading;
      if (isLoading || ui.playing || held.value !== null) return;
      isLoading = true;
      [curve.value, problem.value] = await ask("curve", { node: slider.value.node, step: ui.step }).then(
        (found) => [found, ""],
        (error) => [null, error.message],
      );
      isLoading = false;
      if (isStale) load();
    }

    function hold(event) {
      clearTimeout(timer);
      held.value = event.target.valueAsNumber;
      const { node, operation, parameter, value } = slider.value;
      const values = { [parameter]: curve.value.stops[held.value] };
      ui.preview = { node, values, insert: value === null ? operation : "", by: "slider" };
    }

    async function commit() {
      const edit = ui.preview;
      if (edit === sent) return;
      sent = edit;
      if (edit && edit.values[slider.value.parameter] !== (slider.value.value ?? 0)) await tell("edit", { edit });
      if (ui.preview !== edit) return;
      [ui.preview, held.value] = [null, null];
      load();
    }

    function release() {
      clearTimeout(timer);
      timer = setTimeout(commit, byKeys ? KEYS_REST_MS : 0);
    }

    watch(() => [props.picture.revision, slider.value.node, ui.step, ui.playing].join(), load, { immediate: true });
    onBeforeUnmount(() => (ui.preview = null));
    return {
      number, curve, held, problem, slider, last, stop, x, y, label, rounded, hold, release,
      using: (keys) => (byKeys = keys),
      path: (counts) => "M" + counts.map((count, index) => `${x(index)} ${y(count)}`).join("L"),
      decades: computed(() =>
        curve.value.stops.flatMap((value, index) =>
          index === 0 || (index > 5 && value.toExponential().startsWith("1e")) ? [{ index, value }] : [],
        ),
      ),
      levels: computed(() => [1, 10, 100, 1e3, 1e4, 1e5, 1e6].filter((level) => level <= most.value)
        .filter((_, index, all) => all.length < 5 || index % 2 === 0)),
    };
  },
  template: `
    <section class="threshold" aria-label="Threshold">
      <div class="readout">
        <select v-if="picture.sliders.length > 1" v-model="number" aria-label="Which threshold">
          <option v-for="(one, index) in picture.sliders" :value="index">Threshold {{ index + 1 }}</option>
        </select>
        <h2 v-else>Threshold</h2>
        <template v-if="curve">
          <output>{{ slider.value === null && held === null ? "none" : label(curve.stops[stop]) }}</output>
          <small>{{ curve.isFraction ? rounded(curve.stops[stop] * curve.unit, 3) + " " : "" }}in data units</small>
          <small class="caption">outlasting it:</small>
          <span v-for="(counts, name, order) in curve.counts" :class="'series-' + order">
            <i />{{ name }} <b>{{ counts[stop].toLocaleString("en") }}</b>
          </span>
        </template>
      </div>
      <p v-if="problem" class="muted">{{ problem }}</p>
      <div v-if="curve" class="curve">
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <path v-for="level in levels" class="rule" :d="'M0 ' + y(level) + 'H100'" />
          <path v-for="{ index } in decades" class="rule" :d="'M' + x(index) + ' 0V100'" />
          <g v-for="(counts, name, order) in curve.counts" :class="'series-' + order">
            <path class="area" :d="path(counts) + 'V100H0z'" /><path class="line" :d="path(counts)" />
          </g>
          <rect class="removed" :width="x(stop)" height="100" />
        </svg>
        <small v-for="level in levels" class="level" :style="{ top: y(level) + '%' }">{{ level.toLocaleString("en") }}</small>
        <small v-for="{ index, value } in decades" class="tick" :style="{ left: x(index) + '%' }">{{ label(value) }}</small>
        <input type="range" aria-label="Threshold" min="0" :max="last" :value="stop" :disabled="busy && held === null"
          :aria-valuetext="label(curve.stops[stop])" @input="hold" @change="release" @pointerup="release"
          @pointerdown="using(false)" @keydown="using(true)">
        <i class="handle" :style="{ left: x(stop) + '%' }" />
      </div>
    </section>`,
};
