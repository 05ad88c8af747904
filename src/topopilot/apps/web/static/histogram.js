// A histogram of the values that colours stand for, with handles for the colour range or the transfer function.

const { computed, ref } = Vue;

const clamp = (share) => Math.min(1, Math.max(0, share));

/** The handles of a text that holds two numbers, or a list of [value, opacity]. Null for any other. */
function handlesIn(text, isCurve) {
  try {
    const read = JSON.parse(isCurve ? text : `[${text}]`);
    const pairs = isCurve ? read : read.map((value) => [value, 0]);
    const isWhole = pairs.every((pair) => pair.length === 2 && pair.every(Number.isFinite));
    return isWhole && (isCurve ? pairs.length > 1 : pairs.length === 2) ? pairs : null;
  } catch {
    return null;
  }
}

export default {
  props: ["histogram", "isCurve", "modelValue"],
  emits: ["update:modelValue"],
  setup(props, { emit }) {
    const area = ref(null);
    const span = computed(() => props.histogram.ends[1] - props.histogram.ends[0]);
    const shareOf = (value) => clamp((value - props.histogram.ends[0]) / span.value);
    const rounded = (value) => Number(value.toFixed(Math.min(100, Math.max(0, 3 - Math.floor(Math.log10(span.value))))));
    const valueAt = (share) => rounded(props.histogram.ends[0] + clamp(share) * span.value);
    const handles = computed(() => {
      const { opacity, range } = props.histogram;
      const drawn = props.isCurve ? opacity : range.map((value) => [value, 0]);
      return handlesIn(props.modelValue, props.isCurve) ?? drawn.map(([value, height]) => [rounded(value), Number(height.toFixed(2))]);
    });
    const bars = computed(() => {
      const top = Math.log1p(Math.max(...props.histogram.counts));
      return props.histogram.counts.map((count) => Math.log1p(count) / top);
    });

    const write = (pairs) => emit("update:modelValue", props.isCurve ? JSON.stringify(pairs) : pairs.map(([value]) => value).join(", "));
    /** A handle stays between its neighbours. */
    function place(number, share, height) {
      const [value, pairs] = [valueAt(share), handles.value];
      const isBetween = value > (pairs[number - 1]?.[0] ?? -Infinity) && value < (pairs[number + 1]?.[0] ?? Infinity);
      write(pairs.with(number, [isBetween ? value : pairs[number][0], Number(clamp(height).toFixed(2))]));
    }
    function pointed({ clientX, clientY }) {
      const box = area.value.getBoundingClientRect();
      return [(clientX - box.left) / box.width, 1 - (clientY - box.top) / box.height];
    }
    function insert(share, height) {
      const others = handles.value.filter(([value]) => value !== valueAt(share));
      write([...others, [valueAt(share), Number(clamp(height).toFixed(2))]].sort((a, b) => a[0] - b[0]));
    }
    const remove = (number) => props.isCurve && handles.value.length > 2 && write(handles.value.toSpliced(number, 1));
    function key(event, number) {
      const [value, height] = handles.value[number];
      const by = { ArrowLeft: [-0.02, 0], ArrowRight: [0.02, 0], ArrowUp: [0, 0.05], ArrowDown: [0, -0.05] }[event.key];
      if (by) place(number, shareOf(value) + by[0], height + by[1]);
      else if (event.key === "Delete") remove(number);
      else return;
      event.preventDefault();
    }
    return {
      area, handles, bars, shareOf, key, remove,
      drag: (event, number) => event.target.hasPointerCapture(event.pointerId) && place(number, ...pointed(event)),
      click: (event) => props.isCurve && insert(...pointed(event)),
      line: computed(() => {
        const points = handles.value.map(([value, height]) => [shareOf(value), 1 - height]);
        return [[0, points[0][1]], ...points, [1, points.at(-1)[1]]].join(" ");
      }),
      name: (number) => (props.isCurve ? `Opacity point ${number + 1}` : `${number ? "High" : "Low"} end of the colours`),
      brief: (value) => Number(value.toPrecision(4)),
    };
  },
  template: `
    <div class="histogram" :class="{ curved: isCurve }" role="group" :aria-label="'Histogram of ' + histogram.title">
      <div ref="area">
        <svg viewBox="0 0 1 1" preserveAspectRatio="none" aria-hidden="true" @click="click">
          <rect v-for="(height, bin) in bars" :x="bin / bars.length" :y="1 - height" :width="1.05 / bars.length" :height="height"
            :fill="histogram.colors[bin]" />
          <polyline v-if="isCurve" :points="line" />
          <template v-else>
            <rect class="outside" height="1" :width="shareOf(handles[0][0])" />
            <rect class="outside" height="1" :x="shareOf(handles[1][0])" :width="1 - shareOf(handles[1][0])" />
          </template>
        </svg>
        <i v-for="([value, height], number) in handles" role="slider" tabindex="0" :aria-label="name(number)"
          :aria-valuenow="value" :aria-valuemin="histogram.ends[0]" :aria-valuemax="histogram.ends[1]"
          :aria-valuetext="isCurve ? 'opacity ' + height + ' at ' + value : undefined"
          :style="{ left: 100 * shareOf(value) + '%', bottom: isCurve ? 100 * height + '%' : 0 }"
          @pointerdown="$event.target.setPointerCapture($event.pointerId)" @pointermove="drag($event, number)"
          @keydown="key($event, number)" @dblclick="remove(number)" />
      </div>
      <small><span>{{ brief(histogram.ends[0]) }}</span><span>log counts</span><span>{{ brief(histogram.ends[1]) }}</span></small>
    </div>`,
};
