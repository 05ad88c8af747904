// The threshold slider, over the curve of how many features outlast each threshold.
import { ask, countsOf, tell, ui } from "./shared.js";

const { computed, onBeforeUnmount, ref, watch } = Vue;

const KEYS_REST_MS = 600;
const PLATEAU_STOPS = 5;
const rounded = (value, digits = 6) => String(Number(value.toPrecision(digits)));

/** The first and the last stop of each long run over which a count stays the same. */
function plateaus(counts) {
  const starts = counts.flatMap((count, index) => (count === counts[index - 1] ? [] : [index]));
  const runs = starts.map((start, number) => [start, (starts[number + 1] ?? counts.length) - 1]);
  return runs.filter(([first, last]) => last - first + 1 >= PLATEAU_STOPS);
}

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
    let committing = Promise.resolve();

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

    // A disabled input would lose the focus, so this one only ignores moves while another's turn is computed.
    const isLocked = computed(() => props.busy && held.value === null);

    function hold(event) {
      if (isLocked.value) return void (event.target.value = stop.value);
      clearTimeout(timer);
      held.value = event.target.valueAsNumber;
      ui.preview = editTo(curve.value.stops[held.value]);
    }

    function editTo(threshold) {
      const { node, operation, parameter, value } = slider.value;
      return { node, values: { [parameter]: threshold }, insert: value === null ? operation : "", by: "slider" };
    }

    /** Page Up and Page Down go to the middle of the next plateau, and of the one before. */
    function leap(event, direction) {
      const middles = Object.values(curve.value.counts).flatMap(plateaus).map(([first, last]) => (first + last) >> 1);
      const ahead = middles.filter((middle) => direction * (middle - stop.value) > 0);
      if (!ahead.length) return;
      event.target.value = direction > 0 ? Math.min(...ahead) : Math.max(...ahead);
      hold(event);
      release();
    }

    async function commit() {
      const edit = ui.preview;
      if (edit === sent) return;
      sent = edit;
      const [value] = Object.values(edit?.values ?? {});
      // An earlier move may have inserted the threshold since this one was made.
      if (edit && value !== (slider.value.value ?? 0)) await tell("edit", { edit: editTo(value) });
      if (ui.preview !== edit) return;
      [ui.preview, held.value] = [null, null];
      load();
    }

    function release() {
      clearTimeout(timer);
      timer = setTimeout(() => (committing = committing.then(commit)), byKeys ? KEYS_REST_MS : 0);
    }

    watch(() => [props.picture.revision, slider.value.node, ui.step, ui.playing].join(), load, { immediate: true });
    onBeforeUnmount(() => (clearTimeout(timer), (ui.preview = null)));
    return {
      number, curve, held, problem, slider, last, stop, x, y, label, rounded, hold, release, leap, isLocked, plateaus,
      drawn: computed(() => {
        const all = countsOf(props.picture)?.sliders ?? [];
        return (all[number.value] ?? all[0] ?? []).join("; ");
      }),
      using: (keys) => (byKeys = keys),
      path: (counts) => `M0 ${y(counts[0])}` + counts.slice(1).map((count, index) => `H${x(index + 0.5)}V${y(count)}`).join("") + "H100",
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
        </template>
        <span v-if="drawn" class="drawn" :title="drawn"><small>drawn:</small> <b>{{ drawn }}</b></span>
      </div>
      <p v-if="problem" class="muted">{{ problem }}</p>
      <div v-if="curve" class="curve">
        <svg viewBox="0 0 100 100" preserveAspectRatio="none" aria-hidden="true">
          <path v-for="level in levels" class="rule" :d="'M0 ' + y(level) + 'H100'" />
          <path v-for="{ index } in decades" class="rule" :d="'M' + x(index) + ' 0V100'" />
          <g v-for="(counts, name, order) in curve.counts" :class="'series-' + order">
            <path class="area" :d="path(counts) + 'V100H0z'" /><path class="line" :d="path(counts)" />
            <path v-for="[first, end] in plateaus(counts)" class="line plateau"
              :d="'M' + x(first) + ' ' + y(counts[first]) + 'H' + x(end)" />
          </g>
          <rect class="removed" :width="x(stop)" height="100" />
        </svg>
        <small v-for="level in levels" class="level" :style="{ top: y(level) + '%' }">{{ level.toLocaleString("en") }}</small>
        <small v-for="{ index, value } in decades" class="tick" :style="{ left: x(index) + '%' }">{{ label(value) }}</small>
        <small class="key">
          <span v-for="(counts, name, order) in curve.counts" :class="'series-' + order"><i />{{ name }}</span>
          of the whole field, by threshold
        </small>
        <input type="range" aria-label="Threshold" min="0" :max="last" :value="stop" :aria-disabled="isLocked"
          :aria-valuetext="label(curve.stops[stop])" @input="hold" @change="release" @pointerup="release"
          @pointerdown="using(false)" @keydown="using(true)" @keydown.page-up.prevent="leap($event, 1)"
          @keydown.page-down.prevent="leap($event, -1)">
        <i class="handle" :style="{ left: x(stop) + '%' }" />
      </div>
    </section>`,
};
